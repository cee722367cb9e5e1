// Has a Vulkan driver build one pipeline, and prints what it says of each stage. It is meant for
// RADV with RADV_FORCE_FAMILY, which needs no GPU. The arguments are words and Vulkan's numbers:
//
//   stage FLAG FILE   binding TYPE   attribute FORMAT OFFSET STRIDE RATE   target FORMAT BLENDS
//   depth FORMAT      samples COUNT  topology NUMBER

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define MOST 16
#define CHECK(call) check(call, #call)
#define LOAD(name) PFN_##name name = (PFN_##name)vkGetDeviceProcAddr(device, #name)

static VkDevice device;

static void check(VkResult result, const char *what) {
    if (result != VK_SUCCESS) {
        fprintf(stderr, "%s gave %d\n", what, result);
        exit(1);
    }
}

static void open_device(void) {
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo about = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    VkPhysicalDevice physical;
    uint32_t count = 1;
    CHECK(vkCreateInstance(&about, NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));

    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR listings = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
        .pipelineExecutableInfo = VK_TRUE};
    const char *extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &listings, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue, .enabledExtensionCount = 1,
                               .ppEnabledExtensionNames = &extension};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

static VkShaderModule read_module(const char *path) {
    static uint32_t words[1 << 18];
    FILE *file = fopen(path, "rb");
    check(file ? VK_SUCCESS : VK_ERROR_UNKNOWN, path);
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = fread(words, 1, sizeof words, file), .pCode = words};
    fclose(file);
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &info, NULL, &module));
    return module;
}

static void print_stages(VkPipeline pipeline) {
    LOAD(vkGetPipelineExecutablePropertiesKHR);
    LOAD(vkGetPipelineExecutableInternalRepresentationsKHR);
    VkPipelineInfoKHR whole = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = pipeline};
    VkPipelineExecutablePropertiesKHR stages[MOST] = {0};
    uint32_t count = MOST;
    CHECK(vkGetPipelineExecutablePropertiesKHR(device, &whole, &count, stages));
    for (uint32_t stage = 0; stage < count; stage++) {
        static char texts[4][1 << 20];
        VkPipelineExecutableInfoKHR one = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                           .pipeline = pipeline, .executableIndex = stage};
        VkPipelineExecutableInternalRepresentationKHR forms[4];
        uint32_t found = 4;
        for (uint32_t at = 0; at < found; at++) {
            texts[at][0] = 0;
            forms[at] = (VkPipelineExecutableInternalRepresentationKHR){
                VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR,
                .dataSize = sizeof texts[at], .pData = texts[at]};
        }
        CHECK(vkGetPipelineExecutableInternalRepresentationsKHR(device, &one, &found, forms));
        printf("=== stage %u %u\n", stages[stage].stages, stages[stage].subgroupSize);
        for (uint32_t at = 0; at < found; at++) printf("=== %s\n%s\n", forms[at].name, texts[at]);
    }
}

int main(int count, char **words) {
    VkPipelineShaderStageCreateInfo stages[MOST];
    VkDescriptorSetLayoutBinding bindings[MOST];
    VkVertexInputAttributeDescription attributes[MOST];
    VkVertexInputBindingDescription buffers[MOST];
    VkPipelineColorBlendAttachmentState blends[MOST];
    VkFormat formats[MOST], depth = VK_FORMAT_UNDEFINED;
    uint32_t stage_count = 0, binding_count = 0, inputs = 0, targets = 0, samples = 1;
    VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    open_device();
    for (char **next = words + 1; next < words + count;) {
        const char *word = *next++;
        uint32_t first = atoi(*next++);
        if (!strcmp(word, "stage")) {
            stages[stage_count++] = (VkPipelineShaderStageCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = first,
                .module = read_module(*next++), .pName = "main"};
        } else if (!strcmp(word, "binding")) {
            bindings[binding_count] = (VkDescriptorSetLayoutBinding){binding_count, first, 1, VK_SHADER_STAGE_ALL, NULL};
            binding_count++;
        } else if (!strcmp(word, "attribute")) {
            attributes[inputs] = (VkVertexInputAttributeDescription){inputs, inputs, first, atoi(next[0])};
            buffers[inputs] = (VkVertexInputBindingDescription){inputs, atoi(next[1]), atoi(next[2])};
            inputs++, next += 3;
        } else if (!strcmp(word, "target")) {
            formats[targets] = first;
            blends[targets++] = (VkPipelineColorBlendAttachmentState){
                atoi(*next++), VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA, .colorWriteMask = 15};
        } else if (!strcmp(word, "depth")) {
            depth = first;
        } else if (!strcmp(word, "topology")) {
            topology = first;
        } else {
            samples = first;
        }
    }

    VkDescriptorSetLayoutCreateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .bindingCount = binding_count, .pBindings = bindings};
    VkDescriptorSetLayout set;
    CHECK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set));
    VkPipelineLayoutCreateInfo layout_info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                              .setLayoutCount = 1, .pSetLayouts = &set};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));

    VkPipelineCreateFlags flags = VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    VkPipeline pipeline;
    if (stages[0].stage == VK_SHADER_STAGE_COMPUTE_BIT) {
        VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .flags = flags,
                                            .stage = stages[0], .layout = layout};
        CHECK(vkCreateComputePipelines(device, NULL, 1, &info, NULL, &pipeline));
        print_stages(pipeline);
        return 0;
    }
    VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               .colorAttachmentCount = targets, .pColorAttachmentFormats = formats,
                                               .depthAttachmentFormat = depth};
    VkGraphicsPipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &rendering, flags, stage_count, stages,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, NULL, 0, inputs, buffers, inputs, attributes},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
            .topology = topology},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1, &(VkViewport){0, 0, 1, 1, 0, 1}, 1,
            &(VkRect2D){{0, 0}, {1, 1}}},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = samples},
        .pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, .depthTestEnable = VK_TRUE,
            .depthWriteEnable = VK_TRUE, .depthCompareOp = VK_COMPARE_OP_LESS},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = targets,
            .pAttachments = blends},
        .layout = layout};
    CHECK(vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &pipeline));
    print_stages(pipeline);
    return 0;
}

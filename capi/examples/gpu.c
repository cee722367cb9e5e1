#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 16, MAX_FAMILIES = 16, MAX_SETS = 4, MAX_BINDINGS = 8, CONSTANT_BYTES = 128 };

void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

void must(WaveliftStatus status) { require(status == WAVELIFT_OK, wavelift_last_error()); }

/* The first discrete GPU, or else the first device. */
static VkPhysicalDevice choose(VkInstance instance) {
    VkPhysicalDevice all[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    VK(vkEnumeratePhysicalDevices(instance, &count, all));
    require(count > 0, "finding a Vulkan device");
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(all[i], &properties);
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return all[i];
    }
    return all[0];
}

static uint32_t queue_family(VkPhysicalDevice physical) {
    const VkQueueFlags both = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT;
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES, family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (family < count && (families[family].queueFlags & both) != both) family++;
    require(family < count, "finding a queue");
    return family;
}

/* Tells wavelift what the device is. */
static void describe(Gpu *gpu, VkBool32 float64, VkBool32 atomics64) {
    VkPhysicalDeviceVulkan13Properties v13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
    VkPhysicalDeviceVulkan12Properties v12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, .pNext = &v13};
    VkPhysicalDeviceVulkan11Properties v11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &v12};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &v11};
    vkGetPhysicalDeviceProperties2(gpu->physical, &all);
    require(all.properties.apiVersion >= VK_API_VERSION_1_3, "finding Vulkan 1.3");
    memcpy(gpu->name, all.properties.deviceName, sizeof gpu->name);

    WaveliftFeatures *features = &gpu->features;
    must(wavelift_features_init(features, sizeof *features));
    gpu->pins_subgroups = v13.minSubgroupSize != v13.maxSubgroupSize &&
                          (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT);
    features->subgroup_size = gpu->pins_subgroups ? v13.maxSubgroupSize : v11.subgroupSize;
    features->shared_bytes = all.properties.limits.maxComputeSharedMemorySize;
    if (all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        features->flags |= WAVELIFT_FEATURE_CPU;
    if (float64 && v12.shaderRoundingModeRTEFloat64 && v12.shaderSignedZeroInfNanPreserveFloat64)
        features->flags |= WAVELIFT_FEATURE_FLOAT64;
    if (atomics64) features->flags |= WAVELIFT_FEATURE_ATOMICS64;
    if (v12.shaderDenormPreserveFloat32 &&
        v12.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE)
        features->flags |= WAVELIFT_FEATURE_DENORM_PRESERVE;
}

Gpu gpu_open(void) {
    Gpu gpu = {0};
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    VK(vkCreateInstance(&instance, NULL, &gpu.instance));
    gpu.physical = choose(gpu.instance);

    VkPhysicalDeviceVulkan12Features offered12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceFeatures2 offered = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                         .pNext = &offered12};
    vkGetPhysicalDeviceFeatures2(gpu.physical, &offered);
    describe(&gpu, offered.features.shaderFloat64, offered12.shaderBufferInt64Atomics);

    /* All that the `features` of these examples' modules can name for such a device. */
    VkPhysicalDeviceVulkan13Features v13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .dynamicRendering = VK_TRUE,
        .subgroupSizeControl = VK_TRUE,
        .computeFullSubgroups = VK_TRUE};
    VkPhysicalDeviceVulkan12Features v12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &v13,
        .storageBuffer8BitAccess = VK_TRUE,
        .shaderBufferInt64Atomics = offered12.shaderBufferInt64Atomics,
        .bufferDeviceAddress = VK_TRUE,
        .vulkanMemoryModel = VK_TRUE,
        .vulkanMemoryModelDeviceScope = VK_TRUE};
    VkPhysicalDeviceVulkan11Features v11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .pNext = &v12,
        .storageBuffer16BitAccess = VK_TRUE};
    VkPhysicalDeviceFeatures core = {.shaderInt64 = VK_TRUE,
                                     .vertexPipelineStoresAndAtomics = VK_TRUE,
                                     .fragmentStoresAndAtomics = VK_TRUE,
                                     .shaderFloat64 = offered.features.shaderFloat64};

    const uint32_t family = queue_family(gpu.physical);
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &v11,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue,
                                 .pEnabledFeatures = &core};
    VK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
    vkGetDeviceQueue(gpu.device, family, 0, &gpu.queue);
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = family};
    VK(vkCreateCommandPool(gpu.device, &pool, NULL, &gpu.pool));
    return gpu;
}

void gpu_close(Gpu *gpu) {
    vkDestroyCommandPool(gpu->device, gpu->pool, NULL);
    vkDestroyDevice(gpu->device, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}

static uint32_t coherent_memory(const Gpu *gpu, uint32_t allowed) {
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if ((allowed >> i & 1) && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
    require(0, "finding memory that the host can map");
    return 0;
}

Buffer gpu_buffer(const Gpu *gpu, size_t bytes) {
    Buffer buffer;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = bytes,
                               .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
    VK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .pNext = &flags,
                                       .allocationSize = needs.size,
                                       .memoryTypeIndex = coherent_memory(gpu, needs.memoryTypeBits)};
    VK(vkAllocateMemory(gpu->device, &allocation, NULL, &buffer.memory));
    VK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
    VK(vkMapMemory(gpu->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.data));
    memset(buffer.data, 0, bytes);
    VkBufferDeviceAddressInfo address = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer.handle};
    buffer.address = vkGetBufferDeviceAddress(gpu->device, &address);
    return buffer;
}

void gpu_free(const Gpu *gpu, Buffer *buffer) {
    vkDestroyBuffer(gpu->device, buffer->handle, NULL);
    vkFreeMemory(gpu->device, buffer->memory, NULL);
}

/* A module's resources in their places. */
typedef struct {
    VkDescriptorPool pool;
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    VkDescriptorSet sets[MAX_SETS];
    VkPipelineLayout layout;
    Buffer buffers[MAX_BINDINGS];
    unsigned char constants[CONSTANT_BYTES];
} Bound;

static int is_buffer(WaveliftPlace place) {
    return place.kind == WAVELIFT_PLACE_UNIFORM_BUFFER || place.kind == WAVELIFT_PLACE_STORAGE_BUFFER;
}

static VkDescriptorType descriptor_type(WaveliftPlace place) {
    return place.kind == WAVELIFT_PLACE_UNIFORM_BUFFER ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                       : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

static void lay_out(const Gpu *gpu, const WaveliftModule *module, Bound *bound) {
    require(module->binding_count <= MAX_BINDINGS, "having room for the bindings");
    for (uint32_t set = 0; set < MAX_SETS; set++) {
        VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
        VkDescriptorSetLayoutCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = bindings};
        for (size_t i = 0; i < module->binding_count; i++) {
            const WaveliftPlace place = module->bindings[i].place;
            if (is_buffer(place) && place.set == set)
                bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                    place.binding, descriptor_type(place), 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        }
        VK(vkCreateDescriptorSetLayout(gpu->device, &info, NULL, &bound->set_layouts[set]));
    }
    VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, CONSTANT_BYTES};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = MAX_SETS,
                                         .pSetLayouts = bound->set_layouts,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &constants};
    VK(vkCreatePipelineLayout(gpu->device, &layout, NULL, &bound->layout));

    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MAX_BINDINGS},
                                    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX_BINDINGS}};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = MAX_SETS,
                                       .poolSizeCount = 2,
                                       .pPoolSizes = sizes};
    VK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &bound->pool));
    VkDescriptorSetAllocateInfo sets = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = bound->pool,
                                        .descriptorSetCount = MAX_SETS,
                                        .pSetLayouts = bound->set_layouts};
    VK(vkAllocateDescriptorSets(gpu->device, &sets, bound->sets));
}

static void provide(const Gpu *gpu, const WaveliftBinding *binding, Contents contents, Bound *bound,
                    Buffer *buffer) {
    const WaveliftPlace place = binding->place;
    if (!is_buffer(place)) {
        require(place.offset + contents.bytes <= CONSTANT_BYTES, "having room for the constants");
        memcpy(bound->constants + place.offset, contents.data, contents.bytes);
        return;
    }
    require(place.set < MAX_SETS, "having room for the sets");
    *buffer = gpu_buffer(gpu, contents.bytes > binding->bytes ? contents.bytes : binding->bytes);
    memcpy(buffer->data, contents.data, contents.bytes);
    VkDescriptorBufferInfo info = {buffer->handle, 0, VK_WHOLE_SIZE};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = bound->sets[place.set],
                                  .dstBinding = place.binding,
                                  .descriptorCount = 1,
                                  .descriptorType = descriptor_type(place),
                                  .pBufferInfo = &info};
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
}

static VkPipeline compile(const Gpu *gpu, const WaveliftModule *module, VkPipelineLayout layout) {
    VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = module->word_count * sizeof *module->words,
                                     .pCode = module->words};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo pinned = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = module->subgroup_size};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = layout};
    if (module->subgroup_size > 1) {
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
        info.stage.pNext = gpu->pins_subgroups ? &pinned : NULL;
    }
    VkPipeline pipeline;
    VK(vkCreateShaderModule(gpu->device, &code, NULL, &info.stage.module));
    VK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(gpu->device, info.stage.module, NULL);
    return pipeline;
}

VkCommandBuffer gpu_begin(const Gpu *gpu) {
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = gpu->pool,
                                              .commandBufferCount = 1};
    VK(vkAllocateCommandBuffers(gpu->device, &allocation, &commands));
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

void gpu_finish(const Gpu *gpu, VkCommandBuffer commands) {
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT | VK_ACCESS_MEMORY_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier,
                         0, NULL, 0, NULL);
    VK(vkEndCommandBuffer(commands));
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    VK(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(gpu->queue));
    vkFreeCommandBuffers(gpu->device, gpu->pool, 1, &commands);
}

static void dispatch(const Gpu *gpu, VkPipeline pipeline, const Bound *bound, uint32_t workgroups) {
    VkCommandBuffer commands = gpu_begin(gpu);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, bound->layout, 0, MAX_SETS,
                            bound->sets, 0, NULL);
    vkCmdPushConstants(commands, bound->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, CONSTANT_BYTES,
                       bound->constants);
    vkCmdDispatch(commands, workgroups, 1, 1);
    gpu_finish(gpu, commands);
}

void gpu_run(const Gpu *gpu, const WaveliftModule *module, const Contents *contents, size_t count,
             uint32_t workgroups) {
    Bound bound = {0};
    lay_out(gpu, module, &bound);
    for (size_t i = 0; i < module->binding_count; i++) {
        const WaveliftBinding *binding = &module->bindings[i];
        if (binding->place.kind == WAVELIFT_PLACE_ADDRESS) continue;
        size_t given = 0;
        while (given < count && contents[given].resource != binding->resource) given++;
        require(given < count, "finding a resource that the module needs");
        provide(gpu, binding, contents[given], &bound, &bound.buffers[i]);
    }
    VkPipeline pipeline = compile(gpu, module, bound.layout);
    dispatch(gpu, pipeline, &bound, workgroups);

    vkDestroyPipeline(gpu->device, pipeline, NULL);
    vkDestroyPipelineLayout(gpu->device, bound.layout, NULL);
    vkDestroyDescriptorPool(gpu->device, bound.pool, NULL);
    for (uint32_t set = 0; set < MAX_SETS; set++)
        vkDestroyDescriptorSetLayout(gpu->device, bound.set_layouts[set], NULL);
    for (size_t i = 0; i < module->binding_count; i++) gpu_free(gpu, &bound.buffers[i]);
}

WaveliftProfile *gpu_measure(const Gpu *gpu) {
    const uint32_t *input;
    size_t count;
    must(wavelift_probe_input(&input, &count));
    Buffer data = gpu_buffer(gpu, count * sizeof *input);
    memcpy(data.data, input, count * sizeof *input);

    WaveliftModule *probe;
    must(wavelift_probe(&gpu->features, &probe));
    WaveliftParameters parameters = {.user_data = data.address};
    Contents contents = {WAVELIFT_RESOURCE_PARAMETERS, &parameters, sizeof parameters};
    gpu_run(gpu, probe, &contents, 1, 1);
    wavelift_module_free(probe);

    WaveliftProfile *profile;
    must(wavelift_profile_new(&gpu->features, data.data, count, 0, &profile));
    gpu_free(gpu, &data);
    return profile;
}

#include "canvas.h"

enum { MAX_BINDINGS = 8 };

static const VkFormat FORMAT = VK_FORMAT_R8G8B8A8_UNORM;
static const VkShaderStageFlagBits FLAGS[2] = {VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT};

typedef struct {
    VkImage handle;
    VkDeviceMemory memory;
    VkImageView view;
    VkBufferImageCopy whole;
} Image;

static Image upload(const Gpu *gpu, Picture picture) {
    const VkImageSubresourceRange range = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    Image image = {.whole = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                             .imageExtent = {picture.side, picture.side, 1}}};
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = FORMAT,
                              .extent = image.whole.imageExtent,
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                       VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    VK(vkCreateImage(gpu->device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image.handle, &needs);
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, 0};
    while (!(needs.memoryTypeBits >> allocation.memoryTypeIndex & 1)) allocation.memoryTypeIndex++;
    VK(vkAllocateMemory(gpu->device, &allocation, NULL, &image.memory));
    VK(vkBindImageMemory(gpu->device, image.handle, image.memory, 0));
    VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = image.handle,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = FORMAT,
                                  .subresourceRange = range};
    VK(vkCreateImageView(gpu->device, &view, NULL, &image.view));

    VkCommandBuffer commands = gpu_begin(gpu);
    VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                    .image = image.handle,
                                    .subresourceRange = range};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                         NULL, 0, NULL, 1, &barrier);
    vkCmdCopyBufferToImage(commands, picture.texels.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                           &image.whole);
    gpu_finish(gpu, commands);
    return image;
}

static void release(const Gpu *gpu, Image image) {
    vkDestroyImageView(gpu->device, image.view, NULL);
    vkDestroyImage(gpu->device, image.handle, NULL);
    vkFreeMemory(gpu->device, image.memory, NULL);
}

/* Makes a stage's set, with all that its module lists. */
static VkDescriptorSet bind(const Gpu *gpu, VkDescriptorPool pool, const Stage *stage, VkShaderStageFlags flags,
                            const VkDescriptorImageInfo *texture, VkDescriptorSetLayout *layout) {
    const WaveliftModule *module = stage->module;
    require(2 + module->image_count + module->sampler_count <= MAX_BINDINGS, "having room for the bindings");
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS] = {
        {PARAMETERS_BINDING, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, flags, NULL},
        {CONSTANTS_BINDING, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, flags, NULL}};
    uint32_t count = 2;
    for (size_t i = 0; i < module->image_count; i++)
        bindings[count++] = (VkDescriptorSetLayoutBinding){module->images[i].binding,
                                                           VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, flags, NULL};
    for (size_t i = 0; i < module->sampler_count; i++)
        bindings[count++] = (VkDescriptorSetLayoutBinding){module->samplers[i].binding,
                                                           VK_DESCRIPTOR_TYPE_SAMPLER, 1, flags, NULL};
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0,
                                            count, bindings};
    VK(vkCreateDescriptorSetLayout(gpu->device, &info, NULL, layout));
    VkDescriptorSet set;
    VkDescriptorSetAllocateInfo allocation = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1,
                                              layout};
    VK(vkAllocateDescriptorSets(gpu->device, &allocation, &set));
    for (uint32_t i = 0; i < count; i++) {
        VkDescriptorBufferInfo buffer = {i ? stage->constants.handle : stage->parameters.handle, 0,
                                         VK_WHOLE_SIZE};
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = bindings[i].binding,
                                      .descriptorCount = 1,
                                      .descriptorType = bindings[i].descriptorType,
                                      .pImageInfo = texture,
                                      .pBufferInfo = &buffer};
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    }
    return set;
}

/* A translated vertex shader fetches its own attributes, so the pipeline has none. */
static VkPipeline compile(const Gpu *gpu, const Stage stages[2], VkPipelineLayout layout, VkRect2D area) {
    VkPipelineShaderStageCreateInfo shaders[2];
    for (int i = 0; i < 2; i++) {
        VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                         4 * stages[i].module->word_count, stages[i].module->words};
        shaders[i] = (VkPipelineShaderStageCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = FLAGS[i], .pName = "main"};
        VK(vkCreateShaderModule(gpu->device, &code, NULL, &shaders[i].module));
    }
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &(VkPipelineRenderingCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = 1,
                                                  .pColorAttachmentFormats = &FORMAT},
        .stageCount = 2,
        .pStages = shaders,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
            .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1,
            &(VkViewport){0, 0, (float)area.extent.width, (float)area.extent.height, 0, 1}, 1, &area},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
            .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
            .attachmentCount = 1,
            .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf}},
        .layout = layout};
    VkPipeline pipeline;
    VK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    for (int i = 0; i < 2; i++) vkDestroyShaderModule(gpu->device, shaders[i].module, NULL);
    return pipeline;
}

void canvas_draw(const Gpu *gpu, const Stage stages[2], Picture texture, Picture target) {
    const Image source = upload(gpu, texture), canvas = upload(gpu, target);
    VkDescriptorImageInfo sampled = {VK_NULL_HANDLE, source.view, VK_IMAGE_LAYOUT_GENERAL};
    VkSamplerCreateInfo nearest = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
    VK(vkCreateSampler(gpu->device, &nearest, NULL, &sampled.sampler));

    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 4},
                                    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 2 * MAX_BINDINGS},
                                    {VK_DESCRIPTOR_TYPE_SAMPLER, 2 * MAX_BINDINGS}};
    VkDescriptorPoolCreateInfo room = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 2, 3, sizes};
    VkDescriptorPool pool;
    VK(vkCreateDescriptorPool(gpu->device, &room, NULL, &pool));
    VkDescriptorSetLayout set_layouts[2];
    VkDescriptorSet sets[2];
    for (int i = 0; i < 2; i++) sets[i] = bind(gpu, pool, &stages[i], FLAGS[i], &sampled, &set_layouts[i]);
    VkPipelineLayoutCreateInfo both = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 2, .pSetLayouts = set_layouts};
    VkPipelineLayout layout;
    VK(vkCreatePipelineLayout(gpu->device, &both, NULL, &layout));

    VkRenderingAttachmentInfo color = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                       .imageView = canvas.view,
                                       .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkRenderingInfo rendering = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                 .renderArea = {{0, 0}, {target.side, target.side}},
                                 .layerCount = 1,
                                 .colorAttachmentCount = 1,
                                 .pColorAttachments = &color};
    VkPipeline pipeline = compile(gpu, stages, layout, rendering.renderArea);
    VkCommandBuffer commands = gpu_begin(gpu);
    vkCmdBeginRendering(commands, &rendering);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 2, sets, 0, NULL);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
    gpu_finish(gpu, commands);
    commands = gpu_begin(gpu);
    vkCmdCopyImageToBuffer(commands, canvas.handle, VK_IMAGE_LAYOUT_GENERAL, target.texels.handle, 1,
                           &canvas.whole);
    gpu_finish(gpu, commands);

    vkDestroyPipeline(gpu->device, pipeline, NULL);
    vkDestroyPipelineLayout(gpu->device, layout, NULL);
    for (int i = 0; i < 2; i++) vkDestroyDescriptorSetLayout(gpu->device, set_layouts[i], NULL);
    vkDestroyDescriptorPool(gpu->device, pool, NULL);
    vkDestroySampler(gpu->device, sampled.sampler, NULL);
    release(gpu, source);
    release(gpu, canvas);
}

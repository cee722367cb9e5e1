/* The Vulkan device that a host has of its own. Any failure ends the program. */
#ifndef GPU_H
#define GPU_H

#include <vulkan/vulkan.h>
#include <wavelift.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    /* Whether pipelines have to ask for their subgroup size. */
    int pins_subgroups;
    WaveliftFeatures features;
} Gpu;

/* Zeroed memory that both the host and shaders can reach. */
typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceAddress address;
    void *data;
} Buffer;

/* The bytes of one of a module's resources. */
typedef struct {
    uint32_t resource;
    const void *data;
    size_t bytes;
} Contents;

#define VK(call) require((call) >= VK_SUCCESS, #call)

/* Ends the program, and says what failed, unless that holds. */
void require(int holds, const char *what);

/* Ends the program with wavelift's message, unless the status is WAVELIFT_OK. */
void must(WaveliftStatus status);

Gpu gpu_open(void);
void gpu_close(Gpu *gpu);
Buffer gpu_buffer(const Gpu *gpu, size_t bytes);
void gpu_free(const Gpu *gpu, Buffer *buffer);

/* Starts recording. The other runs the commands, and waits until everything can read their results. */
VkCommandBuffer gpu_begin(const Gpu *gpu);
void gpu_finish(const Gpu *gpu, VkCommandBuffer commands);

/* Puts each resource where the module wants it, runs so many workgroups, and waits for them. */
void gpu_run(const Gpu *gpu, const WaveliftModule *module, const Contents *contents, size_t count,
             uint32_t workgroups);

/* Runs wavelift's probe. A real host would do this once, and keep the profile. */
WaveliftProfile *gpu_measure(const Gpu *gpu);

#ifdef __cplusplus
}
#endif

#endif

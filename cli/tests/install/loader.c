/* Stands in front of the Vulkan loader that REAL_LOADER names, and makes the trouble that TROUBLE
 * does, as "NAME N". Calls are counted from one. It reports on standard error.
 *
 *   submit N    the device is lost at the Nth submission
 *   wait N      it is lost while the Nth is waited for
 *   silent N    it does no work from the Nth on, and every call succeeds, as Vulkan allows
 *   deaf 0      a large grid never seems to end, and an exit handler waits for it
 *   allocate N  it is out of memory from the Nth allocation on
 *   compile N   the Nth pipeline never finishes compiling
 *   subset 0    it is a portability device, which only those who ask for one get
 *   buffer N    its maxBufferSize is N
 */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define SUBSET "VK_KHR_portability_subset"

static PFN_vkGetDeviceProcAddr real_vkGetDeviceProcAddr;
static PFN_vkCreateInstance real_vkCreateInstance;
static PFN_vkCreateDevice real_vkCreateDevice;
static PFN_vkEnumerateDeviceExtensionProperties real_vkEnumerateDeviceExtensionProperties;
static PFN_vkGetPhysicalDeviceProperties2 real_vkGetPhysicalDeviceProperties2;
static PFN_vkQueueSubmit real_vkQueueSubmit;
static PFN_vkWaitForFences real_vkWaitForFences;
static PFN_vkAllocateMemory real_vkAllocateMemory;
static PFN_vkCreateComputePipelines real_vkCreateComputePipelines;
static PFN_vkCmdDispatch real_vkCmdDispatch;

static long submissions, allocations, pipelines;
static enum { SMALL, RECORDED, RUNNING } large_grid;

/* The trouble's number, or -1 if it has another name. */
static long trouble(const char *name) {
    const char *text = getenv("TROUBLE");
    return strncmp(text, name, strlen(name)) ? -1 : atol(text + strlen(name));
}

static int strikes(const char *name, long count) {
    int has_struck = trouble(name) > 0 && count >= trouble(name);
    if (has_struck) fputs("loader: struck\n", stderr);
    return has_struck;
}

static VkResult my_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *work, VkFence fence) {
    if (strikes("submit", ++submissions)) return VK_ERROR_DEVICE_LOST;
    VkSubmitInfo nothing = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
    if (strikes("silent", submissions)) return real_vkQueueSubmit(queue, 1, &nothing, fence);
    return real_vkQueueSubmit(queue, count, work, fence);
}

static void wait_for_ever(void) {
    /* So that the test fails, and does not hang. */
    alarm(20);
    for (;;) pause();
}

static VkResult my_vkWaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                                   uint64_t timeout) {
    VkResult result = real_vkWaitForFences(device, count, fences, all, timeout);
    if (large_grid != SMALL && trouble("deaf") == 0) {
        atexit(wait_for_ever);
        usleep(1000);
        return VK_TIMEOUT;
    } else if (large_grid == RECORDED && result == VK_TIMEOUT) {
        fputs("loader: running\n", stderr);
        large_grid = RUNNING;
    } else if (large_grid == RUNNING && result == VK_SUCCESS) {
        fputs("loader: finished\n", stderr);
        large_grid = SMALL;
    }
    return result == VK_SUCCESS && strikes("wait", submissions) ? VK_ERROR_DEVICE_LOST : result;
}

static void my_vkCmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    if (x > 1000) large_grid = RECORDED;
    real_vkCmdDispatch(commands, x, y, z);
}

static VkResult my_vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                                    const VkAllocationCallbacks *host, VkDeviceMemory *memory) {
    if (strikes("allocate", ++allocations)) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return real_vkAllocateMemory(device, info, host, memory);
}

static VkResult my_vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                            const VkComputePipelineCreateInfo *info,
                                            const VkAllocationCallbacks *host, VkPipeline *made) {
    if (strikes("compile", ++pipelines)) {
        for (;;) pause();
    }
    return real_vkCreateComputePipelines(device, cache, count, info, host, made);
}

static VkResult my_vkCreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *host,
                                    VkInstance *instance) {
    int asks = info->flags & VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    if (trouble("subset") == 0 && !asks) return VK_ERROR_INCOMPATIBLE_DRIVER;
    return real_vkCreateInstance(info, host, instance);
}

static VkResult my_vkEnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char *layer,
                                                        uint32_t *count, VkExtensionProperties *all) {
    if (trouble("subset") != 0) return real_vkEnumerateDeviceExtensionProperties(device, layer, count, all);
    *count = 1;
    if (all) *all = (VkExtensionProperties){SUBSET, 1};
    return VK_SUCCESS;
}

static VkResult my_vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *host, VkDevice *device) {
    VkDeviceCreateInfo own = *info;
    if (own.enabledExtensionCount == 1 && !strcmp(own.ppEnabledExtensionNames[0], SUBSET)) {
        fputs("loader: the subset is enabled\n", stderr);
        own.enabledExtensionCount = 0;
    }
    return real_vkCreateDevice(physical, &own, host, device);
}

static void my_vkGetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *all) {
    real_vkGetPhysicalDeviceProperties2(device, all);
    for (VkBaseOutStructure *it = all->pNext; it && trouble("buffer") > 0; it = it->pNext) {
        if (it->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES)
            ((VkPhysicalDeviceVulkan13Properties *)it)->maxBufferSize = trouble("buffer");
    }
}

static PFN_vkVoidFunction my_vkGetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction real) {
#define WRAP(function)                            \
    if (real && !strcmp(name, #function)) {       \
        real_##function = (PFN_##function)real;   \
        return (PFN_vkVoidFunction)my_##function; \
    }
    WRAP(vkGetDeviceProcAddr)
    WRAP(vkCreateInstance)
    WRAP(vkCreateDevice)
    WRAP(vkEnumerateDeviceExtensionProperties)
    WRAP(vkGetPhysicalDeviceProperties2)
    WRAP(vkQueueSubmit)
    WRAP(vkWaitForFences)
    WRAP(vkAllocateMemory)
    WRAP(vkCreateComputePipelines)
    WRAP(vkCmdDispatch)
    return real;
}

static PFN_vkVoidFunction my_vkGetDeviceProcAddr(VkDevice device, const char *name) {
    return wrap(name, real_vkGetDeviceProcAddr(device, name));
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    void *loader = dlopen(getenv("REAL_LOADER"), RTLD_NOW);
    if (!loader) abort();
    PFN_vkGetInstanceProcAddr real = (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr");
    return wrap(name, real(instance, name));
}

/* Runs y = a * x + y as an emulator would: raw words, the guest's own addresses, and a Vulkan device
 * and descriptor sets of the host's choosing. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu.h"

/* From llvm-mc, for gfx900. */
static const uint32_t CODE[] = {
    0x8e068606,             /* s_lshl_b32 s6, s6, 6 */
    0x28000006,             /* v_or_b32 v0, s6, v0 */
    0x7d980005,             /* v_cmp_gt_u32 vcc, s5, v0 */
    0x86fe6a7e,             /* s_and_b64 exec, exec, vcc */
    0x24000082,             /* v_lshlrev_b32 v0, 2, v0 */
    0xdc508000, 0x01000000, /* global_load_dword v1, v0, s[0:1] */
    0xdc508000, 0x02020000, /* global_load_dword v2, v0, s[2:3] */
    0xbf8c0f70,             /* s_waitcnt vmcnt(0) */
    0xd1cb0001, 0x04060404, /* v_fma_f32 v1, s4, v2, v1 */
    0xdc708000, 0x00000100, /* global_store_dword v0, v1, s[0:1] */
    0xbf810000,             /* s_endpgm */
};

/* What that code expects in s0 to s5. */
typedef struct {
    uint64_t y, x;
    float a;
    uint32_t count;
} UserData;

enum { PAGE_BITS = 14, PAGE = 1 << PAGE_BITS, PAGES = 8, COUNT = 10000 };

static const uint64_t WINDOW = 0x800000000;

/* The guest's memory, in which each page is a buffer of its own. */
static Buffer pages[PAGES];

static float *element(uint64_t array, uint32_t index) {
    const uint64_t offset = array + index * sizeof(float) - WINDOW;
    return (float *)((char *)pages[offset / PAGE].data + offset % PAGE);
}

static WaveliftModule *translate(const WaveliftProfile *profile) {
    WaveliftInput inputs[8] = {
        {WAVELIFT_S0 + 6, WAVELIFT_SOURCE_WORKGROUP_ID, 0},
        {WAVELIFT_V0, WAVELIFT_SOURCE_WORKITEM_ID, 0},
    };
    for (uint32_t i = 0; i < 6; i++)
        inputs[2 + i] = (WaveliftInput){WAVELIFT_S0 + i, WAVELIFT_SOURCE_USER_DATA, i};

    WaveliftLayout layout;
    must(wavelift_layout_init(&layout, sizeof layout, "gfx900"));
    layout.inputs = inputs;
    layout.input_count = 8;
    layout.page_bits = PAGE_BITS;
    layout.user_data = (WaveliftPlace){.kind = WAVELIFT_PLACE_PUSH_CONSTANTS, .offset = 0};
    layout.parameters = (WaveliftPlace){.kind = WAVELIFT_PLACE_UNIFORM_BUFFER, .set = 1, .binding = 3};
    layout.page_table = (WaveliftPlace){.kind = WAVELIFT_PLACE_STORAGE_BUFFER, .set = 1, .binding = 4};

    /* A host with a cache of pipelines would look there first. */
    const size_t count = sizeof CODE / sizeof *CODE;
    uint8_t key[WAVELIFT_KEY_BYTES];
    must(wavelift_cache_key(CODE, count, &layout, profile, key));

    WaveliftModule *module;
    must(wavelift_translate(CODE, count, &layout, profile, &module));
    printf("wavelift %s: %zu words of SPIR-V, with a key that starts %02x%02x%02x%02x\n",
           wavelift_version(), module->word_count, key[0], key[1], key[2], key[3]);
    return module;
}

static WaveliftStatus run(const Gpu *gpu, const WaveliftModule *module, UserData user_data,
                          const uint64_t *table, WaveliftEnding *ending) {
    Buffer control = gpu_buffer(gpu, WAVELIFT_CONTROL_BYTES);
    WaveliftParameters parameters = {
        .control = control.address, .abort = control.address, .window = WINDOW, .pages = PAGES};
    const Contents contents[] = {
        {WAVELIFT_RESOURCE_PARAMETERS, &parameters, sizeof parameters},
        {WAVELIFT_RESOURCE_USER_DATA, &user_data, sizeof user_data},
        {WAVELIFT_RESOURCE_PAGE_TABLE, table, PAGES * sizeof *table},
    };
    gpu_run(gpu, module, contents, 3, (user_data.count + 63) / 64);
    const WaveliftStatus status = wavelift_ending(control.data, ending, sizeof *ending);
    gpu_free(gpu, &control);
    return status;
}

int main(void) {
    Gpu gpu = gpu_open();
    WaveliftProfile *profile = gpu_measure(&gpu);
    WaveliftModule *module = translate(profile);

    uint64_t table[PAGES];
    for (int i = 0; i < PAGES; i++) {
        pages[i] = gpu_buffer(&gpu, PAGE);
        table[i] = pages[i].address;
    }
    const UserData arguments = {.y = WINDOW + 100, .x = WINDOW + 4 * PAGE, .a = 0.1f, .count = COUNT};
    for (uint32_t i = 0; i < COUNT; i++) {
        *element(arguments.x, i) = (float)i;
        *element(arguments.y, i) = -(float)i / 10;
    }

    WaveliftEnding ending;
    must(run(&gpu, module, arguments, table, &ending));
    int right = 0;
    for (uint32_t i = 0; i < COUNT; i++)
        right += *element(arguments.y, i) == fmaf(arguments.a, (float)i, -(float)i / 10);
    printf("%d of %d results are right on %s\n", right, COUNT, gpu.name);

    /* The guest gives up a page of x, and the same shader then faults. */
    table[5] = 0;
    const int faults = run(&gpu, module, arguments, table, &ending) == WAVELIFT_UNFINISHED &&
                       ending.fault == WAVELIFT_FAULT_OUTSIDE_BUFFERS &&
                       (ending.address - WINDOW) / PAGE == 5;
    printf("without page 5: %s\n", wavelift_last_error());

    for (int i = 0; i < PAGES; i++) gpu_free(&gpu, &pages[i]);
    wavelift_module_free(module);
    wavelift_profile_free(profile);
    gpu_close(&gpu);
    return right == COUNT && faults ? EXIT_SUCCESS : EXIT_FAILURE;
}

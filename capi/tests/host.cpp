// The interface as a C++ host uses it, on a Vulkan device. scripts/embed.sh runs this.
#include <array>
#include <cfenv>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "check.hpp"

namespace {

// A new field that took the place of padding would leave the size as it was.
#define ENDS_WITH(type, field) static_assert(offsetof(type, field) + sizeof(type::field) == sizeof(type))
ENDS_WITH(WaveliftLayout, stage);
ENDS_WITH(WaveliftFeatures, reserved);
ENDS_WITH(WaveliftEnding, reserved);

using Words = std::vector<uint32_t>;
using Module = std::unique_ptr<WaveliftModule, decltype(&wavelift_module_free)>;

// Each lane copies four words, and adds to two of them. s[0:1] points to two pointers.
const Words COPY = {
    0xc00a0000, 0x00000000, // s_load_dwordx4 s[0:3], s[0:1], 0
    0xbf8c0070,             // s_waitcnt vmcnt(0) lgkmcnt(0)
    0x24000084,             // v_lshlrev_b32 v0, 4, v0
    0xdc5c8000, 0x04000000, // global_load_dwordx4 v[4:7], v0, s[0:1]
    0xc00a0200, 0x00000000, // s_load_dwordx4 s[8:11], s[0:1], 0
    0xbf8c0070,             // s_waitcnt vmcnt(0) lgkmcnt(0)
    0x680e0e0b,             // v_add_u32 v7, s11, v7
    0xdc7c8000, 0x00020400, // global_store_dwordx4 v0, v[4:7], s[2:3]
    0xdd088004, 0x00020400, // global_atomic_add v0, v4, s[2:3] offset:4
    0xbf810000,             // s_endpgm
};

const WaveliftInput INPUTS[] = {
    {WAVELIFT_S0, WAVELIFT_SOURCE_USER_DATA, 3},
    {WAVELIFT_S0 + 1, WAVELIFT_SOURCE_USER_DATA, 4},
    {WAVELIFT_V0, WAVELIFT_SOURCE_WORKITEM_ID, 0},
};

const WaveliftPlace ADDRESS = {WAVELIFT_PLACE_ADDRESS, 0, 0, 0};

WaveliftPlace constants(uint32_t offset) { return {WAVELIFT_PLACE_PUSH_CONSTANTS, 0, 0, offset}; }
WaveliftPlace uniform(uint32_t set, uint32_t at) { return {WAVELIFT_PLACE_UNIFORM_BUFFER, set, at, 0}; }
WaveliftPlace storage(uint32_t set, uint32_t at) { return {WAVELIFT_PLACE_STORAGE_BUFFER, set, at, 0}; }

WaveliftLayout copy_layout() {
    WaveliftLayout layout;
    must(wavelift_layout_init(&layout, sizeof layout, "gfx900"));
    layout.inputs = INPUTS;
    layout.input_count = std::size(INPUTS);
    return layout;
}

Module translate(const WaveliftLayout &layout, const WaveliftProfile *profile) {
    WaveliftModule *module;
    must(wavelift_translate(COPY.data(), COPY.size(), &layout, profile, &module));
    return {module, wavelift_module_free};
}

// Eight pages of one buffer. The guest has the first five, in another order if it is paged.
struct World {
    static constexpr uint64_t PAGE = WAVELIFT_PAGE_BYTES, PAGES = 5;
    static constexpr uint64_t TABLE = 5 * PAGE, USER_DATA = 6 * PAGE, CONTROL = 7 * PAGE;
    Buffer buffer;
    uint64_t base;
    bool is_paged;

    World(const Gpu &gpu, bool paged)
        : buffer(gpu_buffer(&gpu, 9 * PAGE)), base((buffer.address + PAGE - 1) / PAGE * PAGE),
          is_paged(paged) {}
    uint64_t window() const { return is_paged ? 0xabc000000 : base; }
    uint64_t frame(uint64_t page) const { return PAGE * (is_paged ? (3 * page + 1) % PAGES : page); }
    uint32_t *host(uint64_t offset) const {
        return static_cast<uint32_t *>(buffer.data) + (base - buffer.address + offset) / 4;
    }
    uint32_t &guest(uint64_t offset) const { return *host(frame(offset / PAGE) + offset % PAGE); }
};

uint32_t read_word(void *context, uint64_t address) {
    const World &world = *static_cast<World *>(context);
    return address - world.base < 8 * World::PAGE ? *world.host(address - world.base) : 0;
}

// Gives how the copy ended, and checks its results if it finished.
WaveliftEnding copy(const Gpu &gpu, const WaveliftProfile *profile, const WaveliftLayout &layout,
                    uint64_t from, uint64_t to, uint64_t window_skew = 0) {
    const Module module = translate(layout, profile);
    World world(gpu, layout.page_bits != 0);
    for (uint32_t i = 0; i < 256; i++) world.guest(from + 4 * i) = i * i + 7;
    const uint64_t pointers[] = {world.window() + from, world.window() + to}, block = world.window();
    std::memcpy(&world.guest(0), pointers, sizeof pointers);
    std::memcpy(world.host(World::USER_DATA + 12), &block, sizeof block);

    const WaveliftRange all = {0, World::PAGES * World::PAGE};
    must(wavelift_page_table(&all, 1, World::PAGES, world.host(World::TABLE)));
    for (uint64_t page = 0; world.is_paged && page < World::PAGES; page++) {
        const uint64_t entry = world.base + world.frame(page);
        std::memcpy(world.host(World::TABLE + 8 * page), &entry, sizeof entry);
    }

    WaveliftParameters parameters = {};
    parameters.control = parameters.abort = world.base + World::CONTROL;
    parameters.window = world.window() - window_skew;
    parameters.pages = World::PAGES;
    if (layout.user_data.kind == ADDRESS.kind) parameters.user_data = world.base + World::USER_DATA;
    if (layout.page_table.kind == ADDRESS.kind) parameters.page_table = world.base + World::TABLE;
    Words uniforms;
    for (size_t i = 0; i < module->binding_count; i++)
        if (module->bindings[i].resource == WAVELIFT_RESOURCE_UNIFORMS)
            uniforms.resize(module->bindings[i].bytes / 4);
    CHECK(uniforms.empty() == (layout.bets == 0));
    if (!uniforms.empty())
        must(wavelift_uniforms(module.get(), &parameters, read_word, &world, uniforms.data()));
    const Contents contents[] = {
        {WAVELIFT_RESOURCE_PARAMETERS, &parameters, sizeof parameters},
        {WAVELIFT_RESOURCE_USER_DATA, world.host(World::USER_DATA), 20},
        {WAVELIFT_RESOURCE_PAGE_TABLE, world.host(World::TABLE), 8 * World::PAGES},
        {WAVELIFT_RESOURCE_UNIFORMS, uniforms.data(), 4 * uniforms.size()},
    };
    gpu_run(&gpu, module.get(), contents, std::size(contents), 1);

    WaveliftEnding ending;
    const WaveliftStatus status = wavelift_ending(world.host(World::CONTROL), &ending, sizeof ending);
    CHECK(status == (ending.kind == WAVELIFT_ENDING_FINISHED ? WAVELIFT_OK : WAVELIFT_UNFINISHED));
    for (uint32_t i = 0; status == WAVELIFT_OK && i < 256; i++) {
        const uint32_t added[] = {0, (i - 1) * (i - 1) + 7, 0, 3 * 3 + 7};
        CHECK(world.guest(to + 4 * i) == i * i + 7 + added[i % 4]);
    }
    gpu_free(&gpu, &world.buffer);
    return ending;
}

void every_place_serves(const Gpu &gpu, const WaveliftProfile *profile) {
    const WaveliftPlace choices[][3] = {
        {constants(0), ADDRESS, ADDRESS},
        {constants(36), constants(4), storage(3, 9)},
        {constants(0), constants(72), ADDRESS},
        {uniform(2, 1), storage(2, 0), storage(0, 0)},
        {storage(1, 7), uniform(0, 7), ADDRESS},
    };
    uint32_t turn = 0;
    for (const auto &places : choices) {
        for (uint32_t page_bits : {0, 12}) {
            WaveliftLayout layout = copy_layout();
            layout.parameters = places[0], layout.user_data = places[1], layout.page_table = places[2];
            layout.page_bits = page_bits;
            layout.flags = turn++ % 3 ? WAVELIFT_LAYOUT_DEBUG_LINES : WAVELIFT_LAYOUT_EXACT_MAPPING;
            // One lane's four words lie in two pages, on both sides.
            CHECK(copy(gpu, profile, layout, 8192 - 8, 16384 - 500).kind == WAVELIFT_ENDING_FINISHED);
        }
    }
}

void a_store_past_the_window_is_named(const Gpu &gpu, const WaveliftProfile *profile) {
    for (uint32_t page_bits : {0, 12}) {
        WaveliftLayout layout = copy_layout();
        layout.page_bits = page_bits;
        const WaveliftEnding ending = copy(gpu, profile, layout, 4096, 5 * 4096 - 1020);
        CHECK(ending.kind == WAVELIFT_ENDING_FAULTED && ending.fault == WAVELIFT_FAULT_OUTSIDE_BUFFERS);
        CHECK(ending.offset == 40 && ending.workitem == 63 && ending.address % 4096 == 4096 - 12);
    }
}

void a_window_that_starts_within_a_page_allows_nothing(const Gpu &gpu, const WaveliftProfile *profile) {
    WaveliftLayout layout = copy_layout();
    layout.page_bits = 12;
    const WaveliftEnding ending = copy(gpu, profile, layout, 8192 - 512, 12288, 256);
    CHECK(ending.fault == WAVELIFT_FAULT_OUTSIDE_BUFFERS && ending.offset == 0);
}

void a_bet_is_won_or_lost(const Gpu &gpu, const WaveliftProfile *profile) {
    const uint32_t offsets[] = {0, 8};
    const WaveliftConstantBlock block = {3, 16, offsets, 2};
    WaveliftLayout layout = copy_layout();
    layout.constant_blocks = &block, layout.constant_block_count = 1;
    layout.bets = WAVELIFT_BET_BOUNDS;
    layout.uniforms = storage(2, 5);
    CHECK(copy(gpu, profile, layout, 4096, 8192).kind == WAVELIFT_ENDING_FINISHED);
    const WaveliftEnding ending = copy(gpu, profile, layout, 4096, 5 * 4096 - 1008);
    CHECK(ending.kind == WAVELIFT_ENDING_LOST && ending.lost_bets == WAVELIFT_BET_BOUNDS);
}

bool fails(WaveliftStatus status, WaveliftStatus expected, const std::string &part) {
    return status == expected && std::string(wavelift_last_error()).find(part) != std::string::npos;
}

void mistakes_are_named(const Gpu &gpu, const WaveliftProfile *profile) {
    const auto refuses = [&](const char *part, auto change) {
        WaveliftLayout layout = copy_layout();
        change(layout);
        WaveliftModule other, *module = &other;
        const WaveliftStatus status = wavelift_translate(COPY.data(), COPY.size(), &layout, profile, &module);
        return fails(status, WAVELIFT_INVALID_ARGUMENT, part) && module == nullptr;
    };
    const WaveliftInput s200 = {WAVELIFT_S0 + 200, WAVELIFT_SOURCE_CONSTANT, 0};
    CHECK(refuses("init", [](auto &it) { it = {}; }));
    CHECK(refuses("`inputs` is NULL", [](auto &it) { it.inputs = nullptr; }));
    CHECK(refuses("cannot have", [](auto &it) { it.input_count = SIZE_MAX; }));
    CHECK(refuses("s200", [&](auto &it) { it.inputs = &s200, it.input_count = 1; }));
    const WaveliftInput info = {WAVELIFT_S0, WAVELIFT_SOURCE_WORKGROUP_INFO, 1};
    CHECK(refuses("no `value`", [&](auto &it) { it.inputs = &info, it.input_count = 1; }));
    CHECK(refuses("gfx9000", [](auto &it) { it.target = "gfx9000"; }));
    CHECK(refuses("not 48", [](auto &it) { it.wave_size = 48; }));
    CHECK(refuses("0x1000 of MODE", [](auto &it) { it.mode |= 0x1000; }));
    CHECK(refuses("unknown bits 0x400", [](auto &it) { it.flags = 0x400; }));
    CHECK(refuses("2^7", [](auto &it) { it.page_bits = 7; }));
    CHECK(refuses("overlap", [](auto &it) { it.user_data = constants(68); }));
    CHECK(refuses("`user_data`", [](auto &it) { it.user_data.binding = 2; }));

    WaveliftLayout layout = copy_layout();
    WaveliftModule *module;
    const uint32_t unknown[] = {0xbf800000, 0xffffffff};
    CHECK(fails(wavelift_translate(unknown, 2, &layout, profile, &module), WAVELIFT_REFUSED, "at offset 0x4"));
    CHECK(fails(wavelift_translate(unknown, 2, &layout, nullptr, &module), WAVELIFT_INVALID_ARGUMENT, "`profile`"));
    CHECK(fails(wavelift_translate(unknown, 2, &layout, profile, nullptr), WAVELIFT_INVALID_ARGUMENT, "`result`"));
    WaveliftProfile *wrong;
    CHECK(fails(wavelift_profile_new(&gpu.features, unknown, 2, 0, &wrong), WAVELIFT_INVALID_ARGUMENT, "probe"));
    WaveliftFeatures features = gpu.features;
    features.reserved = 1;
    CHECK(fails(wavelift_profile_new(&features, nullptr, 0, 0, &wrong), WAVELIFT_INVALID_ARGUMENT, "reserved"));
    uint32_t descriptor[4];
    CHECK(wavelift_scratch_descriptor(&layout, descriptor) == WAVELIFT_OK && descriptor[3] == 0x00e24fac);
    layout.target = "gfx9-generic";
    CHECK(wavelift_scratch_descriptor(&layout, descriptor) == WAVELIFT_OK && descriptor[3] == 0x00e24fac);
    layout.target = "gfx1200";
    CHECK(fails(wavelift_scratch_descriptor(&layout, descriptor), WAVELIFT_REFUSED, "gfx1200"));
    wavelift_module_free(nullptr);
    wavelift_profile_free(nullptr);
}

void threads_agree_and_keep_their_own_errors(const WaveliftProfile *profile) {
    const WaveliftLayout layout = copy_layout();
    const auto result = [&] {
        const Module module = translate(layout, profile);
        std::array<uint8_t, WAVELIFT_KEY_BYTES> key;
        must(wavelift_cache_key(COPY.data(), COPY.size(), &layout, profile, key.data()));
        return std::pair(Words(module->words, module->words + module->word_count), key);
    };
    const auto expected = result();
    std::vector<std::thread> threads;
    for (int number = 0; number < 8; number++) {
        threads.emplace_back([&, name = "thread" + std::to_string(number)] {
            WaveliftLayout own;
            const WaveliftStatus status = wavelift_layout_init(&own, sizeof own, name.c_str());
            for (int i = 0; i < 20; i++) CHECK(result() == expected);
            CHECK(fails(status, WAVELIFT_INVALID_ARGUMENT, name));
        });
    }
    for (std::thread &thread : threads) thread.join();
}

void the_callers_float_state_changes_nothing_and_is_kept(const WaveliftProfile *profile) {
    const Words sums = {
        0x7e020283,             // v_mov_b32 v1, 3
        0x02020301,             // v_add_f32 v1, v1, v1
        0x7e0402f2,             // v_mov_b32 v2, 1.0
        0x020404ff, 0x33c00000, // v_add_f32 v2, 0x33c00000, v2
        0xdc748000, 0x00000100, // global_store_dwordx2 v0, v[1:2], s[0:1]
        0xbf810000,             // s_endpgm
    };
    const auto result = [&, layout = copy_layout()] {
        WaveliftModule *made;
        must(wavelift_translate(sums.data(), sums.size(), &layout, profile, &made));
        const Module module(made, wavelift_module_free);
        return Words(made->words, made->words + made->word_count);
    };
    const Words expected = result();
    std::fesetround(FE_TOWARDZERO);
    CHECK(result() == expected && std::fegetround() == FE_TOWARDZERO);
#ifdef __SSE__
    // Denormals flushed in and out, and then every exception unmasked.
    for (unsigned state : {0x9fc0, 0}) {
        _mm_setcsr(state);
        CHECK(result() == expected && _mm_getcsr() == state);
    }
#endif
    std::fesetenv(FE_DFL_ENV);
}

} // namespace

int main(int count, char **words) {
    CHECK(count == 2);
    Gpu gpu = gpu_open();
    WaveliftProfile *measured = gpu_measure(&gpu), *assumed;
    must(wavelift_profile_new(&gpu.features, nullptr, 0, 0, &assumed));
    every_place_serves(gpu, measured);
    a_store_past_the_window_is_named(gpu, assumed);
    a_window_that_starts_within_a_page_allows_nothing(gpu, measured);
    a_bet_is_won_or_lost(gpu, measured);
    mistakes_are_named(gpu, measured);
    threads_agree_and_keep_their_own_errors(measured);
    the_callers_float_state_changes_nothing_and_is_kept(measured);
    check_stages(words[1], measured);
    wavelift_profile_free(measured);
    wavelift_profile_free(assumed);
    std::printf("the C interface passes on %s\n", gpu.name);
    gpu_close(&gpu);
}

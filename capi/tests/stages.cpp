// What the interface says of vertex and fragment shaders. `examples/draw.c` draws with them.
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "check.hpp"

namespace {

const WaveliftRegister VERTEX[] = {{0x2c4a, 0xc0000}, {0x2c4b, 4 << 1}};

bool says(const char *text) { return std::strstr(wavelift_last_error(), text); }

uint32_t read_nothing(void *, uint64_t, uint32_t *) { return 0; }

void a_survey_traces_and_reduces(const std::string &file, const WaveliftProfile *profile) {
    WaveliftPalShader *shader;
    must(wavelift_pal_shader(file.data(), file.size(), WAVELIFT_STAGE_FRAGMENT, 0, &shader));
    WaveliftLayout layout;
    must(wavelift_layout_init_stage(&layout, sizeof layout, shader->target, WAVELIFT_STAGE_FRAGMENT,
                                    shader->registers, shader->register_count));
    const WaveliftInput inputs[] = {{WAVELIFT_S0, WAVELIFT_SOURCE_USER_DATA, 6},
                                    {WAVELIFT_S0 + 1, WAVELIFT_SOURCE_USER_DATA, 7}};
    layout.inputs = inputs, layout.input_count = 2, layout.entry = shader->entry;

    WaveliftModule *module;
    CHECK(wavelift_translate(shader->words, shader->word_count, &layout, profile, &module) ==
              WAVELIFT_INVALID_ARGUMENT &&
          says("uses 2 descriptors"));
    WaveliftSurvey *survey;
    must(wavelift_survey(shader->words, shader->word_count, &layout, &survey));
    CHECK(survey->descriptor_count == 2);
    for (uint32_t at : {0, 1}) {
        const WaveliftDescriptor &it = survey->descriptors[at];
        CHECK(it.kind == (at ? WAVELIFT_DESCRIPTOR_SAMPLER : WAVELIFT_DESCRIPTOR_IMAGE));
        CHECK(it.origin == WAVELIFT_ORIGIN_USER_DATA && it.word == 6);
        CHECK(it.table_count == 1 && it.tables[0] == 32 + 32 * at);
    }
    uint32_t contents[16] = {0x100, 0xa00000, 0xffff, 0x90000fac}, reduced[16];
    const WaveliftGuest nobody = {nullptr, 0, 0, read_nothing, nullptr};
    CHECK(wavelift_survey_read(survey, &nobody, reduced) == WAVELIFT_UNFINISHED && says("0x20"));

    const auto key = [&] {
        must(wavelift_survey_reduce(survey, contents, reduced));
        layout.descriptors = reduced, layout.descriptor_count = 2;
        std::vector<uint8_t> bytes(WAVELIFT_KEY_BYTES);
        must(wavelift_cache_key(shader->words, shader->word_count, &layout, profile, bytes.data()));
        return bytes;
    };
    const auto first = key();
    contents[0] = 0x200, contents[2] = 7;
    CHECK(key() == first);
    contents[1] |= 4 << 26;
    CHECK(key() != first);
    uint32_t target = WAVELIFT_NUMBER_FLOAT;
    layout.stage.targets = &target, layout.stage.target_count = 1;
    const auto fine = key();
    target |= WAVELIFT_TARGET_COARSE;
    CHECK(key() != fine);

    layout.bets = WAVELIFT_BET_CONSTANTS, layout.images[0] = 3;
    must(wavelift_translate(shader->words, shader->word_count, &layout, profile, &module));
    CHECK(module->image_count == 1 && module->sampler_count == 1 && module->images[0].set == 3);
    CHECK(module->images[0].number == WAVELIFT_NUMBER_UNSIGNED && module->samplers[0].is_integer);
    const WaveliftDependency &format = module->dependencies[0];
    CHECK(std::string(format.name) == "FORMAT" && format.word == 1 && format.bits == contents[1]);
    CHECK(wavelift_constants(module, &nobody, reduced) == WAVELIFT_UNFINISHED && says("constants"));
    wavelift_module_free(module);
    wavelift_survey_free(survey);
    wavelift_pal_shader_free(shader);
}

void a_fetch_shader_is_followed(const WaveliftProfile *profile) {
    const uint32_t words[] = {
        0xbe802100,             // s_swappc_b64 s[0:1], s[0:1]
        0xf80008cf, 0x04040404, // exp pos0 v4, v4, v4, v4 done
        0xbf810000,             // s_endpgm
        0x7e080d00,             // v_cvt_f32_u32 v4, v0
        0xbe802000,             // s_setpc_b64 s[0:1]
    };
    WaveliftLayout layout;
    must(wavelift_layout_init_stage(&layout, sizeof layout, "gfx700", WAVELIFT_STAGE_VERTEX, VERTEX, 2));
    WaveliftModule *module;
    CHECK(wavelift_translate(words, std::size(words), &layout, profile, &module) == WAVELIFT_REFUSED);
    const WaveliftInput inputs[] = {{WAVELIFT_S0, WAVELIFT_SOURCE_CODE_LOW, 16},
                                    {WAVELIFT_S0 + 1, WAVELIFT_SOURCE_CODE_HIGH, 16}};
    layout.inputs = inputs, layout.input_count = 2;
    must(wavelift_translate(words, std::size(words), &layout, profile, &module));
    wavelift_module_free(module);
}

void mistakes_are_named(const std::string &file) {
    WaveliftLayout layout;
    const auto init = [&](uint32_t stage, const WaveliftRegister *registers, size_t count) {
        return wavelift_layout_init_stage(&layout, sizeof layout, "gfx1030", stage, registers, count);
    };
    CHECK(init(WAVELIFT_STAGE_FRAGMENT, VERTEX, 2) == WAVELIFT_INVALID_ARGUMENT && says("PGM_RSRC1"));
    CHECK(init(9, VERTEX, 2) == WAVELIFT_INVALID_ARGUMENT && says("9 is no stage"));
    const WaveliftRegister ngg[] = {VERTEX[0], {0xa2d5, 0x2000}};
    CHECK(init(WAVELIFT_STAGE_VERTEX, ngg, 2) == WAVELIFT_REFUSED && says("NGG"));
    WaveliftPalShader *shader;
    CHECK(wavelift_pal_shader(file.data(), file.size(), WAVELIFT_STAGE_COMPUTE, 0, &shader) ==
              WAVELIFT_INVALID_ARGUMENT &&
          says("no PAL compute shader") && !shader);
    CHECK(wavelift_pal_shader(file.data(), 100, WAVELIFT_STAGE_VERTEX, 0, &shader) ==
          WAVELIFT_INVALID_ARGUMENT);
}

} // namespace

void check_stages(const char *path, const WaveliftProfile *profile) {
    std::ifstream stream(path, std::ios::binary);
    const std::string file(std::istreambuf_iterator<char>(stream), {});
    a_survey_traces_and_reduces(file, profile);
    a_fetch_shader_is_followed(profile);
    mistakes_are_named(file);
}

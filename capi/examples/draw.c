/* Draws a textured triangle with the shaders of a PAL code object, as an emulator would, and checks
 * the picture. Its argument is the compiled shaders.ll. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "canvas.h"

enum { SIDE = 16, MAX_DESCRIPTORS = 8 };

/* The guest's memory, which starts at an address of its own. */
static const uint64_t WINDOW = 0x200000000;
typedef struct {
    uint32_t buffer[4];
    float tint[4];
    uint32_t image[8], sampler[4];
    float vertices[3][4];
} Memory;

static const Memory MEMORY = {
    /* Three records of 16 bytes, each four floats. */
    .buffer = {offsetof(Memory, vertices), 2 | 16 << 16, 3, 0x77fac},
    .tint = {1, 0.2f, 1, 1},
    /* Two by two texels of 8_8_8_8 UNORM. Its address is for the emulator's texture cache. */
    .image = {0x1234, 10 << 20, 1 | 1 << 14, 0x90000fac},
    .vertices = {{-1, -1, 0, 0}, {3, -1, 2, 0}, {-1, 3, 0, 2}},
};

static uint32_t read_guest(void *memory, uint64_t address, uint32_t *word) {
    if (address - WINDOW >= sizeof(Memory)) return 0;
    memcpy(word, (char *)memory + (address - WINDOW), sizeof *word);
    return 1;
}

/* `reader` is the fragment shader, if this is the vertex shader. */
static WaveliftModule *translate(const WaveliftPalShader *shader, uint32_t kind, const WaveliftModule *reader,
                                 const WaveliftGuest *guest, const WaveliftProfile *profile) {
    WaveliftLayout layout;
    must(wavelift_layout_init_stage(&layout, sizeof layout, shader->target, kind, shader->registers,
                                    shader->register_count));
    /* A driver's registers would count these, and llc's do not. */
    const WaveliftInput inputs[] = {{WAVELIFT_S0, WAVELIFT_SOURCE_USER_DATA, 0},
                                    {WAVELIFT_S0 + 1, WAVELIFT_SOURCE_USER_DATA, 1}};
    layout.inputs = inputs;
    layout.input_count = 2;
    layout.entry = shader->entry;
    layout.stage.varyings = reader ? reader->varyings : NULL;
    layout.stage.varying_count = reader ? reader->varying_count : 0;
    layout.flags = WAVELIFT_LAYOUT_SHIFTED;
    layout.bets = WAVELIFT_BET_CONSTANTS;
    const uint32_t set = kind == WAVELIFT_STAGE_FRAGMENT;
    layout.parameters = (WaveliftPlace){WAVELIFT_PLACE_UNIFORM_BUFFER, set, PARAMETERS_BINDING, 0};
    layout.uniforms = (WaveliftPlace){WAVELIFT_PLACE_UNIFORM_BUFFER, set, CONSTANTS_BINDING, 0};
    layout.images[0] = set;
    layout.images[1] = FIRST_IMAGE_BINDING;

    /* An emulator surveys a shader once. It reads the descriptors for each draw, and then looks in its
     * cache under `wavelift_cache_key`. */
    WaveliftSurvey *survey;
    uint32_t contents[8 * MAX_DESCRIPTORS], reduced[8 * MAX_DESCRIPTORS];
    must(wavelift_survey(shader->words, shader->word_count, &layout, &survey));
    require(survey->descriptor_count <= MAX_DESCRIPTORS, "having room for the descriptors");
    must(wavelift_survey_read(survey, guest, contents));
    must(wavelift_survey_reduce(survey, contents, reduced));
    layout.descriptors = reduced;
    layout.descriptor_count = survey->descriptor_count;
    wavelift_survey_free(survey);

    WaveliftModule *module;
    must(wavelift_translate(shader->words, shader->word_count, &layout, profile, &module));
    for (size_t i = 0; i < module->image_count; i++)
        require(contents[8 * module->images[i].descriptor] == MEMORY.image[0], "finding a texture");
    return module;
}

static void provide(const Gpu *gpu, Stage *stage, const WaveliftParameters *parameters,
                    const WaveliftGuest *guest) {
    stage->parameters = gpu_buffer(gpu, sizeof *parameters + 8);
    memcpy(stage->parameters.data, parameters, sizeof *parameters);
    for (size_t i = 0; i < stage->module->binding_count; i++)
        if (stage->module->bindings[i].resource == WAVELIFT_RESOURCE_CONSTANTS)
            stage->constants = gpu_buffer(gpu, stage->module->bindings[i].bytes);
    must(wavelift_constants(stage->module, guest, stage->constants.data));
}

int main(int count, char **words) {
    static char file[1 << 16];
    FILE *stream = count == 2 ? fopen(words[1], "rb") : NULL;
    require(stream != NULL, "opening the shaders that the argument names");
    const size_t bytes = fread(file, 1, sizeof file, stream);
    fclose(stream);

    Gpu gpu = gpu_open();
    WaveliftProfile *profile = gpu_measure(&gpu);
    Buffer memory = gpu_buffer(&gpu, WAVELIFT_PAGE_BYTES), table = gpu_buffer(&gpu, 16);
    Buffer control = gpu_buffer(&gpu, WAVELIFT_CONTROL_BYTES);
    memcpy(memory.data, &MEMORY, sizeof MEMORY);
    memcpy(table.data, &memory.address, sizeof memory.address);
    must(wavelift_page_table(&(WaveliftRange){0, sizeof MEMORY}, 1, 1, (uint32_t *)table.data + 2));
    const WaveliftParameters parameters = {
        .control = control.address, .abort = control.address, .window = WINDOW, .page_table = table.address, .pages = 1};
    const uint32_t user_data[] = {(uint32_t)WINDOW, (uint32_t)(WINDOW >> 32)};
    const WaveliftGuest guest = {user_data, 2, 0, read_guest, memory.data};

    /* The fragment shader comes first, since it says what the vertex shader has to hand on. */
    Stage stages[2] = {{0}};
    for (int i = 1; i >= 0; i--) {
        const uint32_t kind = i ? WAVELIFT_STAGE_FRAGMENT : WAVELIFT_STAGE_VERTEX;
        WaveliftPalShader *shader;
        must(wavelift_pal_shader(file, bytes, kind, 0, &shader));
        stages[i].module = translate(shader, kind, stages[1].module, &guest, profile);
        wavelift_pal_shader_free(shader);
        provide(&gpu, &stages[i], &parameters, &guest);
    }

    const uint32_t texels[] = {0xff0000ff, 0xff00ff00, 0xffff0000, 0x80ffffff};
    const uint32_t tinted[] = {0xff0000ff, 0xff003300, 0xffff0000, 0x80ff33ff};
    Picture texture = {2, gpu_buffer(&gpu, sizeof texels)}, target = {SIDE, gpu_buffer(&gpu, 4 * SIDE * SIDE)};
    memcpy(texture.texels.data, texels, sizeof texels);
    canvas_draw(&gpu, stages, texture, target);
    must(wavelift_ending(control.data, NULL, 0));
    for (uint32_t at = 0; at < SIDE * SIDE; at++) {
        const uint32_t quarter = at / SIDE / (SIDE / 2) * 2 + at % SIDE / (SIDE / 2);
        require(((uint32_t *)target.texels.data)[at] == tinted[quarter], "drawing the right colours");
    }
    printf("drew %d pixels on %s, all right\n", SIDE * SIDE, gpu.name);

    Buffer *all[] = {&memory, &table, &control, &texture.texels, &target.texels, &stages[0].parameters,
                     &stages[0].constants, &stages[1].parameters, &stages[1].constants};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) gpu_free(&gpu, all[i]);
    for (int i = 0; i < 2; i++) wavelift_module_free(stages[i].module);
    wavelift_profile_free(profile);
    gpu_close(&gpu);
    return EXIT_SUCCESS;
}

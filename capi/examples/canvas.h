/* The drawing that a host has of its own: one triangle, with one texture. */
#ifndef CANVAS_H
#define CANVAS_H

#include "gpu.h"

/* Each stage has the set of its own number, with these bindings. */
enum { PARAMETERS_BINDING, CONSTANTS_BINDING, FIRST_IMAGE_BINDING };

typedef struct {
    WaveliftModule *module;
    Buffer parameters, constants;
} Stage;

/* A square of R8G8B8A8_UNORM texels. */
typedef struct {
    uint32_t side;
    Buffer texels;
} Picture;

/* Draws three vertices into `target`. Every image is `texture`, with the nearest texel. */
void canvas_draw(const Gpu *gpu, const Stage stages[2], Picture texture, Picture target);

#endif

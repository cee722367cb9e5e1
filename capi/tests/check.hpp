// What the files of the tests share.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "../examples/gpu.h"

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

inline void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        std::fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, wavelift_last_error());
        std::exit(EXIT_FAILURE);
    }
}

// `path` names the compiled `examples/shaders.ll`.
void check_stages(const char *path, const WaveliftProfile *profile);

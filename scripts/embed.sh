#!/usr/bin/env bash
# Installs the C libraries in a folder, then builds and runs programs against them as a user would:
# the examples through CMake with the static library, and one of them and the tests through pkg-config
# with the shared one. The first argument is cargo's profile.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/llvm.sh

readonly work=${CARGO_TARGET_DIR:-$PWD/target}/embed
readonly warnings=(-Wall -Wextra -Wpedantic -Werror)
rm -rf "$work"

# With the binary's package, the crates that they share are not compiled a second time.
cmake -S capi -B "$work/library" --log-level=WARNING -DCMAKE_INSTALL_LIBDIR=lib \
    -DWAVELIFT_PROFILE="${1:-release}" -DWAVELIFT_CARGO_FLAGS="${CARGO_FLAGS---package=wavelift}"
cmake --build "$work/library"
cmake --install "$work/library" --prefix "$work/installed"
# Nothing may depend on where it was installed.
mv "$work/installed" "$work/prefix"

cmake -S capi/examples -B "$work/example" --log-level=WARNING -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/example"

read -ra flags <<<"$(PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig pkg-config --cflags --libs wavelift vulkan)"
flags+=("-Wl,-rpath,\$ORIGIN/prefix/lib")
cc -std=c99 "${warnings[@]}" -c capi/examples/gpu.c -o "$work/gpu.o" "${flags[@]}"
cc -std=c99 "${warnings[@]}" -fsyntax-only capi/examples/{draw,canvas}.c "-I$work/prefix/include"
cc -std=c99 "${warnings[@]}" capi/examples/saxpy.c "$work/gpu.o" -o "$work/saxpy" "${flags[@]}" -lm
c++ -std=c++17 "${warnings[@]}" capi/tests/{host,stages}.cpp "$work/gpu.o" -o "$work/host" "${flags[@]}" -pthread

"$(find_llvm llc)" -mtriple=amdgcn--amdpal -mcpu=gfx700 -filetype=obj capi/examples/shaders.ll -o "$work/shaders.o"

# The layer prints its complaints, and changes no exit status. Only those that need the shaders read them.
for program in example/saxpy example/draw saxpy host; do
    VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation "$work/$program" "$work/shaders.o" 2>&1 | tee "$work/output"
    if grep -q 'Validation\|VUID' "$work/output"; then
        echo "error: the validation layer complains of $program" >&2
        exit 1
    fi
done

// Atomics whose order does not matter, each kind in rows of its own.
layout(binding = 1, r32ui) uniform uimage2D color;
void main() {
    uint word = hash(gl_GlobalInvocationID.x + 4096u * gl_GlobalInvocationID.y);
    ivec2 at = ivec2(word % uint(size.x), (word >> 16) % uint(size.y / 4.0) * 4u);
    imageAtomicAdd(color, at, word & 255u);
    imageAtomicMax(color, at + ivec2(0, 1), word);
    imageAtomicXor(color, at + ivec2(0, 2), word);
    if (imageAtomicCompSwap(color, at + ivec2(0, 3), 0u, 1u) != 0u) imageAtomicAdd(color, at + ivec2(0, 3), 2u);
}

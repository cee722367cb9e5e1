// An atomic beside a derivative: the helpers compute, and must not count.
PASS(0) vec4 tint;
#if VERTEX
void main() {
    gl_Position = scattered();
    tint = random(gl_VertexIndex);
}
#else
layout(binding = 1, r32ui) uniform uimage2D counts;
TARGET(0) vec4 color;
void main() {
    imageAtomicAdd(counts, ivec2(gl_FragCoord.xy), 1u);
    color = vec4(tint.rgb, 0.5 + 4.0 * dFdx(tint.a));
}
#endif

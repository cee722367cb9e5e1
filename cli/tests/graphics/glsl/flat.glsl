// The provoking vertex's bits, among them those of NaNs, with the vertex's and the instance's number.
PASS(0) flat uvec4 words;
#if VERTEX
void main() {
    gl_Position = scattered() + vec4(gl_InstanceIndex / 8.0 - 0.25, 0, 0, 0);
    words = uvec4(gl_VertexIndex, gl_InstanceIndex, hash(gl_VertexIndex) | 0x7f800000u, hash(gl_InstanceIndex) >> 12);
}
#else
TARGET(0) uvec4 color;
void main() { color = words; }
#endif

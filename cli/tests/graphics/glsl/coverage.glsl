// Reads the covered samples, and writes a mask of them.
PASS(0) flat vec4 tint;
#if VERTEX
void main() {
    gl_Position = scattered();
    tint = random(gl_VertexIndex);
}
#else
TARGET(0) vec4 color;
void main() {
    color = vec4(tint.rgb, gl_SampleMaskIn[0]);
    gl_SampleMask[0] = int(tint.a * 16.0) | 1;
}
#endif

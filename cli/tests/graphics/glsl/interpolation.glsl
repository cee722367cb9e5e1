// One value in three ways, on a steep triangle, and the pixel's depth and W.
PASS(0) smooth float in_space;
PASS(1) noperspective float on_screen;
PASS(2) flat float first;
#if VERTEX
void main() {
    float w = 1 << 2 * gl_VertexIndex;
    gl_Position = vec4(gl_VertexIndex * 0.875 - 0.875, (gl_VertexIndex & 1) * 1.75 - 0.875, gl_VertexIndex / 4.0, 1) * w;
    in_space = on_screen = first = 0.125 + 0.375 * gl_VertexIndex;
}
#else
TARGET(0) vec4 color;
void main() { color = vec4(in_space, on_screen, first + gl_FragCoord.z, gl_FragCoord.w); }
#endif

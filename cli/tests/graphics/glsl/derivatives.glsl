// Fine derivatives of whole numbers, along edges where the neighbours are only helpers.
#if VERTEX
void main() { gl_Position = vec4(gl_VertexIndex - 0.875, (gl_VertexIndex & 1) * 1.75 - 0.875, 0, 1); }
#else
TARGET(0) vec4 color;
void main() {
    vec4 value = random(uint(gl_FragCoord.x) + 4096u * uint(gl_FragCoord.y));
    color = vec4(dFdxFine(value.x), dFdyFine(value.y), fwidthFine(value.z), dFdxCoarse(gl_FragCoord.x * gl_FragCoord.x));
}
#endif

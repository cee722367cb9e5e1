// At an edge, the centre and the centroid differ.
PASS(0) vec2 centre;
PASS(1) centroid vec2 inside;
PASS(2) noperspective centroid float plain;
#if VERTEX
void main() {
    gl_Position = scattered();
    centre = inside = random(gl_VertexIndex).xy;
    plain = random(gl_VertexIndex).z;
}
#else
TARGET(0) vec4 color;
void main() { color = vec4(0.5 + (inside - centre) * 8.0, plain, 1); }
#endif

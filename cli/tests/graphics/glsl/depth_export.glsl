// Three layers that cut through each other by the depths that they export.
PASS(0) flat uint layer;
#if VERTEX
void main() {
    gl_Position = vec4(vec2(gl_VertexIndex << 1 & 2, gl_VertexIndex & 2) * 2.0 - 1.0, 0.5, 1);
    layer = gl_InstanceIndex;
}
#else
TARGET(0) vec4 color;
void main() {
    uvec2 at = uvec2(gl_FragCoord.xy);
    gl_FragDepth = float(at.x * (layer + 1u) + at.y * (3u - layer) & 127u) / 128.0;
    color = vec4(equal(uvec4(layer), uvec4(0, 1, 2, layer)));
}
#endif

// A textured and lit mesh.
MESH
#if FRAGMENT
layout(binding = 1) uniform sampler2D tiles;
TARGET(0) vec4 color;
void main() { color = vec4(lit(texture(tiles, uv).rgb, place, normal, 1.0), 1); }
#endif

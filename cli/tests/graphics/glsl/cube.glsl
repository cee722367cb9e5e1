// A mirror.
MESH
#if FRAGMENT
layout(binding = 1) uniform samplerCube sky;
TARGET(0) vec4 color;
void main() { color = texture(sky, reflect(place - eye.xyz, normalize(normal))); }
#endif

// Steps through a volume at a given level, and colours the sum by a line.
SCREEN
#if FRAGMENT
layout(binding = 1) uniform sampler3D cloud;
layout(binding = 2) uniform sampler1D ramp;
TARGET(0) vec4 color;
void main() {
    vec4 sum = vec4(0);
    for (int step = 0; step < 8; step++) sum += textureLod(cloud, vec3(uv, 0.03 * step), 0.25 * step) / 8.0;
    color = vec4(sum.rgb, textureLod(ramp, uv.x + 0.25 * uv.y, 0.0).r);
}
#endif

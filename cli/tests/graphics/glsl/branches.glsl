// Derivatives in a branch and in a loop that whole quads take, and quads differ in.
SCREEN
#if FRAGMENT
layout(binding = 1) uniform sampler2D levels;
TARGET(0) vec4 color;
void main() {
    uvec2 quad = uvec2(gl_FragCoord.xy) / 2u;
    uint choice = hash(quad.x + 4096u * quad.y);
    color = vec4(uv, 0, 1);
    if ((choice & 4u) != 0u) color.b = texture(levels, uv * 6.0).g;
    for (uint lap = 0u; lap < (choice & 3u); lap++) color.rg = 0.5 * (color.rg + texture(levels, uv * float(2u << lap)).gb);
}
#endif

// A divergent loop in fixed point.
SCREEN
#if FRAGMENT
TARGET(0) uvec4 color;
void main() {
    ivec2 c = ivec2(gl_FragCoord.xy) * ivec2(12288, 9216) / ivec2(size) - ivec2(8704, 4608), z = c;
    int steps = 0;
    for (; steps < 64 && abs(z.x) + abs(z.y) < 12288; steps++) {
        z = ivec2(z.x * z.x - z.y * z.y >> 12, z.x * z.y >> 11) + c;
    }
    color = uvec4(steps, z, 1);
}
#endif

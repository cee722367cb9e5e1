// Rays that take different numbers of steps, and a second loop for those that hit.
SCREEN
#if FRAGMENT
TARGET(0) vec4 color;
float field(vec3 p) {
    float ball = length(p - vec3(0.3, 0.2, 0)) - 0.7;
    float ring = length(vec2(length(p.xz) - 1.2, p.y)) - 0.25;
    float share = clamp(0.5 + (ring - ball) * 1.25, 0.0, 1.0);
    return min(mix(ring, ball, share) - 0.4 * share * (1.0 - share), p.y + 0.6);
}
void main() {
    vec3 ahead = normalize(-eye.xyz), right = normalize(cross(ahead, vec3(0, 1, 0)));
    vec2 screen = (uv - 0.5) * vec2(size.x / size.y, 1);
    vec3 ray = normalize(1.1 * ahead + screen.x * right + screen.y * cross(ahead, right)), p = eye.xyz;
    color = vec4(0.4, 0.6, 0.9, 1);
    for (int step = 0; step < 96; step++) {
        float room = field(p);
        p += ray * room;
        if (room > 8.0) return;
        if (room < 0.0005) break;
    }
    vec2 e = vec2(0.01, 0);
    vec3 normal = vec3(field(p + e.xyy), field(p + e.yxy), field(p + e.yyx)) - field(p);
    vec3 light = normalize(lamp.xyz - p);
    float exposure = 1.0;
    for (float way = 0.1; way < 3.0 && exposure > 0.0;) {
        float room = field(p + light * way);
        exposure = clamp(4.0 * room / way, 0.0, exposure);
        way += 0.125;
    }
    color = vec4(lit(0.6 + 0.3 * sin(2.0 * p + vec3(0, 2, 4)), p, normal, exposure), 1);
}
#endif

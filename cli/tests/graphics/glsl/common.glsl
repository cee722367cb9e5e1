// This goes before every other source. `SCREEN` and `MESH` are whole vertex stages.

layout(binding = 0) uniform View {
    mat4 camera;
    mat4 lamp_camera;
    vec4 eye;
    vec4 lamp;
    vec2 size;
};

uint hash(uint x) {
    x = (x ^ x >> 16) * 0x45d9f3bu;
    x = (x ^ x >> 15) * 0x2c1b3c6du;
    return x ^ x >> 16;
}

// Four multiples of 1/256, from 0 to 1.
vec4 random(uint seed) {
    return vec4(uvec4(hash(seed)) >> uvec4(0, 8, 16, 24) & 255u) / 256.0;
}

#if VERTEX
#define PASS(place) layout(location = place) out
// A corner of one of some scattered triangles, with no rounding.
vec4 scattered() {
    vec2 centre = random(gl_VertexIndex / 3 + 1).xy * 1.5 - 0.75;
    return vec4(centre + random(gl_VertexIndex + 100).zw - 0.5, 0.5, 1);
}
#define SCREEN \
    PASS(0) vec2 uv; \
    void main() { \
        uv = vec2(gl_VertexIndex << 1 & 2, gl_VertexIndex & 2); \
        gl_Position = vec4(uv * 2.0 - 1.0, 0.5, 1); \
    }
#define MESH_INPUTS \
    layout(location = 0) in vec3 own_place; \
    layout(location = 1) in vec3 own_normal; \
    layout(location = 2) in vec2 own_uv;
#define MESH \
    MESH_INPUTS PASS(0) vec3 place; PASS(1) vec3 normal; PASS(2) vec2 uv; \
    void main() { \
        place = own_place, normal = own_normal, uv = own_uv; \
        gl_Position = camera * vec4(own_place, 1); \
    }
#elif FRAGMENT
#define PASS(place) layout(location = place) in
#define TARGET(place) layout(location = place) out
#define SCREEN PASS(0) vec2 uv;
#define MESH PASS(0) vec3 place; PASS(1) vec3 normal; PASS(2) vec2 uv;
vec3 lit(vec3 albedo, vec3 place, vec3 normal, float exposure) {
    vec3 n = normalize(normal), l = normalize(lamp.xyz - place);
    float shine = pow(max(dot(n, normalize(l + normalize(eye.xyz - place))), 0.0), 40.0);
    return albedo * 0.3 + exposure * (albedo * 0.8 * max(dot(n, l), 0.0) + 0.4 * shine);
}
#else
layout(local_size_x = 8, local_size_y = 8) in;
#endif

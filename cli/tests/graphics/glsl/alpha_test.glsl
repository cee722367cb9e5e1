// Two discards, of which the second is in a branch. The dropped pixels leave no depth.
MESH
#if FRAGMENT
layout(binding = 1) uniform sampler2D leaves;
TARGET(0) vec4 color;
void main() {
    vec4 texel = texture(leaves, uv);
    if (texel.a < 0.41) discard;
    color = vec4(lit(texel.rgb, place, normal, 1.0), 1);
    if (place.y < -0.6) {
        if (dot(place.xz, place.xz) > 5.0) discard;
        color.rgb *= 0.75;
    }
}
#endif

// A loop over as many lights as a storage buffer holds, which skips those that are far away.
SCREEN
#if FRAGMENT
layout(binding = 1) uniform sampler2D places;
layout(binding = 2) uniform sampler2D normals;
struct Light { vec4 place, tint; };
layout(binding = 3) readonly buffer Lights { Light lights[]; };
TARGET(0) vec4 color;
void main() {
    vec4 place = texelFetch(places, ivec2(gl_FragCoord.xy), 0);
    vec3 normal = texelFetch(normals, ivec2(gl_FragCoord.xy), 0).xyz;
    color = vec4(0.05, 0.05, 0.05, 1);
    for (int index = 0; index < lights.length(); index++) {
        vec3 way = lights[index].place.xyz * vec3(4, 1, 4) - vec3(2, -0.5, 2) - place.xyz;
        float strength = 1.0 - dot(way, way) / 6.0;
        if (strength <= 0.0) continue;
        color.rgb += 0.4 * place.w * strength * lights[index].tint.rgb * max(dot(normal, normalize(way)), 0.0);
    }
}
#endif

// Gathers with components, offsets and a comparison, and a sample with an offset.
SCREEN
#if FRAGMENT
layout(binding = 1) uniform sampler2D noise;
layout(binding = 2) uniform sampler2DShadow depths;
TARGET(0) vec4 color;
TARGET(1) vec4 compared;
TARGET(2) vec4 offset;
void main() {
    vec2 at = (gl_FragCoord.xy + 0.125) / 64.0 - 0.5;
    ivec2 moving = ivec2(gl_FragCoord.yx) % 7 - 3;
    color = vec4(textureGather(noise, at, 2).xy, textureGatherOffset(noise, at, ivec2(-3, 5), 1).z, textureGatherOffset(noise, at, moving).w);
    compared = textureGather(depths, at, 0.4921875);
    offset = textureLodOffset(noise, at, 0.0, ivec2(7, -8));
}
#endif

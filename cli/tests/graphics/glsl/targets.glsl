// Eight targets, each with another kind of export.
SCREEN
#if FRAGMENT
TARGET(0) vec4 color;
TARGET(1) vec4 halves;
TARGET(2) float single;
TARGET(3) vec2 pair;
TARGET(4) uvec4 shorts;
TARGET(5) ivec4 signed_shorts;
TARGET(6) vec4 units;
TARGET(7) ivec4 words;
void main() {
    uint word = hash(uint(gl_FragCoord.x) + hash(uint(gl_FragCoord.y)));
    vec4 numbers = random(word);
    color = numbers * 1.25 - 0.125;
    halves = numbers * 8.0 - 4.0;
    single = gl_FragCoord.x - gl_FragCoord.y * 0.25;
    pair = numbers.wy * 1024.0;
    shorts = uvec4(word) >> uvec4(16, 18, 20, 22);
    signed_shorts = ivec4(word) >> ivec4(22, 20, 18, 16);
    units = numbers.yzwx;
    words = ivec4(word) * ivec4(1, -3, 5, 7);
}
#endif

// Integer arithmetic on the pixel's position.
SCREEN
#if FRAGMENT
TARGET(0) uvec4 color;
void main() {
    uvec2 at = uvec2(gl_FragCoord.xy);
    uint word = hash(at.x + hash(at.y));
    color = uvec4(word, word % (at.x + 1u), bitCount(word) << 8 | findMSB(word >> at.y % 32u), bitfieldReverse(word));
}
#endif

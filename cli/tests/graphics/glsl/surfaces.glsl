// What deferred shading needs to know.
MESH
#if FRAGMENT
TARGET(0) vec4 places;
TARGET(1) vec4 normals;
void main() {
    places = vec4(place, 1);
    normals = vec4(normalize(normal), 0);
}
#endif

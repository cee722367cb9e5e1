// A clip distance opens the mesh, and shows its back faces.
PASS(0) vec3 normal;
#if VERTEX
MESH_INPUTS
out float gl_ClipDistance[1];
void main() {
    gl_Position = camera * vec4(own_place, 1);
    gl_ClipDistance[0] = 0.35 - own_place.y;
    normal = own_normal;
}
#else
TARGET(0) vec4 color;
void main() { color = gl_FrontFacing ? vec4(0.5 + 0.5 * normal, 1) : vec4(1, 0.25 + 0.25 * normal.xz, 0.5); }
#endif

// Depth alone, as the lamp sees it.
MESH_INPUTS
void main() { gl_Position = lamp_camera * vec4(own_place, 1); }

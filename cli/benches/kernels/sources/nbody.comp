#version 460
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict writeonly buffer Accelerations { vec4 accelerations[]; };
layout(std430, binding = 1) restrict readonly buffer Bodies { vec4 bodies[]; };
layout(push_constant) uniform Values { int n; float softening; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= n)
        return;
    vec3 here = bodies[i].xyz, sum = vec3(0.0);
    for (int j = 0; j < n; j++) {
        vec4 other = bodies[j];
        vec3 d = other.xyz - here;
        float inverse = inversesqrt(dot(d, d) + softening);
        sum += d * (other.w * inverse * inverse * inverse);
    }
    accelerations[i] = vec4(sum, 0.0);
}

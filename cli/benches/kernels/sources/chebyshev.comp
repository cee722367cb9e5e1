#version 460
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict writeonly buffer Results { double results[]; };
layout(std430, binding = 1) restrict readonly buffer Points { double points[]; };
layout(std430, binding = 2) restrict readonly buffer Coefficients { double coefficients[]; };
layout(push_constant) uniform Values { uint n; int degree; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= n)
        return;
    double x = points[i], last = 0.0, before = 0.0;
    for (int k = degree; k > 0; k--) {
        double next = 2.0 * x * last + (coefficients[k] - before);
        before = last;
        last = next;
    }
    results[i] = x * last + (coefficients[0] - before);
}

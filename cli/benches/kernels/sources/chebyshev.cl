#pragma OPENCL EXTENSION cl_khr_fp64 : enable

/* A Chebyshev series at each point, by Clenshaw's recurrence. */
kernel void chebyshev(global double *results, global const double *points,
                      global const double *coefficients, uint n, int degree) {
    size_t i = get_global_id(0);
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

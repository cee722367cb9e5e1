/* The steps from each number down to one, in 32-bit arithmetic, up to a limit. */
kernel void collatz(global uint *steps, global const uint *starts, uint n, uint limit) {
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    uint x = starts[i], count = 0;
    while (x > 1 && count < limit) {
        if (x % 2 == 0)
            x /= 2;
        else
            x = 3 * x + 1;
        count++;
    }
    steps[i] = count;
}

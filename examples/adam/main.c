/* Minimises the sum of (p - target)^2 with Adam, which updates three arrays in place. */
#include "adam.h"

#include <math.h>
#include <stdio.h>

enum { N = 1001, STEPS = 300 };
static float target[N], p[N], m[N], v[N], gradient[N];

int main(void) {
    for (int i = 0; i < N; i++)
        target[i] = sinf((float)i);

    for (int step = 1; step <= STEPS; step++) {
        for (int i = 0; i < N; i++)
            gradient[i] = 2 * (p[i] - target[i]);
        int status = adam_step(0.05f, (float)step, p, m, v, gradient, N);
        if (status) {
            fprintf(stderr, "adam: %s\n", adam_strerror(status));
            return 1;
        }
    }

    int arrived = 0;
    for (int i = 0; i < N; i++)
        arrived += fabsf(p[i] - target[i]) < 0.01f;
    printf("adam: %d of %d parameters are wrong after %d steps\n", N - arrived, N, STEPS);
    return arrived != N;
}

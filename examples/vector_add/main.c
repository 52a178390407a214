/* Adds two vectors, a thread for each element. */
#include "vector_add.h"

#include <stdio.h>

enum { N = 100000 };
static float a[N], b[N], sum[N];

int main(void) {
    for (int i = 0; i < N; i++) {
        a[i] = (float)i;
        b[i] = 0.5f * (float)i;
    }
    int status = vector_add(a, b, sum, N);
    if (status) {
        fprintf(stderr, "vector_add: %s\n", vector_add_strerror(status));
        return 1;
    }

    int wrong = 0;
    for (int i = 0; i < N; i++)
        wrong += sum[i] != 1.5f * (float)i;
    printf("vector_add: %d of %d sums are wrong\n", wrong, N);
    return wrong != 0;
}

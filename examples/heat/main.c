/* Lets a hot plate cool. It goes to the GPU once, takes all its steps there, and comes back. */
#include "heat.h"

#include <math.h>
#include <stdio.h>

enum { SIDE = 129, STEPS = 500 };
static const float ALPHA = 0.2f;
static const double PI = 3.14159265358979323846;
static float plate[SIDE * SIDE];

#ifdef ON_CPU
static int cool(void) {
    static float spare[SIDE * SIDE];
    float *const plates[2] = {plate, spare};
    int status = 0;
    for (int step = 0; step < STEPS && !status; step++)
        status = heat_step(ALPHA, plates[step % 2], plates[1 - step % 2], SIDE, SIDE);
    return status;
}
#else
#include <cuda_runtime_api.h>

static int cool(void) {
    void *plates[2] = {NULL, NULL};
    int status = 0;
    for (int i = 0; i < 2 && !status; i++) {
        status = cudaMalloc(&plates[i], sizeof plate);
        if (!status)
            status = cudaMemcpy(plates[i], plate, sizeof plate, cudaMemcpyHostToDevice);
    }
    for (int step = 0; step < STEPS && !status; step++)
        status = heat_step_device(ALPHA, plates[step % 2], plates[1 - step % 2], SIDE, SIDE, NULL);
    if (!status)
        status = cudaMemcpy(plate, plates[STEPS % 2], sizeof plate, cudaMemcpyDeviceToHost);
    cudaFree(plates[0]);
    cudaFree(plates[1]);
    return status;
}
#endif

/* This hump keeps its shape as it cools: each step multiplies it by the same factor. */
static double hump(int place) {
    int row = place / SIDE, column = place % SIDE;
    return sin(PI * row / (SIDE - 1)) * sin(PI * column / (SIDE - 1));
}

int main(void) {
    for (int i = 0; i < SIDE * SIDE; i++)
        plate[i] = (float)hump(i);
    int status = cool();
    if (status) {
        fprintf(stderr, "heat: %s\n", heat_strerror(status));
        return 1;
    }

    double left = pow(1 - 4 * ALPHA * (1 - cos(PI / (SIDE - 1))), STEPS);
    int wrong = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        wrong += !(fabs(plate[i] - left * hump(i)) < 1e-4);
    printf("heat: %d cells are wrong; %.1f%% of the heat is left\n", wrong, 100 * left);
    return wrong != 0;
}

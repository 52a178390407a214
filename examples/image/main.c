/* Turns a colour image with padded rows gray, then blurs it. */
#include "image.h"

#include <stdio.h>
#include <stdlib.h>

enum { HEIGHT = 240, WIDTH = 321, PITCH = 1024 };
static uint8_t colour[HEIGHT * PITCH], grays[HEIGHT * WIDTH];

static int count_wrong_grays(void) {
    int wrong = 0;
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++) {
            const uint8_t *pixel = &colour[y * PITCH + 3 * x];
            int expected = (21 * pixel[0] + 72 * pixel[1] + 7 * pixel[2]) / 100;
            wrong += abs(grays[y * WIDTH + x] - expected) > 1;
        }
    return wrong;
}

static int count_wrong_means(const uint8_t *means, const size_t shape[2]) {
    int wrong = 0;
    for (size_t y = 0; y < shape[0]; y++)
        for (size_t x = 0; x < shape[1]; x++) {
            int total = 0;
            for (size_t k = 0; k < 9; k++)
                total += grays[(y + k / 3) * WIDTH + x + k % 3];
            wrong += means[y * shape[1] + x] != total / 9;
        }
    return wrong;
}

int main(void) {
    for (size_t i = 0; i < sizeof colour; i++)
        colour[i] = (uint8_t)(i * i / 7);

    size_t shape[2];
    int status = blur_shape(HEIGHT, WIDTH, shape);
    uint8_t *blurred = status ? NULL : malloc(shape[0] * shape[1]);
    if (!status)
        status = blurred ? gray(colour, grays, HEIGHT, WIDTH, PITCH) : IMAGE_NO_MEMORY;
    if (!status)
        status = blur(grays, blurred, HEIGHT, WIDTH);

    int wrong = status ? 0 : count_wrong_grays() + count_wrong_means(blurred, shape);
    if (status)
        fprintf(stderr, "image: %s\n", image_strerror(status));
    else
        printf("image: %d pixels are wrong; the blur is %zu x %zu\n", wrong, shape[0], shape[1]);
    free(blurred);
    return status || wrong;
}

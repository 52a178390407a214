/* Adds two matrices on a 2-D grid of threads. */
#include "matrix_add.h"

#include <stdio.h>

enum { HEIGHT = 300, WIDTH = 500 };
static float rows[HEIGHT * WIDTH], columns[HEIGHT * WIDTH], places[HEIGHT * WIDTH];

int main(void) {
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++) {
            rows[row * WIDTH + column] = (float)(row * WIDTH);
            columns[row * WIDTH + column] = (float)column;
        }
    int status = matrix_add(rows, columns, places, HEIGHT, WIDTH);
    if (status) {
        fprintf(stderr, "matrix_add: %s\n", matrix_add_strerror(status));
        return 1;
    }

    int misplaced = 0;
    for (int place = 0; place < HEIGHT * WIDTH; place++)
        misplaced += places[place] != (float)place;
    printf("matrix_add: %d of %d x %d sums are wrong\n", misplaced, HEIGHT, WIDTH);
    return misplaced != 0;
}

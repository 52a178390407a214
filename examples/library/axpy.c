/* Compiles and runs a*x + y on three C arrays, on the GPU if there is one.
 *
 *     cc axpy.c $(pkg-config --cflags --libs ewise) */
#include <ewise.h>
#include <stdio.h>

int main(void) {
    float x[] = {1, 2, 3}, y[] = {10, 20, 30}, out[3];
    ew_value inputs[] = {ew_float(2), ew_vector(EW_HOST, x, EW_F32, 3),
                         ew_vector(EW_HOST, y, EW_F32, 3)};
    ew_value result = ew_vector(EW_HOST, out, EW_F32, 3);
    ew_program *axpy;
    if (ew_compile("a*x + y", NULL, &axpy) || ew_run(axpy, inputs, 3, &result, 1, NULL))
        return fprintf(stderr, "%s\n", ew_error()), 1;
    printf("%g %g %g\n", out[0], out[1], out[2]);
    ew_program_destroy(axpy);
}

/* Prints arrays as NumPy's print does. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include "cli/array.h"

/* Prints a line with the name, dtype and shape, and then the values. */
void print_result(const NamedArray *result);

#endif

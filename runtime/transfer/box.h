/* Strided elements in host memory, and the packed row of bytes that stands for them elsewhere. */
#ifndef EW_BOX_H
#define EW_BOX_H

#include "ewise.h"

enum { EW_MOST_AXES = 2 * EW_MAX_RANK + 1 }; /* a stage's, and one for its parts */

/* Strides count elements. */
typedef struct {
    int rank;
    int64_t extent[EW_MOST_AXES], stride[EW_MOST_AXES];
} ew_grid;

/* How many elements a grid has, repeats along a zero stride aside, and the lowest and highest
 * offsets among them. */
typedef struct {
    int64_t count, low, high;
} ew_reach;

ew_reach ew_reach_of(const ew_grid *grid);

/* Runs of adjacent bytes, in the order of their addresses. Here strides count bytes. */
typedef struct {
    int64_t start; /* from the array's element 0 to the first run */
    size_t run, bytes;
    ew_grid runs; /* has no axis if there is just one */
} ew_box;

/* All that lies between two elements, and those two. */
ew_box ew_span_box(int64_t low, int64_t high, size_t element_size);
/* Just the grid's elements, whose index 0 is at `offset`. Changes the strides to those of the
 * packed copy, and `offset` to where index 0 is in that. */
ew_box ew_packed_box(ew_grid *grid, int64_t *offset, size_t element_size);

/* Copy bytes [first, first + bytes) of the packed order between `array` and the start of `row`.
 * Long runs are written past the cache, except to a `warm` row, which is likely to be in it. */
void ew_pack(const ew_box *box, const char *array, char *row, size_t first, size_t bytes,
             bool warm);
void ew_unpack(const ew_box *box, char *array, const char *row, size_t first, size_t bytes);

#endif

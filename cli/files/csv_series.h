/* Gathers CSV cells into an array of the first dtype that holds them all. */
#ifndef CLI_CSV_SERIES_H
#define CLI_CSV_SERIES_H

#include "cli/array.h"
#include "cli/files/csv_cell.h"

typedef struct {
    size_t row; /* 0 for none */
    int column;
} Place;

/* The values so far; all zeros is empty. They are integers until a cell needs more. */
typedef struct {
    union {
        uint64_t integer;
        double real;
    } * values;
    double *imags; /* NULL until a cell is complex */
    size_t count, capacity, imag_capacity;
    bool holds_floats, has_negative, has_unsigned;
    unsigned kinds; /* a bit for each CellKind seen */
    Place inexact;  /* the first integer that no double equals */
} Series;

void append_cell(Series *series, const Cell *cell, Place place);
/* Joins consecutive series into a vector. Sets `lost` if they hold only integers and gaps, and one
 * of those integers loses digits. */
ew_value join_series(Series *const *list, int count, Place *lost);

#endif

/* Gathers CSV cells into an array of the first dtype that holds them all. */
#include "cli/files/csv_series.h"

#include "cli/memory.h"

#include <math.h>
#include <string.h>

static void switch_to_floats(Series *series) {
    for (size_t i = 0; i < series->count; i++) {
        uint64_t integer = series->values[i].integer;
        series->values[i].real = series->has_negative ? (double)(int64_t)integer : (double)integer;
    }
    series->holds_floats = true;
}

static void append_imag(Series *series, double imag) {
    bool first = !series->imags;
    series->imags = reserve(series->imags, &series->imag_capacity, series->count + 1, sizeof imag);
    if (first)
        memset(series->imags, 0, series->count * sizeof imag);
    series->imags[series->count] = imag;
}

static bool is_inexact(const Cell *cell) {
    double size = fabs(cell->real);
    if (cell->kind == CELL_INTEGER)
        return size >= 0x1p64 || (uint64_t)size != cell->magnitude;
    return cell->kind == CELL_LONG_INTEGER;
}

/* Whether i64 or u64 holds the cell and all before it. */
static bool stays_integer(const Series *series, const Cell *cell) {
    if (cell->kind > CELL_INTEGER || cell->kind == CELL_MISSING)
        return false;
    if (cell->real < 0)
        return !series->has_unsigned && cell->magnitude <= (uint64_t)INT64_MAX + 1;
    return !series->has_negative || cell->magnitude <= INT64_MAX;
}

void append_cell(Series *series, const Cell *cell, Place place) {
    if (!series->holds_floats && !stays_integer(series, cell))
        switch_to_floats(series);
    if (!series->inexact.row && is_inexact(cell))
        series->inexact = place;
    if (series->imags || cell->kind == CELL_COMPLEX)
        append_imag(series, cell->imag);
    series->kinds |= 1U << cell->kind;
    series->values =
        reserve(series->values, &series->capacity, series->count + 1, sizeof *series->values);
    if (series->holds_floats) {
        series->values[series->count++].real = cell->real;
        return;
    }
    series->has_negative |= cell->real < 0;
    series->has_unsigned |= cell->real > 0 && cell->magnitude > INT64_MAX;
    series->values[series->count++].integer = cell->real < 0 ? -cell->magnitude : cell->magnitude;
}

static ew_dtype dtype_of(const Series *series) {
    if (series->kinds == 1U << CELL_BOOL)
        return EW_BOOL;
    if (series->kinds & 1U << CELL_COMPLEX)
        return EW_C128;
    if (series->holds_floats || series->count == 0)
        return EW_F64;
    return series->has_unsigned ? EW_U64 : EW_I64;
}

static void store(const Series *series, ew_dtype dtype, void *data) {
    if (dtype == EW_BOOL) {
        for (size_t i = 0; i < series->count; i++)
            ((bool *)data)[i] = series->values[i].integer;
    } else if (dtype == EW_C128) {
        for (size_t i = 0; i < series->count; i++) {
            ((double *)data)[2 * i] = series->values[i].real;
            ((double *)data)[2 * i + 1] = series->imags ? series->imags[i] : 0;
        }
    } else if (series->count) {
        memcpy(data, series->values, series->count * sizeof *series->values);
    }
}

ew_value join_series(Series *const *list, int count, Place *lost) {
    Series all = {0};
    for (int i = 0; i < count; i++) {
        all.count += list[i]->count;
        all.kinds |= list[i]->kinds;
        all.has_negative |= list[i]->has_negative;
        all.has_unsigned |= list[i]->has_unsigned;
        all.holds_floats |= list[i]->holds_floats || (all.has_negative && all.has_unsigned);
        all.inexact = all.inexact.row ? all.inexact : list[i]->inexact;
    }
    if (all.holds_floats && !(all.kinds & (1U << CELL_FLOAT | 1U << CELL_COMPLEX)))
        *lost = all.inexact;

    ew_value vector = ew_vector(EW_HOST, NULL, dtype_of(&all), (int64_t)all.count);
    char *end = vector.data = allocate(array_bytes(&vector));
    for (int i = 0; i < count; i++) {
        if (all.holds_floats && !list[i]->holds_floats)
            switch_to_floats(list[i]);
        store(list[i], vector.dtype, end);
        end += list[i]->count * ew_dtype_size(vector.dtype);
    }
    return vector;
}

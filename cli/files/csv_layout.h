/* Works out how a CSV file is laid out, from its first rows. */
#ifndef CLI_CSV_LAYOUT_H
#define CLI_CSV_LAYOUT_H

#include "cli/array.h"
#include "cli/files/csv_rows.h"

/* A decimal mark that the file does not show. Numbers are then read with `mark`, and it is an
 * error if the other one would give another value. */
typedef struct {
    char mark;
    bool doubtful;
} DecimalMark;

typedef struct {
    Input text;
    char delimiter;
    Row header; /* has no cells if the file has none */
    Row above;  /* the last row before the data; all zeros if there is none */
    int width;
    DecimalMark *marks; /* for each column */
} Layout;

/* The header is the row that has most of the `wanted` names, or else the last of the widest rows
 * that stand above the first number. */
Layout find_layout(const Input *input, const NamedArray *wanted, int count);
/* How many cells a row has, less the empty ones at its end. */
int filled_width(const Row *row);
bool is_comment(const Row *row);
/* The column, from 1, that a name such as "2" stands for, or else 0. */
int column_number(const char *name, int width);

#endif

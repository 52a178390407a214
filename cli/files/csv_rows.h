/* Splits CSV text into rows of cells. */
#ifndef CLI_CSV_ROWS_H
#define CLI_CSV_ROWS_H

#include "cli/files/input.h"

typedef struct {
    const char **cells;
    int count;
    size_t number;     /* from 1, as a spreadsheet shows it */
    size_t bytes_read; /* of the text; at least to the end of this row */
} Row;

/* Returns whether to go on. The row lasts until it returns. */
typedef bool RowVisitor(void *context, const Row *row);

/* The same file as UTF-8 with no byte-order mark. */
Input decode_text(const Input *input);
/* Visits each row that is not blank. Counts the complete rows, and returns false if a quote is left
 * open in the next. */
bool visit_rows(const Input *text, char delimiter, RowVisitor *visit, void *context, size_t *count);

#endif

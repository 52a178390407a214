/* Reads the text of one CSV cell as a number. */
#ifndef CLI_CSV_CELL_H
#define CLI_CSV_CELL_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CELL_TEXT,
    CELL_MISSING,
    CELL_BOOL,
    CELL_INTEGER,
    CELL_LONG_INTEGER, /* past 64 bits */
    CELL_FLOAT,
    CELL_COMPLEX
} CellKind;

typedef struct {
    CellKind kind;
    bool grouped;       /* whether it has thousands separators */
    uint64_t magnitude; /* of a bool or an integer, whose sign is that of `real` */
    double real, imag;  /* the nearest values, for every kind but text */
} Cell;

/* `mark` is the decimal mark. The other one, a space or an apostrophe may group thousands. */
void parse_cell(const char *text, char mark, Cell *cell);
CellKind cell_kind(const char *text, char mark);

#endif

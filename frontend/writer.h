/* All text that the compiler produces goes out through this indenting writer. */
#ifndef EW_WRITER_H
#define EW_WRITER_H

#include "frontend/unit.h"

/* Starts as {.unit = unit}. */
typedef struct {
    ew_unit *unit;
    char *text;
    size_t length, capacity;
    int depth; /* of indentation, put before each line that is not empty */
} ew_writer;

typedef EW_LIST(const char *) ew_strings;

/* Appends text as it is: the way to write a template. */
void ew_put(ew_writer *writer, const char *text);
void ew_put_bytes(ew_writer *writer, const char *text, size_t length);
void ew_print(ew_writer *writer, const char *format, ...) EW_PRINTF(2, 3);
void ew_line(ew_writer *writer, const char *format, ...) EW_PRINTF(2, 3);
/* Writes a line that ends in " {" and indents; ew_close undoes that and writes "}". */
void ew_open(ew_writer *writer, const char *format, ...) EW_PRINTF(2, 3);
void ew_else(ew_writer *writer);
void ew_close(ew_writer *writer);
/* Writes `head(items...)` and `tail`, wrapping the items to fit a line of code. */
void ew_put_call(ew_writer *writer, const char *head, ew_strings items, const char *tail);
/* Writes the compiler's own words, never the user's, as a wrapped comment. */
void ew_put_comment(ew_writer *writer, const char *words);

const char *ew_text(const ew_writer *writer);
const char *ew_join(ew_unit *unit, ew_strings items, const char *separator);

#endif

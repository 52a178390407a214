/* The bytes of an input file. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { TOTALS_REFUSED, TOTALS_SKIPPED, TOTALS_KEPT } Totals;

/* What the user has said of CSV files. */
typedef struct {
    char decimal_mark; /* 0 lets the file show it */
    Totals totals;
    int threads; /* the most that a reader may use */
} CsvOptions;

typedef struct {
    const char *name; /* for messages */
    const char *data; /* read-only, and not terminated */
    size_t size;
    CsvOptions csv;
} Input;

/* Whether `path` is "-", alone or before an extension: standard input or output. */
bool is_standard_stream(const char *path);
/* Maps a regular file, and reads any other to its end. */
Input open_input(const char *path);
/* Likewise, but stops after `most` bytes. */
Input open_input_start(const char *path, size_t most);
bool begins_with(const Input *input, const char *start);

#endif

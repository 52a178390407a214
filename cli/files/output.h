/* Output files, which appear whole or not at all. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdio.h>

typedef struct Output {
    const char *name; /* as the user wrote it */
    FILE *stream;
    const char *target;    /* the name with its links followed */
    const char *temporary; /* NULL for a pipe or a device, which is written directly */
    struct Output *next;
} Output;

/* Makes the signals that end the process discard the outputs first. */
void guard_outputs(void);

/* Where `path` leads, as an absolute path; the file need not exist. */
const char *resolve_path(const char *path);
Output *open_output(const char *path);
void write_output(Output *output, const void *data, size_t size);
/* Extends a temporary file by `bytes`, and returns them as memory. */
void *map_output(Output *output, size_t bytes);
/* Fails if a write has. */
void check_output(const Output *output);
/* Completes all open outputs, and only then gives each its name. */
void commit_outputs(void);
/* Safe in a signal handler. */
void discard_outputs(void);

#endif

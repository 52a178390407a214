/* Paths, the environment, and whole files in memory. */
#ifndef EW_FILES_H
#define EW_FILES_H

#include "frontend/unit.h"

#include <limits.h>

typedef char ew_path[PATH_MAX];

/* A file's contents: a cubin, PTX text, a shared object or a compiler's messages. */
typedef struct {
    void *bytes; /* from malloc */
    size_t size;
} ew_binary;

/* A variable's value; NULL if it is unset or empty, or the process has raised privileges. */
const char *ew_environment(const char *name);
/* False if the result does not fit. */
bool ew_make_path(ew_path path, const char *format, ...) EW_PRINTF(2, 3);

/* Room for `size` bytes and the zero after them. */
ew_status ew_binary_create(size_t size, ew_binary *binary);
/* These two set errno and no message. */
bool ew_read_rest(int file, ew_binary *binary);
bool ew_write_all(int file, const void *bytes, size_t size);

#endif

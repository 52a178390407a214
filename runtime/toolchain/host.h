/* What the compilers need of the host: paths, files, and other programs. */
#ifndef EW_HOST_H
#define EW_HOST_H

#include "runtime/device/device.h"

#include <limits.h>

typedef char ew_path[PATH_MAX];

/* A variable's value; NULL if it is unset or empty, or the process has raised privileges. */
const char *ew_environment(const char *name);
/* False if the result does not fit. */
bool ew_make_path(ew_path path, const char *format, ...) EW_PRINTF(2, 3);

/* Room for `size` bytes and the zero after them. */
ew_status ew_binary_create(size_t size, ew_binary *binary);
/* These two set errno and no message. */
bool ew_read_rest(int file, ew_binary *binary);
bool ew_write_all(int file, const void *bytes, size_t size);

/* Each gives an absolute path. The first looks along $PATH, unless `name` has a slash. */
bool ew_find_program(const char *name, ew_path path);
bool ew_find_cuda_program(const char *name, ew_path path);
/* Loads nothing, and so misses a library that only the loader's cache knows. */
bool ew_find_cuda_library(const char *name, ew_path path);

/* One run of a program, in a private folder that is gone afterwards. */
typedef struct {
    const char *const *arguments; /* the program's path first, and NULL last */
    const char *input_name;
    const void *input;
    size_t input_size;
    const char *output_name; /* or NULL, if all it makes is what it prints */
} ew_tool_run;

/* `printed` may be NULL. On failure the message has what the program printed. */
ew_status ew_run_tool(const ew_tool_run *run, ew_binary *output, ew_binary *printed);

#endif

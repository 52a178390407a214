/* Finding the programs and libraries that compile, and running the programs. */
#ifndef EW_TOOLS_H
#define EW_TOOLS_H

#include "runtime/base/files.h"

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

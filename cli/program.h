/* The program that the command line names, and its results. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "cli/arguments.h"

/* The path of the program's file, or NULL if it has none. */
const char *program_path(const Arguments *arguments);
ew_program *load_program(const Arguments *arguments, const ew_options *options);
/* The results' dtypes and shapes, with no data yet. */
ew_value *infer_results(ew_program *program, const ew_value *inputs);
/* Puts a result at `data`. An update's input is copied there, so that its file stays as it is. */
void place_result(const ew_program *program, ew_value *inputs, ew_value *results, int result,
                  void *data);

#endif

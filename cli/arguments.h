/* The command line, parsed. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli/files/input.h"
#include "ewise.h"

typedef enum { RUN, GEN, EXPLAIN, BENCH, DEVICES, CACHE, NO_COMMAND } Command;

/* NAME=TEXT, or TEXT alone with a NULL name. */
typedef struct {
    const char *name, *text;
} Pair;

typedef struct {
    Pair *items;
    int count;
} Pairs;

typedef struct {
    Command command;
    const char *subject; /* the first positional word: the program, or what to do to the cache */
    Pairs bindings, input_files, outputs;
    ew_options options;
    ew_queue queue;
    CsvOptions csv;
    ew_generate_options generate;
    bool check;
    ew_explain_stage stage;
    const char *html;
    int64_t size; /* of each named dimension under bench; 0 is its own choice */
} Arguments;

/* Ends the process for --help, --version and wrong usage. */
Arguments parse_arguments(int count, char **words);
/* Lists the options of `command` on stdout. */
void print_options(Command command);

#endif

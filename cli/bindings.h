/* Gives the program's inputs the types, numbers and files that the command line names. */
#ifndef CLI_BINDINGS_H
#define CLI_BINDINGS_H

#include "cli/arguments.h"

/* One binding for each input. Those that the command line leaves out are all zeros. */
ew_binding *bind_inputs(const Arguments *arguments, const ew_program *program);

#endif

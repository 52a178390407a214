/* Random inputs for ewise bench. */
#ifndef CLI_SAMPLES_H
#define CLI_SAMPLES_H

#include "cli/arguments.h"

/* A host value for each input: the one it is bound to, or else a random one of its type. */
ew_value *sample_inputs(const Arguments *arguments, const ew_program *program);
void *random_bytes(size_t bytes);

#endif

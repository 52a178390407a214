/* A program as a header and a source file that need nothing of ewise. */
#ifndef EW_GLUE_H
#define EW_GLUE_H

#include "codegen/code.h"

typedef struct ew_glue ew_glue;

/* `is_owned` tells whether a library that every program links has a symbol of that name. */
ew_glue *ew_glue_create(ew_unit *unit, const ew_options *options, const ew_generate_options *target,
                        bool (*is_owned)(const char *name));
/* Adds the plan's kernels and functions. The plan is for dense or pitched arrays that do not
 * overlap, and the unit's host expressions and requirements are its own. */
void ew_glue_add(ew_glue *glue, const ew_plan *plan);

const char *ew_glue_header(const ew_glue *glue);
/* The kernels alone. In ptx mode the caller compiles them for ew_glue_source. */
const char *ew_glue_kernels(const ew_glue *glue);
const char *ew_glue_source(ew_glue *glue, const char *ptx);

#endif

/* What the speller asks of the prelude, beyond spell.h. */
#ifndef EW_PRELUDE_H
#define EW_PRELUDE_H

#include "codegen/spell.h"

ew_unit *ew_prelude_unit(const ew_prelude *prelude);
/* Where the speller keeps what it knows of integers' ranges. */
ew_map *ew_prelude_ceilings(ew_prelude *prelude);
/* Whether the source is for this target, such as "guarded": prelude.c lists them. */
bool ew_prelude_targets(const ew_prelude *prelude, const char *target);
/* Adds the definition of `name`, and returns the name; or NULL if no piece defines it. */
const char *ew_prelude_add(ew_prelude *prelude, const char *name);
/* The name to call a libm function by in f32 or f64, or NULL if `name` is not one. */
const char *ew_math_function(ew_prelude *prelude, const char *name, ew_dtype dtype);

/* A number that fits `dtype`. */
ew_expression ew_spell_number(ew_prelude *prelude, ew_dtype dtype, ew_number number);

#endif

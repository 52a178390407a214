/* Spells dtypes, numbers and operations as C or CUDA C, and gathers the definitions they need. */
#ifndef EW_SPELL_H
#define EW_SPELL_H

#include "frontend/number.h"
#include "frontend/writer.h"

typedef enum {
    EW_DIALECT_CUDA,         /* ewise compiles it, with --fmad=false: plain operators will do */
    EW_DIALECT_CUDA_GUARDED, /* the user compiles it: intrinsics rule out contraction */
    EW_DIALECT_C,            /* C99 and libm */
    EW_DIALECT_C_VECTOR      /* ewise compiles it, with the vector math library */
} ew_dialect;

/* The definitions that one source file has needed so far. */
typedef struct ew_prelude ew_prelude;

ew_prelude *ew_prelude_create(ew_unit *unit, ew_dialect dialect, bool fast_math);
/* Includes, pragmas, types and functions, each once and after those that it uses. */
void ew_prelude_write(const ew_prelude *prelude, ew_writer *writer);
/* Adds the definition `ew_NAME`, or its instance for `dtype` if it is generic, and what that
 * uses. Returns the name to call it by. */
const char *ew_need(ew_prelude *prelude, const char *name, ew_dtype dtype);

/* An expression, and how tightly it binds, so that only needed parentheses are written. All zeros
 * but for the text is a name, call or subscript. */
typedef struct {
    const char *text;
    int looseness;
} ew_expression;

/* The type of an element, in memory and in a variable alike. A half is its 16 bits, a complex
 * number a struct of `re` and `im`, and a bool one byte. */
const char *ew_spell_type(ew_prelude *prelude, ew_dtype dtype);
/* `element` points at one element of `dtype`. The text also serves in a static initialiser when
 * `initialiser` is set. */
ew_expression ew_spell_element(ew_prelude *prelude, ew_dtype dtype, const void *element,
                               bool initialiser);
/* Has exactly the result's value and type. It mentions each operand once. */
ew_expression ew_spell_op(ew_prelude *prelude, ew_op op, const ew_op_types *types,
                          const ew_expression *operands);

/* A variable that holds `value`, with what is known of its range. */
ew_expression ew_spell_variable(ew_prelude *prelude, const char *name, ew_expression value);

/* Whether C, C++, CUDA, their headers or the prelude could give `name` a meaning that a variable
 * must not hide. */
bool ew_is_reserved(const char *name);

#endif

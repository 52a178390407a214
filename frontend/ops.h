/* The elementwise operations: one row each in ops.def, and the type rules that the rows name. */
#ifndef EW_OPS_H
#define EW_OPS_H

#include "frontend/unit.h"

enum { EW_MAX_ARITY = 3 };

/* EW_OP_ and the Array API's name in capitals: EW_OP_ADD, EW_OP_FLOOR_DIVIDE, EW_OP_WHERE. Also
 * EW_OP_CAST, and EW_OP_POW_SCALAR for an exponent that is the same for every element. */
typedef enum {
#define EW_OP(id, ...) EW_OP_##id,
#include "frontend/ops.def"
#undef EW_OP
} ew_op;

const char *ew_op_name(ew_op op);
int ew_op_arity(ew_op op);
bool ew_is_comparison(ew_op op);
/* A C operator, a libm function, "=" for the operand itself, or "": see ops.def. */
const char *ew_op_spelling(ew_op op);
/* Roughly how many GPU instructions it takes on operands of this dtype; an f32 sum takes 1. */
int ew_op_cost(ew_op op, ew_dtype operand);
/* Finds a function by any of its names. */
bool ew_find_op(const char *name, ew_op *op);
/* Every function name in turn, then NULL. */
const char *ew_function_name(int index);

/* An operand as the type rules see it. A weak one has dtype bool, i64, f64 or c128. */
typedef struct {
    ew_dtype dtype;
    bool weak;
} ew_operand_type;

/* The dtypes to cast the operands to, and the result's. Operands end up alike, except for the
 * condition of `where`, ldexp's exponent and a comparison of i64 with u64. */
typedef struct {
    ew_dtype operands[EW_MAX_ARITY], result;
} ew_op_types;

/* NumPy 2's choice; false if the operation is not defined for these operands. */
bool ew_resolve_op(ew_op op, const ew_operand_type *operands, ew_op_types *types);
ew_dtype ew_promote(const ew_operand_type *operands, int count);
/* The narrowest dtype of these kinds, such as "fc", that the operands promote to. */
ew_dtype ew_promote_among(const char *kinds, const ew_operand_type *operands, int count);

/* The dtype of a complex one's parts; any other is its own. */
ew_dtype ew_part_dtype(ew_dtype dtype);
bool ew_is_half(ew_dtype dtype);
/* Whether its kind is one of these, such as "iu". */
bool ew_has_kind(ew_dtype dtype, const char *kinds);
/* Whether `word` is among the space-separated `words`. */
bool ew_has_word(const char *words, const char *word);

/* Finds a dtype by its short or long name. */
bool ew_find_dtype(const char *name, ew_dtype *dtype);

#endif

/* The table of operations, and the type rules that its rows name. */
#include "frontend/ops.h"

#include <string.h>

typedef enum {
    SAME,      /* operands and result have the promoted dtype */
    NUMERIC,   /* likewise, but bool computes as i8 */
    ROUND,     /* likewise, but bool computes as f16 */
    QUOTIENT,  /* likewise, but bool and integers compute as f64 */
    FLOAT,     /* the narrowest float that holds each operand */
    PART,      /* as SAME, but a complex operand gives a real result */
    TEST,      /* as SAME, giving bool */
    SIGN_TEST, /* as FLOAT, giving bool */
    COMPARE,   /* as TEST, but a signed integer meets a u64 exactly */
    LOGICAL,   /* everything is bool */
    SELECT,    /* a bool, then operands as in SAME */
    SCALE,     /* a FLOAT, then an i64 */
    PAIR       /* two of f32 or f64, giving a complex number */
} type_rule;

static const struct {
    const char *name, *alias, *kinds, *spelling;
    int arity, cost;
    type_rule rule;
} ops[] = {
#define EW_OP(id, name, alias, arity, rule, kinds, spelling, cost, ...)                            \
    {name, alias, kinds, spelling, arity, cost, rule},
#include "frontend/ops.def"
#undef EW_OP
};

enum { CALLABLE_COUNT = EW_OP_POW_SCALAR };

const char *ew_op_name(ew_op op) {
    return ops[op].name;
}

int ew_op_arity(ew_op op) {
    return ops[op].arity;
}

bool ew_is_comparison(ew_op op) {
    return ops[op].rule == COMPARE;
}

const char *ew_op_spelling(ew_op op) {
    return ops[op].spelling;
}

int ew_op_cost(ew_op op, ew_dtype operand) {
    int cost = ops[op].cost;
    if (ew_dtype_size(ew_part_dtype(operand)) == 8)
        cost *= cost > 4 ? 3 : 2;
    if (ew_has_kind(operand, "c"))
        cost *= ops[op].rule == FLOAT || cost > 4 ? 6 : 3;
    return cost;
}

bool ew_has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

bool ew_find_op(const char *name, ew_op *op) {
    for (int i = 0; i < CALLABLE_COUNT; i++) {
        if (strcmp(name, ops[i].name) == 0 || (*name && strcmp(name, ops[i].alias) == 0)) {
            *op = (ew_op)i;
            return true;
        }
    }
    return false;
}

const char *ew_function_name(int index) {
    if (index < CALLABLE_COUNT)
        return ops[index].name;
    index -= CALLABLE_COUNT;
    for (int i = 0; i < CALLABLE_COUNT; i++)
        if (*ops[i].alias && index-- == 0)
            return ops[i].alias;
    return NULL;
}

/* The dtype that the operation computes in. */
static ew_dtype working_dtype(type_rule rule, const ew_operand_type *operands, int count) {
    ew_dtype promoted = ew_promote(operands, count);
    switch (rule) {
    case SAME:
    case PART:
    case TEST:
    case COMPARE:
        break;
    case NUMERIC:
        return promoted == EW_BOOL ? EW_I8 : promoted;
    case ROUND:
        return promoted == EW_BOOL ? EW_F16 : promoted;
    case QUOTIENT:
        return ew_has_kind(promoted, "fc") ? promoted : EW_F64;
    case FLOAT:
    case SIGN_TEST:
        return ew_promote_among("fc", operands, count);
    case LOGICAL:
        return EW_BOOL;
    case SELECT:
        return ew_promote(operands + 1, 2);
    case SCALE:
        return ew_promote_among("fc", operands, 1);
    case PAIR:
        return ew_has_kind(promoted, "c") ? promoted
                                          : ew_part_dtype(ew_promote_among("c", operands, count));
    }
    return promoted;
}

bool ew_resolve_op(ew_op op, const ew_operand_type *operands, ew_op_types *types) {
    type_rule rule = ops[op].rule;
    ew_dtype dtype = working_dtype(rule, operands, ops[op].arity);
    *types = (ew_op_types){{dtype, dtype, dtype}, dtype};
    if (rule == TEST || rule == SIGN_TEST || rule == COMPARE)
        types->result = EW_BOOL;
    if (rule == PART)
        types->result = ew_part_dtype(dtype);
    if (rule == PAIR)
        types->result = dtype == EW_F32 ? EW_C64 : EW_C128;
    if (rule == SELECT)
        types->operands[0] = EW_BOOL;
    if (rule == SCALE) {
        types->operands[1] = EW_I64;
        if (!ew_can_cast(operands[1].dtype, EW_I64, EW_CAST_SAFE))
            return false;
    }
    if (rule == COMPARE && dtype == EW_F64 && ew_has_kind(operands[0].dtype, "iu") &&
        ew_has_kind(operands[1].dtype, "iu")) {
        for (int i = 0; i < 2; i++)
            types->operands[i] = operands[i].dtype == EW_U64 ? EW_U64 : EW_I64;
    }
    return ew_has_kind(dtype, ops[op].kinds);
}

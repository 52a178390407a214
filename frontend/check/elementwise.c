/* Operators, elementwise functions and casts: NumPy's promotion, and its rules for weak numbers. */
#include "frontend/check/checker.h"

static bool is_weak_integer(ew_term term) {
    return term.kind == EW_TERM_WEAK && term.weak->type == EW_WEAK_INT;
}

static bool is_integer(ew_dtype dtype) {
    return ew_has_kind(dtype, "iu");
}

static const char *type_hint(ew_op op, const ew_operand_type *types) {
    if (op == EW_OP_BITWISE_XOR)
        return "'^' is exclusive or; a power is written '**'";
    if (op == EW_OP_BITWISE_AND || op == EW_OP_BITWISE_OR)
        return "it binds more tightly than a comparison: put each comparison in parentheses";
    if (types[0].dtype == EW_BOOL && op == EW_OP_NEGATIVE)
        return "write '~' to negate, or cast to a number first";
    if (types[0].dtype == EW_BOOL && op == EW_OP_SUBTRACT)
        return "write '^' for the difference, or cast to a number first";
    return NULL;
}

static ew_op_types resolve(ew_checker *checker, ew_op op, const ew_operand_type *types) {
    static const char *const weak_names[] = {
        [EW_BOOL] = "bool", [EW_I64] = "int", [EW_F64] = "float", [EW_C128] = "complex"};
    ew_unit *unit = checker->unit;
    ew_op_types resolved;
    if (ew_resolve_op(op, types, &resolved))
        return resolved;
    ew_strings names = {0};
    for (int i = 0; i < ew_op_arity(op); i++)
        EW_PUSH(unit, names,
                types[i].weak ? weak_names[types[i].dtype] : ew_dtype_name(types[i].dtype));
    ew_fail_hint(unit, EW_ERROR_TYPE, checker->step->mark, type_hint(op, types),
                 "'%s' is not defined for %s", ew_span_text(unit, checker->step->mark),
                 ew_join(unit, names, " and "));
}

static ew_term make(ew_checker *checker, ew_op op, const ew_node **operands, int arity,
                    ew_dtype dtype) {
    ew_shape shape = {0};
    for (int i = 0; i < arity; i++)
        ew_broadcast_with(checker, &shape, operands[i]);
    for (int i = 0; i < arity; i++)
        if (operands[i]->rank)
            operands[i] = ew_broadcast_node(checker, operands[i], &shape, shape.rank);
    ew_node node = {EW_NODE_OP, .dtype = dtype, .operand_count = arity, operands, .op = op};
    return ew_array_term(checker, ew_add_node(checker, node, &shape));
}

/* A number that the dtype does not hold is on the same side of every element as of 0. The choice
 * is left to the host, so that a passed number may change without a new plan. */
static ew_term compare(ew_checker *checker, ew_op op, ew_term *operands, int weak, ew_dtype dtype) {
    ew_unit *unit = checker->unit;
    const ew_sym *number = operands[weak].weak, *fits = ew_fits(unit, number, dtype);
    bool settled = fits->known && !fits->per_call, inside = settled && ew_holds(unit, fits);
    if (!inside)
        operands[weak].weak =
            ew_at_most_highest(unit, ew_at_least_lowest(unit, number, dtype), dtype);
    const ew_node *nodes[EW_MAX_ARITY] = {0};
    nodes[weak] = ew_number_node(checker, operands[weak].weak, dtype, operands[weak].span);
    nodes[!weak] = ew_as_dtype(checker, operands[!weak], dtype);
    ew_term compared = make(checker, op, nodes, 2, EW_BOOL);
    if (inside)
        return compared;
    operands[weak].weak = number;
    operands[!weak] = ew_weak_term(checker, checker->zero);
    ew_term outside = ew_apply(checker, op, operands);
    if (!settled)
        return EW_APPLY(checker, EW_OP_WHERE, ew_weak_term(checker, fits), compared, outside);
    ew_shape shape = ew_shape_of(compared.node);
    return ew_array_term(checker,
                         ew_fill(checker, ew_as_array(checker, outside), &shape, outside.span));
}

static void require_natural(ew_checker *checker, ew_term exponent) {
    ew_unit *unit = checker->unit;
    if (is_weak_integer(exponent) &&
        !ew_assume(unit, ew_le(unit, checker->zero, exponent.weak), exponent.span))
        ew_fail_hint(unit, EW_ERROR_VALUE, exponent.span, "cast the base to a float dtype first",
                     "an integer array cannot be raised to a negative power");
}

/* Powers that need no pow: exact, and much faster. */
static ew_term power(ew_checker *checker, ew_term base, ew_term exponent, ew_dtype dtype) {
    ew_unit *unit = checker->unit;
    if (is_integer(dtype))
        require_natural(checker, exponent);
    const ew_node *nodes[2] = {ew_as_dtype(checker, base, dtype)};
    nodes[1] = ew_as_dtype(checker, exponent, dtype);
    if (nodes[1]->kind != EW_NODE_NUMBER || nodes[1]->number->kind != EW_SYM_CONSTANT) {
        bool scalar = !nodes[1]->rank && !is_integer(dtype);
        return make(checker, scalar ? EW_OP_POW_SCALAR : EW_OP_POW, nodes, 2, dtype);
    }
    double element[2];
    ew_store_number(unit, nodes[1]->number, dtype, element, nodes[1]->span);
    ew_number rounded = ew_number_load(dtype, element);
    double value = is_integer(dtype) ? (double)rounded.integer : rounded.real;
    if (rounded.kind == EW_WEAK_COMPLEX && rounded.imag != 0)
        return make(checker, EW_OP_POW, nodes, 2, dtype);
    if (value == 1)
        return ew_array_term(checker, nodes[0]);
    if (value == 0 || value == 2)
        return make(checker, value == 0 ? EW_OP_ONES_LIKE : EW_OP_SQUARE, nodes, 1, dtype);
    if (value == -1 && !is_integer(dtype))
        return make(checker, EW_OP_RECIPROCAL, nodes, 1, dtype);
    if (value == 0.5)
        return make(checker, EW_OP_SQRT, nodes, 1, dtype);
    return make(checker, EW_OP_POW, nodes, 2, dtype);
}

static ew_term apply_weak(ew_checker *checker, ew_op op, const ew_term *operands, int arity,
                          const ew_operand_type *types) {
    const ew_sym *numbers[EW_MAX_ARITY] = {0};
    for (int i = 0; i < arity; i++) {
        numbers[i] = operands[i].weak;
        /* On integers and bools, Python defines more than NumPy does. */
        if (numbers[i]->type > EW_WEAK_INT)
            resolve(checker, op, types);
    }
    /* Generated code cannot turn an integer into a float when the exponent proves negative. */
    if (op == EW_OP_POW && is_weak_integer(operands[1]) && !operands[1].weak->known &&
        types[0].dtype != EW_F64)
        require_natural(checker, operands[1]);
    return ew_weak_term(checker, ew_sym_op(checker->unit, op, numbers, checker->step->span));
}

ew_term ew_apply(ew_checker *checker, ew_op op, const ew_term *operands) {
    int arity = ew_op_arity(op);
    ew_term terms[EW_MAX_ARITY] = {0};
    ew_operand_type types[EW_MAX_ARITY] = {0};
    bool all_weak = true;
    for (int i = 0; i < arity; i++) {
        terms[i] = operands[i];
        if (terms[i].kind == EW_TERM_WEAK) {
            types[i] = (ew_operand_type){ew_weak_dtype(terms[i].weak->type), true};
            continue;
        }
        terms[i].node = ew_as_array(checker, terms[i]);
        terms[i].kind = EW_TERM_ARRAY;
        types[i].dtype = terms[i].node->dtype;
        all_weak = false;
    }
    if (all_weak)
        return apply_weak(checker, op, terms, arity, types);

    /* NumPy's shortcut shows in this one dtype: a bool array squared is i8. */
    if (op == EW_OP_POW && !types[0].weak && types[0].dtype == EW_BOOL && terms[0].node->rank &&
        is_weak_integer(terms[1]) && ew_is(checker->unit, terms[1].weak, 2))
        return ew_apply(checker, EW_OP_SQUARE, terms);
    ew_op_types resolved = resolve(checker, op, types);
    if (op == EW_OP_COPY)
        return ew_array_term(checker, terms[0].node);
    for (int i = 0; i < arity && ew_is_comparison(op); i++)
        if (is_weak_integer(terms[i]) && is_integer(resolved.operands[!i]))
            return compare(checker, op, terms, i, resolved.operands[!i]);
    if (op == EW_OP_POW)
        return power(checker, terms[0], terms[1], resolved.result);
    const ew_node *nodes[EW_MAX_ARITY] = {0};
    for (int i = 0; i < arity; i++)
        nodes[i] = ew_as_dtype(checker, terms[i], resolved.operands[i]);
    return make(checker, op, nodes, arity, resolved.result);
}

ew_term ew_check_operation(ew_checker *checker, const ew_term *operands) {
    ew_op op = checker->step->op;
    ew_term term = ew_apply(checker, op, operands);
    bool is_part = (op == EW_OP_REAL || op == EW_OP_IMAG) && term.kind == EW_TERM_ARRAY;
    return is_part ? ew_view_term(checker, operands[0], term.node) : term;
}

ew_term ew_check_clip(ew_checker *checker, const ew_term *operands) {
    ew_term value = operands[0], low = operands[1], high = operands[2];
    if (value.kind != EW_TERM_WEAK) {
        ew_dtype dtype = ew_as_array(checker, value)->dtype;
        if (is_integer(dtype) && is_weak_integer(low))
            low.weak = ew_at_least_lowest(checker->unit, low.weak, dtype);
        if (is_integer(dtype) && is_weak_integer(high))
            high.weak = ew_at_most_highest(checker->unit, high.weak, dtype);
    }
    if (low.kind == EW_TERM_NONE)
        return EW_APPLY(checker, high.kind == EW_TERM_NONE ? EW_OP_COPY : EW_OP_MINIMUM, value,
                        high);
    return EW_APPLY(checker, high.kind == EW_TERM_NONE ? EW_OP_MAXIMUM : EW_OP_CLIP, value, low,
                    high);
}

ew_term ew_check_cast(ew_checker *checker, const ew_term *operands) {
    return ew_array_term(checker, ew_as_dtype(checker, operands[0], checker->step->dtype));
}

ew_term ew_check_astype(ew_checker *checker, const ew_term *operands) {
    if (operands[1].kind != EW_TERM_DTYPE)
        ew_fail_term(checker, operands[1], "a dtype");
    return ew_array_term(checker, ew_as_dtype(checker, operands[0], operands[1].dtype));
}

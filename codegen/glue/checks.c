/* Writes NAME_check, which refuses the sizes and numbers that the library would refuse. Its tests
 * come in such an order that none can overflow. */
#include "codegen/glue/internal.h"

#include <math.h>
#include <string.h>

/* Bits that a checked size, and any other checked integer, can have. */
enum { SIZE_BITS = 56, INTEGER_BITS = 62 };

typedef struct {
    ew_body *body;
    ew_unit *unit;
    ew_map bits;    /* by sym: a bound on its size, once its arithmetic is checked */
    ew_map written; /* the conditions so far */
} checker;

static const char *returning(const checker *check, const char *status) {
    return ew_format(check->unit, "return %s%s;", check->body->routine->glue->status, status);
}

static void refuse(checker *check, const char *condition, const char *status) {
    void **slot = ew_map_slot(check->unit, &check->written, condition, strlen(condition));
    if (*slot)
        return;
    *slot = check;
    ew_write_if_any(&check->body->text, EW_WORDS(check->unit, condition), returning(check, status));
}

static void require(checker *check, const ew_sym *condition, const char *status) {
    if (!condition->known)
        refuse(check, ew_host_text(check->body, ew_not(check->unit, condition)), status);
}

static int note_bits(checker *check, const ew_sym *sym, int bits) {
    *ew_map_slot(check->unit, &check->bits, &sym->id, sizeof sym->id) =
        ew_duplicate(check->unit, &bits, sizeof bits);
    return bits;
}

static int literal_bits(const ew_sym *sym) {
    int bits = 0;
    for (ew_number rest = sym->value; rest.integer; rest.integer /= 2)
        bits++;
    return bits;
}

static int result_bits(ew_op op, const int *bits) {
    int most = bits[0] > bits[1] ? bits[0] : bits[1];
    most = most > bits[2] ? most : bits[2];
    if (op == EW_OP_MULTIPLY || op == EW_OP_SQUARE)
        return bits[0] + bits[op == EW_OP_MULTIPLY];
    if (op == EW_OP_POW || op == EW_OP_POW_SCALAR || op == EW_OP_BITWISE_LEFT_SHIFT)
        return INTEGER_BITS + 1;
    return most + (op == EW_OP_ADD || op == EW_OP_SUBTRACT);
}

/* Where Python would raise an error. */
static void check_domain(checker *check, const ew_sym *sym) {
    ew_unit *unit = check->unit;
    ew_op op = sym->op;
    const ew_sym *zero = ew_sym_int(unit, 0), *last = sym->operands[ew_op_arity(op) - 1];
    bool is_power = op == EW_OP_POW || op == EW_OP_POW_SCALAR;
    if (op == EW_OP_DIVIDE || op == EW_OP_FLOOR_DIVIDE || op == EW_OP_REMAINDER)
        require(check, ew_not(unit, ew_eq(unit, last, zero)), "BAD_NUMBER");
    else if (op == EW_OP_BITWISE_LEFT_SHIFT || op == EW_OP_BITWISE_RIGHT_SHIFT ||
             (is_power && sym->type == EW_WEAK_INT))
        require(check, ew_le(unit, zero, last), "BAD_NUMBER");
    else if (is_power && sym->type == EW_WEAK_FLOAT)
        refuse(check, ew_format(unit, "isinf(%s)", ew_host_text(check->body, sym)), "BAD_NUMBER");
}

/* Checks the arithmetic behind a value, and returns how many bits it can have if it is whole. */
static int check_arithmetic(checker *check, const ew_sym *sym) {
    const int *known = ew_map_get(&check->bits, &sym->id, sizeof sym->id);
    if (known)
        return *known;
    if (ew_is_literal(sym))
        return literal_bits(sym);
    if (sym->kind != EW_SYM_OP)
        return sym->per_call ? INTEGER_BITS + 1 : SIZE_BITS;
    int operand_bits[EW_MAX_ARITY] = {0};
    for (int i = 0; i < ew_op_arity(sym->op); i++)
        operand_bits[i] = check_arithmetic(check, sym->operands[i]);
    if (sym->span.end)
        check_domain(check, sym);
    int bits = sym->type == EW_WEAK_INT ? result_bits(sym->op, operand_bits) : 1;
    if (bits > INTEGER_BITS) {
        const char *estimate = ew_host_estimate(check->body, sym);
        refuse(check, ew_format(check->unit, "fabs(%s) > 0x1p62", estimate), "BAD_NUMBER");
        bits = INTEGER_BITS;
    }
    return note_bits(check, sym, bits);
}

static void check_product(checker *check, const ew_sym *const *factors, int count) {
    ew_unit *unit = check->unit;
    for (int i = 0; i < count; i++)
        check_arithmetic(check, factors[i]);
    const ew_sym *product = ew_product(unit, factors, count);
    const int *known = ew_map_get(&check->bits, &product->id, sizeof product->id);
    if (product->kind != EW_SYM_OP || product->known || (known && *known <= SIZE_BITS))
        return;
    ew_strings texts = {0};
    for (int i = 0; i < count; i++)
        if (!ew_is(unit, factors[i], 1))
            EW_PUSH(unit, texts, ew_host_operand(check->body, factors[i]));
    refuse(check, ew_format(unit, "(double)%s > EW_MOST_ELEMENTS", ew_join(unit, texts, " * ")),
           "BAD_SIZE");
    note_bits(check, product, SIZE_BITS);
}

static void check_dimensions(checker *check) {
    ew_strings conditions = {0};
    EW_EACH (argument, check->body->routine->arguments)
        if (argument->kind == EW_ARGUMENT_NUMBER &&
            ew_dtype_size(argument->dtype) < sizeof(int64_t)) {
            note_bits(check, argument->sym, 8 * (int)ew_dtype_size(argument->dtype));
        } else if (argument->kind == EW_ARGUMENT_DIMENSION) {
            EW_PUSH(check->unit, conditions,
                    ew_format(check->unit, "%s > EW_MOST_ELEMENTS", argument->name));
            note_bits(check, argument->sym, SIZE_BITS);
        }
    ew_write_if_any(&check->body->text, conditions, returning(check, "BAD_SIZE"));
}

/* Whether a node can have more elements than each of its operands. */
static bool can_grow(const ew_node *node) {
    if (node->kind != EW_NODE_VIEW)
        return node->kind != EW_NODE_OP;
    int followed = 0;
    for (int axis = 0; axis < node->operands[0]->rank; axis++)
        followed += node->map[axis].axis >= 0;
    return followed < node->rank;
}

static void check_shapes(checker *check) {
    const ew_routine *routine = check->body->routine;
    EW_EACH (array, routine->arguments)
        if (array->kind == EW_ARGUMENT_ARRAY && array->input >= 0)
            check_product(check, array->buffer->shape, array->buffer->rank);
    EW_EACH (requirement, routine->requirements)
        ew_expect(check->body, *requirement, NULL);
    EW_EACH (requirement, routine->requirements) {
        check_arithmetic(check, *requirement);
        require(check, *requirement, "BAD_SIZE");
    }
    EW_EACH (node, routine->plan->graph->nodes) {
        for (int axis = 0; axis < (*node)->rank; axis++)
            check_arithmetic(check, (*node)->shape[axis]);
        if (can_grow(*node))
            check_product(check, (*node)->shape, (*node)->rank);
    }
}

/* A step along a pitched axis clears all that lies within it. */
static void check_pitches(checker *check) {
    const ew_routine *routine = check->body->routine;
    for (int i = routine->arguments.count - 1; i >= 0; i--) {
        const ew_argument *pitch = &routine->arguments.items[i];
        if (pitch->kind != EW_ARGUMENT_PITCH)
            continue;
        const ew_buffer *array = pitch->buffer;
        int axis = pitch->axis;
        const ew_sym *inner = ew_mul(check->unit, array->shape[axis + 1], array->strides[axis + 1]);
        check_product(check, (const ew_sym *[]){array->shape[axis], pitch->sym}, 2);
        require(check, ew_le(check->unit, inner, pitch->sym), "BAD_SIZE");
    }
}

static void check_integer_range(checker *check, const ew_sym *number, ew_dtype dtype) {
    ew_unit *unit = check->unit;
    bool is_signed = ew_dtype_kind(dtype) == 'i';
    double end = ldexp(1, 8 * (int)ew_dtype_size(dtype) - is_signed);
    const ew_sym *above = ew_sym_number(unit, (ew_number){EW_WEAK_FLOAT, .real = end});
    const ew_sym *below =
        ew_sym_number(unit, (ew_number){EW_WEAK_FLOAT, .real = is_signed ? -end - 1 : -1});
    require(check, ew_lt(unit, below, number), "BAD_NUMBER");

    require(check, ew_lt(unit, number, above), "BAD_NUMBER");
}

/* A finite number must stay finite. */
static void check_float_range(checker *check, const ew_sym *number, ew_dtype dtype) {
    const char *limit = dtype == EW_F16    ? "65520"
                        : dtype == EW_BF16 ? "0x1.ffp127"
                                           : "0x1.ffffffp127";
    if (ew_part_dtype(dtype) == EW_F64 || (number->type == EW_WEAK_INT && dtype != EW_F16) ||
        number->type == EW_WEAK_COMPLEX)
        return;
    const char *value = ew_host_value(check->body, number, EW_F64);
    refuse(check, ew_format(check->unit, "ew_overflows(%s, %s)", value, limit), "BAD_NUMBER");
}

static void check_number(checker *check, const ew_scalar *scalar) {
    const ew_sym *number = scalar->number;
    if (scalar->kind != EW_SCALAR_NUMBER || ew_is_literal(number))
        return;
    EW_EACH (argument, check->body->routine->arguments)
        if (argument->sym == number && argument->kind == EW_ARGUMENT_NUMBER &&
            argument->dtype == scalar->dtype)
            return;
    check_arithmetic(check, number);
    char kind = ew_dtype_kind(scalar->dtype);
    /* That an unknown integer fits is one of the requirements. */
    if (number->type == EW_WEAK_BOOL || kind == 'b' ||
        (number->type == EW_WEAK_INT && !number->known))
        return;
    if (kind == 'i' || kind == 'u')
        check_integer_range(check, number, scalar->dtype);
    else
        check_float_range(check, number, scalar->dtype);
}

static void write_function(ew_routine *routine, const char *statements) {
    ew_glue *glue = routine->glue;
    ew_strings parameters = {0};
    ew_map mentioned = ew_mentioned(glue->unit, statements);
    EW_EACH (argument, routine->arguments)
        if (ew_mentions(&mentioned, argument->name)) {
            EW_PUSH(glue->unit, parameters, ew_declare(glue->unit, argument));
            EW_PUSH(glue->unit, routine->checked, argument->name);
        }
    ew_put(&glue->definitions, "\n");
    ew_put_call(&glue->definitions, ew_format(glue->unit, "static int %s_check", routine->name),
                parameters, " {\n");
    ew_print(&glue->definitions, "%s    return 0;\n}\n", statements);
}

void ew_write_check(ew_routine *routine) {
    checker check = {.body = ew_body_create(routine), .unit = routine->glue->unit};
    check_dimensions(&check);
    check_shapes(&check);
    check_pitches(&check);
    EW_EACH (stage, routine->plan->stages)
        EW_EACH (scalar, (*stage)->scalars)
            check_number(&check, *scalar);
    /* <<<>>> would cut a longer grid down to 32 bits. */
    for (int i = 0; ew_is_textbook(routine->glue) && i < routine->kernels.count; i++)
        require(
            &check,
            ew_le(check.unit, routine->kernels.items[i].grid[0], ew_sym_int(check.unit, INT32_MAX)),
            "BAD_SIZE");
    if (check.body->text.length)
        write_function(routine, ew_text(&check.body->text));
}

void ew_write_shape_checks(ew_body *body) {
    checker check = {.body = body, .unit = body->unit};
    check_dimensions(&check);
    check_shapes(&check);
}

/* Whether the condition says that `dimension` is at least some constant. */
static bool is_lower_bound(ew_unit *unit, const ew_sym *condition, const ew_sym *dimension,
                           int64_t *least) {
    if (condition->kind != EW_SYM_OP ||
        (condition->op != EW_OP_LESS && condition->op != EW_OP_LESS_EQUAL))
        return false;
    const ew_sym *margin = ew_sub(unit, condition->operands[1], condition->operands[0]);
    const ew_sym *bound = ew_sub(unit, dimension, margin);
    bound = ew_add(unit, bound, ew_sym_int(unit, condition->op == EW_OP_LESS));
    return bound->type == EW_WEAK_INT && ew_known(unit, bound, least);
}

void ew_list_requirements(ew_routine *routine) {
    ew_unit *unit = routine->glue->unit;
    ew_requirements all = ew_unit_requirements(unit);
    bool *covered = EW_NEW(unit, bool, all.count);
    EW_EACH (dimension, routine->plan->graph->dimensions) {
        int64_t highest = 0, least = 0;
        for (int i = 0; i < all.count; i++)
            if (is_lower_bound(unit, all.items[i].condition, *dimension, &least)) {
                covered[i] = true;
                highest = least > highest ? least : highest;
            }
        if (highest)
            EW_PUSH(unit, routine->requirements,
                    ew_le(unit, ew_sym_int(unit, highest), *dimension));
    }
    for (int i = 0; i < all.count; i++)
        if (!covered[i])
            EW_PUSH(unit, routine->requirements, all.items[i].condition);
}

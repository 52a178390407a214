/* Writes NAME_check, which refuses the sizes and numbers that the library would refuse. Its tests
 * come in such an order that none can overflow. */
#include "codegen/glue/internal.h"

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
    for (__extension__ __int128 rest = sym->value.integer; rest; rest /= 2)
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

/* Where Python would raise an error for the last operand. */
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
        require(check,
                ew_not(unit,
                       ew_and(unit, ew_lt(unit, last, zero), ew_eq(unit, sym->operands[0], zero))),
                "BAD_NUMBER");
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
            EW_PUSH(unit, texts,
                    ew_format(unit, factors[i]->kind == EW_SYM_OP ? "(%s)" : "%s",
                              ew_host_text(check->body, factors[i])));
    refuse(check, ew_format(unit, "(double)%s > EW_MOST_ELEMENTS", ew_join(unit, texts, " * ")),
           "BAD_SIZE");
    note_bits(check, product, SIZE_BITS);
}

static void check_dimensions(checker *check) {
    ew_strings conditions = {0};
    EW_EACH (argument, check->body->routine->arguments)
        if (argument->kind == EW_ARGUMENT_DIMENSION) {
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
    ew_requirements requirements = ew_unit_requirements(check->unit);
    EW_EACH (requirement, requirements) {
        check_arithmetic(check, requirement->condition);
        require(check, requirement->condition, "BAD_SIZE");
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

static void check_integer_range(checker *check, const ew_sym *number, ew_dtype dtype, int bits) {
    ew_unit *unit = check->unit;
    bool is_signed = ew_dtype_kind(dtype) == 'i';
    int room = 8 * (int)ew_dtype_size(dtype) - is_signed;
    __extension__ __int128 end = (__int128)1 << room;
    const ew_sym *above = ew_sym_number(unit, (ew_number){EW_WEAK_INT, .integer = end});
    const ew_sym *below =
        ew_sym_number(unit, (ew_number){EW_WEAK_INT, .integer = is_signed ? -end - 1 : -1});
    if (number->type == EW_WEAK_FLOAT || bits > room || !is_signed)
        require(check, ew_lt(unit, below, number), "BAD_NUMBER");
    if (number->type == EW_WEAK_FLOAT || bits > room)
        require(check, ew_lt(unit, number, above), "BAD_NUMBER");
}

/* A finite number must stay finite. */
static void check_float_range(checker *check, const ew_sym *number, ew_dtype dtype) {
    const char *limit = dtype == EW_F16    ? "65520"
                        : dtype == EW_BF16 ? "0x1.ffp127"
                                           : "0x1.ffffffp127";
    if (ew_dtype_size(dtype) / (ew_dtype_kind(dtype) == 'c' ? 2 : 1) == sizeof(double) ||
        (number->type == EW_WEAK_INT && dtype != EW_F16) || number->type == EW_WEAK_COMPLEX)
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
    int bits = check_arithmetic(check, number);
    char kind = ew_dtype_kind(scalar->dtype);
    if (number->type == EW_WEAK_BOOL || kind == 'b')
        return;
    if (kind == 'i' || kind == 'u')
        check_integer_range(check, number, scalar->dtype, bits);
    else
        check_float_range(check, number, scalar->dtype);
}

static void write_function(ew_routine *routine, const char *statements) {
    ew_glue *glue = routine->glue;
    ew_strings parameters = {0};
    EW_EACH (argument, routine->arguments)
        if (ew_mentions(statements, argument->name)) {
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
    if (check.body->text.length)
        write_function(routine, ew_text(&check.body->text));
}

void ew_write_shape(const ew_routine *routine, ew_body *body) {
    checker check = {.body = body, .unit = body->unit};
    check_dimensions(&check);
    check_shapes(&check);
    EW_EACH (array, routine->arguments)
        for (int axis = 0; array->shape_name && axis < array->buffer->rank; axis++)
            ew_line(&body->text, "%s[%d] = %s;", array->shape_name, axis,
                    ew_host_text(body, array->buffer->shape[axis]));
    ew_line(&body->text, "return 0;");
}

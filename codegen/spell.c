/* Spells types, numbers and operations. An operation is the prelude's ew_NAME_DTYPE if there is
 * one, else for halves the same in f32, else what its row of the table says. */
#include "codegen/prelude.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PRIMARY, UNARY, PRODUCT, SUM, COMPARISON, BITWISE, LOGICAL, CONDITIONAL };

#define EXPRESSION(prelude, looseness, ...)                                                        \
    ((ew_expression){ew_format(ew_prelude_unit(prelude), __VA_ARGS__), looseness})

/* The text, in parentheses if it is looser than `loosest`. */
static const char *within(ew_prelude *prelude, ew_expression operand, int loosest) {
    return operand.looseness > loosest ? EXPRESSION(prelude, PRIMARY, "(%s)", operand.text).text
                                       : operand.text;
}

static ew_expression call(ew_prelude *prelude, const char *function, const ew_expression *operands,
                          int count) {
    ew_writer out = {.unit = ew_prelude_unit(prelude)};
    ew_put(&out, function);
    for (int i = 0; i < count; i++)
        ew_print(&out, "%s%s", i ? ", " : "(", operands[i].text);
    ew_put(&out, ")");
    return (ew_expression){ew_text(&out), PRIMARY};
}

/* ---- Small integers ---- */

/* An integer expression that is built from bytes and literals may be known to lie in
 * [0, ceiling). It then needs no guard against overflow or a negative sign. The knowledge goes
 * with the address of its text. 0 means that there is none. */
static int64_t ceiling_of(ew_prelude *prelude, ew_expression value) {
    const int64_t *ceiling =
        ew_map_get(ew_prelude_ceilings(prelude), &value.text, sizeof value.text);
    return ceiling ? *ceiling : 0;
}

static ew_expression below(ew_prelude *prelude, int64_t ceiling, ew_expression value) {
    ew_unit *unit = ew_prelude_unit(prelude);
    void *kept = ew_duplicate(unit, &ceiling, sizeof ceiling);
    *ew_map_slot(unit, ew_prelude_ceilings(prelude), &value.text, sizeof value.text) = kept;
    return value;
}

ew_expression ew_spell_variable(ew_prelude *prelude, const char *name, ew_expression value) {
    return below(prelude, ceiling_of(prelude, value), (ew_expression){name, PRIMARY});
}

/* ---- Types and numbers ---- */

const char *ew_spell_type(ew_prelude *prelude, ew_dtype dtype) {
    static const char *const types[] = {[EW_BOOL] = "unsigned char",
                                        [EW_I8] = "signed char",
                                        [EW_I16] = "short",
                                        [EW_I32] = "int",
                                        [EW_I64] = "long long",
                                        [EW_U8] = "unsigned char",
                                        [EW_U16] = "unsigned short",
                                        [EW_U32] = "unsigned",
                                        [EW_U64] = "unsigned long long",
                                        [EW_F16] = "ew_f16",
                                        [EW_BF16] = "ew_bf16",
                                        [EW_F32] = "float",
                                        [EW_F64] = "double",
                                        [EW_C64] = "ew_c64",
                                        [EW_C128] = "ew_c128"};
    if (ew_is_half(dtype) || ew_has_kind(dtype, "c"))
        ew_prelude_add(prelude, types[dtype]);
    return types[dtype];
}

static ew_expression spell_integer(ew_prelude *prelude, ew_dtype dtype, ew_number number) {
    const char *suffix = dtype == EW_I64   ? "LL"
                         : dtype == EW_U64 ? "ULL"
                         : dtype == EW_U32 ? "U"
                                           : "";
    /* The lowest value's magnitude has no literal of its type. */
    if (number.integer == (dtype == EW_I64 ? INT64_MIN : INT32_MIN))
        return EXPRESSION(prelude, PRIMARY, "(%lld%s - 1)", (long long)number.integer + 1, suffix);
    number.kind = EW_WEAK_INT;
    ew_expression literal = EXPRESSION(prelude, number.integer < 0 ? UNARY : PRIMARY, "%s%s",
                                       ew_number_text(ew_prelude_unit(prelude), number), suffix);
    bool small = number.integer >= 0 && number.integer < INT32_MAX;
    return below(prelude, small ? (int64_t)number.integer + 1 : 0, literal);
}

static ew_expression spell_real(ew_prelude *prelude, ew_dtype dtype, double value) {
    int looseness = signbit(value) ? UNARY : PRIMARY;
    if (isfinite(value))
        return EXPRESSION(prelude, looseness, "%s%s",
                          ew_real_text(ew_prelude_unit(prelude), value, dtype),
                          dtype == EW_F32 ? "f" : "");
    const char *macro = isnan(value) ? "NAN" : "INFINITY";
    ew_prelude_add(prelude, macro);
    return EXPRESSION(prelude, UNARY, "%s%s%s", value < 0 ? "-" : "",
                      dtype == EW_F64 ? "(double)" : "", macro);
}

ew_expression ew_spell_element(ew_prelude *prelude, ew_dtype dtype, const void *element,
                               bool initialiser) {
    ew_number number = ew_number_load(dtype, element);
    if (number.kind <= EW_WEAK_INT)
        return spell_integer(prelude, dtype, number);
    if (ew_is_half(dtype))
        return EXPRESSION(prelude, PRIMARY, "0x%04x",
                          (unsigned)ew_number_load(EW_U16, element).integer);
    ew_dtype part = ew_part_dtype(dtype);
    if (part == dtype)
        return spell_real(prelude, dtype, number.real);
    ew_expression parts[] = {spell_real(prelude, part, number.real),
                             spell_real(prelude, part, number.imag)};
    if (initialiser)
        return EXPRESSION(prelude, PRIMARY, "{%s, %s}", parts[0].text, parts[1].text);
    return call(prelude, ew_need(prelude, "complex", part), parts, 2);
}

ew_expression ew_spell_number(ew_prelude *prelude, ew_dtype dtype, ew_number number) {
    double element[2] = {0};
    ew_number_store(number, dtype, element);
    return ew_spell_element(prelude, dtype, element, false);
}

static ew_expression spell_zero(ew_prelude *prelude, ew_dtype dtype) {
    return ew_spell_number(prelude, dtype, (ew_number){0});
}

/* ---- Casts ---- */

static ew_expression spell_alike(ew_prelude *prelude, ew_op op, ew_dtype dtype, ew_dtype result,
                                 const ew_expression *operands) {
    return ew_spell_op(prelude, op, &(ew_op_types){{dtype, dtype, dtype}, result}, operands);
}

static ew_expression c_cast(ew_prelude *prelude, ew_dtype to, ew_expression operand) {
    return EXPRESSION(prelude, UNARY, "(%s)%s", ew_spell_type(prelude, to),
                      within(prelude, operand, UNARY));
}

static ew_expression member(ew_prelude *prelude, ew_expression operand, const char *name) {
    return EXPRESSION(prelude, PRIMARY, "%s.%s", within(prelude, operand, PRIMARY), name);
}

static ew_expression convert(ew_prelude *prelude, ew_dtype from, ew_dtype to,
                             ew_expression operand) {
    const char *name = ew_format(ew_prelude_unit(prelude), "%s_from", ew_dtype_name(to));
    return call(prelude, ew_need(prelude, name, from), &operand, 1);
}

/* A literal is widened here, where it can be read and the compiler can fold it. */
static ew_expression widen_half(ew_prelude *prelude, ew_dtype from, ew_expression operand) {
    if (operand.looseness != PRIMARY || strncmp(operand.text, "0x", 2) != 0)
        return convert(prelude, from, EW_F32, operand);
    uint16_t bits = (uint16_t)strtoul(operand.text, NULL, 16);
    return spell_real(prelude, EW_F32, ew_number_load(from, &bits).real);
}

static ew_expression cast(ew_prelude *prelude, ew_dtype from, ew_dtype to, ew_expression operand) {
    ew_dtype from_part = ew_part_dtype(from), to_part = ew_part_dtype(to);
    if (from == to)
        return operand;
    if (ew_is_half(from))
        return cast(prelude, EW_F32, to, widen_half(prelude, from, operand));
    if (to == EW_BOOL)
        return spell_alike(prelude, EW_OP_NOT_EQUAL, from, EW_BOOL,
                           (ew_expression[]){operand, spell_zero(prelude, from)});
    if (from_part != from && to_part == to)
        return cast(prelude, from_part, to, member(prelude, operand, "re"));
    if (from_part == from && to_part != to)
        return spell_alike(
            prelude, EW_OP_COMPLEX, to_part, to,
            (ew_expression[]){cast(prelude, from, to_part, operand), spell_zero(prelude, to_part)});
    if (ew_is_half(to) && !ew_has_kind(from, "f"))
        return convert(prelude, EW_F32, to, cast(prelude, from, EW_F32, operand));
    if (ew_is_half(to) || to_part != to || (ew_has_kind(from, "f") && ew_has_kind(to, "iu")))
        return convert(prelude, from, to, operand);
    bool small = ew_has_kind(from, "bu") && ew_dtype_size(from) < 4;
    return below(prelude, small ? 1 << 8 * ew_dtype_size(from) : 0, c_cast(prelude, to, operand));
}

/* ---- Operators ---- */

static int looseness_of(const char *symbol) {
    if (strchr("*/", *symbol))
        return PRODUCT;
    if (strchr("+-", *symbol))
        return SUM;
    return strchr("<>=!", *symbol) ? COMPARISON : symbol[1] ? LOGICAL : BITWISE;
}

/* Has the parentheses that C needs, and those that compilers ask for. */
static ew_expression infix(ew_prelude *prelude, const char *symbol, const ew_expression *operands) {
    int looseness = looseness_of(symbol);
    int right = looseness == BITWISE ? UNARY : looseness == LOGICAL ? COMPARISON : looseness - 1;
    return EXPRESSION(prelude, looseness, "%s %s %s",
                      within(prelude, operands[0], looseness <= SUM ? looseness : right), symbol,
                      within(prelude, operands[1], right));
}

static ew_expression spell_operator(ew_prelude *prelude, ew_op op, ew_dtype dtype,
                                    const ew_expression *operands) {
    const char *symbol = ew_op_spelling(op);
    if (op == EW_OP_WHERE)
        return EXPRESSION(prelude, CONDITIONAL, "%s ? %s : %s",
                          within(prelude, operands[0], LOGICAL),
                          within(prelude, operands[1], LOGICAL), operands[2].text);
    if ((op == EW_OP_MULTIPLY || op == EW_OP_DIVIDE) && ew_has_kind(dtype, "f") &&
        ew_prelude_targets(prelude, "guarded")) {
        static const char *const intrinsics[2][2] = {{"__fmul_rn", "__fdiv_rn"},
                                                     {"__dmul_rn", "__ddiv_rn"}};
        return call(prelude, intrinsics[dtype == EW_F64][op == EW_OP_DIVIDE], operands, 2);
    }
    ew_expression result = ew_op_arity(op) == 2 ? infix(prelude, symbol, operands)
                                                : EXPRESSION(prelude, UNARY, "%s%s", symbol,
                                                             within(prelude, operands[0], PRIMARY));
    bool leaves_range =
        ew_has_kind(dtype, "iu") && ew_dtype_size(dtype) < 4 && strchr("+-*~", *symbol);
    return leaves_range ? c_cast(prelude, dtype, result) : result;
}

/* ---- Operations ---- */

/* The more basic operation that `op` amounts to in this dtype, or itself. */
static ew_op equivalent(ew_op op, ew_dtype dtype) {
    static const struct {
        const char *kinds;
        ew_op op, same_as;
    } rules[] = {
        {"biu", EW_OP_FMIN, EW_OP_MINIMUM},
        {"biu", EW_OP_FMAX, EW_OP_MAXIMUM},
        {"b", EW_OP_ADD, EW_OP_LOGICAL_OR},
        {"b", EW_OP_MAXIMUM, EW_OP_LOGICAL_OR},
        {"b", EW_OP_BITWISE_OR, EW_OP_LOGICAL_OR},
        {"b", EW_OP_MULTIPLY, EW_OP_LOGICAL_AND},
        {"b", EW_OP_MINIMUM, EW_OP_LOGICAL_AND},
        {"b", EW_OP_BITWISE_AND, EW_OP_LOGICAL_AND},
        {"b", EW_OP_BITWISE_INVERT, EW_OP_LOGICAL_NOT},
        {"iu", EW_OP_POW_SCALAR, EW_OP_POW},
        {"u", EW_OP_FMOD, EW_OP_REMAINDER},
        {"c", EW_OP_RINT, EW_OP_ROUND},
    };
    for (int i = 0; i < EW_COUNT(rules); i++)
        if (rules[i].op == op && ew_has_kind(dtype, rules[i].kinds))
            op = rules[i].same_as;
    return op;
}

/* The result of an operation that does not depend on its operand's value, or else -1. */
static int fixed_result(ew_op op, ew_dtype dtype) {
    if (op == EW_OP_ISFINITE || op == EW_OP_ISINF || op == EW_OP_ISNAN)
        return ew_has_kind(dtype, "biu") ? op == EW_OP_ISFINITE : -1;
    return op == EW_OP_ONES_LIKE ? 1 : op == EW_OP_IMAG && !ew_has_kind(dtype, "c") ? 0 : -1;
}

/* Compilers warn of an integer comparison that the operands' ranges decide, unless a function
 * hides it. */
static bool compares_quietly(ew_dtype dtype, const ew_expression *operands) {
    return (dtype == EW_I32 || dtype == EW_I64) && operands[0].looseness == PRIMARY &&
           operands[1].looseness == PRIMARY && strcmp(operands[0].text, operands[1].text) != 0;
}

static ew_expression spell_comparison(ew_prelude *prelude, ew_op op, const ew_op_types *types,
                                      const ew_expression *operands) {
    ew_dtype left = types->operands[0], right = types->operands[1];
    if (left != right) {
        const char *order = ew_need(prelude, left == EW_I64 ? "order_i64" : "order_u64", right);
        return infix(prelude, ew_op_spelling(op),
                     (ew_expression[]){call(prelude, order, operands, 2), {"0", PRIMARY}});
    }
    if (compares_quietly(left, operands))
        return infix(prelude, ew_op_spelling(op), operands);
    return call(prelude, ew_need(prelude, ew_op_name(op), left == EW_BOOL ? EW_U8 : left), operands,
                2);
}

/* Whether the divisor is a literal for which ew_divide_small is exact on all up to `most`. */
static bool divides_quickly(int64_t most, ew_expression divisor) {
    char *end;
    int64_t by = strtoll(divisor.text, &end, 10);
    return !*end && by > 2 && most < 65536 && most * (by - 1 - 65535 % by) < 65536;
}

/* Arithmetic in i32 or i64 whose operands are small. It has no text if they are not. */
static ew_expression spell_small(ew_prelude *prelude, ew_op op, ew_dtype dtype,
                                 const ew_expression *operands) {
    int64_t left = ceiling_of(prelude, operands[0]), right = ceiling_of(prelude, operands[1]);
    int64_t ceiling = op == EW_OP_ADD ? left + right - 1 : (left - 1) * (right - 1) + 1;
    if (!left || !right)
        return (ew_expression){0};
    if ((op == EW_OP_ADD || op == EW_OP_MULTIPLY) && ceiling <= INT32_MAX)
        return below(prelude, ceiling, infix(prelude, ew_op_spelling(op), operands));
    if (op == EW_OP_FLOOR_DIVIDE && dtype == EW_I32 && divides_quickly(left - 1, operands[1]))
        return below(prelude, left,
                     call(prelude, ew_need(prelude, "divide_small", dtype), operands, 2));
    if (op == EW_OP_FLOOR_DIVIDE || op == EW_OP_REMAINDER)
        return below(prelude, left,
                     c_cast(prelude, dtype, spell_alike(prelude, op, EW_U32, EW_U32, operands)));
    return (ew_expression){0};
}

static ew_expression spell_in_f32(ew_prelude *prelude, ew_op op, const ew_op_types *types,
                                  const ew_expression *operands) {
    ew_op_types wider = *types;
    ew_expression widened[EW_MAX_ARITY] = {0};
    for (int i = 0; i < ew_op_arity(op); i++) {
        wider.operands[i] = ew_is_half(types->operands[i]) ? EW_F32 : types->operands[i];
        widened[i] = cast(prelude, types->operands[i], wider.operands[i], operands[i]);
    }
    wider.result = ew_is_half(types->result) ? EW_F32 : types->result;
    return cast(prelude, wider.result, types->result, ew_spell_op(prelude, op, &wider, widened));
}

static ew_expression spell_by_row(ew_prelude *prelude, ew_op op, const ew_op_types *types,
                                  const ew_expression *operands) {
    ew_dtype dtype = types->operands[op == EW_OP_WHERE];
    const char *spelling = ew_op_spelling(op);
    const char *defined = ew_prelude_add(prelude, ew_format(ew_prelude_unit(prelude), "ew_%s_%s",
                                                            ew_op_name(op), ew_dtype_name(dtype)));
    if (defined)
        return call(prelude, defined, operands, ew_op_arity(op));
    bool is_function = *spelling >= 'a' && *spelling <= 'z';
    if (strcmp(spelling, "=") == 0 || (is_function && ew_has_kind(dtype, "biu")))
        return operands[0];
    if (ew_is_half(dtype) && op != EW_OP_WHERE)
        return spell_in_f32(prelude, op, types, operands);
    if (is_function)
        return call(prelude, ew_math_function(prelude, spelling, dtype), operands, ew_op_arity(op));
    assert(*spelling);
    return spell_operator(prelude, op, dtype, operands);
}

ew_expression ew_spell_op(ew_prelude *prelude, ew_op op, const ew_op_types *types,
                          const ew_expression *operands) {
    ew_dtype dtype = types->operands[0];
    op = equivalent(op, dtype);
    int fixed = fixed_result(op, dtype);
    if (fixed >= 0) {
        ew_expression arguments[] = {operands[0], {fixed ? "1" : "0", PRIMARY}};
        return cast(prelude, EW_BOOL, types->result,
                    call(prelude, ew_need(prelude, "ignore", dtype), arguments, 2));
    }
    if (op == EW_OP_CAST)
        return cast(prelude, dtype, types->result, operands[0]);
    if (op == EW_OP_CLIP) {
        ew_expression raised = spell_alike(prelude, EW_OP_MAXIMUM, dtype, dtype, operands);
        return spell_alike(prelude, EW_OP_MINIMUM, dtype, dtype,
                           (ew_expression[]){raised, operands[2]});
    }
    if ((op == EW_OP_REAL || op == EW_OP_IMAG) && ew_has_kind(dtype, "c"))
        return member(prelude, operands[0], op == EW_OP_REAL ? "re" : "im");
    if (op >= EW_OP_EQUAL && op <= EW_OP_GREATER_EQUAL && ew_has_kind(dtype, "biu"))
        return spell_comparison(prelude, op, types, operands);
    ew_expression small = {0};
    if (ew_op_arity(op) == 2 && (dtype == EW_I32 || dtype == EW_I64))
        small = spell_small(prelude, op, dtype, operands);
    return small.text ? small : spell_by_row(prelude, op, types, operands);
}

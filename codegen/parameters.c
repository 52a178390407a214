/* A kernel's parameters, each made when it is first asked for, and the addresses built on them. */
#include "codegen/emitter.h"
#include "codegen/words.h"

#include <string.h>

enum { LITERALS_A_LINE = 8 };

const char *ew_type(ew_emitter *emitter, ew_dtype dtype) {
    return ew_spell_type(emitter->listing->prelude, dtype);
}

static const char *add_parameter(ew_emitter *emitter, ew_parameter parameter) {
    const uintptr_t key[] = {(uintptr_t)parameter.buffer, (uintptr_t)parameter.number,
                             parameter.dtype};
    const char *name = ew_map_get(&emitter->arguments, key, sizeof key);
    if (name)
        return name;
    parameter.name = ew_fresh_name(emitter, parameter.name);
    EW_PUSH(emitter->unit, emitter->kernel.parameters, parameter);
    *ew_map_slot(emitter->unit, &emitter->arguments, key, sizeof key) = (void *)parameter.name;
    return parameter.name;
}

const char *ew_size(ew_emitter *emitter, const ew_sym *size, const char *wish) {
    if (size->kind == EW_SYM_CONSTANT)
        return ew_number_text(emitter->unit, size->value);
    bool named = size->kind == EW_SYM_SYMBOL && !size->known;
    return add_parameter(emitter, (ew_parameter){named ? size->name : wish, emitter->index_type,
                                                 .number = size, .dtype = emitter->index_dtype});
}

const char *ew_extent(ew_emitter *emitter, int axis) {
    return ew_size(emitter, emitter->stage->extent[axis],
                   emitter->stage->rank == 1 ? "n" : ew_format(emitter->unit, "n%d", axis));
}

ew_expression ew_argument(ew_emitter *emitter, const ew_scalar *scalar, ew_dtype dtype) {
    const ew_sym *number = scalar->number;
    max_align_t element;
    if (number->kind == EW_SYM_CONSTANT && !ew_number_store(number->value, dtype, &element).status)
        return ew_spell_element(emitter->listing->prelude, dtype, &element, false);
    const char *wish = scalar->kind != EW_SCALAR_NUMBER ? "length"
                       : number->kind == EW_SYM_SYMBOL  ? number->name
                       : scalar->name                   ? scalar->name
                                                        : "factor";
    return (ew_expression){
        add_parameter(emitter, (ew_parameter){wish, ew_type(emitter, dtype), .number = number,
                                              .dtype = dtype, .span = scalar->span}),
        0};
}

static const char *define_literal(ew_emitter *emitter, const ew_buffer *buffer) {
    ew_unit *unit = emitter->unit;
    ew_listing *listing = emitter->listing;
    const char *name = ew_map_get(&listing->shared, &buffer, sizeof(void *));
    if (name)
        return name;
    name = ew_file_scope_name(emitter, buffer->name);
    *ew_map_slot(unit, &listing->shared, &buffer, sizeof(void *)) = (void *)name;
    ew_open(&listing->text,
            "static %sconst %s %s[] =", ew_is_cuda(listing) ? "__device__ __align__(16) " : "",
            ew_type(emitter, buffer->dtype), name);
    size_t count = (size_t)buffer->count->value.integer, size = ew_dtype_size(buffer->dtype);
    for (size_t i = 0; i < count; i++) {
        const char *element = (const char *)buffer->elements + i * size;
        ew_print(&listing->text, "%s,%s",
                 ew_spell_element(listing->prelude, buffer->dtype, element, true).text,
                 i + 1 == count || (i + 1) % LITERALS_A_LINE == 0 ? "\n" : " ");
    }
    ew_put(&listing->text, count ? "" : "0\n");
    listing->text.depth--;
    ew_put(&listing->text, "};\n\n");
    return name;
}

const char *ew_pointer(ew_emitter *emitter, const ew_buffer *buffer) {
    if (buffer->kind == EW_BUFFER_LITERAL)
        return define_literal(emitter, buffer);
    bool written = buffer->kind == EW_BUFFER_FAULT;
    EW_EACH (store, emitter->stage->stores)
        written |= store->access->buffer == buffer;
    const char *type = ew_format(emitter->unit, "%s%s *", written ? "" : "const ",
                                 ew_type(emitter, buffer->dtype));
    return add_parameter(emitter,
                         (ew_parameter){buffer->name, type, buffer, ew_sym_int(emitter->unit, 0),
                                        written, .dtype = buffer->dtype});
}

/* Inputs in their order, then results and other memory, then sizes. */
static long rank_of(const ew_parameter *parameter) {
    const long kind = 1L << 32;
    if (parameter->buffer)
        return (long)parameter->buffer->kind * kind + parameter->buffer->index;
    return parameter->number->input >= 0 ? parameter->number->input : (EW_BUFFER_FAULT + 1) * kind;
}

ew_parameters ew_used_parameters(ew_emitter *emitter) {
    ew_map used = ew_mentioned(emitter->unit, ew_text(&emitter->body));
    ew_parameters sorted = {0};
    EW_EACH (parameter, emitter->kernel.parameters) {
        if (!ew_mentions(&used, parameter->name))
            continue;
        EW_PUSH(emitter->unit, sorted, *parameter);
        int at = sorted.count - 1;
        for (; at && rank_of(&sorted.items[at - 1]) > rank_of(parameter); at--)
            sorted.items[at] = sorted.items[at - 1];
        sorted.items[at] = *parameter;
    }
    return sorted;
}

const char *ew_parameter_text(ew_unit *unit, const ew_parameter *parameter) {
    return ew_format(unit, "%s%s%s", parameter->type, parameter->buffer ? "" : " ",
                     parameter->name);
}

/* Whether the text can stand to the left of a `*` or `/` as it is. */
static bool is_product(const char *text) {
    int depth = 0;
    for (; *text; text++) {
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (!depth && strchr("+-?<>&|", *text))
            return false;
    }
    return true;
}

static const char *as_factor(ew_unit *unit, const char *text) {
    return is_product(text) ? text : ew_format(unit, "(%s)", text);
}

ew_division ew_divide_index(ew_emitter *emitter, const char *index, const ew_sym *count,
                            const char *wish) {
    ew_unit *unit = emitter->unit;
    ew_dtype dtype = emitter->index_dtype;
    const char *by = ew_size(emitter, count, wish);
    if (emitter->listing->schedule == EW_SIMPLE || count->kind == EW_SYM_CONSTANT)
        return (ew_division){ew_format(unit, "%s / %s", as_factor(unit, index), by),
                             ew_format(unit, "%s %% %s", as_factor(unit, index), by)};
    const ew_sym *inverse = ew_div(unit, ew_sym_int(unit, dtype == EW_I32 ? INT32_MAX : INT64_MAX),
                                   ew_max(unit, count, ew_sym_int(unit, 1)));
    const char *rest = ew_format(unit, "%s(%s, %s, %s)", ew_dtype_name(dtype), index, by,
                                 ew_size(emitter, inverse, ew_format(unit, "%s_inverse", by)));
    return (ew_division){ew_format(unit, "ew_div_%s", rest), ew_format(unit, "ew_mod_%s", rest)};
}

void ew_split_index(ew_emitter *emitter, const char *flat, int first, int last,
                    const char **index) {
    for (int axis = last - 1; axis > first; axis--) {
        ew_division split =
            ew_divide_index(emitter, flat, emitter->stage->extent[axis], ew_extent(emitter, axis));
        index[axis] = split.remainder;
        flat = split.quotient;
    }
    if (first < last)
        index[first] = flat;
}

void ew_write_indexes(ew_emitter *emitter, const char *flat, int first, int last,
                      const char *prefix, const char **index) {
    ew_split_index(emitter, flat, first, last, index);
    for (int axis = first; last - first > 1 && axis < last; axis++) {
        const char *name = ew_fresh_name(emitter, ew_format(emitter->unit, "%s%d", prefix, axis));
        ew_line(&emitter->body, "const %s %s = %s;", emitter->index_type, name, index[axis]);
        index[axis] = name;
    }
}

/* Appends `size` times `factor` to a sum; a NULL factor is 1. */
static void add_term(ew_emitter *emitter, ew_writer *sum, const char *factor, const ew_sym *size,
                     const char *wish) {
    ew_unit *unit = emitter->unit;
    bool constant = size->kind == EW_SYM_CONSTANT, negative = constant && size->value.integer < 0;
    if (constant && !size->value.integer)
        return;
    ew_put(sum, negative ? (sum->length ? " - " : "-") : (sum->length ? " + " : ""));
    const char *amount = ew_size(emitter, size, wish) + negative;
    if (!factor)
        ew_put(sum, amount);
    else if (strcmp(amount, "1") != 0)
        ew_print(sum, "%s * %s", as_factor(unit, factor), amount);
    else
        ew_put(sum, negative || strpbrk(factor, "?&|") ? ew_format(unit, "(%s)", factor) : factor);
}

/* In generated code, an offset such as 2 * w + 1 reads better than a parameter that holds it. */
static void add_offset(ew_emitter *emitter, ew_writer *sum, const ew_sym *offset,
                       const char *wish) {
    const ew_sym *const *parts = offset->operands;
    bool spelled = offset->kind == EW_SYM_OP && !offset->known && !offset->per_call;
    if (spelled && offset->op == EW_OP_ADD && parts[1]->kind != EW_SYM_OP) {
        add_offset(emitter, sum, parts[0], wish);
        add_term(emitter, sum, NULL, parts[1], wish);
    } else if (spelled && offset->op == EW_OP_MULTIPLY && parts[0]->kind == EW_SYM_CONSTANT) {
        add_term(emitter, sum, ew_size(emitter, parts[0], wish), parts[1], wish);
    } else {
        add_term(emitter, sum, NULL, offset, wish);
    }
}

const char *ew_position(ew_emitter *emitter, const ew_access *access, const char *const *index) {
    ew_unit *unit = emitter->unit;
    const char *owner = access->buffer ? access->buffer->name : "at";
    ew_writer sum = {.unit = unit};
    for (int axis = 0; index && axis < emitter->stage->rank; axis++)
        if (index[axis])
            add_term(emitter, &sum, index[axis], access->stride[axis],
                     ew_format(unit, "%s_stride%d", owner, axis));
    add_offset(emitter, &sum, access->offset, ew_format(unit, "%s_start", owner));
    return sum.length ? ew_text(&sum) : "0";
}

const char *ew_element(ew_emitter *emitter, const ew_access *access, const char *const *index) {
    const char *position = ew_position(emitter, access, index);
    if (access->buffer)
        return ew_format(emitter->unit, "%s[%s]", ew_pointer(emitter, access->buffer), position);
    return ew_format(emitter->unit, "((%s)(%s))", ew_type(emitter, EW_I64), position);
}

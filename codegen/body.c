/* The scalar body: a stage's values as statements, in place or in a function of their own. */
#include "codegen/emitter.h"

#include <string.h>

/* A longer expression is given a name, to keep lines readable. */
enum { MAX_INLINE = 60 };

struct ew_function {
    const char *name;
    ew_strings parameters; /* of the kernel, passed on */
    ew_scalars leaves;
    int root_count;
};

static bool is_leaf(const ew_emitter *emitter, const ew_scalar *scalar) {
    return scalar->kind == EW_SCALAR_LOAD || scalar->kind == EW_SCALAR_COORDINATE ||
           scalar->kind == EW_SCALAR_REDUCE || scalar->kind == EW_SCALAR_POSITION ||
           emitter->opaque[scalar->id];
}

/* How often computing `roots` uses each scalar. */
static int *count_uses(ew_emitter *emitter, ew_scalars roots) {
    const ew_stage *stage = emitter->stage;
    int *uses = EW_NEW(emitter->unit, int, stage->scalars.count);
    EW_EACH (root, roots)
        uses[(*root)->id]++;
    for (int id = stage->scalars.count - 1; id >= 0; id--) {
        const ew_scalar *scalar = stage->scalars.items[id];
        for (int i = 0; uses[id] && !is_leaf(emitter, scalar) && i < scalar->operand_count; i++)
            uses[scalar->operands[i]->id]++;
    }
    return uses;
}

ew_scalars ew_leaves(ew_emitter *emitter, ew_scalars roots) {
    const int *uses = count_uses(emitter, roots);
    ew_scalars leaves = {0};
    EW_EACH (scalar, emitter->stage->scalars)
        if (uses[(*scalar)->id] && is_leaf(emitter, *scalar))
            EW_PUSH(emitter->unit, leaves, *scalar);
    return leaves;
}

ew_scalars ew_stored_values(ew_emitter *emitter) {
    ew_scalars values = {0};
    EW_EACH (store, emitter->stage->stores)
        EW_PUSH(emitter->unit, values, store->value);
    return values;
}

const char *ew_spell_applied(ew_emitter *emitter, ew_op op, ew_dtype dtype, const char *a,
                             const char *b) {
    ew_op_types types;
    ew_resolve_op(op, (ew_operand_type[]){{dtype, false}, {dtype, false}}, &types);
    return ew_spell_op(emitter->listing->prelude, op, &types, (ew_expression[]){{a, 0}, {b, 0}})
        .text;
}

static ew_expression spell(ew_emitter *emitter, const ew_scalar *scalar,
                           const ew_expression *known) {
    ew_unit *unit = emitter->unit;
    ew_prelude *prelude = emitter->listing->prelude;
    if (is_leaf(emitter, scalar))
        return (ew_expression){emitter->provided[scalar->id], 0};
    if (scalar->kind == EW_SCALAR_NUMBER)
        return ew_argument(emitter, scalar, scalar->dtype);
    ew_op_types types = {.result = scalar->dtype};
    ew_expression operands[EW_MAX_ARITY] = {0};
    for (int i = 0; i < scalar->operand_count; i++) {
        types.operands[i] = scalar->operands[i]->dtype;
        operands[i] = known[scalar->operands[i]->id];
    }
    if (scalar->kind == EW_SCALAR_OP)
        return ew_spell_op(prelude, scalar->op, &types, operands);
    const char *memory = ew_pointer(emitter, scalar->access->buffer);
    if (scalar->kind == EW_SCALAR_GATHER)
        return (ew_expression){ew_format(unit, "%s[%s]", memory, operands[0].text), 0};
    const char *check =
        ew_need(prelude, types.operands[0] == EW_U64 ? "index" : "signed_index", EW_I64);
    return (ew_expression){ew_format(unit, "%s(%s, %s, %s)", check, operands[0].text,
                                     ew_argument(emitter, scalar, EW_I64).text, memory),
                           0};
}

void ew_note_origin(ew_emitter *emitter, const ew_scalar *scalar) {
    if (emitter->listing->annotate)
        EW_PUSH(emitter->unit, emitter->origins, {emitter->body.length, scalar->span});
}

static const char *write_variable(ew_emitter *emitter, const ew_scalar *scalar, const char *value) {
    const char *name = ew_scalar_name(emitter, scalar);
    ew_note_origin(emitter, scalar);
    ew_line(&emitter->body, "const %s %s = %s;", ew_type(emitter, scalar->dtype), name, value);
    return name;
}

const char **ew_write_values(ew_emitter *emitter, ew_scalars roots) {
    const ew_stage *stage = emitter->stage;
    const int *uses = count_uses(emitter, roots);
    ew_expression *known = EW_NEW(emitter->unit, ew_expression, stage->scalars.count);
    for (int id = 0; id < stage->scalars.count; id++) {
        const ew_scalar *scalar = stage->scalars.items[id];
        if (!uses[id])
            continue;
        known[id] = spell(emitter, scalar, known);
        bool computed = !is_leaf(emitter, scalar) && scalar->kind != EW_SCALAR_NUMBER;
        bool only_root = roots.count == 1 && roots.items[0] == scalar;
        /* An index is checked even where a choice discards what it selects. */
        bool alone = uses[id] > 1 || scalar->name || scalar->kind == EW_SCALAR_INDEX ||
                     strlen(known[id].text) > MAX_INLINE;
        if (computed && (emitter->listing->annotate || (alone && !only_root)))
            known[id] =
                ew_spell_variable(emitter->listing->prelude,
                                  write_variable(emitter, scalar, known[id].text), known[id]);
    }
    const char **texts = EW_NEW(emitter->unit, const char *, roots.count);
    for (int i = 0; i < roots.count; i++)
        texts[i] = known[roots.items[i]->id].text;
    return texts;
}

/* An emitter for a function beside the kernel. It has the kernel's parameters, under the same
 * names, but for the pointers that only the schedule follows. */
static ew_emitter function_scope(ew_emitter *emitter) {
    ew_unit *unit = emitter->unit;
    ew_emitter inner = *emitter;
    inner.names = (ew_map){0};
    inner.origins = (ew_line_origins){0};
    inner.body = (ew_writer){.unit = unit, .depth = 1};
    inner.provided = EW_NEW(unit, const char *, emitter->stage->scalars.count);
    inner.kernel.parameters = (ew_parameters){0};
    EW_EACH (parameter, emitter->kernel.parameters) {
        bool passed = !parameter->buffer;
        EW_EACH (scalar, emitter->stage->scalars)
            passed |= (*scalar)->kind != EW_SCALAR_LOAD && (*scalar)->access &&
                      (*scalar)->access->buffer == parameter->buffer;
        if (passed) {
            ew_unique_name(unit, &inner.names, parameter->name);
            EW_PUSH(unit, inner.kernel.parameters, *parameter);
        }
    }
    return inner;
}

/* Writes the function's body, and returns the declarations of its leaves and results. */
static ew_strings write_function(ew_emitter *inner, ew_scalars leaves, ew_scalars roots) {
    ew_unit *unit = inner->unit;
    ew_strings declarations = {0};
    EW_EACH (leaf, leaves) {
        const char *name = ew_fresh_name(inner, ew_scalar_stem(*leaf));
        inner->provided[(*leaf)->id] = name;
        EW_PUSH(unit, declarations, ew_format(unit, "%s %s", ew_type(inner, (*leaf)->dtype), name));
    }
    const char **values = ew_write_values(inner, roots);
    if (roots.count == 1)
        ew_line(&inner->body, "return %s;", values[0]);
    for (int i = 0; roots.count > 1 && i < roots.count; i++) {
        const char *stem = roots.items[i]->name;
        const char *name = ew_fresh_name(inner, stem ? ew_format(unit, "%s_out", stem)
                                                     : ew_format(unit, "out%d", i));
        EW_PUSH(unit, declarations,
                ew_format(unit, "%s *%s", ew_type(inner, roots.items[i]->dtype), name));
        ew_line(&inner->body, "*%s = %s;", name, values[i]);
    }
    return declarations;
}

const ew_function *ew_define_function(ew_emitter *emitter, const char *suffix, ew_scalars roots) {
    ew_unit *unit = emitter->unit;
    ew_listing *listing = emitter->listing;
    ew_function function = {.leaves = ew_leaves(emitter, roots), .root_count = roots.count};
    ew_emitter inner = function_scope(emitter);
    ew_strings own = write_function(&inner, function.leaves, roots), declarations = {0};
    ew_parameters passed = ew_used_parameters(&inner);
    EW_EACH (parameter, passed) {
        EW_PUSH(unit, function.parameters, parameter->name);
        EW_PUSH(unit, declarations, ew_parameter_text(unit, parameter));
    }
    EW_EACH (declaration, own)
        EW_PUSH(unit, declarations, *declaration);

    /* The variants of one stage share their function. */
    const char *type = roots.count == 1 ? ew_type(emitter, roots.items[0]->dtype) : "void";
    const char *key =
        ew_format(unit, "%s(%s)%s", type, ew_join(unit, declarations, ","), ew_text(&inner.body));
    function.name = ew_map_get(&listing->shared, key, strlen(key));
    if (!function.name || ew_map_get(&emitter->names, function.name, strlen(function.name))) {
        function.name = ew_file_scope_name(emitter, suffix);
        *ew_map_slot(unit, &listing->shared, key, strlen(key)) = (void *)function.name;
        const char *qualifiers = ew_is_cuda(listing) ? "static __device__ __forceinline__"
                                 : listing->dialect == EW_DIALECT_C
                                     ? "static inline"
                                     : "static inline __attribute__((always_inline))";
        ew_append_function(listing, ew_format(unit, "%s %s %s", qualifiers, type, function.name),
                           declarations, &inner.body, inner.origins);
    }
    return ew_duplicate(unit, &function, sizeof function);
}

void ew_write_call(ew_emitter *emitter, const ew_function *function, const char *const *targets) {
    ew_unit *unit = emitter->unit;
    ew_strings arguments = {0};
    EW_EACH (name, function->parameters)
        EW_PUSH(unit, arguments, *name);
    EW_EACH (leaf, function->leaves)
        EW_PUSH(unit, arguments, emitter->provided[(*leaf)->id]);
    for (int i = 0; function->root_count > 1 && i < function->root_count; i++)
        EW_PUSH(unit, arguments, ew_format(unit, "&%s", targets[i]));
    const char *head = function->root_count > 1
                           ? function->name
                           : ew_format(unit, "%s = %s", targets[0], function->name);
    ew_put_call(&emitter->body, head, arguments, ";\n");
}

void ew_provide_loads(ew_emitter *emitter, ew_scalars leaves, const char *const *index) {
    EW_EACH (leaf, leaves)
        if ((*leaf)->access && !emitter->opaque[(*leaf)->id])
            emitter->provided[(*leaf)->id] = ew_element(emitter, (*leaf)->access, index);
}

void ew_write_element(ew_emitter *emitter, const char *const *index, const char *part) {
    ew_unit *unit = emitter->unit;
    const ew_stage *stage = emitter->stage;
    ew_scalars roots = ew_stored_values(emitter), leaves = ew_leaves(emitter, roots);
    const int *uses = count_uses(emitter, roots);
    ew_provide_loads(emitter, leaves, index);
    /* A store may overwrite what a later value reads. */
    EW_EACH (each, leaves) {
        const char **text = &emitter->provided[(*each)->id];
        if ((*each)->kind == EW_SCALAR_LOAD &&
            (roots.count > 1 || leaves.count > 3 || uses[(*each)->id] > 1 ||
             emitter->listing->annotate))
            *text = write_variable(emitter, *each, *text);
    }
    const char **values = ew_write_values(emitter, roots);
    for (int i = 0; i < roots.count; i++) {
        const ew_store *store = &stage->stores.items[i];
        const char *position = ew_position(emitter, store->access, index);
        if (stage->parts) {
            const char *offset =
                ew_is(unit, store->part_stride, 1)
                    ? part
                    : ew_format(unit, "%s * %s", part,
                                ew_size(emitter, store->part_stride, "part_stride"));
            position =
                strcmp(position, "0") ? ew_format(unit, "%s + %s", position, offset) : offset;
        }
        ew_line(&emitter->body, "%s[%s] = %s;", ew_pointer(emitter, store->access->buffer),
                position, values[i]);
    }
}

/* A costly function of one 8-bit value has only 256 answers. A block works them out into shared
 * memory, with the same code and so the same bits, and each element costs one look-up. */
#include "codegen/cuda/schedules.h"

enum { KEYS = 256, MIN_COST = 20, MAX_TABLES = 7 };

typedef struct {
    const ew_scalar *key; /* the one varying load that it depends on */
    bool impure;          /* it depends on more, or can raise a fault */
    int cost;
} dependence;

static dependence depends(const ew_scalar *scalar, const dependence *known) {
    if (scalar->kind == EW_SCALAR_LOAD && (scalar->dtype == EW_U8 || scalar->dtype == EW_I8) &&
        scalar->axes)
        return (dependence){.key = scalar};
    dependence all = {.impure = scalar->kind == EW_SCALAR_INDEX ||
                                (!scalar->operand_count && scalar->axes)};
    for (int i = 0; i < scalar->operand_count; i++) {
        const dependence *operand = &known[scalar->operands[i]->id];
        all.impure |= operand->impure || (all.key && operand->key && all.key != operand->key);
        all.key = all.key ? all.key : operand->key;
        all.cost += operand->key ? operand->cost : 0;
    }
    if (scalar->kind == EW_SCALAR_OP)
        all.cost += ew_op_cost(scalar->op, scalar->operands[0]->dtype);
    if (scalar->kind == EW_SCALAR_GATHER || all.cost > MIN_COST)
        all.cost = MIN_COST;
    return all;
}

/* The costly values that are as near to the stores as depending on one key allows. */
static ew_tables find_tables(ew_emitter *emitter) {
    const ew_stage *stage = emitter->stage;
    dependence *known = EW_NEW(emitter->unit, dependence, stage->scalars.count);
    bool *outermost = EW_NEW(emitter->unit, bool, stage->scalars.count);
    ew_tables tables = {0};
    EW_EACH (each, stage->scalars) {
        known[(*each)->id] = depends(*each, known);
        for (int i = 0; known[(*each)->id].impure && i < (*each)->operand_count; i++)
            outermost[(*each)->operands[i]->id] = true;
    }
    EW_EACH (store, stage->stores)
        outermost[store->value->id] = true;
    for (int id = 0; id < stage->scalars.count && tables.count < MAX_TABLES; id++)
        if (outermost[id] && known[id].key && !known[id].impure && known[id].cost >= MIN_COST)
            EW_PUSH(emitter->unit, tables, {stage->scalars.items[id], known[id].key, NULL, -1});
    return tables;
}

/* Declares the first table, and has later ones share its words if they can. */
static void declare_table(ew_emitter *emitter, ew_table *first, const ew_table *end) {
    ew_dtype dtype = first->value->dtype;
    first->name = ew_fresh_name(emitter, "answers");
    int bytes = 1;
    for (ew_table *other = first + 1; ew_dtype_size(dtype) == 1 && other < end; other++)
        if (other->key == first->key && ew_dtype_size(other->value->dtype) == 1 && bytes < 4) {
            other->name = first->name;
            other->byte = bytes++;
            first->byte = 0;
        }
    dtype = bytes > 1 ? EW_U32 : dtype;
    ew_line(&emitter->body, "__shared__ %s %s[%d];", ew_type(emitter, dtype), first->name, KEYS);
    emitter->kernel.shared_bytes += KEYS * (int)ew_dtype_size(dtype);
}

ew_tables ew_write_tables(ew_emitter *emitter) {
    ew_unit *unit = emitter->unit;
    ew_tables tables = find_tables(emitter);
    ew_scalars values = {0};
    const char **targets = EW_NEW(unit, const char *, tables.count);
    if (!tables.count)
        return tables;
    EW_EACH (table, tables) {
        if (!table->name)
            declare_table(emitter, table, tables.items + tables.count);
        targets[values.count] = table->byte < 0 ? ew_format(unit, "%s[i]", table->name)
                                                : ew_format(unit, "((%s *)&%s[i])[%d]",
                                                            ew_type(emitter, table->value->dtype),
                                                            table->name, table->byte);
        EW_PUSH(unit, values, table->value);
    }
    ew_provide_loads(emitter, ew_leaves(emitter, values), NULL);
    EW_EACH (table, tables)
        emitter->provided[table->key->id] =
            ew_format(unit, "(%s)i", ew_type(emitter, table->key->dtype));
    const ew_function *function = ew_define_function(emitter, "answer", values);
    ew_put_comment(&emitter->body, "An 8-bit input has 256 answers: work each out once.");
    ew_open(&emitter->body, "for (int i = threadIdx.x; i < %d; i += %d)", KEYS,
            ew_block_threads(emitter));
    ew_write_call(emitter, function, targets);
    ew_close(&emitter->body);
    ew_line(&emitter->body, "__syncthreads();");
    EW_EACH (table, tables)
        emitter->opaque[table->value->id] = true;
    return tables;
}

void ew_provide_tables(ew_emitter *emitter, ew_tables tables) {
    EW_EACH (table, tables) {
        const char *entry = ew_format(emitter->unit, "%s[%s%s]", table->name,
                                      table->key->dtype == EW_I8 ? "(unsigned char)" : "",
                                      emitter->provided[table->key->id]);
        if (table->byte >= 0)
            entry = ew_format(emitter->unit, "(%s)(%s >> %d)",
                              ew_type(emitter, table->value->dtype), entry, 8 * table->byte);
        emitter->provided[table->value->id] = entry;
    }
}

/* How a reduction starts and takes in one more value, on any target. */
#include "codegen/emitter.h"

#include <math.h>

ew_scalars ew_reductions(ew_emitter *emitter, int phase) {
    ew_scalars reductions = {0};
    EW_EACH (scalar, emitter->stage->scalars)
        if ((*scalar)->kind == EW_SCALAR_REDUCE && (*scalar)->phase == phase)
            EW_PUSH(emitter->unit, reductions, *scalar);
    return reductions;
}

ew_scalars ew_folded_values(ew_emitter *emitter, ew_scalars reductions) {
    ew_scalars values = {0};
    EW_EACH (reduction, reductions)
        for (int i = 0; i < (*reduction)->operand_count; i++)
            EW_PUSH(emitter->unit, values, (*reduction)->operands[i]);
    return values;
}

static ew_number extreme(ew_dtype dtype, bool highest) {
    char kind = ew_dtype_kind(dtype);
    double infinity = highest ? INFINITY : -INFINITY;
    if (kind == 'f' || kind == 'c')
        return (ew_number){kind == 'f' ? EW_WEAK_FLOAT : EW_WEAK_COMPLEX, 0, infinity, infinity};
    ew_number limit = {kind == 'b' ? EW_WEAK_BOOL : EW_WEAK_INT, .integer = 1};
    limit.integer <<= kind == 'b' ? 1 : 8 * ew_dtype_size(dtype) - (kind == 'i');
    limit.integer = highest ? limit.integer - 1 : kind == 'i' ? -limit.integer : 0;
    return limit;
}

const char *ew_identity(ew_emitter *emitter, const ew_scalar *reduction) {
    ew_op op = reduction->op;
    ew_number identity = {EW_WEAK_BOOL, .integer = op == EW_OP_MULTIPLY || op == EW_OP_LOGICAL_AND};
    if (op == EW_OP_MINIMUM || op == EW_OP_MAXIMUM)
        identity = extreme(reduction->dtype, op == EW_OP_MINIMUM);
    max_align_t element;
    ew_number_store(identity, reduction->dtype, &element);
    return ew_spell_element(emitter->listing->prelude, reduction->dtype, &element, false).text;
}

void ew_write_fold(ew_emitter *emitter, const ew_scalar *reduction, const char *total,
                   const char *total_place, const char *value, const char *place) {
    ew_writer *body = &emitter->body;
    ew_dtype dtype = reduction->dtype;
    ew_note_origin(emitter, reduction);
    if (reduction->operand_count == 1) {
        ew_line(body, "%s = %s;", total,
                ew_spell_applied(emitter, reduction->op, dtype, total, value));
        return;
    }
    ew_op beats = reduction->op == EW_OP_MINIMUM ? EW_OP_LESS : EW_OP_GREATER;
    const char *better = ew_spell_applied(emitter, beats, dtype, value, total);
    const char *tied = ew_spell_applied(emitter, EW_OP_EQUAL, dtype, value, total);
    const char *wins =
        ew_format(emitter->unit, "%s || (%s && %s < %s)", better, tied, place, total_place);
    if (ew_dtype_kind(dtype) == 'f' || ew_dtype_kind(dtype) == 'c') {
        const char *new_nan = ew_spell_applied(emitter, EW_OP_ISNAN, dtype, value, NULL);
        wins = ew_format(emitter->unit, "%s ? (%s) && %s < %s\n    : %s || %s",
                         ew_spell_applied(emitter, EW_OP_ISNAN, dtype, total, NULL), new_nan, place,
                         total_place, new_nan, wins);
    }
    ew_open(body, "if (%s)", wins);
    ew_line(body, "%s = %s;", total, value);
    ew_line(body, "%s = %s;", total_place, place);
    ew_close(body);
}

bool ew_is_float_sum(const ew_scalar *reduction) {
    char kind = ew_dtype_kind(reduction->dtype);
    return reduction->op == EW_OP_ADD && (kind == 'f' || kind == 'c');
}

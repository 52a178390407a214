/* Pools a team's totals pairwise, in an order that depends on nothing but the team's size. */
#include "codegen/cuda/team.h"

/* A shared array of `length`. Reductions take turns with it, so a second use waits for the first.
 */
static const char *scratch(ew_team *team, ew_dtype dtype, bool places, int length) {
    ew_emitter *emitter = team->emitter;
    const int key[] = {dtype, places};
    const char *name = ew_map_get(&team->scratch, key, sizeof key);
    if (name) {
        ew_line(&emitter->body, "__syncthreads();");
        return name;
    }
    name = ew_fresh_name(emitter, places ? "places" : "totals");
    *ew_map_slot(emitter->unit, &team->scratch, key, sizeof key) = (void *)name;
    ew_line(&emitter->body, "__shared__ %s %s[%d];", ew_type(emitter, dtype), name, length);
    emitter->kernel.shared_bytes += length * (int)ew_dtype_size(dtype);
    return name;
}

static ew_total shared_totals(ew_team *team, const ew_scalar *reduction, int length) {
    ew_total shared = {scratch(team, reduction->dtype, false, length), NULL};
    if (reduction->operand_count == 2)
        shared.place = scratch(team, EW_I64, true, length);
    return shared;
}

int ew_tree_bytes(const ew_stage *stage) {
    uint32_t seen = 0;
    size_t bytes = 0;
    bool places = false;
    EW_EACH (scalar, stage->scalars) {
        if ((*scalar)->kind != EW_SCALAR_REDUCE)
            continue;
        bytes += seen >> (*scalar)->dtype & 1 ? 0 : ew_dtype_size((*scalar)->dtype);
        seen |= 1U << (*scalar)->dtype;
        places |= (*scalar)->operand_count == 2;
    }
    return (int)(bytes + (places ? ew_dtype_size(EW_I64) : 0));
}

static ew_total at(ew_unit *unit, ew_total array, const char *index) {
    return (ew_total){ew_format(unit, "%s[%s]", array.value, index),
                      array.place ? ew_format(unit, "%s[%s]", array.place, index) : NULL};
}

static void assign(ew_writer *body, ew_total to, ew_total from) {
    ew_line(body, "%s = %s;", to.value, from.value);
    if (to.place)
        ew_line(body, "%s = %s;", to.place, from.place);
}

static void write_tree(ew_team *team, const ew_scalar *reduction, ew_total total) {
    ew_emitter *emitter = team->emitter;
    ew_unit *unit = emitter->unit;
    ew_writer *body = &emitter->body;
    ew_total shared = shared_totals(team, reduction, emitter->max_threads * team->results);
    const char *first = "0", *own = team->member, *step = "step";
    if (team->column) {
        first = team->results > 1
                    ? ew_format(unit, "lane * %d + %s", emitter->max_threads, team->column)
                    : team->column;
        own = ew_format(unit, "%s + %s * %s", first, team->member, team->columns);
        step = ew_format(unit, "step * %s", team->columns);
    }
    ew_total mine = at(unit, shared, own);
    ew_total other = at(unit, shared, ew_format(unit, "%s + %s", own, step));
    if (team->column)
        ew_open(body, "if (%s > 1)", team->size);
    ew_open_unrolled(emitter, "lane", team->results);
    assign(body, mine, total);
    ew_close_unrolled(emitter, team->results);
    ew_line(body, "__syncthreads();");
    ew_open(body, "for (%s step = %s / 2; step > 0; step /= 2)", emitter->index_type, team->size);
    ew_open(body, "if (%s < step)", team->member);
    ew_open_unrolled(emitter, "lane", team->results);
    ew_write_fold(emitter, reduction, mine.value, mine.place, other.value, other.place);
    ew_close_unrolled(emitter, team->results);
    ew_close(body);
    ew_line(body, "__syncthreads();");
    ew_close(body);
    ew_open_unrolled(emitter, "lane", team->results);
    assign(body, total, at(unit, shared, first));
    ew_close_unrolled(emitter, team->results);
    if (team->column)
        ew_close(body);
}

static const char *write_shuffle(ew_emitter *emitter, ew_dtype dtype, const char *value,
                                 const char *wish) {
    const char *name = ew_fresh_name(emitter, wish), *type = ew_type(emitter, dtype);
    const char *shuffle = "__shfl_xor_sync(0xffffffff,";
    if (ew_dtype_kind(dtype) == 'c')
        ew_line(&emitter->body, "const %s %s = {%s %s.re, step),\n    %s %s.im, step)};", type,
                name, shuffle, value, shuffle, value);
    else if (ew_dtype_size(dtype) < 4)
        ew_line(&emitter->body, "const %s %s = (%s)%s (int)%s, step);", type, name, type, shuffle,
                value);
    else
        ew_line(&emitter->body, "const %s %s = %s %s, step);", type, name, shuffle, value);
    return name;
}

static void write_butterfly(ew_team *team, const ew_scalar *reduction, ew_total total,
                            const char *members) {
    ew_emitter *emitter = team->emitter;
    ew_open(&emitter->body, "for (int step = 1; step < %s; step *= 2)", members);
    const char *value = write_shuffle(emitter, reduction->dtype, total.value, "other");
    const char *place =
        total.place ? write_shuffle(emitter, EW_I64, total.place, "other_place") : NULL;
    ew_write_fold(emitter, reduction, total.value, total.place, value, place);
    ew_close(&emitter->body);
}

/* A team is a power of two up to a warp, or a whole number of warps. */
static void write_shuffles(ew_team *team, const ew_scalar *reduction, ew_total total) {
    ew_emitter *emitter = team->emitter;
    ew_unit *unit = emitter->unit;
    ew_writer *body = &emitter->body;
    write_butterfly(team, reduction, total, ew_format(unit, "32 && step < %s", team->size));
    ew_total shared = shared_totals(team, reduction, EW_WARP);
    ew_open(body, "if (%s > 32)", team->size);
    ew_line(body, "const int lane = threadIdx.x %% 32, first = threadIdx.y * (blockDim.x / 32);");
    ew_open(body, "if (lane == 0)");
    assign(body, at(unit, shared, "first + threadIdx.x / 32"), total);
    ew_close(body);
    ew_line(body, "__syncthreads();");
    assign(body, total, (ew_total){ew_identity(emitter, reduction), EW_NO_PLACE});
    ew_open(body, "if (lane < %s / 32)", team->size);
    assign(body, total, at(unit, shared, "first + lane"));
    ew_close(body);
    write_butterfly(team, reduction, total, "32");
    ew_close(body);
}

void ew_write_pooling(ew_team *team, const ew_scalar *reduction, ew_total total) {
    if (team->size)
        (team->shuffles ? write_shuffles : write_tree)(team, reduction, total);
}

/* Writes a reduction's passes over each row, and its stores. */
#include "codegen/cuda/reducer.h"

static const char *times(ew_unit *unit, const char *text, int factor) {
    return factor == 1 ? text : ew_format(unit, "%s * %d", text, factor);
}

static void write_roles(ew_reducer *work) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    const ew_stage *stage = emitter->stage;
    const char *type = emitter->index_type;
    char along = work->team.columns ? 'y' : 'x', across = work->team.columns ? 'x' : 'y';
    work->length = ew_size(emitter, ew_reduced_count(unit, stage), stage->kept ? "length" : "n");
    work->team.member = ew_fresh_name(emitter, "member");
    work->team.size = ew_fresh_name(emitter, "team");
    work->start = ew_fresh_name(emitter, "start");
    ew_line(&emitter->body, "const %s %s = threadIdx.%c, %s = blockDim.%c;", type,
            work->team.member, along, work->team.size, along);
    if (work->simple) {
        if (stage->kept)
            ew_line(&emitter->body, "const %s row = blockIdx.x;", type);
        work->kept_at = "row";
    } else {
        const char *count = ew_size(emitter, ew_kept_count(unit, stage), "results");
        const char *own = ew_format(unit, "%s * blockDim.%c + threadIdx.%c",
                                    ew_as_index(emitter, "blockIdx.x"), across, across);
        work->active = ew_fresh_name(emitter, "active");
        work->kept_at = work->team.columns ? "column" : "row";
        ew_line(&emitter->body, "const %s task = %s;", type,
                work->team.results > 1
                    ? times(unit, ew_format(unit, "(%s)", own), work->team.results)
                    : own);
        ew_line(&emitter->body, "const bool %s = task < %s;", work->active, count);
        if (stage->kept)
            ew_line(&emitter->body, "const %s %s = %s;", type, work->kept_at,
                    ew_clamp_index(emitter, "task", count, work->team.results));
    }
    ew_split_index(emitter, work->kept_at, 0, stage->kept, work->index);
}

/* Where the current batch starts among the reduced elements. */
static const char *batch_start(const ew_reducer *work) {
    ew_unit *unit = work->emitter->unit;
    if (work->lanes.depth == 1)
        return work->start;
    return ew_format(unit, "%s + batch * %s", work->start,
                     times(unit, work->team.size, work->along));
}

/* Where lanes stand when the reduced position is `at`. Fills in every index. */
static ew_spot locate(const ew_reducer *work, const char *at, const char **index) {
    const ew_stage *stage = work->emitter->stage;
    for (int axis = 0; axis < stage->kept; axis++)
        index[axis] = work->index[axis];
    ew_split_index(work->emitter, at, stage->kept, stage->rank, index);
    return (ew_spot){work->team.columns ? work->kept_at : at, index};
}

/* Whether the batch at `start` is whole, and keeps its margins. */
static const char *is_inside(const ew_reducer *work, const char *start) {
    ew_unit *unit = work->emitter->unit;
    const ew_lanes *lanes = &work->lanes;
    return ew_format(unit, "%s%s + %d <= %s",
                     lanes->before ? ew_format(unit, "%s >= %d && ", start, lanes->before) : "",
                     start, work->along + lanes->after, work->length);
}

/* A branch among the wide loads would make each wait for the last. So a batch at a row's end first
 * loads one that is inside, and is put right afterwards. */
static void write_ragged_loads(ew_reducer *work, ew_windows windows) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    ew_lanes *lanes = &work->lanes;
    const char *index[2 * EW_MAX_RANK], *start = batch_start(work);
    const char *from = ew_fresh_name(emitter, "from"), *lane = ew_format(unit, "%s + lane", start);
    int first = ew_first_inside(lanes), least = first + work->along + lanes->after;
    ew_open(&emitter->body, "if (%s >= %d)", work->length, least);
    ew_open_unrolled(emitter, "batch", lanes->depth);
    ew_line(&emitter->body, "const %s %s = %s ? %s : %d;", emitter->index_type, from,
            is_inside(work, start), start, first);
    ew_load_windows(lanes, windows, locate(work, from, index));
    ew_close_unrolled(emitter, lanes->depth);
    ew_close(&emitter->body);
    ew_open_unrolled(emitter, "batch", lanes->depth);
    ew_open(&emitter->body, "if (!(%s) &&\n    (%s < %s || %s < %d))", is_inside(work, start),
            start, work->length, work->length, least);
    ew_load_singly(lanes, windows,
                   locate(work, ew_clamp_index(emitter, lane, work->length, 1), index));
    ew_close(&emitter->body);
    ew_close_unrolled(emitter, lanes->depth);
}

static void write_loads(ew_reducer *work, ew_scalars leaves) {
    ew_emitter *emitter = work->emitter;
    ew_lanes *lanes = &work->lanes;
    const char *index[2 * EW_MAX_RANK];
    if (work->simple) {
        locate(work, work->start, index);
        ew_provide_loads(emitter, leaves, index);
        return;
    }
    ew_windows windows = ew_declare_windows(lanes, leaves);
    ew_provide_lanes(lanes);
    if (windows.count && work->ragged) {
        write_ragged_loads(work, windows);
    } else if (windows.count) {
        const char *at = ew_clamp_index(emitter, batch_start(work), work->length, work->along);
        ew_open_unrolled(emitter, "batch", lanes->depth);
        ew_load_windows(lanes, windows, locate(work, at, index));
        ew_close_unrolled(emitter, lanes->depth);
    }
}

/* Parts take turns through the row, a team's worth of batches each. */
static void open_pass(ew_reducer *work) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    if (work->in_registers)
        return;
    const char *first = times(unit, work->team.member, work->along);
    const char *stride = times(unit, work->team.size, work->along * work->lanes.depth);
    if (emitter->stage->parts) {
        first = ew_format(unit, "blockIdx.y * %s + %s", stride, first);
        stride = ew_format(unit, "gridDim.y * %s", stride);
    }
    ew_open(&emitter->body, "for (%s %s = %s; %s < %s; %s += %s)", emitter->index_type, work->start,
            first, work->start, work->length, work->start, stride);
    EW_EACH (window, work->lanes.loads)
        (*window)->declared = false;
}

static void close_pass(ew_reducer *work) {
    if (!work->in_registers)
        ew_close(&work->emitter->body);
}

/* Declares a variable for each of the thread's results, and returns the current one's text. */
static const char *declare_total(ew_reducer *work, ew_dtype dtype, const char *wish,
                                 const char *value) {
    ew_emitter *emitter = work->emitter;
    const char *name = ew_fresh_name(emitter, wish), *type = ew_type(emitter, dtype);
    if (work->team.results == 1) {
        ew_line(&emitter->body, "%s %s = %s;", type, name, value);
        return name;
    }
    ew_line(&emitter->body, "%s %s[%d];", type, name, work->team.results);
    ew_open_unrolled(emitter, "lane", work->team.results);
    ew_line(&emitter->body, "%s[lane] = %s;", name, value);
    ew_close_unrolled(emitter, work->team.results);
    return ew_format(emitter->unit, "%s[lane]", name);
}

static void write_compensated(ew_reducer *work, const ew_scalar *sum, const char *total,
                              const char *lost, const char *added) {
    ew_emitter *emitter = work->emitter;
    ew_open_unrolled(emitter, "lane", work->team.results);
    ew_line(&emitter->body, "%s(&%s, &%s, %s);",
            ew_need(emitter->listing->prelude, "add_compensated", sum->dtype), total, lost, added);
    ew_close_unrolled(emitter, work->team.results);
}

static void write_folds(ew_reducer *work, ew_scalars reductions, const ew_total *totals,
                        int phase) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    ew_scalars folded = ew_folded_values(emitter, reductions);
    const char **values = EW_NEW(unit, const char *, folded.count);
    ew_open_unrolled(emitter, "batch", work->lanes.depth);
    ew_open_unrolled(emitter, "lane", work->lanes.width);
    for (int i = 0; i < folded.count; i++) {
        values[i] = ew_fresh_name(emitter, "term");
        ew_line(&emitter->body, "%s %s;", ew_type(emitter, folded.items[i]->dtype), values[i]);
    }
    ew_write_call(emitter, ew_define_function(emitter, ew_format(unit, "term%d", phase), folded),
                  values);
    bool masked = work->in_registers || work->ragged || work->lanes.depth > 1;
    if (masked)
        ew_open(&emitter->body, "if (%s%s < %s)", batch_start(work), work->ragged ? " + lane" : "",
                work->length);
    for (int i = 0; i < reductions.count; values += reductions.items[i++]->operand_count)
        ew_write_fold(emitter, reductions.items[i], totals[i].value, totals[i].place, values[0],
                      totals[i].place ? values[1] : NULL);
    if (masked)
        ew_close(&emitter->body);
    ew_close_unrolled(emitter, work->lanes.width);
    ew_close_unrolled(emitter, work->lanes.depth);
}

static void write_phase(ew_reducer *work, int phase) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    ew_scalars reductions = ew_reductions(emitter, phase);
    ew_total *totals = EW_NEW(unit, ew_total, reductions.count);
    const char **lost = EW_NEW(unit, const char *, reductions.count);
    for (int i = 0; i < reductions.count; i++) {
        const ew_scalar *reduction = reductions.items[i];
        const char *identity = ew_identity(emitter, reduction);
        totals[i].value =
            declare_total(work, reduction->dtype, ew_scalar_stem(reduction), identity);
        if (reduction->operand_count == 2)
            totals[i].place = declare_total(work, EW_I64, "place", EW_NO_PLACE);
        if (ew_is_float_sum(reduction) && !work->in_registers)
            lost[i] = declare_total(work, reduction->dtype, "lost", identity);
    }
    open_pass(work);
    write_loads(work, ew_leaves(emitter, ew_folded_values(emitter, reductions)));
    ew_total *running = ew_duplicate(unit, totals, (size_t)reductions.count * sizeof *totals);
    for (int i = 0; i < reductions.count; i++)
        if (lost[i])
            running[i].value = declare_total(work, reductions.items[i]->dtype, "subtotal",
                                             ew_identity(emitter, reductions.items[i]));
    write_folds(work, reductions, running, phase);
    for (int i = 0; i < reductions.count; i++)
        if (lost[i])
            write_compensated(work, reductions.items[i], totals[i].value, lost[i],
                              running[i].value);
    close_pass(work);
    for (int i = 0; i < reductions.count; i++) {
        ew_write_pooling(&work->team, reductions.items[i], totals[i]);
        emitter->provided[reductions.items[i]->id] = totals[i].value;
        EW_EACH (user, emitter->stage->scalars)
            if ((*user)->kind == EW_SCALAR_POSITION && (*user)->operands[0] == reductions.items[i])
                emitter->provided[(*user)->id] = totals[i].place;
    }
}

static void write_element_stores(ew_reducer *work) {
    ew_emitter *emitter = work->emitter;
    ew_scalars stored = ew_stored_values(emitter);
    const char *index[2 * EW_MAX_RANK];
    ew_spot at = locate(work, batch_start(work), index);
    open_pass(work);
    if (work->simple) {
        ew_write_element(emitter, index, NULL);
    } else {
        write_loads(work, ew_leaves(emitter, stored));
        ew_open_unrolled(emitter, "batch", work->lanes.depth);
        ew_open(&emitter->body, "if (%s && %s < %s)", work->active, batch_start(work),
                work->length);
        ew_store_lanes(&work->lanes, ew_define_function(emitter, "element", stored), at);
        ew_close(&emitter->body);
        ew_close_unrolled(emitter, work->lanes.depth);
    }
    close_pass(work);
}

static void write_result_stores(ew_reducer *work) {
    ew_emitter *emitter = work->emitter;
    ew_scalars stored = ew_stored_values(emitter);
    ew_spot at = {work->kept_at, work->index};
    ew_open(&emitter->body, "if (%s == 0%s%s)", work->team.member, work->active ? " && " : "",
            work->active ? work->active : "");
    if (work->team.results > 1) {
        const char **inner = &work->index[emitter->stage->kept - 1];
        *inner = ew_format(emitter->unit, "%s + lane", *inner);
    }
    if (work->team.results > 1 && !emitter->stage->parts) {
        ew_provide_loads(emitter, ew_leaves(emitter, stored), work->index);
        ew_window_stores(&work->lanes);
        ew_store_lanes(&work->lanes, ew_define_function(emitter, "result", stored), at);
    } else {
        ew_open_unrolled(emitter, "lane", work->team.results);
        ew_write_element(emitter, work->index, ew_as_index(emitter, "blockIdx.y"));
        ew_close_unrolled(emitter, work->team.results);
    }
    ew_close(&emitter->body);
}

static void describe(const ew_reducer *work) {
    ew_kernel *kernel = &work->emitter->kernel;
    kernel->schedule = work->simple ? "Simple" : work->team.columns ? "Columns" : "Rows";
    kernel->reason = ew_format(
        work->emitter->unit, "%s%s",
        work->simple
            ? "a block for each result, which pools its threads' totals in a shared-memory tree."
        : work->team.columns
            ? "neighbouring threads take neighbouring results, and pool down the block."
        : work->in_registers ? "a team of threads holds each row in registers, and reads it once."
                             : "a team of threads strides through each row, and pools by shuffles.",
        work->emitter->stage->parts
            ? " Each blockIdx.y takes a part, for the next kernel to finish."
            : "");
}

const ew_sym *ew_schedule_reduction(ew_emitter *emitter, ew_trust trust, bool in_registers) {
    const ew_stage *stage = emitter->stage;
    ew_reducer work;
    if (!ew_shape_reducer(&work, emitter, trust, in_registers))
        return NULL;
    write_roles(&work);
    if (in_registers)
        ew_line(&emitter->body, "const %s %s = %s;", emitter->index_type, work.start,
                times(emitter->unit, work.team.member, work.along));
    for (int phase = 1; phase <= stage->phases; phase++)
        write_phase(&work, phase);
    (ew_stores_every_element(stage) ? write_element_stores : write_result_stores)(&work);
    describe(&work);
    return work.lanes.guard;
}

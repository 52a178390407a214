/* The simple CPU schedule: a loop for each axis. A task is one index of the outermost kept axis, in
 * one part. */
#include "codegen/cpu/loops.h"

enum { RUN = 16 }; /* this many terms of a float sum are added in a row, and such runs pairwise */

static void open_axes(ew_loops *loops, int first, int last) {
    for (int axis = first; axis < last; axis++) {
        loops->index[axis] = ew_axis_variable(loops, "i", axis);
        ew_open_loop(loops, loops->index[axis], "0", ew_extent(loops->emitter, axis));
    }
}

static void close_axes(ew_loops *loops, int first, int last) {
    for (int axis = first; axis < last; axis++) {
        loops->index[axis] = NULL;
        ew_close(loops->out);
    }
}

/* Parts divide the outermost reduced axis. */
static void open_reduced_axes(ew_loops *loops) {
    const ew_stage *stage = loops->stage;
    int axis = stage->kept;
    if (loops->part) {
        const char *first, *last;
        ew_write_part_range(loops,
                            axis < stage->rank ? stage->extent[axis] : ew_sym_int(loops->unit, 1),
                            &first, &last);
        const char *variable = ew_axis_variable(loops, "i", axis);
        ew_open_loop(loops, variable, first, last);
        loops->index[axis++] = variable;
    }
    open_axes(loops, axis, stage->rank);
}

static void close_reduced_axes(ew_loops *loops) {
    const ew_stage *stage = loops->stage;
    close_axes(loops, stage->kept, stage->rank + (loops->part && stage->kept == stage->rank));
}

static const char *declare_operand(ew_loops *loops, ew_dtype dtype, const char *wish,
                                   const char *value) {
    const char *name = ew_fresh_name(loops->emitter, wish);
    ew_line(loops->out, "const %s %s = %s;", ew_type(loops->emitter, dtype), name, value);
    return name;
}

static void write_terms(ew_loops *loops, ew_scalars reductions) {
    ew_emitter *emitter = loops->emitter;
    ew_scalars roots = ew_folded_values(loops->emitter, reductions),
               leaves = ew_leaves(emitter, roots);
    EW_EACH (leaf, leaves)
        emitter->provided[(*leaf)->id] = ew_leaf_value(loops, *leaf, loops->index, "");
    const char **values = ew_write_values(emitter, roots);
    EW_EACH (item, reductions) {
        const ew_scalar *reduction = *item;
        ew_total term = {.value = declare_operand(loops, reduction->dtype, "term", *values++)};
        if (reduction->operand_count > 1)
            term.place = declare_operand(loops, EW_I64, "term_place", *values++);
        ew_write_folds(loops, reduction, loops->totals[reduction->id], term, NULL);
    }
}

static void write_pass(ew_loops *loops, int phase) {
    ew_unit *unit = loops->unit;
    ew_scalars reductions = ew_reductions(loops->emitter, phase), sums = {0};
    const ew_sym *terms = ew_reduced_count(unit, loops->stage);
    bool one_run = terms->kind == EW_SYM_CONSTANT && ew_within(unit, terms, 0, RUN);
    EW_EACH (reduction, reductions) {
        bool levels = ew_is_float_sum(*reduction) && !one_run;
        ew_declare_total(loops, *reduction, levels, 0, NULL);
        if (levels)
            EW_PUSH(unit, sums, *reduction);
    }
    const char *count = sums.count ? ew_fresh_name(loops->emitter, "terms") : "";
    const char *runs = ew_format(unit, "%s / %d", count, RUN);
    if (sums.count)
        ew_line(loops->out, "long long %s = 0;", count);

    open_reduced_axes(loops);
    write_terms(loops, reductions);
    if (sums.count) {
        ew_line(loops->out, "/* Add the runs of %d terms pairwise, to keep the error small. */",
                RUN);
        ew_open(loops->out, "if (++%s %% %d == 0)", count, RUN);
        EW_EACH (sum, sums) {
            const char *total = loops->totals[(*sum)->id].value;
            ew_write_carry(loops, *sum, total, runs, NULL);
            ew_line(loops->out, "%s = %s;", total, ew_identity(loops->emitter, *sum));
        }
        ew_close(loops->out);
    }
    close_reduced_axes(loops);
    EW_EACH (sum, sums)
        ew_write_collect(loops, *sum, runs, NULL);
}

/* Opens the loop over tasks. Returns how many axes that covers: axis 0 if it is kept and a launch
 * can count that high, or else none. */
static int open_tasks(ew_loops *loops) {
    const ew_stage *stage = loops->stage;
    ew_unit *unit = loops->unit;
    bool by_row = stage->kept && !ew_within(unit, stage->extent[0], INT32_MAX, INT64_MAX);
    const ew_sym *tasks = by_row ? stage->extent[0] : ew_sym_int(unit, 1);
    loops->emitter->kernel.grid[0] = stage->parts ? ew_mul(unit, tasks, stage->parts) : tasks;
    const char *row = by_row ? ew_axis_variable(loops, "i", 0) : NULL;
    const char *task = row && !stage->parts ? row : "task";
    ew_open_loop(loops, task, "first", "last");
    loops->index[0] = row;
    loops->part = stage->parts ? task : NULL;
    if (row && stage->parts) {
        const char *rows = ew_extent(loops->emitter, 0);
        ew_declare_size(loops, row, ew_format(unit, "%s %% %s", task, rows));
        loops->part = ew_declare_size(loops, "part", ew_format(unit, "%s / %s", task, rows));
    }
    return by_row;
}

void ew_write_simple_loops(ew_loops *loops) {
    const ew_stage *stage = loops->stage;
    loops->emitter->kernel.schedule = "plain loops";
    loops->emitter->kernel.reason = "one for each axis";
    int covered = open_tasks(loops);
    open_axes(loops, covered, stage->kept);
    for (int phase = 1; phase <= stage->phases; phase++)
        write_pass(loops, phase);
    ew_stores along = ew_select_stores(loops, true), others = ew_select_stores(loops, false);
    if (along.count) {
        open_axes(loops, stage->kept, stage->rank);
        ew_write_stores(loops, along, "");
        close_axes(loops, stage->kept, stage->rank);
    }
    if (others.count)
        ew_write_stores(loops, others, "");
    close_axes(loops, covered, stage->kept);
    ew_close(loops->out);
}

/* The tuned CPU schedule. A task is one tile of the kept axes, in one part, and each pass of a
 * reduction walks the tiles of the reduced axes.
 *
 * A tile's terms are folded in halves, and the tiles' sums pairwise, so the order depends on shapes
 * and strides alone. */
#include "codegen/cpu/tile.h"

static const ew_sym *tiles_along(ew_loops *loops, const ew_tile *tile, int axis) {
    return ew_has_axis(tile->whole, axis)
               ? ew_sym_int(loops->unit, 1)
               : ew_ceil_div(loops->unit, loops->stage->extent[axis], tile->step[axis]);
}

static const ew_sym *tile_count(ew_loops *loops, const ew_tile *tile, int first, int last) {
    const ew_sym *count = ew_sym_int(loops->unit, 1);
    for (int axis = first; axis < last; axis++)
        count = ew_mul(loops->unit, count, tiles_along(loops, tile, axis));
    return count;
}

static const char *axis_size(ew_loops *loops, const ew_sym *size, const char *prefix, int axis) {
    return ew_size(loops->emitter, size, ew_format(loops->unit, "%s%d", prefix, axis));
}

/* Declares where tile `number` of axes [first, last) starts, and how far it extends. */
static void write_corner(ew_loops *loops, ew_tile *tile, const char *number, int first, int last) {
    ew_unit *unit = loops->unit;
    for (int axis = last - 1; axis >= first; axis--) {
        const char *step = axis_size(loops, tile->step[axis], "step", axis), *start = number;
        tile->count[axis] = step;
        if (ew_has_axis(tile->whole, axis))
            continue;
        if (axis > first) {
            const char *tiles = axis_size(loops, tiles_along(loops, tile, axis), "tiles", axis);
            start = ew_format(unit, "%s %% %s", number, tiles);
            number = ew_format(unit, "%s / %s", number, tiles);
        }
        bool extends = ew_has_axis(tile->kept | tile->reduced, axis);
        start = extends ? ew_format(unit, "%s * %s", start, step) : start;
        loops->index[axis] = ew_declare_size(loops, ew_axis_variable(loops, "i", axis), start);
        if (extends) {
            const char *rest =
                ew_format(unit, "%s - %s", ew_extent(loops->emitter, axis), loops->index[axis]);
            tile->count[axis] = ew_declare_size(loops, ew_axis_variable(loops, "count", axis),
                                                ew_smaller(loops, rest, step));
        }
    }
}

static void open_reduced_tiles(ew_loops *loops, ew_tile *tile) {
    const ew_stage *stage = loops->stage;
    const ew_sym *tiles = tile_count(loops, tile, stage->kept, stage->rank);
    const char *number = ew_loop_variable(loops, "tile"), *first = "0", *last;
    if (loops->part)
        ew_write_part_range(loops, tiles, &first, &last);
    else
        last = ew_size(loops->emitter, tiles, "tiles");
    ew_open_loop(loops, number, first, last);
    write_corner(loops, tile, number, stage->kept, stage->rank);
}

static void close_reduced_tiles(ew_loops *loops) {
    for (int axis = loops->stage->kept; axis < loops->stage->rank; axis++)
        loops->index[axis] = NULL;
    ew_close(loops->out);
}

/* Folds `count` terms, from `upper` on, onto the first ones. */
static void write_fold_down(ew_loops *loops, const ew_scalar *reduction, ew_total terms,
                            const char *upper, const char *count) {
    ew_unit *unit = loops->unit;
    ew_total from = {.value = ew_format(unit, "(%s + %s)", terms.value, upper),
                     .place =
                         terms.place ? ew_format(unit, "(%s + %s)", terms.place, upper) : NULL};
    ew_write_folds(loops, reduction, terms, from, count);
}

/* Folds the upper half of some runs of `width` terms onto the lower, until one run is left. */
static void write_tree(ew_loops *loops, const ew_scalar *reduction, ew_total terms,
                       const char *runs, const char *width) {
    ew_unit *unit = loops->unit;
    const char *depth = ew_loop_variable(loops, "depth");
    ew_open(loops->out, "for (long long %s = %s; %s > 1; %s -= %s / 2)", depth, runs, depth, depth,
            depth);
    const char *upper = ew_declare_size(loops, ew_loop_variable(loops, "upper"),
                                        ew_format(unit, "(%s + 1) / 2 * %s", depth, width));
    write_fold_down(loops, reduction, terms, upper, ew_format(unit, "%s / 2 * %s", depth, width));
    ew_close(loops->out);
}

/* Folds a row's terms to one: first as whole vectors, the last filled up, then within a vector. */
static void write_row_tree(ew_loops *loops, const ew_scalar *reduction, ew_total terms,
                           const char *count) {
    ew_unit *unit = loops->unit;
    const char *vector = ew_format(unit, "%d", EW_VECTOR_LANES);
    const char *last =
        ew_declare_size(loops, ew_fresh_name(loops->emitter, "last_vector"),
                        ew_format(unit, "(%s - 1) / %s * %s", count, vector, vector));
    const char *at = ew_format(unit, "%s + lane", last);
    const char *spare = ew_format(unit, "(int)lane >= (int)(%s - %s)", count, last);
    ew_open_loop(loops, "lane", "0", vector);
    ew_line(loops->out, "%s[%s] = %s ? %s : %s[%s];", terms.value, at, spare,
            ew_identity(loops->emitter, reduction), terms.value, at);
    if (terms.place)
        ew_line(loops->out, "%s[%s] = %s ? %s : %s[%s];", terms.place, at, spare, EW_NO_PLACE,
                terms.place, at);
    ew_close(loops->out);
    write_tree(loops, reduction, terms, ew_format(unit, "%s / %s + 1", last, vector), vector);
    for (int half = EW_VECTOR_LANES / 2; half; half /= 2) {
        const char *text = ew_format(unit, "%d", half);
        write_fold_down(loops, reduction, terms, text, text);
    }
}

static void write_pass(ew_loops *loops, ew_tile *tile, int phase) {
    ew_scalars reductions = ew_reductions(loops->emitter, phase);
    ew_scalars operands = ew_folded_values(loops->emitter, reductions);
    const char *width = ew_lane_count(loops, tile, tile->kept);
    const char *folded = ew_fresh_name(loops->emitter, "folded");
    EW_EACH (reduction, reductions)
        ew_declare_total(loops, *reduction, ew_is_float_sum(*reduction), tile->kept_capacity,
                         width);
    ew_line(loops->out, "long long %s = 0;", folded);

    open_reduced_tiles(loops, tile);
    const char **lanes = EW_NEW(loops->unit, const char *, operands.count);
    for (int i = 0; i < operands.count; i++)
        lanes[i] = ew_declare_lanes(loops, tile, operands.items[i]->dtype, "terms");
    ew_write_lanes(loops, tile, tile->kept | tile->reduced, operands, lanes);
    ew_line(loops->out, "%s++;", folded);
    EW_EACH (item, reductions) {
        const ew_scalar *reduction = *item;
        ew_total terms = {.value = *lanes++};
        terms.place = reduction->operand_count > 1 ? *lanes++ : NULL;
        const char *depth = ew_lane_count(loops, tile, tile->reduced);
        if (tile->kept)
            write_tree(loops, reduction, terms, depth, width);
        else
            write_row_tree(loops, reduction, terms, depth);
        if (ew_is_float_sum(reduction))
            ew_write_carry(loops, reduction, terms.value, folded, width);
        else
            ew_write_folds(loops, reduction, loops->totals[reduction->id], terms, width);
    }
    close_reduced_tiles(loops);
    EW_EACH (reduction, reductions)
        if (ew_is_float_sum(*reduction))
            ew_write_collect(loops, *reduction, folded, width);
}

static void open_tasks(ew_loops *loops, ew_tile *tile) {
    const ew_stage *stage = loops->stage;
    ew_unit *unit = loops->unit;
    const ew_sym *tiles = tile_count(loops, tile, 0, stage->kept);
    const char *task = "task";
    loops->emitter->kernel.grid[0] = stage->parts ? ew_mul(unit, tiles, stage->parts) : tiles;
    ew_open_loop(loops, task, "first", "last");
    if (stage->parts) {
        const char *each = ew_size(loops->emitter, tiles, "tasks_in_part");
        loops->part = ew_declare_size(loops, "part", ew_format(unit, "%s / %s", task, each));
        task = ew_format(unit, "%s %% %s", task, each);
    }
    write_corner(loops, tile, task, 0, stage->kept);
}

void ew_write_tiled_loops(ew_loops *loops) {
    ew_tile tile = ew_choose_tile(loops->unit, loops->stage);
    loops->emitter->kernel.schedule = "tiles of lanes";
    loops->emitter->kernel.reason = tile.reason;
    open_tasks(loops, &tile);
    for (int phase = 1; phase <= loops->stage->phases; phase++)
        write_pass(loops, &tile, phase);
    ew_stores along = ew_select_stores(loops, true), others = ew_select_stores(loops, false);
    if (along.count) {
        open_reduced_tiles(loops, &tile);
        ew_write_lane_stores(loops, &tile, tile.kept | tile.reduced, along);
        close_reduced_tiles(loops);
    }
    if (others.count && tile.kept)
        ew_write_lane_stores(loops, &tile, tile.kept, others);
    else if (others.count)
        ew_write_stores(loops, others, "[0]");
    ew_close(loops->out);
}

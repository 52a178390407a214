/* The running totals of reductions on the CPU, and pairwise summation. */
#include "codegen/cpu/loops.h"

enum { LEVELS = 48 }; /* enough for more terms than a machine can add */

/* Returns the subscript for the statements up to close_lanes. */
static const char *open_lanes(ew_loops *loops, const char *width) {
    if (!width)
        return "";
    const char *lane = "lane";
    ew_line(loops->out, "#pragma GCC ivdep");
    ew_open_loop(loops, lane, "0", width);
    return ew_format(loops->unit, "[%s]", lane);
}

static void close_lanes(ew_loops *loops, const char *width) {
    if (width)
        ew_close(loops->out);
}

static void declare_filled(ew_loops *loops, ew_dtype dtype, const char *name, const char *value,
                           int capacity, const char *width) {
    const char *type = ew_type(loops->emitter, dtype);
    if (!width) {
        ew_line(loops->out, "%s %s = %s;", type, name, value);
        return;
    }
    ew_line(loops->out, "%s %s[%d];", type, name, capacity);
    const char *subscript = open_lanes(loops, width);
    ew_line(loops->out, "%s%s = %s;", name, subscript, value);
    close_lanes(loops, width);
}

void ew_declare_total(ew_loops *loops, const ew_scalar *reduction, bool levels, int capacity,
                      const char *width) {
    ew_emitter *emitter = loops->emitter;
    ew_unit *unit = loops->unit;
    ew_total *total = &loops->totals[reduction->id];
    total->value = ew_scalar_name(emitter, reduction);
    declare_filled(loops, reduction->dtype, total->value, ew_identity(emitter, reduction), capacity,
                   width);
    if (reduction->operand_count > 1) {
        total->place = ew_fresh_name(emitter, ew_format(unit, "%s_place", total->value));
        declare_filled(loops, EW_I64, total->place, EW_NO_PLACE, capacity, width);
    }
    if (levels) {
        total->levels = ew_fresh_name(emitter, ew_format(unit, "%s_levels", total->value));
        ew_line(loops->out, "%s %s[%d]%s;", ew_type(emitter, reduction->dtype), total->levels,
                LEVELS, width ? ew_format(unit, "[%d]", capacity) : "");
    }
}

static const char *subscripted(ew_loops *loops, const char *name, const char *subscript) {
    return ew_format(loops->unit, "%s%s", name, subscript);
}

static ew_total copy_lane(ew_loops *loops, const ew_scalar *reduction, ew_total lanes,
                          const char *stem) {
    ew_total copy = {.value = ew_loop_variable(loops, stem),
                     .place = ew_loop_variable(loops, ew_format(loops->unit, "%s_place", stem))};
    ew_line(loops->out, "%s %s = %s[lane];", ew_type(loops->emitter, reduction->dtype), copy.value,
            lanes.value);
    ew_line(loops->out, "long long %s = %s[lane];", copy.place, lanes.place);
    return copy;
}

void ew_write_folds(ew_loops *loops, const ew_scalar *reduction, ew_total into, ew_total from,
                    const char *width) {
    const char *at = open_lanes(loops, width);
    if (width && into.place) {
        /* The fold branches, which vectorises only if no branch touches memory. */
        ew_total best = copy_lane(loops, reduction, into, "best");
        ew_total rival = copy_lane(loops, reduction, from, "rival");
        ew_write_fold(loops->emitter, reduction, best.value, best.place, rival.value, rival.place);
        ew_line(loops->out, "%s[lane] = %s;", into.value, best.value);
        ew_line(loops->out, "%s[lane] = %s;", into.place, best.place);
    } else {
        ew_write_fold(loops->emitter, reduction, subscripted(loops, into.value, at), into.place,
                      subscripted(loops, from.value, at), from.place);
    }
    close_lanes(loops, width);
}

static ew_total at_level(ew_loops *loops, const ew_scalar *reduction, const char *level) {
    return (ew_total){
        .value = ew_format(loops->unit, "%s[%s]", loops->totals[reduction->id].levels, level)};
}

void ew_write_carry(ew_loops *loops, const ew_scalar *reduction, const char *term,
                    const char *count, const char *width) {
    const char *level = ew_fresh_name(loops->emitter, "level");
    ew_total held = at_level(loops, reduction, level);
    ew_line(loops->out, "int %s = 0;", level);
    ew_open(loops->out, "for (; (%s >> %s) %% 2 == 0; %s++)", count, level, level);
    ew_write_folds(loops, reduction, (ew_total){.value = term}, held, width);
    ew_close(loops->out);
    const char *at = open_lanes(loops, width);
    ew_line(loops->out, "%s%s = %s%s;", held.value, at, term, at);
    close_lanes(loops, width);
}

void ew_write_collect(ew_loops *loops, const ew_scalar *reduction, const char *count,
                      const char *width) {
    const char *level = ew_loop_variable(loops, "rung");
    ew_open(loops->out, "for (int %s = 0; %s >> %s; %s++)", level, count, level, level);
    ew_open(loops->out, "if ((%s >> %s) %% 2)", count, level);
    ew_write_folds(loops, reduction, loops->totals[reduction->id],
                   at_level(loops, reduction, level), width);
    ew_close(loops->out);
    ew_close(loops->out);
}

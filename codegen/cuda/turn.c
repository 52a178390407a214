/* Writes the loads of a tile, and their way through shared memory. */
#include "codegen/cuda/sweeps.h"

static void write_loads(const ew_sweeps *work, ew_sweep *sweep) {
    const char *index[2 * EW_MAX_RANK];
    uint32_t axes = 0;
    if (!sweep->loads.count)
        return;
    EW_EACH (load, sweep->loads)
        axes |= (*load)->axes;
    ew_windows windows = ew_declare_windows(&sweep->lanes, sweep->loads);
    ew_open_sweep(work, sweep, axes);
    ew_load_windows(&sweep->lanes, windows, ew_locate_batch(work, sweep, true, index));
    ew_close(&work->emitter->body);
    ew_provide_lanes(&sweep->lanes);
}

/* The position of the current lane of `user` among these axes, taken in the order of `layout`. */
static const char *flatten(const ew_sweeps *work, const ew_sweep *layout, uint32_t axes,
                           const ew_sweep *user) {
    ew_unit *unit = work->emitter->unit;
    const char *sum = NULL;
    for (int i = 0, pitch = 1; i < work->emitter->stage->rank; i++) {
        int axis = layout->order[i];
        if (!(axes >> axis & 1) || !work->place[axis])
            continue;
        const char *term = ew_times(unit, work->place[axis], pitch);
        if (axis == user->order[0] && user->lanes.width > 1)
            term = ew_format(unit, "%s + %s", term, ew_times(unit, "lane", pitch));
        sum = sum ? ew_format(unit, "%s + %s", term, sum) : term;
        pitch *= work->tile->side[axis];
    }
    return sum ? sum : "0";
}

/* Rows follow each other in the order of computing, so that neighbouring threads there meet
 * different banks. If a thread has several lanes, each lane's rows stand together. */
static const char *subscripts(const ew_sweeps *work, const ew_sweep *reading,
                              const ew_sweep *user) {
    ew_unit *unit = work->emitter->unit;
    const char *row = flatten(work, work->computing, ~reading->row_axes, user);
    int width = work->computing->lanes.width;
    if (width > 1 && !(reading->row_axes >> work->computing->order[0] & 1))
        row = ew_format(unit, "%s(%s, %d, %d)",
                        ew_need(work->emitter->listing->prelude, "deal", EW_I32), row, width,
                        reading->rows / width);
    return ew_format(unit, "[%s][%s]", row, flatten(work, reading, reading->row_axes, user));
}

static const char *declare_shared(const ew_sweeps *work, const ew_sweep *reading,
                                  const ew_scalar *load) {
    ew_emitter *emitter = work->emitter;
    const char *name =
        ew_fresh_name(emitter, ew_format(emitter->unit, "%s_tile", ew_scalar_stem(load)));
    ew_line(&emitter->body, "__shared__ %s%s %s[%d][%d];",
            ew_dtype_size(load->dtype) < 4 ? "__align__(4) " : "", ew_type(emitter, load->dtype),
            name, reading->rows, ew_row_pitch(reading, load));
    emitter->kernel.shared_bytes += ew_shared_bytes(reading, load);
    return name;
}

/* Puts a sweep's loads into shared memory, and provides them from there. */
static void write_sharing(const ew_sweeps *work, const ew_sweep *reading) {
    ew_emitter *emitter = work->emitter;
    const char **names = EW_NEW(emitter->unit, const char *, reading->loads.count);
    for (int i = 0; i < reading->loads.count; i++)
        names[i] = declare_shared(work, reading, reading->loads.items[i]);
    const char *inside =
        ew_is_inside(work, reading, reading->busy, ew_overshot_axes(work, reading));
    ew_open_sweep(work, reading, UINT32_MAX);
    ew_open_if(emitter, inside);
    ew_open_unrolled(emitter, "lane", reading->lanes.width);
    for (int i = 0; i < reading->loads.count; i++) {
        const char **value = &emitter->provided[reading->loads.items[i]->id];
        ew_line(&emitter->body, "%s%s = %s;", names[i], subscripts(work, reading, reading), *value);
        *value =
            ew_format(emitter->unit, "%s%s", names[i], subscripts(work, reading, work->computing));
    }
    ew_close_unrolled(emitter, reading->lanes.width);
    ew_close_if(emitter, inside);
    ew_close(&emitter->body);
}

/* All of a thread's loads come first, so that they are in flight together. */
void ew_write_turn(ew_sweeps *work) {
    write_loads(work, work->computing);
    EW_EACH (reading, work->readings)
        write_loads(work, reading);
    EW_EACH (reading, work->readings)
        write_sharing(work, reading);
    ew_line(&work->emitter->body, "__syncthreads();");
}

/* Writes the code that fills and empties windows. */
#include "codegen/cuda/lanes.h"

#include <stdlib.h>

typedef struct {
    const char *along[2 * EW_MAX_RANK];
} indexes;

static const char *lane_counter(const ew_lanes *lanes) {
    return lanes->width > 1 ? "lane" : "0";
}

/* A flat access needs no division: its position is a multiple of the flat one. */
static indexes indexes_for(const ew_lanes *lanes, bool is_flat, const char *flat,
                           const char *const *outer) {
    indexes index = {0};
    for (int axis = 0; outer && axis < lanes->emitter->stage->rank; axis++)
        index.along[axis] = axis < lanes->first || axis >= lanes->last ? outer[axis] : NULL;
    ew_split_index(lanes->emitter, flat, is_flat ? lanes->last - 1 : lanes->first, lanes->last,
                   index.along);
    return index;
}

const char *ew_element_at(const ew_lanes *lanes, const ew_access *access, const char *flat,
                          const char *const *outer) {
    indexes index = indexes_for(lanes, ew_is_flat(lanes, access), flat, outer);
    return ew_element(lanes->emitter, access, index.along);
}

/* The indexes of one lane, in a batch that stays within its row or of a flat window. */
static indexes lane_indexes(const ew_lanes *lanes, const ew_window *window, const char *flat,
                            const char *const *outer) {
    indexes index = indexes_for(lanes, window->flat, flat, outer);
    const char **inner = &index.along[lanes->last - 1];
    if (lanes->width > 1)
        *inner = ew_format(lanes->emitter->unit, "%s + lane", *inner);
    return index;
}

static const char *registers(const ew_lanes *lanes, const ew_window *window) {
    return lanes->depth > 1 && !window->stored
               ? ew_format(lanes->emitter->unit, "%s[batch]", window->name)
               : window->name;
}

/* A member's element for the current lane. */
static const char *slot(const ew_lanes *lanes, const ew_window *window, const ew_member *member) {
    ew_unit *unit = lanes->emitter->unit;
    const char *name = registers(lanes, window), *lane = lane_counter(lanes);
    if (window->kind == EW_WINDOW_ONCE)
        return name;
    int step = abs(window->step);
    int start = member->shift + (window->step < 0 ? step * (lanes->width - 1) : 0);
    if (step > 1)
        lane = ew_format(unit, "%d * %s", step, lane);
    return start || window->step < 0
               ? ew_format(unit, "%s[%d %c %s]", name, start, window->step < 0 ? '-' : '+', lane)
               : ew_format(unit, "%s[%s]", name, lane);
}

static void declare(ew_lanes *lanes, ew_window *window) {
    ew_emitter *emitter = lanes->emitter;
    ew_unit *unit = emitter->unit;
    const ew_buffer *buffer = window->lowest->buffer;
    if (!window->name)
        window->name =
            ew_fresh_name(emitter, ew_format(unit, "%s_%s", buffer ? buffer->name : "at",
                                             window->kind == EW_WINDOW_ONCE ? "value" : "lanes"));
    int length = window->length;
    if (window->kind == EW_WINDOW_SHIFTED) /* it is written in whole words */
        length += -length & (4 / (int)ew_dtype_size(window->dtype) - 1);
    if (window->kind == EW_WINDOW_ALIGNED || window->kind == EW_WINDOW_SHIFTED)
        ew_print(&emitter->body, "__align__(%d) ",
                 window->kind == EW_WINDOW_ALIGNED ? window->vector : 4);
    ew_print(&emitter->body, "%s %s", ew_type(emitter, window->dtype), window->name);
    if (lanes->depth > 1 && !window->stored)
        ew_print(&emitter->body, "[%d]", lanes->depth);
    if (window->kind != EW_WINDOW_ONCE)
        ew_print(&emitter->body, "[%d]", length);
    ew_put(&emitter->body, ";\n");
    window->declared = true;
}

ew_windows ew_declare_windows(ew_lanes *lanes, ew_scalars leaves) {
    ew_unit *unit = lanes->emitter->unit;
    bool *needed = EW_NEW(unit, bool, lanes->emitter->stage->scalars.count);
    ew_windows fresh = {0};
    EW_EACH (leaf, leaves)
        needed[(*leaf)->id] = true;
    EW_EACH (window, lanes->loads)
        EW_EACH (member, (*window)->members)
            if (needed[member->item] && !(*window)->declared) {
                declare(lanes, *window);
                EW_PUSH(unit, fresh, *window);
            }
    return fresh;
}

static const char *offset_by(ew_unit *unit, const char *pointer, int elements) {
    return elements ? ew_format(unit, "%s %c %d", pointer, elements < 0 ? '-' : '+', abs(elements))
                    : pointer;
}

static void move_whole(ew_lanes *lanes, const ew_window *window, const char *flat,
                       const char *const *outer) {
    ew_emitter *emitter = lanes->emitter;
    ew_unit *unit = emitter->unit;
    ew_prelude *prelude = emitter->listing->prelude;
    const char *memory = ew_format(unit, "&%s", ew_element_at(lanes, window->lowest, flat, outer));
    const char *local = registers(lanes, window);
    int size = (int)ew_dtype_size(window->dtype);
    int start = window->step < 0 ? window->step * (lanes->width - 1) : 0;
    if (window->kind == EW_WINDOW_SHIFTED) {
        ew_line(&emitter->body, "%s(%s, %s, %d);", ew_need(prelude, "load_shifted", EW_U8), local,
                offset_by(unit, memory, start), window->length * size);
        return;
    }
    const char *move = ew_need(prelude, ew_format(unit, "move%d", window->vector), EW_U8);
    for (int at = 0; at < window->length; at += window->vector / size) {
        const char *here = offset_by(unit, local, at), *there = offset_by(unit, memory, start + at);
        ew_line(&emitter->body, "%s(%s, %s);", move, window->stored ? there : here,
                window->stored ? here : there);
    }
}

static void load_member(ew_lanes *lanes, const ew_window *window, const ew_member *member,
                        const indexes *index) {
    ew_note_origin(lanes->emitter, lanes->emitter->stage->scalars.items[member->item]);
    ew_line(&lanes->emitter->body, "%s = %s;", slot(lanes, window, member),
            ew_element(lanes->emitter, member->access, index->along));
}

/* Lanes that cross rows count their indexes up, so that a batch divides only once. */
static indexes start_counting(ew_lanes *lanes, int outermost, const char *flat,
                              const char *const *outer) {
    ew_emitter *emitter = lanes->emitter;
    indexes index = indexes_for(lanes, false, flat, outer);
    for (int axis = outermost; axis < lanes->last; axis++) {
        const char *name = ew_fresh_name(emitter, ew_format(emitter->unit, "i%d", axis));
        ew_line(&emitter->body, "%s %s = %s;", emitter->index_type, name, index.along[axis]);
        index.along[axis] = name;
    }
    return index;
}

static void count_up(ew_lanes *lanes, const indexes *index, int outermost, int axis) {
    ew_writer *body = &lanes->emitter->body;
    if (axis == lanes->first) {
        ew_line(body, "%s++;", index->along[axis]);
        return;
    }
    ew_open(body, "if (++%s == %s)", index->along[axis], ew_extent(lanes->emitter, axis));
    ew_line(body, "%s = 0;", index->along[axis]);
    if (axis > outermost)
        count_up(lanes, index, outermost, axis - 1);
    ew_close(body);
}

static void load_each(ew_lanes *lanes, ew_windows windows, const char *flat,
                      const char *const *outer) {
    uint32_t counted = 0;
    EW_EACH (window, windows)
        if (lanes->crossing && !(*window)->flat)
            counted |= ew_access_axes((*window)->lowest, lanes->last) >> lanes->first;
    int outermost = counted ? lanes->first + __builtin_ctz(counted) : lanes->last;
    indexes counter = start_counting(lanes, outermost, flat, outer);
    ew_open_unrolled(lanes->emitter, "lane", lanes->width);
    EW_EACH (window, windows) {
        indexes index =
            counted && !(*window)->flat ? counter : lane_indexes(lanes, *window, flat, outer);
        load_member(lanes, *window, (*window)->members.items, &index);
    }
    if (counted)
        count_up(lanes, &counter, outermost, lanes->last - 1);
    ew_close_unrolled(lanes->emitter, lanes->width);
}

void ew_load_windows(ew_lanes *lanes, ew_windows windows, const char *flat,
                     const char *const *outer) {
    ew_windows singly = {0};
    EW_EACH (each, windows) {
        const ew_window *window = *each;
        if (window->kind == EW_WINDOW_EACH) {
            EW_PUSH(lanes->emitter->unit, singly, *each);
        } else if (window->kind == EW_WINDOW_ONCE) {
            indexes index = indexes_for(lanes, window->flat, flat, outer);
            load_member(lanes, window, window->members.items, &index);
        } else {
            move_whole(lanes, window, flat, outer);
        }
    }
    if (singly.count)
        load_each(lanes, singly, flat, outer);
}

void ew_load_singly(ew_lanes *lanes, ew_windows windows, const char *flat,
                    const char *const *outer) {
    indexes index = indexes_for(lanes, false, flat, outer);
    ew_open_unrolled(lanes->emitter, "lane", lanes->width);
    EW_EACH (window, windows)
        EW_EACH (member, (*window)->members)
            load_member(lanes, *window, member, &index);
    ew_close_unrolled(lanes->emitter, lanes->width);
}

void ew_provide_lanes(ew_lanes *lanes) {
    EW_EACH (window, lanes->loads)
        EW_EACH (member, (*window)->members)
            if ((*window)->declared)
                lanes->emitter->provided[member->item] = slot(lanes, *window, member);
}

void ew_store_lanes(ew_lanes *lanes, const ew_function *function, const char *flat,
                    const char *const *outer) {
    ew_emitter *emitter = lanes->emitter;
    const char **targets = EW_NEW(emitter->unit, const char *, emitter->stage->stores.count);
    EW_EACH (each, lanes->stores) {
        ew_window *window = *each;
        indexes index = lane_indexes(lanes, window, flat, outer);
        window->stored = true;
        if (window->kind == EW_WINDOW_ALIGNED)
            declare(lanes, window);
        EW_EACH (member, window->members)
            targets[member->item] = window->kind == EW_WINDOW_ALIGNED
                                        ? slot(lanes, window, member)
                                        : ew_element(emitter, member->access, index.along);
    }
    ew_open_unrolled(emitter, "lane", lanes->width);
    ew_write_call(emitter, function, targets);
    ew_close_unrolled(emitter, lanes->width);
    EW_EACH (window, lanes->stores)
        if ((*window)->kind == EW_WINDOW_ALIGNED)
            move_whole(lanes, *window, flat, outer);
}

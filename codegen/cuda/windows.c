/* Decides how each access is moved: which share a window, and how wide its moves can be. */
#include "codegen/cuda/lanes.h"

#include <stdlib.h>

enum { MAX_STEP = 8, MAX_SPREAD = 16, MAX_WINDOW_BYTES = 144 };

/* The stride along `axis` if it is small enough for lanes to share vectors, else 0. */
static int small_step(ew_unit *unit, const ew_access *access, int axis) {
    return access->buffer && ew_within(unit, access->stride[axis], -MAX_STEP, MAX_STEP)
               ? (int)access->stride[axis]->value.integer
               : 0;
}

int ew_natural_width(ew_emitter *emitter, int axis) {
    size_t widest = 0;
    EW_EACH (store, emitter->stage->stores)
        if (!emitter->stage->phases || store->every_element)
            widest = ew_dtype_size(store->value->dtype) > widest
                         ? ew_dtype_size(store->value->dtype)
                         : widest;
    EW_EACH (load, emitter->stage->scalars)
        if ((*load)->kind == EW_SCALAR_LOAD && small_step(emitter->unit, (*load)->access, axis) &&
            ew_dtype_size((*load)->dtype) > widest)
            widest = ew_dtype_size((*load)->dtype);
    return widest ? EW_VECTOR_BYTES / (int)widest : 1;
}

bool ew_lanes_accept(ew_lanes *lanes, const ew_sym *condition, ew_trust needed) {
    ew_unit *unit = lanes->emitter->unit;
    if (condition->known || lanes->trust < needed)
        return ew_holds(unit, condition);
    void **seen = ew_map_slot(unit, &lanes->accepted, &condition, sizeof(void *));
    if (!*seen)
        lanes->guard = ew_and(unit, lanes->guard, condition);
    *seen = lanes;
    return true;
}

static const ew_sym *is_multiple(ew_unit *unit, const ew_sym *sym, int of) {
    return ew_eq(unit, ew_mod(unit, sym, ew_sym_int(unit, of)), ew_sym_int(unit, 0));
}

bool ew_whole_rows(ew_lanes *lanes) {
    const ew_sym *row = lanes->emitter->stage->extent[lanes->last - 1];
    return ew_lanes_accept(lanes, is_multiple(lanes->emitter->unit, row, lanes->width),
                           EW_TRUST_ROWS);
}

bool ew_is_flat(const ew_lanes *lanes, const ew_access *access) {
    ew_unit *unit = lanes->emitter->unit;
    for (int axis = lanes->first + 1; axis < lanes->last; axis++)
        if (!ew_same(unit, access->stride[axis - 1],
                     ew_mul(unit, access->stride[axis], lanes->emitter->stage->extent[axis])))
            return false;
    return true;
}

/* Adds the access to the window if it runs beside the others there. */
static bool join(const ew_lanes *lanes, ew_window *window, ew_member member) {
    ew_unit *unit = lanes->emitter->unit;
    const ew_access *lowest = window->lowest;
    if (!window->step || lowest->buffer != member.access->buffer)
        return false;
    for (int axis = 0; axis < lanes->emitter->stage->rank; axis++)
        if (!ew_same(unit, lowest->stride[axis], member.access->stride[axis]))
            return false;
    const ew_sym *distance = ew_sub(unit, member.access->offset, lowest->offset);
    if (!ew_within(unit, distance, -MAX_SPREAD, MAX_SPREAD))
        return false;
    int shift = (int)distance->value.integer, moved = shift < 0 ? -shift : 0;
    int needed = shift > 0 ? shift + abs(window->step) * (lanes->width - 1) + 1 : 0;
    needed = needed > window->length + moved ? needed : window->length + moved;
    if (needed * (int)ew_dtype_size(window->dtype) > MAX_WINDOW_BYTES)
        return false;
    EW_EACH (other, window->members)
        other->shift += moved;
    member.shift = shift + moved;
    window->length = needed;
    window->lowest = moved ? member.access : lowest;
    EW_PUSH(unit, window->members, member);
    return true;
}

static ew_window *new_window(const ew_lanes *lanes, ew_dtype dtype, ew_member member, int step) {
    ew_unit *unit = lanes->emitter->unit;
    ew_window *window = EW_NEW(unit, ew_window, 1);
    *window = (ew_window){EW_WINDOW_EACH,
                          dtype,
                          .lowest = member.access,
                          .flat = ew_is_flat(lanes, member.access),
                          .step = step,
                          .length = step ? abs(step) * (lanes->width - 1) + 1 : lanes->width};
    member.shift = 0;
    EW_PUSH(unit, window->members, member);
    return window;
}

static void gather(const ew_lanes *lanes, ew_windows *windows, ew_dtype dtype, ew_member member) {
    ew_unit *unit = lanes->emitter->unit;
    EW_EACH (window, *windows)
        if (join(lanes, *window, member))
            return;
    /* A complex number is two elements, so even one lane of it gains from a vector. */
    bool wide = lanes->width > 1 || ew_dtype_kind(dtype) == 'c';
    int step = wide ? small_step(unit, member.access, lanes->last - 1) : 0;
    EW_PUSH(unit, *windows, new_window(lanes, dtype, member, step));
}

/* Whether every batch's window starts on a multiple of `window->vector` bytes. */
static bool is_aligned(ew_lanes *lanes, const ew_window *window, ew_trust most) {
    ew_unit *unit = lanes->emitter->unit;
    const ew_access *access = window->lowest;
    const ew_sym *address = access->buffer->address, *start = access->offset;
    int size = (int)ew_dtype_size(window->dtype), elements = window->vector / size;
    if (!window->flat && !lanes->whole_rows)
        return false;
    if (window->step < 0)
        start = ew_add(unit, start, ew_sym_int(unit, (int64_t)window->step * (lanes->width - 1)));
    const ew_sym *rows = ew_sym_bool(unit, true);
    if (address->known)
        address = ew_add(unit, address, ew_mul(unit, start, ew_sym_int(unit, size)));
    else
        rows = is_multiple(unit, start, elements);
    for (int axis = 0; axis < lanes->emitter->stage->rank; axis++)
        if (axis < lanes->first || axis >= lanes->last || (!window->flat && axis < lanes->last - 1))
            rows = ew_and(unit, rows, is_multiple(unit, access->stride[axis], elements));
    address = is_multiple(unit, address, window->vector);
    return (rows->known || most == EW_TRUST_ROWS) && !ew_is(unit, address, 0) &&
           ew_lanes_accept(lanes, rows, EW_TRUST_ROWS) &&
           ew_lanes_accept(lanes, address, EW_TRUST_ADDRESSES);
}

/* Keeps batches far enough from the row's end that `excess` more elements are there to read. */
static void leave_margin(ew_lanes *lanes, const ew_window *window, int excess) {
    int *margin = window->step > 0 ? &lanes->after : &lanes->before;
    int needed = (excess + abs(window->step) - 1) / abs(window->step);
    *margin = needed > *margin ? needed : *margin;
}

static ew_window_kind choose_kind(ew_lanes *lanes, ew_window *window, bool store) {
    int size = (int)ew_dtype_size(window->dtype), span = abs(window->step) * lanes->width;
    int lowest_bit = span * size & -(span * size);
    window->vector = lowest_bit < EW_VECTOR_BYTES ? lowest_bit : EW_VECTOR_BYTES;
    if (!span || (lanes->crossing && !window->flat))
        return EW_WINDOW_EACH;
    int excess = -window->length & (window->vector / size - 1);
    bool exact = !excess && window->length == span;
    bool usable =
        store ? exact && window->members.count == abs(window->step) : exact || lanes->margins;
    if (usable &&
        is_aligned(lanes, window, store || !lanes->margins ? EW_TRUST_ROWS : EW_TRUST_ADDRESSES)) {
        window->length += excess;
        leave_margin(lanes, window, excess);
        return EW_WINDOW_ALIGNED;
    }
    int bytes = window->length * size;
    if (store || !lanes->margins || size > 4 || bytes < EW_VECTOR_BYTES || bytes > MAX_WINDOW_BYTES)
        return EW_WINDOW_EACH;
    leave_margin(lanes, window, EW_VECTOR_BYTES / size - 1);
    return EW_WINDOW_SHIFTED;
}

static bool is_uniform(const ew_lanes *lanes, const ew_access *access) {
    int first = lanes->crossing ? lanes->first : lanes->last - 1;
    return lanes->width == 1 || !(ew_access_axes(access, lanes->last) >> first);
}

/* A window that cannot be moved whole falls apart into one for each member. */
static ew_windows settle(ew_lanes *lanes, ew_windows gathered, bool store) {
    ew_unit *unit = lanes->emitter->unit;
    ew_windows settled = {0};
    EW_EACH (each, gathered) {
        ew_window *window = *each;
        lanes->stencil |= window->step && window->length > abs(window->step) * lanes->width;
        window->kind = choose_kind(lanes, window, store);
        if (window->kind != EW_WINDOW_EACH) {
            EW_PUSH(unit, settled, window);
            continue;
        }
        lanes->scattered += window->step != 0;
        EW_EACH (member, window->members) {
            ew_window *single = new_window(lanes, window->dtype, *member, 0);
            if (!store && is_uniform(lanes, member->access)) {
                single->kind = EW_WINDOW_ONCE;
                single->length = 1;
            }
            EW_PUSH(unit, settled, single);
        }
    }
    return settled;
}

void ew_window_loads(ew_lanes *lanes, ew_scalars leaves) {
    ew_windows gathered = {0};
    EW_EACH (leaf, leaves)
        if ((*leaf)->kind == EW_SCALAR_LOAD || (*leaf)->kind == EW_SCALAR_COORDINATE)
            gather(lanes, &gathered, (*leaf)->dtype, (ew_member){(*leaf)->access, (*leaf)->id, 0});
    lanes->loads = settle(lanes, gathered, false);
    EW_EACH (window, lanes->loads) {
        const ew_access *access = (*window)->lowest;
        int bytes = (*window)->length * (int)ew_dtype_size((*window)->dtype);
        uint32_t axes = ew_access_axes(access, lanes->emitter->stage->rank);
        if (access->buffer && axes)
            lanes->held_bytes += bytes;
        if (access->buffer && __builtin_popcount(axes) == lanes->emitter->stage->rank)
            lanes->fresh_bytes += bytes;
    }
}

void ew_window_stores(ew_lanes *lanes) {
    const ew_stage *stage = lanes->emitter->stage;
    ew_windows gathered = {0};
    for (int i = 0; i < stage->stores.count; i++)
        gather(lanes, &gathered, stage->stores.items[i].value->dtype,
               (ew_member){stage->stores.items[i].access, i, 0});
    lanes->stores = settle(lanes, gathered, true);
}

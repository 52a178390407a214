/* Computes the lanes of one tile, in a loop that the C compiler can always vectorise.
 *
 * The loop sees only dense arrays: memory itself where that is laid out as the lanes are, and
 * otherwise a copy on the stack. It does whole vectors, the last one padded, since a vector math
 * function may differ from the scalar one in the last bit. */
#include "codegen/cpu/tile.h"

#include <string.h>

enum { LINE_ELEMENTS = 16 }; /* about a cache line */

static const char pad_definition[] =
    "/* Fills `to` with repeats of `from`, so that spare lanes hold valid operands. */\n"
    "__attribute__((noinline))\n"
    "static void *ew_pad_lanes(void *to, long long size, const void *from, long long filled) {\n"
    "    __builtin_memcpy(to, from, filled);\n"
    "    for (; filled < size; filled *= 2)\n"
    "        __builtin_memcpy((char *)to + filled, to, 2 * filled < size ? filled : size - "
    "filled);\n"
    "    return to;\n"
    "}\n\n";

/* A value that differs among the lanes, on its way into or out of the loop. */
typedef struct {
    const ew_scalar *scalar;
    const ew_store *store;      /* if it is stored */
    const ew_access *access;    /* NULL if it is not in an array of the plan */
    const char *lanes;          /* where all of its lanes are */
    const char *vector, *spare; /* where the current vector's are, and room for a padded one */
    bool direct;                /* `lanes` points into the array itself */
    bool pending;               /* it is yet to be copied */
} stream;

typedef EW_LIST(stream) streams;
typedef EW_LIST(int) axis_list;

/* The axes in the order of the lanes, outermost first. */
static axis_list lane_order(ew_loops *loops, uint32_t axes) {
    const ew_stage *stage = loops->stage;
    axis_list order = {0};
    for (int i = 0; i < stage->rank; i++) {
        int axis = (stage->kept + i) % stage->rank;
        if (ew_has_axis(axes, axis))
            EW_PUSH(loops->unit, order, axis);
    }
    return order;
}

const char *ew_lane_count(ew_loops *loops, const ew_tile *tile, uint32_t axes) {
    axis_list order = lane_order(loops, axes);
    ew_strings counts = {0};
    EW_EACH (axis, order)
        EW_PUSH(loops->unit, counts, tile->count[*axis]);
    return counts.count ? ew_join(loops->unit, counts, " * ") : "1";
}

static const char *declare_array(ew_loops *loops, ew_dtype dtype, const char *wish, int length) {
    const char *name = ew_fresh_name(loops->emitter, wish);
    ew_line(loops->out, "_Alignas(64) %s %s[%d];", ew_type(loops->emitter, dtype), name, length);
    return name;
}

const char *ew_declare_lanes(ew_loops *loops, const ew_tile *tile, ew_dtype dtype,
                             const char *wish) {
    return declare_array(loops, dtype, wish, tile->capacity);
}

/* ---- Copying between arrays and lanes ---- */

static bool is_dense(ew_loops *loops, const ew_tile *tile, uint32_t axes, const ew_access *access) {
    axis_list order = lane_order(loops, axes);
    const ew_sym *stride = ew_sym_int(loops->unit, 1);
    for (int i = order.count - 1; i >= 0; i--) {
        int axis = order.items[i];
        if (!ew_same(loops->unit, access->stride[axis], stride) ||
            (i > 0 && !ew_has_axis(tile->whole, axis)))
            return false;
        stride = ew_mul(loops->unit, stride, tile->step[axis]);
    }
    return access->buffer != NULL;
}

/* With constant strides and offsets, the compiler takes interleaved channels apart by shuffles. */
static const ew_access *fix_access(ew_loops *loops, uint32_t axes, const ew_access *access) {
    ew_access *fixed = ew_duplicate(loops->unit, access, sizeof *access);
    for (int axis = 0; axis < loops->stage->rank; axis++)
        if (ew_has_axis(axes, axis))
            fixed->stride[axis] = ew_fix_if_small(loops->unit, access->stride[axis]);
    fixed->offset = ew_fix_if_small(loops->unit, access->offset);
    return fixed;
}

/* How deep an axis's copying loop goes. Those of a small constant length go innermost, to be
 * unrolled. Next comes one that follows memory, if the lanes' own order would leap through it. */
static int nesting(ew_loops *loops, const ew_tile *tile, const ew_access *access, int axis,
                   int lane_axis) {
    ew_unit *unit = loops->unit;
    if (ew_has_axis(tile->whole, axis) && ew_within(unit, tile->step[axis], 0, EW_SMALL_SIZE))
        return 2;
    return access && access->buffer && ew_is(unit, access->stride[axis], 1) &&
           !ew_within(unit, access->stride[lane_axis], -LINE_ELEMENTS, LINE_ELEMENTS);
}

/* The lane's number, from the variables of the copying loops. */
static const char *lane_subscript(ew_loops *loops, const ew_tile *tile, uint32_t axes) {
    axis_list order = lane_order(loops, axes);
    const char *text = "0";
    for (int i = 0; i < order.count; i++) {
        const char *offset = ew_axis_variable(loops, "k", order.items[i]);
        text = i == 0 ? offset
                      : ew_format(loops->unit, "%s%s%s * %s + %s", i > 1 ? "(" : "", text,
                                  i > 1 ? ")" : "", tile->count[order.items[i]], offset);
    }
    return ew_format(loops->unit, "[%s]", text);
}

/* Returns how many loops it opened, and sets `index` to where they stand. */
static int open_copy(ew_loops *loops, const ew_tile *tile, uint32_t axes, const ew_access *access,
                     const char **index) {
    axis_list order = lane_order(loops, axes);
    memcpy(index, loops->index, sizeof loops->index);
    for (int depth = 0; depth <= 2; depth++)
        EW_EACH (axis, order) {
            if (nesting(loops, tile, access, *axis, order.items[order.count - 1]) != depth)
                continue;
            const char *offset = ew_axis_variable(loops, "k", *axis), *start = index[*axis];
            ew_line(loops->out, "#pragma GCC ivdep");
            ew_open_loop(loops, offset, "0", tile->count[*axis]);
            index[*axis] = start ? ew_format(loops->unit, "(%s + %s)", start, offset) : offset;
        }
    return order.count;
}

static bool move_together(ew_loops *loops, const ew_access *a, const ew_access *b) {
    if (!a || !b)
        return a == b;
    size_t size = sizeof *a->stride * (size_t)loops->stage->rank;
    return a->buffer == b->buffer && memcmp(a->stride, b->stride, size) == 0;
}

static void write_move(ew_loops *loops, const ew_tile *tile, uint32_t axes, const stream *moved,
                       const char *const *index) {
    const char *lane = lane_subscript(loops, tile, axes);
    if (moved->store) {
        ew_store store = *moved->store;
        store.access = moved->access;
        ew_line(loops->out, "%s = %s%s;", ew_stored_element(loops, &store, index), moved->lanes,
                lane);
    } else {
        ew_scalar leaf = *moved->scalar;
        leaf.access = moved->access;
        ew_line(loops->out, "%s%s = %s;", moved->lanes, lane,
                ew_leaf_value(loops, &leaf, index, lane_subscript(loops, tile, tile->kept)));
    }
}

/* Neighbours in one array share their loops. */
static void write_copies(ew_loops *loops, const ew_tile *tile, uint32_t axes, streams list) {
    EW_EACH (first, list) {
        if (!first->pending)
            continue;
        const char *index[2 * EW_MAX_RANK];
        int opened = open_copy(loops, tile, axes, first->access, index);
        EW_EACH (other, list)
            if (other->pending && move_together(loops, first->access, other->access)) {
                write_move(loops, tile, axes, other, index);
                other->pending = false;
            }
        while (opened--)
            ew_close(loops->out);
    }
}

/* ---- The vector loop ---- */

static const char *name_after(ew_loops *loops, const char *name, const char *suffix) {
    return ew_fresh_name(loops->emitter, ew_format(loops->unit, "%s_%s", name, suffix));
}

/* `element` is the one at the tile's corner. */
static stream open_stream(ew_loops *loops, const ew_tile *tile, uint32_t axes, stream made,
                          const char *name, const char *element) {
    ew_dtype dtype = made.scalar->dtype;
    made.direct = made.access && is_dense(loops, tile, axes, made.access);
    made.pending = !made.direct;
    if (made.direct) {
        made.lanes = name_after(loops, name, "tile");
        ew_line(loops->out, "%s%s *%s = &%s;", made.store ? "" : "const ",
                ew_type(loops->emitter, dtype), made.lanes, element);
    } else {
        made.lanes = ew_declare_lanes(loops, tile, dtype, ew_format(loops->unit, "%s_tile", name));
        made.access = made.access ? fix_access(loops, axes, made.access) : NULL;
    }
    if (made.direct || !made.store)
        made.spare =
            declare_array(loops, dtype, ew_format(loops->unit, "%s_spare", name), EW_VECTOR_LANES);
    return made;
}

static bool varies(ew_loops *loops, const ew_tile *tile, uint32_t axes, const ew_scalar *leaf) {
    if (leaf->kind == EW_SCALAR_REDUCE || leaf->kind == EW_SCALAR_POSITION)
        return tile->kept != 0;
    for (int axis = 0; axis < loops->stage->rank; axis++)
        if (ew_has_axis(axes, axis) && !ew_is(loops->unit, leaf->access->stride[axis], 0))
            return true;
    return false;
}

/* Provides each leaf under a name. Those that vary get their value inside the loop. */
static streams open_inputs(ew_loops *loops, const ew_tile *tile, uint32_t axes, ew_scalars roots) {
    ew_emitter *emitter = loops->emitter;
    ew_scalars leaves = ew_leaves(emitter, roots);
    streams inputs = {0};
    EW_EACH (item, leaves) {
        const ew_scalar *leaf = *item;
        bool total = leaf->kind == EW_SCALAR_REDUCE || leaf->kind == EW_SCALAR_POSITION;
        const char *name = ew_scalar_name(emitter, leaf);
        const char *corner = ew_leaf_value(loops, leaf, loops->index, "[0]");
        name = total ? name_after(loops, name, "now") : name;
        emitter->provided[leaf->id] = name;
        stream input = {.scalar = leaf, .access = total ? NULL : leaf->access};
        if (varies(loops, tile, axes, leaf))
            EW_PUSH(loops->unit, inputs, open_stream(loops, tile, axes, input, name, corner));
        else
            ew_line(loops->out, "const %s %s = %s;", ew_type(emitter, leaf->dtype), name, corner);
    }
    write_copies(loops, tile, axes, inputs);
    return inputs;
}

static void define_pad(ew_loops *loops) {
    ew_listing *listing = loops->emitter->listing;
    void **defined =
        ew_map_slot(loops->unit, &listing->names, "ew_pad_lanes", strlen("ew_pad_lanes"));
    if (!*defined)
        ew_put(&listing->text, pad_definition);
    *defined = listing;
}

static void point_at_vector(ew_loops *loops, streams list, const char *qualifier) {
    EW_EACH (each, list) {
        each->vector = name_after(loops, each->lanes, "at");
        ew_line(loops->out, "%s%s *%s = %s + %s;", qualifier,
                ew_type(loops->emitter, each->scalar->dtype), each->vector, each->lanes,
                ew_loop_variable(loops, "done"));
    }
}

static void write_vector(ew_loops *loops, streams inputs, streams outputs, ew_scalars roots) {
    ew_emitter *emitter = loops->emitter;
    const char *lane = "lane";
    ew_line(loops->out, "#pragma GCC ivdep");
    ew_open_loop(loops, lane, "0", ew_format(loops->unit, "%d", EW_VECTOR_LANES));
    EW_EACH (input, inputs)
        ew_line(loops->out, "const %s %s = %s[%s];", ew_type(emitter, input->scalar->dtype),
                emitter->provided[input->scalar->id], input->vector, lane);
    const char **values = ew_write_values(emitter, roots);
    for (int i = 0; i < outputs.count; i++)
        ew_line(loops->out, "%s[%s] = %s;", outputs.items[i].vector, lane, values[i]);
    ew_close(loops->out);
}

static void write_vectors(ew_loops *loops, const ew_tile *tile, uint32_t axes, streams outputs,
                          ew_scalars roots) {
    ew_writer *out = loops->out;
    streams inputs = open_inputs(loops, tile, axes, roots);
    const char *count = ew_lane_count(loops, tile, axes);
    const char *done = ew_loop_variable(loops, "done"), *left = ew_loop_variable(loops, "left");
    define_pad(loops);
    ew_open(out, "for (long long %s = 0; %s < %s; %s += %d)", done, done, count, done,
            EW_VECTOR_LANES);
    ew_declare_size(loops, left, ew_format(loops->unit, "%s - %s", count, done));
    point_at_vector(loops, inputs, "const ");
    point_at_vector(loops, outputs, "");
    ew_open(out, "if (%s < %d)", left, EW_VECTOR_LANES);
    EW_EACH (in, inputs)
        ew_line(out, "%s = ew_pad_lanes(%s, sizeof %s, %s, %s * sizeof *%s);", in->vector,
                in->spare, in->spare, in->vector, left, in->spare);
    EW_EACH (output, outputs)
        if (output->direct)
            ew_line(out, "%s = %s;", output->vector, output->spare);
    ew_close(out);
    write_vector(loops, inputs, outputs, roots);
    EW_EACH (output, outputs)
        if (output->direct) {
            ew_open(out, "if (%s < %d)", left, EW_VECTOR_LANES);
            ew_line(out, "__builtin_memcpy(%s + %s, %s, %s * sizeof *%s);", output->lanes, done,
                    output->spare, left, output->spare);
            ew_close(out);
        }
    ew_close(out);
}

void ew_write_lanes(ew_loops *loops, const ew_tile *tile, uint32_t axes, ew_scalars roots,
                    const char *const *targets) {
    streams outputs = {0};
    for (int i = 0; i < roots.count; i++)
        EW_PUSH(loops->unit, outputs, (stream){.scalar = roots.items[i], .lanes = targets[i]});
    write_vectors(loops, tile, axes, outputs, roots);
}

void ew_write_lane_stores(ew_loops *loops, const ew_tile *tile, uint32_t axes, ew_stores stores) {
    streams outputs = {0};
    EW_EACH (store, stores) {
        stream output = {.scalar = store->value, .store = store, .access = store->access};
        EW_PUSH(loops->unit, outputs,
                open_stream(loops, tile, axes, output,
                            ew_pointer(loops->emitter, store->access->buffer),
                            ew_stored_element(loops, store, loops->index)));
    }
    write_vectors(loops, tile, axes, outputs, ew_values_of(loops, stores));
    write_copies(loops, tile, axes, outputs);
}

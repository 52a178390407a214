/* The checker: gives each step a term, and builds the typed graph on the way. */
#ifndef EW_CHECKER_H
#define EW_CHECKER_H

#include "frontend/check/step.h"

/* Later passes count elements, and multiply the counts by an element's size, in 64 bits. */
#define EW_MAX_ELEMENTS (INT64_C(1) << 58)

typedef struct {
    int rank;
    const ew_sym *extent[EW_MAX_RANK];
} ew_shape;

typedef enum {
    EW_TERM_NONE, /* None, or an argument that was left out */
    EW_TERM_WEAK,
    EW_TERM_ARRAY, /* anything with a dtype, scalars too */
    EW_TERM_SEQUENCE,
    EW_TERM_SLICE,
    EW_TERM_ELLIPSIS,
    EW_TERM_DTYPE
} ew_term_kind;

/* The memory that NumPy would hold an array in. Views share it, so that an update through one
 * name would change what the others read. */
typedef struct {
    const char *input; /* that it belongs to, or NULL */
    int version;       /* counts the updates */
    bool patched;      /* the last one wrote only a part */
} ew_storage;

typedef struct {
    const ew_term *items; /* a slice has start, stop and step */
    int count, depth;
    bool is_tuple;
    bool constant;        /* at every depth it holds only constant numbers */
    const ew_node *array; /* once it has been used as one */
} ew_items;

/* What an expression stands for. */
struct ew_term {
    ew_term_kind kind;
    int version; /* of the storage, when the term was made */
    ew_span span;
    ew_storage *storage;
    union {
        const ew_sym *weak;
        const ew_node *node;
        ew_items *sequence;
        ew_dtype dtype;
    };
};

struct ew_checker {
    ew_unit *unit;
    const ew_entry *entry;
    ew_graph *graph;
    const ew_step *step; /* the current one */
    const ew_sym *zero, *one;
    ew_map nodes, literals, dimensions;
    EW_LIST(uintptr_t) key;
    int listed, stacked;   /* how many list items have become constants, and operands */
    int *last_whole_write; /* for each result, its place among the graph's writes */
};

/* ---- term.c: reading a term as what its place needs ---- */

ew_term ew_weak_term(const ew_checker *checker, const ew_sym *number);
ew_term ew_array_term(const ew_checker *checker, const ew_node *node);
_Noreturn void ew_fail_term(ew_checker *checker, ew_term term, const char *expected);
/* A list or a weak number takes its default dtype. */
const ew_node *ew_as_array(ew_checker *checker, ew_term term);
/* Numbers go straight to `dtype`, and must fit it. */
const ew_node *ew_as_dtype(ew_checker *checker, ew_term term, ew_dtype dtype);
/* A weak number, or a scalar that the host can compute; else NULL. */
const ew_sym *ew_host_number(ew_checker *checker, ew_term term);
const ew_sym *ew_as_integer(ew_checker *checker, ew_term term);
/* An integer or a truth value that shapes the graph, and so must be known now. */
int64_t ew_as_known(ew_checker *checker, ew_term term);
int ew_as_axis(ew_checker *checker, ew_term term, int rank);
/* Reads one axis or a sequence of distinct ones, and returns how many there are. */
int ew_as_axes(ew_checker *checker, ew_term term, int rank, int axes[EW_MAX_RANK]);
ew_dtype ew_dtype_or(ew_checker *checker, ew_term term, ew_dtype otherwise);
ew_dtype ew_default_dtype(const ew_sym *number);
/* The nearest integer that `dtype` holds on the one side, or on both. */
const ew_sym *ew_at_least_lowest(ew_unit *unit, const ew_sym *integer, ew_dtype dtype);
const ew_sym *ew_at_most_highest(ew_unit *unit, const ew_sym *integer, ew_dtype dtype);
const ew_sym *ew_fits(ew_unit *unit, const ew_sym *integer, ew_dtype dtype);
/* Writes a known number as an element, or fails at `span`. */
void ew_store_number(ew_unit *unit, const ew_sym *number, ew_dtype dtype, void *element,
                     ew_span span);

/* ---- node.c: making nodes, each once ---- */

ew_shape ew_shape_of(const ew_node *node);
void ew_add_axis(ew_checker *checker, ew_shape *shape, const ew_sym *extent);
/* Its value if that is known, or else its formula. */
const char *ew_extent_text(ew_unit *unit, const ew_sym *extent);
const char *ew_shape_text(ew_unit *unit, int rank, const ew_sym *const *extents);
/* Copies what the node points to, so that may be on the stack. */
const ew_node *ew_add_node(ew_checker *checker, ew_node node, const ew_shape *shape);
const ew_node *ew_number_node(ew_checker *checker, const ew_sym *number, ew_dtype dtype,
                              ew_span span);
const ew_node *ew_cast_node(ew_checker *checker, const ew_node *node, ew_dtype dtype);
const ew_node *ew_view_node(ew_checker *checker, const ew_node *node, const ew_shape *shape,
                            const ew_axis_map *map);
ew_axis_map ew_follow(const ew_checker *checker, int axis);
bool ew_is_identity(ew_checker *checker, const ew_node *node, const ew_shape *shape,
                    const ew_axis_map *map);
/* Whether they are equal; if that is not known, it becomes a requirement. */
bool ew_agree(ew_checker *checker, const ew_sym *a, const ew_sym *b);
/* Widens `shape` to what it and the node broadcast to. */
void ew_broadcast_with(ew_checker *checker, ew_shape *shape, const ew_node *node);
/* Lines the node's last axis up with the axis before `end`. It must be known to broadcast. */
const ew_node *ew_broadcast_node(ew_checker *checker, const ew_node *node, const ew_shape *shape,
                                 int end);
/* Broadcasts a value to the shape of the place that it is stored in. */
const ew_node *ew_fill(ew_checker *checker, const ew_node *node, const ew_shape *shape,
                       ew_span span);

/* ---- The rest ---- */

/* elementwise.c: promotes and broadcasts the operands. */
ew_term ew_apply(ew_checker *checker, ew_op op, const ew_term *operands);
#define EW_APPLY(checker, op, ...) ew_apply(checker, op, (ew_term[EW_MAX_ARITY]){__VA_ARGS__})

/* What an index selects from an array. */
typedef struct {
    ew_shape shape;
    ew_axis_map map[EW_MAX_RANK];
    uint32_t gathered; /* a bit for each axis that an array indexes */
    int operand_count;
    const ew_node *operands[1 + EW_MAX_RANK]; /* the array, then those indexes */
} ew_selection;

/* views.c. In a target, an integer scalar is a plain index and an array of them is refused. */
ew_selection ew_select(ew_checker *checker, const ew_node *array, ew_term index, bool is_target);

/* A view shares its array's storage, unless it is a single element, which NumPy copies out. */
ew_term ew_view_term(ew_checker *checker, ew_term array, const ew_node *view);

/* sequences.c */
ew_term ew_sequence_term(ew_checker *checker, const ew_term *items, int count, bool is_tuple);
/* `dtype` is NULL for the default one. */
const ew_node *ew_sequence_node(ew_checker *checker, ew_term sequence, const ew_dtype *dtype);

/* inputs.c */
void ew_check_inputs(ew_checker *checker, const ew_binding *bindings);
/* Extents for the array that a value describes, named after it. */
ew_shape ew_value_shape(ew_checker *checker, ew_name name, const ew_value *value);

/* updates.c: the result that an input is, or -1. */
int ew_result_of_input(const ew_entry *entry, int input);
/* Records a write to the whole result, if `map` is NULL, or to a part of it. */
void ew_add_write(ew_checker *checker, int result, const ew_axis_map *map, const ew_node *value);
/* Those that a later write to the whole result covers. */
void ew_drop_hidden_writes(ew_checker *checker);

#endif

/* The typed graph: what a program computes for inputs of given types. Nothing in it is implicit:
 * each promotion is a cast and each broadcast a view. */
#ifndef EW_GRAPH_H
#define EW_GRAPH_H

#include "frontend/sym.h"

/* How one axis of an operand is indexed: start + step * (the index along `axis`), or just `start`
 * if `axis` is -1. Two operand axes never follow the same axis. */
typedef struct {
    int axis;
    const ew_sym *start, *step;
} ew_axis_map;

typedef enum {
    EW_NODE_INPUT,   /* the array of `input`, as it was before the call */
    EW_NODE_NUMBER,  /* `number` as `dtype`; 0-d */
    EW_NODE_LITERAL, /* `elements`, dense, of constant shape */
    EW_NODE_IOTA,    /* 0, 1, 2, ...; 1-d i64 */
    EW_NODE_OP,      /* `op`; each operand is 0-d or has the node's shape */
    EW_NODE_VIEW,    /* operand 0 through `map`; an axis that no entry follows is a broadcast */
    EW_NODE_REDUCE,  /* operand 0 folded with `op` over `axes` (not none), which the shape drops */
    EW_NODE_STACK,   /* the operands, all of one shape, along a new `axis` */
    /* Operand 0, a table. Its `axes` are indexed by the other operands in order: integers, each
     * 0-d or of the node's shape, perhaps negative or out of range. Its other axes follow `map`. */
    EW_NODE_GATHER
} ew_node_kind;

typedef struct ew_node {
    ew_node_kind kind;
    int id; /* its place in the graph's list */
    ew_dtype dtype;
    int rank;
    const ew_sym **shape;
    int operand_count;
    const struct ew_node **operands;
    ew_span span;
    const char *name; /* that the user gave it, or NULL */

    int input;
    const ew_sym *number;
    const void *elements;
    /* A reduction's is add, multiply, minimum, maximum, logical_or or logical_and, on its
     * operand's dtype. Only minimum and maximum fold halves. */
    ew_op op;
    bool position;          /* a reduction gives the first extreme's row-major place in `axes` */
    const ew_axis_map *map; /* an entry for each axis of operand 0 */
    uint32_t axes;          /* a bit for each axis of operand 0 */
    int axis;
} ew_node;

typedef enum {
    EW_INPUT_ARRAY,
    EW_INPUT_SCALAR, /* has a dtype, and is passed by value */
    EW_INPUT_WEAK,
    EW_INPUT_SIZE /* declared as `n: size` */
} ew_input_kind;

typedef struct {
    const char *name;
    ew_input_kind kind;
    ew_dtype dtype;
    int rank;
    const ew_sym **shape;
    int pitched_axes;     /* how many leading axes have a stride of their own in generated code */
    const ew_sym *number; /* unless it is an array */
} ew_input;

typedef struct {
    const char *name;
    int input; /* that it updates, or -1 */
    ew_dtype dtype;
    int rank;
    const ew_sym **shape;
    const ew_sym *weak; /* the number, if the program's result was a weak one */
} ew_result;

/* Stores `value`, which has the result's dtype, into the result or into a part of it. */
typedef struct {
    int result;
    const ew_axis_map *map; /* an entry for each axis of the result, over the value's axes */
    const ew_node *value;
} ew_write;

typedef struct {
    const char *name; /* of the declared kernel, or NULL */
    ew_span span;     /* of its text */
    EW_LIST(ew_input) inputs;
    EW_LIST(ew_result) results;
    ew_syms dimensions;             /* the named ones, in order of declaration */
    EW_LIST(const ew_node *) nodes; /* operands first; some may be dead */
    EW_LIST(ew_write) writes;       /* in order: where two meet, the later one stands */
} ew_graph;

#endif

/* What every schedule uses to write one kernel: names, parameters, addresses and the scalar body.
 */
#ifndef EW_EMITTER_H
#define EW_EMITTER_H

#include "codegen/code.h"

typedef EW_LIST(const ew_scalar *) ew_scalars;

typedef struct {
    ew_unit *unit;
    ew_listing *listing;
    const ew_stage *stage;
    ew_kernel kernel;
    ew_writer body;         /* the kernel's statements */
    ew_dtype index_dtype;   /* i32 if every index and offset fits, else i64; i64 in C */
    const char *index_type; /* its spelling */
    int max_threads;        /* the kernel's launch bound, or 0 */
    int min_blocks; /* that a multiprocessor need hold at once, or 0 for as many as it can */
    ew_map names, arguments;
    ew_line_origins origins; /* within the body */
    /* By scalar id: text for values that the schedule provides. Loads, coordinates, reductions and
     * positions must have one before anything that uses them is written. */
    const char **provided;
    bool *opaque; /* by scalar id: other values that the schedule provides */
} ew_emitter;

/* Starts a kernel whose `when` is the stage's, and whose grid and block are 1. */
ew_emitter *ew_begin_kernel(ew_listing *listing, const char *name, const ew_stage *stage);
/* Appends a function to the listing. `origins` are within `body`. */
void ew_append_function(ew_listing *listing, const char *head, ew_strings parameters,
                        const ew_writer *body, ew_line_origins origins);
/* Appends the kernel to the listing, under a comment made of its schedule and reason. */
ew_kernel ew_end_kernel(ew_emitter *emitter);

/* An identifier like `wish` that nothing else in the kernel has. Schedules need no such care for
 * their own fixed names, which codegen/names.c lists. */
const char *ew_fresh_name(ew_emitter *emitter, const char *wish);
/* A name for a definition beside the kernel. */
const char *ew_file_scope_name(ew_emitter *emitter, const char *suffix);
/* A name like `wish` that is new among the names in `scope`. */
const char *ew_unique_name(ew_unit *unit, ew_map *scope, const char *wish);
/* What a variable that holds this scalar should be called, if that name is free. */
const char *ew_scalar_stem(const ew_scalar *scalar);
/* A fresh name like that. */
const char *ew_scalar_name(ew_emitter *emitter, const ew_scalar *scalar);
const char *ew_type(ew_emitter *emitter, ew_dtype dtype);

/* The parameters that the body mentions, in the order to declare them. */
ew_parameters ew_used_parameters(ew_emitter *emitter);
const char *ew_parameter_text(ew_unit *unit, const ew_parameter *parameter);
/* An index-typed value: a literal if it is constant, else a parameter named like `wish`. */
const char *ew_size(ew_emitter *emitter, const ew_sym *size, const char *wish);
const char *ew_extent(ew_emitter *emitter, int axis);
typedef struct {
    const char *quotient, *remainder;
} ew_division;
/* Divides an index that is not negative by a size, which is named as by ew_size. */
ew_division ew_divide_index(ew_emitter *emitter, const char *index, const ew_sym *count,
                            const char *wish);
/* Fills in index[first..last) with expressions of their row-major position `flat`. */
void ew_split_index(ew_emitter *emitter, const char *flat, int first, int last, const char **index);
/* Declares index[first..last) from their row-major position `flat`, as variables `PREFIXaxis`. */
void ew_write_indexes(ew_emitter *emitter, const char *flat, int first, int last,
                      const char *prefix, const char **index);
/* A number of this scalar's as `dtype`: a literal if it is constant, else a parameter. */
ew_expression ew_argument(ew_emitter *emitter, const ew_scalar *scalar, ew_dtype dtype);
/* The buffer's element 0. */
const char *ew_pointer(ew_emitter *emitter, const ew_buffer *buffer);
/* The access's position, given text for the index along each axis; NULL stands for 0. */
const char *ew_position(ew_emitter *emitter, const ew_access *access, const char *const *index);
/* The element there, to read or assign; for a coordinate, its value. */
const char *ew_element(ew_emitter *emitter, const ew_access *access, const char *const *index);

/* Spells an operation on operands and a result of one dtype; a predicate's result is bool. */
const char *ew_spell_applied(ew_emitter *emitter, ew_op op, ew_dtype dtype, const char *a,
                             const char *b);

/* The loads, coordinates, reductions and positions that `roots` are computed from. */
ew_scalars ew_leaves(ew_emitter *emitter, ew_scalars roots);
/* Writes the statements that `roots` need into the body, and returns an expression for each. */
const char **ew_write_values(ew_emitter *emitter, ew_scalars roots);

/* The scalar body as an inline function of its own, for a schedule that needs it more than once. */
typedef struct ew_function ew_function;
const ew_function *ew_define_function(ew_emitter *emitter, const char *suffix, ew_scalars roots);
/* Writes a call on the provided leaves, which assigns each root to its entry of `targets`. */
void ew_write_call(ew_emitter *emitter, const ew_function *function, const char *const *targets);

/* Provides each load and coordinate among `leaves` as the element at `index`. */
void ew_provide_loads(ew_emitter *emitter, ew_scalars leaves, const char *const *index);
/* Writes out the loads, values and stores of one element. `part` is for a stage that has parts. */
void ew_write_element(ew_emitter *emitter, const char *const *index, const char *part);
/* Marks the next line of the body as the work of this scalar. */
void ew_note_origin(ew_emitter *emitter, const ew_scalar *scalar);

/* The scalars that the stage stores, in order. */
ew_scalars ew_stored_values(ew_emitter *emitter);
/* The reductions of one phase. */
ew_scalars ew_reductions(ew_emitter *emitter, int phase);
/* The operands of those: each one's value, then its place if it keeps one. */
ew_scalars ew_folded_values(ew_emitter *emitter, ew_scalars reductions);
/* The value that leaves a reduction unchanged. A place's is EW_NO_PLACE. */
const char *ew_identity(ew_emitter *emitter, const ew_scalar *reduction);
#define EW_NO_PLACE "0x7fffffffffffffffLL"
/* Writes a statement that folds `value` into `total`; and, if the reduction keeps a place,
 * `place` into `total_place`. Ties and NaNs go to the lowest place, whatever the order. */
void ew_write_fold(ew_emitter *emitter, const ew_scalar *reduction, const char *total,
                   const char *total_place, const char *value, const char *place);

bool ew_is_float_sum(const ew_scalar *reduction);

/* The schedules. Each appends one kernel, or several of which a launch takes one. */
void ew_emit_cuda(ew_listing *listing, const char *name, const ew_stage *stage, ew_kernels *out);
void ew_emit_cpu(ew_listing *listing, const char *name, const ew_stage *stage, ew_kernels *out);

#endif

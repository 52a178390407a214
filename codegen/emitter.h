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
    ew_map names, arguments;
    /* By scalar id: text for values that the schedule provides. Loads, coordinates, reductions and
     * positions must have one before anything that uses them is written. */
    const char **provided;
} ew_emitter;

/* Starts a kernel whose `when` is the stage's, and whose grid and block are 1. */
ew_emitter *ew_begin_kernel(ew_listing *listing, const char *name, const ew_stage *stage);
/* Appends the kernel to the listing, under a comment made of its schedule and reason. */
ew_kernel ew_end_kernel(ew_emitter *emitter);

/* An identifier like `wish` that nothing else in the kernel has. Schedules need no such care for
 * their own fixed names, which codegen/names.c lists. */
const char *ew_fresh_name(ew_emitter *emitter, const char *wish);
/* What to call a variable that holds this scalar. */
const char *ew_scalar_name(ew_emitter *emitter, const ew_scalar *scalar);
const char *ew_type(ew_emitter *emitter, ew_dtype dtype);

/* An index-typed value: a literal if it is constant, else a parameter named like `wish`. */
const char *ew_size(ew_emitter *emitter, const ew_sym *size, const char *wish);
const char *ew_extent(ew_emitter *emitter, int axis);
/* Declares index[first..last) from their row-major position `flat`, as variables `PREFIXaxis`. */
void ew_write_indexes(ew_emitter *emitter, const char *flat, int first, int last,
                      const char *prefix, const char **index);
/* The buffer's element 0. */
const char *ew_pointer(ew_emitter *emitter, const ew_buffer *buffer);
/* The access's position, given text for the index along each axis; NULL stands for 0. */
const char *ew_position(ew_emitter *emitter, const ew_access *access, const char *const *index);
/* The element there, to read or assign; for a coordinate, its value. */
const char *ew_element(ew_emitter *emitter, const ew_access *access, const char *const *index);

/* The loads, coordinates, reductions and positions that `roots` are computed from. */
ew_scalars ew_leaves(ew_emitter *emitter, ew_scalars roots);
/* Writes the statements that `roots` need into the body, and returns an expression for each. */
const char **ew_write_values(ew_emitter *emitter, ew_scalars roots);

/* The scalar body as an inline function of its own, for a schedule that needs it more than once. */
typedef struct ew_function ew_function;
const ew_function *ew_define_function(ew_emitter *emitter, const char *suffix, ew_scalars roots);
/* Writes a call on the provided leaves, which assigns each root to its entry of `targets`. */
void ew_write_call(ew_emitter *emitter, const ew_function *function, const char *const *targets);

/* The scalars that the stage stores, in order. */
ew_scalars ew_stored_values(ew_emitter *emitter);
/* The reductions of one phase. */
ew_scalars ew_reductions(ew_emitter *emitter, int phase);
/* The value that leaves a reduction unchanged. A place's is EW_NO_PLACE. */
const char *ew_identity(ew_emitter *emitter, const ew_scalar *reduction);
#define EW_NO_PLACE "0x7fffffffffffffffLL"
/* Writes a statement that folds `value` into `total`; and, if the reduction keeps a place,
 * `place` into `total_place`. Ties and NaNs go to the lowest place, whatever the order. */
void ew_write_fold(ew_emitter *emitter, const ew_scalar *reduction, const char *total,
                   const char *total_place, const char *value, const char *place);

/* The schedules. Each appends one kernel, or several of which a launch takes one. */
void ew_emit_cuda(ew_listing *listing, const char *name, const ew_stage *stage, ew_kernels *out);
void ew_emit_cpu(ew_listing *listing, const char *name, const ew_stage *stage, ew_kernels *out);

#endif

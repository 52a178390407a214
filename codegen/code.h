/* A plan spelled as source text, with all that it takes to launch each kernel. */
#ifndef EW_CODE_H
#define EW_CODE_H

#include "codegen/plan.h"
#include "codegen/spell.h"

/* A pointer to element `offset` of `buffer`; or, with no buffer, `number` as `dtype`. */
typedef struct {
    const char *name, *type;
    const ew_buffer *buffer;
    const ew_sym *offset;
    bool written;
    const ew_sym *number;
    ew_dtype dtype;
    ew_span span; /* blamed if the number does not fit */
} ew_parameter;
typedef EW_LIST(ew_parameter) ew_parameters;

/* In CUDA, a __global__ function of its parameters. In C, a static function that takes two more,
 * `long long first, long long last`, and does those of its grid[0] independent tasks. */
typedef struct {
    const char *name;
    const ew_stage *stage;
    ew_parameters parameters;
    const ew_sym *grid[2], *block[2]; /* x and y */
    const ew_sym *when; /* launched only if this holds, and then its grid is not empty */
    const char *schedule, *reason;
    int shared_bytes; /* declared in the kernel: a launch asks for none */
} ew_kernel;

typedef EW_LIST(ew_kernel) ew_kernels;

/* Which bytes of the program a line of a listing's text computes. */
typedef struct {
    size_t offset;
    ew_span span;
} ew_line_origin;
typedef EW_LIST(ew_line_origin) ew_line_origins;

/* One source file in the making. Several plans may go into it. */
typedef struct {
    ew_dialect dialect;
    ew_schedule schedule;
    int block;     /* as in ew_options */
    bool internal; /* CUDA kernels are static, not extern "C" */
    bool annotate; /* one operation a line, each with its origin */

    ew_prelude *prelude;
    ew_writer text;
    ew_map names;  /* taken at file scope */
    ew_map shared; /* definitions that several kernels use, by their content */
    ew_line_origins origins;
} ew_listing;

ew_listing *ew_listing_create(ew_unit *unit, ew_dialect dialect, const ew_options *options);
bool ew_is_cuda(const ew_listing *listing);
/* Appends the kernels of these stages, named after `name`, and returns them in launch order.
 * None has a `when` known to be false. */
ew_kernels ew_emit(ew_listing *listing, const char *name, ew_stage *const *stages, int count);
/* The prelude, then the text. */
const char *ew_listing_source(const ew_listing *listing);

#endif

/* A source file in the making, and the frame around each kernel in it. */
#include "codegen/emitter.h"
#include "codegen/prelude.h"
#include "codegen/words.h"

#include <string.h>

ew_listing *ew_listing_create(ew_unit *unit, ew_dialect dialect, const ew_options *options) {
    ew_listing *listing = EW_NEW(unit, ew_listing, 1);
    *listing = (ew_listing){dialect, options->schedule, options->block,
                            .prelude = ew_prelude_create(unit, dialect, options->fast_math),
                            .text = {.unit = unit}};
    return listing;
}

const char *ew_listing_source(const ew_listing *listing) {
    ew_writer source = {.unit = listing->text.unit};
    ew_prelude_write(listing->prelude, &source);
    ew_put(&source, ew_text(&listing->text));
    return ew_text(&source);
}

bool ew_is_cuda(const ew_listing *listing) {
    return listing->dialect == EW_DIALECT_CUDA || listing->dialect == EW_DIALECT_CUDA_GUARDED;
}

ew_kernels ew_emit(ew_listing *listing, const char *name, ew_stage *const *stages, int count) {
    ew_kernels kernels = {0};
    for (int i = 0; i < count; i++)
        (ew_is_cuda(listing) ? ew_emit_cuda : ew_emit_cpu)(listing, name, stages[i], &kernels);
    return kernels;
}

/* Adds to `reach` how far the access gets from element 0; false if that is unknown. */
static bool add_reach(ew_unit *unit, const ew_stage *stage, const ew_access *access,
                      double *reach) {
    int64_t value = 0, extent;
    /* An offset that each call passes anew may be any. */
    if (access->offset->per_call || !ew_known(unit, access->offset, &value))
        return false;
    double sum = __builtin_fabs((double)value);
    for (int axis = 0; axis < stage->rank; axis++) {
        if (!ew_known(unit, access->stride[axis], &value) ||
            !ew_known(unit, stage->extent[axis], &extent))
            return false;
        sum += __builtin_fabs((double)value) * (double)(extent ? extent : 1);
    }
    *reach = sum > *reach ? sum : *reach;
    return true;
}

/* Schedules step past the end before they stop, so counts get half of the range. */
static bool fits_32_bits(ew_unit *unit, const ew_stage *stage) {
    double reach = 0;
    bool fits = ew_within(unit, ew_kept_count(unit, stage), 0, 1 << 30) &&
                ew_within(unit, ew_reduced_count(unit, stage), 0, 1 << 30);
    EW_EACH (store, stage->stores)
        fits = fits && add_reach(unit, stage, store->access, &reach);
    EW_EACH (scalar, stage->scalars)
        fits = fits && (!(*scalar)->access || add_reach(unit, stage, (*scalar)->access, &reach));
    return fits && reach < INT32_MAX;
}

ew_emitter *ew_begin_kernel(ew_listing *listing, const char *name, const ew_stage *stage) {
    ew_unit *unit = listing->text.unit;
    const ew_sym *one = ew_sym_int(unit, 1);
    ew_emitter *emitter = EW_NEW(unit, ew_emitter, 1);
    *emitter = (ew_emitter){
        unit,
        listing,
        stage,
        .kernel = {ew_unique_name(unit, &listing->names, name), stage, .grid = {one, one},
                   .block = {one, one}, .when = stage->when},
        .body = {.unit = unit, .depth = 1},
        .index_dtype = ew_is_cuda(listing) && fits_32_bits(unit, stage) ? EW_I32 : EW_I64,
        .provided = EW_NEW(unit, const char *, stage->scalars.count),
        .opaque = EW_NEW(unit, bool, stage->scalars.count)};
    emitter->index_type = ew_type(emitter, emitter->index_dtype);

    /* The user's inputs and results have the first pick of names. */
    EW_EACH (each, stage->scalars) {
        const ew_scalar *scalar = *each;
        if (scalar->kind == EW_SCALAR_NUMBER && scalar->number->kind != EW_SYM_CONSTANT)
            ew_argument(emitter, scalar, scalar->dtype);
        if (scalar->kind == EW_SCALAR_INDEX)
            ew_argument(emitter, scalar, EW_I64);
        if (scalar->access && scalar->access->buffer)
            ew_pointer(emitter, scalar->access->buffer);
    }
    EW_EACH (store, stage->stores)
        ew_pointer(emitter, store->access->buffer);
    return emitter;
}

void ew_append_function(ew_listing *listing, const char *head, ew_strings parameters,
                        const ew_writer *body, ew_line_origins origins) {
    if (!parameters.count)
        EW_PUSH(body->unit, parameters, "void");
    ew_put_call(&listing->text, head, parameters, " {\n");
    EW_EACH (origin, origins)
        EW_PUSH(body->unit, listing->origins,
                {listing->text.length + origin->offset, origin->span});
    ew_put(&listing->text, ew_text(body));
    ew_put(&listing->text, "}\n\n");
}

/* A schedule drops some of the indexes that it spells, so only the body shows what they need. */
static void add_mentioned_pieces(ew_emitter *emitter) {
    const char *word = ew_text(&emitter->body);
    for (size_t length = 0; (word = ew_next_word(word, &length)); word += length)
        if (strncmp(word, "ew_", 3) == 0)
            ew_prelude_add(emitter->listing->prelude,
                           ew_format(emitter->unit, "%.*s", (int)length, word));
}

ew_kernel ew_end_kernel(ew_emitter *emitter) {
    ew_unit *unit = emitter->unit;
    ew_listing *listing = emitter->listing;
    ew_kernel *kernel = &emitter->kernel;
    ew_strings declarations = {0};
    add_mentioned_pieces(emitter);
    kernel->parameters = ew_used_parameters(emitter);
    EW_EACH (parameter, kernel->parameters)
        EW_PUSH(unit, declarations, ew_parameter_text(unit, parameter));
    if (kernel->schedule)
        ew_put_comment(&listing->text, ew_format(unit, "%s: %s", kernel->schedule, kernel->reason));

    const char *qualifiers = "static void ";
    if (ew_is_cuda(listing)) {
        qualifiers =
            listing->internal ? "static __global__ void " : "extern \"C\" __global__ void ";
        if (emitter->max_threads)
            qualifiers =
                ew_format(unit, "%s__launch_bounds__(%d%s)\n", qualifiers, emitter->max_threads,
                          emitter->min_blocks ? ew_format(unit, ", %d", emitter->min_blocks) : "");
    } else {
        EW_PUSH(unit, declarations, "long long first");
        EW_PUSH(unit, declarations, "long long last");
    }
    ew_append_function(listing, ew_format(unit, "%s%s", qualifiers, kernel->name), declarations,
                       &emitter->body, emitter->origins);
    return *kernel;
}

/* What the caller sees: the header, and the statuses with their messages. */
#include "codegen/glue/internal.h"

#include <string.h>

/* They count down from -1. */
static const struct {
    const char *name, *message;
} STATUSES[] = {
    {"BAD_SIZE", "a size or a pitch is out of range"},
    {"BAD_NUMBER", "a number computed from the sizes is out of range"},
    {"BAD_INDEX", "an index is out of range"},
    {"OVERLAP", "a result overlaps another array"},
    {"NO_MEMORY", "out of host memory"},
    {"NO_GPU", "no CUDA driver, or code for the CPU only"},
    {"NO_KERNELS", "NVRTC could not compile the kernels"},
};

static const char *type_text(ew_unit *unit, const ew_buffer *array) {
    ew_strings extents = {0};
    for (int axis = 0; axis < array->rank; axis++)
        EW_PUSH(unit, extents, ew_sym_text(unit, array->shape[axis]));
    return ew_format(unit, "%s[%s]", ew_dtype_name(array->dtype), ew_join(unit, extents, ", "));
}

static const char *role_of(const ew_argument *array) {
    return array->result < 0 ? "reads  " : array->input < 0 ? "writes " : "updates";
}

static void describe(ew_writer *out, const ew_routine *routine) {
    ew_unit *unit = out->unit;
    const ew_graph *graph = routine->plan->graph;
    ew_span span = graph->name ? graph->span : (ew_span){0, (uint32_t)strlen(unit->source.text)};
    ew_put(out, "\n/*\n");
    ew_write_quoted(out, unit->source.text + span.start, span.end - span.start);
    ew_put(out, " *\n");
    EW_EACH (array, routine->arguments)
        if (array->kind == EW_ARGUMENT_ARRAY)
            ew_line(out, " * %s %s: %s%s", role_of(array), array->name,
                    type_text(unit, array->buffer), array->axis ? ", pitched" : "");
    ew_strings needs = {0};
    EW_EACH (requirement, routine->requirements)
        EW_PUSH(unit, needs, ew_sym_text(unit, *requirement));
    if (needs.count)
        ew_line(out, " * needs   %s", ew_join(unit, needs, ", "));
    if (routine->plan->fault)
        ew_line(out, " *\n * %s_device waits for the stream, to report an index out of range.",
                routine->name);
    ew_put(out, " */\n");
}

void ew_write_declarations(const ew_routine *routine) {
    ew_writer *out = &routine->glue->declarations;
    const char *head = ew_format(out->unit, "int %s", routine->name);
    describe(out, routine);
    ew_put_call(out, head, ew_declare_all(routine, false), ";\n");
    ew_put_call(out, ew_format(out->unit, "%s_device", head), ew_declare_all(routine, true), ";\n");
    ew_strings shape = ew_declare_shape(routine);
    if (shape.count)
        ew_put_call(out, ew_format(out->unit, "%s_shape", head), shape, ";\n");
}

void ew_write_strerror(ew_glue *glue) {
    ew_writer *out = &glue->definitions;
    ew_open(out, "\nconst char *%s_strerror(int status)", glue->stem);
    ew_line(out, "switch (status) {\ncase 0: return \"success\";");
    for (int i = 0; i < EW_COUNT(STATUSES); i++)
        ew_line(out, "case %s%s: return \"%s\";", glue->status, STATUSES[i].name,
                STATUSES[i].message);
    ew_line(out, "default: return %s;\n}",
            glue->mode == EW_MODE_CPU    ? "\"unknown error\""
            : glue->mode == EW_MODE_NVCC ? "cudaGetErrorString((cudaError_t)status)"
                                         : "ew_describe(status)");
    ew_close(out);
}

static void write_statuses(ew_writer *out, const ew_glue *glue) {
    ew_line(out, "\n/* A function returns 0, one of these, or a CUDA error, which is positive. */");
    ew_open(out, "enum");
    for (int i = 0; i < EW_COUNT(STATUSES); i++)
        ew_line(out, "%s%s = %d%s", glue->status, STATUSES[i].name, -1 - i,
                i + 1 < EW_COUNT(STATUSES) ? "," : "");
    out->depth--;
    ew_line(out, "};\n\nconst char *%s_strerror(int status);", glue->stem);
}

static bool mentions_any(const ew_map *mentioned, ew_dtype first, ew_dtype last) {
    for (ew_dtype dtype = first; dtype <= last; dtype++)
        if (ew_mentions(mentioned, ew_host_type(dtype)))
            return true;
    return false;
}

const char *ew_glue_header(const ew_glue *glue) {
    ew_writer out = {.unit = glue->unit};
    const char *declarations = ew_text(&glue->declarations);
    ew_map mentioned = ew_mentioned(glue->unit, declarations);
    ew_put(&out, EW_GENERATED_MARK
           ". Edit the program, not this file.\n"
           " *\n"
           " * NAME takes host arrays, and has their results when it returns. NAME_device takes\n"
           " * device arrays, and queues the work on a cudaStream_t or CUstream. Arrays are\n"
           " * row-major, and dense unless pitched; a pitch counts elements. */\n");
    ew_line(&out, "#ifndef %sEWISE_H\n#define %sEWISE_H\n", glue->status, glue->status);
    if (mentions_any(&mentioned, EW_BOOL, EW_BOOL))
        ew_line(&out, "#include <stdbool.h>");
    ew_line(&out, "#include <stddef.h>");
    if (mentions_any(&mentioned, EW_I8, EW_U64))
        ew_line(&out, "#include <stdint.h>");
    ew_line(&out, "\n#ifdef __cplusplus\nextern \"C\" {\n#endif");
    ew_put(&out, declarations);
    write_statuses(&out, glue);
    ew_line(&out, "\n#ifdef __cplusplus\n}\n#endif\n#endif");
    return ew_text(&out);
}

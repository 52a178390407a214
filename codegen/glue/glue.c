/* Names what a generated file exports, and puts its source together. */
#include "codegen/glue/internal.h"
#include "frontend/diagnostic.h"

#include <string.h>

EW_EMBED(ew_glue_common, "codegen/glue/pieces/common.inc");
EW_EMBED(ew_glue_runtime, "codegen/glue/pieces/runtime.inc");
EW_EMBED(ew_glue_driver, "codegen/glue/pieces/driver.inc");
EW_EMBED(ew_glue_nvrtc, "codegen/glue/pieces/nvrtc.inc");
EW_EMBED(ew_glue_ptx, "codegen/glue/pieces/ptx.inc");
EW_EMBED(ew_glue_cpu, "codegen/glue/pieces/cpu.inc");

static bool is_identifier(const char *name) {
    return *name && (*name < '0' || *name > '9') && !name[strspn(name, EW_WORD_CHARACTERS)];
}

static void name_file(ew_glue *glue) {
    ew_unit *unit = glue->unit;
    if (!*glue->name || glue->name[strspn(glue->name, EW_WORD_CHARACTERS ".-")])
        ew_fail_hint(unit, EW_ERROR_NAME, (ew_span){0}, "choose another with --name",
                     "generated files cannot be called '%s'", glue->name);
    if (*glue->prefix && !is_identifier(glue->prefix))
        ew_fail(unit, EW_ERROR_NAME, (ew_span){0}, "a C name cannot begin with '%s'", glue->prefix);
    char *stem = ew_format(unit, "%s%s", glue->prefix, glue->name);
    for (char *at = stem; (at = strpbrk(at, ".-"));)
        *at = '_';
    if (!is_identifier(stem))
        ew_fail_hint(unit, EW_ERROR_NAME, (ew_span){0}, "add --prefix, or choose another --name",
                     "a C name cannot begin with '%s'", stem);
    char *status = ew_format(unit, "%s_", stem);
    for (char *at = status; *at; at++)
        if (*at >= 'a' && *at <= 'z')
            *at = (char)(*at - 'a' + 'A');
    glue->stem = stem;
    glue->status = status;
}

/* Takes a name at file scope. */
static void claim(ew_glue *glue, const char *name, ew_span span) {
    void **slot = ew_map_slot(glue->unit, &glue->exported, name, strlen(name));
    if (*slot)
        ew_fail(glue->unit, EW_ERROR_NAME, span, "two generated functions would be called '%s'",
                name);
    *slot = glue;
}

ew_glue *ew_glue_create(ew_unit *unit, const ew_options *options, const ew_generate_options *target,
                        bool (*is_owned)(const char *name)) {
    ew_glue *glue = EW_NEW(unit, ew_glue, 1);
    *glue = (ew_glue){unit,
                      options,
                      target->mode,
                      target->name ? target->name : "",
                      target->prefix ? target->prefix : "",
                      .is_owned = is_owned,
                      .declarations = {.unit = unit},
                      .definitions = {.unit = unit}};
    name_file(glue);
    claim(glue, ew_format(unit, "%s_strerror", glue->stem), (ew_span){0});
    bool cpu = glue->mode == EW_MODE_CPU, nvcc = glue->mode == EW_MODE_NVCC;
    glue->listing = ew_listing_create(unit,
                                      cpu    ? EW_DIALECT_C
                                      : nvcc ? EW_DIALECT_CUDA_GUARDED
                                             : EW_DIALECT_CUDA,
                                      options);
    glue->listing->internal = nvcc;
    /* nvcc takes none of the pragmas that a strict C prelude has. */
    glue->host_prelude = cpu ? glue->listing->prelude : ew_prelude_create(unit, EW_DIALECT_C, nvcc);
    return glue;
}

static const char *name_routine(ew_glue *glue, const ew_graph *graph) {
    ew_unit *unit = glue->unit;
    const char *name =
        graph->name ? ew_format(unit, "%s%s", glue->prefix, graph->name) : glue->stem;
    ew_span span = graph->name ? graph->span : (ew_span){0};
    if (!is_identifier(name))
        ew_fail(unit, EW_ERROR_NAME, span, "a generated function needs an ASCII name, not '%s'",
                name);
    if (ew_is_reserved(name) || glue->is_owned(name))
        ew_fail_hint(unit, EW_ERROR_NAME, span, "rename it, or add a prefix: --prefix my_",
                     "C, C++, CUDA or their libraries already use the name '%s'", name);
    static const char *const suffixes[] = {"", "_device", "_shape", "_check", "_kernel"};
    for (int i = 0; i < EW_COUNT(suffixes); i++)
        claim(glue, ew_format(unit, "%s%s", name, suffixes[i]), span);
    return name;
}

void ew_glue_add(ew_glue *glue, const ew_plan *plan) {
    ew_routine routine = {.glue = glue, .name = name_routine(glue, plan->graph), .plan = plan};
    routine.kernels = ew_emit(glue->listing, ew_format(glue->unit, "%s_kernel", routine.name),
                              plan->stages.items, plan->stages.count);
    EW_EACH (kernel, routine.kernels)
        EW_PUSH(glue->unit, glue->kernel_names, kernel->name);
    ew_list_arguments(&routine);
    ew_list_requirements(&routine);
    ew_write_declarations(&routine);
    ew_write_check(&routine);
    ew_write_functions(&routine);
}

const char *ew_glue_kernels(const ew_glue *glue) {
    return ew_listing_source(glue->listing);
}

/* Defines a string, a line of the text to a line of code. */
static void write_string(ew_writer *out, const char *name, const char *text) {
    ew_print(out, "static const char %s[] =\n    \"", name);
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte == '\n')
            ew_put(out, text[1] ? "\\n\"\n    \"" : "\\n");
        else if (byte == '\t')
            ew_put(out, " ");
        else if (byte == '"' || byte == '\\' || (byte == '?' && text[1] == '?'))
            ew_print(out, byte == '?' ? "%c\\" : "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            ew_print(out, "\\%03o", byte);
        else
            ew_put_bytes(out, text, 1);
    }
    ew_put(out, "\";\n");
}

static void write_kernel_table(ew_writer *out, const ew_glue *glue) {
    ew_put(out, "\n");
    if (glue->kernel_names.count) {
        ew_open(out, "enum");
        ew_line(out, "%s", ew_join(glue->unit, glue->kernel_names, ",\n"));
        out->depth--;
        ew_line(out, "};");
    }
    ew_line(out, "static const char *const ew_kernel_names[] = {");
    EW_EACH (name, glue->kernel_names)
        ew_line(out, "    \"%s\",", *name);
    ew_line(out, "    NULL,\n};");
}

static void write_kernels(ew_writer *out, const ew_glue *glue, const char *ptx) {
    const char *kernels = ew_glue_kernels(glue);
    kernels += strspn(kernels, "\n");
    ew_put(out, "\n");
    if (glue->mode == EW_MODE_NVCC || glue->mode == EW_MODE_CPU) {
        ew_put(out, kernels);
        return;
    }
    write_string(out, ptx ? "ew_ptx" : "ew_source", ptx ? ptx : kernels);
    if (!ptx)
        ew_line(out, "static const char ew_arithmetic_option[] = \"%s\";",
                glue->options->fast_math ? "--use_fast_math" : "--fmad=false");
    write_kernel_table(out, glue);
}

static ew_strings adapter_files(const ew_glue *glue) {
    switch (glue->mode) {
    case EW_MODE_NVCC:
        return EW_WORDS(glue->unit, ew_glue_common, ew_glue_runtime);
    case EW_MODE_NVRTC:
        return EW_WORDS(glue->unit, ew_glue_common, ew_glue_nvrtc, ew_glue_driver);
    case EW_MODE_PTX:
        return EW_WORDS(glue->unit, ew_glue_common, ew_glue_ptx, ew_glue_driver);
    case EW_MODE_CPU:
        break;
    }
    return EW_WORDS(glue->unit, ew_glue_common, ew_glue_cpu);
}

/* Includes each header that the glue uses and the kernels have not. */
static void write_includes(ew_writer *out, ew_mode mode, const char *glue_text,
                           const char *preludes) {
    static const struct {
        const char *header, *signs[4];
    } headers[] = {
        {"cuda.h", {"nvrtcProgram"}},
        {"cuda_runtime.h", {"cudaError_t"}},
        {"dlfcn.h", {"dlopen"}},
        {"math.h", {"fabs", "isinf"}},
        {"nvrtc.h", {"nvrtcProgram"}},
        {"pthread.h", {"pthread_mutex_t"}},
        {"stdbool.h", {"bool"}},
        {"stdint.h", {"SIZE_MAX", "uintptr_t", "INT32_MAX", "INT64_MAX"}},
        {"stdio.h", {"snprintf"}},
        {"stdlib.h", {"free"}},
        {"string.h", {"memcpy"}},
    };
    ew_map mentioned = ew_mentioned(out->unit, glue_text);
    for (int i = 0; i < EW_COUNT(headers); i++) {
        const char *line = ew_format(out->unit, "#include <%s>\n", headers[i].header);
        bool used = false;
        for (int k = 0; k < EW_COUNT(headers[i].signs) && headers[i].signs[k]; k++)
            used |= ew_mentions(&mentioned, headers[i].signs[k]);
        bool built_in = mode == EW_MODE_NVCC && !strcmp(headers[i].header, "stdbool.h");
        if (used && !built_in && !strstr(preludes, line))
            ew_put(out, line);
    }
}

const char *ew_glue_source(ew_glue *glue, const char *ptx) {
    static const char *const builds[] = {
        [EW_MODE_NVCC] = "Build with nvcc.",
        [EW_MODE_NVRTC] = "Build with a C compiler, and link with -lnvrtc -lcuda -lm.",
        [EW_MODE_PTX] = "Build with a C compiler, and link with -lm. It opens the driver itself.",
        [EW_MODE_CPU] = "Build with a C compiler, and link with -lm."};
    ew_unit *unit = glue->unit;
    ew_write_strerror(glue);
    const char *definitions = ew_text(&glue->definitions);
    const char *pieces = ew_pieces_for(glue, adapter_files(glue), definitions);

    ew_writer arithmetic = {.unit = unit};
    write_kernels(&arithmetic, glue, ptx);
    ew_writer host = {.unit = unit};
    if (glue->mode != EW_MODE_CPU && glue->has_host_arithmetic)
        ew_prelude_write(glue->host_prelude, &host);
    ew_print(&arithmetic, "%s%s", host.length ? "\n" : "",
             ew_rename_for_host(glue, ew_text(&host)));

    ew_writer out = {.unit = unit};
    ew_line(&out, EW_GENERATED_MARK " from this program. %s\n *", builds[glue->mode]);
    ew_write_quoted(&out, unit->source.text, strlen(unit->source.text));
    ew_line(&out, " */\n#include \"%s.h\"\n", glue->name);
    write_includes(&out, glue->mode, ew_format(unit, "%s%s", pieces, definitions),
                   ew_text(&arithmetic));
    ew_print(&out, "%s%s%s", ew_text(&arithmetic), pieces, definitions);
    return ew_tidy(unit, ew_text(&out));
}

/* The page: its template, filled with a style sheet, scripts and the compilation as JSON. */
#include "runtime/explain/study.h"

#include <inttypes.h>
#include <string.h>

EW_EMBED(ew_page_template, "runtime/explain/page.html");
EW_EMBED(ew_page_style, "runtime/explain/page.css");
EW_EMBED(ew_page_script, "runtime/explain/page.js");
EW_EMBED(ew_page_picture, "runtime/explain/picture.js");
EW_EMBED(ew_page_glossary, "runtime/explain/glossary.js");

/* Writes a member and its comma. No `<` is left, so no text can end the script that holds it. */
static void write_string(ew_writer *out, const char *name, const char *text) {
    ew_print(out, "\"%s\": \"", name);
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || strchr("\"\\<", *text))
            ew_print(out, *text == '\n' ? "\\n" : "\\u%04x", *text);
        else
            ew_put_bytes(out, text, 1);
    ew_put(out, "\",\n");
}

/* The text if all went well, and else the reason under another name. */
static void write_outcome(ew_writer *out, const char *name, ew_status status, const char *text) {
    if (status == EW_ERROR_MEMORY)
        ew_escape(out->unit, status);
    write_string(out, status ? ew_format(out->unit, "%sError", name) : name,
                 status ? ew_error() : text);
}

/* [line, first byte, end byte], with lines counted from 1. */
static const char *origin_text(ew_unit *unit, int line, ew_span span) {
    return ew_format(unit, "[%d,%" PRIu32 ",%" PRIu32 "]", line, span.start, span.end);
}

static const char *cuda_origins(ew_unit *unit, const ew_variant *variant) {
    ew_strings origins = {0};
    size_t prelude = strlen(variant->cuda) - variant->listing->text.length, at = 0;
    int line = 1;
    EW_EACH (origin, variant->listing->origins) {
        if (prelude + origin->offset < at)
            at = 0, line = 1;
        for (; at < prelude + origin->offset; at++)
            line += variant->cuda[at] == '\n';
        EW_PUSH(unit, origins, origin_text(unit, line, origin->span));
    }
    return ew_join(unit, origins, ",");
}

static void write_graph(ew_writer *out, ew_study *study) {
    ew_unit *unit = out->unit;
    const ew_graph *graph = ew_study_graph(study);
    ew_writer text = {.unit = unit};
    ew_print_graph(&text, graph);
    write_string(out, "graph", ew_text(&text));
    ew_live_list live = ew_live_nodes(unit, graph);
    ew_strings origins = {0};
    for (int i = 0; i < live.count; i++)
        EW_PUSH(unit, origins, origin_text(unit, i + 1, live.items[i]->span));
    ew_line(out, "\"graphOrigins\": [%s],", ew_join(unit, origins, ","));
}

static void write_small_run(ew_writer *out, ew_study *study, ew_schedule schedule) {
    ew_unit *unit = out->unit;
    ew_small_run run = {0};
    ew_status status = ew_run_small(study, schedule, &run);
    write_outcome(out, "trace", status, run.trace);
    ew_put(out, "\"results\": [");
    for (int i = 0; !status && i < ew_result_count(study->program); i++) {
        ew_strings shape = {0};
        for (int axis = 0; axis < run.results[i].rank; axis++)
            EW_PUSH(unit, shape, ew_format(unit, "%" PRId64, run.results[i].shape[axis]));
        ew_put(out, i ? ", {" : "{");
        write_string(out, "name", ew_result_name(study->program, i));
        ew_print(out, "\"shape\": [%s]}", ew_join(unit, shape, ","));
    }
    ew_put(out, "]");
}

static void write_variant(ew_writer *out, ew_study *study, const char *name, ew_schedule schedule) {
    ew_variant variant = ew_study_variant(study, schedule, true);
    ew_line(out, "\"%s\": {", name);
    write_string(out, "cuda", variant.cuda);
    ew_line(out, "\"cudaOrigins\": [%s],", cuda_origins(out->unit, &variant));
    const char *sass = NULL;
    ew_status status = ew_compile_variant(study, &variant);
    write_outcome(out, "ptx", status, variant.ptx);
    status = status ? status : ew_disassemble(study, &variant, &sass);
    write_outcome(out, "sass", status, sass);
    ew_writer report = {.unit = out->unit};
    ew_write_report(&report, &variant);
    write_string(out, "plan", ew_text(&report));
    write_small_run(out, study, schedule);
    ew_line(out, "},");
}

static const char *compilation_json(ew_study *study) {
    ew_writer out = {.unit = study->unit};
    ew_line(&out, "{");
    write_string(&out, "source", study->unit->source.text);
    write_graph(&out, study);
    write_variant(&out, study, "simple", EW_SIMPLE);
    write_variant(&out, study, "tuned", EW_TUNED);
    write_string(&out, "assumptions", ew_assumptions(study));
    ew_print(&out, "\"schedule\": \"%s\"}",
             study->options.schedule == EW_SIMPLE ? "simple" : "tuned");
    return ew_text(&out);
}

void ew_write_page(ew_writer *out, ew_study *study) {
    /* In the template's order. What fills one is not searched for the next. */
    const char *const blanks[][2] = {{"{{style}}", ew_page_style},
                                     {"{{compilation}}", compilation_json(study)},
                                     {"{{glossary}}", ew_page_glossary},
                                     {"{{picture}}", ew_page_picture},
                                     {"{{script}}", ew_page_script}};
    const char *rest = ew_page_template;
    for (int i = 0; i < EW_COUNT(blanks); i++) {
        const char *blank = strstr(rest, blanks[i][0]);
        ew_put_bytes(out, rest, (size_t)(blank - rest));
        ew_put(out, blanks[i][1]);
        rest = blank + strlen(blanks[i][0]);
    }
    ew_put(out, rest);
}

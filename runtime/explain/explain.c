/* ew_explain: each stage of a compilation as text, and the tour through them all. */
#include "runtime/explain/study.h"

#include <stdlib.h>
#include <string.h>

#define HOST_FUNCTION "compute"

typedef struct {
    ew_study study;
    const ew_binding *bindings;
    ew_explain_stage stage;
    ew_variant variant;
    const char *text;
} request;

typedef struct {
    ew_explain_stage stage;
    int lines;
    const char *name, *title, *lesson;
    const char *landmark; /* the tour starts at the line with this; NULL is the first kernel */
} tour_stop;

static const tour_stop stops[] = {
    {EW_STAGE_TOKENS, 12, "tokens", "Tokens", "The scanner cuts the text into words.", ""},
    {EW_STAGE_AST, 14, "ast", "Syntax tree", "The parser finds which operator has which operands.",
     ""},
    {EW_STAGE_IR, 14, "ir", "Typed graph",
     "The checker gives each value a dtype and a shape, and spells out casts and broadcasts.", ""},
    {EW_STAGE_PLAN, 26, "plan", "Plan",
     "The planner fuses the operations into passes over memory, and shares each among threads.",
     ""},
    {EW_STAGE_CUDA, 24, "cuda", "CUDA C",
     "Every thread runs this kernel, and finds its own elements from blockIdx and threadIdx.",
     "__global__"},
    {EW_STAGE_HOST, 24, "host", "Host code",
     "The CPU's part: allocate device memory, copy in, launch, copy back, free.",
     "int " HOST_FUNCTION "("},
    {EW_STAGE_PTX, 30, "ptx", "PTX",
     "The CUDA compiler's output: assembly for an ideal GPU with endless registers.", ".entry"},
    {EW_STAGE_SASS, 20, "sass", "SASS", "ptxas turns PTX into the instructions of one real GPU.",
     NULL},
};

static void insist(ew_unit *unit, ew_status status) {
    if (status)
        ew_escape(unit, status);
}

static ew_study *with_inputs(request *job) {
    if (!job->study.bindings) {
        insist(job->study.unit, ew_check_choice(job->study.program));
        ew_study_inputs(&job->study, job->bindings);
    }
    return &job->study;
}

static ew_variant *planned(request *job) {
    if (!job->variant.plan)
        job->variant = ew_study_variant(with_inputs(job), job->study.options.schedule, false);
    return &job->variant;
}

static ew_status compile_once(request *job) {
    return planned(job)->ptx ? EW_OK : ew_compile_variant(&job->study, &job->variant);
}

static void write_plan(ew_writer *out, request *job) {
    const char *failure = compile_once(job) ? ew_format(out->unit, "%s", ew_error()) : NULL;
    ew_write_report(out, &job->variant);
    if (failure)
        ew_line(out, "\nRegisters are not counted: %s", failure);
}

static const char *host_code(ew_study *study) {
    ew_generate_options target = {EW_MODE_NVCC, HOST_FUNCTION, NULL};
    insist(study->unit,
           ew_generate(study->program, study->bindings, &target, &study->header, &study->host));
    return study->host;
}

static void write_tour(ew_writer *out, request *job);

static const char *stage_text(request *job, ew_explain_stage stage) {
    ew_unit *unit = job->study.unit;
    ew_writer out = {.unit = unit};
    const char *sass = NULL;
    switch (stage) {
    case EW_STAGE_TOUR:
        write_tour(&out, job);
        break;
    case EW_STAGE_TOKENS:
        ew_print_tokens(&out);
        break;
    case EW_STAGE_AST:
        ew_print_syntax(&out, job->study.program->module);
        break;
    case EW_STAGE_IR:
        ew_print_graph(&out, ew_study_graph(with_inputs(job)));
        break;
    case EW_STAGE_PLAN:
        write_plan(&out, job);
        break;
    case EW_STAGE_CUDA:
        return planned(job)->cuda;
    case EW_STAGE_HOST:
        return host_code(with_inputs(job));
    case EW_STAGE_PTX:
        insist(unit, compile_once(job));
        return job->variant.ptx;
    case EW_STAGE_SASS:
        insist(unit, compile_once(job));
        insist(unit, ew_disassemble(&job->study, &job->variant, &sass));
        return sass;
    case EW_STAGE_HTML:
        ew_write_page(&out, with_inputs(job));
        break;
    }
    return ew_text(&out);
}

static void make_text(ew_unit *unit, void *argument) {
    (void)unit;
    request *job = argument;
    job->text = stage_text(job, job->stage);
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static const char *excerpt_start(const char *text, const char *landmark) {
    const char *at = strstr(text, landmark);
    while (at && at > text && at[-1] != '\n')
        at--;
    return at ? at : text;
}

/* It stops early at the end of a function. Returns the first line that it leaves out. */
static const char *write_lines(ew_writer *out, const char *line, const tour_stop *stop) {
    for (int shown = 0; *line && shown < stop->lines; line = next_line(line)) {
        shown = *line == '}' ? stop->lines : shown + (*line != '\n');
        if (*line != '\n' || stop->stage == EW_STAGE_PLAN)
            ew_line(out, "%.*s", (int)strcspn(line, "\n"), line);
    }
    return line;
}

static void write_excerpt(ew_writer *out, const request *job, const tour_stop *stop) {
    const char *text = job->text, *landmark = stop->landmark;
    if (!landmark)
        landmark = job->variant.kernels.count
                       ? ew_format(out->unit, ".text.%s:", job->variant.kernels.items->name)
                       : "";
    /* A tuned kernel has the program's arithmetic in a function of its own. */
    if (stop->stage == EW_STAGE_CUDA && strstr(text, "_element("))
        write_lines(out, excerpt_start(text, "_element("), stop);
    const char *start = excerpt_start(text, landmark);
    if (*write_lines(out, start, stop) || start > text)
        ew_line(out, "... (--stage %s shows all of it)", stop->name);
}

static void write_tour(ew_writer *out, request *job) {
    ew_writer body = {.unit = out->unit};
    with_inputs(job);
    for (int i = 0; i < EW_COUNT(stops); i++) {
        ew_line(&body, "\n%d. %s\n%s\n", i + 1, stops[i].title, stops[i].lesson);
        job->stage = stops[i].stage;
        ew_status status = ew_try(out->unit, make_text, job);
        if (status == EW_ERROR_MEMORY || stops[i].stage <= EW_STAGE_CUDA)
            insist(out->unit, status);
        body.depth++;
        if (status)
            ew_line(&body, "Not shown: %s", ew_error());
        else
            write_excerpt(&body, job, &stops[i]);
        body.depth--;
    }
    ew_line(out, "%s", ew_assumptions(&job->study));
    ew_put(out, ew_text(&body));
}

/* From the plan on, the text depends on what was assumed, and so says it first. */
static void explain(ew_unit *unit, void *argument) {
    request *job = argument;
    ew_explain_stage stage = job->stage;
    make_text(unit, job);
    const char *assumptions = ew_assumptions(&job->study);
    if (*assumptions && stage >= EW_STAGE_PLAN && stage != EW_STAGE_HOST && stage != EW_STAGE_HTML)
        job->text = ew_format(unit, "%s%s\n\n%s", stage == EW_STAGE_PLAN ? "" : "// ", assumptions,
                              job->text + strspn(job->text, "\n"));
}

ew_status ew_explain(const ew_program *program, const ew_binding *bindings, ew_explain_stage stage,
                     char **text) {
    if (!program || !text || (unsigned)stage > EW_STAGE_HTML)
        return ew_set_error(EW_ERROR_VALUE, "ew_explain got a null pointer or an unknown stage");
    ew_unit unit = {.source = program->unit.source};
    request job = {.study = {.unit = &unit, .program = program, .options = program->options},
                   .bindings = bindings,
                   .stage = stage};
    ew_status status = ew_try(&unit, explain, &job);
    *text = status ? NULL : strdup(job.text);
    if (!status && !*text)
        status = ew_set_error(EW_ERROR_MEMORY, "out of memory");
    ew_cuda_build_free(&job.study.build);
    free(job.study.printed.bytes);
    free(job.study.header);
    free(job.study.host);
    ew_unit_free(&unit);
    return status;
}

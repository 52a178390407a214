/* ewise explain: prints the stages of a compilation, or writes them as a page. */
#include "cli/bindings.h"
#include "cli/commands.h"
#include "cli/files/output.h"
#include "cli/program.h"
#include "cli/report.h"

#include <stdlib.h>

static void write_stage(FILE *stream, const ew_program *program, const ew_binding *bindings,
                        ew_explain_stage stage) {
    char *text;
    check(ew_explain(program, bindings, stage, &text));
    fputs(text, stream);
    free(text);
}

void explain_command(const Arguments *arguments) {
    const ew_program *program = load_program(arguments, &arguments->options);
    const ew_binding *bindings = bind_inputs(arguments, program);
    if (arguments->html) {
        write_stage(open_output(arguments->html)->stream, program, bindings, EW_STAGE_HTML);
        commit_outputs();
    }
    if (!arguments->html || arguments->stage != EW_STAGE_TOUR)
        write_stage(stdout, program, bindings, arguments->stage);
}

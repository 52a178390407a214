/* The program that the command line names, and its results. */
#include "cli/program.h"

#include "cli/array.h"
#include "cli/files/input.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <string.h>

const char *program_path(const Arguments *arguments) {
    return has_extension(arguments->subject, ".ew") ? arguments->subject : NULL;
}

static const char *read_program(const char *path) {
    enum { PAST_THE_LIMIT = 2 << 20 }; /* enough for the library to refuse, if a pipe never ends */
    Input input = open_input_start(path, PAST_THE_LIMIT);
    if (memchr(input.data, 0, input.size))
        fail("%s has a NUL byte; a program is UTF-8 text", input.name);
    return copy_text(input.data, input.size);
}

ew_program *load_program(const Arguments *arguments, const ew_options *options) {
    ew_options named = *options;
    const char *text = arguments->subject;
    if (strcmp(text, "-") == 0 || program_path(arguments))
        text = read_program(text);
    named.file_name = program_path(arguments);
    ew_program *program;
    check(ew_compile(text, &named, &program));
    return program;
}

ew_value *infer_results(ew_program *program, const ew_value *inputs) {
    ew_value *results = NEW(ew_value, ew_result_count(program));
    check(ew_infer(program, inputs, ew_input_count(program), results, ew_result_count(program)));
    for (int result = 0; result < ew_result_count(program); result++)
        results[result].data = NULL;
    return results;
}

void place_result(const ew_program *program, ew_value *inputs, ew_value *results, int result,
                  void *data) {
    int input = ew_result_input(program, result);
    if (input < 0)
        results[result].data = data;
    else
        results[result] = inputs[input] = copy_array(&inputs[input], data);
}

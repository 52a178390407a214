/* Takes any text as the TYPE or VALUE of an input on the command line, and what follows each NUL
 * in it as a further word. */
#include "cli/array.h"
#include "cli/bindings.h"
#include "cli/files/input.h"
#include "cli/memory.h"
#include "cli/program.h"
#include "cli/text.h"
#include "tests/fuzz/command/stand_in.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
ew_status __real_ew_constant(const char *text, ew_value *value);
ew_status __wrap_ew_constant(const char *text, ew_value *value);
ew_status __wrap_ew_run(ew_program *program, const ew_value *inputs, int input_count,
                        const ew_value *results, int result_count, const ew_queue *queue);
Input __wrap_open_input(const char *path);

/* A short word can ask for any amount of memory. */
void *__wrap_malloc(size_t bytes) {
    return bytes < 1 << 26 ? __real_malloc(bytes) : NULL;
}

/* Moves the data to memory that ends with the run. */
ew_status __wrap_ew_constant(const char *text, ew_value *value) {
    ew_status status = __real_ew_constant(text, value);
    if (status == EW_OK && value->data) {
        void *data = value->data;
        *value = copy_array(value, allocate(array_bytes(value)));
        free(data);
    }
    return status;
}

/* A computed value would start the C compiler. */
ew_status __wrap_ew_run(ew_program *program, const ew_value *inputs, int input_count,
                        const ew_value *results, int result_count, const ew_queue *queue) {
    (void)program, (void)inputs, (void)input_count, (void)results, (void)result_count, (void)queue;
    return EW_OK;
}

Input __wrap_open_input(const char *path) {
    static const char table[] = "x,Unit Price ($)\n1,2.5\n";
    if (!has_extension(path, ".csv"))
        fail("there is no such file");
    return (Input){.name = path, .data = table, .size = strlen(table)};
}

static Arguments parse_words(const char *text, size_t size) {
    char **words = NEW(char *, size + 5);
    int count = 0;
    words[count++] = "ewise";
    words[count++] = "explain";
    words[count++] = "x * x";
    words[count++] = format_text("x=%s", text);
    for (const char *word = text; (word += strlen(word) + 1) < text + size;)
        words[count++] = (char *)word;
    return parse_arguments(count, words);
}

static void use(const ew_program *program, const ew_binding *bindings) {
    char *header, *source;
    if (ew_explain(program, bindings, EW_STAGE_CUDA, &source) == EW_OK)
        free(source);
    if (ew_generate(program, bindings, &(ew_generate_options){.name = "fuzzed"}, &header,
                    &source) == EW_OK) {
        free(header);
        free(source);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ew_program *program;
    if (setjmp(command_exit) == 0) {
        Arguments arguments = parse_words(copy_text((const char *)data, size), size);
        program = load_program(&arguments, &arguments.options);
        use(program, bind_inputs(&arguments, program));
    }
    ew_program_destroy(program);
    program = NULL;
    free_command_memory();
    return 0;
}

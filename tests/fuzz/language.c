/* Takes any text as a program, through to emitted code. */
#include "ewise.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const types[] = {"f32[n]",  "u8[n]",     "i64[m, n]", "f16[m, n, 3] pitched",
                                    "bool[n]", "c64[n, 1]", "i32",       "size"};
enum { KINDS = sizeof types / sizeof *types };

/* The first letter of an input's name picks its kind, so that the fuzzer can steer it. */
static ew_value value_of(unsigned kind) {
    static const int64_t sizes[] = {4, 5, 3};
    const ew_value values[KINDS] = {
        ew_vector(EW_HOST, NULL, EW_F32, 5),         ew_vector(EW_HOST, NULL, EW_U8, 5),
        ew_array(EW_HOST, NULL, EW_I64, 2, sizes),   ew_array(EW_HOST, NULL, EW_F16, 3, sizes),
        ew_vector(EW_HOST, NULL, EW_BOOL, 0),        ew_float(-0.5),
        ew_array(EW_DEVICE, NULL, EW_I32, 0, sizes), ew_int(2)};
    return values[kind];
}

static void explain(const ew_program *program, const ew_binding *bindings, ew_explain_stage stage) {
    char *text = NULL;
    if (ew_explain(program, bindings, stage, &text) == EW_OK)
        free(text);
}

static void generate(const ew_program *program, const ew_binding *bindings, ew_mode mode) {
    char *header = NULL, *source = NULL;
    ew_generate_options options = {.mode = mode, .name = "fuzzed"};
    if (ew_generate(program, bindings, &options, &header, &source) == EW_OK) {
        free(header);
        free(source);
    }
}

static void try_program(const ew_program *program, ew_mode mode) {
    int count = ew_input_count(program);
    ew_binding *typed = calloc(2 * (size_t)count + 1, sizeof *typed), *valued = typed + count;
    for (int i = 0; i < count; i++) {
        unsigned kind = (unsigned char)*ew_input_name(program, i) % KINDS;
        typed[i].type = types[kind];
        valued[i].value = value_of(kind);
    }
    explain(program, NULL, EW_STAGE_TOKENS);
    explain(program, NULL, EW_STAGE_AST);
    explain(program, typed, EW_STAGE_IR);
    explain(program, valued, EW_STAGE_CUDA);
    generate(program, typed, mode);
    generate(program, NULL, mode);
    free(typed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    ew_options options = {.schedule = size & 1 ? EW_SIMPLE : EW_TUNED, .arch = 90};
    ew_program *program;
    if (ew_compile(text, &options, &program) == EW_OK) {
        try_program(program, size & 2 ? EW_MODE_CPU : EW_MODE_NVCC);
        ew_program_destroy(program);
    }
    free(text);
    return 0;
}

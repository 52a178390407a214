/* ew_compile: checks the options, parses the text and chooses a kernel. */
#include "runtime/lanes.h"

#include <stdlib.h>
#include <string.h>

static const char *copy_text(ew_unit *unit, const char *text) {
    return text ? ew_duplicate(unit, text, strlen(text) + 1) : NULL;
}

static const ew_entry *choose_entry(const ew_module *module, const char *wish) {
    if (!wish)
        return module->entries.count == 1 ? module->entries.items : &ew_no_entry;
    for (int i = 0; i < module->entries.count; i++) {
        const ew_entry *entry = &module->entries.items[i];
        if (entry->name.name && strcmp(entry->name.name, wish) == 0)
            return entry;
    }
    return &ew_no_entry;
}

static void parse(ew_unit *unit, void *argument) {
    ew_program *program = argument;
    ew_options *options = &program->options;
    options->file_name = copy_text(unit, options->file_name);
    options->kernel = copy_text(unit, options->kernel);
    unit->source = (ew_source){options->file_name, copy_text(unit, unit->source.text)};
    program->module = ew_parse(unit);
    program->entry = choose_entry(program->module, options->kernel);
}

static ew_status check_options(const ew_options *options) {
    if ((unsigned)options->compiler > EW_DRIVER_JIT)
        return ew_set_error(EW_ERROR_VALUE, "%d is no ew_compiler", (int)options->compiler);
    if ((unsigned)options->schedule > EW_SIMPLE)
        return ew_set_error(EW_ERROR_VALUE, "%d is no ew_schedule", (int)options->schedule);
    if (options->block < 0 || options->block > 1024)
        return ew_set_error(EW_ERROR_VALUE, "a block has 1 to 1024 threads, not %d",
                            options->block);
    if (options->arch < 0 || options->threads < 0)
        return ew_set_error(EW_ERROR_VALUE, "the options arch and threads cannot be negative");
    return EW_OK;
}

ew_status ew_compile(const char *text, const ew_options *options, ew_program **program) {
    if (program)
        *program = NULL;
    if (!text || !program)
        return ew_set_error(EW_ERROR_VALUE, "ew_compile needs a text and a place for the program");
    ew_status status = options ? check_options(options) : EW_OK;
    if (status)
        return status;
    ew_program *made = calloc(1, sizeof *made);
    if (!made)
        return ew_set_error(EW_ERROR_MEMORY, "out of memory");
    made->unit.source.text = text;
    if (options)
        made->options = *options;
    made->lanes = ew_lanes_create();
    status = made->lanes ? ew_try(&made->unit, parse, made)
                         : ew_set_error(EW_ERROR_MEMORY, "out of memory");
    if (status)
        ew_program_destroy(made);
    else
        *program = made;
    return status;
}

void ew_program_destroy(ew_program *program) {
    if (!program)
        return;
    ew_lanes_destroy(program->lanes);
    ew_unit_free(&program->unit);
    free(program);
}

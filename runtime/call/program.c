/* What a program's text alone tells of its kernels and their arguments. */
#include "runtime/call/program.h"

const ew_entry ew_no_entry;

static void refuse_choice(ew_unit *unit, void *argument) {
    const ew_program *program = argument;
    ew_strings names = {0};
    const ew_entry *entries = program->module->entries.items;
    for (int i = 0; i < program->module->entries.count; i++)
        if (entries[i].name.name)
            EW_PUSH(unit, names, entries[i].name.name);
    const char *list = names.count ? ew_join(unit, names, ", ") : "none";
    if (program->options.kernel)
        ew_escape(unit, ew_set_error(EW_ERROR_NAME, "no kernel is named %s: the program has %s",
                                     program->options.kernel, list));
    ew_escape(unit, ew_set_error(EW_ERROR_NAME, "the program has several kernels: choose one of %s",
                                 list));
}

ew_status ew_check_choice(const ew_program *program) {
    if (program->entry != &ew_no_entry)
        return EW_OK;
    ew_unit unit = {0};
    ew_status status = ew_try(&unit, refuse_choice, (void *)program);
    ew_unit_free(&unit);
    return status;
}

int ew_input_count(const ew_program *program) {
    return program->entry->inputs.count;
}

const char *ew_input_name(const ew_program *program, int input) {
    bool exists = input >= 0 && input < ew_input_count(program);
    return exists ? program->entry->inputs.items[input].name : NULL;
}

const char *ew_input_type(const ew_program *program, int input) {
    bool exists = input >= 0 && input < program->entry->types.count;
    return exists ? program->entry->types.items[input] : NULL;
}

ew_status ew_find_input(const ew_program *program, const char *name, int *input) {
    ew_status status = ew_check_choice(program);
    return status ? status
                  : ew_entry_find_input(&program->unit.source, program->entry, name, input);
}

int ew_result_count(const ew_program *program) {
    return program->entry->results.count;
}

const char *ew_result_name(const ew_program *program, int result) {
    bool exists = result >= 0 && result < ew_result_count(program);
    return exists ? program->entry->results.items[result].name : NULL;
}

int ew_result_input(const ew_program *program, int result) {
    bool exists = result >= 0 && result < ew_result_count(program);
    return exists ? program->entry->results.items[result].input : -1;
}

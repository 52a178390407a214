/* The program that the command line names, and what it binds to the inputs. */
#include "cli/program.h"

#include "cli/files/formats.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <ctype.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

const char *program_path(const Arguments *arguments) {
    return has_extension(arguments->subject, ".ew") ? arguments->subject : NULL;
}

ew_program *load_program(const Arguments *arguments, const ew_options *options) {
    ew_options named = *options;
    const char *text = arguments->subject;
    if (strcmp(text, "-") == 0 || program_path(arguments)) {
        Input input = open_input(text);
        if (memchr(input.data, 0, input.size))
            fail("%s has a NUL byte; a program is UTF-8 text", input.name);
        named.file_name = program_path(arguments);
        text = copy_text(input.data, input.size);
    }
    ew_program *program;
    check(ew_compile(text, &named, &program));
    return program;
}

static Input open_data(const Arguments *arguments, const char *path) {
    Input input = open_input(path);
    input.decimal_mark = arguments->decimal_mark;
    input.threads = arguments->options.threads ? arguments->options.threads : core_count();
    return input;
}

/* The colon in FILE:PART, or NULL. */
static const char *find_part(const char *text) {
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
        const Format *format = format_of(copy_text(text, (size_t)(colon - text)));
        if (format && format->read_parts)
            return colon;
    }
    return NULL;
}

static ew_value load_part(const Arguments *arguments, const char *path, const char *name) {
    Input input = open_data(arguments, path);
    NamedArray part = {.name = name};
    const char *names = format_of(path)->read_parts(&input, &part, 1);
    if (part.array.place == EW_UNBOUND)
        fail("%s has no '%s'; it has: %s", input.name, name, names);
    return part.array;
}

static bool looks_like_path(const char *text) {
    const char *dot = strrchr(text, '.');
    return dot && isalpha((unsigned char)dot[1]) && !strpbrk(text, "([*+") &&
           !starts_with(text, "np.");
}

static ew_value load_value(const Arguments *arguments, Pair binding) {
    const char *text = binding.text, *colon = find_part(text);
    if (colon)
        return load_part(arguments, copy_text(text, (size_t)(colon - text)), colon + 1);
    const Format *format = format_of(text);
    if (format) {
        Input input = open_data(arguments, text);
        return format->read(&input);
    }
    ew_value value;
    if (ew_constant(text, &value) == EW_OK)
        return value;
    if (access(text, F_OK) == 0 || looks_like_path(text))
        fail("cannot tell the format of %s; the known extensions are %s", text, known_extensions());
    fail("in the value of '%s': %s", binding.name, ew_error());
}

static bool is_bound(const ew_binding *binding) {
    return binding->type || binding->value.place != EW_UNBOUND;
}

static void bind_pair(const Arguments *arguments, Pair pair, ew_binding *binding) {
    if (is_bound(binding))
        fail_usage("'%s' is bound twice", pair.name);
    if (!ew_is_type(pair.text))
        binding->value = load_value(arguments, pair);
    else if (arguments->command == RUN)
        fail("'%s' needs a value to run, and %s is a type", pair.name, pair.text);
    else
        binding->type = pair.text;
}

/* Looks in the files of -i for each of `wanted`. Returns what those files have, for a message. */
static const char *search_files(const Arguments *arguments, NamedArray *wanted, int count) {
    const char *contents = "";
    const char **origins = NEW(const char *, count);
    for (int file = 0; file < arguments->input_files.count; file++) {
        const char *path = arguments->input_files.items[file].text;
        const Format *format = format_of(path);
        if (!format || !format->read_parts)
            fail_usage("-i takes an .npz, .csv or .tsv file; bind any other as NAME=%s", path);
        NamedArray *parts = NEW(NamedArray, count);
        for (int i = 0; i < count; i++)
            parts[i].name = wanted[i].name;
        Input input = open_data(arguments, path);
        contents = format_text("%s; %s has: %s", contents, input.name,
                               format->read_parts(&input, parts, count));
        for (int i = 0; i < count; i++) {
            if (parts[i].array.place == EW_UNBOUND)
                continue;
            if (origins[i])
                fail("both %s and %s have '%s'; pick one, as in %s=%s:%s", origins[i], path,
                     parts[i].name, parts[i].name, path, parts[i].name);
            wanted[i] = parts[i];
            origins[i] = path;
        }
    }
    return contents;
}

static void bind_from_files(const Arguments *arguments, const ew_program *program,
                            ew_binding *bindings) {
    int input_count = ew_input_count(program), count = 0;
    NamedArray *wanted = NEW(NamedArray, input_count);
    for (int input = 0; input < input_count; input++)
        if (!is_bound(&bindings[input]))
            wanted[count++].name = ew_input_name(program, input);
    const char *contents = search_files(arguments, wanted, count);
    for (int input = 0; input < input_count; input++) {
        if (is_bound(&bindings[input]))
            continue;
        if (wanted->array.place == EW_UNBOUND)
            fail("the input '%s' has no value%s", wanted->name, contents);
        bindings[input].value = wanted++->array;
    }
}

ew_binding *bind_inputs(const Arguments *arguments, const ew_program *program) {
    const Pairs *pairs = &arguments->bindings;
    int *inputs = NEW(int, pairs->count);
    for (int i = 0; i < pairs->count; i++) /* all names first: loading a file can take long */
        check(ew_find_input(program, pairs->items[i].name, &inputs[i]));
    ew_binding *bindings = NEW(ew_binding, ew_input_count(program));
    for (int i = 0; i < pairs->count; i++)
        bind_pair(arguments, pairs->items[i], &bindings[inputs[i]]);
    if (arguments->input_files.count)
        bind_from_files(arguments, program, bindings);
    return bindings;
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

int core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool uses_gpu(const ew_queue *queue) {
    int count;
    return queue->device == EW_GPU || (queue->device == EW_AUTO && ew_gpu_count(&count) == EW_OK);
}

void note_fallback(const ew_queue *queue) {
    if (queue->device == EW_AUTO && !uses_gpu(queue))
        note("no GPU, so this ran on the CPU ('ewise devices' says why)");
}

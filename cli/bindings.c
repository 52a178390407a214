/* Gives the program's inputs the types, numbers and files that the command line names. */
#include "cli/bindings.h"

#include "cli/devices.h"
#include "cli/files/formats.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

static Input open_data(const Arguments *arguments, const char *path) {
    Input input = open_input(path);
    input.csv = arguments->csv;
    input.csv.threads = arguments->options.threads ? arguments->options.threads : core_count();
    return input;
}

/* A CSV file states no dtype, so its numbers take a floating one that the kernel declares. */
static ew_value as_declared(const Arguments *arguments, const ew_program *program,
                            const Format *format, NamedArray read) {
    int input;
    check(ew_find_input(program, read.name, &input));
    ew_value declared, cast = dense_like(&read.array, NULL);
    if (format->read != read_csv || !ew_read_type(ew_input_type(program, input), &declared) ||
        declared.dtype == cast.dtype || !strchr("fc", ew_dtype_kind(declared.dtype)) ||
        !ew_can_cast(cast.dtype, declared.dtype, EW_CAST_SAME_KIND))
        return read.array;
    cast.dtype = declared.dtype;
    cast.data = allocate(array_bytes(&cast));
    ew_program *identity;
    check(ew_compile("x", NULL, &identity));
    check(ew_run(identity, &read.array, 1, &cast, 1, &arguments->queue));
    ew_program_destroy(identity);
    return cast;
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

static ew_value read_part(const Format *format, const Input *input, const char *name) {
    NamedArray part = {.name = name};
    const char *names = format->read_parts(input, &part, 1);
    if (part.array.place == EW_UNBOUND)
        fail("%s has no '%s'; it has: %s", input->name, name, names);
    return part.array;
}

static bool looks_like_path(const char *text) {
    const char *dot = strrchr(text, '.');
    return dot && isalpha((unsigned char)dot[1]) && !strpbrk(text, "([*+") &&
           !starts_with(text, "np.");
}

static ew_value load_value(const Arguments *arguments, const ew_program *program, Pair binding) {
    const char *text = binding.text, *colon = find_part(text);
    const char *path = colon ? copy_text(text, (size_t)(colon - text)) : text;
    const Format *format = format_of(path);
    if (format) {
        Input input = open_data(arguments, path);
        ew_value array = colon ? read_part(format, &input, colon + 1) : format->read(&input);
        return as_declared(arguments, program, format, (NamedArray){binding.name, array});
    }
    ew_value value;
    if (ew_constant(text, &value) == EW_OK)
        return value;
    if (access(text, F_OK) == 0 || looks_like_path(text))
        fail("cannot tell the format of %s; the known extensions are %s", text, known_extensions());
    if (*skip_name(text) == '[' && *text != '[') /* meant as a type, whose error says more */
        ew_read_type(text, &value);
    fail("in the value of '%s': %s", binding.name, ew_error());
}

static bool is_bound(const ew_binding *binding) {
    return binding->type || binding->value.place != EW_UNBOUND;
}

static void bind_pair(const Arguments *arguments, const ew_program *program, Pair pair,
                      ew_binding *binding) {
    if (is_bound(binding))
        fail_usage("'%s' is bound twice", pair.name);
    if (!ew_read_type(pair.text, &(ew_value){0}))
        binding->value = load_value(arguments, program, pair);
    else if (arguments->command == RUN)
        fail("'%s' needs a value to run, and %s is a type", pair.name, pair.text);
    else
        binding->type = pair.text;
}

/* Looks in the files of -i for each of `wanted`. Returns what those files have, for a message. */
static const char *search_files(const Arguments *arguments, const ew_program *program,
                                NamedArray *wanted, int count) {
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
            wanted[i].array = as_declared(arguments, program, format, parts[i]);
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
    const char *contents = search_files(arguments, program, wanted, count);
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
        bind_pair(arguments, program, pairs->items[i], &bindings[inputs[i]]);
    if (arguments->input_files.count)
        bind_from_files(arguments, program, bindings);
    return bindings;
}

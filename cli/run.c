/* ewise run: decides where each result goes, computes them, and writes or prints them. */
#include "cli/bindings.h"
#include "cli/commands.h"
#include "cli/devices.h"
#include "cli/files/formats.h"
#include "cli/memory.h"
#include "cli/print.h"
#include "cli/program.h"
#include "cli/text.h"

#include <string.h>

/* From this size on, a result is computed straight into its file, so it may exceed memory. */
enum { LEAST_MAPPED_BYTES = 16 << 20 };

/* A file, and the results that go into it. */
typedef struct {
    const char *path;
    const Format *format;
    int *results, count;
    Output *output;
    bool mapped;
} Destination;

typedef struct {
    ew_program *program;
    ew_value *inputs, *results;
    int result_count;
    Destination *destinations;
    int destination_count;
    bool *saved; /* for each result, whether a file takes it */
} Run;

static Destination *destination_for(Run *run, const char *path) {
    const Format *format = format_of(path);
    if (strcmp(path, "-") == 0)
        fail_usage("standard output needs a format, as in -o -.csv or -o -.npy");
    if (!format)
        fail_usage("cannot tell the format of %s; the known extensions are %s", path,
                   known_extensions());
    for (int i = 0; i < run->destination_count; i++)
        if (strcmp(resolve_path(run->destinations[i].path), resolve_path(path)) == 0)
            return &run->destinations[i];
    Destination *added = &run->destinations[run->destination_count++];
    *added = (Destination){.path = path, .format = format, .results = NEW(int, run->result_count)};
    return added;
}

static void add_result(Run *run, Destination *destination, int result) {
    const char *name = ew_result_name(run->program, result);
    for (int i = 0; i < destination->count; i++)
        if (destination->results[i] == result)
            return;
    if (destination->count && !destination->format->read_parts)
        fail_usage(
            "%s holds one array, not both '%s' and '%s'; use an .npz, or -o NAME=FILE for each",
            destination->path, ew_result_name(run->program, destination->results[0]), name);
    destination->results[destination->count++] = result;
    run->saved[result] = true;
}

static int find_result(const Run *run, const char *name) {
    const char **names = NEW(const char *, run->result_count);
    for (int result = 0; result < run->result_count; result++) {
        names[result] = ew_result_name(run->program, result);
        if (strcmp(names[result], name) == 0)
            return result;
    }
    fail_usage("the program has no result '%s'; its results are: %s", name,
               listed(names, run->result_count));
}

/* An -o with no name takes all results, unless there is one such -o for each. */
static void assign_destinations(Run *run, const Pairs *outputs) {
    run->destinations = NEW(Destination, outputs->count);
    run->saved = NEW(bool, run->result_count);
    int unnamed = 0, next = 0;
    for (int i = 0; i < outputs->count; i++)
        unnamed += !outputs->items[i].name;
    for (int i = 0; i < outputs->count; i++) {
        Pair output = outputs->items[i];
        Destination *destination = destination_for(run, output.text);
        if (output.name)
            add_result(run, destination, find_result(run, output.name));
        else if (unnamed == run->result_count)
            add_result(run, destination, next++);
        else
            for (int result = 0; result < run->result_count; result++)
                add_result(run, destination, result);
    }
}

static NamedArray named_result(const Run *run, int result) {
    return (NamedArray){ew_result_name(run->program, result), run->results[result]};
}

static NamedArray *contents_of(const Run *run, const Destination *destination) {
    NamedArray *arrays = NEW(NamedArray, destination->count);
    for (int i = 0; i < destination->count; i++)
        arrays[i] = named_result(run, destination->results[i]);
    return arrays;
}

static void open_destination(Run *run, Destination *destination) {
    const Format *format = destination->format;
    const char *refusal = format->refuse(contents_of(run, destination), destination->count);
    if (refusal)
        fail("cannot write %s: %s", destination->path, refusal);
    Output *output = destination->output = open_output(destination->path);

    const ew_value *first = &run->results[destination->results[0]];
    destination->mapped = format->header && output->temporary && !first->data &&
                          array_bytes(first) >= LEAST_MAPPED_BYTES;
    if (destination->mapped) {
        Bytes header = format->header(first);
        write_output(output, header.data, header.size);
        place_result(run->program, run->inputs, run->results, destination->results[0],
                     map_output(output, array_bytes(first)));
    }
}

static void prepare_results(Run *run) {
    run->results = infer_results(run->program, run->inputs);
    for (int i = 0; i < run->destination_count; i++)
        open_destination(run, &run->destinations[i]);
    for (int result = 0; result < run->result_count; result++)
        if (!run->results[result].data)
            place_result(run->program, run->inputs, run->results, result,
                         allocate(array_bytes(&run->results[result])));
}

static void deliver_results(const Run *run) {
    for (int i = 0; i < run->destination_count; i++) {
        const Destination *destination = &run->destinations[i];
        if (!destination->mapped)
            destination->format->write(destination->output, contents_of(run, destination),
                                       destination->count);
        check_output(destination->output);
    }
    commit_outputs();
    clear_progress();
    for (int result = 0; result < run->result_count; result++) {
        NamedArray named = named_result(run, result);
        if (!run->saved[result])
            print_result(&named);
    }
}

static void report_progress(void *user, double fraction) {
    (void)user;
    show_progress("computing", fraction);
}

void run_command(const Arguments *arguments) {
    ew_warm_up(&arguments->queue);
    ew_options options = arguments->options;
    options.progress = report_progress;
    Run run = {.program = load_program(arguments, &options)};
    run.result_count = ew_result_count(run.program);
    if (run.result_count == 0) /* no kernel is chosen: this fails with the list of them */
        infer_results(run.program, NULL);
    assign_destinations(&run, &arguments->outputs);

    int input_count = ew_input_count(run.program);
    const ew_binding *bindings = bind_inputs(arguments, run.program);
    run.inputs = NEW(ew_value, input_count);
    for (int input = 0; input < input_count; input++)
        run.inputs[input] = bindings[input].value;

    prepare_results(&run);
    check(ew_run(run.program, run.inputs, input_count, run.results, run.result_count,
                 &arguments->queue));
    deliver_results(&run);
    note_fallback(&arguments->queue);
}

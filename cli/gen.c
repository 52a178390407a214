/* ewise gen: writes the generated header and source, or checks that they are current. */
#include "cli/bindings.h"
#include "cli/commands.h"
#include "cli/files/input.h"
#include "cli/files/output.h"
#include "cli/memory.h"
#include "cli/program.h"
#include "cli/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path;
    char *text;
} Generated;

static const char *base_name(const Arguments *arguments) {
    if (arguments->generate.name)
        return arguments->generate.name;
    if (!program_path(arguments))
        fail_usage("a program that is not in a .ew file needs --name NAME");
    const char *file_name = basename(program_path(arguments));
    return copy_text(file_name, strlen(file_name) - strlen(".ew"));
}

static void require_current(const Generated *generated) {
    Input old = open_input(generated->path);
    if (old.size != strlen(generated->text) || !begins_with(&old, generated->text))
        fail("%s is stale; run this command without --check to update it", generated->path);
}

static void require_ours(const Generated *generated) {
    if (access(generated->path, F_OK) != 0)
        return;
    Input old = open_input(generated->path);
    if (!begins_with(&old, EW_GENERATED_MARK))
        fail("%s was not written by ewise, so it stays; move it, or pick another --name or -o",
             generated->path);
}

/* Creates each directory that `path` leads through. */
static void create_directories(const char *path) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *directory = copy_text(path, (size_t)(slash - path));
        if (mkdir(directory, ACCESSPERMS) != 0 && errno != EEXIST)
            fail("cannot create %s: %s", directory, strerror(errno));
    }
}

void gen_command(const Arguments *arguments) {
    if (arguments->outputs.count > 1)
        fail_usage("'ewise gen' takes one -o");
    const char *directory =
        arguments->outputs.count ? arguments->outputs.items->text : "kernels_out";
    ew_generate_options options = arguments->generate;
    options.name = base_name(arguments);
    const char *stem = format_text(
        "%s%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/", options.name);
    Generated files[] = {
        {.path = format_text("%s.h", stem)},
        {.path = format_text("%s.%s", stem, options.mode == EW_MODE_NVCC ? "cu" : "c")}};

    const ew_program *program = load_program(arguments, &arguments->options);
    check(ew_generate(program, bind_inputs(arguments, program), &options, &files[0].text,
                      &files[1].text));
    for (int i = 0; i < COUNT(files); i++)
        (arguments->check ? require_current : require_ours)(&files[i]);
    if (arguments->check)
        return;
    create_directories(stem);
    for (int i = 0; i < COUNT(files); i++)
        fputs(files[i].text, open_output(files[i].path)->stream);
    commit_outputs();
    note("wrote %s and %s", files[0].path, files[1].path);
}

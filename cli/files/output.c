/* Output files, which appear whole or not at all: each is written under a temporary name beside
 * its target, and renamed when all are complete. */
#include "cli/files/output.h"

#include "cli/files/input.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static Output *_Atomic outputs;
static atomic_bool names_changing; /* makes a signal wait in held_signal */
static atomic_int held_signal;

void discard_outputs(void) {
    for (const Output *output = outputs; output; output = output->next)
        if (output->temporary)
            unlink(output->temporary);
}

static void on_signal(int number) {
    held_signal = number;
    if (names_changing)
        return;
    discard_outputs();
    signal(number, SIG_DFL);
    raise(number);
}

static void release_signals(void) {
    names_changing = false;
    if (held_signal)
        on_signal(held_signal);
}

static void on_bus_error(int number) {
    static const char message[] =
        "ewise: error: a file was cut short or its disk failed while in use\n";
    (void)number;
    discard_outputs();
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

void guard_outputs(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};
    for (int i = 0; i < COUNT(endings); i++)
        if (signal(endings[i], on_signal) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    signal(SIGBUS, on_bus_error);
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error like a full disk */
}

static _Noreturn void fail_to_write(const char *name) {
    if (errno == EPIPE)
        succeed();
    fail("cannot write %s: %s", name, strerror(errno));
}

static const char *directory_of(const char *path) {
    return dirname(format_text("%s", path));
}

const char *resolve_path(const char *path) {
    const char *at = path;
    for (int links = 0; links < MOST_LINKS; links++) {
        char directory[PATH_MAX], link[PATH_MAX] = "";
        if (!realpath(directory_of(at), directory))
            fail_to_write(path);
        if (readlink(at, link, sizeof link - 1) < 0)
            return format_text("%s/%s", directory, basename(format_text("%s", at)));
        at = link[0] == '/' ? format_text("%s", link) : format_text("%s/%s", directory, link);
    }
    errno = ELOOP;
    fail_to_write(path);
}

/* Takes the owner and permissions of `old`, if there is one. */
static int create_temporary(Output *output, const struct stat *old) {
    output->target = resolve_path(output->name);
    const char *name = format_text("%s/.ewise-%d-%.0f", directory_of(output->target), getpid(),
                                   1e9 * seconds_now());
    output->temporary = name; /* before it exists, lest a signal come between */
    int file = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (file >= 0 && old) {
        (void)!fchown(file, old->st_uid, old->st_gid);
        fchmod(file, old->st_mode & ACCESSPERMS);
    }
    return file;
}

Output *open_output(const char *path) {
    Output *output = NEW(Output, 1);
    *output = (Output){.name = path, .next = outputs};
    outputs = output;

    struct stat old;
    bool exists = stat(path, &old) == 0;
    int file = -1;
    if (is_standard_stream(path))
        file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && !S_ISREG(old.st_mode))
        file = open(path, O_WRONLY | O_CLOEXEC);
    else if (exists ? access(path, W_OK) == 0 : errno == ENOENT)
        file = create_temporary(output, exists ? &old : NULL);
    output->stream = file < 0 ? NULL : fdopen(file, "w");
    if (!output->stream)
        fail_to_write(path);
    return output;
}

void check_output(const Output *output) {
    if (ferror(output->stream))
        fail_to_write(output->name);
}

void write_output(Output *output, const void *data, size_t size) {
    fwrite(data, 1, size, output->stream);
    check_output(output);
}

void *map_output(Output *output, size_t bytes) {
    fflush(output->stream);
    check_output(output);
    int file = fileno(output->stream);
    size_t start = (size_t)ftello(output->stream), size = start + bytes;
    /* With its blocks reserved, a full disk is an error here and not a signal later. */
    errno = posix_fallocate(file, 0, (off_t)size);
    char *memory =
        errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        fail_to_write(output->name);
    madvise(memory, size, MADV_HUGEPAGE);
    return memory + start;
}

void commit_outputs(void) {
    for (const Output *output = outputs; output; output = output->next) {
        check_output(output);
        if (fclose(output->stream) != 0)
            fail_to_write(output->name);
    }
    names_changing = true;
    for (; outputs; outputs = outputs->next)
        if (outputs->temporary && rename(outputs->temporary, outputs->target) != 0)
            fail_to_write(outputs->name);
    release_signals();
}

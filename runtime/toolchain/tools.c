/* Runs a compiler as another process. */
#include "runtime/toolchain/tools.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char printed_name[] = "printed.txt";

static ew_status system_failure(const char *action, const char *object) {
    if (errno == ENOMEM)
        return ew_set_error(EW_ERROR_MEMORY, "out of memory");
    return ew_set_error(EW_ERROR_COMPILER, "cannot %s %s: %s", action, object, strerror(errno));
}

static ew_status write_input(int folder, const ew_tool_run *run) {
    int file = openat(folder, run->input_name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool written = file >= 0 && ew_write_all(file, run->input, run->input_size);
    ew_status status = written ? EW_OK : system_failure("write the temporary", run->input_name);
    if (file >= 0)
        close(file);
    return status;
}

static ew_status read_output(int folder, const char *name, ew_binary *binary) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    bool read = file >= 0 && ew_read_rest(file, binary);
    ew_status status = read ? EW_OK : system_failure("read the compiler's", name);
    if (file >= 0)
        close(file);
    return status;
}

/* What was preloaded into this process, such as a sanitizer, is not meant for a compiler. */
static char **tool_environment(void) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = calloc(count + 1, sizeof *kept);
    for (size_t from = 0, to = 0; kept && from < count; from++)
        if (strncmp(environ[from], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            kept[to++] = environ[from];
    return kept;
}

/* Returns an error number. */
static int spawn(const char *folder, const char *const *arguments, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    char **environment = tool_environment();
    int error = ENOMEM;
    if (environment && !posix_spawn_file_actions_addchdir_np(&actions, folder) &&
        !posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0) &&
        !posix_spawn_file_actions_addopen(&actions, 1, printed_name, O_WRONLY | O_CREAT, 0600) &&
        !posix_spawn_file_actions_adddup2(&actions, 1, 2))
        error = posix_spawn(child, arguments[0], &actions, &attributes, (char *const *)arguments,
                            environment);
    free((void *)environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static ew_status run_in(const char *path, int folder, const ew_tool_run *run, ew_binary *output,
                        ew_binary *printed) {
    pid_t child = 0;
    int ending = 0;
    ew_status status = write_input(folder, run);
    if (status)
        return status;
    errno = spawn(path, run->arguments, &child);
    if (errno)
        return system_failure("start", run->arguments[0]);
    /* A host that ignores SIGCHLD gets no exit status; then the output has to tell. */
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR)
        continue;
    status = read_output(folder, printed_name, printed);
    if (status)
        return status;
    if (ending || (run->output_name && faccessat(folder, run->output_name, F_OK, 0)))
        return ew_set_error(EW_ERROR_COMPILER, "%s failed%s%s", run->arguments[0],
                            printed->size ? ":\n" : "", (const char *)printed->bytes);
    return run->output_name ? read_output(folder, run->output_name, output) : EW_OK;
}

ew_status ew_run_tool(const ew_tool_run *run, ew_binary *output, ew_binary *printed) {
    const char *temporary = ew_environment("TMPDIR");
    temporary = temporary ? temporary : "/tmp";
    ew_path path;
    if (!ew_make_path(path, "%s/ewise-XXXXXX", temporary) || !mkdtemp(path))
        return system_failure("make a folder in", temporary);
    ew_binary text = {0};
    DIR *folder = opendir(path);
    ew_status status =
        folder ? run_in(path, dirfd(folder), run, output, &text) : system_failure("open", path);
    if (folder) {
        for (const struct dirent *entry; (entry = readdir(folder));)
            unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
    }
    rmdir(path);
    if (printed && !status)
        *printed = text;
    else
        free(text.bytes);
    return status;
}

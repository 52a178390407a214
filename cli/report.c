/* What the command says on stderr, and its ways out. */
#include "cli/report.h"

#include "cli/files/output.h"
#include "cli/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { STATUS_FAILURE = 1, STATUS_USAGE = 2 };

static double started, bar_drawn;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

__attribute__((constructor)) static void start_clock(void) {
    started = seconds_now();
}

static bool is_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool takes_colour(FILE *stream) {
    const char *refusal = getenv("NO_COLOR");
    return is_terminal(stream) && !(refusal && *refusal);
}

const char *coloured(FILE *stream, const char *code, const char *text) {
    return takes_colour(stream) ? format_text("\033[%sm%s\033[0m", code, text) : text;
}

void show_progress(const char *task, double fraction) {
    static const char full[] = "##############################";
    const int width = sizeof full - 1;
    double now = seconds_now();
    if (now - started < 1 || now - bar_drawn < 0.1 || !is_terminal(stderr))
        return;
    bar_drawn = now;
    fprintf(stderr, "\r%s [%-*.*s] %3.0f%%\033[K", task, width, (int)(fraction * width), full,
            100 * fraction);
}

void clear_progress(void) {
    if (bar_drawn > 0)
        fputs("\r\033[K", stderr);
    bar_drawn = 0;
}

/* Allocates nothing, since it also reports a lack of memory. */
__attribute__((format(printf, 2, 0))) static void say(const char *label, const char *format,
                                                      va_list arguments) {
    clear_progress();
    fprintf(stderr, takes_colour(stderr) ? "ewise: \033[1;31m%s\033[0m" : "ewise: %s", label);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

/* The kernel reclaims memory and the GPU's context faster than their exit handlers do. */
static _Noreturn void leave(int status) {
    discard_outputs();
    fflush(stdout);
    _exit(status);
}

void succeed(void) {
    clear_progress();
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        fail("cannot write to standard output: %s", strerror(errno));
    leave(0);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("error: ", format, arguments);
    va_end(arguments);
    leave(STATUS_FAILURE);
}

void fail_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("error: ", format, arguments);
    va_end(arguments);
    fputs("Try 'ewise --help'.\n", stderr);
    leave(STATUS_USAGE);
}

void check(ew_status status) {
    if (status != EW_OK)
        fail("%s", ew_error());
}

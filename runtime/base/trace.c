/* Words the trace's lines, and makes the callbacks one at a time. */
#include "runtime/base/trace.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

/* Recursive, since a callback may call the library. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void reset_lock(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void survive_fork(void) {
    pthread_atfork(NULL, NULL, reset_lock);
}

int64_t ew_trace_start(const ew_options *options) {
    struct timespec now = {0};
    if (ew_tracing(options))
        clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void ew_trace(const ew_options *options, int64_t start, const char *step, const char *format, ...) {
    if (!ew_tracing(options))
        return;
    char time[32] = "", line[1024];
    int64_t microseconds = (ew_trace_start(options) - start + 500) / 1000;
    if (start)
        snprintf(time, sizeof time, "%" PRId64 ".%03d ms", microseconds / 1000,
                 (int)(microseconds % 1000));
    size_t head = (size_t)snprintf(line, sizeof line, "%-8s %11s  ", step, time);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + head, sizeof line - head, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    options->trace(options->user, line);
    pthread_mutex_unlock(&lock);
}

void ew_progress(const ew_options *options, double fraction) {
    if (!options || !options->progress)
        return;
    pthread_mutex_lock(&lock);
    options->progress(options->user, fraction);
    pthread_mutex_unlock(&lock);
}

ew_short_text ew_bytes_text(uint64_t bytes) {
    ew_short_text result;
    int power = bytes < 1024 ? 0 : (63 - __builtin_clzll(bytes)) / 10;
    unsigned tenths = (unsigned)((double)bytes * 10 / (double)(1ULL << 10 * power) + 0.5);
    if (power)
        snprintf(result.text, sizeof result.text, "%u.%u %ciB", tenths / 10, tenths % 10,
                 " KMGTPE"[power]);
    else
        snprintf(result.text, sizeof result.text, "%u B", (unsigned)bytes);
    return result;
}

/* The trace: a line for each step of a call, if the program's options ask for it. */
#ifndef EW_TRACE_H
#define EW_TRACE_H

#include "frontend/unit.h"

static inline bool ew_tracing(const ew_options *options) {
    return options && options->trace;
}

/* When a step starts; 0, without a look at the clock, if nobody traces. */
int64_t ew_trace_start(const ew_options *options);
/* Reports one step, such as "copy", and the time since `start` unless that is 0. Callbacks run one
 * at a time. Does nothing if nobody traces. */
void ew_trace(const ew_options *options, int64_t start, const char *step, const char *format, ...)
    EW_PRINTF(4, 5);
/* Calls the options' progress callback, if any, one at a time with the trace's. */
void ew_progress(const ew_options *options, double fraction);

/* "40 B" or "1.5 MiB", in any locale: ew_bytes_text(size).text. */
typedef struct {
    char text[32];
} ew_short_text;
ew_short_text ew_bytes_text(uint64_t bytes);

#endif

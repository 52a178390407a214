/* Errors that point into the source: the line, a caret, the cause and perhaps the fix. */
#ifndef EW_DIAGNOSTIC_H
#define EW_DIAGNOSTIC_H

#include "frontend/unit.h"

/* Sets the message and returns `status`. It needs no unit. `hint` may be NULL. */
ew_status ew_report(const ew_source *source, ew_status status, ew_span span, const char *cause,
                    const char *hint);

/* Reports, and escapes from the unit's ew_try. */
_Noreturn void ew_fail(ew_unit *unit, ew_status status, ew_span span, const char *format, ...)
    EW_PRINTF(4, 5);
_Noreturn void ew_fail_hint(ew_unit *unit, ew_status status, ew_span span, const char *hint,
                            const char *format, ...) EW_PRINTF(5, 6);

/* The search for what a misspelt word meant. Starts as {.word = word}. */
typedef struct {
    const char *word, *best;
    int distance;
    char hint[64];
} ew_guess;

void ew_consider(ew_guess *guess, const char *candidate);
/* "did you mean ...?", or NULL if no candidate was close. */
const char *ew_guess_hint(ew_guess *guess);

#endif

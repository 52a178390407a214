/* What the command says on stderr, and its ways out. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "ewise.h"

#include <stdio.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Each of these ends the process, and leaves no unfinished output behind. */
_Noreturn void succeed(void);
_Noreturn void fail(const char *format, ...) PRINTF_LIKE;
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE;
/* Fails with the library's message unless `status` is EW_OK. */
void check(ew_status status);

void note(const char *format, ...) PRINTF_LIKE;

/* `text` in the colour of an SGR `code` if `stream` is a terminal, and else as it is. */
const char *coloured(FILE *stream, const char *code, const char *text);

/* Draws a bar on a terminal, once the process has run for a second. */
void show_progress(const char *task, double fraction);
void clear_progress(void);

double seconds_now(void);

#endif

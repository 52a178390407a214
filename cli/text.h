/* Small operations on strings. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include "cli/report.h"

char *format_text(const char *format, ...) PRINTF_LIKE __attribute__((returns_nonnull));
char *copy_text(const char *text, size_t length) __attribute__((returns_nonnull));
bool starts_with(const char *text, const char *start);
/* Ignores case. */
bool has_extension(const char *path, const char *extension);
/* Past the bytes that a name in a program may hold. */
const char *skip_name(const char *text);

enum { NO_LABEL = -1, SEVERAL_LABELS = -2 };
/* The index of the label that `name` stands for. Failing an equal one, that is one with the same
 * letters and digits, so that unit_price finds "Unit Price ($)". */
int find_label(const char *name, const char *const *labels, int count);

/* Text from a file, cut short and with control characters replaced, for a message. */
const char *printable(const char *text);
/* "a, b, c", cut short if there are many. */
const char *listed(const char *const *words, int count);
/* "; did you mean 'x'?" if `word` is close to one of `choices`, and else "". */
const char *suggestion(const char *word, const char *const *choices, int count);
/* Such as "1.5 MiB". */
const char *size_text(size_t bytes);

#endif

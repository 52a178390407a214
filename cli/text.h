/* Small operations on strings. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include "cli/report.h"

char *format_text(const char *format, ...) PRINTF_LIKE __attribute__((returns_nonnull));
char *copy_text(const char *text, size_t length) __attribute__((returns_nonnull));
bool starts_with(const char *text, const char *start);
/* Ignores case. */
bool has_extension(const char *path, const char *extension);
/* Whether a name in a program may hold this byte. */
bool is_name_byte(char byte);
const char *skip_name(const char *text);

/* Text from a file, cut short and with control characters replaced, for a message. */
const char *printable(const char *text);
/* "a, b, c", cut short if there are many. */
const char *listed(const char *const *words, int count);
/* Such as "1.5 MiB". */
const char *size_text(size_t bytes);

#endif

/* Small operations on strings. */
#include "cli/text.h"

#include "cli/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_SHOWN = 60, MOST_LISTED = 20 };

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = allocate(size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

char *copy_text(const char *text, size_t length) {
    return memcpy(allocate(length + 1), text, length);
}

bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

const char *skip_name(const char *text) {
    while (is_name_byte(*text))
        text++;
    return text;
}

const char *printable(const char *text) {
    char *copy = format_text("%.*s%s", LONGEST_SHOWN, text,
                             strnlen(text, LONGEST_SHOWN + 1) > LONGEST_SHOWN ? "..." : "");
    for (char *at = copy; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    return copy;
}

const char *listed(const char *const *words, int count) {
    const char *list = count ? printable(words[0]) : "none";
    for (int i = 1; i < MIN(count, MOST_LISTED); i++)
        list = format_text("%s, %s", list, printable(words[i]));
    return count > MOST_LISTED ? format_text("%s, ...", list) : list;
}

const char *size_text(size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    int unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    return format_text("%.4g %s", size, units[unit]);
}

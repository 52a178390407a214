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

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

const char *skip_name(const char *text) {
    while (is_name_byte(*text))
        text++;
    return text;
}

static const char *next_letter(const char *text) {
    static const char no_break_space[] = "\u00a0";
    for (;;)
        if (starts_with(text, no_break_space))
            text += strlen(no_break_space);
        else if (*text && (*text == '_' || !is_name_byte(*text)))
            text++;
        else
            return text;
}

static int compare_letters(const char *a, const char *b) {
    a = next_letter(a);
    if (a[strspn(a, "0123456789")] == '\0')
        return 1; /* a number must not find "-1" or "0.1" */
    for (b = next_letter(b); *a && strncasecmp(a, b, 1) == 0; b = next_letter(b + 1))
        a = next_letter(a + 1);
    return *a || *b;
}

int find_label(const char *name, const char *const *labels, int count) {
    int (*const comparisons[])(const char *, const char *) = {strcmp, compare_letters};
    int found = NO_LABEL;
    for (int pass = 0; pass < COUNT(comparisons) && found == NO_LABEL; pass++)
        for (int i = 0; i < count; i++)
            if (comparisons[pass](name, labels[i]) == 0)
                found = found == NO_LABEL ? i : SEVERAL_LABELS;
    return found;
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

/* How many letters must be added, dropped, changed or swapped. Case is free. */
static int edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST_SHOWN), columns = (int)strnlen(b, LONGEST_SHOWN);
    int cost[LONGEST_SHOWN + 1][LONGEST_SHOWN + 1] = {{0}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int change = cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
            cost[i][j] = MIN(change, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

const char *suggestion(const char *word, const char *const *choices, int count) {
    const char *closest = NULL;
    int length = (int)strlen(word), least = length / 3 + 1;
    for (int i = 0; i < count; i++) {
        int distance =
            length > 3 && starts_with(choices[i], word) ? 1 : edit_distance(word, choices[i]);
        if (distance < least) {
            least = distance;
            closest = choices[i];
        }
    }
    return closest ? format_text("; did you mean '%s'?", printable(closest)) : "";
}

const char *size_text(size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    int unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    return format_text("%.4g %s", size, units[unit]);
}

/* Finds a column or an array by the label that its file gives it. */
#include "cli/files/labels.h"

#include "cli/memory.h"
#include "cli/text.h"

#include <string.h>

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

/* Guesses what a misspelt word meant. */
#include "cli/suggestion.h"

#include "cli/text.h"

#include <string.h>
#include <sys/param.h>

enum { LONGEST_COMPARED = 60 };

/* How many letters must be added, dropped, changed or swapped. Case is free. */
static int edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST_COMPARED), columns = (int)strnlen(b, LONGEST_COMPARED);
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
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
    return closest ? format_text("; did you mean '%s'?", closest) : "";
}

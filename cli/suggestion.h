/* Guesses what a misspelt word meant. */
#ifndef CLI_SUGGESTION_H
#define CLI_SUGGESTION_H

/* "; did you mean 'x'?" if `word` is close to one of `choices`, and else "". */
const char *suggestion(const char *word, const char *const *choices, int count);

#endif

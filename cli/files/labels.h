/* Finds a column or an array by the label that its file gives it. */
#ifndef CLI_LABELS_H
#define CLI_LABELS_H

enum { NO_LABEL = -1, SEVERAL_LABELS = -2 };
/* The index of the label that `name` stands for. Failing an equal one, that is one with the same
 * letters and digits, so that unit_price finds "Unit Price ($)". */
int find_label(const char *name, const char *const *labels, int count);

#endif

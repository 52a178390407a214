/* What the printer of host expressions asks about one before it prints it. */
#ifndef EW_GLUE_FORMS_H
#define EW_GLUE_FORMS_H

#include "codegen/glue/internal.h"

typedef struct {
    int uses;
    const char *wish;
    bool is_size, has_range;
    double low, high;
    ew_syms factors; /* if it is the product of a shape, which the normal form multiplies out */
} ew_form;

ew_form *ew_form_of(ew_body *body, const ew_sym *sym);
/* A whole number is never less than this. */
double ew_lowest(ew_body *body, const ew_sym *sym);
/* A sum that holds the product of a shape, as that product and what is left. Else the sum. */
const ew_sym *ew_regroup(ew_body *body, const ew_sym *sum);
/* If `sym` picks the first of 1, 2, 4, ... `most` to reach some number, that number; else NULL. */
const ew_sym *ew_rounded_up(ew_unit *unit, const ew_sym *sym, int64_t *most);
/* Whether it is like 2 * w + 1, which says more than any name would. */
bool ew_is_plain(const ew_sym *sym);

#endif

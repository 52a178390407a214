/* The normal form of integer expressions over unknown symbols. Only sym.c needs this. */
#ifndef EW_POLYNOMIAL_H
#define EW_POLYNOMIAL_H

#include "frontend/sym.h"

/* `a op b` as a canonical sum of products, or as the constant that it always is. NULL if algebra
 * has nothing to say. */
const ew_sym *ew_normal_form(ew_unit *unit, ew_op op, const ew_sym *a, const ew_sym *b);

/* As ew_sym_op, with no attempt to simplify. */
const ew_sym *ew_sym_plain_op(ew_unit *unit, ew_op op, const ew_sym *const *operands, ew_span span);

#endif

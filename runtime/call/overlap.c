/* Decides whether strided arrays share memory: x[::2] and x[1::2] do not, though each lies within
 * the other's bounds. The question is whether some multiples of the strides add up to a given
 * distance, which a search from the largest stride down settles in a few steps for any view. */
#include "runtime/call/arguments.h"

#include <stdlib.h>

enum { MOST_STEPS = 100000 };

/* Any of 0, stride, ..., most * stride. */
typedef struct {
    int64_t stride, most;
} term;

typedef struct {
    term terms[2 * EW_MAX_RANK]; /* from the largest stride down */
    int count, steps;
    int64_t slack; /* how far short of the target a sum may fall */
} sum;

static void add_term(sum *search, int64_t stride, int64_t most) {
    if (!stride || !most)
        return;
    int at = 0;
    while (at < search->count && search->terms[at].stride > stride)
        at++;
    if (at < search->count && search->terms[at].stride == stride) {
        search->terms[at].most += most;
        return;
    }
    for (int i = search->count++; i > at; i--)
        search->terms[i] = search->terms[i - 1];
    search->terms[at] = (term){stride, most};
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

static bool reaches(sum *search, int first, int64_t target) {
    if (target < 0 || first == search->count)
        return target >= 0 && target <= search->slack;
    term head = search->terms[first];
    int64_t rest = search->slack, divisor = head.stride;
    for (int i = first + 1; i < search->count; i++) {
        rest += search->terms[i].stride * search->terms[i].most;
        divisor = common_divisor(divisor, search->terms[i].stride);
    }
    if (target % divisor > search->slack)
        return false;
    int64_t times = target / head.stride < head.most ? target / head.stride : head.most;
    for (; times >= 0 && target - times * head.stride <= rest; times--)
        if (++search->steps > MOST_STEPS ||
            reaches(search, first + 1, target - times * head.stride))
            return true;
    return false;
}

/* Adds a term for each axis, and returns the address of the lowest or else the highest element. */
static uintptr_t add_axes(sum *search, const ew_value *array, bool lowest) {
    uintptr_t corner = (uintptr_t)array->data;
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t last = array->shape[axis] - 1;
        int64_t stride = last ? array->strides[axis] * (int64_t)ew_dtype_size(array->dtype) : 0;
        add_term(search, llabs(stride), last);
        if ((stride < 0) == lowest)
            corner += (uintptr_t)(stride * last);
    }
    return corner;
}

/* Walks up from the first byte of one and down from the last byte of the other. */
bool ew_arrays_meet(const ew_value *a, const ew_value *b) {
    size_t a_size = ew_dtype_size(a->dtype), b_size = ew_dtype_size(b->dtype);
    sum search = {.slack = (int64_t)(a_size + b_size - 2)};
    uintptr_t first = add_axes(&search, a, true), last = add_axes(&search, b, false) + b_size - 1;
    return reaches(&search, 0, (int64_t)(last - first));
}

/* Tries each axis as the first on which two indexes differ; on later ones either may be ahead. */
bool ew_meets_itself(const ew_value *array) {
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 1)
            continue;
        sum search = {0};
        add_term(&search, llabs(array->strides[axis]), array->shape[axis] - 2);
        int64_t target = -llabs(array->strides[axis]);
        for (int later = axis + 1; later < array->rank; later++) {
            int64_t last = array->shape[later] - 1;
            int64_t stride = last ? llabs(array->strides[later]) : 0;
            add_term(&search, stride, 2 * last);
            target += stride * last;
        }
        if (reaches(&search, 0, target))
            return true;
    }
    return false;
}

/* Fibers: functions with stacks of their own, which take turns on one host thread. */
#ifndef EW_FIBER_H
#define EW_FIBER_H

#include "ewise.h"

#include <ucontext.h>

/* All zeros is a fiber with no stack, which can stand for the host thread itself. */
typedef struct {
#ifdef __x86_64__
    void *top;
#else
    ucontext_t context;
#endif
    char *stack;
} ew_fiber;

/* Sets the fiber to run `body` and then go on with `after`. It keeps its stack for the next time.
 * False if there is no memory for one. */
bool ew_fiber_prepare(ew_fiber *fiber, void (*body)(void), ew_fiber *after);
void ew_fiber_switch(ew_fiber *from, ew_fiber *to);
/* For a fiber that will not be resumed, though its body has not returned. */
void ew_fiber_abandon(ew_fiber *fiber);

#endif

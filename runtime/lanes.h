/* A program's prepared calls. They are kept in lanes, each of which serves one call at a time, so
 * threads that share a program share no lock and no written memory. */
#ifndef EW_LANES_H
#define EW_LANES_H

#include "runtime/call/call.h"

#include <stdalign.h>
#include <stdatomic.h>

typedef struct ew_lane {
    alignas(64) atomic_bool busy;
    ew_signature *signature; /* of the present call */
    ew_call *calls;          /* the most recently used first */
} ew_lane;

/* NULL if there is no memory. */
ew_lane *ew_lanes_create(void);
void ew_lanes_destroy(ew_lane *lanes);

/* Checks the counts of the arguments, and takes one of their program's lanes. */
ew_status ew_take_lane(const ew_arguments *arguments, ew_lane **lane);

static inline void ew_leave_lane(ew_lane *lane) {
    atomic_store_explicit(&lane->busy, false, memory_order_release);
}

/* Finds or prepares the call for the lane's signature, and passes it the arguments' numbers. */
ew_status ew_find_call(ew_lane *lane, const ew_arguments *arguments, ew_call **call);

#endif

/* Hands out lanes, and keeps each one's calls in order of use. */
#include "runtime/lanes.h"

#include "runtime/prepare.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LANES = 64, MOST_CALLS = 64 }; /* in a program, and in a lane */

/* A thread goes back to the lane that it last found free, where its own calls are. */
static _Thread_local unsigned usual_lane;

ew_lane *ew_lanes_create(void) {
    ew_lane *lanes = aligned_alloc(alignof(ew_lane), LANES * sizeof *lanes);
    return lanes ? memset(lanes, 0, LANES * sizeof *lanes) : NULL;
}

static void drop_calls(ew_call **link) {
    while (*link) {
        ew_call *call = *link;
        *link = call->next;
        ew_call_destroy(call);
    }
}

void ew_lanes_destroy(ew_lane *lanes) {
    for (int i = 0; lanes && i < LANES; i++) {
        drop_calls(&lanes[i].calls);
        free(lanes[i].signature);
    }
    free(lanes);
}

ew_status ew_take_lane(const ew_arguments *arguments, ew_lane **lane) {
    ew_status status = ew_check_counts(arguments);
    if (status)
        return status;
    ew_lane *taken = &arguments->program->lanes[usual_lane];
    for (unsigned tries = 1; atomic_exchange_explicit(&taken->busy, true, memory_order_acquire);
         tries++) {
        if (tries % LANES == 0)
            usleep(50);
        usual_lane = (usual_lane + 1) % LANES;
        taken = &arguments->program->lanes[usual_lane];
    }
    if (!taken->signature && !(taken->signature = ew_signature_create(arguments))) {
        ew_leave_lane(taken);
        return ew_set_error(EW_ERROR_MEMORY, "out of memory");
    }
    *lane = taken;
    return EW_OK;
}

static bool same_signature(const ew_signature *a, const ew_signature *b) {
    return a->context == b->context && a->slice_bytes == b->slice_bytes && a->count == b->count &&
           memcmp(a->words, b->words, sizeof *a->words * (size_t)a->count) == 0;
}

ew_status ew_find_call(ew_lane *lane, const ew_arguments *arguments, ew_call **call) {
    ew_call **link = &lane->calls, **last = link;
    int count = 0;
    for (; *link; last = link, link = &(*link)->next, count++)
        if (same_signature(&(*link)->signature, lane->signature) &&
            ew_pass_numbers(&(*link)->numbers, arguments->inputs))
            break;
    if (*link) {
        *call = *link;
        *link = (*call)->next;
    } else {
        ew_status status = ew_prepare(lane->signature, arguments, call);
        if (status)
            return status;
        if (count == MOST_CALLS)
            drop_calls(last);
    }
    (*call)->next = lane->calls;
    lane->calls = *call;
    return EW_OK;
}

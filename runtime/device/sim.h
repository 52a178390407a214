/* Controls for tests: they make the simulated GPU as awkward as a real one is allowed to be. */
#ifndef EW_SIM_H
#define EW_SIM_H

#include "runtime/device/device.h"

/* Makes the nth call from now fail, counting from 1; with 0, none. Only calls that acquire
 * something or do work count. Returns whether the failure asked for before was still to come. */
bool ew_sim_fail_call(long nth);
/* Caps the device's memory; 0 restores the default. $EWISE_SIM_MEMORY does the same. */
void ew_sim_limit_memory(size_t bytes);
/* Runs blocks and threads from the last to the first. $EWISE_SIM_REVERSE does the same. */
void ew_sim_reverse(bool reverse);

typedef struct {
    size_t device_bytes;
    size_t most_device_bytes; /* since the memory was last capped */
    int allocations, streams;
} ew_sim_holdings;

ew_sim_holdings ew_sim_held(void);

#endif

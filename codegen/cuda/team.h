/* A team: the threads of a block that share a reduction, and how they pool their totals. */
#ifndef EW_TEAM_H
#define EW_TEAM_H

#include "codegen/cuda/schedules.h"

typedef struct {
    ew_emitter *emitter;
    bool columns;  /* it runs along threadIdx.y, not x */
    bool shuffles; /* within a warp; else a tree in shared memory */
    int results;   /* that each thread has a total for */
    const char *member, *size;
    ew_map scratch; /* shared arrays */
} ew_team;

/* A value and, if the reduction keeps one, its place. */
typedef struct {
    const char *value, *place;
} ew_total;

/* Leaves every member's `total` holding the whole team's. */
void ew_write_pooling(ew_team *team, const ew_scalar *reduction, ew_total total);

#endif

/* A team: the threads of a block that share a reduction, and how they pool their totals. */
#ifndef EW_TEAM_H
#define EW_TEAM_H

#include "codegen/cuda/schedules.h"

typedef struct {
    ew_emitter *emitter;
    bool shuffles;             /* within a warp; else a tree in shared memory */
    int results;               /* that each thread has a total for */
    const char *member, *size; /* NULL for a thread alone */
    /* If teams interleave, member by member: which of them this is, or NULL, and how many. */
    const char *column, *columns;
    ew_map scratch; /* shared arrays */
} ew_team;

/* A value and, if the reduction keeps one, its place. */
typedef struct {
    const char *value, *place;
} ew_total;

/* The shared memory that pooling a stage's totals in a tree takes, for each of a thread's results.
 */
int ew_tree_bytes(const ew_stage *stage);
/* Leaves every member's `total` holding the whole team's. */
void ew_write_pooling(ew_team *team, const ew_scalar *reduction, ew_total total);

#endif

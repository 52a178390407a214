/* A block goes through the tile of a crossing several times: a sweep for each order of reading
 * fills shared memory, and one more computes. */
#ifndef EW_SWEEPS_H
#define EW_SWEEPS_H

#include "codegen/crossing.h"
#include "codegen/cuda/lanes.h"

typedef struct {
    const int *order;
    ew_scalars loads;
    ew_lanes lanes; /* along the fastest axis; a batch is one step */
    /* By axis: how many threads stand side by side, and in how many steps they cover the tile. */
    int threads[2 * EW_MAX_RANK], steps[2 * EW_MAX_RANK];
    int busy; /* threads in all */
    /* In shared memory: the axes of one row, the elements in it, and the rows in a tile. */
    uint32_t row_axes;
    int row_length, rows;
} ew_sweep;

typedef struct {
    ew_emitter *emitter;
    ew_crossing *tile;
    ew_sweep *computing;
    EW_LIST(ew_sweep) readings;
    int team; /* in a reduction, the threads that share each result: a power of two */
    /* By axis: the tile's first index, how much of it is inside the array, and a place in it. */
    const char *corner[2 * EW_MAX_RANK], *room[2 * EW_MAX_RANK], *place[2 * EW_MAX_RANK];
} ew_sweeps;

/* sweeps.c: returns false if the stage has no crossing. */
bool ew_shape_sweeps(ew_sweeps *work, ew_emitter *emitter, ew_trust trust);
/* In elements, from row to row of a load in shared memory. */
int ew_row_pitch(const ew_sweep *reading, const ew_scalar *load);
int ew_shared_bytes(const ew_sweep *reading, const ew_scalar *load);

/* places.c. Declares the corner along axes [first, last) of the tile with this number. */
void ew_write_corner(ew_sweeps *work, const char *number, int first, int last);
/* Declares the current batch's place along `axes`. */
void ew_write_places(const ew_sweeps *work, const ew_sweep *sweep, uint32_t axes);
/* Opens a loop over the thread's batches, and declares those places in it. */
void ew_open_sweep(const ew_sweeps *work, const ew_sweep *sweep, uint32_t axes);
/* Fills in the current batch's indexes. If `clamped`, batches past the edge repeat the last one. */
ew_spot ew_locate_batch(const ew_sweeps *work, const ew_sweep *sweep, bool clamped,
                        const char **index);
/* Whether this is one of the first `threads`, and its batch is inside the array along `axes`; NULL
 * if that always holds. */
const char *ew_is_inside(const ew_sweeps *work, const ew_sweep *sweep, int threads, uint32_t axes);
/* The axes along which a sweep's last step passes the tile's side. */
uint32_t ew_overshot_axes(const ew_sweeps *work, const ew_sweep *sweep);
/* The axes along which a thread that has left the array does not come back to it. */
uint32_t ew_one_way_axes(const ew_sweeps *work, const ew_sweep *sweep);

/* turn.c: loads the whole tile, and provides each load to the sweep that computes. */
void ew_write_turn(ew_sweeps *work);

#endif

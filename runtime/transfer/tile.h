/* A tile: how many indexes along each axis of a stage go into one slice, and which elements of
 * each buffer such a slice touches. */
#ifndef EW_TILE_H
#define EW_TILE_H

#include "runtime/transfer/transfer.h"

enum { EW_WINDOW_ALIGNMENT = 16 };

/* A load or a store, in the first slice. */
typedef struct ew_use {
    const ew_access *access;
    const ew_store *store; /* NULL for a load */
    bool on_host;
    int64_t offset;
    ew_grid grid;

    /* Loads that move together and lie close, as a stencil's do, have the first as their leader. */
    struct ew_use *leader;
    ew_reach reach; /* a leader's takes in the others, and counts from the buffer's element 0 */
    bool spanned;   /* a leader's window is all that lies within its reach; else each is packed */
} ew_use;

typedef struct {
    const ew_stage *stage;
    int64_t extent[EW_MOST_AXES], tile[EW_MOST_AXES];
    int64_t parts; /* in each slice, if the stage has any */
    EW_LIST(ew_use) uses;
} ew_tiling;

/* As the call numbers its buffers. */
int ew_buffer_number(const ew_arguments *arguments, const ew_buffer *buffer);
/* Temporaries are, since they may be as large as the arrays. */
bool ew_is_on_host(const ew_arguments *arguments, const ew_buffer *buffer);

/* Starts with one tile for the whole stage. */
ew_tiling ew_begin_tiling(ew_unit *unit, const ew_arguments *arguments, const ew_stage *stage);
/* Shrinks the tile until it needs no more than `budget`, as far as the stage allows. Only a stage
 * that ew_split_stage can take is cut along reduced axes. */
void ew_choose_transfer_tile(ew_unit *unit, ew_tiling *tiling, size_t budget);
/* Fills in the uses for a slice of these extents, and returns the bytes that it needs. */
size_t ew_measure_slice(ew_tiling *tiling, const int64_t *extents);

static inline int64_t ew_slices_along(const ew_tiling *tiling, int axis) {
    int64_t tile = tiling->tile[axis];
    return tile ? (tiling->extent[axis] + tile - 1) / tile : 1;
}

#endif

/* A tile: the box of indexes that the tuned CPU schedule computes at once.
 *
 * Its elements are numbered densely, as lanes: reduced axes first and kept ones last, so that a
 * reduction folds whole runs of lanes onto each other. Sets of axes are bit masks. */
#ifndef EW_TILE_H
#define EW_TILE_H

#include "codegen/cpu/loops.h"

enum {
    EW_VECTOR_LANES = 64, /* a multiple of every vector's length */
    EW_SMALL_SIZE = 4     /* extents and strides up to this become constants */
};

typedef struct {
    uint32_t kept, reduced;              /* the axes along which it extends */
    uint32_t whole;                      /* those of them that it covers from end to end */
    const ew_sym *step[2 * EW_MAX_RANK]; /* its extent, except where an axis ends */
    const char *count[2 * EW_MAX_RANK];  /* its extent where the loops stand */
    int capacity;                        /* most lanes */
    int kept_capacity;                   /* most lanes along the kept axes */
    const char *reason;
} ew_tile;

static inline bool ew_has_axis(uint32_t axes, int axis) {
    return axes >> axis & 1;
}

ew_tile ew_choose_tile(ew_unit *unit, const ew_stage *stage);
/* A constant in place of a size that is small enough to unroll or shuffle by. */
const ew_sym *ew_fix_if_small(ew_unit *unit, const ew_sym *size);

/* The text of how many lanes these of the tile's axes make. */
const char *ew_lane_count(ew_loops *loops, const ew_tile *tile, uint32_t axes);
/* Declares an array with room for every lane. */
const char *ew_declare_lanes(ew_loops *loops, const ew_tile *tile, ew_dtype dtype,
                             const char *wish);
/* Computes each root at each lane of these axes, into its array of `targets`. */
void ew_write_lanes(ew_loops *loops, const ew_tile *tile, uint32_t axes, ew_scalars roots,
                    const char *const *targets);
/* Likewise, into the stores. */
void ew_write_lane_stores(ew_loops *loops, const ew_tile *tile, uint32_t axes, ew_stores stores);

#endif

/* A window: some elements of an array, and their place in a block of device memory. */
#ifndef EW_WINDOW_H
#define EW_WINDOW_H

#include "frontend/unit.h"
#include "runtime/transfer/box.h"
#include "runtime/transfer/pipeline.h"

/* How far something moves from one slice to the next along each axis. */
typedef struct {
    int rank;
    int64_t step[EW_MOST_AXES];
} ew_motion;

/* `slice` has an index along each axis; it may be NULL if there are none. */
int64_t ew_moved(const ew_motion *motion, const int64_t *slice);

typedef struct {
    int buffer; /* as the call numbers them */
    ew_box box;
    ew_motion motion; /* in bytes */
    bool upload, download;
    size_t place;
} ew_window;

typedef EW_LIST(ew_window) ew_windows;

/* Windows in order of place, whose way across the bus is staging that mirrors the block. */
typedef struct {
    ew_windows windows;
    void *const *arrays; /* by buffer */
    const bool *pinned;  /* by buffer: a single run of such an array needs no staging */
    const int64_t *slice;
    char *staging, *device;
    bool warm; /* the staging, as for ew_pack */
} ew_shipment;

/* Each queues as few copies as it can. The uploads are packed first. */
ew_status ew_queue_uploads(const ew_scope *scope, const ew_shipment *shipment);
ew_status ew_queue_downloads(const ew_scope *scope, const ew_shipment *shipment);
/* For when the downloads have arrived. */
void ew_unpack_downloads(const ew_shipment *shipment);

/* Whether a box is worth asking about, and lies in pinned memory. */
bool ew_box_is_pinned(const ew_scope *scope, const ew_box *box, const char *array);

/* Moves the uploads or else the downloads of any size through the pipeline, and waits. The
 * shipment needs no staging of its own. */
ew_status ew_ship_in_chunks(const ew_scope *scope, const ew_shipment *shipment,
                            ew_direction direction, double progress_from, double progress_to);

#endif

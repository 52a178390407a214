/* Lanes: the neighbouring elements that one thread takes, so that it can move 16 bytes at a time.
 *
 * Lanes run along a group of axes, flattened. Accesses to one array that lie close together, such
 * as colour channels or a stencil's row, share a window: a few registers that wide loads fill. */
#ifndef EW_LANES_H
#define EW_LANES_H

#include "codegen/cuda/schedules.h"

typedef enum {
    EW_WINDOW_ONCE,    /* one element serves every lane */
    EW_WINDOW_EACH,    /* each lane moves its own element */
    EW_WINDOW_ALIGNED, /* whole aligned vectors */
    EW_WINDOW_SHIFTED  /* aligned vectors from around it, shifted into place */
} ew_window_kind;

typedef struct {
    const ew_access *access;
    int item;  /* the scalar's id, or the store's place */
    int shift; /* from the window's lowest element, in the same lane */
} ew_member;

typedef struct {
    ew_window_kind kind;
    ew_dtype dtype;
    EW_LIST(ew_member) members;
    const ew_access *lowest;
    bool flat;  /* its rows follow each other, so its lanes can cross their ends */
    int step;   /* in elements, from lane to lane */
    int length; /* in elements */
    int vector; /* bytes in one move */
    const char *name;
    bool stored, declared;
} ew_window;

typedef EW_LIST(ew_window *) ew_windows;

typedef struct {
    ew_emitter *emitter;
    int first, last; /* the group of axes */
    int width;       /* lanes in a batch */
    int depth;       /* batches that a thread loads before it uses any */
    ew_trust trust;
    /* The schedule keeps each batch inside a row, and `before` and `after` lanes from its ends.
     * That lets windows read past what they need. */
    bool margins;
    bool whole_rows; /* each row starts a batch */
    bool crossing;   /* a batch may run over the end of a row */

    const ew_sym *guard;
    ew_map accepted;
    int before, after;
    ew_windows loads, stores;
    int held_bytes;  /* that a batch loads */
    int fresh_bytes; /* of those, the ones that are no broadcast */
    int scattered;   /* windows that are close together in memory, and yet moved lane by lane */
    bool stencil;    /* some lanes need the same element */
} ew_lanes;

/* The width that makes the widest element's accesses 16 bytes. */
int ew_natural_width(ew_emitter *emitter, int axis);
/* Whether the condition holds, or the guard now says that it does. */
bool ew_lanes_accept(ew_lanes *lanes, const ew_sym *condition, ew_trust needed);
/* Whether rows are a whole number of batches, likewise. */
bool ew_whole_rows(ew_lanes *lanes);
bool ew_is_flat(const ew_lanes *lanes, const ew_access *access);
/* Sorts the loads among `leaves`, or the stage's stores, into windows. */
void ew_window_loads(ew_lanes *lanes, ew_scalars leaves);
void ew_window_stores(ew_lanes *lanes);

/* In what follows, `flat` is the batch's position in the group, and `outer` has the indexes along
 * the other axes or is NULL. The loop counters are called batch and lane. */

const char *ew_element_at(const ew_lanes *lanes, const ew_access *access, const char *flat,
                          const char *const *outer);
/* Declares and returns the windows that `leaves` need and that are not declared yet. */
ew_windows ew_declare_windows(ew_lanes *lanes, ew_scalars leaves);
void ew_load_windows(ew_lanes *lanes, ew_windows windows, const char *flat,
                     const char *const *outer);
/* Loads lane by lane; here `flat` is the lane's own position. */
void ew_load_singly(ew_lanes *lanes, ew_windows windows, const char *flat,
                    const char *const *outer);
/* Provides every load as its place in a window. */
void ew_provide_lanes(ew_lanes *lanes);
/* Computes the stored values of a batch, and stores them. */
void ew_store_lanes(ew_lanes *lanes, const ew_function *function, const char *flat,
                    const char *const *outer);

#endif

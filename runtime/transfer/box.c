/* Packs and unpacks strided host arrays. The packed copy keeps the order that the elements have in
 * memory, so a transposed or reversed array is still a single run. */
#include "runtime/transfer/box.h"

#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CACHE_LINE = 64, PREFETCH_BYTES = 4096, LONG_RUN = 128 << 10 };

ew_reach ew_reach_of(const ew_grid *grid) {
    ew_reach reach = {.count = 1};
    for (int axis = 0; axis < grid->rank; axis++) {
        if (!grid->extent[axis])
            return (ew_reach){0, 0, -1};
        int64_t distance = (grid->extent[axis] - 1) * grid->stride[axis];
        *(distance < 0 ? &reach.low : &reach.high) += distance;
        if (distance)
            reach.count *= grid->extent[axis];
    }
    return reach;
}

ew_box ew_span_box(int64_t low, int64_t high, size_t element_size) {
    size_t bytes = (size_t)(high - low + 1) * element_size;
    return (ew_box){.start = low * (int64_t)element_size, .run = bytes, .bytes = bytes};
}

/* The axes along which the grid moves, from the smallest stride up. Returns how many. */
static int order_axes(const ew_grid *grid, int *order) {
    int count = 0;
    for (int axis = 0; axis < grid->rank; axis++) {
        if (grid->extent[axis] == 1 || !grid->stride[axis])
            continue;
        int at = count++;
        for (; at && llabs(grid->stride[order[at - 1]]) >= llabs(grid->stride[axis]); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    return count;
}

/* Runs go from the smallest stride up. An axis that continues the last one only lengthens it. */
static void add_axis(ew_box *box, int64_t extent, int64_t stride) {
    ew_grid *runs = &box->runs;
    int last = runs->rank - 1;
    if (last < 0 && stride == (int64_t)box->run) {
        box->run *= (size_t)extent;
    } else if (last >= 0 && stride == runs->stride[last] * runs->extent[last]) {
        runs->extent[last] *= extent;
    } else {
        runs->extent[runs->rank] = extent;
        runs->stride[runs->rank++] = stride;
    }
    box->bytes *= (size_t)extent;
}

ew_box ew_packed_box(ew_grid *grid, int64_t *offset, size_t element_size) {
    ew_reach reach = ew_reach_of(grid);
    ew_box box = ew_span_box(*offset + reach.low, *offset + reach.low - !reach.count, element_size);
    int order[EW_MOST_AXES], count = reach.count ? order_axes(grid, order) : 0;
    for (int i = 0; i < count; i++) {
        int64_t *stride = &grid->stride[order[i]], packed = (int64_t)(box.bytes / element_size);
        add_axis(&box, grid->extent[order[i]], llabs(*stride) * (int64_t)element_size);
        *stride = *stride < 0 ? -packed : packed;
    }
    *offset = -ew_reach_of(grid).low;
    return box;
}

/* Ordinary stores first read each line that they overwrite, which is a third of a copy's traffic.
 */
static void copy_past_cache(char *to, const char *from, size_t bytes) {
    size_t done = -(uintptr_t)to % CACHE_LINE;
    memcpy(to, from, done);
#ifdef __SSE2__
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE) {
        __builtin_prefetch(from + done + PREFETCH_BYTES, 0, 2);
        for (size_t i = done; i < done + CACHE_LINE; i += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
    }
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}

static inline void copy_runs_of(size_t run, char *to, int64_t to_stride, const char *from,
                                int64_t from_stride, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, run);
}

/* A constant length turns each memcpy into a move. */
static void copy_runs(size_t run, char *to, int64_t to_stride, const char *from,
                      int64_t from_stride, int64_t count, bool warm) {
    if (run >= LONG_RUN && !warm)
        for (int64_t i = 0; i < count; i++)
            copy_past_cache(to + i * to_stride, from + i * from_stride, run);
    else if (run == 1)
        copy_runs_of(1, to, to_stride, from, from_stride, count);
    else if (run == 2)
        copy_runs_of(2, to, to_stride, from, from_stride, count);
    else if (run == 4)
        copy_runs_of(4, to, to_stride, from, from_stride, count);
    else if (run == 8)
        copy_runs_of(8, to, to_stride, from, from_stride, count);
    else
        copy_runs_of(run, to, to_stride, from, from_stride, count);
}

/* The longest row of equal pieces that starts at a byte of the packed order. */
typedef struct {
    int64_t offset, stride, count;
    size_t length;
} pieces;

static pieces pieces_at(const ew_box *box, size_t first, size_t bytes) {
    const ew_grid *runs = &box->runs;
    int64_t index = (int64_t)(first / box->run);
    size_t within = first % box->run;
    pieces next = {box->start + (int64_t)within, 0, 1, box->run - within};
    if (next.length > bytes) {
        next.length = bytes;
    } else if (!within && runs->rank) {
        int64_t left = runs->extent[0] - index % runs->extent[0];
        int64_t wanted = (int64_t)(bytes / box->run);
        next.stride = runs->stride[0];
        next.count = left < wanted ? left : wanted;
    }
    for (int axis = 0; axis < runs->rank; index /= runs->extent[axis++])
        next.offset += index % runs->extent[axis] * runs->stride[axis];
    return next;
}

void ew_pack(const ew_box *box, const char *array, char *row, size_t first, size_t bytes,
             bool warm) {
    for (size_t done = 0; done < bytes;) {
        pieces next = pieces_at(box, first + done, bytes - done);
        copy_runs(next.length, row + done, (int64_t)next.length, array + next.offset, next.stride,
                  next.count, warm);
        done += next.length * (size_t)next.count;
    }
}

void ew_unpack(const ew_box *box, char *array, const char *row, size_t first, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        pieces next = pieces_at(box, first + done, bytes - done);
        copy_runs(next.length, array + next.offset, next.stride, row + done, (int64_t)next.length,
                  next.count, false);
        done += next.length * (size_t)next.count;
    }
}

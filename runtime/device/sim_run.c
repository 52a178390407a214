/* Runs a kernel on the host, block by block. Each thread is a fiber that runs until it has to wait,
 * and each warp gets as far ahead as it can, so that a missing barrier shows. */
#include "runtime/device/fiber.h"
#include "runtime/device/sim_parts.h"

enum { MOST_BLOCKS_X = INT32_MAX, MOST_BLOCKS_Y = 65535, MOST_PARAMETER_BYTES = 4096 };
/* What a shuffle gets from a lane that takes no part in it. */
static const unsigned long long undefined = 0xcdcdcdcdcdcdcdcd;

typedef struct {
    ew_fiber fiber;
    enum { READY, AT_SHUFFLE, AT_BARRIER, DONE } state;
    unsigned mask, source;
    unsigned long long brought, received;
} thread;

static thread threads[EW_SIM_MOST_THREADS];
static ew_fiber scheduler;
static struct {
    const ew_launch *launch;
    const ew_sim_entry *entry;
    ew_sim_machine *machine;
    bool reverse;
    unsigned size; /* of a block */
    thread *running;
    const char *fault;
} now;

static uint64_t nth(uint64_t turn, uint64_t count) {
    return now.reverse ? count - 1 - turn : turn;
}

static ew_sim_triple place(uint64_t number, unsigned width) {
    return (ew_sim_triple){(unsigned)(number % width), (unsigned)(number / width), 0};
}

static void pause_thread(void) {
    ew_fiber_switch(&now.running->fiber, &scheduler);
}

static void barrier(void) {
    now.running->state = AT_BARRIER;
    pause_thread();
}

static unsigned long long shuffle(unsigned mask, unsigned long long value, unsigned source) {
    thread *self = now.running;
    if (!(mask >> (self - threads) % EW_SIM_WARP & 1))
        now.fault = "a shuffle's mask leaves out the thread itself";
    self->state = AT_SHUFFLE;
    self->mask = mask;
    self->source = source;
    self->brought = value;
    pause_thread();
    return self->received;
}

static void fault(const char *cause) {
    now.fault = cause;
    pause_thread();
}

static void run_thread(void) {
    now.entry->run(now.launch->arguments);
    now.running->state = DONE;
}

/* Threads that never wait need no stacks of their own. */
static void run_threads_in_turn(void) {
    for (unsigned turn = 0; turn < now.size; turn++) {
        now.machine->thread = place(nth(turn, now.size), now.launch->block[0]);
        now.entry->run(now.launch->arguments);
    }
}

static void resume(thread *next) {
    now.running = next;
    now.machine->thread = place((uint64_t)(next - threads), now.launch->block[0]);
    ew_fiber_switch(&scheduler, &next->fiber);
}

/* Completes one shuffle whose lanes have all arrived or exited, if there is one. */
static bool exchange(thread *warp, unsigned lanes) {
    unsigned waiting = 0, elsewhere = 0;
    for (unsigned lane = 0; lane < lanes; lane++) {
        waiting |= (unsigned)(warp[lane].state == AT_SHUFFLE) << lane;
        elsewhere |= (unsigned)(warp[lane].state == AT_BARRIER) << lane;
    }
    unsigned group = 0;
    for (unsigned lane = 0; !group && lane < lanes; lane++)
        if (waiting >> lane & 1 && !(warp[lane].mask & elsewhere))
            group = warp[lane].mask & waiting;
    for (unsigned lane = 0; lane < lanes; lane++) {
        if (!(group >> lane & 1))
            continue;
        unsigned source = warp[lane].source;
        warp[lane].received = group >> source & 1 ? warp[source].brought : undefined;
        warp[lane].state = READY;
    }
    if (waiting && !group)
        now.fault = "a shuffle waits for a thread that waits at a barrier";
    return group != 0;
}

static void run_warp(thread *warp, unsigned lanes) {
    do {
        for (unsigned turn = 0; turn < lanes && !now.fault; turn++)
            if (warp[nth(turn, lanes)].state == READY)
                resume(&warp[nth(turn, lanes)]);
    } while (!now.fault && exchange(warp, lanes));
}

static bool open_barrier(void) {
    bool any = false;
    for (unsigned i = 0; i < now.size; i++)
        if (threads[i].state == AT_BARRIER) {
            threads[i].state = READY;
            any = true;
        }
    return any;
}

/* False if there is no memory for the stacks. */
static bool run_block(void) {
    if (!now.entry->waits) {
        if (!ew_fiber_prepare(&threads[0].fiber, run_threads_in_turn, &scheduler))
            return false;
        resume(&threads[0]);
        return true;
    }
    for (unsigned i = 0; i < now.size; i++) {
        threads[i].state = READY;
        if (!ew_fiber_prepare(&threads[i].fiber, run_thread, &scheduler))
            return false;
    }
    unsigned warps = (now.size + EW_SIM_WARP - 1) / EW_SIM_WARP;
    do {
        for (unsigned turn = 0; turn < warps; turn++) {
            unsigned first = (unsigned)nth(turn, warps) * EW_SIM_WARP, left = now.size - first;
            run_warp(&threads[first], left < EW_SIM_WARP ? left : EW_SIM_WARP);
        }
    } while (!now.fault && open_barrier());
    return true;
}

static ew_status check_limits(const ew_launch *launch, const ew_sim_entry *entry) {
    const unsigned *grid = launch->grid, *block = launch->block;
    uint64_t size = (uint64_t)block[0] * block[1];
    if (!grid[0] || !grid[1] || grid[0] > MOST_BLOCKS_X || grid[1] > MOST_BLOCKS_Y)
        return ew_set_error(EW_ERROR_DEVICE, "%s: a grid of (%u, %u) is not within (%d, %d)",
                            entry->name, grid[0], grid[1], MOST_BLOCKS_X, MOST_BLOCKS_Y);
    if (!size || size > entry->most_threads || size > EW_SIM_MOST_THREADS)
        return ew_set_error(EW_ERROR_DEVICE, "%s: a block of (%u, %u) is not 1 to %u threads",
                            entry->name, block[0], block[1], entry->most_threads);
    if (entry->parameter_bytes > MOST_PARAMETER_BYTES)
        return ew_set_error(EW_ERROR_DEVICE, "%s: %lu bytes of parameters are more than %d",
                            entry->name, entry->parameter_bytes, MOST_PARAMETER_BYTES);
    return EW_OK;
}

static ew_status report_fault(void) {
    const ew_sim_machine *at = now.machine;
    for (unsigned i = 0; i < now.size; i++)
        ew_fiber_abandon(&threads[i].fiber);
    return ew_set_error(EW_ERROR_DEVICE, "%s: %s, in block (%u, %u), thread (%u, %u)",
                        now.entry->name, now.fault, at->block.x, at->block.y, at->thread.x,
                        at->thread.y);
}

ew_status ew_sim_run(const ew_launch *launch, bool reverse, const ew_options *options) {
    const ew_sim_entry *entry = launch->function;
    ew_status status = check_limits(launch, entry);
    if (status)
        return status;
    now = (__typeof__(now)){.launch = launch,
                            .entry = entry,
                            .machine = entry->machine,
                            .reverse = reverse,
                            .size = launch->block[0] * launch->block[1]};
    *now.machine = (ew_sim_machine){.block_size = {launch->block[0], launch->block[1], 1},
                                    .grid_size = {launch->grid[0], launch->grid[1], 1},
                                    .barrier = barrier,
                                    .shuffle = shuffle,
                                    .fault = fault,
                                    .store = ew_sim_watch_store};
    ew_sim_watch_begin(launch);
    uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1];
    for (uint64_t turn = 0; turn < blocks; turn++) {
        now.machine->block = place(nth(turn, blocks), launch->grid[0]);
        if (!run_block())
            return ew_set_error(EW_ERROR_MEMORY, "out of memory");
        if (now.fault)
            return report_fault();
    }
    ew_sim_watch_report(options);
    return EW_OK;
}

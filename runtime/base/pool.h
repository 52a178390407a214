/* The host's worker threads, shared by CPU kernels and transfers. They start when first needed,
 * last as long as the process, and start afresh in a forked child. */
#ifndef EW_POOL_H
#define EW_POOL_H

#include "ewise.h"

/* How many threads a call may use, its own included: one for each core that this thread may run
 * on, but no more than options->threads. `options` may be NULL. */
int ew_pool_threads(const ew_options *options);

/* Calls work(argument, worker) once for each worker in [0, count), and returns when all have.
 *
 * The calling thread takes part, and does whatever no other thread is free to do. So it cannot
 * fail and may be called from many threads at once, but a worker must never wait for one that has
 * not begun, and cannot count on which thread it runs on. */
void ew_pool_run(int count, void (*work)(void *argument, int worker), void *argument);

#endif

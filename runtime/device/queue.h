/* From a queue to a device, and the faults that work on its stream leaves behind. */
#ifndef EW_QUEUE_H
#define EW_QUEUE_H

#include "runtime/device/steps.h"

/* Fills in a scope whose options are set, and does not enter it. `queue` may be NULL. With
 * `device_memory`, the device must have memory of its own. */
ew_status ew_choose_device(const ew_queue *queue, bool device_memory, ew_scope *scope);

/* The flag that kernels queued on the scope's stream set, and that the next wait reports. */
ew_status ew_stream_fault(const ew_scope *scope, void **flag);

#endif

/* The backend's functions that have a line in the trace. A traced copy or launch is waited for, so
 * that its time is real. */
#ifndef EW_STEPS_H
#define EW_STEPS_H

#include "runtime/base/trace.h"
#include "runtime/device/device.h"

ew_status ew_step_load(const ew_scope *scope, const ew_binary *binary, void **module);
ew_status ew_step_launch(const ew_scope *scope, const ew_launch *launch);
ew_status ew_step_allocate(const ew_scope *scope, size_t bytes, void **memory);
ew_status ew_step_allocate_pinned(const ew_scope *scope, size_t bytes, void **memory);
ew_status ew_step_release(const ew_scope *scope, void *memory);
ew_status ew_step_copy(const ew_scope *scope, void *to, const void *from, size_t bytes,
                       ew_direction direction);

#endif

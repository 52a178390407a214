/* What the backends of the CPU and the simulator share: they have no context to enter, and their
 * modules are shared objects. These ignore the scope. */
#ifndef EW_ON_HOST_H
#define EW_ON_HOST_H

#include "runtime/device/device.h"

ew_status ew_host_enter(ew_scope *scope);
void ew_host_leave(ew_scope *scope);

ew_status ew_shared_load(const ew_scope *scope, const ew_binary *binary, void **module);
void ew_shared_unload(const ew_scope *scope, void *module);
ew_status ew_shared_find(const ew_scope *scope, void *module, const char *name, void **function);

#endif

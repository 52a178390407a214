/* How the parts of the simulator call one another. */
#ifndef EW_SIM_PARTS_H
#define EW_SIM_PARTS_H

#include "runtime/device/device.h"
#include "runtime/device/sim_module.h"

#define EW_SIM_ENTRY_PREFIX "ew_sim_entry_"
enum { EW_SIM_MOST_THREADS = 1024, EW_SIM_WARP = 32 };

/* Fits ew_backend. Under a trace, the kernels report their stores. */
ew_status ew_sim_compile(const char *source, ew_kernels kernels, int arch,
                         const ew_options *options, ew_binary *binary);

/* Runs a launch to its end. Only one may run at a time. */
ew_status ew_sim_run(const ew_launch *launch, bool reverse, const ew_options *options);

/* Records which thread stores which element, if the launch is small enough to read about. */
void ew_sim_watch_begin(const ew_launch *launch);
void ew_sim_watch_store(const void *address, unsigned long size);
void ew_sim_watch_report(const ew_options *options);

#endif

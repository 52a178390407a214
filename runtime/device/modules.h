/* The code that is loaded in this process, shared by all programs and found by its source. */
#ifndef EW_MODULES_H
#define EW_MODULES_H

#include "runtime/device/device.h"

typedef struct ew_loaded ew_loaded;

/* Finds the module, or compiles and loads it, and puts each kernel's function in its launch. The
 * scope need not have been entered, so a compile overlaps the creation of its context. */
ew_status ew_hold_module(const ew_scope *scope, const char *source, ew_kernels kernels,
                         ew_launch *launches, ew_loaded **loaded);
/* A module that nobody holds stays loaded until many newer ones have come. NULL is fine. */
void ew_drop_module(ew_loaded *loaded);
/* Holds a held module once more, and for good. */
void ew_keep_module(ew_loaded *loaded);

#endif

/* The slow half of a call, which only the first with each signature takes. */
#ifndef EW_PREPARE_H
#define EW_PREPARE_H

#include "runtime/call/call.h"

/* Checks the arguments and makes a call for them. */
ew_status ew_prepare(const ew_signature *signature, const ew_arguments *arguments, ew_call **call);

#endif

/* What this machine has to run on. */
#ifndef CLI_DEVICES_H
#define CLI_DEVICES_H

#include "ewise.h"

int core_count(void);
bool uses_gpu(const ew_queue *queue);
/* Says so if the device was left open and there is no GPU. */
void note_fallback(const ew_queue *queue);

#endif

/* The command never frees, and ends at its first failure. Under a fuzzer, stand_in.c takes the
 * place of cli/memory.c and cli/report.c, so that one process can run it again and again. */
#ifndef FUZZ_STAND_IN_H
#define FUZZ_STAND_IN_H

#include <setjmp.h>

/* Where each of the command's ways out leads. */
extern jmp_buf command_exit;

void free_command_memory(void);

#endif

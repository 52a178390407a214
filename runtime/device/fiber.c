/* Switches stacks. swapcontext makes a system call each time, so x86-64 gets a switch of its own.
 */
#include "runtime/device/fiber.h"

#include <string.h>
#include <sys/mman.h>

/* Only the pages that are touched cost memory. */
enum { STACK_BYTES = 512 << 10, GUARD_BYTES = 64 << 10 };

void ew_unpoison(void *, size_t) __asm__("__asan_unpoison_memory_region") __attribute__((weak));

static bool has_stack(ew_fiber *fiber) {
    if (fiber->stack)
        return true;
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return false;
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    fiber->stack = stack;
    return true;
}

void ew_fiber_abandon(ew_fiber *fiber) {
    if (ew_unpoison && fiber->stack)
        ew_unpoison(fiber->stack, STACK_BYTES);
}

#ifdef __x86_64__

/* A sleeping fiber's stack ends in the registers that a call preserves, and where to return. A new
 * one returns into ew_fiber_start, with its body in rbx and `after` in rbp. */
__asm__(".pushsection .text\n"
        ".globl ew_fiber_switch\n"
        ".hidden ew_fiber_switch\n"
        ".type ew_fiber_switch, @function\n"
        "ew_fiber_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "1:  mov (%rsi), %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        "ew_fiber_start:\n"
        "    call *%rbx\n"
        "    mov %rbp, %rsi\n"
        "    jmp 1b\n"
        ".popsection");
__attribute__((visibility("hidden"))) void ew_fiber_start(void);

bool ew_fiber_prepare(ew_fiber *fiber, void (*body)(void), ew_fiber *after) {
    if (!has_stack(fiber))
        return false;
    void *frame[] = {NULL, NULL, NULL, NULL, (void *)body, after, (void *)ew_fiber_start};
    fiber->top = memcpy(fiber->stack + STACK_BYTES - sizeof frame, (void *)frame, sizeof frame);
    return true;
}

#else

bool ew_fiber_prepare(ew_fiber *fiber, void (*body)(void), ew_fiber *after) {
    if (!has_stack(fiber) || getcontext(&fiber->context))
        return false;
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
    fiber->context.uc_link = &after->context;
    makecontext(&fiber->context, body, 0);
    return true;
}

void ew_fiber_switch(ew_fiber *from, ew_fiber *to) {
    swapcontext(&from->context, &to->context);
}

#endif

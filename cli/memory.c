/* Memory that lasts until the process ends. */
#include "cli/memory.h"

#include "cli/report.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void *granted(void *memory, size_t bytes) {
    if (!memory)
        fail("out of memory: %zu bytes are needed", bytes);
    return memory;
}

void *allocate(size_t bytes) {
    if (bytes < HUGE_PAGE)
        return granted(calloc(1, bytes + 1), bytes);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    granted(memory == MAP_FAILED ? NULL : memory, bytes);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void *enlarge(void *items, size_t *capacity, size_t count, size_t item_size) {
    *capacity = 2 * count + 8;
    return granted(reallocarray(items, *capacity, item_size), *capacity * item_size);
}

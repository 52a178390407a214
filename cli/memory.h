/* Memory that lasts until the process ends. Running out of it is a failure. */
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

#include <stddef.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define NEW(type, count) ((type *)allocate(sizeof(type) * (size_t)(count)))

/* The memory is zeroed. */
void *allocate(size_t bytes) __attribute__((returns_nonnull));
/* Moves `items` to where there is room for at least `count` of them. */
void *enlarge(void *items, size_t *capacity, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* Returns `items`, moved if they have no room for `count`. */
static inline void *reserve(void *items, size_t *capacity, size_t count, size_t item_size) {
    return items && count <= *capacity ? items : enlarge(items, capacity, count, item_size);
}

#endif

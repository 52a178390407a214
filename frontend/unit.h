/* One compilation: an arena that owns all that the compiler makes, and the way out on failure. */
#ifndef EW_UNIT_H
#define EW_UNIT_H

#include "ewise.h"

#include <setjmp.h>
#include <stdarg.h>

#define EW_PRINTF(format_at, first) __attribute__((format(printf, format_at, first)))
#define EW_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Defines `name` as the text of a file, given by its path from the repository's root. */
#define EW_EMBED(name, path)                                                                       \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))

/* Byte offsets into the source. An empty span at 0 points nowhere. */
typedef struct {
    uint32_t start, end;
} ew_span;

typedef struct {
    const char *file_name; /* or NULL */
    const char *text;
} ew_source;

/* All zeros but for the source is an empty unit. It belongs to one thread at a time, but any
 * number of other units may point into a finished one. */
typedef struct {
    ew_source source;
    struct ew_arena_block *blocks;
    jmp_buf *escape;
    struct ew_sym_pool *syms;
} ew_unit;

/* Runs `work`, and returns the status that it failed with or EW_OK. */
ew_status ew_try(ew_unit *unit, void (*work)(ew_unit *, void *), void *argument);
/* Leaves the innermost ew_try. The message must be set already. */
_Noreturn void ew_escape(ew_unit *unit, ew_status status);
void ew_unit_free(ew_unit *unit);

/* Sets the message that ew_error() gives, and returns `status`. Arguments may point into it. */
ew_status ew_set_error(ew_status status, const char *format, ...) EW_PRINTF(2, 3);

/* Zeroed memory that lives as long as the unit. Escapes when there is none. */
void *ew_allocate(ew_unit *unit, size_t bytes) __attribute__((returns_nonnull));
void *ew_duplicate(ew_unit *unit, const void *from, size_t bytes) __attribute__((returns_nonnull));
#define EW_NEW(unit, type, count) ((type *)ew_allocate(unit, sizeof(type) * (size_t)(count)))
char *ew_format(ew_unit *unit, const char *format, ...) EW_PRINTF(2, 3);
char *ew_vformat(ew_unit *unit, const char *format, va_list arguments) EW_PRINTF(2, 0);

/* A growing array in the arena; all zeros is empty. A push may move the items. */
#define EW_LIST(type)                                                                              \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        int count, capacity;                                                                       \
    }
#define EW_PUSH(unit, list, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(list).items) pushed = __VA_ARGS__;                                            \
        (list).items = ew_grow(unit, (list).items, (list).count, &(list).capacity, sizeof pushed); \
        (list).items[(list).count++] = pushed;                                                     \
    } while (0)
/* Points `item` at each item in turn. */
#define EW_EACH(item, list)                                                                        \
    for (__typeof__(*(list).items) *(item) = (list).items;                                         \
         (item) && (item) < (list).items + (list).count; (item)++)
void *ew_grow(ew_unit *unit, void *items, int count, int *capacity, size_t item_size)
    __attribute__((returns_nonnull));

/* A hash map from byte strings to pointers; all zeros is empty. */
typedef struct {
    struct ew_map_entry *entries;
    size_t count, capacity;
} ew_map;

/* Where the value for `key` is kept until the next call: NULL is there if it has none yet. */
void **ew_map_slot(ew_unit *unit, ew_map *map, const void *key, size_t key_size);
void *ew_map_get(const ew_map *map, const void *key, size_t key_size);

#endif

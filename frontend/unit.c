/* The arena, the escape on failure, and the containers that live in the arena. */
#include "frontend/unit.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BLOCK_BYTES = 32 * 1024, MESSAGE_BYTES = 4096 };

struct ew_arena_block {
    struct ew_arena_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

struct ew_map_entry {
    const void *key;
    size_t key_size;
    uint64_t hash;
    void *value;
};

/* Fixed, so that running out of memory can be reported too. */
static _Thread_local char message[MESSAGE_BYTES];

const char *ew_error(void) {
    return message;
}

ew_status ew_set_error(ew_status status, const char *format, ...) {
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    return status;
}

ew_status ew_try(ew_unit *unit, void (*work)(ew_unit *, void *), void *argument) {
    jmp_buf escape, *outer = unit->escape;
    unit->escape = &escape;
    int status = setjmp(escape);
    if (status == EW_OK)
        work(unit, argument);
    unit->escape = outer;
    return (ew_status)status;
}

void ew_escape(ew_unit *unit, ew_status status) {
    longjmp(*unit->escape, (int)status);
}

void ew_unit_free(ew_unit *unit) {
    while (unit->blocks) {
        struct ew_arena_block *block = unit->blocks;
        unit->blocks = block->next;
        free(block);
    }
    unit->syms = NULL;
}

void *ew_allocate(ew_unit *unit, size_t bytes) {
    size_t aligned = (bytes + alignof(max_align_t) - 1) & -alignof(max_align_t);
    struct ew_arena_block *block = unit->blocks;
    if (!block || block->size - block->used < aligned) {
        size_t size = aligned > BLOCK_BYTES ? aligned : BLOCK_BYTES;
        block = bytes < PTRDIFF_MAX ? malloc(sizeof *block + size) : NULL;
        if (!block)
            ew_escape(unit, ew_set_error(EW_ERROR_MEMORY, "out of memory"));
        *block = (struct ew_arena_block){.next = unit->blocks, .size = size};
        unit->blocks = block;
    }
    block->used += aligned;
    return memset(block->bytes + block->used - aligned, 0, bytes);
}

void *ew_duplicate(ew_unit *unit, const void *from, size_t bytes) {
    void *copy = ew_allocate(unit, bytes);
    return bytes ? memcpy(copy, from, bytes) : copy;
}

char *ew_vformat(ew_unit *unit, const char *format, va_list arguments) {
    char attempt[256];
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(attempt, sizeof attempt, format, again) + 1;
    va_end(again);
    if (size <= sizeof attempt)
        return ew_duplicate(unit, attempt, size);
    char *text = ew_allocate(unit, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *ew_format(ew_unit *unit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = ew_vformat(unit, format, arguments);
    va_end(arguments);
    return text;
}

void *ew_grow(ew_unit *unit, void *items, int count, int *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *larger = ew_allocate(unit, (size_t)*capacity * item_size);
    return count ? memcpy(larger, items, (size_t)count * item_size) : larger;
}

static struct ew_map_entry *probe(const ew_map *map, const void *key, size_t size, uint64_t hash) {
    for (uint64_t at = hash;; at++) {
        struct ew_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->key_size == size && !memcmp(entry->key, key, size)))
            return entry;
    }
}

static void enlarge(ew_unit *unit, ew_map *map) {
    ew_map old = *map;
    size_t capacity = old.capacity ? 2 * old.capacity : 16;
    *map = (ew_map){EW_NEW(unit, struct ew_map_entry, capacity), old.count, capacity};
    for (size_t i = 0; i < old.capacity; i++) {
        const struct ew_map_entry *entry = &old.entries[i];
        if (entry->key)
            *probe(map, entry->key, entry->key_size, entry->hash) = *entry;
    }
}

void **ew_map_slot(ew_unit *unit, ew_map *map, const void *key, size_t key_size) {
    if (2 * map->count >= map->capacity)
        enlarge(unit, map);
    uint64_t hash = XXH3_64bits(key, key_size);
    struct ew_map_entry *entry = probe(map, key, key_size, hash);
    if (!entry->key) {
        *entry = (struct ew_map_entry){ew_duplicate(unit, key, key_size), key_size, hash, NULL};
        map->count++;
    }
    return &entry->value;
}

void *ew_map_get(const ew_map *map, const void *key, size_t key_size) {
    return map->count ? probe(map, key, key_size, XXH3_64bits(key, key_size))->value : NULL;
}

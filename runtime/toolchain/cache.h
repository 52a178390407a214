/* The disk cache of compiled code. Whatever goes wrong with it costs only a compile. */
#ifndef EW_CACHE_H
#define EW_CACHE_H

#include "runtime/base/files.h"

/* A hash of all that a binary depends on. It starts as zeros. */
typedef struct {
    uint64_t high, low;
} ew_key;

void ew_key_add(ew_key *key, const void *bytes, size_t size);
void ew_key_add_text(ew_key *key, const char *text);
/* Adds what tells one build of a compiler from another, without reading it. */
void ew_key_add_file(ew_key *key, const char *path);

/* Both heed no_cache. A hit is traced. */
bool ew_cache_read(ew_key key, const ew_options *options, ew_binary *binary);
void ew_cache_write(ew_key key, const ew_options *options, const ew_binary *binary);

#endif

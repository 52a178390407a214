/* The disk cache: one file for each key, which holds a checksum and then the binary. */
#include "runtime/toolchain/cache.h"

#include "runtime/base/trace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SUFFIX ".ewise"
#define UNFINISHED ".XXXXXX"
enum { KEY_DIGITS = 32, DEFAULT_LIMIT = 256 << 20, SWEEPS_PER_LIMIT = 64 };

typedef struct {
    char name[KEY_DIGITS + sizeof SUFFIX UNFINISHED];
    size_t size;
    int64_t last_used;
} entry;

typedef struct {
    DIR *folder; /* NULL if there is none */
    entry *entries;
    size_t count, bytes;
} listing;

void ew_key_add(ew_key *key, const void *bytes, size_t size) {
    XXH128_hash_t part = XXH3_128bits(bytes, size);
    uint64_t both[] = {key->high, key->low, part.high64, part.low64};
    XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
    *key = (ew_key){whole.high64, whole.low64};
}

void ew_key_add_text(ew_key *key, const char *text) {
    ew_key_add(key, text, strlen(text));
}

void ew_key_add_file(ew_key *key, const char *path) {
    struct stat about = {0};
    stat(path, &about);
    int64_t identity[] = {about.st_size, about.st_mtim.tv_sec, about.st_mtim.tv_nsec};
    ew_key_add_text(key, path);
    ew_key_add(key, identity, sizeof identity);
}

static bool find_folder(ew_path folder) {
    const char *own = ew_environment("EWISE_CACHE_DIR");
    const char *common = ew_environment("XDG_CACHE_HOME");
    const char *home = ew_environment("HOME");
    if (own)
        return ew_make_path(folder, "%s", own);
    if (common && *common == '/')
        return ew_make_path(folder, "%s/ewise", common);
    return home && ew_make_path(folder, "%s/.cache/ewise", home);
}

static size_t size_limit(void) {
    const char *text = ew_environment("EWISE_CACHE_LIMIT");
    char *end = NULL;
    size_t limit = text ? strtoull(text, &end, 10) : 0;
    return text && !*end ? limit : DEFAULT_LIMIT;
}

static bool entry_path(ew_key key, ew_path path) {
    ew_path folder;
    return find_folder(folder) &&
           ew_make_path(path, "%s/%016" PRIx64 "%016" PRIx64 SUFFIX, folder, key.high, key.low);
}

static bool is_entry_name(const char *name) {
    size_t length = strlen(name);
    return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           (!strcmp(name + KEY_DIGITS, SUFFIX) ||
            (length == KEY_DIGITS + strlen(SUFFIX UNFINISHED) &&
             !strncmp(name + KEY_DIGITS, SUFFIX ".", strlen(SUFFIX "."))));
}

/* It covers the key, so that an entry is good under no other name. */
static ew_key checksum(ew_key key, const ew_binary *binary) {
    ew_key_add(&key, binary->bytes, binary->size);
    return key;
}

/* An entry is code that will run, so nobody else may have had a hand in it. */
static bool is_private(int file) {
    struct stat about;
    return !fstat(file, &about) && S_ISREG(about.st_mode) && about.st_uid == geteuid() &&
           !(about.st_mode & (S_IWGRP | S_IWOTH));
}

static bool read_entry(int file, ew_key key, ew_binary *binary) {
    ew_key stored;
    if (!is_private(file) || read(file, &stored, sizeof stored) != sizeof stored ||
        !ew_read_rest(file, binary))
        return false;
    ew_key actual = checksum(key, binary);
    if (actual.high == stored.high && actual.low == stored.low)
        return true;
    free(binary->bytes);
    *binary = (ew_binary){0};
    return false;
}

bool ew_cache_read(ew_key key, const ew_options *options, ew_binary *binary) {
    int64_t start = ew_trace_start(options);
    ew_path path;
    if ((options && options->no_cache) || !entry_path(key, path))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return false;
    bool hit = read_entry(file, key, binary);
    if (hit) {
        futimens(file, NULL);
        ew_trace(options, start, "cache", "hit: %s of compiled code from disk",
                 ew_bytes_text(binary->size).text);
    }
    close(file);
    return hit;
}

static void close_listing(listing *list) {
    if (list->folder)
        closedir(list->folder);
    free(list->entries);
}

/* The caller closes the listing, also on failure. */
static ew_status list_entries(ew_path path, listing *list) {
    *list = (listing){0};
    if (!find_folder(path))
        return ew_set_error(EW_ERROR_VALUE, "the cache has no folder: set EWISE_CACHE_DIR or HOME");
    list->folder = opendir(path);
    if (!list->folder)
        return errno == ENOENT ? EW_OK
                               : ew_set_error(EW_ERROR_VALUE, "cannot read the cache in %s: %s",
                                              path, strerror(errno));
    size_t capacity = 0;
    for (const struct dirent *file; (file = readdir(list->folder));) {
        struct stat about;
        if (!is_entry_name(file->d_name) ||
            fstatat(dirfd(list->folder), file->d_name, &about, AT_SYMLINK_NOFOLLOW) ||
            !S_ISREG(about.st_mode))
            continue;
        if (list->count == capacity) {
            capacity = 2 * capacity + 64;
            entry *larger = realloc(list->entries, capacity * sizeof *larger);
            if (!larger)
                return ew_set_error(EW_ERROR_MEMORY, "out of memory");
            list->entries = larger;
        }
        entry *added = &list->entries[list->count++];
        *added =
            (entry){.size = (size_t)about.st_size,
                    .last_used = about.st_mtim.tv_sec * 1000000 + about.st_mtim.tv_nsec / 1000};
        memcpy(added->name, file->d_name, strlen(file->d_name));
        list->bytes += added->size;
    }
    return EW_OK;
}

static int oldest_first(const void *a, const void *b) {
    int64_t first = ((const entry *)a)->last_used, second = ((const entry *)b)->last_used;
    return (first > second) - (first < second);
}

/* Removes the entries that have gone unused longest, until at most `bytes` are left. */
static ew_status shrink_to(size_t bytes) {
    ew_path path;
    listing list;
    ew_status status = list_entries(path, &list);
    if (list.count)
        qsort(list.entries, list.count, sizeof *list.entries, oldest_first);
    for (size_t i = 0; i < list.count && (!bytes || list.bytes > bytes); i++) {
        if (unlinkat(dirfd(list.folder), list.entries[i].name, 0) && errno != ENOENT)
            status = ew_set_error(EW_ERROR_VALUE, "cannot clear the cache in %s: %s", path,
                                  strerror(errno));
        list.bytes -= list.entries[i].size;
    }
    close_listing(&list);
    return status;
}

static void make_parents(ew_path path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

void ew_cache_write(ew_key key, const ew_options *options, const ew_binary *binary) {
    ew_path path, unfinished;
    size_t limit = size_limit();
    if ((options && options->no_cache) || binary->size > limit / 4 || !entry_path(key, path) ||
        !ew_make_path(unfinished, "%s" UNFINISHED, path))
        return;
    make_parents(path);
    int file = mkostemp(unfinished, O_CLOEXEC);
    if (file < 0)
        return;
    ew_key sum = checksum(key, binary);
    bool whole =
        ew_write_all(file, &sum, sizeof sum) && ew_write_all(file, binary->bytes, binary->size);
    if (close(file) || !whole || rename(unfinished, path))
        unlink(unfinished);
    /* Listing a full cache takes longer than a compile. The key serves as a die, which comes up
     * SWEEPS_PER_LIMIT times in a limit's worth of writes: 16 times in the quarter kept free. */
    if (key.low % (limit / SWEEPS_PER_LIMIT + 1) < binary->size)
        shrink_to(limit / 4 * 3);
}

ew_status ew_cache_describe(ew_cache_info *info) {
    listing list;
    ew_status status = list_entries(info->directory, &list);
    info->entries = list.count;
    info->bytes = list.bytes;
    info->limit = size_limit();
    close_listing(&list);
    return status;
}

ew_status ew_cache_clear(void) {
    return shrink_to(0);
}

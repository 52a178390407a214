/* The cache of loaded modules. Only a call that is being prepared comes here, so one lock does. */
#include "runtime/device/modules.h"

#include "runtime/device/steps.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_IDLE_MODULES = 256 }; /* in each context */

typedef struct {
    XXH128_hash_t source;
    const ew_context *context;
    int compiler, arch, fast_math, no_cache;
} module_key;

struct ew_loaded {
    module_key key;
    void *module; /* NULL while its first holder builds it */
    int64_t holders;
    ew_loaded *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t built = PTHREAD_COND_INITIALIZER;
static ew_loaded *modules; /* the most recently wanted first */

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void release_lock(void) {
    pthread_mutex_unlock(&lock);
}

/* The threads that were building modules do not exist in a child. */
static void forget_builds(void) {
    for (ew_loaded **link = &modules; *link;) {
        ew_loaded *entry = *link;
        if (entry->module) {
            link = &entry->next;
        } else {
            *link = entry->next;
            free(entry);
        }
    }
    pthread_cond_init(&built, NULL);
    release_lock();
}

static void watch_forks(void) {
    pthread_atfork(take_lock, release_lock, forget_builds);
}

static ew_loaded **link_to(const module_key *key) {
    ew_loaded **link = &modules;
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next;
    return link;
}

/* Holds the key's entry. If that is new, it has no module and the caller must build one. */
static ew_loaded *hold_entry(const module_key *key) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    take_lock();
    ew_loaded **link;
    while (*(link = link_to(key)) && !(*link)->module)
        pthread_cond_wait(&built, &lock);
    ew_loaded *entry = *link;
    if (entry)
        *link = entry->next;
    else if ((entry = calloc(1, sizeof *entry)))
        entry->key = *key;
    if (entry) {
        entry->holders++;
        entry->next = modules;
        modules = entry;
    }
    release_lock();
    return entry;
}

/* Ends a build. One that gave no module leaves no entry, so that the next caller tries again. */
static void publish(ew_loaded *entry, void *module) {
    take_lock();
    entry->module = module;
    if (!module) {
        *link_to(&entry->key) = entry->next;
        free(entry);
    }
    pthread_cond_broadcast(&built);
    release_lock();
}

static ew_loaded *take_surplus(const ew_context *context) {
    take_lock();
    ew_loaded **link = &modules;
    for (int idle = 0; *link; link = &(*link)->next)
        if ((*link)->key.context == context && !(*link)->holders && ++idle > MOST_IDLE_MODULES)
            break;
    ew_loaded *surplus = *link;
    if (surplus)
        *link = surplus->next;
    release_lock();
    return surplus;
}

/* Unloading waits for the device, which would spoil a capture. */
static ew_status unload_surplus(const ew_scope *scope) {
    const ew_backend *backend = scope->context->backend;
    bool capturing = false;
    ew_status status = backend->is_capturing ? backend->is_capturing(scope, &capturing) : EW_OK;
    for (ew_loaded *surplus; !status && !capturing && (surplus = take_surplus(scope->context));) {
        backend->unload(scope, surplus->module);
        free(surplus);
    }
    return status;
}

static ew_status build(ew_scope scope, const char *source, ew_kernels kernels, void **module) {
    const ew_backend *backend = scope.context->backend;
    ew_binary binary = {0};
    ew_status status =
        backend->compile(source, kernels, scope.context->arch, scope.options, &binary);
    if (status)
        return status;
    if (!(status = backend->enter(&scope))) {
        if (!(status = unload_surplus(&scope)))
            status = ew_step_load(&scope, &binary, module);
        backend->leave(&scope);
    }
    free(binary.bytes);
    return status;
}

static ew_status find_functions(ew_scope scope, void *module, ew_kernels kernels,
                                ew_launch *launches) {
    const ew_backend *backend = scope.context->backend;
    ew_status status = backend->enter(&scope);
    if (status)
        return status;
    for (int i = 0; !status && i < kernels.count; i++)
        status = backend->find(&scope, module, kernels.items[i].name, &launches[i].function);
    backend->leave(&scope);
    return status;
}

ew_status ew_hold_module(const ew_scope *scope, const char *source, ew_kernels kernels,
                         ew_launch *launches, ew_loaded **loaded) {
    const ew_options *options = scope->options;
    module_key key = {XXH3_128bits(source, strlen(source)),
                      scope->context,
                      (int)options->compiler,
                      options->arch,
                      options->fast_math,
                      options->no_cache};
    ew_loaded *entry = hold_entry(&key);
    if (!entry)
        return ew_set_error(EW_ERROR_MEMORY, "out of memory");
    void *module = entry->module;
    ew_status status = EW_OK;
    if (module) {
        ew_trace(options, 0, "reuse", "the same source is loaded already");
    } else {
        status = build(*scope, source, kernels, &module);
        publish(entry, status ? NULL : module);
        if (status)
            return status;
    }
    if ((status = find_functions(*scope, module, kernels, launches)))
        ew_drop_module(entry);
    else
        *loaded = entry;
    return status;
}

static void add_holders(ew_loaded *loaded, int change) {
    if (!loaded)
        return;
    take_lock();
    loaded->holders += change;
    release_lock();
}

void ew_drop_module(ew_loaded *loaded) {
    add_holders(loaded, -1);
}

void ew_keep_module(ew_loaded *loaded) {
    add_holders(loaded, 1);
}

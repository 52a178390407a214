/* Loads shared objects straight from memory. */
#include "runtime/device/on_host.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

ew_status ew_host_enter(ew_scope *scope) {
    (void)scope;
    return EW_OK;
}

void ew_host_leave(ew_scope *scope) {
    (void)scope;
}

/* The loader takes two objects with one path for the same, and descriptors' numbers come round
 * again. So the path also spells out the file's inode, a bit at a time, in steps that go nowhere.
 * It names the process by number, so that it means the same to a debugger. */
static bool unique_path(int file, ew_path path) {
    struct stat about;
    char process[32] = "", steps[2 * 64 + 1] = "";
    if (fstat(file, &about) || readlink("/proc/self", process, sizeof process - 1) < 0)
        return false;
    char *end = steps;
    for (uint64_t bits = about.st_ino; bits; bits >>= 1)
        end = stpcpy(end, bits & 1 ? "./" : "/");
    return ew_make_path(path, "/proc/%s/fd/%s%d", process, steps, file);
}

ew_status ew_shared_load(const ew_scope *scope, const ew_binary *binary, void **module) {
    (void)scope;
    ew_path path;
    int file = memfd_create("ewise-kernel", MFD_CLOEXEC);
    bool ready =
        file >= 0 && ew_write_all(file, binary->bytes, binary->size) && unique_path(file, path);
    *module = ready ? dlopen(path, RTLD_NOW) : NULL;
    if (!*module)
        ew_set_error(EW_ERROR_COMPILER, "cannot load the compiled code: %s",
                     ready ? dlerror() : strerror(errno));
    if (file >= 0)
        close(file);
    return *module ? EW_OK : EW_ERROR_COMPILER;
}

void ew_shared_unload(const ew_scope *scope, void *module) {
    (void)scope;
    dlclose(module);
}

ew_status ew_shared_find(const ew_scope *scope, void *module, const char *name, void **function) {
    (void)scope;
    *function = dlsym(module, name);
    return *function ? EW_OK : ew_set_error(EW_ERROR_COMPILER, "the compiled code lacks %s", name);
}

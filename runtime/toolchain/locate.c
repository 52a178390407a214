/* Finds compilers and libraries: on the search paths, in a CUDA toolkit, or in NVIDIA's packages
 * for Python. */
#include "runtime/toolchain/tools.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From the running code up to a project's root, at the most. */
enum { LEVELS_UP = 5 };

static bool is_file(const char *path, int permission) {
    struct stat about;
    return !stat(path, &about) && S_ISREG(about.st_mode) && !access(path, permission);
}

/* Keeps links as they are: a wrapper such as ccache goes by the name that it was called with. */
static bool is_program(const char *name, ew_path path) {
    ew_path here = "";
    return (*name == '/' || getcwd(here, sizeof here)) &&
           ew_make_path(path, "%s%s%s", here, *here ? "/" : "", name) && is_file(path, X_OK);
}

bool ew_find_program(const char *name, ew_path path) {
    if (strchr(name, '/'))
        return is_program(name, path);
    const char *folder = ew_environment("PATH");
    for (folder = folder ? folder : "/usr/local/bin:/usr/bin:/bin"; *folder;) {
        int length = (int)strcspn(folder, ":");
        ew_path candidate;
        if (length && ew_make_path(candidate, "%.*s/%s", length, folder, name) &&
            is_program(candidate, path))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

/* `root` is taken as it is, and `pattern` may have wildcards. */
static bool matches(const char *root, const char *pattern, const char *name, ew_path path) {
    ew_path escaped, whole;
    size_t length = 0;
    for (; root && *root && length + 2 < sizeof escaped; root++) {
        if (strchr("*?[{\\", *root))
            escaped[length++] = '\\';
        escaped[length++] = *root;
    }
    glob_t found;
    if (!length || !ew_make_path(whole, "%.*s/%s/%s", (int)length, escaped, pattern, name) ||
        glob(whole, GLOB_BRACE, NULL, &found))
        return false;
    bool usable = realpath(found.gl_pathv[0], path) && is_file(path, R_OK);
    globfree(&found);
    return usable;
}

static bool in_toolkit(const char *name, ew_path path) {
    const char *roots[] = {ew_environment("CUDA_HOME"), ew_environment("CUDA_PATH"),
                           "/usr/local/cuda", ew_environment("CONDA_PREFIX")};
    for (int i = 0; i < EW_COUNT(roots); i++)
        if (matches(roots[i], "{lib64,lib,bin}", name, path))
            return true;
    return false;
}

static bool running_code(ew_path path) {
    Dl_info symbol;
    struct link_map *object = NULL;
    dladdr1((void *)running_code, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    return realpath(object && *object->l_name ? object->l_name : "/proc/self/exe", path);
}

static bool in_python_packages(const char *name, ew_path path) {
    static const char near[] = "{.,{.,.venv}/lib/python*/site-packages}/nvidia/*/{lib,bin}";
    ew_path folder;
    if (matches(ew_environment("VIRTUAL_ENV"), near, name, path))
        return true;
    if (!running_code(folder))
        return false;
    for (int level = 0; level < LEVELS_UP && *folder; level++) {
        *strrchr(folder, '/') = 0;
        /* Anyone could have put code into a folder such as /tmp. */
        struct stat about;
        if (!stat(folder, &about) && !(about.st_mode & S_IWOTH) &&
            matches(folder, near, name, path))
            return true;
    }
    return false;
}

static bool on_loader_path(const char *name, ew_path path) {
    void *process = dlopen(NULL, RTLD_LAZY);
    if (!process)
        return false;
    Dl_serinfo size, *search = NULL;
    bool found = false;
    if (!dlinfo(process, RTLD_DI_SERINFOSIZE, &size) && (search = malloc(size.dls_size))) {
        dlinfo(process, RTLD_DI_SERINFOSIZE, search);
        dlinfo(process, RTLD_DI_SERINFO, search);
        const Dl_serpath *folders = search->dls_serpath;
        for (unsigned i = 0; !found && i < search->dls_cnt; i++)
            found = matches(folders[i].dls_name, ".", name, path);
    }
    free(search);
    dlclose(process);
    return found;
}

bool ew_find_cuda_program(const char *name, ew_path path) {
    return ew_find_program(name, path) || in_toolkit(name, path) || in_python_packages(name, path);
}

bool ew_find_cuda_library(const char *name, ew_path path) {
    return on_loader_path(name, path) || in_toolkit(name, path) || in_python_packages(name, path);
}

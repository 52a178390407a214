/* Paths, the environment, and whole files in memory. */
#include "runtime/base/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *ew_environment(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool ew_make_path(ew_path path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(ew_path), format, arguments);
    va_end(arguments);
    return length >= 0 && length < (int)sizeof(ew_path);
}

ew_status ew_binary_create(size_t size, ew_binary *binary) {
    char *bytes = malloc(size + 1);
    *binary = (ew_binary){bytes, size};
    if (!bytes) {
        ew_set_error(EW_ERROR_MEMORY, "out of memory");
        return EW_ERROR_MEMORY;
    }
    bytes[size] = 0;
    return EW_OK;
}

bool ew_read_rest(int file, ew_binary *binary) {
    struct stat about;
    off_t at = lseek(file, 0, SEEK_CUR);
    if (at < 0 || fstat(file, &about) || about.st_size < at ||
        ew_binary_create((size_t)(about.st_size - at), binary))
        return false;
    if (read(file, binary->bytes, binary->size) == (ssize_t)binary->size)
        return true;
    free(binary->bytes);
    *binary = (ew_binary){0};
    return false;
}

bool ew_write_all(int file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

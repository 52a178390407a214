/* The bytes of an input file. */
#include "cli/files/input.h"

#include "cli/memory.h"
#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_standard_stream(const char *path) {
    return path[0] == '-' && (!path[1] || strrchr(path, '.') == path + 1);
}

static _Noreturn void fail_to_read(const char *name) {
    fail("cannot read %s: %s", name, strerror(errno));
}

static Input read_stream(int file, const char *name, size_t most) {
    char *data = NULL;
    size_t size = 0, capacity = 0;
    for (;;) {
        data = reserve(data, &capacity, size + BUFSIZ, 1);
        ssize_t count = read(file, data + size, MIN(capacity, most) - size);
        if (count < 0)
            fail_to_read(name);
        if (count == 0)
            return (Input){.name = name, .data = data, .size = size};
        size += (size_t)count;
    }
}

Input open_input_start(const char *path, size_t most) {
    static Input standard_input; /* kept, so that several columns can come from one pipe */
    if (is_standard_stream(path)) {
        if (!standard_input.name)
            standard_input = read_stream(STDIN_FILENO, "standard input", most);
        return standard_input;
    }
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        fail_to_read(path);
    Input input = {.name = path, .size = MIN((size_t)status.st_size, most)};
    if (S_ISREG(status.st_mode) && input.size)
        input.data = mmap(NULL, input.size, PROT_READ, MAP_PRIVATE, file, 0);
    else
        input = read_stream(file, path, most);
    if (input.data == MAP_FAILED)
        fail_to_read(path);
    close(file);
    return input;
}

Input open_input(const char *path) {
    return open_input_start(path, SIZE_MAX);
}

bool begins_with(const Input *input, const char *start) {
    return input->size >= strlen(start) && memcmp(input->data, start, strlen(start)) == 0;
}

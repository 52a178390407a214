/* Takes any bytes as a .npy file, as the header of one, and as a CSV file. */
#include "cli/files/formats.h"
#include "cli/memory.h"
#include "tests/fuzz/command/stand_in.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads every element. */
static void touch(ew_value array) {
    if (array.place == EW_HOST)
        copy_array(&array, allocate(array_bytes(&array)));
}

/* Gives the text a right magic string and length, which the fuzzer would take long to find. */
static ew_value read_as_npy_header(const Input *text) {
    enum { START = 10, DATA = 256 };
    char *file = allocate(START + text->size + DATA);
    memcpy(file, "\x93NUMPY\x01", 8);
    file[8] = (char)text->size;
    file[9] = (char)(text->size >> 8);
    memcpy(file + START, text->data, text->size);
    return read_npy(&(Input){.name = "", .data = file, .size = START + text->size + DATA});
}

static ew_value read_columns(const Input *input) {
    NamedArray parts[] = {{.name = "x"}, {.name = "2"}};
    read_csv_columns(input, parts, COUNT(parts));
    touch(parts[0].array);
    return parts[1].array;
}

static void try_reader(ReadWhole *read, const Input *input) {
    if (setjmp(command_exit) == 0)
        touch(read(input));
    free_command_memory();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ReadWhole *const readers[] = {read_npy, read_as_npy_header, read_csv, read_columns};
    for (int i = 0; i < COUNT(readers); i++)
        try_reader(readers[i], &(Input){.name = "", .data = (const char *)data, .size = size});
    return 0;
}

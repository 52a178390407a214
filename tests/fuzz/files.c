/* A libFuzzer target for the .npy and CSV readers. The command never frees and ends at its first
 * failure; here a failure jumps back, and each run's memory is freed. */
#include "cli/files/formats.h"
#include "cli/memory.h"
#include "cli/report.h"

#include <csv.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int __real_csv_init(struct csv_parser *parser, unsigned char options);
int __wrap_csv_init(struct csv_parser *parser, unsigned char options);

static jmp_buf escape;
static void *blocks[1 << 20];
static int block_count;

void fail(const char *format, ...) {
    (void)format;
    longjmp(escape, 1);
}

void note(const char *format, ...) {
    (void)format;
}

void show_progress(const char *task, double fraction) {
    (void)task;
    (void)fraction;
}

void write_output(Output *output, const void *data, size_t size) {
    (void)output;
    (void)data;
    (void)size;
}

void *allocate(size_t bytes) {
    void *memory = block_count < COUNT(blocks) ? calloc(1, bytes ? bytes : 1) : NULL;
    if (!memory)
        abort();
    return blocks[block_count++] = memory;
}

/* Leaves a short list no spare room, so that the sanitizer sees each overrun. */
void *enlarge(void *items, size_t *capacity, size_t count, size_t item_size) {
    
    count *= count < 64 ? 1 : 2;
    void *larger = allocate(count * item_size);
    if (items)
        memcpy(larger, items, *capacity * item_size);
    *capacity = count;
    return larger;
}

static void *cell_buffer(void *old, size_t size) {
    static char buffer[1 << 20];
    (void)old;
    return size <= sizeof buffer ? buffer : NULL;
}

static void keep(void *memory) {
    (void)memory;
}

/* A failure jumps past csv_free, so the parser must own no memory. */
int __wrap_csv_init(struct csv_parser *parser, unsigned char options) {
    int status = __real_csv_init(parser, options);
    csv_set_realloc_func(parser, cell_buffer);
    csv_set_free_func(parser, keep);
    return status;
}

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
    if (setjmp(escape) == 0)
        touch(read(input));
    while (block_count)
        free(blocks[--block_count]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ReadWhole *const readers[] = {read_npy, read_as_npy_header, read_csv, read_columns};
    for (int i = 0; i < COUNT(readers); i++)
        try_reader(readers[i], &(Input){.name = "", .data = (const char *)data, .size = size});
    return 0;
}

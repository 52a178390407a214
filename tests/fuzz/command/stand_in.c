/* The command's memory and reports, under a fuzzer. */
#include "tests/fuzz/command/stand_in.h"

#include "cli/memory.h"
#include "cli/report.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

int __real_csv_init(struct csv_parser *parser, unsigned char options);
int __wrap_csv_init(struct csv_parser *parser, unsigned char options);

jmp_buf command_exit;

static void *blocks[1 << 20];
static int block_count;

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

void free_command_memory(void) {
    while (block_count)
        free(blocks[--block_count]);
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

void succeed(void) {
    longjmp(command_exit, 1);
}

void fail(const char *format, ...) {
    (void)format;
    succeed();
}

void fail_usage(const char *format, ...) {
    (void)format;
    succeed();
}

void check(ew_status status) {
    if (status != EW_OK)
        succeed();
}

void note(const char *format, ...) {
    (void)format;
}

const char *coloured(FILE *stream, const char *code, const char *text) {
    (void)stream, (void)code;
    return text;
}

void show_progress(const char *task, double fraction) {
    (void)task, (void)fraction;
}

void clear_progress(void) {}

double seconds_now(void) {
    return 0;
}

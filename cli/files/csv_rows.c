/* Splits CSV text into rows of cells, through libcsv. */
#include "cli/files/csv_rows.h"

#include "cli/memory.h"
#include "cli/report.h"

#include <csv.h>
#include <iconv.h>
#include <string.h>
#include <sys/param.h>

enum { CHUNK_BYTES = 16 << 10, MOST_CELLS = 1 << 28 };

typedef struct {
    const char *file_name;
    char delimiter;
    RowVisitor *visit;
    void *context;
    bool stopped, after_return;
    Row row;
    bool filled; /* whether any cell of the row is */
    char *text;  /* the row's cells, each ended by NUL */
    size_t *starts;
    size_t text_size, text_capacity, starts_capacity, cells_capacity;
} Splitter;

static Input from_utf16(Input input) {
    size_t capacity = 2 * input.size, room = capacity;
    char *from = (char *)input.data, *text = allocate(capacity), *to = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &input.size, &to, &room);
        iconv_close(converter);
    }
    if (input.size)
        fail("cannot read %s as UTF-16; save it as UTF-8", input.name);
    input.data = text;
    input.size = capacity - room;
    return input;
}

Input decode_text(const Input *input) {
    static const char utf8_mark[] = "\xef\xbb\xbf";
    Input text = begins_with(input, "\xff\xfe") || begins_with(input, "\xfe\xff")
                     ? from_utf16(*input)
                     : *input;
    if (begins_with(&text, utf8_mark)) {
        text.data += strlen(utf8_mark);
        text.size -= strlen(utf8_mark);
    }
    if (memchr(text.data, 0, text.size))
        fail("%s has NUL bytes, so it is not text; save it as CSV in UTF-8", text.name);
    return text;
}

/* `cell` is NULL if it is empty and has no quotes. */
static void on_cell(void *cell, size_t length, void *context) {
    Splitter *splitter = context;
    if (!cell && splitter->delimiter == ' ')
        return;
    size_t index = (size_t)splitter->row.count++, start = splitter->text_size;
    if (index == MOST_CELLS)
        fail("%s: row %zu has too many cells", splitter->file_name, splitter->row.number);
    splitter->text_size += length + 1;
    splitter->text = reserve(splitter->text, &splitter->text_capacity, splitter->text_size, 1);
    splitter->starts =
        reserve(splitter->starts, &splitter->starts_capacity, index + 1, sizeof(size_t));
    splitter->starts[index] = start;
    *(char *)mempcpy(splitter->text + start, cell ? cell : "", length) = '\0';
    /* A lone "" is how a file of one column spells an empty cell. */
    splitter->filled = length || (index == 0 && cell) || (splitter->filled && start > index);
}

static void on_row_end(int end, void *context) {
    Splitter *splitter = context;
    Row *row = &splitter->row;
    bool second_half = end == '\n' && splitter->after_return && row->count == 0;
    splitter->after_return = end == '\r';
    if (splitter->filled && !splitter->stopped) {
        row->cells =
            reserve(row->cells, &splitter->cells_capacity, (size_t)row->count, sizeof(char *));
        for (int i = 0; i < row->count; i++)
            row->cells[i] = splitter->text + splitter->starts[i];
        splitter->stopped = !splitter->visit(splitter->context, row);
    }
    row->number += !second_half;
    row->count = 0;
    splitter->text_size = 0;
    splitter->filled = false;
}

bool visit_rows(const Input *text, char delimiter, RowVisitor *visit, void *context,
                size_t *count) {
    Splitter splitter = {text->name, delimiter, visit, context, .row.number = 1};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_blk_size(&parser, CHUNK_BYTES);
    for (size_t at = 0; at < text->size && !splitter.stopped; at += CHUNK_BYTES) {
        size_t size = MIN(CHUNK_BYTES, text->size - at);
        splitter.row.bytes_read = at + size;
        if (csv_parse(&parser, text->data + at, size, on_cell, on_row_end, &splitter) != size)
            fail("cannot read %s: %s", text->name, csv_strerror(csv_error(&parser)));
    }
    /* Strict only here: an inch mark inside a cell is harmless, and an open quote is not. */
    csv_set_opts(&parser, (unsigned char)(csv_get_opts(&parser) | CSV_STRICT | CSV_STRICT_FINI));
    bool closed = splitter.stopped || csv_fini(&parser, on_cell, on_row_end, &splitter) == 0;
    csv_free(&parser);
    *count = splitter.row.number - 1;
    return closed;
}

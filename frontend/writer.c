/* The indenting writer. */
#include "frontend/writer.h"

#include <string.h>

enum { INDENT = 4, LINE_WIDTH = 100 };

static char *extend(ew_writer *writer, size_t length) {
    if (writer->length + length >= writer->capacity) {
        size_t capacity = 2 * (writer->length + length) + 64;
        char *larger = ew_allocate(writer->unit, capacity);
        writer->text = memcpy(larger, ew_text(writer), writer->length);
        writer->capacity = capacity;
    }
    writer->length += length;
    return writer->text + writer->length - length;
}

static void put_spaces(ew_writer *writer, size_t count) {
    memset(extend(writer, count), ' ', count);
}

static size_t column(const ew_writer *writer) {
    size_t start = writer->length;
    while (start && writer->text[start - 1] != '\n')
        start--;
    return writer->length - start;
}

void ew_put_bytes(ew_writer *writer, const char *text, size_t length) {
    while (length) {
        const char *newline = memchr(text, '\n', length);
        size_t piece = newline ? (size_t)(newline - text) + 1 : length;
        if (*text != '\n' && (!writer->length || writer->text[writer->length - 1] == '\n'))
            put_spaces(writer, (size_t)writer->depth * INDENT);
        memcpy(extend(writer, piece), text, piece);
        text += piece;
        length -= piece;
    }
}

void ew_put(ew_writer *writer, const char *text) {
    ew_put_bytes(writer, text, strlen(text));
}

#define PUT_FORMATTED(writer, format)                                                              \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        ew_put(writer, ew_vformat((writer)->unit, format, arguments));                             \
        va_end(arguments);                                                                         \
    } while (0)

void ew_print(ew_writer *writer, const char *format, ...) {
    PUT_FORMATTED(writer, format);
}

void ew_line(ew_writer *writer, const char *format, ...) {
    PUT_FORMATTED(writer, format);
    ew_put(writer, "\n");
}

void ew_open(ew_writer *writer, const char *format, ...) {
    PUT_FORMATTED(writer, format);
    ew_put(writer, column(writer) ? " {\n" : "{\n");
    writer->depth++;
}

void ew_else(ew_writer *writer) {
    writer->depth--;
    ew_open(writer, "} else");
}

void ew_close(ew_writer *writer) {
    writer->depth--;
    ew_put(writer, "}\n");
}

void ew_put_call(ew_writer *writer, const char *head, ew_strings items, const char *tail) {
    ew_print(writer, "%s(", head);
    size_t margin = (size_t)writer->depth * INDENT, hang = column(writer) - margin;
    if (margin + hang > LINE_WIDTH / 2)
        hang = INDENT;
    for (int i = 0; i < items.count; i++) {
        if (i && column(writer) + strlen(items.items[i]) + strlen(", ) {") > LINE_WIDTH)
            ew_print(writer, ",\n%*s", (int)hang, "");
        else if (i)
            ew_put(writer, ", ");
        ew_put(writer, items.items[i]);
    }
    ew_print(writer, ")%s", tail);
}

void ew_put_comment(ew_writer *writer, const char *words) {
    ew_put(writer, "/*");
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        ew_put(writer, column(writer) + length + strlen("  */") > LINE_WIDTH ? "\n * " : " ");
        ew_put_bytes(writer, words, length);
    }
    ew_put(writer, " */\n");
}

const char *ew_text(const ew_writer *writer) {
    return writer->text ? writer->text : "";
}

const char *ew_join(ew_unit *unit, ew_strings items, const char *separator) {
    ew_writer writer = {.unit = unit};
    for (int i = 0; i < items.count; i++) {
        ew_put(&writer, i ? separator : "");
        ew_put(&writer, items.items[i]);
    }
    return ew_text(&writer);
}

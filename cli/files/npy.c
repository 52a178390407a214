/* NumPy's .npy format: a magic string, a header that is a Python dict, and the data. */
#include "cli/files/formats.h"

#include "cli/memory.h"
#include "cli/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

enum { MAGIC_SIZE = sizeof MAGIC - 1, LENGTH_AT = MAGIC_SIZE + 2, DATA_ALIGNMENT = 64 };

typedef struct {
    const char *file_name;
    const char *at;
    ew_value array;
    bool swapped, fortran_order;
} Header;

static _Noreturn void fail_header(const Header *header) {
    fail("%s: the .npy header is damaged at '%s'", header->file_name, printable(header->at));
}

static bool accept(Header *header, const char *token) {
    while (isspace((unsigned char)*header->at))
        header->at++;
    bool found = starts_with(header->at, token);
    if (found)
        header->at += strlen(token);
    return found;
}

static void expect(Header *header, const char *token) {
    if (!accept(header, token))
        fail_header(header);
}

/* Passes the comma after an item, which the last one may lack. */
static void end_item(Header *header, char closer) {
    if (!accept(header, ",") && *header->at != closer)
        fail_header(header);
}

static const char *parse_string(Header *header) {
    accept(header, "u"); /* Python 2 */
    const char *start = header->at;
    const char *end = *start == '\'' || *start == '"' ? strchr(start + 1, *start) : NULL;
    if (!end)
        fail_header(header);
    header->at = end + 1;
    return copy_text(start + 1, (size_t)(end - start - 1));
}

/* Such as "f4". */
static const char *type_code(ew_dtype dtype) {
    return format_text("%c%zu", ew_dtype_kind(dtype), ew_dtype_size(dtype));
}

static const char *foreign_contents(char kind) {
    if (kind == 'O')
        return "Python objects";
    if (kind == 'U' || kind == 'S' || kind == 'a')
        return "strings";
    if (kind == 'M' || kind == 'm')
        return "dates or durations";
    return kind == 'V' ? "records or raw bytes" : "an unsupported dtype";
}

static void parse_dtype(Header *header) {
    if (accept(header, "["))
        fail("%s holds records; save each field as an array of its own", header->file_name);
    const char *description = parse_string(header);
    const char *code = description + (*description && strchr("<>|=", *description));
    header->swapped = *description == (NATIVE_ORDER == '<' ? '>' : '<');
    for (ew_dtype dtype = EW_BOOL; dtype <= EW_C128; dtype++)
        if (dtype != EW_BF16 && strcmp(code, type_code(dtype)) == 0) {
            header->array.dtype = dtype;
            return;
        }
    fail(
        "%s holds %s ('%s'); ewise reads bool, integer, float and complex arrays of standard sizes",
        header->file_name, foreign_contents(*code), printable(description));
}

static void parse_order(Header *header) {
    header->fortran_order = accept(header, "True");
    if (!header->fortran_order)
        expect(header, "False");
}

static void parse_shape(Header *header) {
    ew_value *array = &header->array;
    expect(header, "(");
    for (array->rank = 0; !accept(header, ")"); array->rank++) {
        if (array->rank == EW_MAX_RANK)
            fail("%s has more than %d dimensions", header->file_name, EW_MAX_RANK);
        char *end;
        errno = 0;
        array->shape[array->rank] = strtoll(header->at, &end, 10);
        if (!isdigit((unsigned char)*header->at) || errno)
            fail_header(header);
        header->at = end + (*end == 'L'); /* Python 2 */
        end_item(header, ')');
    }
}

static void parse_header(Header *header) {
    static const struct {
        const char *key;
        void (*parse)(Header *);
    } fields[] = {{"descr", parse_dtype}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    bool seen[COUNT(fields)] = {false};
    expect(header, "{");
    while (!accept(header, "}")) {
        const char *key = parse_string(header);
        int field = 0;
        while (field < COUNT(fields) && strcmp(key, fields[field].key) != 0)
            field++;
        if (field == COUNT(fields))
            fail("%s: the .npy header has an unknown key '%s'", header->file_name, printable(key));
        expect(header, ":");
        fields[field].parse(header);
        seen[field] = true;
        end_item(header, '}');
    }
    for (int field = 0; field < COUNT(fields); field++)
        if (!seen[field])
            fail("%s: the .npy header lacks '%s'", header->file_name, fields[field].key);
}

static void require_size(const Input *input, size_t size) {
    if (input->size < size)
        fail("%s is cut short: it has %zu bytes and needs %zu", input->name, input->size, size);
}

/* Returns where the data start. */
static size_t read_header(const Input *input, Header *header) {
    if (!begins_with(input, MAGIC))
        fail("%s is %s", input->name, input->size ? "not a .npy file" : "empty");
    require_size(input, LENGTH_AT);
    const unsigned char *bytes = (const unsigned char *)input->data;
    int version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        fail("%s is .npy version %d; ewise reads versions 1 to 3", input->name, version);
    size_t start = LENGTH_AT + (version == 1 ? 2 : 4), length = 0;
    require_size(input, start);
    for (size_t i = start; i > LENGTH_AT; i--)
        length = length << 8 | bytes[i - 1];
    require_size(input, start + length);
    *header = (Header){.file_name = input->name, .at = copy_text(input->data + start, length)};
    parse_header(header);
    return start + length;
}

static const char *swap_bytes(const char *data, size_t bytes, size_t unit) {
    char *swapped = allocate(bytes);
    for (size_t i = 0; i < bytes; i++)
        swapped[i] = data[i ^ (unit - 1)];
    return swapped;
}

ew_value read_npy(const Input *input) {
    Header header;
    size_t start = read_header(input, &header), bytes = array_bytes(&header.array);
    require_size(input, start + bytes);

    const char *data = input->data + start;
    size_t unit = ew_dtype_size(real_dtype(header.array.dtype));
    if (header.swapped)
        data = swap_bytes(data, bytes, unit);
    else if ((uintptr_t)data % unit)
        data = memcpy(allocate(bytes), data, bytes);

    ew_value array = dense_like(&header.array, (void *)data);
    array.read_only = true;
    for (int axis = 0; header.fortran_order && axis < array.rank; axis++)
        array.strides[axis] = axis ? array.strides[axis - 1] * array.shape[axis - 1] : 1;
    return array;
}

const char *refuse_npy(const NamedArray *arrays, int count) {
    for (int i = 0; i < count; i++)
        if (arrays[i].array.dtype == EW_BF16)
            return format_text("'%s' is bf16, which NumPy's files lack; f32(...) keeps every value",
                               arrays[i].name);
    return NULL;
}

Bytes npy_header(const ew_value *array) {
    const char *text =
        format_text("{'descr': '%c%s', 'fortran_order': False, 'shape': (%s%s), }",
                    ew_dtype_size(array->dtype) == 1 ? '|' : NATIVE_ORDER, type_code(array->dtype),
                    shape_text(array), array->rank == 1 ? "," : "");
    const int start = LENGTH_AT + 2;
    int length = ((start + (int)strlen(text)) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - start;
    return (Bytes){
        format_text(MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 255, length >> 8, length - 1, text),
        (size_t)(start + length)};
}

void write_npy(Output *output, const NamedArray *arrays, int count) {
    (void)count;
    Bytes header = npy_header(&arrays->array);
    write_output(output, header.data, header.size);
    write_output(output, arrays->array.data, array_bytes(&arrays->array));
}

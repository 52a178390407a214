/* The file formats, chosen by extension. */
#ifndef CLI_FORMATS_H
#define CLI_FORMATS_H

#include "cli/array.h"
#include "cli/files/input.h"
#include "cli/files/output.h"

typedef struct {
    const char *data;
    size_t size;
} Bytes;

/* Reads the file as one array. */
typedef ew_value ReadWhole(const Input *input);
/* Fills in those of `parts` whose names the file has. Returns a list of all that it has. */
typedef const char *ReadParts(const Input *input, NamedArray *parts, int count);
/* Says why the format cannot hold arrays of these dtypes and shapes, or else returns NULL. */
typedef const char *Refuse(const NamedArray *arrays, int count);
/* The arrays are dense. */
typedef void Write(Output *output, const NamedArray *arrays, int count);

typedef struct {
    const char *extension;
    ReadWhole *read;
    ReadParts *read_parts; /* NULL if a file holds just one array */
    Refuse *refuse;
    Write *write;
    /* Where the data follow a header as they lie in memory, gives that header. */
    Bytes (*header)(const ew_value *array);
} Format;

/* NULL if the extension is unknown. */
const Format *format_of(const char *path);
const char *known_extensions(void);

ReadWhole read_npy, read_npz, read_csv, read_image;
ReadParts read_npz_parts, read_csv_columns;
Refuse refuse_npy, refuse_csv, refuse_png, refuse_jpeg;
Write write_npy, write_npz, write_csv, write_png, write_jpeg;
Bytes npy_header(const ew_value *array);

#endif

/* The file formats, chosen by extension. */
#include "cli/files/formats.h"

#include "cli/memory.h"
#include "cli/text.h"

static const Format formats[] = {
    {".npy", read_npy, NULL, refuse_npy, write_npy, npy_header},
    {".npz", read_npz, read_npz_parts, refuse_npy, write_npz, NULL},
    {".csv", read_csv, read_csv_columns, refuse_csv, write_csv, NULL},
    {".tsv", read_csv, read_csv_columns, refuse_csv, write_csv, NULL},
    {".png", read_image, NULL, refuse_png, write_png, NULL},
    {".jpg", read_image, NULL, refuse_jpeg, write_jpeg, NULL},
    {".jpeg", read_image, NULL, refuse_jpeg, write_jpeg, NULL},
};

const Format *format_of(const char *path) {
    for (int i = 0; i < COUNT(formats); i++)
        if (has_extension(path, formats[i].extension))
            return &formats[i];
    return NULL;
}

const char *known_extensions(void) {
    const char *extensions[COUNT(formats)];
    for (int i = 0; i < COUNT(formats); i++)
        extensions[i] = formats[i].extension;
    return listed(extensions, COUNT(formats));
}

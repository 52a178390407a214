/* The file formats, chosen by extension. */
#include "cli/files/formats.h"

#include "cli/memory.h"
#include "cli/text.h"

static const Format formats[] = {
    {".npy", read_npy, NULL, refuse_npy, write_npy, write_npy_header},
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

/* NumPy's .npz format: a zip archive of .npy files. */
#include "cli/files/formats.h"

#include "cli/files/labels.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zip.h>

/* Some versions of libzip misplace the data of a single read past 4 GiB. */
enum { READ_BYTES = 16 << 20 };

typedef struct {
    const char *name;
    zip_t *zip;
    const char **keys;    /* of the arrays */
    zip_uint64_t *places; /* of their entries */
    int count;
} Archive;

static Archive open_archive(const Input *input) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(input->data, input->size, 0, &error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!zip)
        fail("%s is not a whole .npz file: %s", input->name, zip_error_strerror(&error));
    zip_uint64_t entries = (zip_uint64_t)zip_get_num_entries(zip, 0);
    Archive archive = {input->name, zip, NEW(const char *, entries), NEW(zip_uint64_t, entries), 0};
    for (zip_uint64_t place = 0; place < entries; place++) {
        const char *name = zip_get_name(zip, place, 0);
        if (name && has_extension(name, ".npy")) {
            archive.keys[archive.count] = copy_text(name, strlen(name) - strlen(".npy"));
            archive.places[archive.count++] = place;
        }
    }
    return archive;
}

static ew_value read_entry(const Archive *archive, int index) {
    const char *name = format_text("%s:%s", archive->name, printable(archive->keys[index]));
    zip_stat_t status;
    zip_file_t *file = zip_fopen_index(archive->zip, archive->places[index], 0);
    if (!file || zip_stat_index(archive->zip, archive->places[index], 0, &status) != 0)
        fail("cannot read %s: %s", name, zip_strerror(archive->zip));
    char *data = allocate(status.size), extra;
    size_t size = 0;
    zip_int64_t count;
    while ((count = zip_fread(file, data + size, MIN(status.size - size, READ_BYTES))) > 0) {
        size += (size_t)count;
        show_progress("reading", (double)size / (double)status.size);
    }
    /* Reading on to the end of the entry is what checks its CRC. */
    if (count < 0 || zip_fread(file, &extra, 1) != 0)
        fail("%s is damaged: %s", name, zip_file_strerror(file));
    zip_fclose(file);
    return read_npy(&(Input){.name = name, .data = data, .size = size});
}

ew_value read_npz(const Input *input) {
    Archive archive = open_archive(input);
    if (archive.count != 1)
        fail("%s has %d arrays (%s); pick one as %s:NAME, or bind them by name with -i",
             input->name, archive.count, listed(archive.keys, archive.count), input->name);
    return read_entry(&archive, 0);
}

const char *read_npz_parts(const Input *input, NamedArray *parts, int count) {
    Archive archive = open_archive(input);
    for (int i = 0; i < count; i++) {
        int index = find_label(parts[i].name, archive.keys, archive.count);
        if (index == SEVERAL_LABELS)
            fail("%s has several arrays that '%s' could mean", input->name, parts[i].name);
        if (index != NO_LABEL)
            parts[i].array = read_entry(&archive, index);
    }
    return listed(archive.keys, archive.count);
}

static bool add_entry(zip_t *zip, const NamedArray *named) {
    Bytes header = npy_header(&named->array);
    zip_buffer_fragment_t pieces[] = {{(zip_uint8_t *)header.data, header.size},
                                      {named->array.data, array_bytes(&named->array)}};
    zip_source_t *source = zip_source_buffer_fragment(zip, pieces, pieces[1].length ? 2 : 1, 0);
    zip_int64_t place =
        zip_file_add(zip, format_text("%s.npy", named->name), source, ZIP_FL_ENC_UTF_8);
    return place >= 0 && zip_set_file_compression(zip, (zip_uint64_t)place, ZIP_CM_STORE, 0) == 0;
}

/* The archive is built in memory: given a path, libzip makes a temporary file of its own, which
 * a signal would leave behind. */
void write_npz(Output *output, const NamedArray *arrays, int count) {
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    if (!zip)
        fail("cannot write %s: out of memory", output->name);
    zip_source_keep(memory);
    bool added = true;
    for (int i = 0; added && i < count; i++)
        added = add_entry(zip, &arrays[i]);
    if (!added || zip_close(zip) != 0)
        fail("cannot write %s: %s", output->name, zip_strerror(zip));

    char block[1 << 16];
    zip_int64_t size = zip_source_open(memory);
    while (size >= 0 && (size = zip_source_read(memory, block, sizeof block)) > 0)
        write_output(output, block, (size_t)size);
    if (size < 0)
        fail("cannot write %s: %s", output->name, zip_error_strerror(zip_source_error(memory)));
    zip_source_free(memory);
}

/* JPEG files, through libjpeg. */
#include "cli/files/image.h"

#include "cli/memory.h"
#include "cli/text.h"

#include <jpeglib.h>

#include <jerror.h>
#include <string.h>

enum { QUALITY = 95, EXIF_MARKER = JPEG_APP0 + 1, ORIENTATION_TAG = 0x112, UPRIGHT = 1 };

static void on_error(j_common_ptr codec) {
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    fail("%s: %s", (const char *)codec->client_data, message);
}

/* libjpeg only warns of missing or damaged data, and makes pixels up in their place. */
static void on_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_NOT_SEQUENTIAL)
        on_error(codec);
}

static struct jpeg_error_mgr *error_handlers(void) {
    struct jpeg_error_mgr *handlers = jpeg_std_error(NEW(struct jpeg_error_mgr, 1));
    handlers->error_exit = on_error;
    handlers->emit_message = on_message;
    return handlers;
}

/* An unsigned number in the byte order of a TIFF block, or 0 past its end. */
static size_t tiff_number(const uint8_t *tiff, size_t size, size_t at, size_t bytes) {
    size_t number = 0;
    for (size_t i = 0; at + bytes <= size && i < bytes; i++)
        number = number << 8 | tiff[at + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    return number;
}

static size_t exif_orientation(const struct jpeg_marker_struct *marker) {
    static const char signature[6] = "Exif";
    while (marker && (marker->data_length < sizeof signature ||
                      memcmp(marker->data, signature, sizeof signature) != 0))
        marker = marker->next;
    if (!marker)
        return UPRIGHT;
    const uint8_t *tiff = marker->data + sizeof signature;
    size_t size = marker->data_length - sizeof signature, directory = tiff_number(tiff, size, 4, 4);
    for (size_t i = 0; i < tiff_number(tiff, size, directory, 2); i++) {
        size_t entry = directory + 2 + 12 * i;
        if (tiff_number(tiff, size, entry, 2) == ORIENTATION_TAG)
            return tiff_number(tiff, size, entry + 8, 2);
    }
    return UPRIGHT;
}

static void flip(ew_value *image, int axis) {
    image->data = (uint8_t *)image->data + (image->shape[axis] - 1) * image->strides[axis];
    image->strides[axis] = -image->strides[axis];
}

/* Cameras store a photo as the sensor lay, with a note on how to turn it. */
static ew_value upright(ew_value stored, size_t orientation) {
    if (orientation <= UPRIGHT || orientation > 8)
        return stored;
    ew_value view = stored;
    for (int axis = 0; orientation > 4 && axis < 2; axis++) {
        view.shape[axis] = stored.shape[1 - axis];
        view.strides[axis] = stored.strides[1 - axis];
    }
    if (orientation % 4 >= 2)
        flip(&view, 1);
    if ((orientation - 1) % 4 >= 2)
        flip(&view, 0);
    return copy_array(&view, allocate(array_bytes(&view)));
}

ew_value read_jpeg(const Input *input) {
    struct jpeg_decompress_struct codec = {
        .err = error_handlers(), .client_data = format_text("cannot read %s", input->name)};
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, (const unsigned char *)input->data, input->size);
    jpeg_save_markers(&codec, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(&codec, TRUE);
    if (codec.out_color_space == JCS_CMYK)
        fail("%s is a CMYK image; save it as RGB", input->name);
    size_t orientation = exif_orientation(codec.marker_list);

    jpeg_start_decompress(&codec);
    ew_value image =
        new_image(EW_U8, codec.output_height, codec.output_width, codec.output_components);
    unsigned char **rows = image_rows(&image);
    while (codec.output_scanline < codec.output_height)
        jpeg_read_scanlines(&codec, rows + codec.output_scanline, 1);
    jpeg_destroy_decompress(&codec);
    return upright(image, orientation);
}

void write_jpeg(Output *output, const NamedArray *arrays, int count) {
    (void)count;
    const ew_value *image = &arrays->array;
    if (image->shape[0] > JPEG_MAX_DIMENSION || image->shape[1] > JPEG_MAX_DIMENSION)
        fail("cannot write %s: a JPEG has at most %ld pixels a side", output->name,
             JPEG_MAX_DIMENSION);
    struct jpeg_compress_struct codec = {
        .err = error_handlers(), .client_data = format_text("cannot write %s", output->name)};
    jpeg_create_compress(&codec);
    jpeg_stdio_dest(&codec, output->stream);
    codec.image_height = (JDIMENSION)image->shape[0];
    codec.image_width = (JDIMENSION)image->shape[1];
    codec.input_components = channel_count(image);
    codec.in_color_space = codec.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, QUALITY, TRUE);
    jpeg_start_compress(&codec, TRUE);
    jpeg_write_scanlines(&codec, image_rows(image), codec.image_height);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
}

/* What the image formats share. */
#include "cli/files/image.h"

#include "cli/memory.h"
#include "cli/text.h"

ew_value new_image(ew_dtype dtype, int64_t height, int64_t width, int channels) {
    ew_value image =
        ew_array(EW_HOST, NULL, dtype, channels == 1 ? 2 : 3, (int64_t[]){height, width, channels});
    image.data = allocate(array_bytes(&image));
    return image;
}

int channel_count(const ew_value *image) {
    return image->rank == 2 ? 1 : (int)image->shape[2];
}

unsigned char **image_rows(const ew_value *image) {
    unsigned char **rows = NEW(unsigned char *, image->shape[0]);
    size_t row_bytes = array_bytes(image) / (size_t)image->shape[0];
    for (size_t row = 0; row < (size_t)image->shape[0]; row++)
        rows[row] = (unsigned char *)image->data + row * row_bytes;
    return rows;
}

/* Downloaded pictures often carry the wrong extension, so the contents decide. */
ew_value read_image(const Input *input) {
    if (begins_with(input, "\x89PNG"))
        return read_png(input);
    if (begins_with(input, "\xff\xd8"))
        return read_jpeg(input);
    fail("%s is neither a PNG nor a JPEG file", input->name);
}

static const char *refuse_image(const NamedArray *named, bool dtype_fits, bool channels_fit,
                                const char *rule) {
    const ew_value *array = &named->array;
    bool shape_fits =
        (array->rank == 2 || (array->rank == 3 && channels_fit)) && array_bytes(array);
    if (shape_fits && dtype_fits)
        return NULL;
    return format_text("'%s' is %s, and %s%s", named->name, type_text(array), rule,
                       shape_fits ? "; u8(...) casts it" : "");
}

const char *refuse_png(const NamedArray *arrays, int count) {
    (void)count;
    ew_dtype dtype = arrays->array.dtype;
    return refuse_image(arrays, dtype == EW_U8 || dtype == EW_U16 || dtype == EW_BOOL,
                        arrays->array.shape[2] <= 4,
                        "a PNG holds u8, u16 or bool of shape [h, w], or [h, w, c] with c up to 4");
}

const char *refuse_jpeg(const NamedArray *arrays, int count) {
    (void)count;
    int64_t channels = arrays->array.shape[2];
    return refuse_image(arrays, arrays->array.dtype == EW_U8, channels == 1 || channels == 3,
                        "a JPEG holds u8 of shape [h, w] or [h, w, 3]");
}

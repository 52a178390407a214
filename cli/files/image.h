/* What the image formats share. */
#ifndef CLI_IMAGE_H
#define CLI_IMAGE_H

#include "cli/files/formats.h"

ReadWhole read_png, read_jpeg;

/* A zeroed array of shape [h, w] for one channel, and else [h, w, c]. */
ew_value new_image(ew_dtype dtype, int64_t height, int64_t width, int channels);
int channel_count(const ew_value *image);
/* Where each row of a dense image starts. */
unsigned char **image_rows(const ew_value *image);

#endif

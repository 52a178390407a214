/* The part of DLPack's binary interface, major version 1, that a consumer reads. */
#ifndef EW_PYTHON_DLPACK_H
#define EW_PYTHON_DLPACK_H

#include <stdint.h>

enum { DL_MAJOR_VERSION = 1 };
enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_COPIED = 2 };

/* A capsule named "dltensor" points to a structure that begins with one of these. */
typedef struct {
    char *data;
    int32_t device_type, ordinal;
    int32_t rank;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL if dense */
    uint64_t byte_offset;
} dl_tensor;

/* In a capsule named "dltensor_versioned". */
typedef struct {
    uint32_t major, minor;
    void *owner, *deleter;
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned_tensor;

/* In a capsule named "dlpack_exchange_api". The functions return 0, or set an exception. */
typedef struct {
    uint32_t major, minor;
    void *previous, *allocate, *export_owned, *import_owned;
    int (*describe)(void *object, dl_tensor *tensor);
    int (*current_stream)(int32_t device_type, int32_t ordinal, void **stream);
} dl_exchange;

#endif

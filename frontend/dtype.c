/* The dtypes: their names and sizes, which casts are safe, and promotion. */
#include "frontend/ops.h"

#include <string.h>

static const struct {
    const char *name, *long_name;
    char kind;
    int size;
    int digits; /* of binary precision */
} dtypes[] = {
    [EW_BOOL] = {"bool", "bool_", 'b', 1, 1},        [EW_I8] = {"i8", "int8", 'i', 1, 7},
    [EW_I16] = {"i16", "int16", 'i', 2, 15},         [EW_I32] = {"i32", "int32", 'i', 4, 31},
    [EW_I64] = {"i64", "int64", 'i', 8, 63},         [EW_U8] = {"u8", "uint8", 'u', 1, 8},
    [EW_U16] = {"u16", "uint16", 'u', 2, 16},        [EW_U32] = {"u32", "uint32", 'u', 4, 32},
    [EW_U64] = {"u64", "uint64", 'u', 8, 64},        [EW_F16] = {"f16", "float16", 'f', 2, 11},
    [EW_BF16] = {"bf16", "bfloat16", 'f', 2, 8},     [EW_F32] = {"f32", "float32", 'f', 4, 24},
    [EW_F64] = {"f64", "float64", 'f', 8, 53},       [EW_C64] = {"c64", "complex64", 'c', 8, 24},
    [EW_C128] = {"c128", "complex128", 'c', 16, 53},
};

static bool is_dtype(ew_dtype dtype) {
    return (unsigned)dtype < (unsigned)EW_COUNT(dtypes);
}

const char *ew_dtype_name(ew_dtype dtype) {
    return is_dtype(dtype) ? dtypes[dtype].name : "?";
}

size_t ew_dtype_size(ew_dtype dtype) {
    return is_dtype(dtype) ? (size_t)dtypes[dtype].size : 0;
}

char ew_dtype_kind(ew_dtype dtype) {
    return (char)(is_dtype(dtype) ? dtypes[dtype].kind : '?');
}

bool ew_has_kind(ew_dtype dtype, const char *kinds) {
    return strchr(kinds, ew_dtype_kind(dtype)) != NULL;
}

bool ew_is_half(ew_dtype dtype) {
    return dtype == EW_F16 || dtype == EW_BF16;
}

ew_dtype ew_part_dtype(ew_dtype dtype) {
    return dtype == EW_C64 ? EW_F32 : dtype == EW_C128 ? EW_F64 : dtype;
}

bool ew_find_dtype(const char *name, ew_dtype *dtype) {
    for (int i = 0; i < EW_COUNT(dtypes); i++) {
        if (strcmp(name, dtypes[i].name) == 0 || strcmp(name, dtypes[i].long_name) == 0) {
            *dtype = (ew_dtype)i;
            return true;
        }
    }
    return false;
}

static bool keeps_kind(ew_dtype from, ew_dtype to) {
    static const char order[] = "buifc";
    return strchr(order, dtypes[from].kind) <= strchr(order, dtypes[to].kind);
}

/* NumPy counts every integer as safe in f64. Each half has values that the other lacks. */
static bool is_safe(ew_dtype from, ew_dtype to) {
    if (from == to)
        return true;
    if (!keeps_kind(from, to) || (ew_is_half(from) && ew_is_half(to)))
        return false;
    return dtypes[from].digits <= dtypes[to].digits || ew_part_dtype(to) == EW_F64;
}

bool ew_can_cast(ew_dtype from, ew_dtype to, ew_casting casting) {
    if (!is_dtype(from) || !is_dtype(to))
        return false;
    switch (casting) {
    case EW_CAST_NO:
        return from == to;
    case EW_CAST_SAFE:
        return is_safe(from, to);
    case EW_CAST_SAME_KIND:
        return keeps_kind(from, to);
    case EW_CAST_UNSAFE:
        return true;
    }
    return false;
}

/* Bool, integer, real or complex: all that a weak number brings to promotion. */
static int category(ew_dtype dtype) {
    return ew_has_kind(dtype, "iufc") + ew_has_kind(dtype, "fc") + ew_has_kind(dtype, "c");
}

static bool holds(ew_dtype dtype, ew_operand_type operand, int strongest) {
    if (!operand.weak)
        return is_safe(operand.dtype, dtype);
    /* A weak number above every array takes its own dtype, but 1j keeps a float's precision. */
    if (category(operand.dtype) > strongest && strongest < category(EW_F64))
        return is_safe(operand.dtype, dtype);
    return category(operand.dtype) <= category(dtype);
}

ew_dtype ew_promote_among(const char *kinds, const ew_operand_type *operands, int count) {
    static const ew_dtype narrowest_first[] = {EW_BOOL, EW_I8,  EW_U8,  EW_I16, EW_U16,
                                               EW_I32,  EW_U32, EW_I64, EW_U64, EW_F16,
                                               EW_BF16, EW_F32, EW_F64, EW_C64};
    int strongest = -1;
    for (int i = 0; i < count; i++)
        if (!operands[i].weak && category(operands[i].dtype) > strongest)
            strongest = category(operands[i].dtype);
    for (int k = 0; k < EW_COUNT(narrowest_first); k++) {
        bool fits = ew_has_kind(narrowest_first[k], kinds);
        for (int i = 0; fits && i < count; i++)
            fits = holds(narrowest_first[k], operands[i], strongest);
        if (fits)
            return narrowest_first[k];
    }
    return EW_C128;
}

ew_dtype ew_promote(const ew_operand_type *operands, int count) {
    if (count == 1)
        return operands[0].dtype;
    return ew_promote_among("biufc", operands, count);
}

/* Pieces of generated code that the schedules call. prelude.c describes the format. */

//: ew_clamp_index_INT
static inline INT ew_clamp_index_INT(INT index, INT last) {
    return index < last ? index : last;
}

//: ew_index
/* Out of range, it reports a fault and reads element 0. */
static inline long long ew_index(unsigned long long index, long long length, int *fault) {
    if (index < (unsigned long long)length)
        return (long long)index;
    *(volatile int *)fault = 1;
    return 0;
}

//: ew_signed_index
/* A negative index counts from the end. */
static inline long long ew_signed_index(long long index, long long length, int *fault) {
    return ew_index((unsigned long long)(index < 0 ? index + length : index), length, fault);
}

//: ew_move2
static inline void ew_move2(void *to, const void *from) {
    *(unsigned short *)to = *(const unsigned short *)from;
}

//: ew_move4
static inline void ew_move4(void *to, const void *from) {
    *(unsigned *)to = *(const unsigned *)from;
}

//: ew_move8
static inline void ew_move8(void *to, const void *from) {
    *(uint2 *)to = *(const uint2 *)from;
}

//: ew_move16
/* Moves 16 aligned bytes in one instruction. */
static inline void ew_move16(void *to, const void *from) {
    *(uint4 *)to = *(const uint4 *)from;
}

//: ew_load_shifted
/* Loads up to 144 bytes from any address: reads the aligned vectors that hold them, then shifts by
 * two words, one word and some bytes, so that no register is chosen at run time. */
static inline void ew_load_shifted(void *to, const void *from, int bytes) {
    const int skip = (int)((unsigned long long)from & 15), count = (bytes + 3) / 4;
    const uint4 *vectors = (const uint4 *)((const char *)from - skip);
    unsigned words[40] = {0};
#pragma unroll
    for (int i = 0; i < (bytes + 30) / 16; i++) {
        if (16 * i < bytes || 16 * i < skip + bytes) {
            const uint4 vector = vectors[i];
            words[4 * i] = vector.x;
            words[4 * i + 1] = vector.y;
            words[4 * i + 2] = vector.z;
            words[4 * i + 3] = vector.w;
        }
    }
#pragma unroll
    for (int i = 0; i < count + 2; i++)
        words[i] = skip & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < count + 1; i++)
        words[i] = skip & 4 ? words[i + 1] : words[i];
#pragma unroll
    for (int i = 0; i < count; i++)
        ((unsigned *)to)[i] = __funnelshift_r(words[i], words[i + 1], 8 * (unsigned)skip);
}

//: ew_add_compensated_REAL
/* Kahan's sum: `lost` keeps what rounding took from `total`, however many terms follow. */
static inline void ew_add_compensated_REAL(REAL *total, REAL *lost, REAL term) {
    const REAL added = term + *lost, sum = *total + added, error = added - (sum - *total);
    *lost = error - error == 0 ? error : 0;
    *total = sum;
}

//: ew_add_compensated_COMPLEX
static inline void ew_add_compensated_COMPLEX(COMPLEX *total, COMPLEX *lost, COMPLEX term) {
    ew_add_compensated_REAL(&total->re, &lost->re, term.re);
    ew_add_compensated_REAL(&total->im, &lost->im, term.im);
}

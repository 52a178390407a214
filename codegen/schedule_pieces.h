/* Pieces of generated code that the schedules call. prelude.c describes the format. */

//: ew_clamp_index_INT
static inline INT ew_clamp_index_INT(INT index, INT last) {
    return index < last ? index : last;
}

//: ew_scale_i32
/* a * b / 2^31 */
static inline int ew_scale_i32(int a, int b) {
    return (int)__umulhi(a, 2U * b);
}

//: ew_scale_i64
/* a * b / 2^63 */
static inline long long ew_scale_i64(long long a, long long b) {
    return (long long)__umul64hi(a, 2ULL * b);
}

//: ew_div_INT
/* index / n, for which a GPU has no instruction. `inverse` is the type's largest value divided by
 * n, so the guess is right or one short. */
static inline INT ew_div_INT(INT index, INT n, INT inverse) {
    const INT guess = ew_scale_INT(index, inverse);
    return guess + (index - guess * n >= n);
}

//: ew_mod_INT
static inline INT ew_mod_INT(INT index, INT n, INT inverse) {
    return index - ew_div_INT(index, n, inverse) * n;
}

//: ew_issue_loads
/* Keeps the compiler from putting off the loads above, each until the one before has been used. */
static inline void ew_issue_loads(void) {
    asm volatile("" ::: "memory");
}

//: ew_deal
/* Where a card ends up, once `hands` hands of `size` are dealt and laid end to end. */
static inline unsigned ew_deal(unsigned card, unsigned hands, unsigned size) {
    return card % hands * size + card / hands;
}

//: ew_divide_small
/* Exact for the small dividends that it is given, and quicker than the compiler's way for any. */
static inline int ew_divide_small(int a, int literal) {
    return a * (65535 / literal + 1) >> 16;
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

//: ew_byte
/* bytes[i] in one instruction, where the compiler would shift and mask. */
static inline unsigned char ew_byte(const unsigned char *bytes, int i) {
    return (unsigned char)__byte_perm(((const unsigned *)bytes)[i / 4], 0, 0x4440 + i % 4);
}

//: ew_load_shifted
/* Loads up to 144 bytes from any multiple of `alignment`: reads the aligned vectors that hold them,
 * then shifts by two words, one word and some bytes, so that no register is chosen at run time. */
static inline void ew_load_shifted(void *to, const void *from, int bytes, int alignment) {
    const int skip = (int)(unsigned long long)from & (16 - alignment), count = (bytes + 3) / 4;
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

//: ew_store_together
/* The first `threads` of a warp have put `bytes` each in shared memory, for one aligned run. All of
 * the warp stores it, with no gaps between neighbouring threads. */
static inline void ew_store_together(void *to, const void *from, int bytes, int threads) {
    const int lane = threadIdx.x % 32;
    char *run = (char *)to - lane * bytes;
    const char *staged = (const char *)from - lane * bytes;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < bytes / 16; i++) {
        const int at = 16 * (32 * i + lane);
        if (at < bytes * threads)
            ew_move16(run + at, staged + at);
    }
    __syncwarp();
}

//: ew_store_shifted
/* The first `threads` of a warp have put `bytes` each in shared memory, for one run that starts on
 * any multiple of `alignment`. All of the warp stores its whole vectors, then the bytes around. */
static inline void ew_store_shifted(void *to, const void *from, int bytes, int alignment,
                                    int threads) {
    const int lane = threadIdx.x % 32;
    char *run = (char *)to - lane * bytes;
    const char *staged = (const char *)from - lane * bytes;
    const int head = (int)(0 - (unsigned long long)run) & (16 - alignment);
    const int vectors = (bytes * threads - head) / 16;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < (bytes + 15) / 16; i++) {
        if (32 * i + lane < vectors) {
            const unsigned *words = (const unsigned *)staged + 4 * (32 * i + lane) + head / 4;
            const unsigned shift = 8 * (unsigned)head, last = words[head % 4 ? 4 : 3];
            *((uint4 *)(run + head) + 32 * i + lane) = make_uint4(
                __funnelshift_r(words[0], words[1], shift),
                __funnelshift_r(words[1], words[2], shift),
                __funnelshift_r(words[2], words[3], shift), __funnelshift_r(words[3], last, shift));
        }
    }
    const int end = lane < head ? lane : 16 * vectors + lane;
    if (end < bytes * threads)
        run[end] = staged[end];
    __syncwarp();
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

Glue for every mode. A line "//: NAME" starts a piece, which a generated file gets only if it
mentions NAME; a bare "//:" starts one that it always gets. A piece comes after those that it uses.
STATUS_ stands for the prefix of the file's statuses.
//: EW_MOST_ELEMENTS

/* Up to this many elements, no size in bytes can overflow. */
#define EW_MOST_ELEMENTS (SIZE_MAX / 256 + 1)
//: ew_smaller

static long long ew_smaller(long long a, long long b) {
    return a < b ? a : b;
}
//: ew_larger

static long long ew_larger(long long a, long long b) {
    return a > b ? a : b;
}
//: ew_power_of_two

/* The first power of two that reaches `wanted`, or else `most`. */
static long long ew_power_of_two(long long wanted, long long most) {
    long long power = 1;
    while (power < wanted && power < most)
        power *= 2;
    return power;
}
//: ew_divide_down

static long long ew_divide_down(long long a, long long positive) {
    return a / positive - (a % positive < 0);
}
//: ew_modulo

static long long ew_modulo(long long a, long long positive) {
    return (a % positive + positive) % positive;
}
//: ew_overlap

static bool ew_overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    const uintptr_t a_start = (uintptr_t)a, b_start = (uintptr_t)b;
    return a_bytes && b_bytes && a_start < b_start + b_bytes && b_start < a_start + a_bytes;
}
//: ew_shifted

/* Whether two arrays overlap without starting at the same address. */
static bool ew_shifted(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return a != b && ew_overlap(a, a_bytes, b, b_bytes);
}
//: ew_any_overlap

typedef struct {
    const void *start;
    size_t bytes;
} ew_block;

static bool ew_any_overlap(const ew_block *blocks, int count) {
    for (int i = 0; i < count; i++)
        for (int k = 0; k < i; k++)
            if (ew_overlap(blocks[i].start, blocks[i].bytes, blocks[k].start, blocks[k].bytes))
                return true;
    return false;
}
//: ew_overflows

/* Whether a finite number rounds to infinity in a type that does so from `limit` on. */
static bool ew_overflows(double number, double limit) {
    return isfinite(number) && fabs(number) >= limit;
}

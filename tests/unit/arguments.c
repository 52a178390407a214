/* What the C API does with no kernel: programs, constants, descriptions and refusals. */
#include "runtime/call/arguments.h"
#include "runtime/transfer/box.h"
#include "tests/unit/calls.h"

static const ew_queue sim = {.device = EW_SIM};

static void test_a_kernel_must_be_chosen_only_to_run(void **state) {
    (void)state;
    const char *text = "kernel up(x: f32[n]) { return x + 1 }\nkernel down(y: f32[n]) { y -= 1 }";
    ew_program *open = compiled(text, NULL);
    assert_refused(ew_run(open, NULL, 0, NULL, 0, &sim), EW_ERROR_NAME, "up, down");
    ew_program *missing = compiled(text, &(ew_options){.kernel = "left"});
    assert_refused(ew_infer(missing, NULL, 0, NULL, 0), EW_ERROR_NAME, "left");
    ew_program *down = compiled(text, &(ew_options){.kernel = "down"});
    assert_string_equal(ew_input_name(down, 0), "y");
    assert_string_equal(ew_input_type(down, 0), "f32[n]");
    assert_null(ew_input_name(down, 1));
    assert_int_equal(ew_result_input(down, 0), 0);
    ew_program_destroy(open);
    ew_program_destroy(missing);
    ew_program_destroy(down);
    assert_refused(ew_compile("x", &(ew_options){.block = 1025}, &down), EW_ERROR_VALUE, "1025");
    assert_null(down);
}

static void test_numbers_and_literals_need_no_compiler(void **state) {
    (void)state;
    setenv("CC", "/nonexistent", 1);
    ew_value value;
    assert_ok(ew_constant("2**-1", &value));
    assert_true(value.place == EW_NUMBER && value.number.real == 0.5);
    assert_ok(ew_constant("i16([[1, 2, 3], [4, 5, -6]])", &value));
    assert_true(value.dtype == EW_I16 && value.rank == 2 && value.strides[0] == 3);
    assert_memory_equal(value.data, ((int16_t[]){1, 2, 3, 4, 5, -6}), 12);
    free(value.data);
    assert_ok(ew_constant("f32(1.5)", &value));
    assert_true(value.rank == 0 && *(float *)value.data == 1.5F);
    free(value.data);
    assert_refused(ew_constant("x + 1", &value), EW_ERROR_NAME, "x");
    assert_refused(ew_constant("return 1, 2", &value), EW_ERROR_VALUE, "one result");
    unsetenv("CC");
    assert_ok(ew_constant("arange(3) * 2", &value));
    assert_memory_equal(value.data, ((int64_t[]){0, 2, 4}), 24);
    free(value.data);
}

static void test_descriptions_follow_the_numbers(void **state) {
    (void)state;
    ew_program *program = compiled("x[k:] * 2**p", NULL);
    static const struct {
        int skipped, power, length;
        ew_dtype dtype;
    } cases[] = {{1, 1, 9, EW_I32}, {1, -1, 9, EW_F64}, {4, 2, 6, EW_I32}, {1, 3, 9, EW_I32}};
    for (int i = 0; i < EW_COUNT(cases); i++) {
        ew_value result, inputs[] = {ew_vector(EW_DEVICE, NULL, EW_I32, 10),
                                     ew_int(cases[i].skipped), ew_int(cases[i].power)};
        assert_ok(ew_infer(program, inputs, 3, &result, 1));
        assert_true(result.place == EW_HOST && result.dtype == cases[i].dtype);
        assert_int_equal(result.shape[0], cases[i].length);
    }
    ew_program_destroy(program);
}

static void test_unsound_arguments_are_refused(void **state) {
    (void)state;
    ew_program *program = compiled("return x + 1, x - 1", NULL);
    float memory[24] = {0};
    const ew_value x = floats(memory, 4), a = floats(memory + 8, 4), b = floats(memory + 16, 4);
    assert_refused(ew_run(program, &x, 0, (ew_value[]){a, b}, 2, &sim), EW_ERROR_VALUE, "1 input");
    assert_refused(ew_run(program, &x, 1, NULL, 2, &sim), EW_ERROR_VALUE, "2 results");
#define REFUSED(change, words)                                                                     \
    do {                                                                                           \
        ew_value input = x, results[] = {a, b};                                                    \
        change;                                                                                    \
        assert_refused(ew_run(program, &input, 1, results, 2, &sim), EW_ERROR_VALUE, words);       \
    } while (0)
    REFUSED(input.rank = 17, "17 dimensions");
    REFUSED(input.rank = -1, "dimensions");
    REFUSED(input.dtype = (ew_dtype)99, "dtype");
    REFUSED(input.place = (ew_place)9, "place");
    REFUSED(input.shape[0] = -4, "negative");
    REFUSED(input.shape[0] = INT64_MAX, "too large");
    REFUSED(input.strides[0] = INT64_MIN, "too large");
    REFUSED(input.data = NULL, "NULL");
    REFUSED(input.data = (char *)memory + 2, "aligned");
    REFUSED(results[1].read_only = true, "read-only");
    REFUSED(results[1].strides[0] = 0, "elements overlap");
    REFUSED(results[1] = a, "both written");
    REFUSED(results[1].data = memory + 11, "both written");
    REFUSED(results[1] = ew_int(1), "needs an array");
    REFUSED(results[1].shape[0] = 3, "shape");
    ew_value remote = ew_vector(EW_DEVICE, memory, EW_F32, 4);
    assert_refused(
        ew_run(program, &remote, 1, (ew_value[]){a, b}, 2, &(ew_queue){.device = EW_CPU}),
        EW_ERROR_VALUE, "no device memory");
    assert_memory_equal(memory, ((float[24]){0}), sizeof memory);
    ew_program_destroy(program);
}

/* ---- Overlap and packing, against a walk over every element ---- */

enum { ARENA = 4096 };

static int random_below(int bound) {
    static unsigned short seed[3] = {1, 2, 3};
    return (int)(nrand48(seed) % bound);
}

static ew_value random_view(char *arena) {
    static const ew_dtype dtypes[] = {EW_U8, EW_I16, EW_F32, EW_C64};
    ew_value view = {.place = EW_HOST, dtypes[random_below(4)], random_below(4)};
    view.data = arena + ARENA / 2 + random_below(40);
    for (int axis = 0; axis < view.rank; axis++) {
        view.shape[axis] = 1 + random_below(4);
        view.strides[axis] = random_below(25) - 12;
    }
    return view;
}

static int64_t offset_of(const ew_value *view, const int64_t *strides, int64_t element) {
    int64_t offset = 0;
    for (int axis = 0; axis < view->rank; element /= view->shape[axis++])
        offset += element % view->shape[axis] * strides[axis];
    return offset;
}

/* Returns which marks the view's bytes had already. */
static int mark(const ew_value *view, char bit) {
    int found = 0, size = (int)ew_dtype_size(view->dtype);
    for (int64_t i = 0; i < ew_element_count(view) * size; i++) {
        char *byte =
            (char *)view->data + offset_of(view, view->strides, i / size) * size + i % size;
        found |= *byte;
        *byte |= bit;
    }
    return found;
}

static void test_overlap_is_exact(void **state) {
    (void)state;
    for (int round = 0; round < 20000; round++) {
        char arena[ARENA] = {0};
        ew_value a = random_view(arena), b = random_view(arena);
        assert_int_equal(ew_meets_itself(&a), mark(&a, 1));
        assert_int_equal(ew_arrays_meet(&a, &b), mark(&b, 2) & 1);
    }
    ew_value even = {EW_HOST, EW_F32, 2, .shape = {1 << 20, 1 << 20}, .strides = {1 << 21, 2}};
    ew_value odd = even;
    odd.data = (void *)4;
    assert_false(ew_arrays_meet(&even, &odd));
}

static void test_packing_moves_just_the_elements(void **state) {
    (void)state;
    char arena[ARENA], row[ARENA];
    for (int i = 0; i < ARENA; i++)
        arena[i] = (char)(1 + random_below(100));
    for (int round = 0; round < 2000; round++) {
        ew_value view = random_view(arena);
        ew_grid grid = {.rank = view.rank};
        memcpy(grid.extent, view.shape, sizeof view.shape);
        memcpy(grid.stride, view.strides, sizeof view.strides);
        int64_t origin = 0, size = (int64_t)ew_dtype_size(view.dtype);
        ew_box box = ew_packed_box(&grid, &origin, (size_t)size);
        size_t cut = (size_t)random_below((int)box.bytes);
        ew_pack(&box, view.data, row, 0, cut, false);
        ew_pack(&box, view.data, row + cut, cut, box.bytes - cut, false);
        char unpacked[ARENA] = {0}, expected[ARENA] = {0};
        int64_t start = (char *)view.data - arena;
        for (int64_t i = 0; i < ew_element_count(&view); i++) {
            int64_t at = start + offset_of(&view, view.strides, i) * size;
            assert_memory_equal(row + (origin + offset_of(&view, grid.stride, i)) * size,
                                arena + at, size);
            memcpy(expected + at, arena + at, (size_t)size);
        }
        ew_unpack(&box, unpacked + start, row + cut, cut, box.bytes - cut);
        ew_unpack(&box, unpacked + start, row, 0, cut);
        assert_memory_equal(unpacked, expected, ARENA);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_kernel_must_be_chosen_only_to_run),
        cmocka_unit_test(test_numbers_and_literals_need_no_compiler),
        cmocka_unit_test(test_descriptions_follow_the_numbers),
        cmocka_unit_test(test_unsound_arguments_are_refused),
        cmocka_unit_test(test_overlap_is_exact),
        cmocka_unit_test(test_packing_moves_just_the_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

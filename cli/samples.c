/* Random inputs for ewise bench. */
#include "cli/samples.h"

#include "cli/array.h"
#include "cli/bindings.h"
#include "cli/devices.h"
#include "cli/memory.h"
#include "cli/report.h"

#include <math.h>

enum { NAMED = -1 }; /* a dimension with no length yet, as ew_read_type gives it */

static uint64_t random_word(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 32;
}

void *random_bytes(size_t bytes) {
    uint64_t *words = NEW(uint64_t, bytes / 8 + 1);
    for (size_t i = 0; i <= bytes / 8; i++)
        words[i] = random_word();
    return words;
}

/* Floats lie in [0.5, 1), inside the domain of most functions; integers in [0, 255], or to 127
 * for i8. Each is a fixed pattern with some random bits. */
static void *random_elements(ew_dtype dtype, size_t bytes) {
    static const struct {
        uint64_t fixed, random;
    } patterns[] = {[EW_BOOL] = {0, 1},
                    [EW_I8] = {0, 0x7f},
                    [EW_F16] = {0x3800, 0x3ff},
                    [EW_BF16] = {0x3f00, 0x7f},
                    [EW_F32] = {0x3f000000, 0x7fffff},
                    [EW_F64] = {0x3fe0000000000000, 0xfffffffffffff}};
    dtype = real_dtype(dtype);
    uint64_t fixed = patterns[dtype].fixed;
    uint64_t random = patterns[dtype].random ? patterns[dtype].random : 0xff;
    for (size_t bits = 8 * ew_dtype_size(dtype); bits < 64; bits *= 2) {
        fixed |= fixed << bits;
        random |= random << bits;
    }
    uint64_t *words = random_bytes(bytes);
    for (size_t i = 0; i <= bytes / 8; i++)
        words[i] = fixed | (words[i] & random);
    return words;
}

/* The length that gives `array` about so many bytes, if all its named dimensions have it. */
static double length_for(const ew_value *array, double bytes) {
    double elements = bytes / (double)ew_dtype_size(array->dtype);
    int named = 0;
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] == NAMED)
            named++;
        else
            elements /= (double)array->shape[axis];
    return named ? exp2(fmax(0, floor(log2(elements) / named + 0.5))) : INFINITY;
}

/* Well past the caches, and still quick. */
static double sample_bytes(const ew_queue *queue) {
    ew_gpu_info gpu;
    if (!uses_gpu(queue))
        return queue->device == EW_SIM ? 0x1p16 : 0x1p26;
    check(ew_gpu_describe(queue->ordinal, &gpu));
    return fmin(0x1p29, (double)gpu.memory / 32);
}

static ew_value sample(ew_value model, int64_t length) {
    if (model.place == EW_NUMBER)
        return ew_int(length);
    for (int axis = 0; axis < model.rank; axis++)
        if (model.shape[axis] == NAMED)
            model.shape[axis] = length;
    return dense_like(&model, random_elements(model.dtype, array_bytes(&model)));
}

ew_value *sample_inputs(const Arguments *arguments, const ew_program *program) {
    int count = ew_input_count(program);
    const ew_binding *bindings = bind_inputs(arguments, program);
    ew_value *inputs = NEW(ew_value, count);
    double bytes = sample_bytes(&arguments->queue), length = INFINITY;
    for (int i = 0; i < count; i++) {
        inputs[i] = bindings[i].value;
        if (inputs[i].place != EW_UNBOUND)
            continue;
        const char *type = bindings[i].type ? bindings[i].type : ew_input_type(program, i);
        ew_read_type(type ? type : "f32[n]", &inputs[i]);
        length = fmin(length, length_for(&inputs[i], bytes));
    }
    if (isinf(length)) /* no array has a named dimension, but a `size` may need one */
        length = sqrt(bytes / 8);
    for (int i = 0; i < count; i++)
        if (bindings[i].value.place == EW_UNBOUND)
            inputs[i] = sample(inputs[i], arguments->size ? arguments->size : (int64_t)length);
    return inputs;
}

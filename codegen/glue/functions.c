/* Writes the exported functions of one kernel: NAME_shape, NAME_device and NAME. */
#include "codegen/glue/internal.h"

#include <string.h>

/* A function in the making. */
typedef struct {
    const ew_routine *routine;
    ew_unit *unit;
    ew_body *body;
    ew_steps steps;
    ew_map sizes; /* by their text: the locals that hold sizes in bytes */
} function;

#define EACH_ARRAY(array, routine)                                                                 \
    EW_EACH (array, (routine)->arguments)                                                          \
        if ((array)->kind == EW_ARGUMENT_ARRAY)

static function begin(const ew_routine *routine) {
    ew_body *body = ew_body_create(routine);
    EACH_ARRAY(array, routine) {
        ew_note_shape(body, array->buffer->shape, array->buffer->rank);
    }
    EW_EACH (kernel, routine->kernels) {
        const ew_stage *stage = kernel->stage;
        ew_note_shape(body, stage->extent, stage->kept);
        ew_note_shape(body, stage->extent + stage->kept, stage->rank - stage->kept);
    }
    return (function){routine, body->unit, body, {.body = body}, {0}};
}

static void finish(const function *made, const char *suffix, ew_strings parameters) {
    ew_writer *out = &made->routine->glue->definitions;
    const char *statements = ew_text(&made->body->text);
    ew_put(out, "\n");
    ew_put_call(out, ew_format(made->unit, "int %s%s", made->routine->name, suffix), parameters,
                " {\n");
    ew_map mentioned = ew_mentioned(made->unit, statements);
    ew_strings unused = {0};
    EW_EACH (parameter, parameters) {
        const char *name = *parameter + strcspn(*parameter, "[");
        while (strchr(EW_WORD_CHARACTERS, name[-1]))
            name--;
        name = ew_format(made->unit, "%.*s", (int)strspn(name, EW_WORD_CHARACTERS), name);
        if (!ew_mentions(&mentioned, name))
            EW_PUSH(made->unit, unused, ew_format(made->unit, "(void)%s", name));
    }
    out->depth++;
    if (unused.count)
        ew_write_wrapped(out, ew_format(made->unit, "%s;", ew_join(made->unit, unused, ", ")));
    out->depth--;
    ew_print(out, "%s}\n", statements);
}

static void write_entry(function *made) {
    const ew_routine *routine = made->routine;
    if (!routine->checked.count) {
        ew_line(&made->body->text, "int status = 0;");
        return;
    }
    ew_put_call(&made->body->text, ew_format(made->unit, "int status = %s_check", routine->name),
                routine->checked, ";\n");
    ew_line(&made->body->text, "if (status) return status;");
}

/* Elements from an array's first to its last, with the gaps of a pitched one. */
static const ew_sym *reach(const function *made, const ew_argument *array) {
    ew_unit *unit = made->unit;
    const ew_buffer *buffer = array->buffer;
    const ew_sym *one = ew_sym_int(unit, 1), *zero = ew_sym_int(unit, 0);
    const ew_sym *count = ew_product(unit, buffer->shape, buffer->rank);
    if (!array->axis)
        return count;
    const ew_sym *total = ew_product(unit, buffer->shape + array->axis, buffer->rank - array->axis);
    for (int axis = 0; axis < array->axis; axis++)
        total = ew_add(unit, total,
                       ew_mul(unit, ew_sub(unit, buffer->shape[axis], one), buffer->strides[axis]));
    ew_note_size(made->body, total);
    return ew_where(unit, ew_lt(unit, zero, count), total, zero);
}

static bool has_one_size(const function *made, const ew_argument *like) {
    EACH_ARRAY(array, made->routine) {
        if (reach(made, array) != reach(made, like) ||
            ew_dtype_size(array->dtype) != ew_dtype_size(like->dtype))
            return false;
    }
    return true;
}

/* A local for the array's size, shared among arrays of one size. */
static const char *size_of(function *made, const ew_argument *array) {
    const char *text = ew_bytes(made->body, reach(made, array), array->dtype);
    if (!text[strspn(text, EW_WORD_CHARACTERS)] || !strncmp(text, "sizeof", strlen("sizeof")))
        return text;
    void **name = ew_map_slot(made->unit, &made->sizes, text, strlen(text));
    if (!*name)
        *name = (void *)ew_write_local(
            made->body, "size_t",
            has_one_size(made, array) ? "bytes" : ew_format(made->unit, "%s_bytes", array->name),
            text);
    return *name;
}

/* The test for an overlap that the kernels cannot take. */
static const char *clash(function *made, const ew_argument *result, const ew_argument *other) {
    bool in_place =
        other->result < 0 && ew_dtype_size(result->dtype) == ew_dtype_size(other->dtype) &&
        ew_works_in_place(made->unit, made->routine->plan, result->result, other->input);
    const char *other_size = size_of(made, other), *result_size = size_of(made, result);
    return ew_format(made->unit, "%s(%s, %s, %s, %s)", in_place ? "ew_shifted" : "ew_overlap",
                     result->name, result_size, other->name, other_size);
}

/* The test for an overlap among all results, through a table of them. */
static const char *clash_in_table(function *made) {
    ew_strings rows = {0};
    EACH_ARRAY(array, made->routine) {
        if (array->result >= 0)
            EW_PUSH(made->unit, rows,
                    ew_format(made->unit, "{%s, (size_t)%s}", array->name, size_of(made, array)));
    }
    const char *table = ew_local_name(made->routine, &made->body->names, "results");
    ew_write_wrapped(&made->body->text, ew_format(made->unit, "const ew_block %s[] = {%s};", table,
                                                  ew_join(made->unit, rows, ", ")));
    return ew_format(made->unit, "ew_any_overlap(%s, %d)", table, rows.count);
}

static void refuse_overlaps(function *made, bool with_inputs) {
    enum { MOST_RESULTS_IN_PAIRS = 8 };
    bool in_pairs = made->routine->plan->graph->results.count <= MOST_RESULTS_IN_PAIRS;
    ew_strings clashes = {0};
    if (!in_pairs)
        EW_PUSH(made->unit, clashes, clash_in_table(made));
    EACH_ARRAY(result, made->routine) {
        EACH_ARRAY(other, made->routine) {
            if (result->result >= 0 &&
                (other->result < 0 ? with_inputs : in_pairs && other > result))
                EW_PUSH(made->unit, clashes, clash(made, result, other));
        }
    }
    ew_write_if_any(&made->body->text, clashes,
                    ew_format(made->unit, "return %sOVERLAP;", made->routine->glue->status));
}

static void start_driver(function *made) {
    ew_mode mode = made->routine->glue->mode;
    if (mode == EW_MODE_NVRTC || mode == EW_MODE_PTX)
        ew_step(&made->steps, NULL, "ew_start", (ew_strings){0});
}

static void write_device_function(const ew_routine *routine) {
    function made = begin(routine);
    if (routine->glue->mode == EW_MODE_CPU) {
        ew_line(&made.body->text, "return %sNO_GPU;", routine->glue->status);
    } else {
        ew_expect_launches(made.body);
        write_entry(&made);
        refuse_overlaps(&made, true);
        ew_put(&made.body->text, "\n");
        start_driver(&made);
        ew_write_launches(&made.steps, true);
        ew_line(&made.body->text, "return status;");
    }
    finish(&made, "_device", ew_declare_all(routine, true));
}

/* The copy of a pitched array on the device is dense. */
static const ew_sym *dense_stride(ew_unit *unit, const ew_buffer *array, int axis) {
    return ew_product(unit, array->shape + axis + 1, array->rank - axis - 1);
}

/* Copies a pitched array a plane at a time, which leaves its gaps alone. */
static void copy_planes(function *made, const ew_argument *array, const char *copy, bool inward) {
    ew_unit *unit = made->unit;
    ew_body *body = made->body;
    const ew_buffer *buffer = array->buffer;
    int last = array->axis - 1;
    const char *row = ew_bytes(body, dense_stride(unit, buffer, last), array->dtype);
    const char *pitch = ew_bytes(body, buffer->strides[last], array->dtype);
    const char *rows = ew_host_text(body, buffer->shape[last]);
    const char *host = array->name, *device = copy;
    if (last) {
        host = ew_format(unit, "(%schar *)%s", inward ? "const " : "", host);
        device = ew_format(unit, "(char *)%s", device);
    }
    ew_strings loops = {0};
    for (int axis = 0; axis < last; axis++) {
        const char *index = ew_local_name(made->routine, &body->names, "plane");
        EW_PUSH(unit, loops,
                ew_format(unit, "for (size_t %s = 0; %s < %s; %s++)", index, index,
                          ew_host_text(body, buffer->shape[axis]), index));
        host = ew_format(unit, "%s + %s * %s", host, index,
                         ew_bytes(body, buffer->strides[axis], array->dtype));
        device = ew_format(unit, "%s + %s * %s", device, index,
                           ew_bytes(body, dense_stride(unit, buffer, axis), array->dtype));
    }
    EW_EACH (loop, loops) {
        ew_line(&body->text, "%s", *loop);
        body->text.depth++;
    }
    ew_operate(&made->steps, inward ? EW_COPY_ROWS_IN : EW_COPY_ROWS_OUT,
               inward ? EW_WORDS(unit, device, row, host, pitch, row, rows)
                      : EW_WORDS(unit, host, pitch, device, row, row, rows));
    body->text.depth -= loops.count;
}

static void copy_array(function *made, const ew_argument *array, const char *copy, bool inward) {
    if (array->axis)
        copy_planes(made, array, copy, inward);
    else
        ew_operate(&made->steps, inward ? EW_COPY_IN : EW_COPY_OUT,
                   EW_WORDS(made->unit, inward ? copy : array->name, inward ? array->name : copy,
                            size_of(made, array)));
}

/* A textbook shows the launch itself between the copies. */
static bool launches_in_line(const ew_routine *routine) {
    return ew_is_textbook(routine->glue) && routine->kernels.count == 1 && !routine->plan->fault &&
           !routine->plan->temporaries.count &&
           routine->arguments.items[routine->arguments.count - 1].kind != EW_ARGUMENT_PITCH;
}

static void call_device_function(function *made, const char *const *copies) {
    const ew_routine *routine = made->routine;
    ew_strings arguments = {0};
    EW_EACH (argument, routine->arguments) {
        const char *text = copies[argument - routine->arguments.items];
        if (argument->kind == EW_ARGUMENT_PITCH)
            text = ew_host_text(made->body,
                                dense_stride(made->unit, argument->buffer, argument->axis));
        EW_PUSH(made->unit, arguments, text ? text : argument->name);
    }
    EW_PUSH(made->unit, arguments, "NULL");
    ew_step(&made->steps, NULL, ew_format(made->unit, "%s_device", routine->name), arguments);
}

static void write_round_trip(function *made) {
    const ew_routine *routine = made->routine;
    ew_unit *unit = made->unit;
    const ew_argument *first = routine->arguments.items;
    const char **copies = EW_NEW(unit, const char *, routine->arguments.count);
    const char **sizes = EW_NEW(unit, const char *, routine->arguments.count);
    EACH_ARRAY(array, routine) {
        const ew_buffer *buffer = array->buffer;
        sizes[array - first] =
            array->axis ? ew_bytes(made->body, dense_stride(unit, buffer, -1), array->dtype)
                        : size_of(made, array);
    }
    ew_put(&made->body->text, "\n");
    EACH_ARRAY(array, routine) {
        copies[array - first] =
            ew_declare_pointer(&made->steps, array->buffer, ew_format(unit, "d_%s", array->name));
    }
    start_driver(made);
    EACH_ARRAY(array, routine) {
        ew_operate(
            &made->steps, EW_ALLOCATE,
            EW_WORDS(unit, ew_format(unit, "&%s", copies[array - first]), sizes[array - first]));
    }
    EACH_ARRAY(array, routine) {
        if (array->input >= 0)
            copy_array(made, array, copies[array - first], true);
    }
    if (launches_in_line(routine))
        ew_write_launches(&made->steps, false);
    else
        call_device_function(made, copies);
    EACH_ARRAY(array, routine) {
        if (array->result >= 0)
            copy_array(made, array, copies[array - first], false);
    }
    EACH_ARRAY(array, routine) {
        ew_operate(&made->steps, EW_RELEASE, EW_WORDS(unit, copies[array - first]));
    }
}

/* Points the input at a copy if a result is in its way. Returns the copy's variable. */
static const char *set_aside(function *made, const ew_argument *input) {
    ew_unit *unit = made->unit;
    ew_writer *text = &made->body->text;
    ew_strings clashes = {0};
    EACH_ARRAY(result, made->routine) {
        if (result->result >= 0)
            EW_PUSH(unit, clashes, clash(made, result, input));
    }
    const char *copy =
        ew_local_name(made->routine, &made->body->names, ew_format(unit, "%s_copy", input->name));
    const char *any = ew_join(unit, clashes, " || ");
    bool grouped = clashes.count > 1 && made->steps.may_have_failed;
    ew_line(text, "void *%s = NULL;", copy);
    ew_step(&made->steps, grouped ? ew_format(unit, "(%s)", any) : any, "ew_set_aside",
            EW_WORDS(unit, ew_format(unit, "&%s", copy), input->name, size_of(made, input)));
    ew_line(text, "if (%s) %s = %s;", copy, input->name, copy);
    return copy;
}

static void write_loops(function *made) {
    ew_strings copies = {0};
    EACH_ARRAY(array, made->routine) {
        if (array->result < 0)
            EW_PUSH(made->unit, copies, set_aside(made, array));
    }
    ew_put(&made->body->text, "\n");
    ew_write_launches(&made->steps, false);
    EW_EACH (copy, copies)
        ew_operate(&made->steps, EW_RELEASE, EW_WORDS(made->unit, *copy));
}

static void write_host_function(const ew_routine *routine) {
    function made = begin(routine);
    bool cpu = routine->glue->mode == EW_MODE_CPU;
    if (cpu || launches_in_line(routine))
        ew_expect_launches(made.body);
    write_entry(&made);
    refuse_overlaps(&made, false);
    if (cpu)
        write_loops(&made);
    else
        write_round_trip(&made);
    ew_line(&made.body->text, "return status;");
    finish(&made, "", ew_declare_all(routine, false));
}

static void write_shape_function(const ew_routine *routine) {
    ew_strings parameters = ew_declare_shape(routine);
    if (!parameters.count)
        return;
    function made = begin(routine);
    bool shares_check = true;
    EW_EACH (argument, routine->arguments)
        EW_EACH (name, routine->checked)
            shares_check &= *name != argument->name || ew_sets_shapes(routine, argument);
    if (shares_check) {
        write_entry(&made);
    } else {
        made.body = ew_body_create(routine);
        ew_write_shape_checks(made.body);
    }
    EACH_ARRAY(array, routine) {
        for (int axis = 0; array->shape_name && axis < array->buffer->rank; axis++)
            ew_line(&made.body->text, "%s[%d] = %s;", array->shape_name, axis,
                    ew_host_text(made.body, array->buffer->shape[axis]));
    }
    ew_line(&made.body->text, "return %s;", shares_check ? "status" : "0");
    finish(&made, "_shape", parameters);
}

void ew_write_functions(const ew_routine *routine) {
    write_shape_function(routine);
    write_device_function(routine);
    write_host_function(routine);
}

/* Statements that use the mode's API: each operation on memory, and the launches. */
#include "codegen/glue/internal.h"

#include <string.h>

/* The function that does an operation, and any argument that it takes after the common ones. */
typedef struct {
    const char *name, *last;
} adapter[EW_OPERATION_COUNT];

static const adapter RUNTIME = {
    [EW_ALLOCATE] = {"cudaMalloc", NULL},
    [EW_RELEASE] = {"cudaFree", NULL},
    [EW_COPY_IN] = {"cudaMemcpy", "cudaMemcpyHostToDevice"},
    [EW_COPY_OUT] = {"cudaMemcpy", "cudaMemcpyDeviceToHost"},
    [EW_COPY_ROWS_IN] = {"ew_copy_rows", "cudaMemcpyHostToDevice"},
    [EW_COPY_ROWS_OUT] = {"ew_copy_rows", "cudaMemcpyDeviceToHost"},
    [EW_BORROW] = {"ew_borrow", "stream"},
    [EW_GIVE_BACK] = {"ew_give_back", "stream"},
    [EW_NEW_FLAG] = {"ew_new_flag", "stream"},
    [EW_READ_FLAG] = {"ew_read_flag", "stream"},
};

static const adapter DRIVER = {
    [EW_ALLOCATE] = {"ew_allocate", NULL},
    [EW_RELEASE] = {"ew_release", NULL},
    [EW_COPY_IN] = {"ew_copy_in", NULL},
    [EW_COPY_OUT] = {"ew_copy_out", NULL},
    [EW_COPY_ROWS_IN] = {"ew_copy_rows", "CU_MEMORYTYPE_HOST"},
    [EW_COPY_ROWS_OUT] = {"ew_copy_rows", "CU_MEMORYTYPE_DEVICE"},
    [EW_BORROW] = {"ew_borrow", "stream"},
    [EW_GIVE_BACK] = {"ew_give_back", "stream"},
    [EW_NEW_FLAG] = {"ew_new_flag", "stream"},
    [EW_READ_FLAG] = {"ew_read_flag", "stream"},
};

static const adapter LOOPS = {
    [EW_RELEASE] = {"free", NULL},           [EW_BORROW] = {"ew_borrow", NULL},
    [EW_GIVE_BACK] = {"free", NULL},         [EW_NEW_FLAG] = {"ew_new_flag", NULL},
    [EW_READ_FLAG] = {"ew_read_flag", NULL},
};

static ew_mode mode_of(const ew_steps *steps) {
    return steps->body->routine->glue->mode;
}

/* What must hold for the next step to run, or NULL. */
static const char *guard(const ew_steps *steps, const char *condition) {
    if (!steps->may_have_failed)
        return condition;
    return condition ? ew_format(steps->body->unit, "!status && %s", condition) : "!status";
}

static void write_guarded(ew_body *body, const char *condition, const char *call,
                          ew_strings arguments) {
    ew_writer *text = &body->text;
    const char *line = ew_format(body->unit, "if (%s) %s(%s);", condition ? condition : "", call,
                                 ew_join(body->unit, arguments, ", "));
    if (condition && ew_fits_line(text, line)) {
        ew_line(text, "%s", line);
        return;
    }
    if (condition)
        ew_write_wrapped(text, ew_format(body->unit, "if (%s)", condition));
    text->depth += condition != NULL;
    ew_put_call(text, call, arguments, ";\n");
    text->depth -= condition != NULL;
}

void ew_step(ew_steps *steps, const char *condition, const char *call, ew_strings arguments) {
    write_guarded(steps->body, guard(steps, condition),
                  ew_format(steps->body->unit, "status = %s", call), arguments);
    steps->may_have_failed = true;
}

void ew_operate(ew_steps *steps, ew_operation operation, ew_strings arguments) {
    ew_mode mode = mode_of(steps);
    const adapter *api = mode == EW_MODE_NVCC ? &RUNTIME : mode == EW_MODE_CPU ? &LOOPS : &DRIVER;
    if ((*api)[operation].last)
        EW_PUSH(steps->body->unit, arguments, (*api)[operation].last);
    if (operation == EW_RELEASE || operation == EW_GIVE_BACK)
        write_guarded(steps->body, NULL, (*api)[operation].name, arguments);
    else
        ew_step(steps, NULL, (*api)[operation].name, arguments);
}

static void note_pointer(ew_steps *steps, const ew_buffer *buffer, const char *name) {
    *ew_map_slot(steps->body->unit, &steps->pointers, (const void *)&buffer, sizeof(void *)) =
        (void *)name;
    if (buffer->address)
        ew_move_array(steps->body, buffer, name);
}

const char *ew_declare_pointer(ew_steps *steps, const ew_buffer *buffer, const char *wish) {
    ew_body *body = steps->body;
    const char *name = ew_local_name(body->routine, &body->names, wish);
    ew_line(&body->text, "%s *%s = NULL;",
            mode_of(steps) == EW_MODE_NVCC ? ew_host_type(buffer->dtype) : "void", name);
    note_pointer(steps, buffer, name);
    return name;
}

const char *ew_bytes(ew_body *body, const ew_sym *count, ew_dtype dtype) {
    ew_unit *unit = body->unit;
    if (ew_dtype_kind(dtype) == 'c')
        count = ew_mul(unit, count, ew_sym_int(unit, 2));
    ew_note_size(body, count);
    if (ew_dtype_size(dtype) == 1)
        return ew_host_text(body, count);
    const char *size = ew_format(unit, "sizeof(%s)", ew_host_type(dtype));
    return ew_is(unit, count, 1) ? size
                                 : ew_format(unit, "%s * %s", ew_host_factor(body, count), size);
}

static const char *declared_pointer(const ew_steps *steps, const ew_buffer *buffer) {
    return ew_map_get(&steps->pointers, (const void *)&buffer, sizeof(void *));
}

/* Whether the header's type for an element is the kernels' own, by whatever name. */
static bool has_kernel_type(ew_dtype dtype) {
    return dtype != EW_BOOL && dtype != EW_I64 && dtype != EW_U64 && ew_dtype_kind(dtype) != 'c';
}

static const char *pointer_text(ew_steps *steps, const ew_parameter *parameter) {
    ew_body *body = steps->body;
    ew_unit *unit = body->unit;
    const ew_buffer *buffer = parameter->buffer;
    const char *text = declared_pointer(steps, buffer);
    ew_mode mode = mode_of(steps);
    bool typed = !text || mode == EW_MODE_NVCC, moved = !ew_is(unit, parameter->offset, 0);
    EW_EACH (argument, body->routine->arguments)
        if (!text && argument->buffer == buffer)
            text = argument->name;
    if (mode == EW_MODE_NVCC || mode == EW_MODE_CPU) {
        if (typed ? !has_kernel_type(buffer->dtype) : moved)
            text = ew_format(unit, "(%s)%s", parameter->type, text);
        return moved ? ew_format(unit, "%s + %s", text, ew_host_factor(body, parameter->offset))
                     : text;
    }
    if (!moved)
        return ew_format(unit, "&%s", text);
    const ew_sym *size = ew_sym_int(unit, (int64_t)ew_dtype_size(buffer->dtype));
    return ew_format(unit, "&(const char *){(const char *)%s + %s}", text,
                     ew_host_factor(body, ew_mul(unit, size, parameter->offset)));
}

static const char *number_text(ew_steps *steps, const ew_parameter *parameter) {
    ew_unit *unit = steps->body->unit;
    const char *text = ew_host_value(steps->body, parameter->number, parameter->dtype);
    const char *type = ew_host_type(parameter->dtype);
    bool complex = ew_dtype_kind(parameter->dtype) == 'c';
    switch (mode_of(steps)) {
    case EW_MODE_NVCC:
        return complex ? ew_format(unit, "%s{%s}", parameter->type, text) : text;
    case EW_MODE_CPU:
        return complex ? ew_format(unit, "(%s){%s}", parameter->type, text) : text;
    case EW_MODE_NVRTC:
    case EW_MODE_PTX:
        break;
    }
    EW_EACH (argument, steps->body->routine->arguments)
        if (argument->kind == EW_ARGUMENT_NUMBER && argument->dtype == parameter->dtype &&
            !strcmp(argument->name, text))
            return ew_format(unit, "&%s", text);
    return ew_format(unit, complex ? "(%s[]){%s}" : "&(%s){%s}", type, text);
}

static ew_strings arguments_of(ew_steps *steps, const ew_kernel *kernel) {
    ew_strings list = {0};
    EW_EACH (parameter, kernel->parameters)
        EW_PUSH(steps->body->unit, list,
                parameter->buffer ? pointer_text(steps, parameter) : number_text(steps, parameter));
    return list;
}

static const char *dim3_text(ew_body *body, const ew_sym *const *extent, const char *wish) {
    const char *x = ew_host_text(body, extent[0]);
    if (ew_is(body->unit, extent[1], 1))
        return x;
    const char *y = ew_host_text(body, extent[1]);
    const char *name = ew_local_name(body->routine, &body->names, wish);
    ew_put_call(&body->text, ew_format(body->unit, "const dim3 %s", name),
                EW_WORDS(body->unit, x, y), ";\n");
    return name;
}

static void launch_by_the_book(ew_steps *steps, const ew_kernel *kernel, const char *condition,
                               ew_strings arguments, bool on_stream) {
    ew_body *body = steps->body;
    const char *grid = dim3_text(body, kernel->grid, "grid");
    const char *block = dim3_text(body, kernel->block, "block");
    condition = guard(steps, condition);
    if (condition)
        ew_open(&body->text, "if (%s)", condition);
    ew_line(&body->text, "cudaGetLastError(); /* an earlier failure is not this launch's */");
    ew_put_call(&body->text,
                ew_format(body->unit, "%s<<<%s, %s%s>>>", kernel->name, grid, block,
                          on_stream ? ", 0, (cudaStream_t)stream" : ""),
                arguments, ";\n");
    ew_line(&body->text, "status = cudaGetLastError();");
    if (condition)
        ew_close(&body->text);
    steps->may_have_failed = true;
}

static void launch(ew_steps *steps, const ew_kernel *kernel, const char *condition,
                   ew_strings arguments) {
    ew_body *body = steps->body;
    ew_unit *unit = body->unit;
    ew_strings list = EW_WORDS(unit, kernel->name);
    const ew_sym *geometry[] = {kernel->grid[0], kernel->grid[1], kernel->block[0],
                                kernel->block[1]};
    for (int i = 0; i < EW_COUNT(geometry); i++)
        EW_PUSH(unit, list, ew_host_text(body, geometry[i]));
    EW_PUSH(unit, list, "stream");
    if (mode_of(steps) != EW_MODE_NVCC) {
        arguments.items[0] = ew_format(unit, "(void *[]){%s", arguments.items[0]);
        const char **last = &arguments.items[arguments.count - 1];
        *last = ew_format(unit, "%s}", *last);
    }
    EW_EACH (argument, arguments)
        EW_PUSH(unit, list, *argument);
    ew_step(steps, condition, "ew_launch", list);
}

static void write_launch(ew_steps *steps, const ew_kernel *kernel, bool on_stream) {
    ew_body *body = steps->body;
    const ew_glue *glue = body->routine->glue;
    const char *condition = NULL;
    if (!ew_holds(body->unit, kernel->when))
        condition = ew_host_conjunct(body, kernel->when);
    ew_strings arguments = arguments_of(steps, kernel);
    if (glue->mode == EW_MODE_CPU) {
        EW_PUSH(body->unit, arguments, "0");
        EW_PUSH(body->unit, arguments, ew_host_text(body, kernel->grid[0]));
        write_guarded(body, guard(steps, condition), kernel->name, arguments);
    } else if (ew_is_textbook(glue)) {
        launch_by_the_book(steps, kernel, condition, arguments, on_stream);
    } else {
        launch(steps, kernel, condition, arguments);
    }
}

bool ew_is_textbook(const ew_glue *glue) {
    return glue->mode == EW_MODE_NVCC && glue->options->schedule == EW_SIMPLE;
}

void ew_expect_launches(ew_body *body) {
    EW_EACH (temporary, body->routine->plan->temporaries)
        ew_expect(body, (*temporary)->count, NULL);
    EW_EACH (kernel, body->routine->kernels) {
        ew_expect(body, kernel->when, NULL);
        EW_EACH (parameter, kernel->parameters)
            ew_expect(body, parameter->buffer ? parameter->offset : parameter->number,
                      parameter->buffer ? NULL : parameter->name);
        for (int axis = 0; axis < 2; axis++) {
            ew_expect(body, kernel->grid[axis], "blocks");
            ew_expect(body, kernel->block[axis], "threads");
        }
    }
}

void ew_write_launches(ew_steps *steps, bool on_stream) {
    ew_body *body = steps->body;
    ew_unit *unit = body->unit;
    const ew_plan *plan = body->routine->plan;
    ew_strings borrowed = {0};
    EW_EACH (temporary, plan->temporaries)
        EW_PUSH(unit, borrowed, ew_declare_pointer(steps, *temporary, (*temporary)->name));
    const char *flag = plan->fault ? ew_declare_pointer(steps, plan->fault, "bad_index") : NULL;

    for (int i = 0; i < borrowed.count; i++) {
        const ew_buffer *temporary = plan->temporaries.items[i];
        ew_operate(steps, EW_BORROW,
                   EW_WORDS(unit, ew_format(unit, "&%s", borrowed.items[i]),
                            ew_bytes(body, temporary->count, temporary->dtype)));
    }
    if (flag) {
        ew_operate(steps, EW_NEW_FLAG, EW_WORDS(unit, ew_format(unit, "&%s", flag)));
        EW_PUSH(unit, borrowed, flag);
    }
    /* A lone launch needs no paragraph of its own. */
    const char *gap = body->routine->kernels.count > 1 ? "\n" : "";
    EW_EACH (kernel, body->routine->kernels) {
        ew_put(&body->text, gap);
        write_launch(steps, kernel, on_stream);
    }
    ew_put(&body->text, gap);
    if (flag)
        ew_operate(steps, EW_READ_FLAG, EW_WORDS(unit, flag));
    EW_EACH (memory, borrowed)
        ew_operate(steps, EW_GIVE_BACK, EW_WORDS(unit, *memory));
}

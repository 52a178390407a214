/* Calling and explaining a program: binds the arguments, picks the queue, allocates the results. */
#include "python/binding.h"

/* `values` and `operands` hold the inputs, then the results. */
typedef struct {
    ew_py_program *self;
    int input_count, result_count;
    ew_value *values, *inferred;
    ew_py_operand *operands;
    PyObject *out;
    ew_casting casting;
    const ew_py_operand *leader; /* new results are of its kind, and it gives the stream */
    ew_queue queue;
    bool must_wait;
} call;

static bool begin(call *c, PyObject *self) {
    *c = (call){.self = (ew_py_program *)self, .casting = EW_CAST_SAME_KIND};
    c->input_count = ew_input_count(c->self->program);
    c->result_count = ew_result_count(c->self->program);
    size_t count = c->input_count + c->result_count;
    c->values = PyMem_Calloc(count + c->result_count, sizeof *c->values);
    c->operands = PyMem_Calloc(count, sizeof *c->operands);
    if (!c->values || !c->operands)
        return PyErr_NoMemory();
    c->inferred = c->values + count;
    return true;
}

static void end(call *c) {
    for (int index = 0; c->operands && index < c->input_count + c->result_count; index++)
        ew_py_release(&c->operands[index]);
    PyMem_Free(c->operands);
    PyMem_Free(c->values);
}

static const char *name_of(const call *c, int index) {
    return index < c->input_count ? ew_input_name(c->self->program, index)
                                  : ew_result_name(c->self->program, index - c->input_count);
}

/* ---- Arguments ---- */

static bool bind_operand(call *c, int index, PyObject *object) {
    if (c->operands[index].object)
        return ew_py_fail(EW_ERROR_TYPE, "'%s' has two values", name_of(c, index));
    c->operands[index].object = Py_NewRef(object);
    return true;
}

static bool bind_name(call *c, PyObject *name, PyObject *object) {
    PyObject *position = PyDict_GetItem(c->self->positions, name);
    if (position)
        return bind_operand(c, (int)PyLong_AsLong(position), object);
    int input;
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    return text && ew_py_check(ew_find_input(c->self->program, text, &input)) &&
           bind_operand(c, input, object);
}

static bool bind_dict(call *c, PyObject *dict) {
    PyObject *name, *object;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &name, &object);)
        if (!bind_name(c, name, object))
            return false;
    return true;
}

static bool bind_positions(call *c, PyObject *arguments) {
    Py_ssize_t count = PyTuple_Size(arguments);
    if (count == 1 && PyDict_Check(PyTuple_GetItem(arguments, 0)))
        return bind_dict(c, PyTuple_GetItem(arguments, 0));
    if (c->result_count == 0) /* no kernel is chosen, as ew_infer will say */
        return true;
    if (count > c->input_count)
        return ew_py_fail(EW_ERROR_TYPE, "%zd values for the inputs %R", count, c->self->inputs);
    for (int input = 0; input < count; input++)
        c->operands[input].object = Py_NewRef(PyTuple_GetItem(arguments, input));
    return true;
}

static bool is_word(PyObject *object, const char *word) {
    return PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, word) == 0;
}

static const char *const casting_names[] = {[EW_CAST_NO] = "no",
                                            [EW_CAST_SAFE] = "safe",
                                            [EW_CAST_SAME_KIND] = "same_kind",
                                            [EW_CAST_UNSAFE] = "unsafe"};

static bool set_casting(call *c, PyObject *word) {
    for (c->casting = EW_CAST_UNSAFE; c->casting != EW_CAST_NO; c->casting--)
        if (is_word(word, casting_names[c->casting]))
            return true;
    return is_word(word, "no") || is_word(word, "equiv") ||
           ew_py_fail(EW_ERROR_VALUE,
                      "casting is %R, not 'no', 'equiv', 'safe', 'same_kind' or 'unsafe'", word);
}

static bool bind_keywords(call *c, PyObject *keywords) {
    PyObject *name, *object;
    bool ok = true;
    for (Py_ssize_t at = 0; ok && keywords && PyDict_Next(keywords, &at, &name, &object);) {
        if (is_word(name, "out"))
            c->out = object == Py_None ? NULL : object;
        else if (is_word(name, "casting"))
            ok = set_casting(c, object);
        else
            ok = bind_name(c, name, object);
    }
    return ok;
}

static bool read_inputs(call *c) {
    for (int input = 0; input < c->input_count; input++) {
        ew_py_role role = c->self->updated[input] ? EW_PY_DESTINATION : EW_PY_INPUT;
        if (c->operands[input].object &&
            !ew_py_read(&c->operands[input], name_of(c, input), role, &c->values[input]))
            return false;
    }
    return true;
}

/* ---- Destinations ---- */

/* The operand that holds a result: an update's is its input's. */
static int holder_of(const call *c, int result) {
    int input = ew_result_input(c->self->program, result);
    return input >= 0 && c->operands[input].library ? input : c->input_count + result;
}

static bool bind_destination(call *c, int result, PyObject *array) {
    int index = holder_of(c, result);
    const char *name = name_of(c, index);
    if (array == Py_None || array == c->operands[index].object)
        return true;
    if (index < c->input_count)
        return ew_py_fail(EW_ERROR_VALUE, "'%s' is updated in place and takes no out", name);
    if (!bind_operand(c, index, array) ||
        !ew_py_read(&c->operands[index], name, EW_PY_DESTINATION, &c->values[index]))
        return false;
    if (!c->operands[index].library)
        return ew_py_fail(EW_ERROR_TYPE, "the destination of '%s' is a number, not an array", name);
    return !c->values[index].read_only ||
           ew_py_fail(EW_ERROR_VALUE, "the destination of '%s' is read-only", name);
}

static bool bind_out_dict(call *c) {
    PyObject *name, *array;
    for (Py_ssize_t position = 0; PyDict_Next(c->out, &position, &name, &array);) {
        Py_ssize_t result = PySequence_Index(c->self->results, name);
        if (result < 0) {
            PyErr_Clear();
            return ew_py_fail(EW_ERROR_NAME, "out has %R, but the results are %R", name,
                              c->self->results);
        }
        if (!bind_destination(c, (int)result, array))
            return false;
    }
    return true;
}

static bool bind_out(call *c) {
    if (!c->out)
        return true;
    if (PyDict_Check(c->out))
        return bind_out_dict(c);
    bool several = PyTuple_Check(c->out);
    if ((several ? PyTuple_Size(c->out) : 1) != c->result_count)
        return ew_py_fail(EW_ERROR_VALUE, "out must be a dict, or have an array for each of %R",
                          c->self->results);
    for (int result = 0; result < c->result_count; result++)
        if (!bind_destination(c, result, several ? PyTuple_GetItem(c->out, result) : c->out))
            return false;
    return true;
}

static bool allocate_result(call *c, int index, const ew_value *wanted) {
    const ew_py_library *library = c->leader ? c->leader->library : ew_py_library_of(Py_None);
    PyObject *shape = library ? PyTuple_New(wanted->rank) : NULL;
    for (int axis = 0; shape && axis < wanted->rank; axis++) {
        PyObject *extent = PyLong_FromLongLong(wanted->shape[axis]);
        if (!extent || PyTuple_SetItem(shape, axis, extent) < 0)
            Py_CLEAR(shape);
    }
    if (!shape)
        return false;
    ew_py_operand *operand = &c->operands[index];
    PyObject *like = c->leader ? c->leader->object : Py_None,
             *code = PyLong_FromLong(wanted->dtype);
    operand->object =
        code ? PyObject_CallFunctionObjArgs(library->empty, like, shape, code, NULL) : NULL;
    Py_XDECREF(code);
    Py_DECREF(shape);
    return operand->object &&
           ew_py_read(operand, name_of(c, index), EW_PY_NEW_RESULT, &c->values[index]);
}

static ew_status infer(const call *c) {
    return ew_infer(c->self->program, c->values, c->input_count, c->inferred, c->result_count);
}

/* Inferring is brief, but may wait for other threads' calls, and a traced one needs the GIL. */
static bool prepare_results(call *c) {
    if (!(c->self->traced ? EW_PY_RELEASED(infer(c)) : ew_py_check(infer(c))))
        return false;
    for (int result = 0; result < c->result_count; result++) {
        int index = holder_of(c, result);
        ew_dtype from = c->inferred[result].dtype, to = c->values[index].dtype;
        if (!c->operands[index].object) {
            if (!allocate_result(c, index, &c->inferred[result]))
                return false;
        } else if (from != to && !ew_can_cast(from, to, c->casting)) {
            return ew_py_fail(EW_ERROR_TYPE, "cannot cast '%s' from %s to %s with casting='%s'",
                              name_of(c, index), ew_dtype_name(from), ew_dtype_name(to),
                              casting_names[c->casting]);
        }
    }
    return true;
}

/* ---- The queue ---- */

/* A GPU array leads, else any array that is not NumPy's. */
static void choose_leader(call *c) {
    int best = 0;
    for (int index = 0; index < c->input_count + c->result_count; index++) {
        const ew_py_library *library = c->operands[index].library;
        bool numpy = !library || library->route == EW_PY_BUFFER;
        int claim = c->values[index].place == EW_DEVICE ? 2 : !numpy;
        if (claim > best) {
            best = claim;
            c->leader = &c->operands[index];
        }
    }
}

/* Work on another library's stream ends before ours begins, and ours before the call returns. */
static bool join_stream(call *c, const ew_py_operand *operand) {
    ew_queue theirs;
    if (!ew_py_current_queue(operand->library, operand->ordinal, &theirs))
        return false;
    if (theirs.stream == c->queue.stream)
        return true;
    c->must_wait = true;
    return EW_PY_RELEASED(ew_wait(&theirs));
}

static bool admit_gpu_array(call *c, int index) {
    const ew_py_operand *operand = &c->operands[index];
    const ew_queue *named = &c->self->queue;
    if (!c->self->follows_arrays && ((named->device != EW_GPU && named->device != EW_AUTO) ||
                                     (named->has_ordinal && named->ordinal != operand->ordinal)))
        return ew_py_fail(EW_ERROR_VALUE, "'%s' is on gpu:%d, not on the device that was named",
                          name_of(c, index), operand->ordinal);
    if (operand->ordinal != c->leader->ordinal)
        return ew_py_fail(EW_ERROR_VALUE, "'%s' is on gpu:%d, but another array is on gpu:%d",
                          name_of(c, index), operand->ordinal, c->leader->ordinal);
    /* A library that hides its stream may use or free the memory as soon as the call returns. */
    c->must_wait |= operand->library->route == EW_PY_CAPSULE;
    return operand->library == c->leader->library || join_stream(c, operand);
}

static bool choose_queue(call *c) {
    c->queue = c->self->queue;
    if (!c->leader || c->values[c->leader - c->operands].place != EW_DEVICE)
        return true;
    c->must_wait = c->leader->ordinal == EW_PY_SIMULATOR;
    if (c->must_wait)
        return true;
    bool ok = ew_py_current_queue(c->leader->library, c->leader->ordinal, &c->queue);
    for (int index = 0; ok && index < c->input_count + c->result_count; index++)
        ok = c->values[index].place != EW_DEVICE || admit_gpu_array(c, index);
    return ok;
}

/* ---- Running ---- */

static ew_status run(const call *c) {
    ew_status status = ew_run(c->self->program, c->values, c->input_count,
                              c->values + c->input_count, c->result_count, &c->queue);
    return status == EW_OK && c->must_wait ? ew_wait(&c->queue) : status;
}

static PyObject *finish_result(const call *c, int result) {
    const ew_py_operand *operand = &c->operands[holder_of(c, result)];
    return ew_py_write_back(operand) ? Py_NewRef(operand->object) : NULL;
}

static PyObject *finish(const call *c) {
    if (c->result_count == 1)
        return finish_result(c, 0);
    PyObject *results = PyTuple_New(c->result_count);
    for (int result = 0; results && result < c->result_count; result++) {
        PyObject *array = finish_result(c, result);
        if (!array || PyTuple_SetItem(results, result, array) < 0)
            Py_CLEAR(results);
    }
    return results;
}

PyObject *ew_py_call(PyObject *self, PyObject *arguments, PyObject *keywords) {
    call c;
    PyObject *results = NULL;
    if (begin(&c, self) && bind_positions(&c, arguments) && bind_keywords(&c, keywords) &&
        read_inputs(&c) && bind_out(&c)) {
        choose_leader(&c);
        if (prepare_results(&c) && choose_queue(&c) && EW_PY_RELEASED(run(&c)))
            results = finish(&c);
    }
    end(&c);
    return results;
}

/* ---- Explaining ---- */

/* A string is a type; anything else is a value. */
static bool read_bindings(call *c, ew_binding *bindings) {
    for (int input = 0; input < c->input_count; input++) {
        ew_py_operand *operand = &c->operands[input];
        if (operand->object && PyUnicode_Check(operand->object))
            bindings[input].type = PyUnicode_AsUTF8AndSize(operand->object, NULL);
        else if (operand->object)
            ew_py_read(operand, name_of(c, input), EW_PY_INPUT, &bindings[input].value);
        if (PyErr_Occurred())
            return false;
    }
    return true;
}

PyObject *ew_py_explain(PyObject *self, PyObject *arguments) {
    int stage;
    PyObject *inputs, *explanation = NULL;
    if (!PyArg_ParseTuple(arguments, "iO!", &stage, &PyDict_Type, &inputs))
        return NULL;
    ew_program *program = ((ew_py_program *)self)->program;
    ew_binding *bindings = PyMem_Calloc(ew_input_count(program), sizeof *bindings);
    if (!bindings)
        return PyErr_NoMemory();
    call c;
    char *text = NULL;
    if (begin(&c, self) && bind_dict(&c, inputs) && read_bindings(&c, bindings) &&
        EW_PY_RELEASED(ew_explain(program, bindings, (ew_explain_stage)stage, &text)))
        explanation = ew_py_text(text);
    free(text);
    PyMem_Free(bindings);
    end(&c);
    return explanation;
}

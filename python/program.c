/* The type _core.Program, which owns an ew_program. ewise.Program derives from it. */
#include "python/binding.h"

#include <structmember.h>

/* The library may call this on any thread. */
static void trace_line(void *self, const char *line) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *returned = PyObject_CallMethod(self, "_trace", "N", ew_py_text(line));
    if (!returned)
        PyErr_WriteUnraisable(self);
    Py_XDECREF(returned);
    PyGILState_Release(state);
}

static PyObject *list_names(const ew_program *program, int count,
                            const char *(*name_of)(const ew_program *, int)) {
    PyObject *names = PyTuple_New(count);
    for (int index = 0; names && index < count; index++) {
        PyObject *name = PyUnicode_InternFromString(name_of(program, index));
        if (!name || PyTuple_SetItem(names, index, name) < 0)
            Py_CLEAR(names);
    }
    return names;
}

static bool describe_program(ew_py_program *self) {
    int inputs = ew_input_count(self->program), results = ew_result_count(self->program);
    self->inputs = list_names(self->program, inputs, ew_input_name);
    self->results = self->inputs ? list_names(self->program, results, ew_result_name) : NULL;
    self->positions = self->results ? PyDict_New() : NULL;
    bool ok = self->positions;
    for (int input = 0; ok && input < inputs; input++) {
        PyObject *index = PyLong_FromLong(input);
        ok = index && !PyDict_SetItem(self->positions, PyTuple_GetItem(self->inputs, input), index);
        Py_XDECREF(index);
    }
    if (!ok)
        return false;
    self->updated = PyMem_Calloc(inputs, sizeof *self->updated);
    if (!self->updated)
        return PyErr_NoMemory();
    for (int result = 0; result < results; result++)
        if (ew_result_input(self->program, result) >= 0)
            self->updated[ew_result_input(self->program, result)] = true;
    return true;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    ew_options options = {0};
    const char *text;
    int device, ordinal, compiler, schedule, fast_math, cache, traced;
    Py_ssize_t memory_limit;
    if (!PyArg_ParseTuple(arguments, "siiziiiippinp", &text, &device, &ordinal, &options.kernel,
                          &compiler, &options.arch, &schedule, &options.block, &fast_math, &cache,
                          &options.threads, &memory_limit, &traced))
        return NULL;
    ew_py_program *self = (ew_py_program *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    options.compiler = (ew_compiler)compiler;
    options.schedule = (ew_schedule)schedule;
    options.fast_math = fast_math;
    options.no_cache = !cache;
    options.memory_limit = (size_t)memory_limit;
    options.trace = traced ? trace_line : NULL;
    options.user = self;
    self->traced = traced;
    self->follows_arrays = device < 0;
    self->queue = (ew_queue){.device = device < 0 ? EW_CPU : (ew_device)device,
                             .has_ordinal = ordinal >= 0,
                             .ordinal = ordinal < 0 ? 0 : ordinal};
    if (!EW_PY_RELEASED(ew_compile(text, &options, &self->program)) || !describe_program(self))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void destroy(PyObject *object) {
    ew_py_program *self = (ew_py_program *)object;
    PyTypeObject *type = Py_TYPE(object);
    ew_program_destroy(self->program);
    Py_XDECREF(self->inputs);
    Py_XDECREF(self->results);
    Py_XDECREF(self->positions);
    PyMem_Free(self->updated);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyObject *uses_constant(PyObject *self, PyObject *name) {
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    if (!text)
        return NULL;
    int input;
    ew_status status = ew_find_input(((ew_py_program *)self)->program, text, &input);
    return PyBool_FromLong(status == EW_ERROR_VALUE);
}

PyObject *ew_py_program_type(void) {
    static PyMemberDef members[] = {
        {"inputs", T_OBJECT, offsetof(ew_py_program, inputs), READONLY, "The inputs' names."},
        {"results", T_OBJECT, offsetof(ew_py_program, results), READONLY, "The results' names."},
        {0}};
    static PyMethodDef methods[] = {{"_explain", ew_py_explain, METH_VARARGS, NULL},
                                    {"_uses_constant", uses_constant, METH_O, NULL},
                                    {0}};
    static PyType_Slot slots[] = {{Py_tp_new, create},      {Py_tp_dealloc, destroy},
                                  {Py_tp_call, ew_py_call}, {Py_tp_members, members},
                                  {Py_tp_methods, methods}, {0}};
    static PyType_Spec specification = {.name = "ewise._core.Program",
                                        .basicsize = sizeof(ew_py_program),
                                        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                        .slots = slots};
    return PyType_FromSpec(&specification);
}

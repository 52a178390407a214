/* The module ewise._core: its set-up, its exceptions and `wait`. */
#include "python/binding.h"

static PyObject *exceptions; /* a tuple, indexed by status - 1 */

static bool raise_text(ew_status status, PyObject *message) {
    if (message)
        PyErr_SetObject(PyTuple_GetItem(exceptions, status - 1), message);
    Py_XDECREF(message);
    return false;
}

bool ew_py_fail(ew_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    return raise_text(status, message);
}

PyObject *ew_py_text(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

bool ew_py_check(ew_status status) {
    return status == EW_OK || raise_text(status, ew_py_text(ew_error()));
}

static PyObject *wait_for(PyObject *Py_UNUSED(module), PyObject *array) {
    ew_py_operand operand = {.object = Py_NewRef(array)};
    ew_value value = {0};
    ew_queue queue;
    bool ok = ew_py_read(&operand, "array", EW_PY_INPUT, &value);
    if (ok && value.place == EW_DEVICE)
        ok = ew_py_current_queue(operand.library, operand.ordinal, &queue) &&
             EW_PY_RELEASED(ew_wait(&queue));
    ew_py_release(&operand);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef functions[] = {
    {"wait", wait_for, METH_O,
     "wait(array, /)\n--\n\n"
     "Waits for the current stream of an array's library and GPU, and raises BoundsError if the\n"
     "work queued there met an index out of range."},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ewise._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void) {
    PyObject *errors = PyImport_ImportModule("ewise._errors");
    exceptions = errors ? PyObject_GetAttrString(errors, "BY_STATUS") : NULL;
    Py_XDECREF(errors);
    if (!exceptions || !ew_py_load_libraries())
        return NULL;

    PyObject *module = PyModule_Create(&definition);
    PyObject *type = module ? ew_py_program_type() : NULL;
    if (!type || PyModule_AddObjectRef(module, "Program", type) < 0 ||
        PyModule_AddStringConstant(module, "VERSION", EW_VERSION) < 0)
        Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}

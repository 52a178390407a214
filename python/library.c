/* Finds the adapter for an array's type, and asks it for the current stream. */
#include "python/binding.h"

static PyObject *choose_adapter; /* ewise._libraries.adapter_for */
static PyObject *codes;          /* ewise._libraries.CODES */
static PyObject *known;          /* type to a capsule with its ew_py_library, kept for good */
struct ew_py_names ew_py_names;

static bool get_member(PyObject *owner, const char *name, PyObject **member) {
    *member = PyObject_GetAttrString(owner, name);
    return *member;
}

bool ew_py_load_libraries(void) {
    PyObject *module = PyImport_ImportModule("ewise._libraries");
    bool ok = module && (choose_adapter = PyObject_GetAttrString(module, "adapter_for")) &&
              (codes = PyObject_GetAttrString(module, "CODES")) && (known = PyDict_New());
    Py_XDECREF(module);
#define X(name) ok = ok && (ew_py_names.name = PyUnicode_InternFromString(#name));
    EW_PY_NAMES(X)
#undef X
    return ok;
}

bool ew_py_dtype_of(PyObject *array, ew_dtype *dtype) {
    PyObject *theirs = PyObject_GetAttr(array, ew_py_names.dtype);
    PyObject *code = theirs ? Py_XNewRef(PyDict_GetItem(codes, theirs)) : NULL;
    if (theirs && !code) /* slower, but it calls __missing__ */
        code = PyObject_GetItem(codes, theirs);
    if (code)
        *dtype = (ew_dtype)PyLong_AsLong(code);
    Py_XDECREF(theirs);
    Py_XDECREF(code);
    return code;
}

static void destroy_library(PyObject *capsule) {
    ew_py_library *library = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(library->doubts);
    Py_XDECREF(library->mark_changed);
    Py_XDECREF(library->read);
    Py_XDECREF(library->write);
    Py_XDECREF(library->empty);
    Py_XDECREF(library->stream);
    free(library);
}

static bool find_exchange(PyObject *type, ew_py_library *library) {
    PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
    library->exchange = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    if (!library->exchange)
        return false;
    return (library->exchange->major == DL_MAJOR_VERSION && library->exchange->describe) ||
           ew_py_fail(EW_ERROR_TYPE, "%R speaks an unknown version of DLPack", type);
}

static bool fill_library(PyObject *type, ew_py_library *library) {
    PyObject *adapter = PyObject_CallFunctionObjArgs(choose_adapter, type, NULL), *route = NULL;
    bool ok = adapter && get_member(adapter, "doubts", &library->doubts) &&
              get_member(adapter, "read", &library->read) &&
              get_member(adapter, "mark_changed", &library->mark_changed) &&
              get_member(adapter, "write", &library->write) &&
              get_member(adapter, "empty", &library->empty) &&
              get_member(adapter, "stream", &library->stream) &&
              get_member(adapter, "route", &route);
    if (ok)
        library->route = (ew_py_route)PyLong_AsLong(route);
    Py_XDECREF(route);
    Py_XDECREF(adapter);
    return ok && (library->route != EW_PY_EXCHANGE || find_exchange(type, library));
}

static bool learn_type(PyObject *type) {
    ew_py_library *library = calloc(1, sizeof *library);
    if (!library)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(library, NULL, destroy_library);
    if (!capsule) {
        free(library);
        return false;
    }
    /* Another thread may have got here first, and be using its entry. */
    bool ok = fill_library(type, library) &&
              (PyDict_GetItem(known, type) || PyDict_SetItem(known, type, capsule) == 0);
    Py_DECREF(capsule);
    return ok;
}

const ew_py_library *ew_py_library_of(PyObject *object) {
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject *capsule = PyDict_GetItem(known, type);
    if (!capsule && learn_type(type))
        capsule = PyDict_GetItem(known, type);
    return capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
}

bool ew_py_current_queue(const ew_py_library *library, int ordinal, ew_queue *queue) {
    *queue = (ew_queue){.device = EW_GPU, .has_ordinal = true, .ordinal = ordinal};
    if (library->exchange)
        return library->exchange->current_stream(DL_CUDA, ordinal, &queue->stream) == 0;
    if (library->stream == Py_None)
        return true;
    PyObject *number = PyLong_FromLong(ordinal);
    PyObject *stream = number ? PyObject_CallFunctionObjArgs(library->stream, number, NULL) : NULL;
    Py_XDECREF(number);
    queue->stream = stream ? PyLong_AsVoidPtr(stream) : NULL;
    Py_XDECREF(stream);
    return !PyErr_Occurred();
}

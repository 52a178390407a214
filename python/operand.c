/* Describes a Python number or array as an ew_value, without copying its data. */
#include "python/binding.h"

/* ---- Numbers ---- */

static bool read_integer(PyObject *object, const char *name, ew_number *number) {
    int overflow;
    number->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow)
        return true;
    PyObject *upper = PyObject_CallMethod(object, "__rshift__", "i", 64);
    if (!upper)
        return false;
    number->integer = PyLong_AsLongLongAndOverflow(upper, &overflow);
    Py_DECREF(upper);
    number->integer *= __extension__(__int128) 1 << 64;
    number->integer += PyLong_AsUnsignedLongLongMask(object);
    return !overflow || ew_py_fail(EW_ERROR_OVERFLOW, "'%s' does not fit in 128 bits", name);
}

/* Subclasses, such as numpy.float64, have a dtype and are not weak. */
static bool is_weak(PyObject *object) {
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
           PyComplex_CheckExact(object);
}

static bool read_number(PyObject *object, const char *name, ew_number *number) {
    if (PyLong_Check(object)) {
        number->kind = PyBool_Check(object) ? EW_WEAK_BOOL : EW_WEAK_INT;
        return read_integer(object, name, number);
    }
    if (PyFloat_CheckExact(object))
        *number = (ew_number){.kind = EW_WEAK_FLOAT, .real = PyFloat_AsDouble(object)};
    else
        *number = (ew_number){.kind = EW_WEAK_COMPLEX,
                              .real = PyComplex_RealAsDouble(object),
                              .imag = PyComplex_ImagAsDouble(object)};
    return true;
}

/* ---- Arrays ---- */

static bool set_rank(ew_value *value, const char *name, Py_ssize_t rank) {
    value->rank = (int)rank;
    return rank <= EW_MAX_RANK ||
           ew_py_fail(EW_ERROR_VALUE, "'%s' has %zd dimensions, and the limit is %d", name, rank,
                      EW_MAX_RANK);
}

static bool set_axis(ew_value *value, const char *name, int axis, int64_t extent, int64_t bytes) {
    int64_t size = (int64_t)ew_dtype_size(value->dtype);
    value->shape[axis] = extent;
    value->strides[axis] = bytes / size;
    return bytes % size == 0 || extent <= 1 || !value->data ||
           ew_py_fail(EW_ERROR_VALUE, "a stride of '%s' is not a whole number of elements", name);
}

static int64_t integer_at(PyObject *tuple, Py_ssize_t index) {
    return PyLong_AsLongLong(PyTuple_GetItem(tuple, index));
}

static bool read_buffer(ew_py_operand *operand, PyObject *array, const char *name,
                        ew_value *value) {
    /* The protocol has no format for bf16, so the dtype comes from the array. */
    Py_buffer *buffer = &operand->buffer;
    if (!ew_py_dtype_of(array, &value->dtype) ||
        PyObject_GetBuffer(array, buffer, PyBUF_STRIDES) < 0)
        return false;
    value->place = EW_HOST;
    value->data = buffer->len ? buffer->buf : NULL;
    value->read_only = buffer->readonly;
    bool ok = set_rank(value, name, buffer->ndim);
    for (int axis = 0; ok && axis < value->rank; axis++)
        ok = set_axis(value, name, axis, buffer->shape[axis], buffer->strides[axis]);
    size_t alignment = ew_dtype_size(value->dtype) / (ew_dtype_kind(value->dtype) == 'c' ? 2 : 1);
    return ok && ((uintptr_t)value->data % alignment == 0 ||
                  ew_py_fail(EW_ERROR_VALUE, "'%s' is not aligned", name));
}

static bool read_pointer(ew_py_operand *operand, PyObject *array, const char *name,
                         ew_value *value) {
    PyObject *data = NULL, *address = NULL, *ordinal = NULL, *shape = NULL, *strides = NULL;
    bool ok = ew_py_dtype_of(array, &value->dtype) &&
              (data = PyObject_GetAttr(array, ew_py_names.data)) &&
              (address = PyObject_GetAttr(data, ew_py_names.ptr)) &&
              (ordinal = PyObject_GetAttr(data, ew_py_names.device_id)) &&
              (shape = PyObject_GetAttr(array, ew_py_names.shape)) &&
              (strides = PyObject_GetAttr(array, ew_py_names.strides)) &&
              set_rank(value, name, PyTuple_Size(shape));
    if (ok) {
        value->data = PyLong_AsVoidPtr(address);
        operand->ordinal = (int)PyLong_AsLong(ordinal);
        value->place = operand->ordinal == EW_PY_HOST ? EW_HOST : EW_DEVICE;
    }
    for (int axis = 0; ok && axis < value->rank; axis++)
        ok = set_axis(value, name, axis, integer_at(shape, axis), integer_at(strides, axis));
    Py_XDECREF(data);
    Py_XDECREF(address);
    Py_XDECREF(ordinal);
    Py_XDECREF(shape);
    Py_XDECREF(strides);
    return ok && !PyErr_Occurred();
}

static bool find_dtype(const dl_tensor *tensor, ew_dtype *dtype) {
    static const uint8_t codes[] = {
        [EW_BOOL] = DL_BOOL, [EW_I8] = DL_INT,      [EW_I16] = DL_INT,     [EW_I32] = DL_INT,
        [EW_I64] = DL_INT,   [EW_U8] = DL_UINT,     [EW_U16] = DL_UINT,    [EW_U32] = DL_UINT,
        [EW_U64] = DL_UINT,  [EW_F16] = DL_FLOAT,   [EW_BF16] = DL_BFLOAT, [EW_F32] = DL_FLOAT,
        [EW_F64] = DL_FLOAT, [EW_C64] = DL_COMPLEX, [EW_C128] = DL_COMPLEX};
    for (size_t index = 0; tensor->type_lanes == 1 && index < sizeof codes; index++) {
        *dtype = (ew_dtype)index;
        if (codes[index] == tensor->type_code && ew_dtype_size(*dtype) * 8 == tensor->type_bits)
            return true;
    }
    return ew_py_fail(EW_ERROR_TYPE, "ewise has no such dtype");
}

static bool read_tensor(ew_py_operand *operand, const dl_tensor *tensor, const char *name,
                        ew_value *value) {
    bool on_gpu = tensor->device_type == DL_CUDA || tensor->device_type == DL_CUDA_MANAGED;
    if (!on_gpu && tensor->device_type != DL_CPU && tensor->device_type != DL_CUDA_HOST)
        return ew_py_fail(EW_ERROR_VALUE, "'%s' is neither on the CPU nor on a CUDA GPU", name);
    if (!find_dtype(tensor, &value->dtype) || !set_rank(value, name, tensor->rank))
        return false;
    operand->ordinal = tensor->ordinal;
    value->place = on_gpu ? EW_DEVICE : EW_HOST;
    value->data = tensor->data ? tensor->data + tensor->byte_offset : NULL;
    int64_t dense = 1;
    for (int axis = value->rank - 1; axis >= 0; axis--) {
        value->shape[axis] = tensor->shape[axis];
        value->strides[axis] = tensor->strides ? tensor->strides[axis] : dense;
        dense *= tensor->shape[axis];
    }
    return true;
}

/* The capsule is left unconsumed, so that its own destructor lets go of the array. */
static bool read_capsule(ew_py_operand *operand, PyObject *capsule, const char *name,
                         ew_value *value) {
    if (PyCapsule_IsValid(capsule, "dltensor")) {
        value->read_only = true; /* the old form cannot say */
        return read_tensor(operand, PyCapsule_GetPointer(capsule, "dltensor"), name, value);
    }
    const dl_versioned_tensor *held = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (!held)
        return false;
    if (held->major != DL_MAJOR_VERSION)
        return ew_py_fail(EW_ERROR_TYPE, "its version of DLPack is unknown");
    value->read_only = held->flags & (DL_READ_ONLY | DL_COPIED);
    return read_tensor(operand, &held->tensor, name, value);
}

static bool read_exchange(ew_py_operand *operand, PyObject *array, const char *name,
                          ew_value *value) {
    dl_tensor tensor;
    return operand->library->exchange->describe(array, &tensor) == 0 &&
           read_tensor(operand, &tensor, name, value);
}

static bool (*const readers[])(ew_py_operand *, PyObject *, const char *, ew_value *) = {
    [EW_PY_BUFFER] = read_buffer,
    [EW_PY_POINTER] = read_pointer,
    [EW_PY_CAPSULE] = read_capsule,
    [EW_PY_EXCHANGE] = read_exchange,
};

/* ---- Operands ---- */

static bool is_beyond_doubt(const ew_py_operand *operand, ew_dtype dtype) {
    PyObject *doubts = PyTuple_GetItem(operand->library->doubts, dtype);
    bool plain = true;
    for (Py_ssize_t i = 0, count = PyTuple_Size(doubts); plain && i < count; i++) {
        PyObject *answer =
            PyObject_CallFunctionObjArgs(PyTuple_GetItem(doubts, i), operand->object, NULL);
        plain = answer == Py_False;
        Py_XDECREF(answer);
    }
    return plain;
}

/* The usual array runs no Python code. False, with no exception, leaves it to the adapter. */
static bool read_directly(ew_py_operand *operand, const char *name, ew_py_role role,
                          ew_value *value) {
    if (operand->library->doubts == Py_None)
        return false;
    if (readers[operand->library->route](operand, operand->object, name, value) &&
        (role == EW_PY_NEW_RESULT || is_beyond_doubt(operand, value->dtype)))
        return true;
    PyErr_Clear();
    PyBuffer_Release(&operand->buffer);
    return false;
}

static bool read_stand_in(ew_py_operand *operand, const char *name, ew_py_role role,
                          ew_value *value) {
    const ew_py_library *library = operand->library;
    operand->stand_in = PyObject_CallFunctionObjArgs(
        role == EW_PY_DESTINATION ? library->write : library->read, operand->object, NULL);
    return operand->stand_in && readers[library->route](operand, operand->stand_in, name, value);
}

static bool mark_changed(const ew_py_operand *operand) {
    if (operand->library->mark_changed == Py_None)
        return true;
    PyObject *returned =
        PyObject_CallFunctionObjArgs(operand->library->mark_changed, operand->object, NULL);
    Py_XDECREF(returned);
    return returned;
}

/* Puts the operand's name before a TypeError. */
static bool blame(const char *name) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    ew_py_fail(EW_ERROR_TYPE, "'%s': %S", name, error);
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return false;
}

bool ew_py_read(ew_py_operand *operand, const char *name, ew_py_role role, ew_value *value) {
    if (is_weak(operand->object)) {
        value->place = EW_NUMBER;
        return read_number(operand->object, name, &value->number);
    }
    operand->library = ew_py_library_of(operand->object);
    if (!operand->library ||
        !(read_directly(operand, name, role, value) || read_stand_in(operand, name, role, value)))
        return blame(name);
    if (!value->data && ew_element_count(value))
        return ew_py_fail(EW_ERROR_VALUE, "'%s' has a shape but no memory", name);
    value->read_only &= role != EW_PY_NEW_RESULT; /* even an immutable array is written once */
    return role != EW_PY_DESTINATION || mark_changed(operand);
}

bool ew_py_write_back(const ew_py_operand *operand) {
    bool copied = operand->stand_in && operand->library->route == EW_PY_BUFFER &&
                  operand->library->doubts != Py_None;
    return !copied || PyObject_SetItem(operand->object, Py_Ellipsis, operand->stand_in) == 0;
}

void ew_py_release(ew_py_operand *operand) {
    PyBuffer_Release(&operand->buffer);
    Py_XDECREF(operand->stand_in);
    Py_XDECREF(operand->object);
}

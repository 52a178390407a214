/* What the files of the extension module share. A function that returns false or NULL has set a
 * Python exception. */
#ifndef EW_PYTHON_BINDING_H
#define EW_PYTHON_BINDING_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdlib.h>
#include <string.h>

#include "ewise.h"
#include "python/dlpack.h"

/* ---- module.c ---- */

bool ew_py_fail(ew_status status, const char *format, ...);
/* Raises the library's last message unless `status` is EW_OK. */
bool ew_py_check(ew_status status);
PyObject *ew_py_text(const char *text);

/* Evaluates a library call with the GIL released. */
#define EW_PY_RELEASED(call)                                                                       \
    __extension__({                                                                                \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        ew_status outcome = (call);                                                                \
        PyEval_RestoreThread(thread);                                                              \
        ew_py_check(outcome);                                                                      \
    })

/* ---- library.c ---- */

/* How an array is described. ewise/_libraries.py says more of these, and of the members below. */
typedef enum { EW_PY_BUFFER, EW_PY_POINTER, EW_PY_CAPSULE, EW_PY_EXCHANGE } ew_py_route;

/* An array library's adapter, with its members looked up once. */
typedef struct {
    ew_py_route route;
    PyObject *doubts, *read, *write, *mark_changed, *empty, *stream;
    const dl_exchange *exchange;
} ew_py_library;

/* The attributes that each call looks up, interned. */
#define EW_PY_NAMES(X) X(data) X(device_id) X(dtype) X(ptr) X(shape) X(strides)
#define X(name) PyObject *name;
extern struct ew_py_names { EW_PY_NAMES(X) } ew_py_names;
#undef X

bool ew_py_load_libraries(void);
const ew_py_library *ew_py_library_of(PyObject *object);
/* The dtype of an array that has a NumPy or PyTorch `dtype`. */
bool ew_py_dtype_of(PyObject *array, ew_dtype *dtype);
/* The library's current stream on a GPU; the default stream if it does not say. */
bool ew_py_current_queue(const ew_py_library *library, int ordinal, ew_queue *queue);

/* ---- operand.c ---- */

/* Ordinals that are no GPU. */
enum { EW_PY_HOST = -1, EW_PY_SIMULATOR = -2 };

/* What keeps the memory of one ew_value alive during a call. All zeros is an empty operand. */
typedef struct {
    PyObject *object;
    PyObject *stand_in;           /* what the adapter gave in its place, if it was asked */
    const ew_py_library *library; /* NULL for a number */
    Py_buffer buffer;
    int ordinal;
} ew_py_operand;

typedef enum { EW_PY_INPUT, EW_PY_DESTINATION, EW_PY_NEW_RESULT } ew_py_role;

/* Describes operand->object, which is the input or result `name`. */
bool ew_py_read(ew_py_operand *operand, const char *name, ew_py_role role, ew_value *value);
/* Completes a write that went to a stand-in for the caller's array. */
bool ew_py_write_back(const ew_py_operand *operand);
void ew_py_release(ew_py_operand *operand);

/* ---- program.c and call.c ---- */

typedef struct {
    PyObject base;
    ew_program *program;
    PyObject *inputs, *results; /* tuples of names */
    PyObject *positions;        /* input name to index */
    bool *updated;              /* for each input */
    ew_queue queue;
    bool traced;
    bool follows_arrays; /* no device was named */
} ew_py_program;

PyObject *ew_py_program_type(void);
PyObject *ew_py_call(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *ew_py_explain(PyObject *self, PyObject *arguments);

#endif

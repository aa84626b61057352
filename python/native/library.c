// Loads libcrfkit, once in each process, and converts its errors.
//
// The Go runtime does not survive fork. So the extension does not link against the library: a
// forked child loads a new copy, with a new runtime, and its objects load themselves again there.

#include "native.h"

#include <dlfcn.h>
#include <pthread.h>

Library library;
unsigned fork_generation;

static bool is_library_bound; // in this generation

static void start_generation(void) {
    fork_generation++;
    is_library_bound = false;
}

// Unlike os.register_at_fork, pthread_atfork also sees a fork by the program that embeds Python.
bool register_fork_handler(void) {
    if (pthread_atfork(nullptr, nullptr, start_generation) == 0) return true;
    PyErr_NoMemory();
    return false;
}

bool ensure_library(void) {
    if (is_library_bound) return true;
    PyObject *loader = PyImport_ImportModule("crfkit._library");
    PyObject *result = loader ? PyObject_CallMethod(loader, "load_library", "I", fork_generation) : nullptr;
    Py_XDECREF(loader);
    Py_XDECREF(result);
    return result != nullptr;
}

PyObject *bind_library(PyObject *, PyObject *path) {
    if (is_library_bound) Py_RETURN_NONE; // another thread was faster
    const char *path_bytes = PyBytes_AsString(path);
    if (!path_bytes) return nullptr;
    void *handle = dlopen(path_bytes, RTLD_NOW | RTLD_LOCAL);
    bool is_complete = handle != nullptr;
#define BIND_FUNCTION(name) is_complete = is_complete && (library.name = dlsym(handle, "crfkit_" #name));
    FOR_EACH_FUNCTION(BIND_FUNCTION)
    if (!is_complete) return PyErr_Format(PyExc_ImportError, "cannot load libcrfkit: %s", dlerror());
    is_library_bound = true;
    Py_RETURN_NONE;
}

bool check_status(crfkit_status status, const crfkit_error *error, Py_ssize_t first_sequence) {
    if (status == CRFKIT_OK) return true;
    PyObject *type = status == CRFKIT_ERROR_INVALID  ? PyExc_ValueError
                     : status == CRFKIT_ERROR_MEMORY ? PyExc_MemoryError
                                                     : PyExc_RuntimeError;
    if (status == CRFKIT_ERROR_SYSTEM) {
        PyObject *arguments = Py_BuildValue("iN", error->error_number, decode_text(error->message, strlen(error->message)));
        if (arguments) PyErr_SetObject(PyExc_OSError, arguments);
        Py_XDECREF(arguments);
    } else if (error->sentence >= 0) {
        PyErr_Format(type, "sequence %zd, item %zd: %s", first_sequence + (Py_ssize_t)error->sentence,
                     (Py_ssize_t)error->token, error->message);
    } else {
        PyErr_Format(type, "%s", error->message);
    }
    return false;
}

PyObject *consume_buffer(crfkit_buffer buffer) {
    PyObject *bytes = PyBytes_FromStringAndSize(buffer.data, (Py_ssize_t)buffer.size);
    free(buffer.data);
    return bytes;
}

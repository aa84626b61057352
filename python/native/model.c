// The type Model: a crfkit_model that loads itself again in a forked child.

#include "native.h"

static PyObject *convert_strings(const char *const *strings, size_t count) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *string = decode_text(strings[i], strlen(strings[i]));
        if (!string || PyTuple_SetItem(tuple, (Py_ssize_t)i, string) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

static crfkit_model *load_model(PyObject *data, PyObject *encoding) {
    char *bytes;
    Py_ssize_t size;
    const char *encoding_name = PyUnicode_AsUTF8AndSize(encoding, nullptr);
    if (!encoding_name || PyBytes_AsStringAndSize(data, &bytes, &size) < 0 || !ensure_library()) return nullptr;
    crfkit_model *model;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.load_model(bytes, (size_t)size, encoding_name, &model, &error));
    return check_status(status, &error, 0) ? model : nullptr;
}

crfkit_model *resolve_model(Model *self) {
    if (self->generation == fork_generation) return self->model;
    crfkit_model *model = load_model(self->data, self->encoding);
    if (!model) return nullptr;
    if (self->generation == fork_generation) {
        library.free_model(model); // another thread was faster
    } else {
        self->model = model;
        self->generation = fork_generation;
    }
    return self->model;
}

PyObject *wrap_model(crfkit_model *model, PyObject *data, PyObject *encoding) {
    Model *self = (Model *)PyType_GenericAlloc(model_type, 0);
    if (!self) {
        library.free_model(model);
        return nullptr;
    }
    const crfkit_model_info *info = library.get_model_info(model);
    self->model = model;
    self->generation = fork_generation;
    self->data = Py_NewRef(data);
    self->encoding = Py_NewRef(encoding);
    self->labels = convert_strings(info->labels, info->label_count);
    self->span_types = self->labels ? convert_strings(info->span_types, info->span_type_count) : nullptr;
    if (!self->span_types) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *create_model(PyTypeObject *, PyObject *arguments, PyObject *) {
    PyObject *data, *encoding;
    if (!PyArg_ParseTuple(arguments, "SU", &data, &encoding)) return nullptr;
    crfkit_model *model = load_model(data, encoding);
    return model ? wrap_model(model, data, encoding) : nullptr;
}

static void destroy_model(Model *self) {
    if (self->generation == fork_generation) library.free_model(self->model);
    Py_XDECREF(self->data);
    Py_XDECREF(self->encoding);
    Py_XDECREF(self->labels);
    Py_XDECREF(self->span_types);
    free_object(self);
}

static PyObject *get_info(Model *self, PyObject *) {
    const crfkit_model *model = resolve_model(self);
    if (!model) return nullptr;
    const crfkit_model_info *info = library.get_model_info(model);
    return Py_BuildValue("OnNLNs", self->labels, (Py_ssize_t)info->column_count, PyBool_FromLong(info->reads_attributes),
                         (long long)info->weight_count, decode_text(info->templates, strlen(info->templates)), info->format);
}

static PyObject *serialize_model(Model *self, PyObject *arguments) {
    const char *format;
    const crfkit_model *model = PyArg_ParseTuple(arguments, "s", &format) ? resolve_model(self) : nullptr;
    if (!model) return nullptr;
    crfkit_buffer buffer;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.serialize_model(model, format, &buffer, &error));
    return check_status(status, &error, 0) ? consume_buffer(buffer) : nullptr;
}

static PyObject *save_model(Model *self, PyObject *arguments) {
    const char *path, *format;
    const crfkit_model *model = PyArg_ParseTuple(arguments, "ys", &path, &format) ? resolve_model(self) : nullptr;
    if (!model) return nullptr;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.save_model(model, path, format, &error));
    return check_status(status, &error, 0) ? Py_NewRef(Py_None) : nullptr;
}

PyObject *dump_crfsuite(PyObject *, PyObject *data) {
    char *bytes;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(data, &bytes, &size) < 0 || !ensure_library()) return nullptr;
    crfkit_buffer buffer;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.dump_crfsuite(bytes, (size_t)size, &buffer, &error));
    return check_status(status, &error, 0) ? consume_buffer(buffer) : nullptr;
}

PyType_Spec model_spec = {
    .name = "crfkit._native.Model",
    .basicsize = sizeof(Model),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){
        {Py_tp_new, create_model},
        {Py_tp_dealloc, destroy_model},
        {Py_tp_methods, (PyMethodDef[]){{"get_info", (PyCFunction)get_info, METH_NOARGS, nullptr},
                                        {"serialize", (PyCFunction)serialize_model, METH_VARARGS, nullptr},
                                        {"save", (PyCFunction)save_model, METH_VARARGS, nullptr},
                                        {}}},
        {},
    },
};

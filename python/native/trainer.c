// The type Trainer: a crfkit_trainer, for one thread. Python runs the loop over the passes, and so handles signals.

#include "native.h"

typedef struct {
    PyObject_HEAD
    crfkit_trainer *trainer; // nullptr after close
    unsigned generation;
} Trainer;

static bool check_trainer(const Trainer *self) {
    if (self->trainer && self->generation == fork_generation) return true;
    PyErr_SetString(PyExc_RuntimeError, "the training was closed, or started before fork");
    return false;
}

static PyObject *create_trainer(PyTypeObject *type, PyObject *arguments, PyObject *) {
    const char *options;
    PyObject *initial = nullptr;
    if (!PyArg_ParseTuple(arguments, "s|O!", &options, model_type, &initial) || !ensure_library()) return nullptr;
    const crfkit_model *initial_model = initial ? resolve_model((Model *)initial) : nullptr;
    if (initial && !initial_model) return nullptr;
    Trainer *self = (Trainer *)PyType_GenericAlloc(type, 0);
    if (!self) return nullptr;
    self->generation = fork_generation;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.create_trainer(options, initial_model, &self->trainer, &error));
    if (!check_status(status, &error, 0)) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *close_trainer(Trainer *self, PyObject *) {
    crfkit_trainer *trainer = self->trainer;
    self->trainer = nullptr;
    if (trainer && self->generation == fork_generation) {
        Py_BEGIN_ALLOW_THREADS
        library.free_trainer(trainer);
        Py_END_ALLOW_THREADS
    }
    Py_RETURN_NONE;
}

static void destroy_trainer(Trainer *self) {
    Py_DECREF(close_trainer(self, nullptr));
    free_object(self);
}

// add_batch(batch, is_held_out)
static PyObject *add_batch(Trainer *self, PyObject *arguments) {
    PyObject *batch;
    int is_held_out;
    if (!PyArg_ParseTuple(arguments, "O!p", batch_type, &batch, &is_held_out) || !check_trainer(self)) return nullptr;
    const crfkit_batch view = view_batch((Batch *)batch);
    auto const add = is_held_out ? library.add_held_out_batch : library.add_training_batch;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, add(self->trainer, &view, &error));
    return check_status(status, &error, 0) ? Py_NewRef(Py_None) : nullptr;
}

static PyObject *end_data(Trainer *self, PyObject *) {
    if (!check_trainer(self)) return nullptr;
    int64_t weight_count;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.end_training_data(self->trainer, &weight_count, &error));
    return check_status(status, &error, 0) ? PyLong_FromLongLong(weight_count) : nullptr;
}

// Returns the fields of crfkit_pass after has_ended, or None at the end.
static PyObject *run_pass(Trainer *self, PyObject *) {
    if (!check_trainer(self)) return nullptr;
    crfkit_pass pass;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.run_pass(self->trainer, &pass, &error));
    if (!check_status(status, &error, 0)) return nullptr;
    if (pass.has_ended) Py_RETURN_NONE;
    return Py_BuildValue("LdddLz", (long long)pass.number, pass.objective, pass.token_error, pass.sentence_error,
                         (long long)pass.active_weight_count, pass.held_out_scores);
}

static PyObject *finish_training(Trainer *self, PyObject *) {
    if (!check_trainer(self)) return nullptr;
    crfkit_model *model;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.finish_training(self->trainer, &model, &error));
    return check_status(status, &error, 0) ? wrap_model(model, Py_None, Py_None) : nullptr;
}

PyType_Spec trainer_spec = {
    .name = "crfkit._native.Trainer",
    .basicsize = sizeof(Trainer),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){
        {Py_tp_new, create_trainer},
        {Py_tp_dealloc, destroy_trainer},
        {Py_tp_methods, (PyMethodDef[]){{"add_batch", (PyCFunction)add_batch, METH_VARARGS, nullptr},
                                        {"end_data", (PyCFunction)end_data, METH_NOARGS, nullptr},
                                        {"run_pass", (PyCFunction)run_pass, METH_NOARGS, nullptr},
                                        {"finish", (PyCFunction)finish_training, METH_NOARGS, nullptr},
                                        {"close", (PyCFunction)close_trainer, METH_NOARGS, nullptr},
                                        {}}},
        {},
    },
};

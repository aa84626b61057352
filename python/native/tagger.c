// The type Tagger: a model with options. Threads may share it, since each call takes a crfkit_tagger from its pool.

#include "native.h"

constexpr size_t max_idle_count = 32;

typedef struct {
    PyObject_HEAD
    Model *model;
    PyObject *options; // str
    // The GIL guards the pool.
    crfkit_tagger *idle[max_idle_count];
    size_t idle_count;
    unsigned generation; // of the idle taggers
} Tagger;

// One call's use of a crfkit_tagger, which owns the result until end_call.
typedef struct {
    crfkit_tagger *tagger;
    unsigned generation;
    crfkit_batch batch;
    const char *text;
    crfkit_request request;
    crfkit_result result;
} Call;

static bool begin_call(Tagger *self, Call *call) {
    call->generation = fork_generation;
    if (self->generation != fork_generation) {
        self->generation = fork_generation;
        self->idle_count = 0;
    }
    if (self->idle_count) {
        call->tagger = self->idle[--self->idle_count];
        return true;
    }
    const char *options = PyUnicode_AsUTF8AndSize(self->options, nullptr);
    const crfkit_model *model = options ? resolve_model(self->model) : nullptr;
    if (!model) return false;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.create_tagger(model, options, &call->tagger, &error));
    return check_status(status, &error, 0);
}

// Returns the call's tagger, if it has one, to the pool. It returns value.
static PyObject *end_call(Tagger *self, Call *call, PyObject *value) {
    if (!call->tagger || call->generation != fork_generation) return value;
    if (self->idle_count < max_idle_count) {
        self->idle[self->idle_count++] = call->tagger;
    } else {
        library.free_tagger(call->tagger);
    }
    return value;
}

// Begins a call, and tags input, a Batch or a str. emissions is None, or bytes of float32.
static bool tag_input(Tagger *self, Call *call, PyObject *input, PyObject *emissions) {
    crfkit_error error;
    crfkit_status status;
    if (PyUnicode_Check(input)) {
        Py_ssize_t size;
        call->text = PyUnicode_AsUTF8AndSize(input, &size);
        if (!call->text || !begin_call(self, call)) return false;
        CALL_WITHOUT_GIL(status, library.tag_text(call->tagger, call->text, (size_t)size, &call->request, &call->result, &error));
        return check_status(status, &error, 0);
    }
    if (!PyObject_TypeCheck(input, batch_type)) return raise_type_error("the text must be a str", input);
    const Batch *batch = (Batch *)input;
    call->batch = view_batch(batch);
    if (emissions != Py_None) {
        call->request.emissions = (const float *)PyBytes_AsString(emissions);
        if (!call->request.emissions) return false;
        const Py_ssize_t expected = (Py_ssize_t)count_ranges(&batch->token_starts) * PyTuple_Size(self->model->labels);
        if (PyBytes_Size(emissions) != expected * (Py_ssize_t)sizeof(float)) {
            PyErr_Format(PyExc_ValueError, "expected %zd emissions, one for each item and label", expected);
            return false;
        }
    }
    if (!begin_call(self, call)) return false;
    CALL_WITHOUT_GIL(status, library.tag_batch(call->tagger, &call->batch, &call->request, &call->result, &error));
    return check_status(status, &error, batch->first_sequence);
}

static PyObject *tag_batch(Tagger *self, PyObject *batch) {
    Call call = {};
    const bool ok = tag_input(self, &call, batch, Py_None);
    return end_call(self, &call, ok ? convert_labels(self->model, &call.batch, &call.result) : nullptr);
}

static PyObject *analyze_input(Tagger *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"input", "probabilities", "marginals", "spans", "path_count", "emissions", nullptr};
    PyObject *input, *emissions = Py_None;
    int probabilities = false, marginals = false, spans = false;
    Py_ssize_t path_count = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|$pppnO", names, &input, &probabilities, &marginals, &spans,
                                     &path_count, &emissions)) {
        return nullptr;
    }
    if (path_count < 0) return PyErr_Format(PyExc_ValueError, "the number of paths must be >= 0, got %zd", path_count);
    Call call = {.request = {.probabilities = probabilities, .marginals = marginals, .spans = spans, .path_count = (size_t)path_count}};
    if (!tag_input(self, &call, input, emissions)) return end_call(self, &call, nullptr);
    const uint32_t text_starts[] = {0, (uint32_t)call.result.token_count};
    if (call.text) call.batch = (crfkit_batch){.sentence_count = 1, .sentence_starts = text_starts};
    return end_call(self, &call, convert_details(self->model, &call.batch, call.text, &call.request, &call.result));
}

// compute_probability(batch, labels) takes the indexes of the labels as bytes of int32.
static PyObject *compute_probability(Tagger *self, PyObject *arguments) {
    PyObject *batch, *bytes;
    Call call = {};
    // Python 3.12 rejects the format "y#" in an extension that was compiled with later headers.
    if (!PyArg_ParseTuple(arguments, "OS", &batch, &bytes) || !tag_input(self, &call, batch, Py_None)) {
        return end_call(self, &call, nullptr);
    }
    const int32_t *labels = (const int32_t *)PyBytes_AsString(bytes);
    const size_t label_count = (size_t)PyBytes_Size(bytes) / sizeof *labels;
    double probability;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.compute_probability(call.tagger, 0, labels, label_count, &probability, &error));
    return end_call(self, &call, check_status(status, &error, 0) ? PyFloat_FromDouble(probability) : nullptr);
}

static PyObject *copy_array(const void *array, size_t size) { return PyBytes_FromStringAndSize(array, (Py_ssize_t)size); }

// compute_lattice(batch, emissions) returns log Z, and then the arrays of crfkit_lattice as bytes.
static PyObject *compute_lattice(Tagger *self, PyObject *arguments) {
    PyObject *batch, *emissions;
    Call call = {};
    if (!PyArg_ParseTuple(arguments, "OO", &batch, &emissions) || !tag_input(self, &call, batch, emissions)) {
        return end_call(self, &call, nullptr);
    }
    crfkit_lattice lattice;
    crfkit_error error;
    crfkit_status status;
    CALL_WITHOUT_GIL(status, library.compute_lattice(call.tagger, 0, &lattice, &error));
    if (!check_status(status, &error, 0)) return end_call(self, &call, nullptr);
    const size_t label_count = (size_t)PyTuple_Size(self->model->labels);
    const size_t row_size = label_count * sizeof(double), table_size = lattice.token_count * row_size;
    return end_call(self, &call, Py_BuildValue(
        "dNNNNNN", lattice.log_partition, copy_array(lattice.node_scores, table_size), copy_array(lattice.forward, table_size),
        copy_array(lattice.backward, table_size), copy_array(lattice.best_scores, table_size),
        copy_array(lattice.transitions, lattice.matrix_count * label_count * row_size),
        copy_array(lattice.matrix_indexes, lattice.token_count * sizeof(uint32_t))));
}

static PyObject *create_tagger(PyTypeObject *type, PyObject *arguments, PyObject *) {
    PyObject *model, *options;
    if (!PyArg_ParseTuple(arguments, "O!U", model_type, &model, &options)) return nullptr;
    Tagger *self = (Tagger *)PyType_GenericAlloc(type, 0);
    if (!self) return nullptr;
    self->model = (Model *)Py_NewRef(model);
    self->options = Py_NewRef(options);
    Call call = {};
    if (begin_call(self, &call)) return end_call(self, &call, (PyObject *)self); // the options are valid
    Py_DECREF(self);
    return nullptr;
}

static void destroy_tagger(Tagger *self) {
    for (size_t i = 0; i < self->idle_count && self->generation == fork_generation; i++) library.free_tagger(self->idle[i]);
    Py_DECREF(self->model);
    Py_DECREF(self->options);
    free_object(self);
}

PyType_Spec tagger_spec = {
    .name = "crfkit._native.Tagger",
    .basicsize = sizeof(Tagger),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){
        {Py_tp_new, create_tagger},
        {Py_tp_dealloc, destroy_tagger},
        {Py_tp_methods, (PyMethodDef[]){{"tag", (PyCFunction)tag_batch, METH_O, nullptr},
                                        {"analyze", (PyCFunction)(void (*)(void))analyze_input, METH_VARARGS | METH_KEYWORDS, nullptr},
                                        {"compute_probability", (PyCFunction)compute_probability, METH_VARARGS, nullptr},
                                        {"compute_lattice", (PyCFunction)compute_lattice, METH_VARARGS, nullptr},
                                        {}}},
        {},
    },
};

// crfkit._native converts Python objects to and from the types of libcrfkit. It has no CRF logic.
#pragma once

#define Py_LIMITED_API 0x030C0000
#include <Python.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "crfkit.h"

// ---- library.c ----

#define FOR_EACH_FUNCTION(X)                                                                                 \
    X(load_model) X(get_model_info) X(save_model) X(serialize_model) X(dump_crfsuite) X(free_model)          \
    X(create_tagger) X(tag_batch) X(tag_text) X(compute_probability) X(compute_lattice) X(free_tagger)       \
    X(create_trainer) X(add_training_batch) X(add_held_out_batch) X(end_training_data) X(run_pass)           \
    X(finish_training) X(free_trainer)

// The functions of this process's copy of libcrfkit. They are valid after ensure_library.
typedef struct {
#define DECLARE_FUNCTION(name) typeof(crfkit_##name) *name;
    FOR_EACH_FUNCTION(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
} Library;
extern Library library;

// The number of forks between the process that imported the module and this one. A pointer from
// libcrfkit is valid only in the generation that created it, and a later one must not even free it.
extern unsigned fork_generation;

// Functions that return bool or a pointer set a Python exception when they return false or nullptr.

[[nodiscard]] bool register_fork_handler(void);
[[nodiscard]] bool ensure_library(void);
PyObject *bind_library(PyObject *module, PyObject *path);

// Converts a status to an exception. first_sequence is added to the error's sentence index.
[[nodiscard]] bool check_status(crfkit_status status, const crfkit_error *error, Py_ssize_t first_sequence);

// Sets status to the result of call, which runs without the GIL.
#define CALL_WITHOUT_GIL(status, call)             \
    do {                                           \
        PyThreadState *saved = PyEval_SaveThread(); \
        status = (call);                           \
        PyEval_RestoreThread(saved);               \
    } while (false)

// Returns a buffer's content as bytes, and frees it.
PyObject *consume_buffer(crfkit_buffer buffer);

static inline PyObject *decode_text(const char *text, size_t size) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "surrogateescape");
}

// Frees an instance of a heap type whose fields are already released.
static inline void free_object(void *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

// ---- A growing array of bytes ----

typedef struct {
    char *data;
    size_t size, capacity;
} Vector;

[[nodiscard]] bool grow_vector(Vector *vector, size_t extra_size);

[[nodiscard]] static inline bool reserve_bytes(Vector *vector, size_t extra_size) {
    return vector->capacity - vector->size > extra_size || grow_vector(vector, extra_size);
}

[[nodiscard]] static inline bool append_bytes(Vector *vector, const void *data, size_t size) {
    if (!reserve_bytes(vector, size)) return false;
    memcpy(vector->data + vector->size, data, size);
    vector->size += size;
    return true;
}

[[nodiscard]] static inline bool append_uint32(Vector *vector, size_t value) {
    return append_bytes(vector, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

// ---- batch.c and attributes.c ----

enum BatchFlag {
    BATCH_ATTRIBUTES = 1,  // items are attribute lists, not rows
    BATCH_LABELLED = 2,    // with BATCH_ATTRIBUTES, each element is (items, labels, weight)
    BATCH_SKIP_ZEROS = 4,  // omit the attributes whose value is 0, which matter only in training
    BATCH_PYCRFSUITE = 8,  // iterate over an item that is a string or a mapping but no dict, as pycrfsuite does
    BATCH_DOCUMENT = 16,   // the sequences form one document
};

// The arrays of a crfkit_batch. It is immutable after construction, so it can be read without the GIL.
typedef struct {
    PyObject_HEAD
    int flags;
    Py_ssize_t first_sequence; // the index that errors give its first sequence
    Vector text, cell_starts, token_starts, sentence_starts, values, weights;
} Batch;

static inline size_t count_ranges(const Vector *starts) { return starts->size / sizeof(uint32_t) - 1; }

// Ends a cell at the end of the text.
[[nodiscard]] static inline bool end_cell(Batch *batch, float value) {
    return append_uint32(&batch->cell_starts, batch->text.size) && append_bytes(&batch->values, &value, sizeof value);
}

// Returns the UTF-8 of a str or the content of bytes, borrowed from object. role describes object in a TypeError.
const char *get_text(PyObject *object, Py_ssize_t *size, const char *role);

// Sets a TypeError for object, with a message that starts with expectation, and returns false.
bool raise_type_error(const char *expectation, PyObject *object);

// Appends a cell for each attribute of item. prefix is an empty scratch vector.
[[nodiscard]] bool append_attributes(Batch *batch, Vector *prefix, PyObject *item);

crfkit_batch view_batch(const Batch *batch);

// ---- model.c ----

typedef struct {
    PyObject_HEAD
    PyObject *data;     // the bytes from which a forked child loads the model again; None for a trainer's result
    PyObject *encoding; // str
    PyObject *labels, *span_types; // tuples of str
    crfkit_model *model;
    unsigned generation;
} Model;

// Returns the model in this process's copy of the library, which it loads if needed.
crfkit_model *resolve_model(Model *self);

// Returns a Model that owns model, or frees model and returns nullptr.
PyObject *wrap_model(crfkit_model *model, PyObject *data, PyObject *encoding);

PyObject *dump_crfsuite(PyObject *module, PyObject *data);

// ---- result.c ----

// Returns a list with the labels of each sentence.
PyObject *convert_labels(const Model *model, const crfkit_batch *batch, const crfkit_result *result);

// Returns a list with a tuple for each sentence: (labels, probability, marginals, paths, spans, offsets).
// A field is None unless requested. text is the argument of crfkit_tag_text, or nullptr.
PyObject *convert_details(const Model *model, const crfkit_batch *batch, const char *text,
                          const crfkit_request *request, const crfkit_result *result);

// ---- module.c ----

extern PyType_Spec batch_spec, corpus_spec, model_spec, tagger_spec, trainer_spec;
extern PyTypeObject *batch_type, *model_type;

// Converts a crfkit_result to Python objects.

#include "native.h"

// Stores element, a new reference or nullptr, in a new list. On failure it releases the list and returns nullptr.
static PyObject *store_element(PyObject *list, size_t index, PyObject *element) {
    if (element && PyList_SetItem(list, (Py_ssize_t)index, element) == 0) return list;
    Py_DECREF(list);
    return nullptr;
}

// Returns the names of labels[start:start+count].
static PyObject *convert_path(const Model *model, const int32_t *labels, size_t start, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        list = store_element(list, i, Py_XNewRef(PyTuple_GetItem(model->labels, labels[start + i])));
    }
    return list;
}

PyObject *convert_labels(const Model *model, const crfkit_batch *batch, const crfkit_result *result) {
    const uint32_t *starts = batch->sentence_starts;
    PyObject *list = PyList_New((Py_ssize_t)batch->sentence_count);
    for (size_t i = 0; list && i < batch->sentence_count; i++) {
        list = store_element(list, i, convert_path(model, result->labels, starts[i], starts[i + 1] - starts[i]));
    }
    return list;
}

// Returns a dict of labels and probabilities for each of count tokens from start.
static PyObject *convert_marginals(const Model *model, const double *marginals, size_t start, size_t count) {
    const Py_ssize_t label_count = PyTuple_Size(model->labels);
    PyObject *list = PyList_New((Py_ssize_t)count), *previous = nullptr;
    for (size_t token = 0; list && token < count; token++) {
        PyObject *dict = previous ? PyDict_Copy(previous) : PyDict_New(); // a copy needs no resizing
        const double *row = marginals + (start + token) * (size_t)label_count;
        for (Py_ssize_t label = 0; dict && label < label_count; label++) {
            PyObject *probability = PyFloat_FromDouble(row[label]);
            if (!probability || PyDict_SetItem(dict, PyTuple_GetItem(model->labels, label), probability) < 0) Py_CLEAR(dict);
            Py_XDECREF(probability);
        }
        list = store_element(list, token, dict);
        previous = dict;
    }
    return list;
}

// The position of the next sentence in the arrays of a result that have a variable length for each.
typedef struct {
    size_t path, path_label, span;
} Cursor;

static PyObject *convert_paths(const Model *model, const crfkit_result *result, Cursor *cursor, size_t count, size_t length) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *labels = convert_path(model, result->path_labels, cursor->path_label, length);
        list = store_element(list, i, Py_BuildValue("Nd", labels, result->path_probabilities[cursor->path]));
        cursor->path++;
        cursor->path_label += length;
    }
    return list;
}

static PyObject *convert_spans(const Model *model, const crfkit_result *result, Cursor *cursor, size_t sentence) {
    const size_t first = cursor->span;
    while (cursor->span < result->span_count && result->spans[cursor->span].sentence == sentence) cursor->span++;
    PyObject *list = PyList_New((Py_ssize_t)(cursor->span - first));
    for (size_t i = first; list && i < cursor->span; i++) {
        const crfkit_span *span = &result->spans[i];
        PyObject *type = PyTuple_GetItem(model->span_types, span->type);
        list = store_element(list, i - first, Py_BuildValue("IIOd", span->start, span->end, type, span->probability));
    }
    return list;
}

static Py_ssize_t count_code_points(const char *text, uint32_t start, uint32_t end) {
    Py_ssize_t count = 0;
    for (uint32_t i = start; i < end; i++) count += (text[i] & 0xC0) != 0x80;
    return count;
}

// Returns (start, end) of each token, as indexes of the str whose UTF-8 is text.
static PyObject *convert_offsets(const char *text, const crfkit_result *result) {
    PyObject *list = PyList_New((Py_ssize_t)result->token_count);
    Py_ssize_t end = 0;
    for (size_t i = 0; list && i < result->token_count; i++) {
        const crfkit_range range = result->token_ranges[i];
        const Py_ssize_t start = end + count_code_points(text, i ? result->token_ranges[i - 1].end : 0, range.start);
        end = start + count_code_points(text, range.start, range.end);
        list = store_element(list, i, Py_BuildValue("nn", start, end));
    }
    return list;
}

PyObject *convert_details(const Model *model, const crfkit_batch *batch, const char *text,
                          const crfkit_request *request, const crfkit_result *result) {
    PyObject *list = PyList_New((Py_ssize_t)batch->sentence_count);
    Cursor cursor = {};
    for (size_t i = 0; list && i < batch->sentence_count; i++) {
        const size_t start = batch->sentence_starts[i], length = batch->sentence_starts[i + 1] - start;
        PyObject *details = Py_BuildValue( // it releases the other fields if one is nullptr
            "NNNNNN", convert_path(model, result->labels, start, length),
            request->probabilities ? PyFloat_FromDouble(result->probabilities[i]) : Py_NewRef(Py_None),
            request->marginals ? convert_marginals(model, result->marginals, start, length) : Py_NewRef(Py_None),
            request->path_count ? convert_paths(model, result, &cursor, result->path_counts[i], length) : Py_NewRef(Py_None),
            request->spans ? convert_spans(model, result, &cursor, i) : Py_NewRef(Py_None),
            text ? convert_offsets(text, result) : Py_NewRef(Py_None));
        list = store_element(list, i, details);
    }
    return list;
}

// The type Batch: sequences, converted to the flat arrays of a crfkit_batch.

#include "native.h"

#include <float.h>

bool grow_vector(Vector *vector, size_t extra_size) {
    constexpr size_t min_capacity = 256;
    if (extra_size >= UINT32_MAX - vector->size) { // offsets are uint32_t
        PyErr_SetString(PyExc_ValueError, "the converted data is larger than the limit of 4 GiB");
        return false;
    }
    size_t capacity = 2 * (vector->size + extra_size) + min_capacity;
    if (capacity > UINT32_MAX) capacity = UINT32_MAX;
    char *data = realloc(vector->data, capacity);
    if (!data) {
        PyErr_NoMemory();
        return false;
    }
    vector->data = data;
    vector->capacity = capacity;
    return true;
}

bool raise_type_error(const char *expectation, PyObject *object) {
    PyObject *name = PyType_GetName(Py_TYPE(object));
    if (name) PyErr_Format(PyExc_TypeError, "%s, got %U", expectation, name);
    Py_XDECREF(name);
    return false;
}

const char *get_text(PyObject *object, Py_ssize_t *size, const char *role) {
    if (PyUnicode_Check(object)) return PyUnicode_AsUTF8AndSize(object, size);
    char *data = nullptr;
    if (PyBytes_Check(object)) {
        PyBytes_AsStringAndSize(object, &data, size);
    } else {
        char expectation[128];
        snprintf(expectation, sizeof expectation, "%s must be str or bytes", role);
        raise_type_error(expectation, object);
    }
    return data;
}

crfkit_batch view_batch(const Batch *batch) {
    return (crfkit_batch){
        .sentence_count = count_ranges(&batch->sentence_starts),
        .sentence_starts = (const uint32_t *)batch->sentence_starts.data,
        .token_starts = (const uint32_t *)batch->token_starts.data,
        .cell_starts = (const uint32_t *)batch->cell_starts.data,
        .text = batch->text.data,
        .values = (const float *)batch->values.data,
        .weights = (const float *)batch->weights.data,
        .is_document = batch->flags & BATCH_DOCUMENT,
    };
}

static bool append_cell(Batch *batch, PyObject *cell, const char *role) {
    Py_ssize_t size;
    const char *text = get_text(cell, &size, role);
    return text && append_bytes(&batch->text, text, (size_t)size) && end_cell(batch, 1);
}

// Returns the elements of an iterable, which must be no string or dict, as a tuple.
static PyObject *convert_to_tuple(PyObject *iterable, const char *expectation) {
    const bool is_iterable = PyType_GetSlot(Py_TYPE(iterable), Py_tp_iter) || PySequence_Check(iterable);
    if (is_iterable && !PyUnicode_Check(iterable) && !PyBytes_Check(iterable) && !PyDict_Check(iterable)) {
        return PySequence_Tuple(iterable);
    }
    raise_type_error(expectation, iterable);
    return nullptr;
}

// A string is a row of one cell.
static bool append_row(Batch *batch, PyObject *row) {
    if (PyUnicode_Check(row) || PyBytes_Check(row)) return append_cell(batch, row, "a cell");
    PyObject *cells = convert_to_tuple(row, "the model has templates, so a row must be a string or a list of strings");
    bool ok = cells != nullptr;
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(cells); i++) ok = append_cell(batch, PyTuple_GetItem(cells, i), "a cell");
    Py_XDECREF(cells);
    return ok;
}

// Appends the cells of a token of another batch.
static bool copy_cells(Batch *batch, const Batch *source, Py_ssize_t token) {
    const crfkit_batch view = view_batch(source);
    for (uint32_t cell = view.token_starts[token]; cell < view.token_starts[token + 1]; cell++) {
        const uint32_t start = view.cell_starts[cell];
        if (!append_bytes(&batch->text, view.text + start, view.cell_starts[cell + 1] - start)) return false;
        if (!end_cell(batch, view.values[cell])) return false;
    }
    return true;
}

// Replaces the current exception, if it is about a type or a value, with one that has the indexes. item may be -1.
static void locate_exception(Py_ssize_t sequence, Py_ssize_t item) {
    const bool is_type_error = PyErr_ExceptionMatches(PyExc_TypeError);
    if (!is_type_error && !PyErr_ExceptionMatches(PyExc_ValueError) && !PyErr_ExceptionMatches(PyExc_OverflowError)) return;
    PyObject *cause = PyErr_GetRaisedException(), *type = is_type_error ? PyExc_TypeError : PyExc_ValueError;
    if (item >= 0) {
        PyErr_Format(type, "sequence %zd, item %zd: %S", sequence, item, cause);
    } else {
        PyErr_Format(type, "sequence %zd: %S", sequence, cause);
    }
    PyObject *traceback = PyException_GetTraceback(cause);
    if (traceback) { // the caller's own code raised it
        PyObject *located = PyErr_GetRaisedException();
        PyException_SetCause(located, Py_NewRef(cause));
        PyErr_SetRaisedException(located);
        Py_DECREF(traceback);
    }
    Py_DECREF(cause);
}

// Appends the tokens of items, which is a tuple or a Batch. labels is a tuple or nullptr. On failure, *index is that of the item or -1.
static bool append_tokens(Batch *batch, Vector *prefix, PyObject *items, PyObject *labels, Py_ssize_t *index) {
    const Batch *source = PyTuple_Check(items) ? nullptr : (Batch *)items;
    const Py_ssize_t count = source ? (Py_ssize_t)count_ranges(&source->token_starts) : PyTuple_Size(items);
    if (labels && PyTuple_Size(labels) != count) {
        PyErr_Format(PyExc_ValueError, "%zd items but %zd labels", count, PyTuple_Size(labels));
        return false;
    }
    for (*index = 0; *index < count; ++*index) {
        bool ok = source                            ? copy_cells(batch, source, *index)
                  : batch->flags & BATCH_ATTRIBUTES ? append_attributes(batch, prefix, PyTuple_GetItem(items, *index))
                                                    : append_row(batch, PyTuple_GetItem(items, *index));
        ok = ok && (!labels || append_cell(batch, PyTuple_GetItem(labels, *index), "a label"));
        if (!ok || !append_uint32(&batch->token_starts, count_ranges(&batch->cell_starts))) return false;
    }
    return append_uint32(&batch->sentence_starts, count_ranges(&batch->token_starts));
}

static bool append_sequence(Batch *batch, Vector *prefix, PyObject *element) {
    PyObject *sequence = element, *label_iterable = nullptr, *items = nullptr, *labels = nullptr;
    Py_ssize_t index = -1;
    float weight;
    bool ok = true;
    if (batch->flags & BATCH_LABELLED) {
        ok = PyArg_ParseTuple(element, "OOf", &sequence, &label_iterable, &weight) &&
             append_bytes(&batch->weights, &weight, sizeof weight) &&
             (labels = PySequence_Tuple(label_iterable)); // a string has one-character labels, such as "BMES"
    }
    if (ok && PyObject_TypeCheck(sequence, batch_type)) {
        items = Py_NewRef(sequence);
    } else if (ok) {
        items = batch->flags & BATCH_PYCRFSUITE ? PySequence_Tuple(sequence)
                                                : convert_to_tuple(sequence, "a sequence must be a list of items");
    }
    ok = items && append_tokens(batch, prefix, items, labels, &index);
    if (!ok) locate_exception(batch->first_sequence + (Py_ssize_t)count_ranges(&batch->sentence_starts), index);
    Py_XDECREF(items);
    Py_XDECREF(labels);
    return ok;
}

// Batch(sequences, flags, first_sequence=0, max_size=unlimited) consumes sequences until it has max_size cells and sequences.
static PyObject *create_batch(PyTypeObject *type, PyObject *arguments, PyObject *) {
    PyObject *sequences;
    int flags;
    Py_ssize_t first_sequence = 0, max_size = PY_SSIZE_T_MAX;
    if (!PyArg_ParseTuple(arguments, "Oi|nn", &sequences, &flags, &first_sequence, &max_size)) return nullptr;
    Batch *batch = (Batch *)PyType_GenericAlloc(type, 0);
    if (!batch) return nullptr;
    batch->flags = flags;
    batch->first_sequence = first_sequence;

    PyObject *iterator = PyObject_GetIter(sequences), *element;
    Vector prefix = {};
    bool ok = iterator && append_uint32(&batch->cell_starts, 0) && append_uint32(&batch->token_starts, 0) &&
              append_uint32(&batch->sentence_starts, 0);
    while (ok && count_ranges(&batch->cell_starts) + count_ranges(&batch->sentence_starts) < (size_t)max_size &&
           (element = PyIter_Next(iterator))) {
        ok = append_sequence(batch, &prefix, element);
        Py_DECREF(element);
    }
    free(prefix.data);
    Py_XDECREF(iterator);
    if (ok && !PyErr_Occurred()) return (PyObject *)batch;
    Py_DECREF(batch);
    return nullptr;
}

static void destroy_batch(Batch *self) {
    Vector *vectors[] = {&self->text, &self->cell_starts, &self->token_starts, &self->sentence_starts, &self->values, &self->weights};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) free(vectors[i]->data);
    free_object(self);
}

// Returns the shortest decimal that rounds to value, so that the 0.1 of an item is listed as 0.1.
static double widen_value(float value) {
    for (int precision = 1; precision <= FLT_DECIMAL_DIG; precision++) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        const double decimal = strtod(digits, nullptr);
        if ((float)decimal == value) return decimal;
    }
    return value;
}

static PyObject *list_items(Batch *self, PyObject *) {
    const crfkit_batch view = view_batch(self);
    const Py_ssize_t token_count = (Py_ssize_t)count_ranges(&self->token_starts);
    PyObject *items = PyList_New(token_count);
    bool ok = items != nullptr;
    for (Py_ssize_t token = 0; ok && token < token_count; token++) {
        PyObject *item = PyDict_New();
        ok = item && PyList_SetItem(items, token, item) == 0;
        for (uint32_t cell = view.token_starts[token]; ok && cell < view.token_starts[token + 1]; cell++) {
            PyObject *name = decode_text(view.text + view.cell_starts[cell], view.cell_starts[cell + 1] - view.cell_starts[cell]);
            PyObject *number = name ? PyFloat_FromDouble(widen_value(view.values[cell])) : nullptr;
            ok = number && PyDict_SetItem(item, name, number) == 0;
            Py_XDECREF(name);
            Py_XDECREF(number);
        }
    }
    if (!ok) Py_CLEAR(items);
    return items;
}

static PyObject *get_sequence_count(Batch *self, void *) { return PyLong_FromSize_t(count_ranges(&self->sentence_starts)); }

static PyObject *get_item_count(Batch *self, void *) { return PyLong_FromSize_t(count_ranges(&self->token_starts)); }

PyType_Spec batch_spec = {
    .name = "crfkit._native.Batch",
    .basicsize = sizeof(Batch),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){
        {Py_tp_new, create_batch},
        {Py_tp_dealloc, destroy_batch},
        {Py_tp_methods, (PyMethodDef[]){{"items", (PyCFunction)list_items, METH_NOARGS, "Return a dict of names and values for each item."}, {}}},
        {Py_tp_getset, (PyGetSetDef[]){{.name = "sequence_count", .get = (getter)get_sequence_count},
                                       {.name = "item_count", .get = (getter)get_item_count},
                                       {}}},
        {},
    },
};

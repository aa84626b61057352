// Converts an item, which is a dict or a collection of names, to attributes. This is the hot loop of fit and predict.
//
// Code that may run Python, such as __float__ or an iterator, holds its own references, since it may change the item.

#include "native.h"

#include <float.h>
#include <math.h>

constexpr int max_depth = 100; // of nested dicts; it stops a dict that contains itself

typedef struct {
    Batch *batch;
    Vector *prefix; // the keys of the enclosing dicts, each followed by a colon
    int depth;
} Walker;

typedef struct {
    const char *data;
    Py_ssize_t size;
} Text;

static bool append_dict(Walker *walker, PyObject *dict);

// Appends the attribute prefix + name, or prefix + name + ":" + suffix if suffix.data is not nullptr.
static inline bool append_attribute(Walker *walker, Text name, Text suffix, float value) {
    Vector *text = &walker->batch->text;
    const Vector *prefix = walker->prefix;
    if (value == 0 && walker->batch->flags & BATCH_SKIP_ZEROS) return true;
    if (!reserve_bytes(text, prefix->size + (size_t)name.size + 1 + (size_t)suffix.size)) return false;
    char *end = text->data + text->size;
    if (prefix->size) end = (char *)memcpy(end, prefix->data, prefix->size) + prefix->size;
    end = (char *)memcpy(end, name.data, (size_t)name.size) + name.size;
    if (suffix.data) {
        *end++ = ':';
        end = (char *)memcpy(end, suffix.data, (size_t)suffix.size) + suffix.size;
    }
    text->size = (size_t)(end - text->data);
    return end_cell(walker->batch, value);
}

static inline bool append_number(Walker *walker, Text name, double value) {
    if (fabs(value) <= FLT_MAX) return append_attribute(walker, name, (Text){}, (float)value);
    PyObject *number = PyFloat_FromDouble(value);
    if (number) PyErr_Format(PyExc_ValueError, "a value must be finite in float32, got %R", number);
    Py_XDECREF(number);
    return false;
}

// Appends the attribute that is named by index, in decimal.
static bool append_component(Walker *walker, Py_ssize_t index, double value) {
    char digits[24], *const end = digits + sizeof digits, *start = end;
    do {
        *--start = (char)('0' + index % 10);
        index /= 10;
    } while (index);
    return append_number(walker, (Text){start, end - start}, value);
}

// Fills view and returns true if object is an array of numbers with at least one dimension. It sets no exception.
static bool get_numeric_array(PyObject *object, Py_buffer *view) {
    if (!PyObject_CheckBuffer(object) || PyBytes_Check(object) || PyUnicode_Check(object) || PyByteArray_Check(object)) {
        return false;
    }
    if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return false;
    }
    if (view->ndim > 0 && !(view->format && strpbrk(view->format, "OswZ"))) return true; // not objects, text or complex
    PyBuffer_Release(view);
    return false;
}

// Appends the components of an array, and releases view.
static bool append_vector(Walker *walker, PyObject *array, Py_buffer *view) {
    bool ok = view->ndim == 1;
    if (!ok) PyErr_Format(PyExc_ValueError, "a vector must have 1 dimension, got %d", view->ndim);
    const char type = view->format && !view->format[1] ? view->format[0] : 0;
    for (Py_ssize_t i = 0; ok && i < view->shape[0]; i++) {
        const char *element = (const char *)view->buf + i * (view->strides ? view->strides[0] : view->itemsize);
        double value;
        if (type == 'f') {
            float single;
            memcpy(&single, element, sizeof single);
            value = single;
        } else if (type == 'd') {
            memcpy(&value, element, sizeof value);
        } else {
            PyObject *number = PySequence_GetItem(array, i);
            value = number ? PyFloat_AsDouble(number) : -1;
            Py_XDECREF(number);
            ok = value != -1 || !PyErr_Occurred();
        }
        ok = ok && append_component(walker, i, value);
    }
    PyBuffer_Release(view);
    return ok;
}

static bool append_names(Walker *walker, PyObject *names) {
    PyObject *iterator = PyObject_GetIter(names);
    if (!iterator) {
        if (!PyErr_ExceptionMatches(PyExc_TypeError)) return false;
        PyErr_Clear();
        return raise_type_error("an item must be a dict or a list of names", names);
    }
    bool ok = true;
    for (PyObject *element; ok && (element = PyIter_Next(iterator));) {
        Text name;
        name.data = get_text(element, &name.size, "a name in a list (use a NumPy array for a vector)");
        ok = name.data && append_attribute(walker, name, (Text){}, 1);
        Py_DECREF(element);
    }
    Py_DECREF(iterator);
    return ok && !PyErr_Occurred();
}

static bool is_mapping(PyObject *object) {
    return PyMapping_Check(object) && !PyList_Check(object) && !PyTuple_Check(object) && PyObject_HasAttrString(object, "items");
}

static bool append_mapping(Walker *walker, PyObject *mapping) {
    PyObject *dict = PyDict_New();
    const bool ok = dict && PyDict_Update(dict, mapping) == 0 && append_dict(walker, dict);
    Py_XDECREF(dict);
    return ok;
}

// Appends the attributes of a value that is none of str, bool and float.
static bool append_other_value(Walker *walker, Text key, PyObject *value) {
    if (PyBytes_Check(value) || PyUnicode_Check(value)) {
        Text suffix;
        suffix.data = get_text(value, &suffix.size, "a value");
        return suffix.data && append_attribute(walker, key, suffix, 1);
    }
    const bool is_dict = PyDict_Check(value);
    const bool has_names = !is_dict && (PyList_Check(value) || PyAnySet_Check(value));
    Py_buffer view;
    const bool is_vector = !is_dict && !has_names && get_numeric_array(value, &view);
    if (!is_dict && !has_names && !is_vector && !is_mapping(value)) {
        if (!PyNumber_Check(value)) {
            return raise_type_error("a value must be a string, number, dict, list, set or vector", value);
        }
        const double number = PyFloat_AsDouble(value);
        return (number != -1 || !PyErr_Occurred()) && append_number(walker, key, number);
    }

    const size_t prefix_size = walker->prefix->size;
    if (!append_bytes(walker->prefix, key.data, (size_t)key.size) || !append_bytes(walker->prefix, ":", 1)) {
        if (is_vector) PyBuffer_Release(&view);
        return false;
    }
    const bool ok = is_dict     ? append_dict(walker, value)
                    : has_names ? append_names(walker, value)
                    : is_vector ? append_vector(walker, value, &view)
                                : append_mapping(walker, value);
    walker->prefix->size = prefix_size;
    return ok;
}

static bool append_entry(Walker *walker, PyObject *key, PyObject *value) {
    Text name, suffix;
    name.data = Py_IS_TYPE(key, &PyUnicode_Type) ? PyUnicode_AsUTF8AndSize(key, &name.size) : get_text(key, &name.size, "a key");
    if (!name.data) return false;
    if (Py_IS_TYPE(value, &PyUnicode_Type)) {
        suffix.data = PyUnicode_AsUTF8AndSize(value, &suffix.size);
        return suffix.data && append_attribute(walker, name, suffix, 1);
    }
    if (Py_IS_TYPE(value, &PyBool_Type)) return append_attribute(walker, name, (Text){}, value == Py_True);
    if (Py_IS_TYPE(value, &PyFloat_Type)) return append_number(walker, name, PyFloat_AsDouble(value));

    Py_INCREF(key);
    Py_INCREF(value);
    const bool ok = append_other_value(walker, name, value);
    Py_DECREF(value);
    Py_DECREF(key);
    return ok;
}

static bool append_dict(Walker *walker, PyObject *dict) {
    if (walker->depth == max_depth) {
        PyErr_Format(PyExc_ValueError, "dicts are nested more than %d levels deep", max_depth);
        return false;
    }
    walker->depth++;
    bool ok = true;
    PyObject *key, *value;
    for (Py_ssize_t position = 0; ok && PyDict_Next(dict, &position, &key, &value);) ok = append_entry(walker, key, value);
    walker->depth--;
    return ok;
}

bool append_attributes(Batch *batch, Vector *prefix, PyObject *item) {
    Walker walker = {.batch = batch, .prefix = prefix};
    if (Py_IS_TYPE(item, &PyDict_Type) || PyDict_Check(item)) return append_dict(&walker, item);
    if (!(batch->flags & BATCH_PYCRFSUITE)) {
        if (PyUnicode_Check(item) || PyBytes_Check(item)) {
            return raise_type_error("an item must be a dict or a list of names", item);
        }
        if (is_mapping(item)) return append_mapping(&walker, item);
    }
    Py_buffer view;
    return get_numeric_array(item, &view) ? append_vector(&walker, item, &view) : append_names(&walker, item);
}

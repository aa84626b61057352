// The type Corpus: labelled sequences that wait for pycrfsuite.Trainer.train. It stores each distinct name once.

#include "native.h"

// A sequence is a series of 32-bit codes. The low two bits are a CodeKind, and the others the id of a name.
enum CodeKind { VALUE_ONE, VALUE_ZERO, VALUE_FOLLOWS, BOUNDARY };
constexpr uint32_t item_end = BOUNDARY;
constexpr uint32_t sequence_end = 1 << 2 | BOUNDARY;

typedef struct {
    PyObject_HEAD
    Vector codes;
    Vector names, name_starts;
    uint32_t *slots; // a hash table of 1 + id, with linear probing; 0 is empty
    int slot_bit_count;
    uint64_t seed;
} Corpus;

static const char *get_name(const Corpus *self, uint32_t id, size_t *size) {
    const uint32_t *starts = (const uint32_t *)self->name_starts.data;
    *size = starts[id + 1] - starts[id];
    return self->names.data + starts[id];
}

static uint64_t mix_word(uint64_t hash, uint64_t word) {
    const unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15;
    return (uint64_t)product + (uint64_t)(product >> 64);
}

// Returns the slot that has the name, or else the empty one where it belongs.
static uint32_t *find_slot(const Corpus *self, const char *name, size_t size) {
    uint64_t hash = mix_word(self->seed, size), word;
    size_t offset = 0;
    for (; offset + sizeof word <= size; offset += sizeof word) {
        memcpy(&word, name + offset, sizeof word);
        hash = mix_word(hash, word);
    }
    for (word = 0; offset < size; offset++) word = word << 8 | (unsigned char)name[offset];
    const size_t mask = ((size_t)1 << self->slot_bit_count) - 1;
    for (size_t index = mix_word(hash, word) >> (64 - self->slot_bit_count);; index = (index + 1) & mask) {
        if (!self->slots[index]) return &self->slots[index];
        size_t other_size;
        const char *other = get_name(self, self->slots[index] - 1, &other_size);
        if (other_size == size && memcmp(other, name, size) == 0) return &self->slots[index];
    }
}

static bool resize_slots(Corpus *self, int bit_count) {
    uint32_t *slots = calloc((size_t)1 << bit_count, sizeof *slots);
    if (!slots) {
        PyErr_NoMemory();
        return false;
    }
    free(self->slots);
    self->slots = slots;
    self->slot_bit_count = bit_count;
    for (uint32_t id = 0; id < count_ranges(&self->name_starts); id++) {
        size_t size;
        const char *name = get_name(self, id, &size);
        *find_slot(self, name, size) = id + 1;
    }
    return true;
}

// The limit on the size of name_starts keeps an id within 30 bits.
static bool append_cell(Corpus *self, const char *name, size_t size, float value) {
    const size_t name_count = count_ranges(&self->name_starts);
    if (2 * name_count >> self->slot_bit_count && !resize_slots(self, self->slot_bit_count + 1)) return false;
    uint32_t *slot = find_slot(self, name, size);
    if (!*slot) {
        if (!reserve_bytes(&self->name_starts, sizeof(uint32_t)) || !append_bytes(&self->names, name, size) ||
            !append_uint32(&self->name_starts, self->names.size)) {
            return false;
        }
        *slot = (uint32_t)name_count + 1;
    }
    const enum CodeKind kind = value == 1 ? VALUE_ONE : value == 0 ? VALUE_ZERO : VALUE_FOLLOWS;
    return append_uint32(&self->codes, (*slot - 1) << 2 | kind) &&
           (kind != VALUE_FOLLOWS || append_bytes(&self->codes, &value, sizeof value));
}

// append(batch) adds the batch's items as one sequence, or nothing if it fails.
static PyObject *append_batch(Corpus *self, PyObject *arguments) {
    PyObject *batch;
    if (!PyArg_ParseTuple(arguments, "O!", batch_type, &batch)) return nullptr;
    const crfkit_batch view = view_batch((Batch *)batch);
    const size_t previous_size = self->codes.size;
    bool ok = true;
    for (size_t token = 0; ok && token < view.sentence_starts[view.sentence_count]; token++) {
        for (uint32_t cell = view.token_starts[token]; ok && cell < view.token_starts[token + 1]; cell++) {
            const uint32_t start = view.cell_starts[cell];
            ok = append_cell(self, view.text + start, view.cell_starts[cell + 1] - start, view.values[cell]);
        }
        ok = ok && append_uint32(&self->codes, item_end);
    }
    if (ok && append_uint32(&self->codes, sequence_end)) Py_RETURN_NONE;
    self->codes.size = previous_size;
    return nullptr;
}

// read_batch(position, max_size) returns a Batch, which is empty at the end, and the next position. The first position is 0.
static PyObject *read_batch(Corpus *self, PyObject *arguments) {
    Py_ssize_t position, max_size;
    if (!PyArg_ParseTuple(arguments, "nn", &position, &max_size)) return nullptr;
    Batch *batch = (Batch *)PyObject_CallFunction((PyObject *)batch_type, "()i", BATCH_ATTRIBUTES | BATCH_LABELLED);
    const uint32_t *codes = (const uint32_t *)self->codes.data;
    bool ok = batch != nullptr;
    while (ok && (size_t)position < self->codes.size / sizeof *codes) {
        const uint32_t code = codes[position++];
        if (code == item_end) {
            ok = append_uint32(&batch->token_starts, count_ranges(&batch->cell_starts));
        } else if (code == sequence_end) {
            ok = append_uint32(&batch->sentence_starts, count_ranges(&batch->token_starts));
            if (count_ranges(&batch->cell_starts) >= (size_t)max_size) break;
        } else {
            float value = (code & 3) == VALUE_ONE;
            if ((code & 3) == VALUE_FOLLOWS) memcpy(&value, &codes[position++], sizeof value);
            size_t size;
            const char *name = get_name(self, code >> 2, &size);
            ok = append_bytes(&batch->text, name, size) && end_cell(batch, value);
        }
    }
    if (!ok) Py_CLEAR(batch);
    return batch ? Py_BuildValue("Nn", batch, position) : nullptr;
}

static PyObject *create_corpus(PyTypeObject *type, PyObject *, PyObject *) {
    constexpr int initial_bit_count = 4;
    Corpus *self = (Corpus *)PyType_GenericAlloc(type, 0);
    if (!self) return nullptr;
    self->seed = (uintptr_t)self; // it varies between processes, and affects no result
    if (!append_uint32(&self->name_starts, 0) || !resize_slots(self, initial_bit_count)) Py_CLEAR(self);
    return (PyObject *)self;
}

static void destroy_corpus(Corpus *self) {
    free(self->codes.data);
    free(self->names.data);
    free(self->name_starts.data);
    free(self->slots);
    free_object(self);
}

PyType_Spec corpus_spec = {
    .name = "crfkit._native.Corpus",
    .basicsize = sizeof(Corpus),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){
        {Py_tp_new, create_corpus},
        {Py_tp_dealloc, destroy_corpus},
        {Py_tp_methods, (PyMethodDef[]){{"append", (PyCFunction)append_batch, METH_VARARGS, nullptr},
                                        {"read_batch", (PyCFunction)read_batch, METH_VARARGS, nullptr},
                                        {}}},
        {},
    },
};

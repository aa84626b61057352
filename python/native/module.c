// The module's definition. _native.pyi has its signatures.

#include "native.h"

PyTypeObject *batch_type, *model_type;
static PyTypeObject *corpus_type, *tagger_type, *trainer_type;

// The types, like the library, exist once in a process, even if the module is imported again.
static bool add_type(PyObject *module, PyTypeObject **type, PyType_Spec *spec) {
    if (!*type) *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

static int initialize_module(PyObject *module) {
    const bool is_first_import = !batch_type;
    const bool ok = (!is_first_import || register_fork_handler()) && add_type(module, &batch_type, &batch_spec) &&
                    add_type(module, &corpus_type, &corpus_spec) &&
                    add_type(module, &model_type, &model_spec) && add_type(module, &tagger_type, &tagger_spec) &&
                    add_type(module, &trainer_type, &trainer_spec) && PyModule_AddIntMacro(module, BATCH_ATTRIBUTES) == 0 &&
                    PyModule_AddIntMacro(module, BATCH_LABELLED) == 0 && PyModule_AddIntMacro(module, BATCH_SKIP_ZEROS) == 0 &&
                    PyModule_AddIntMacro(module, BATCH_PYCRFSUITE) == 0 && PyModule_AddIntMacro(module, BATCH_DOCUMENT) == 0;
    return ok ? 0 : -1;
}

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "crfkit._native",
    .m_methods = (PyMethodDef[]){{"bind_library", bind_library, METH_O, nullptr}, {"dump_crfsuite", dump_crfsuite, METH_O, nullptr}, {}},
    .m_slots = (PyModuleDef_Slot[]){{Py_mod_exec, initialize_module},
                                    {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED},
                                    {}},
};

PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&definition); }

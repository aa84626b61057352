//go:build capi

// The exported functions. Each checks what must be checked before Go runs, and calls its counterpart there.

#include <pthread.h>
#include <stdio.h>

#include "_cgo_export.h"

// The Go runtime's threads do not exist in a forked child, where any call into Go could block forever.
static bool is_forked_child;

static void mark_forked_child(void) { is_forked_child = true; }

[[gnu::constructor]] static void register_fork_handler(void) { pthread_atfork(nullptr, nullptr, mark_forked_child); }

static crfkit_status set_error(crfkit_error *error, crfkit_status status, const char *function, const char *message) {
    if (error) {
        *error = (crfkit_error){.sentence = -1, .token = -1};
        snprintf(error->message, sizeof error->message, "%s: %s", function, message);
    }
    return status;
}

// Evaluates call, unless the process is a forked child or has_arguments is false.
#define CALL_GO(has_arguments, call)                                                                                  \
    (is_forked_child    ? set_error(error, CRFKIT_ERROR_FORKED, __func__, "the library was loaded before fork")       \
     : !(has_arguments) ? set_error(error, CRFKIT_ERROR_INVALID, __func__, "NULL argument; expected " #has_arguments) \
                        : (call))

// Zeroes *output, and evaluates to output. Every output that holds pointers must pass through it: when Go stores a
// pointer during a collection, it also marks the value that it overwrites, and aborts if that points to freed Go memory.
#define CLEAR(output) (*(output) = (typeof(*(output))){}, (output))

crfkit_status crfkit_open_model(const char *path, const char *encoding, crfkit_model **model, crfkit_error *error) {
    return CALL_GO(path && model, openModel((char *)path, (char *)encoding, CLEAR(model), error));
}

crfkit_status crfkit_load_model(const void *data, size_t size, const char *encoding, crfkit_model **model,
                                crfkit_error *error) {
    return CALL_GO((data || !size) && model, loadModel((void *)data, size, (char *)encoding, CLEAR(model), error));
}

const crfkit_model_info *crfkit_get_model_info(const crfkit_model *model) { return model ? &model->info : nullptr; }

crfkit_status crfkit_save_model(const crfkit_model *model, const char *path, const char *format, crfkit_error *error) {
    return CALL_GO(model && path && format, saveModel((crfkit_model *)model, (char *)path, (char *)format, error));
}

crfkit_status crfkit_serialize_model(const crfkit_model *model, const char *format, crfkit_buffer *output,
                                     crfkit_error *error) {
    return CALL_GO(model && format && output, serializeModel((crfkit_model *)model, (char *)format, CLEAR(output), error));
}

crfkit_status crfkit_dump_crfsuite(const void *data, size_t size, crfkit_buffer *json, crfkit_error *error) {
    return CALL_GO((data || !size) && json, dumpCRFsuite((void *)data, size, CLEAR(json), error));
}

void crfkit_free_model(crfkit_model *model) {
    if (model && !is_forked_child) freeModel(model);
}

crfkit_status crfkit_create_tagger(const crfkit_model *model, const char *options, crfkit_tagger **tagger,
                                   crfkit_error *error) {
    return CALL_GO(model && tagger, createTagger((crfkit_model *)model, (char *)options, CLEAR(tagger), error));
}

crfkit_status crfkit_tag_batch(crfkit_tagger *tagger, const crfkit_batch *batch, const crfkit_request *request,
                               crfkit_result *result, crfkit_error *error) {
    return CALL_GO(tagger && batch && result,
                   tagBatch(tagger, (crfkit_batch *)batch, (crfkit_request *)request, CLEAR(result), error));
}

crfkit_status crfkit_tag_text(crfkit_tagger *tagger, const char *text, size_t size, const crfkit_request *request,
                              crfkit_result *result, crfkit_error *error) {
    return CALL_GO(tagger && (text || !size) && result,
                   tagText(tagger, (char *)text, size, (crfkit_request *)request, CLEAR(result), error));
}

crfkit_status crfkit_compute_probability(crfkit_tagger *tagger, size_t sentence, const int32_t *labels,
                                         size_t label_count, double *probability, crfkit_error *error) {
    return CALL_GO(tagger && (labels || !label_count) && probability,
                   computeProbability(tagger, sentence, (int32_t *)labels, label_count, probability, error));
}

crfkit_status crfkit_compute_lattice(crfkit_tagger *tagger, size_t sentence, crfkit_lattice *lattice,
                                     crfkit_error *error) {
    return CALL_GO(tagger && lattice, computeLattice(tagger, sentence, CLEAR(lattice), error));
}

void crfkit_free_tagger(crfkit_tagger *tagger) {
    if (tagger && !is_forked_child) freeTagger(tagger);
}

crfkit_status crfkit_create_trainer(const char *options, const crfkit_model *initial_model, crfkit_trainer **trainer,
                                    crfkit_error *error) {
    return CALL_GO(trainer, createTrainer((char *)options, (crfkit_model *)initial_model, CLEAR(trainer), error));
}

crfkit_status crfkit_add_training_batch(crfkit_trainer *trainer, const crfkit_batch *batch, crfkit_error *error) {
    return CALL_GO(trainer && batch, addTrainingBatch(trainer, (crfkit_batch *)batch, error));
}

crfkit_status crfkit_add_held_out_batch(crfkit_trainer *trainer, const crfkit_batch *batch, crfkit_error *error) {
    return CALL_GO(trainer && batch, addHeldOutBatch(trainer, (crfkit_batch *)batch, error));
}

crfkit_status crfkit_end_training_data(crfkit_trainer *trainer, int64_t *weight_count, crfkit_error *error) {
    return CALL_GO(trainer && weight_count, endTrainingData(trainer, weight_count, error));
}

crfkit_status crfkit_run_pass(crfkit_trainer *trainer, crfkit_pass *pass, crfkit_error *error) {
    return CALL_GO(trainer && pass, runPass(trainer, CLEAR(pass), error));
}

crfkit_status crfkit_finish_training(crfkit_trainer *trainer, crfkit_model **model, crfkit_error *error) {
    return CALL_GO(trainer && model, finishTraining(trainer, CLEAR(model), error));
}

void crfkit_free_trainer(crfkit_trainer *trainer) {
    if (trainer && !is_forked_child) freeTrainer(trainer);
}

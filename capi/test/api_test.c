// Checks the errors of the C API, and its behaviour after fork. argv[1] is the model that the example saves.

#define _POSIX_C_SOURCE 200809L

#include <crfkit.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static crfkit_error error;

#define CHECK(condition)                                                                               \
    do {                                                                                               \
        if (!(condition)) {                                                                            \
            fprintf(stderr, "%s:%d: %s; last error: %s\n", __FILE__, __LINE__, #condition, error.message); \
            exit(EXIT_FAILURE);                                                                        \
        }                                                                                              \
    } while (false)

static bool is_invalid(crfkit_status status, const char *expected_text) {
    return status == CRFKIT_ERROR_INVALID && strstr(error.message, expected_text);
}

// Returns one sentence of two tokens over the text "thedog".
static crfkit_batch make_batch(const uint32_t *token_starts) {
    static const uint32_t sentence_starts[] = {0, 2}, cell_starts[] = {0, 3, 6};
    return (crfkit_batch){1, sentence_starts, token_starts, cell_starts, "thedog", nullptr, nullptr, false};
}

static void test_model_errors(const crfkit_model *valid) {
    crfkit_model *model = nullptr;
    CHECK(crfkit_open_model("missing/model", nullptr, &model, &error) == CRFKIT_ERROR_SYSTEM && error.error_number == ENOENT);
    CHECK(is_invalid(crfkit_load_model("text", 4, nullptr, &model, &error), "not a model"));
    CHECK(is_invalid(crfkit_open_model(nullptr, nullptr, &model, &error), "NULL argument"));
    CHECK(crfkit_load_model(nullptr, 0, nullptr, &model, nullptr) == CRFKIT_ERROR_INVALID && !model);
    crfkit_buffer buffer;
    CHECK(is_invalid(crfkit_serialize_model(valid, "zip", &buffer, &error), "unknown format"));
    crfkit_free_model(nullptr);
}

static void test_tagging(const crfkit_model *model) {
    crfkit_tagger *tagger;
    crfkit_result result;
    double probability;
    CHECK(is_invalid(crfkit_create_tagger(model, "{\"colour\": 1}", &tagger, &error), "unknown option \"colour\""));
    CHECK(crfkit_create_tagger(model, nullptr, &tagger, &error) == CRFKIT_OK);
    CHECK(is_invalid(crfkit_compute_probability(tagger, 0, nullptr, 0, &probability, &error), "no sentence 0"));

    crfkit_batch batch = make_batch((const uint32_t[]){0, 2, 1});
    CHECK(is_invalid(crfkit_tag_batch(tagger, &batch, nullptr, &result, &error), "token_starts"));
    batch = make_batch(nullptr);
    CHECK(is_invalid(crfkit_tag_batch(tagger, &batch, nullptr, &result, &error), "token_starts"));
    batch = make_batch((const uint32_t[]){0, 2, 2});
    CHECK(is_invalid(crfkit_tag_batch(tagger, &batch, nullptr, &result, &error), "found 0") && error.sentence == 0 && error.token == 1);
    CHECK(crfkit_tag_batch(tagger, &(crfkit_batch){}, nullptr, &result, &error) == CRFKIT_OK && result.token_count == 0);

    batch = make_batch((const uint32_t[]){0, 1, 2});
    CHECK(crfkit_tag_batch(tagger, &batch, &(crfkit_request){.probabilities = true}, &result, &error) == CRFKIT_OK);
    CHECK(!result.marginals && !result.path_counts);
    const double best_probability = result.probabilities[0];
    const int32_t labels[] = {result.labels[0], result.labels[1]};
    CHECK(crfkit_compute_probability(tagger, 0, labels, 2, &probability, &error) == CRFKIT_OK);
    CHECK(fabs(probability - best_probability) < 1e-6);
    CHECK(is_invalid(crfkit_compute_probability(tagger, 0, (const int32_t[]){0, 3}, 2, &probability, &error), "[0, 3)"));
    crfkit_free_tagger(tagger);
}

// An uninitialised output may hold any value, such as an address of Go memory that is now free.
static void test_stale_outputs_are_ignored(const crfkit_model *model) {
    constexpr size_t token_count = 2'000;
    static uint32_t starts[token_count + 1];
    static char text[token_count];
    for (size_t i = 0; i < token_count; i++) {
        starts[i + 1] = (uint32_t)i + 1;
        text[i] = 'a';
    }
    const crfkit_batch batch = {1, (const uint32_t[]){0, token_count}, starts, starts, text, nullptr, nullptr, false};
    constexpr size_t address_count = 64;
    const void *addresses[address_count] = {};
    for (size_t i = 0; i < 10 * address_count; i++) {
        crfkit_tagger *tagger = (crfkit_tagger *)addresses[i % address_count];
        crfkit_result result;
        CHECK(crfkit_create_tagger(model, nullptr, &tagger, &error) == CRFKIT_OK);
        CHECK(crfkit_tag_batch(tagger, &batch, &(crfkit_request){.marginals = true}, &result, &error) == CRFKIT_OK);
        addresses[i % address_count] = result.marginals;
        crfkit_free_tagger(tagger);
    }
}

static void test_training_errors(void) {
    crfkit_trainer *trainer;
    crfkit_model *model;
    CHECK(is_invalid(crfkit_create_trainer("{\"cost\": \"high\"}", nullptr, &trainer, &error), "option \"cost\""));
    CHECK(crfkit_create_trainer(nullptr, nullptr, &trainer, &error) == CRFKIT_OK);
    CHECK(is_invalid(crfkit_finish_training(trainer, &model, &error), "no sentences"));
    const crfkit_batch batch = make_batch((const uint32_t[]){0, 1, 2});
    CHECK(is_invalid(crfkit_add_training_batch(trainer, &batch, &error), "after the end"));
    crfkit_free_trainer(trainer);
}

static void test_fork(crfkit_model *model) {
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(60);
        crfkit_tagger *tagger;
        CHECK(crfkit_create_tagger(model, nullptr, &tagger, &error) == CRFKIT_ERROR_FORKED);
        crfkit_free_model(model);
        _exit(EXIT_SUCCESS);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv) {
    crfkit_model *model;
    CHECK(argc == 2 && crfkit_open_model(argv[1], nullptr, &model, &error) == CRFKIT_OK);
    test_model_errors(model);
    test_tagging(model);
    test_stale_outputs_are_ignored(model);
    test_training_errors();
    test_fork(model);
    crfkit_free_model(model);
}

/* Trains a model on two sentences, saves it to the path in argv[1], opens it again, and tags a sentence.
 *
 *     cc example.c $(pkg-config --cflags --libs crfkit) -o example
 */
#include <crfkit.h>
#include <stdio.h>
#include <stdlib.h>

static crfkit_error error;

static void check_status(crfkit_status status) {
    if (status != CRFKIT_OK) {
        fprintf(stderr, "example: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void train_model(const char *path) {
    /* Two sentences of three and two tokens. Each token has two cells: the word and its label. */
    const uint32_t sentence_starts[] = {0, 3, 5};
    const uint32_t token_starts[] = {0, 2, 4, 6, 8, 10};
    const uint32_t cell_starts[] = {0, 3, 6, 9, 13, 17, 21, 24, 28, 32, 36};
    const char *text = "the" "DET" "dog" "NOUN" "runs" "VERB" "cat" "NOUN" "naps" "VERB";
    const crfkit_batch batch = {2, sentence_starts, token_starts, cell_starts, text, NULL, NULL, false};

    crfkit_trainer *trainer;
    crfkit_model *model;
    check_status(crfkit_create_trainer("{\"template\": \"U0:%x[0,0]\\nB\", \"cost\": 10}", NULL, &trainer, &error));
    check_status(crfkit_add_training_batch(trainer, &batch, &error));
    check_status(crfkit_finish_training(trainer, &model, &error));
    check_status(crfkit_save_model(model, path, "native", &error));
    crfkit_free_model(model);
    crfkit_free_trainer(trainer);
}

static void tag_sentence(const char *path) {
    const uint32_t sentence_starts[] = {0, 3}, token_starts[] = {0, 1, 2, 3}, cell_starts[] = {0, 3, 6, 10};
    const crfkit_batch batch = {1, sentence_starts, token_starts, cell_starts, "the" "cat" "runs", NULL, NULL, false};
    const crfkit_request request = {false, true, false, 2, NULL}; /* marginals, and the two best paths */

    crfkit_model *model;
    crfkit_tagger *tagger;
    crfkit_result result;
    check_status(crfkit_open_model(path, NULL, &model, &error));
    check_status(crfkit_create_tagger(model, NULL, &tagger, &error));
    check_status(crfkit_tag_batch(tagger, &batch, &request, &result, &error));

    const crfkit_model_info *info = crfkit_get_model_info(model);
    for (size_t token = 0; token < result.token_count; token++) {
        const size_t label = (size_t)result.labels[token];
        printf("%.*s\t%s\t%.1f\n", (int)(cell_starts[token + 1] - cell_starts[token]), batch.text + cell_starts[token],
               info->labels[label], result.marginals[token * info->label_count + label]);
    }
    for (size_t rank = 0; rank < result.path_counts[0]; rank++) {
        printf("%.1f", result.path_probabilities[rank]);
        for (size_t token = 0; token < result.token_count; token++) {
            printf(" %s", info->labels[result.path_labels[rank * result.token_count + token]]);
        }
        printf("\n");
    }
    crfkit_free_tagger(tagger);
    crfkit_free_model(model);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: example MODEL\n");
        return EXIT_FAILURE;
    }
    train_model(argv[1]);
    tag_sentence(argv[1]);
    return EXIT_SUCCESS;
}

/* libcrfkit: train and apply conditional random fields. The header is valid C99 and C++11.
 *
 * Errors.   A function that can fail returns a crfkit_status, and fills *error unless that is NULL.
 *           After a failure, the other outputs are unspecified and need no release.
 * Memory.   The library copies its arguments and retains no pointer to them.
 * Threads.  Any number of threads may share a model. A tagger or a trainer serves one call at a time.
 * Options.  Options are a JSON object; docs/c.md lists the keys. NULL means the defaults.
 * fork.     In the child of a process that had loaded the library, every call returns
 *           CRFKIT_ERROR_FORKED, and the crfkit_free_* functions do nothing.
 */
#ifndef CRFKIT_H
#define CRFKIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum crfkit_status {
    CRFKIT_OK = 0,
    CRFKIT_ERROR_INVALID = 1, /* an invalid argument, option, model or sentence */
    CRFKIT_ERROR_SYSTEM = 2,  /* a system call failed; see error_number */
    CRFKIT_ERROR_MEMORY = 3,  /* training needs more memory than is available */
    CRFKIT_ERROR_FORKED = 4,
    CRFKIT_ERROR_INTERNAL = 5 /* a bug in the library */
} crfkit_status;

typedef struct crfkit_error {
    int64_t sentence, token; /* indexes of the invalid token, from 0; both -1 if there is none */
    int error_number;        /* errno, or 0 */
    char message[1024];      /* NUL-terminated; it does not repeat the indexes */
} crfkit_error;

/* Bytes that the library allocated. Release data with free(). */
typedef struct crfkit_buffer {
    char *data;
    size_t size;
} crfkit_buffer;

/* Sentences in flat arrays. A sentence is a range of tokens, a token a range of cells, and a cell a range of text.
 * Each array of starts begins with 0, never decreases, and has one more entry than there are ranges.
 *
 * For a model with templates, a token's cells are its columns. Otherwise they are the names of its attributes,
 * which end at their first NUL, if any. When training, each token has one more cell, the last: its label. */
typedef struct crfkit_batch {
    size_t sentence_count;
    const uint32_t *sentence_starts; /* indexes of tokens */
    const uint32_t *token_starts;    /* indexes of cells */
    const uint32_t *cell_starts;     /* offsets in text */
    const char *text;                /* UTF-8 */
    const float *values;             /* [cell] the finite value of each attribute; NULL means 1 */
    const float *weights;            /* [sentence] a finite factor >= 0 of its training loss; NULL means 1 */
    bool is_document;                /* the sentences form one document; otherwise each is a document of its own */
} crfkit_batch;

/* ---- Models ---- */

typedef struct crfkit_model crfkit_model;

typedef struct crfkit_model_info {
    size_t label_count;
    const char *const *labels;     /* results identify a label by its index here */
    size_t span_type_count;
    const char *const *span_types; /* such as "PER"; one empty string for labels such as B and E */
    size_t column_count;           /* the number of cells that a token needs */
    bool reads_attributes;         /* the cells are attributes, and there are no templates */
    int64_t weight_count;
    const char *templates;         /* one on each line */
    const char *format;            /* of the file that the model was read from */
} crfkit_model_info;

/* Reads a model in crfkit's, CRF++'s, Wapiti's or CRFsuite's format. The model does not need the file afterwards.
 * encoding is that of an imported model's text, such as "euc-jp". NULL means UTF-8. */
crfkit_status crfkit_open_model(const char *path, const char *encoding, crfkit_model **model, crfkit_error *error);

/* As crfkit_open_model, for the content of a file. */
crfkit_status crfkit_load_model(const void *data, size_t size, const char *encoding, crfkit_model **model,
                                crfkit_error *error);

/* The result is valid until the model is freed. */
const crfkit_model_info *crfkit_get_model_info(const crfkit_model *model);

/* format is "native", "crfpp", "text" or "crfsuite". After an error, an existing file is unchanged. */
crfkit_status crfkit_save_model(const crfkit_model *model, const char *path, const char *format, crfkit_error *error);

/* As crfkit_save_model, to memory. */
crfkit_status crfkit_serialize_model(const crfkit_model *model, const char *format, crfkit_buffer *output,
                                     crfkit_error *error);

/* Converts the content of a CRFsuite model file to JSON: its header, names and weights, with the file's own ids. */
crfkit_status crfkit_dump_crfsuite(const void *data, size_t size, crfkit_buffer *json, crfkit_error *error);

/* The model's taggers and trainers stay valid. Like the other crfkit_free_* functions, it accepts NULL. */
void crfkit_free_model(crfkit_model *model);

/* ---- Tagging ---- */

typedef struct crfkit_tagger crfkit_tagger;

/* What to compute beside the best labels. A NULL request means all zeros. */
typedef struct crfkit_request {
    bool probabilities; /* of each best path, and of each span */
    bool marginals;
    bool spans;
    size_t path_count;      /* the n of n-best */
    const float *emissions; /* [token][label] added to the model's scores; -INFINITY forbids a label. May be NULL */
} crfkit_request;

typedef struct crfkit_span {
    uint32_t sentence;
    uint32_t start, end; /* tokens of that sentence; end is exclusive */
    uint32_t type;       /* an index of span_types */
    double probability;  /* 0 unless requested */
} crfkit_span;

typedef struct crfkit_range {
    uint32_t start, end;
} crfkit_range;

/* The arrays belong to the tagger, and are valid until its next call. Those that are empty or not requested are NULL. */
typedef struct crfkit_result {
    size_t token_count;
    const int32_t *labels;       /* [token] the best paths */
    const double *probabilities; /* [sentence] */
    const double *marginals;     /* [token][label] */

    const uint32_t *path_counts;      /* [sentence] at most the requested count */
    const double *path_probabilities; /* [path] sentence by sentence, best first */
    const int32_t *path_labels;       /* those paths, concatenated */

    size_t span_count;
    const crfkit_span *spans;

    const crfkit_range *token_ranges; /* [token] byte offsets, after crfkit_tag_text */
} crfkit_result;

/* The log-domain tables of one sentence, times the cost factor. They are valid as long as a result. */
typedef struct crfkit_lattice {
    size_t token_count, matrix_count;
    double log_partition;           /* log Z */
    const double *node_scores;      /* [token][label] */
    const double *forward;          /* [token][label] log-sum of the prefixes that end there, with the node's score */
    const double *backward;         /* [token][label] log-sum of the suffixes that start there, with the node's score */
    const double *best_scores;      /* [token][label] the score of the best prefix that ends there */
    const double *transitions;      /* [matrix][previous label][label] */
    const uint32_t *matrix_indexes; /* [token] the matrix of the transitions into it */
} crfkit_lattice;

crfkit_status crfkit_create_tagger(const crfkit_model *model, const char *options, crfkit_tagger **tagger,
                                   crfkit_error *error);

/* Tags the batch on the calling thread. */
crfkit_status crfkit_tag_batch(crfkit_tagger *tagger, const crfkit_batch *batch, const crfkit_request *request,
                               crfkit_result *result, crfkit_error *error);

/* Splits UTF-8 text into the model's kind of token, words or characters, and tags it as one sentence.
 * The tagger needs the option "input_format": "text". The request must have no emissions. */
crfkit_status crfkit_tag_text(crfkit_tagger *tagger, const char *text, size_t size, const crfkit_request *request,
                              crfkit_result *result, crfkit_error *error);

/* Computes the probability of any labels for a sentence of the last result. label_count must be its length. */
crfkit_status crfkit_compute_probability(crfkit_tagger *tagger, size_t sentence, const int32_t *labels,
                                         size_t label_count, double *probability, crfkit_error *error);

/* Computes the tables of a sentence of the last result. */
crfkit_status crfkit_compute_lattice(crfkit_tagger *tagger, size_t sentence, crfkit_lattice *lattice,
                                     crfkit_error *error);

void crfkit_free_tagger(crfkit_tagger *tagger);

/* ---- Training ----
 *
 * Create a trainer, add batches, and call crfkit_finish_training. To follow the progress, or to stop early,
 * call crfkit_run_pass in a loop before that. There are no callbacks. */

typedef struct crfkit_trainer crfkit_trainer;

typedef struct crfkit_pass {
    bool has_ended; /* training is complete, and the other fields are zero */
    int64_t number; /* from 0 */
    double objective;
    double token_error, sentence_error; /* fractions of the training data */
    int64_t active_weight_count;
    const char *held_out_scores; /* JSON, or NULL without held-out data; valid until the trainer's next call */
} crfkit_pass;

/* initial_model, unless it is NULL, has the weights to start from. */
crfkit_status crfkit_create_trainer(const char *options, const crfkit_model *initial_model, crfkit_trainer **trainer,
                                    crfkit_error *error);

/* Adds labelled sentences. Other threads index them while the caller prepares the next batch, so a later call may
 * return an error of this one. Its sentence index then counts from the first batch. */
crfkit_status crfkit_add_training_batch(crfkit_trainer *trainer, const crfkit_batch *batch, crfkit_error *error);

/* Adds labelled sentences that are scored after each pass. */
crfkit_status crfkit_add_held_out_batch(crfkit_trainer *trainer, const crfkit_batch *batch, crfkit_error *error);

/* Ends the data, waits until it is indexed, and sets *weight_count. The next two functions imply it. */
crfkit_status crfkit_end_training_data(crfkit_trainer *trainer, int64_t *weight_count, crfkit_error *error);

crfkit_status crfkit_run_pass(crfkit_trainer *trainer, crfkit_pass *pass, crfkit_error *error);

/* Runs the remaining passes, and returns the model. */
crfkit_status crfkit_finish_training(crfkit_trainer *trainer, crfkit_model **model, crfkit_error *error);

/* Cancels any training that has not finished. */
void crfkit_free_trainer(crfkit_trainer *trainer);

#ifdef __cplusplus
}
#endif

#endif

/* A stat set as its differences from what the set before it predicts. */
#ifndef RECORDING_VALUES_H
#define RECORDING_VALUES_H

#include "recording/bytes.h"
#include "stats/set.h"

/* What writer and reader both remember of each stat of one source. Freed with free(). */
struct value_model;

struct value_model *value_models_new(const struct stat_layout *layout);

struct value_context {
    struct value_model *models;
    const struct stat_set *previous; /* of the same layout; NULL with new models */
    double seconds;                  /* between the two readings */
};

void values_put(struct buffer *out, struct bit_writer *numbers, const struct value_context *context,
                const struct stat_set *set);
/* Fills in a new set, and takes its bins off `*bins_allowed`. Faults show in the cursor. */
void values_get(struct cursor *in, struct bit_reader *numbers, const struct value_context *context,
                struct stat_set *set, size_t *bins_allowed);

/* Whether it can be a rate, or is NAN. */
bool value_is_rate(double rate);

#endif

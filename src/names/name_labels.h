/* Reads the labels in a counter's name: direction, queue, priority and size bucket. */
#ifndef NAMES_NAME_LABELS_H
#define NAMES_NAME_LABELS_H

#include "names/name_tokens.h"
#include "stats/layout.h"

/* What earlier names have shown. All zeros before the first. */
struct label_history {
    struct stat_bucket last_bucket[3]; /* by direction */
    uint64_t largest_size;
    bool after_bare_queue; /* the previous name was like rx_3_bytes */
};

/* The direction that this one token names, if any. */
enum stat_dir name_dir_at(const struct tokens *tokens, int index);
/* The direction that the name states or, if `may_infer`, that its subject implies. */
enum stat_dir name_dir(const struct tokens *tokens, bool may_infer);

/* Sets the queue, priority and bucket, given the direction, and marks their numbers as used. */
void name_numbers(struct tokens *tokens, struct label_history *history, struct stat_decl *decl);

#endif

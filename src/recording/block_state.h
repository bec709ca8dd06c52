/* A block state is what writer and reader both remember of one source on one device. */
#ifndef RECORDING_BLOCK_STATE_H
#define RECORDING_BLOCK_STATE_H

#include "recording/format.h"
#include "recording/values.h"

struct block_state {
    uint64_t key;
    struct frame_entry last;       /* holds its block, which is NULL at first */
    struct source_block *restated; /* held by a reader: the block that `last` stands for; or NULL */
    struct value_model *models;    /* for the layout of `last` */
};

/* In order of key. All zeros is none. */
struct block_states {
    struct block_state *list;
    size_t count;
};

/* Leaves one state for each key, keeping those that are there already. */
void block_states_follow(struct block_states *states, const uint64_t *keys, size_t count);
void block_states_free(struct block_states *states);
/* What the next set, which has this layout and window, is predicted from. */
struct value_context block_state_context(struct block_state *state,
                                         const struct stat_layout *layout,
                                         struct read_window window);
void block_state_advance(struct block_state *state, const struct frame_entry *entry);

static inline struct stat_layout *layout_of_block(const struct source_block *block)
{
    return block && block->set ? block->set->layout : NULL;
}

#endif

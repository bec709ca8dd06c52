/* A lane is what writer and reader both remember of one source on one device. */
#ifndef RECORDING_LANES_H
#define RECORDING_LANES_H

#include "recording/format.h"
#include "recording/values.h"

struct lane {
    uint64_t key;
    struct frame_entry last;    /* holds its block, which is NULL in a new lane */
    struct block *restated;     /* held by a reader: the block that that one stands for; or NULL */
    struct value_model *models; /* for that block's layout */
};

/* In order of key. All zeros is none. */
struct lanes {
    struct lane *list;
    size_t count;
};

/* Keeps the lanes that have these keys, and opens the others. */
void lanes_follow(struct lanes *lanes, const uint64_t *keys, size_t count);
void lanes_free(struct lanes *lanes);
/* What the lane's next set, which has this layout and window, is predicted from. */
struct value_context lane_context(struct lane *lane, const struct stat_layout *layout,
                                  struct read_window window);
void lane_advance(struct lane *lane, const struct frame_entry *entry);

static inline struct stat_layout *layout_of_block(const struct block *block)
{
    return block && block->set ? block->set->layout : NULL;
}

#endif

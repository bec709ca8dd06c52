#include "recording/block_state.h"

#include <stdlib.h>

#include "recording/predict.h"
#include "util/alloc.h"

void block_states_follow(struct block_states *block_states, const uint64_t *keys, size_t count)
{
    struct block_state *list = xcalloc(count, sizeof *list);
    for (size_t i = 0, old = 0; i < count; i++) {
        while (old < block_states->count && block_states->list[old].key < keys[i])
            old++;
        list[i].key = keys[i];
        if (old < block_states->count && block_states->list[old].key == keys[i]) {
            list[i] = block_states->list[old];
            block_states->list[old++] = (struct block_state){0};
        }
    }
    block_states_free(block_states);
    *block_states = (struct block_states){list, count};
}

void block_states_free(struct block_states *block_states)
{
    for (size_t i = 0; i < block_states->count; i++) {
        block_unref(block_states->list[i].last.block);
        block_unref(block_states->list[i].restated);
        free(block_states->list[i].models);
    }
    free(block_states->list);
    *block_states = (struct block_states){0};
}

struct value_context block_state_context(struct block_state *block_state,
                                         const struct stat_layout *layout,
                                         struct read_window window)
{
    if (layout_of_block(block_state->last.block) == layout)
        return (struct value_context){
            block_state->models, block_state->last.block->set,
            predict_seconds(block_state->last.window.ended, window.ended)};
    free(block_state->models);
    block_state->models = value_models_new(layout);
    return (struct value_context){.models = block_state->models};
}

void block_state_advance(struct block_state *block_state, const struct frame_entry *entry)
{
    if (entry->block != block_state->last.block) {
        block_ref(entry->block);
        block_unref(block_state->last.block);
    }
    block_state->last = *entry;
}

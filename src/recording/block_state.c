#include "recording/block_state.h"

#include <stdlib.h>

#include "recording/predict.h"
#include "util/alloc.h"

void block_states_follow(struct block_states *states, const uint64_t *keys, size_t count)
{
    struct block_state *list = xcalloc(count, sizeof *list);
    for (size_t i = 0, old = 0; i < count; i++) {
        while (old < states->count && states->list[old].key < keys[i])
            old++;
        list[i].key = keys[i];
        if (old < states->count && states->list[old].key == keys[i]) {
            list[i] = states->list[old];
            states->list[old++] = (struct block_state){0};
        }
    }
    block_states_free(states);
    *states = (struct block_states){list, count};
}

void block_states_free(struct block_states *states)
{
    for (size_t i = 0; i < states->count; i++) {
        block_unref(states->list[i].last.block);
        block_unref(states->list[i].restated);
        free(states->list[i].models);
    }
    free(states->list);
    *states = (struct block_states){0};
}

struct value_context block_state_context(struct block_state *state,
                                         const struct stat_layout *layout,
                                         struct read_window window)
{
    if (layout_of_block(state->last.block) == layout)
        return (struct value_context){state->models, state->last.block->set,
                                      predict_seconds(state->last.window.ended, window.ended)};
    free(state->models);
    state->models = value_models_new(layout);
    return (struct value_context){.models = state->models};
}

void block_state_advance(struct block_state *state, const struct frame_entry *entry)
{
    if (entry->block != state->last.block) {
        block_ref(entry->block);
        block_unref(state->last.block);
    }
    state->last = *entry;
}

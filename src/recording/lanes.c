#include "recording/lanes.h"

#include <stdlib.h>

#include "recording/predict.h"
#include "util/alloc.h"

void lanes_follow(struct lanes *lanes, const uint64_t *keys, size_t count)
{
    struct lane *list = xcalloc(count, sizeof *list);
    for (size_t i = 0, old = 0; i < count; i++) {
        while (old < lanes->count && lanes->list[old].key < keys[i])
            old++;
        list[i].key = keys[i];
        if (old < lanes->count && lanes->list[old].key == keys[i]) {
            list[i] = lanes->list[old];
            lanes->list[old++] = (struct lane){0};
        }
    }
    lanes_free(lanes);
    *lanes = (struct lanes){list, count};
}

void lanes_free(struct lanes *lanes)
{
    for (size_t i = 0; i < lanes->count; i++) {
        block_unref(lanes->list[i].last.block);
        block_unref(lanes->list[i].restated);
        free(lanes->list[i].models);
    }
    free(lanes->list);
    *lanes = (struct lanes){0};
}

struct value_context lane_context(struct lane *lane, const struct stat_layout *layout,
                                  struct read_window window)
{
    if (layout_of_block(lane->last.block) == layout)
        return (struct value_context){lane->models, lane->last.block->set,
                                      predict_seconds(lane->last.window.ended, window.ended)};
    free(lane->models);
    lane->models = value_models_new(layout);
    return (struct value_context){.models = lane->models};
}

void lane_advance(struct lane *lane, const struct frame_entry *entry)
{
    if (entry->block != lane->last.block) {
        block_ref(entry->block);
        block_unref(lane->last.block);
    }
    lane->last = *entry;
}

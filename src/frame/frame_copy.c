#include "frame/frame_copy.h"

#include "util/alloc.h"

struct frame *frame_copy(const struct frame *frame)
{
    struct frame *copy = xmemdup(frame, sizeof *frame);
    device_list_ref(copy->devices);
    copy->entries = xmemdup(frame->entries, frame->entry_count * sizeof *frame->entries);
    copy->entry_capacity = frame->entry_count;
    for (size_t i = 0; i < copy->entry_count; i++)
        block_ref(copy->entries[i].block);
    copy->bursts = xmemdup(frame->bursts, frame->burst_count * sizeof *frame->bursts);
    copy->burst_capacity = frame->burst_count;
    copy->events = (struct event_list){0};
    event_list_append(&copy->events, &frame->events);
    copy->next = NULL;
    return copy;
}

struct source_block *block_copy_without_set(const struct source_block *block)
{
    struct source_block *copy = block_new_with_remarks(block->remarks);
    copy->source_order = block->source_order;
    copy->source = block->source;
    copy->scope = block->scope;
    copy->state = block->state;
    return copy;
}

#include "frame/frame.h"

#include <stdlib.h>

#include "util/alloc.h"

/* Takes over the reference. */
static struct source_block *block_owning(struct source_remarks *remarks)
{
    struct source_block *block = xcalloc(1, sizeof *block);
    atomic_init(&block->references, 1);
    block->remarks = remarks;
    return block;
}

struct source_block *block_new(void)
{
    return block_owning(remarks_new());
}

struct source_block *block_new_with_remarks(struct source_remarks *remarks)
{
    return block_owning(remarks_ref(remarks));
}

struct source_block *block_ref(struct source_block *block)
{
    atomic_fetch_add(&block->references, 1);
    return block;
}

void block_unref(struct source_block *block)
{
    if (!block || atomic_fetch_sub(&block->references, 1) != 1)
        return;
    stat_set_free(block->set);
    item_list_delete(block->items);
    remarks_unref(block->remarks);
    free(block);
}

void frame_add(struct frame *frame, struct frame_entry entry)
{
    *APPEND(frame->entries, frame->entry_count, frame->entry_capacity) = entry;
}

void frame_clear(struct frame *frame)
{
    for (size_t i = 0; i < frame->entry_count; i++)
        block_unref(frame->entries[i].block);
    device_list_unref(frame->devices);
    event_list_free(&frame->events);
    *frame = (struct frame){.entries = frame->entries,
                            .entry_capacity = frame->entry_capacity,
                            .bursts = frame->bursts,
                            .burst_capacity = frame->burst_capacity};
}

void frame_free(struct frame *frame)
{
    if (!frame)
        return;
    frame_clear(frame);
    free(frame->entries);
    free(frame->bursts);
    free(frame);
}

const char *source_scope_name(enum source_scope scope)
{
    static const char *const names[] = {"device", "namespace", "host"};
    return names[scope];
}

const char *source_state_name(enum source_state state)
{
    static const char *const names[] = {"ok", "unsupported", "stale", "failed"};
    return names[state];
}

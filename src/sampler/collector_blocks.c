/* The half of a collector that ends its intervals, in blocks. */
#include <stdio.h>

#include "sampler/collector.h"
#include "util/alloc.h"

static void announce_state(struct collector *collector, const struct source_block *block,
                           const struct device *device, struct event_list *events)
{
    /* The link table announces a removal, and a slow first answer is no fault. */
    if (collector->gone || (!collector->ever_published && block->state == STATE_STALE))
        return;
    bool is_change = collector->ever_published ? block->state != collector->published_state
                                               : block->state == STATE_FAILED;
    if (is_change && block->state == STATE_OK)
        event_add(events, EVENT_SOURCE, device_name(device), "%s %s", block->source,
                  collector->published_state == STATE_UNSUPPORTED ? "now has counters"
                                                                  : "is working again");
    else if (is_change)
        event_add(events, EVENT_SOURCE, device_name(device), "%s %s: %s", block->source,
                  source_state_name(block->state), block->remarks->message);
    collector->ever_published = true;
    collector->published_state = (uint8_t)block->state;
}

static struct source_block *block_to_fill(struct collector *collector)
{
    struct source_block *block = collector->spare;
    if (!block || atomic_load(&block->references) > 1) {
        block_unref(block);
        block = block_new_with_remarks(collector->remarks);
        block->source_order = collector->source_order;
        block->source = collector->source->name;
        block->scope = collector->source->scope;
    }
    collector->spare = collector->block;
    return collector->block = block;
}

static void give_remarks(const struct collector *collector, struct source_block *block,
                         const char *caveat)
{
    struct remarks_parts parts = remarks_parts(collector->remarks);
    const char *own = parts.message;
    char message[SOURCE_MESSAGE_SIZE] = "";
    if (block->state == STATE_STALE)
        snprintf(message, sizeof message, "no answer for %.1f s; still waiting",
                 clock_seconds(clock_monotonic() - collector->answered_at));
    else if (block->state == STATE_OK && caveat[0])
        snprintf(message, sizeof message, "%.64s%s%.93s", caveat, own[0] ? "; " : "", own);
    parts.message = message;
    if (message[0])
        remarks_set(&block->remarks, parts);
    else
        remarks_share(&block->remarks, collector->remarks);
}

static void fill_block(struct collector *collector, const char *caveat)
{
    if (!collector->remarks)
        collector->remarks = remarks_new();
    struct source_block *block = block_to_fill(collector);
    block->state =
        collector->answered || collector->state != STATE_OK ? collector->state : STATE_STALE;
    give_remarks(collector, block, caveat);
    struct item_list *spent = block->items;
    block->items = collector->items;
    collector->items = spent;
    item_list_clear(spent);
    if (collector->metered)
        must_succeed(stat_meter_take(collector->meter, &block->set));
}

/* Most devices that are idle at the start stay so, and need no spare. */
static void repeat_block(struct collector *collector)
{
    if (collector->meter)
        stat_meter_pass(collector->meter);
    if (collector->has_repeated)
        return;
    block_unref(collector->spare);
    collector->spare = NULL;
    collector->has_repeated = true;
}

static const struct stat_layout *layout_of(const struct source_block *block)
{
    return block->set ? block->set->layout : NULL;
}

static void share_block(struct collector *collector, struct source_block **recent)
{
    struct source_block *block = collector->block;
    if (block->state != STATE_UNSUPPORTED || block->items ||
        (block->set && block->set->layout->count))
        return;
    if (!*recent || (*recent)->remarks != block->remarks ||
        layout_of(*recent) != layout_of(block)) {
        block_unref(*recent);
        *recent = block_ref(block);
    }
    collector->block = block_ref(*recent);
    block_unref(block);
}

struct frame_entry collector_publish_shared(struct collector *collector,
                                            const struct device *device, const char *caveat,
                                            struct event_list *events, struct source_block **recent)
{
    struct frame_entry entry = {.window = collector->window, .device_id = collector->device_id};
    bool is_still = collector->metered ? stat_meter_take_rest(collector->meter, &entry.idle_samples)
                                       : collector->state != STATE_OK;
    is_still &= item_list_is_empty(collector->items);
    if (is_still && collector->block_is_still && !collector->has_changes) {
        repeat_block(collector);
    } else {
        fill_block(collector, caveat);
        announce_state(collector, collector->block, device, events);
        if (recent)
            share_block(collector, recent);
    }
    collector->block_is_still = is_still;
    collector->answered = collector->has_changes = false;
    entry.block = block_ref(collector->block);
    return entry;
}

struct frame_entry collector_publish(struct collector *collector, const struct device *device,
                                     const char *caveat, struct event_list *events)
{
    return collector_publish_shared(collector, device, caveat, events, NULL);
}

struct frame_entry collector_publish_own(struct collector *collector, const struct device *device,
                                         const char *caveat, struct event_list *events)
{
    collector->block_is_still = false;
    struct frame_entry entry = collector_publish(collector, device, caveat, events);
    collector->block_is_still = false;
    return entry;
}

/* The half of a feed that ends its intervals, in blocks. */
#include <stdio.h>

#include "sampler/feed.h"
#include "util/alloc.h"
#include "util/text.h"

static void announce_state(struct feed *feed, const struct block *block,
                           const struct device *device, struct event_list *events)
{
    /* The directory announces a removal, and a slow first answer is no fault. */
    if (feed->gone || (!feed->ever_published && block->state == STATE_STALE))
        return;
    bool is_news =
        feed->ever_published ? block->state != feed->published_state : block->state == STATE_FAILED;
    if (is_news && block->state == STATE_OK)
        event_add(events, EVENT_SOURCE, device_name(device), "%s %s", block->source,
                  feed->published_state == STATE_UNSUPPORTED ? "now has counters"
                                                             : "is working again");
    else if (is_news)
        event_add(events, EVENT_SOURCE, device_name(device), "%s %s: %s", block->source,
                  source_state_name(block->state), block->message);
    feed->ever_published = true;
    feed->published_state = block->state;
}

static struct block *block_to_fill(struct feed *feed)
{
    struct block *block = feed->spare;
    if (!block || atomic_load(&block->references) > 1) {
        block_unref(block);
        block = block_new();
        block->device_id = feed->device_id;
        block->source_order = feed->source_order;
        block->source = feed->source->name;
        block->scope = feed->source->scope;
    }
    feed->spare = feed->block;
    return feed->block = block;
}

static void write_message(const struct feed *feed, struct block *block, const char *caveat)
{
    const char *own = feed->message ? feed->message : "";
    if (block->state == STATE_STALE)
        snprintf(block->message, sizeof block->message, "no answer for %.1f s; still waiting",
                 clock_seconds(clock_monotonic() - feed->answered_at));
    else if (block->state == STATE_OK && caveat[0])
        snprintf(block->message, sizeof block->message, "%.64s%s%.93s", caveat, own[0] ? "; " : "",
                 own);
    else
        text_copy(block->message, sizeof block->message, own);
}

static void fill_block(struct feed *feed, const char *caveat)
{
    struct block *block = block_to_fill(feed);
    block->state = feed->answered || feed->state != STATE_OK ? feed->state : STATE_STALE;
    write_message(feed, block, caveat);
    if (feed->details && !block->details)
        block->details = xcalloc(1, sizeof *block->details);
    if (feed->details)
        *block->details = *feed->details;
    buffer_copy(&block->properties, &feed->properties);
    if (feed->metered)
        must_succeed(stat_meter_take(feed->meter, &block->set));
}

/* Most devices that are idle at the start stay so, and need no spare. */
static void repeat_block(struct feed *feed)
{
    if (feed->meter)
        stat_meter_pass(feed->meter);
    if (feed->has_repeated)
        return;
    block_unref(feed->spare);
    feed->spare = NULL;
    feed->has_repeated = true;
}

struct frame_entry feed_publish(struct feed *feed, const struct device *device, const char *caveat,
                                struct event_list *events)
{
    struct frame_entry entry = {.window = feed->window};
    bool is_still = feed->metered ? stat_meter_take_rest(feed->meter, &entry.idle_samples)
                                  : feed->state != STATE_OK;
    if (is_still && feed->block_is_still && !feed->has_news) {
        repeat_block(feed);
    } else {
        fill_block(feed, caveat);
        announce_state(feed, feed->block, device, events);
    }
    feed->block_is_still = is_still;
    feed->answered = feed->has_news = false;
    entry.block = block_ref(feed->block);
    return entry;
}

struct frame_entry feed_publish_own(struct feed *feed, const struct device *device,
                                    const char *caveat, struct event_list *events)
{
    feed->block_is_still = false;
    struct frame_entry entry = feed_publish(feed, device, caveat, events);
    feed->block_is_still = false;
    return entry;
}

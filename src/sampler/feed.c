#include "sampler/feed.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/format.h"
#include "util/text.h"

enum { DESCRIBE_TRIES = 4 };

struct feed *feed_new(const struct source *source, uint32_t device_id)
{
    struct feed *feed = xcalloc(1, sizeof *feed);
    feed->source = source;
    feed->device_id = device_id;
    feed->probe.source = source;
    feed->probe.state = xcalloc(1, source->state_size);
    feed->meter = must_have(stat_meter_new());
    feed->answered_at = clock_monotonic();
    return feed;
}

void feed_free(struct feed *feed)
{
    stat_layout_unref(feed->layout);
    stat_layout_unref(feed->metered);
    stat_meter_free(feed->meter);
    free(feed->probe.state);
    free(feed->readings);
    buffer_free(&feed->properties);
    free(feed);
}

static void replace_layout(struct stat_layout **held, struct stat_layout *layout)
{
    stat_layout_ref(layout);
    stat_layout_unref(*held);
    *held = layout;
}

static enum source_status describe(struct feed *feed, struct stat_layout **recent)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    feed->probe.described = feed->layout;
    enum source_status status = feed->source->describe(&feed->probe, layout);
    if (status == SOURCE_OK && !stat_layout_equal(layout, feed->layout)) {
        if (!stat_layout_equal(layout, *recent))
            replace_layout(recent, layout);
        replace_layout(&feed->layout, *recent);
        free(feed->readings);
        feed->readings = xcalloc(layout->count, sizeof *feed->readings);
    }
    stat_layout_unref(layout);
    return status;
}

static enum source_status sample(struct feed *feed)
{
    struct probe *probe = &feed->probe;
    size_t count = feed->layout ? feed->layout->count : 0;
    if (count)
        memset(feed->readings, 0, count * sizeof *feed->readings);
    probe->message[0] = '\0';
    probe->window = (struct read_window){0};
    int64_t begun = clock_monotonic();
    enum source_status status = feed->source->sample(probe, feed->readings, count);
    if (probe->window.ended == 0)
        probe->window = (struct read_window){begun, clock_monotonic()};
    return status;
}

void feed_read(struct feed *feed, void *shared, const struct device *device,
               struct stat_layout **recent)
{
    feed->probe.shared = shared;
    feed->probe.device = device;
    enum source_status status = sample(feed);
    for (int try = 0; status == SOURCE_CHANGED && try < DESCRIBE_TRIES; try++) {
        status = describe(feed, recent);
        if (status == SOURCE_OK)
            status = sample(feed);
    }
    if (status == SOURCE_CHANGED)
        status = probe_say(&feed->probe, SOURCE_FAILED, "its list of counters keeps changing");
    if (status == SOURCE_GONE)
        probe_say(&feed->probe, status, "the device is gone");
    feed->status = status;
}

static const char *name_of(const struct device *device)
{
    return device ? device->name : NULL;
}

static void absorb_details(struct feed *feed, struct event_list *events)
{
    const struct device_details *was = &feed->details;
    const struct device_details *is = &feed->probe.details;
    const char *device = name_of(feed->probe.device);
    if (feed->has_details && is->speed_mbit && was->speed_mbit != is->speed_mbit)
        event_add(events, EVENT_LINK, device, "speed is now %s",
                  format_si(is->speed_mbit * 1e6, "b/s").text);
    if (feed->has_details && (was->rx_ring != is->rx_ring || was->tx_ring != is->tx_ring))
        event_add(events, EVENT_LINK, device, "rings are now %u rx, %u tx", is->rx_ring,
                  is->tx_ring);
    if (feed->has_details && (was->rx_queues != is->rx_queues || was->tx_queues != is->tx_queues))
        event_add(events, EVENT_LINK, device, "channels are now %u rx, %u tx", is->rx_queues,
                  is->tx_queues);
    feed->details = *is;
    feed->has_details = true;
}

/* Rows that are listed from their first use, such as ICMP types, are no news. */
static size_t count_listed_always(const struct stat_layout *layout)
{
    size_t count = 0;
    for (size_t i = 0; i < layout->count; i++)
        count += !layout->stats[i].born_on_use;
    return count;
}

static void absorb_layout(struct feed *feed, struct event_list *events)
{
    const struct stat_layout *old = feed->metered;
    if (old && (old->count == feed->layout->count ||
                count_listed_always(old) != count_listed_always(feed->layout)))
        event_add(events, EVENT_LAYOUT, name_of(feed->probe.device),
                  "%s now lists %zu stats; it listed %zu", feed->source->name, feed->layout->count,
                  old->count);
    must_succeed(stat_meter_set_layout(feed->meter, feed->layout));
    replace_layout(&feed->metered, feed->layout);
}

static void absorb_readings(struct feed *feed, const struct round *round, struct event_list *events)
{
    const struct device *device = feed->probe.device;
    struct meter_context context = {.window = feed->probe.window,
                                    .period = round->interval,
                                    .cut = round->cut,
                                    .is_untimed = round->is_untimed};
    if (device) {
        bool in_software = device_counts_in_software(device);
        context.restarted = device->restarts != feed->restarts;
        context.born = device->born && (in_software || feed->source->starts_with_device);
        context.may_lag = !in_software && !feed->source->counted_by_host;
        context.link_bits_s = feed->source->counted_by_host ? 0 : device->real_speed_mbit * 1e6;
        feed->restarts = device->restarts;
    }
    context.restarted |= feed->probe.restarted;
    context.may_be_reset = feed->probe.restarted;
    context.may_be_short = feed->probe.restarted || feed->probe.may_be_short;
    context.reborn = feed->probe.rebirth != NOT_REBORN;
    if (context.reborn)
        context.born = feed->probe.rebirth == REBORN_AT_ZERO;
    feed->probe.restarted = feed->probe.may_be_short = false;
    feed->probe.rebirth = NOT_REBORN;
    struct meter_breaks breaks;
    must_succeed(stat_meter_read(feed->meter, feed->readings, &context, &breaks));
    feed->window = feed->probe.window;
    if (breaks.count == 0)
        return;
    event_add(events, EVENT_RESET, name_of(device),
              "%s %s jumped from %" PRIu64 " to %" PRIu64 "%s; what was counted before is kept",
              feed->source->name, breaks.name, breaks.from, breaks.to,
              breaks.count > 1 ? format_short(", as did %zu more", breaks.count - 1).text : "");
}

static void copy_buffer(struct buffer *to, const struct buffer *from)
{
    buffer_clear(to);
    if (from->length)
        buffer_append(to, from->data, from->length);
}

void feed_absorb(struct feed *feed, const struct round *round, struct event_list *events)
{
    feed->answered = true;
    feed->answered_at = clock_monotonic();
    feed->gone = feed->status == SOURCE_GONE;
    text_copy(feed->message, sizeof feed->message, feed->probe.message);
    if (feed->probe.properties)
        copy_buffer(&feed->properties, feed->probe.properties);
    feed->probe.properties = NULL;
    if (feed->probe.has_details)
        absorb_details(feed, events);
    if (feed->status != SOURCE_OK) {
        feed->state = feed->status == SOURCE_UNSUPPORTED ? STATE_UNSUPPORTED : STATE_FAILED;
        return;
    }
    /* An empty reading is still metered, so that what appears later can count from zero. */
    feed->state = feed->layout->count || feed->source->survey ? STATE_OK : STATE_UNSUPPORTED;
    if (feed->layout != feed->metered)
        absorb_layout(feed, events);
    absorb_readings(feed, round, events);
}

static void announce_state(struct feed *feed, const struct block *block,
                           const struct device *device, struct event_list *events)
{
    /* The directory announces a removal, and a slow first answer is no fault. */
    if (feed->gone || (!feed->ever_published && block->state == STATE_STALE))
        return;
    bool is_news =
        feed->ever_published ? block->state != feed->published_state : block->state == STATE_FAILED;
    if (is_news && block->state == STATE_OK)
        event_add(events, EVENT_SOURCE, name_of(device), "%s %s", block->source,
                  feed->published_state == STATE_UNSUPPORTED ? "now has counters"
                                                             : "is working again");
    else if (is_news)
        event_add(events, EVENT_SOURCE, name_of(device), "%s %s: %s", block->source,
                  source_state_name(block->state), block->message);
    feed->ever_published = true;
    feed->published_state = block->state;
}

struct frame_entry feed_publish(struct feed *feed, const struct device *device,
                                struct event_list *events)
{
    struct block *block = block_new();
    block->device_id = feed->device_id;
    block->source = feed->source->name;
    block->scope = feed->source->scope;
    if (feed->answered || feed->state != STATE_OK) {
        block->state = feed->state;
        text_copy(block->message, sizeof block->message, feed->message);
    } else {
        block->state = STATE_STALE;
        snprintf(block->message, sizeof block->message, "no answer for %.1f s; still waiting",
                 clock_seconds(clock_monotonic() - feed->answered_at));
    }
    if (feed->has_details)
        block->details = xmemdup(&feed->details, sizeof feed->details);
    copy_buffer(&block->properties, &feed->properties);
    if (feed->metered)
        block->set = must_have(stat_meter_take(feed->meter));
    feed->answered = false;
    announce_state(feed, block, device, events);
    return (struct frame_entry){.block = block, .window = feed->window};
}

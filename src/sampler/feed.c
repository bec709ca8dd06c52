#include "sampler/feed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/format.h"

enum { DESCRIBE_TRIES = 4 };

/* At longer periods only a threshold can tell a burst from a change of level. */
#define LONGEST_BURST_PERIOD (500 * MILLISECOND)

struct feed *feed_new(const struct source *source, uint32_t source_order,
                      const struct device *device)
{
    struct feed *feed = xcalloc(1, sizeof *feed + source->state_size);
    feed->device_id = device ? device->id : NO_DEVICE;
    feed->source_order = source_order;
    feed->in_software = !device || device_counts_in_software(device);
    feed->source = source;
    feed->answered_at = clock_monotonic();
    return feed;
}

void feed_free(struct feed *feed)
{
    stat_layout_unref(feed->layout);
    stat_layout_unref(feed->metered);
    stat_meter_free(feed->meter);
    burst_watch_free(feed->burst_watch);
    block_unref(feed->block);
    block_unref(feed->spare);
    free(feed->message);
    free(feed->details);
    buffer_free(&feed->properties);
    free(feed);
}

void feed_reader_free(struct feed_reader *reader)
{
    stat_layout_unref(reader->recent);
    free(reader->readings);
    *reader = (struct feed_reader){0};
}

static void replace_layout(struct stat_layout **held, struct stat_layout *layout)
{
    stat_layout_ref(layout);
    stat_layout_unref(*held);
    *held = layout;
}

static enum source_status describe(struct feed *feed, struct feed_reader *reader)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    reader->probe.described = feed->layout;
    span_begin(reader->timer, "describe");
    enum source_status status = feed->source->describe(&reader->probe, layout);
    span_end(reader->timer);
    if (status == SOURCE_OK && !stat_layout_equal(layout, feed->layout)) {
        if (!stat_layout_equal(layout, reader->recent))
            replace_layout(&reader->recent, layout);
        replace_layout(&feed->layout, reader->recent);
    }
    stat_layout_unref(layout);
    return status;
}

HOT static enum source_status sample(struct feed *feed, struct feed_reader *reader)
{
    struct probe *probe = &reader->probe;
    size_t count = feed->layout ? feed->layout->count : 0;
    if (count > reader->capacity) {
        free(reader->readings);
        reader->readings = xcalloc(count, sizeof *reader->readings);
        reader->capacity = count;
    }
    if (count)
        memset(reader->readings, 0, count * sizeof *reader->readings);
    probe->message[0] = '\0';
    probe->window = (struct read_window){0};
    span_begin(reader->timer, "read");
    int64_t begun = clock_monotonic();
    enum source_status status = probe->source->sample(probe, reader->readings, count);
    if (probe->window.ended == 0)
        probe->window = (struct read_window){begun, clock_monotonic()};
    span_end(reader->timer);
    return status;
}

HOT void feed_read(struct feed *feed, struct feed_reader *reader, const struct device *device)
{
    struct probe *probe = &reader->probe;
    probe->source = feed->source;
    probe->shared = reader->shared;
    probe->state = feed->probe_state;
    probe->device = device;
    probe->restarted = feed->restarted;
    probe->may_be_short = feed->may_be_short;
    probe->rebirth = feed->rebirth;
    probe->shape = feed->shape;
    probe->properties = NULL;
    probe->has_details = false;

    enum source_status status = sample(feed, reader);
    for (int try = 0; status == SOURCE_CHANGED && try < DESCRIBE_TRIES; try++) {
        status = describe(feed, reader);
        if (status == SOURCE_OK)
            status = sample(feed, reader);
    }
    if (status == SOURCE_CHANGED)
        status = probe_say(probe, SOURCE_FAILED, "its list of counters keeps changing");
    if (status == SOURCE_GONE)
        probe_say(probe, status, "the device is gone");
    reader->status = status;
    feed->shape = probe->shape;
    /* These stand until a reading succeeds. */
    feed->restarted = status != SOURCE_OK && probe->restarted;
    feed->may_be_short = status != SOURCE_OK && probe->may_be_short;
    feed->rebirth = status == SOURCE_OK ? NOT_REBORN : probe->rebirth;
}

static void announce_details(const struct device_details *was, const struct device_details *is,
                             const char *device, struct event_list *events)
{
    if (is->speed_mbit && was->speed_mbit != is->speed_mbit)
        event_add(events, EVENT_LINK, device, "speed is now %s",
                  format_si(is->speed_mbit * 1e6, "b/s").text);
    if (was->rx_ring != is->rx_ring || was->tx_ring != is->tx_ring)
        event_add(events, EVENT_LINK, device, "rings are now %u rx, %u tx", is->rx_ring,
                  is->tx_ring);
    if (was->rx_queues != is->rx_queues || was->tx_queues != is->tx_queues)
        event_add(events, EVENT_LINK, device, "channels are now %u rx, %u tx", is->rx_queues,
                  is->tx_queues);
}

static void absorb_details(struct feed *feed, const struct probe *probe, struct event_list *events)
{
    if (feed->details && device_details_equal(feed->details, &probe->details))
        return;
    if (feed->details)
        announce_details(feed->details, &probe->details, device_name(probe->device), events);
    free(feed->details);
    feed->details = xmemdup(&probe->details, sizeof probe->details);
    feed->has_news = true;
}

/* Rows that are listed from their first use, such as ICMP types, are no news. */
static size_t count_listed_always(const struct stat_layout *layout)
{
    size_t count = 0;
    for (size_t i = 0; i < layout->count; i++)
        count += !layout->stats[i].born_on_use;
    return count;
}

static void absorb_layout(struct feed *feed, const struct device *device, struct event_list *events)
{
    const struct stat_layout *old = feed->metered;
    if (old && (old->count == feed->layout->count ||
                count_listed_always(old) != count_listed_always(feed->layout)))
        event_add(events, EVENT_LAYOUT, device_name(device),
                  "%s now lists %zu stats; it listed %zu", feed->source->name, feed->layout->count,
                  old->count);
    if (!feed->meter)
        feed->meter = must_have(stat_meter_new());
    must_succeed(stat_meter_set_layout(feed->meter, feed->layout));
    replace_layout(&feed->metered, feed->layout);
    burst_watch_free(feed->burst_watch);
    feed->burst_watch = NULL;
}

static int64_t period_of(const struct round *round)
{
    return round->period ? round->period : round->interval;
}

static void watch_for_bursts(struct feed *feed, const struct probe *probe,
                             const struct round *round, struct burst_queue *ended)
{
    if (!round->finds_bursts || !probe->device ||
        (period_of(round) > LONGEST_BURST_PERIOD && round->burst_threshold == 0)) {
        burst_watch_free(feed->burst_watch);
        feed->burst_watch = NULL;
        return;
    }
    if (!feed->burst_watch)
        feed->burst_watch = burst_watch_new(probe->source, probe->device, feed->metered,
                                            feed->meter, feed->window.ended);
    else
        burst_watch_take(feed->burst_watch, feed->meter, feed->window.ended, round->burst_threshold,
                         ended);
    if (round->is_last)
        burst_watch_finish(feed->burst_watch, feed->meter, ended);
}

static void absorb_readings(struct feed *feed, const struct feed_reader *reader,
                            const struct round *round, struct event_list *events)
{
    const struct probe *probe = &reader->probe;
    const struct device *device = probe->device;
    struct meter_context context = {.window = probe->window,
                                    .period = period_of(round),
                                    .interval = round->interval,
                                    .stated_bits_s = round->stated_speed_mbit * 1e6,
                                    .cut = round->cut,
                                    .is_untimed = round->is_untimed};
    if (device) {
        context.restarted = device->restarts != feed->restarts;
        context.born = device->born && (feed->in_software || feed->source->starts_with_device);
        context.may_lag = !feed->in_software && !feed->source->counted_by_host;
        context.link_bits_s = feed->source->counted_by_host ? 0 : device->real_speed_mbit * 1e6;
        feed->restarts = device->restarts;
    }
    context.restarted |= probe->restarted;
    context.may_be_reset = probe->restarted;
    context.may_be_short = probe->restarted || probe->may_be_short;
    context.reborn = probe->rebirth != NOT_REBORN;
    if (context.reborn)
        context.born = probe->rebirth == REBORN_AT_ZERO;
    struct meter_breaks breaks;
    must_succeed(stat_meter_read(feed->meter, reader->readings, &context, &breaks));
    feed->window = probe->window;
    if (breaks.count == 0)
        return;
    event_add(events, EVENT_RESET, device_name(device),
              "%s %s jumped from %" PRIu64 " to %" PRIu64 "%s; what was counted before is kept",
              feed->source->name, breaks.name, breaks.from, breaks.to,
              breaks.count > 1 ? format_short(", as did %zu more", breaks.count - 1).text : "");
}

static bool is_same_buffer(const struct buffer *a, const struct buffer *b)
{
    return a->length == b->length && (!a->length || memcmp(a->data, b->data, a->length) == 0);
}

static bool has_message(const struct feed *feed, const char *message)
{
    if (!feed->message)
        return !message[0];
    return memcmp(feed->message, message, strlen(feed->message) + 1) == 0;
}

static void absorb_remarks(struct feed *feed, const struct probe *probe, struct event_list *events)
{
    if (!has_message(feed, probe->message)) {
        free(feed->message);
        feed->message = probe->message[0] ? xstrdup(probe->message) : NULL;
        feed->has_news = true;
    }
    if (probe->properties && !is_same_buffer(&feed->properties, probe->properties)) {
        buffer_copy(&feed->properties, probe->properties);
        feed->has_news = true;
    }
    if (probe->has_details)
        absorb_details(feed, probe, events);
}

static enum source_state state_of(const struct feed *feed, enum source_status status)
{
    if (status != SOURCE_OK)
        return status == SOURCE_UNSUPPORTED ? STATE_UNSUPPORTED : STATE_FAILED;
    return feed->layout->count || feed->source->survey ? STATE_OK : STATE_UNSUPPORTED;
}

HOT void feed_absorb(struct feed *feed, const struct feed_reader *reader, const struct round *round,
                     struct feed_news news)
{
    const struct probe *probe = &reader->probe;
    enum source_state state = state_of(feed, reader->status);
    feed->has_news |= state != feed->state;
    feed->state = state;
    feed->answered = true;
    feed->answered_at = probe->window.ended;
    feed->gone = reader->status == SOURCE_GONE;
    absorb_remarks(feed, probe, news.events);
    /* An empty reading is still metered, so that what appears later can count from zero. */
    if (reader->status != SOURCE_OK)
        return;
    span_begin(reader->timer, "count");
    if (feed->layout != feed->metered)
        absorb_layout(feed, probe->device, news.events);
    absorb_readings(feed, reader, round, news.events);
    watch_for_bursts(feed, probe, round, news.bursts);
    span_end(reader->timer);
}

void feed_hold(struct feed *feed)
{
    feed->answered = true;
    if (feed->state == STATE_OK && feed->meter)
        stat_meter_hold(feed->meter);
}

#include "sampler/collector.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "names/driver_timing.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/format.h"

enum { DESCRIBE_TRIES = 4 };

/* At longer periods only a threshold can tell a burst from a change of level. */
#define LONGEST_BURST_PERIOD (500 * MILLISECOND)

struct collector *collector_new(const struct source *source, uint32_t source_order,
                                const struct device *device)
{
    struct collector *collector = xcalloc(1, sizeof *collector + source->state_size);
    collector->device_id = device ? device->id : NO_DEVICE;
    collector->source_order = source_order;
    collector->in_software = !device || device_counts_in_software(device);
    collector->source = source;
    collector->answered_at = clock_monotonic();
    return collector;
}

void collector_free(struct collector *collector)
{
    stat_layout_unref(collector->layout);
    stat_layout_unref(collector->metered);
    stat_meter_free(collector->meter);
    burst_watch_free(collector->burst_watch);
    block_unref(collector->block);
    block_unref(collector->spare);
    item_list_delete(collector->items);
    remarks_unref(collector->remarks);
    free(collector);
}

void collector_reader_free(struct collector_reader *reader)
{
    stat_layout_unref(reader->recent);
    remarks_unref(reader->recent_remarks);
    free(reader->readings);
    free(reader->call.notes);
    event_list_free(&reader->call.events);
    *reader = (struct collector_reader){0};
}

static void replace_layout(struct stat_layout **held, struct stat_layout *layout)
{
    stat_layout_ref(layout);
    stat_layout_unref(*held);
    *held = layout;
}

static enum source_status describe(struct collector *collector, struct collector_reader *reader)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    reader->call.described = collector->layout;
    span_begin(reader->timer, "describe");
    enum source_status status = collector->source->describe(&reader->call, layout);
    span_end(reader->timer);
    if (status == SOURCE_OK && !stat_layout_equal(layout, collector->layout)) {
        if (!stat_layout_equal(layout, reader->recent))
            replace_layout(&reader->recent, layout);
        replace_layout(&collector->layout, reader->recent);
    }
    stat_layout_unref(layout);
    return status;
}

HOT static enum source_status sample(struct collector *collector, struct collector_reader *reader)
{
    struct source_call *call = &reader->call;
    size_t count = collector->layout ? collector->layout->count : 0;
    if (count > reader->capacity) {
        free(reader->readings);
        reader->readings = xcalloc(count, sizeof *reader->readings);
        reader->capacity = count;
    }
    if (count)
        memset(reader->readings, 0, count * sizeof *reader->readings);
    call->message[0] = '\0';
    call->note_count = 0;
    call->window = (struct read_window){0};
    span_begin(reader->timer, "read");
    call->asked_at =
        collector->needs_clock || !reader->round_begun ? clock_monotonic() : reader->round_begun;
    enum source_status status = call->source->sample(call, reader->readings, count);
    collector->needs_clock = call->window.ended == 0 && status != SOURCE_UNSUPPORTED;
    if (call->window.ended == 0)
        call->window = (struct read_window){call->asked_at, clock_monotonic()};
    span_end(reader->timer);
    return status;
}

HOT void collector_read(struct collector *collector, struct collector_reader *reader,
                        const struct device *device)
{
    struct source_call *call = &reader->call;
    call->source = collector->source;
    call->shared = reader->shared;
    call->state = collector->call_state;
    call->device = device;
    call->restarted = collector->restarted;
    call->may_be_short = collector->may_be_short;
    call->counter_reset = collector->counter_reset;
    call->layout_hash = collector->layout_hash;
    call->properties = NULL;
    call->items = NULL;
    call->timing = NULL;
    call->has_details = false;
    call->events.count = call->events.forgotten = 0;

    enum source_status status = sample(collector, reader);
    for (int try = 0; status == SOURCE_CHANGED && try < DESCRIBE_TRIES; try++) {
        status = describe(collector, reader);
        if (status == SOURCE_OK)
            status = sample(collector, reader);
    }
    if (status == SOURCE_CHANGED)
        status = source_call_say(call, SOURCE_FAILED, "its list of counters keeps changing");
    if (status == SOURCE_GONE)
        source_call_say(call, status, "the device is gone");
    reader->status = status;
    collector->layout_hash = call->layout_hash;
    /* These stand until a reading succeeds. */
    collector->restarted = status != SOURCE_OK && call->restarted;
    collector->may_be_short = status != SOURCE_OK && call->may_be_short;
    collector->counter_reset = (uint8_t)(status == SOURCE_OK ? NOT_RESET : call->counter_reset);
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

static void absorb_details(struct collector *collector, const struct device_details *old,
                           const struct source_call *call, struct event_list *events)
{
    if (old)
        announce_details(old, &call->details, device_name(call->device), events);
    if (!collector->in_software && call->device && call->device->origin == ORIGIN_KERNEL)
        collector->timing = driver_timing_of(call->details.driver);
}

/* Rows that are listed from their first use, such as ICMP types, are no event. */
static size_t count_listed_always(const struct stat_layout *layout)
{
    size_t count = 0;
    for (size_t i = 0; i < layout->count; i++)
        count += !layout->stats[i].created_on_use;
    return count;
}

static void absorb_layout(struct collector *collector, const struct device *device,
                          struct event_list *events)
{
    const struct stat_layout *old = collector->metered;
    if (old && (old->count == collector->layout->count ||
                count_listed_always(old) != count_listed_always(collector->layout)))
        event_add(events, EVENT_LAYOUT, device_name(device),
                  "%s now lists %zu stats; it listed %zu", collector->source->name,
                  collector->layout->count, old->count);
    if (!collector->meter)
        collector->meter = must_have(stat_meter_new());
    must_succeed(stat_meter_set_layout(collector->meter, collector->layout));
    replace_layout(&collector->metered, collector->layout);
    burst_watch_free(collector->burst_watch);
    collector->burst_watch = NULL;
}

static int64_t period_of(const struct read_request *round)
{
    return round->period ? round->period : round->interval;
}

static void watch_for_bursts(struct collector *collector, const struct source_call *call,
                             const struct read_request *round, struct burst_queue *ended)
{
    if (!round->finds_bursts || !call->device ||
        (period_of(round) > LONGEST_BURST_PERIOD && round->burst_threshold == 0)) {
        burst_watch_free(collector->burst_watch);
        collector->burst_watch = NULL;
        return;
    }
    if (!collector->burst_watch)
        collector->burst_watch = burst_watch_new(call->source, call->device, collector->metered,
                                                 collector->meter, collector->window.ended);
    else
        burst_watch_take(collector->burst_watch, collector->meter, collector->window.ended,
                         round->burst_threshold, ended);
    if (round->is_last)
        burst_watch_finish(collector->burst_watch, collector->meter, ended);
}

static int64_t lag_of_driver(const struct collector *collector, const struct read_request *round)
{
    const struct driver_timing *timing = collector->timing;
    if (!timing)
        return 0;
    bool is_link = !collector->remarks->details;
    return (is_link && !round->follows_driver ? timing->link_lag_ms : timing->lag_ms) * MILLISECOND;
}

int64_t collector_lag(const struct collector *collector, const struct read_request *round)
{
    int64_t lag = lag_of_driver(collector, round);
    if (!lag || collector->state != STATE_OK || !collector->meter)
        return 0;
    /* Periodic traffic looks the same as a timer, so what is known of a driver comes first. */
    if (collector->timing->traffic_refresh_ms != STAT_REFRESH_UNKNOWN)
        return lag;
    int64_t found = (int64_t)(stat_meter_longest_refresh(collector->meter) * SECOND);
    return found > lag ? found : lag;
}

static void absorb_readings(struct collector *collector, const struct collector_reader *reader,
                            const struct read_request *round, struct event_list *events)
{
    const struct source_call *call = &reader->call;
    const struct device *device = call->device;
    struct meter_context context = {.notes = call->notes,
                                    .note_count = call->note_count,
                                    .window = call->window,
                                    .period = period_of(round),
                                    .interval = round->interval,
                                    .stated_bits_s = round->stated_speed_mbit * 1e6,
                                    .starts_at_zero = collector->starts_at_zero,
                                    .cut = round->cut,
                                    .is_untimed = round->is_untimed};
    if (device) {
        context.restarted = device->restarts != collector->restarts;
        context.starts_at_zero = device->starts_at_zero &&
                                 (collector->in_software || collector->source->starts_with_device);
        context.starts_at_zero |= round->has_slept && collector->source->starts_with_device;
        context.may_lag = !collector->in_software && !collector->source->counted_by_host;
        context.link_bits_s =
            collector->source->counted_by_host ? 0 : device->real_speed_mbit * 1e6;
        context.lag = clock_seconds(lag_of_driver(collector, round));
        context.may_be_stale =
            round->must_be_fresh && device->up && collector_lag(collector, round) > round->waited;
        collector->restarts = device->restarts;
    }
    context.restarted |= call->restarted;
    context.may_be_reset = call->restarted;
    context.may_be_short = call->restarted || call->may_be_short;
    context.was_replaced = call->counter_reset != NOT_RESET;
    if (context.was_replaced)
        context.starts_at_zero = call->counter_reset == RESET_TO_ZERO;
    struct meter_breaks breaks;
    must_succeed(stat_meter_read(collector->meter, reader->readings, &context, &breaks));
    collector->window = call->window;
    if (context.may_be_stale)
        event_add(events, EVENT_SOURCE, device_name(device),
                  "%s may be up to %s behind, so its counts are lower bounds",
                  collector->source->name,
                  format_brief_time((double)collector_lag(collector, round)).text);
    if (breaks.count == 0)
        return;
    event_add(events, EVENT_RESET, device_name(device),
              "%s %s jumped from %" PRIu64 " to %" PRIu64 "%s; what was counted before is kept",
              collector->source->name, breaks.name, breaks.from, breaks.to,
              breaks.count > 1 ? format_short(", as did %zu more", breaks.count - 1).text : "");
}

static void absorb_remarks(struct collector *collector, struct collector_reader *reader,
                           struct event_list *events)
{
    static const struct source_remarks none;
    const struct source_call *call = &reader->call;
    const struct source_remarks *old = collector->remarks ? collector->remarks : &none;
    const struct remarks_parts parts = {call->message,
                                        call->has_details ? &call->details : old->details,
                                        call->properties ? call->properties : &old->properties};
    if (call->timing)
        collector->timing = call->timing;
    if (!collector->remarks || !remarks_say(old, parts)) {
        if (call->has_details)
            absorb_details(collector, old->details, call, events);
        remarks_set(&reader->recent_remarks, parts);
        remarks_share(&collector->remarks, reader->recent_remarks);
        collector->has_changes = true;
    }
    if (call->events.count)
        event_list_append(events, &call->events);
}

static enum source_state state_of(const struct collector *collector, enum source_status status)
{
    if (status != SOURCE_OK)
        return status == SOURCE_UNSUPPORTED ? STATE_UNSUPPORTED : STATE_FAILED;
    return collector->layout->count || collector->source->discover ? STATE_OK : STATE_UNSUPPORTED;
}

HOT void collector_absorb(struct collector *collector, struct collector_reader *reader,
                          const struct read_request *round, struct collector_changes changes)
{
    const struct source_call *call = &reader->call;
    enum source_state state = state_of(collector, reader->status);
    collector->has_changes |= state != collector->state;
    collector->state = (uint8_t)state;
    collector->answered = true;
    collector->answered_at = call->window.ended;
    collector->gone = reader->status == SOURCE_GONE;
    collector->has_ended = call->device && call->device->is_removed;
    absorb_remarks(collector, reader, changes.events);
    /* An empty reading is still metered, so that what appears later can count from zero. */
    if (reader->status != SOURCE_OK)
        return;
    span_begin(reader->timer, "count");
    if (collector->layout != collector->metered)
        absorb_layout(collector, call->device, changes.events);
    absorb_readings(collector, reader, round, changes.events);
    if (call->items) {
        item_list_merge(&collector->items, call->items);
        item_list_clear(call->items);
    }
    watch_for_bursts(collector, call, round, changes.bursts);
    span_end(reader->timer);
}

void collector_hold(struct collector *collector)
{
    collector->answered = true;
    bool is_empty =
        collector->state == STATE_UNSUPPORTED && collector->metered && !collector->metered->count;
    if ((collector->state == STATE_OK || is_empty) && collector->meter)
        stat_meter_hold(collector->meter);
}

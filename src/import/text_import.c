#include "import/text_import.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frame/ip_balance.h"
#include "import/dumps/dump_series.h"
#include "import/dumps/dump_times.h"
#include "import/dumps/dump_topology.h"
#include "import/folder.h"
#include "import/tools/formats.h"
#include "import/transcript.h"
#include "names/names.h"
#include "sampler/collector.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

/* One source of one device. */
struct feed {
    const struct dump_device *found;
    struct collector *collector;
    const struct dump *dump; /* the latest */
    const struct dump_names *described;
    bool described_ip_errors; /* those names were of `ip -s -s link` */
    int32_t *stat_of;         /* by counter */
    bool starts_at_zero;
};

struct imported_device {
    struct device device;
    const struct dump_device *found;
    struct feed feeds[SAVED_SOURCES];
    bool was_hinted;
};

struct text_import {
    struct dumps dumps;
    struct dump_devices devices;
    struct dump_schedule schedule;
    struct event_list events;
    uint32_t speed_mbit;

    struct imported_device *imported; /* in order of their first dumps */
    size_t *position_of;              /* by device, counted from 1 */
    size_t imported_count;
    struct imported_device host;
    size_t next_dump, next_sample;
};

/* A file that ends early in a dump may have ended in the middle of a number. */
static bool is_cut(const struct feed *feed)
{
    return feed->dump->may_be_cut && feed->dump->names->count < feed->found->most_counters;
}

/* `ip -s -s link` leaves out these columns while they are zero. */
static void mark_late_columns(struct feed *feed, struct stat_layout *layout)
{
    bool has_ip_errors = feed->dump->tool == &ip_link_tool &&
                         stat_layout_find_name(layout, "rx_crc_errors") != STAT_NONE;
    for (size_t i = 0; has_ip_errors && feed->described_ip_errors && i < layout->count; i++)
        layout->stats[i].created_on_use |=
            text_matches("rx_nohandler|rx_otherhost_dropped", layout->stats[i].name);
    feed->described_ip_errors = has_ip_errors;
}

static enum source_status describe_dump(struct source_call *call, struct stat_layout *layout)
{
    struct feed *feed = call->shared;
    const struct dump *dump = feed->dump;
    const struct saved_counters counters = {dump->names->text, dump->values, dump->names->count,
                                            feed->found->details.driver};
    free(feed->stat_of);
    feed->stat_of = xcalloc(counters.count, sizeof *feed->stat_of);
    saved_source_declare(dump->source, counters, layout, feed->stat_of);
    for (size_t i = 0; dump->follows_zeros && i < layout->count; i++)
        layout->stats[i].created_on_use = true;
    mark_late_columns(feed, layout);
    feed->described = dump->names;
    call->details = feed->found->details;
    call->has_details = dump->source == SAVED_ETHTOOL ||
                        (dump->source == SAVED_LINK && feed->found->dump_count == 0);
    return SOURCE_OK;
}

static enum source_status sample_dump(struct source_call *call, struct stat_reading *readings,
                                      size_t count)
{
    static char mixed[] = MIXED_MOMENTS_PROPERTY "\0several times";
    static const struct buffer mixed_moments = {mixed, sizeof mixed, 0};
    static char noop[] = NO_QDISC_PROPERTY "\0noop";
    static const struct buffer no_qdisc = {noop, sizeof noop, 0};
    const struct feed *feed = call->shared;
    const struct dump *dump = feed->dump;
    if (feed->described != dump->names || count == 0)
        return SOURCE_CHANGED;
    for (size_t i = 0; i < dump->names->count; i++)
        readings[feed->stat_of[i]] = (struct stat_reading){dump->values[i], true};
    readings[count - 1].present &= !is_cut(feed);
    call->window = (struct read_window){dump->date.time, dump->date.time};
    call->properties = dump->mixes_moments ? &mixed_moments : NULL;
    if (dump->source == SAVED_LINK && feed->found->has_no_qdisc)
        call->properties = &no_qdisc;
    return SOURCE_OK;
}

#define SAVED(source, ...)                                                                         \
    {                                                                                              \
        .name = source, .starts_with_device = true, .describe = describe_dump,                     \
        .sample = sample_dump, __VA_ARGS__                                                         \
    }

static const struct source saved_sources[SAVED_SOURCES] = {
    [SAVED_LINK] = SAVED("link", .scope = SCOPE_DEVICE),
    [SAVED_ETHTOOL] = SAVED("ethtool", .scope = SCOPE_DEVICE),
    [SAVED_STD] = SAVED("std", .scope = SCOPE_DEVICE),
    [SAVED_QDISC] = SAVED("qdisc", .scope = SCOPE_DEVICE, .counted_by_host = true),
    [SAVED_DPDK] = SAVED("dpdk", .scope = SCOPE_DEVICE),
    [SAVED_SOFTNET] = SAVED("softnet", .scope = SCOPE_HOST, .counted_by_host = true),
    [SAVED_SNMP] = SAVED("snmp", .scope = SCOPE_NAMESPACE, .counted_by_host = true),
};

static bool has_facts(const char *driver)
{
    struct driver_facts facts = {0};
    driver_facts_select(&facts, driver);
    return facts.count > 0;
}

static int read_operands(struct dumps *dumps, const struct text_import_config *config,
                         struct error *error)
{
    for (size_t i = 0; i < config->path_count; i++) {
        const struct transcript file = {.file = i ? NULL : config->first, .path = config->paths[i]};
        bool is_folder = path_is_folder_or_archive(file.path);
        if (is_folder && file.file)
            fclose(file.file);
        if (is_folder ? folder_read(dumps, file.path, i + 1, error)
                      : transcript_read(dumps, file, error))
            return -1;
    }
    if (dumps->count + dumps->tool_count > 0)
        return 0;
    return FAIL(error, "%s holds no network counters%s%s", text_file_name(config->paths[0]),
                dumps->gaps.count ? ": " : "",
                dumps->gaps.count ? dumps->gaps.events->message : "");
}

static int sort_out(struct text_import *import, const struct text_import_config *config,
                    struct error *error)
{
    struct dumps *dumps = &import->dumps;
    if (dump_devices_find(&import->devices, dumps, config->driver, error))
        return -1;
    dump_topology_find(&import->devices, dumps);
    dump_times_gather(dumps);
    size_t series = dump_series_find(dumps, import->devices.count);
    if (dump_times_check_folders(dumps, series, error))
        return -1;
    import->schedule = dump_times_settle(dumps, series, config->interval, &import->events);
    dump_series_join(dumps, series);
    return 0;
}

struct text_import *text_import_open(const struct text_import_config *config, struct error *error)
{
    struct text_import *import = xcalloc(1, sizeof *import);
    if (read_operands(&import->dumps, config, error) || sort_out(import, config, error)) {
        text_import_close(import);
        return NULL;
    }
    size_t count = import->devices.count;
    if (text_import_is_lone(import))
        event_add(&import->events, EVENT_REPLAY, NULL,
                  "there is only one reading, so losses are totals since boot, and may be old");
    if (config->driver && !has_facts(config->driver))
        event_add(&import->events, EVENT_REPLAY, NULL,
                  "nothing is known of a driver called '%s' beyond what its names say",
                  config->driver);
    import->speed_mbit = config->speed_mbit;
    import->imported = xcalloc(count, sizeof *import->imported);
    import->position_of = xcalloc(count, sizeof *import->position_of);
    return import;
}

bool text_import_is_lone(const struct text_import *import)
{
    return import->schedule.sample_count == 1;
}

static void free_feeds(struct imported_device *imported)
{
    for (struct feed *feed = imported->feeds; feed < imported->feeds + SAVED_SOURCES; feed++) {
        if (feed->collector)
            collector_free(feed->collector);
        free(feed->stat_of);
    }
}

void text_import_close(struct text_import *import)
{
    if (!import)
        return;
    for (size_t i = 0; i < import->imported_count; i++)
        free_feeds(&import->imported[i]);
    free_feeds(&import->host);
    free(import->imported);
    free(import->position_of);
    free(import->devices.list);
    dumps_free(&import->dumps);
    event_list_free(&import->events);
    free(import);
}

static struct imported_device *device_for(struct text_import *import, const struct dump *dump)
{
    if (import->devices.list[dump->device].is_home)
        return &import->host;
    if (import->position_of[dump->device])
        return &import->imported[import->position_of[dump->device] - 1];
    struct imported_device *imported = &import->imported[import->imported_count++];
    import->position_of[dump->device] = import->imported_count;
    imported->found = &import->devices.list[dump->device];
    imported->device = (struct device){
        .id = (uint32_t)import->imported_count,
        .ifindex = import->devices.are_stacked ? imported->found->topology.ifindex : 0,
        .real_speed_mbit = import->speed_mbit,
        .origin = ORIGIN_SAVED,
        /* Its first values then count from zero, which is what the baseline `boot` shows. */
        .starts_at_zero = dump->sample == 0,
    };
    text_copy(imported->device.name, sizeof imported->device.name, imported->found->name);
    text_copy(imported->device.kind, sizeof imported->device.kind, imported->found->kind);
    if (import->devices.count > 1 && !dump->folder && imported->found->dump_count &&
        (!imported->found->is_named ||
         (imported->found->dump_count == 1 && !text_import_is_lone(import))))
        event_add(&import->events, EVENT_REPLAY, imported->device.name,
                  "the dumps from %.120s:%zu on are taken to be of an interface of their own",
                  dump->place.file, dump->place.line);
    return imported;
}

static void feed_dump(struct text_import *import, const struct dump *dump)
{
    struct imported_device *imported = device_for(import, dump);
    struct feed *feed = &imported->feeds[dump->source];
    if (!feed->collector)
        *feed = (struct feed){
            &import->devices.list[dump->device],
            collector_new(&saved_sources[dump->source], dump->source,
                          imported == &import->host ? NULL : &imported->device),
            .starts_at_zero = dump->sample == 0,
        };
    feed->dump = dump;
}

/* A device with no dump in this sample keeps the values of its last. */
static void hold(struct source_block *block, const struct dump *dump)
{
    block->state = STATE_STALE;
    char message[SOURCE_MESSAGE_SIZE];
    snprintf(message, sizeof message, "no dump in this sample; its last was at %.90s:%zu",
             dump->place.file, dump->place.line);
    struct remarks_parts parts = remarks_parts(block->remarks);
    parts.message = message;
    remarks_set(&block->remarks, parts);
    for (size_t i = 0; i < block->set->layout->count; i++)
        stat_set_edit(block->set, i)->rate = NAN;
}

static void hint_at_mixing(struct imported_device *imported, const struct feed *feed,
                           struct event_list *events, size_t from)
{
    for (size_t i = from; !feed->found->is_named && !imported->was_hinted && i < events->count; i++)
        if ((imported->was_hinted = events->events[i].type == EVENT_RESET))
            event_add(events, EVENT_REPLAY, imported->device.name,
                      "if the dump at %.100s:%zu is of another interface, put its name on a line "
                      "before it",
                      feed->dump->place.file, feed->dump->place.line);
}

static void add_entry(struct text_import *import, struct imported_device *imported,
                      struct feed *feed, struct frame *frame)
{
    const struct read_request request = {.is_untimed =
                                             frame->is_untimed || import->next_sample == 0};
    struct collector_reader reader = {.shared = feed};
    size_t old_events = frame->events.count;
    /* The host's counters too can count from zero only by way of a device. */
    struct device device = imported->device;
    device.starts_at_zero = feed->starts_at_zero;
    collector_read(feed->collector, &reader, &device);
    collector_absorb(feed->collector, &reader, &request,
                     (struct collector_changes){&frame->events, NULL});
    collector_reader_free(&reader);
    if (is_cut(feed) && feed->dump->sample == import->next_sample)
        event_add(&frame->events, EVENT_REPLAY, imported->device.name,
                  "%.150s seems cut short, so its last value is not used", feed->dump->place.file);
    hint_at_mixing(imported, feed, &frame->events, old_events);
    bool is_held = feed->dump->sample != import->next_sample;
    struct frame_entry entry = (is_held ? collector_publish_own : collector_publish)(
        feed->collector, imported == &import->host ? NULL : &imported->device, "", &frame->events);
    if (is_held)
        hold(entry.block, feed->dump);
    frame_add(frame, entry);
}

static void add_entries(struct text_import *import, struct imported_device *imported,
                        struct frame *frame)
{
    for (struct feed *feed = imported->feeds; feed < imported->feeds + SAVED_SOURCES; feed++)
        if (feed->collector)
            add_entry(import, imported, feed, frame);
}

static struct device_list *list_devices(const struct text_import *import)
{
    struct device_list *list = device_list_new(import->imported_count);
    for (size_t i = 0; i < import->imported_count; i++)
        list->devices[i] = import->imported[i].device;
    if (!import->devices.are_stacked)
        return list;
    list->topologies = xcalloc(import->devices.count, sizeof *list->topologies);
    for (size_t i = 0; i < import->devices.count; i++)
        if (import->position_of[i])
            list->topologies[list->topology_count++] = import->devices.list[i].topology;
    return list;
}

struct frame *text_import_next_frame(struct text_import *import)
{
    const struct dump_schedule *schedule = &import->schedule;
    const struct dumps *dumps = &import->dumps;
    if (import->next_sample == schedule->sample_count)
        return NULL;
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->cause = import->next_sample == 0 ? FRAME_MARK : FRAME_TICK;
    if (import->next_sample == 0)
        text_copy(frame->mark, sizeof frame->mark, START_MARK);
    if (import->next_sample + 1 == schedule->sample_count)
        frame->cause = FRAME_FINAL;
    frame->time = dumps->list[import->next_dump].date.time;
    frame->wall = schedule->is_wall ? frame->time : NO_WALL_TIME;
    frame->interval = schedule->interval;
    frame->is_untimed = !schedule->is_timed;
    frame->ticks_taken = frame->sampling.taken = import->next_sample;

    for (; import->next_dump < dumps->count &&
           dumps->list[import->next_dump].sample == import->next_sample;
         import->next_dump++)
        feed_dump(import, &dumps->list[import->next_dump]);
    event_list_take(&frame->events, &import->events);
    /* A gap counts against the baselines before it. */
    if (import->next_sample > 0 || frame->cause == FRAME_FINAL)
        event_list_take(&frame->events, &import->dumps.gaps);
    frame->devices = list_devices(import);
    for (size_t i = 0; i < import->imported_count; i++)
        add_entries(import, &import->imported[i], frame);
    add_entries(import, &import->host, frame);
    for (size_t i = 0; i < frame->events.count; i++)
        frame->events.events[i].wall = frame->wall;
    import->next_sample++;
    return frame;
}

void text_import_finish(struct text_import *import)
{
    if (import->next_sample < import->schedule.sample_count)
        import->schedule.sample_count = import->next_sample + 1;
}

#include "import/text_import.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "import/dump_devices.h"
#include "import/dump_times.h"
#include "names/names.h"
#include "sampler/collector.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

struct imported_device {
    struct device device;
    const struct dump_device *found;
    struct collector *collector;
    const struct dump *dump; /* the latest */
    const struct dump_names *described;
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
    size_t next_dump, next_sample;
};

/* A file that ends early in a dump may have ended in the middle of a number. */
static bool is_cut(const struct imported_device *imported)
{
    return imported->dump->may_be_cut &&
           imported->dump->names->count < imported->found->most_counters;
}

static enum source_status describe_dump(struct source_call *call, struct stat_layout *layout)
{
    struct imported_device *imported = call->shared;
    const struct dump *dump = imported->dump;
    struct name_reader reader = name_reader_start(layout, imported->found->details.driver);
    const char *name = dump->names->text;
    for (size_t i = 0; i < dump->names->count; i++, name += strlen(name) + 1)
        name_reader_add(&reader, name, strlen(name), dump->values[i]);
    name_reader_finish(&reader);
    imported->described = dump->names;
    call->details = imported->found->details;
    call->has_details = true;
    return SOURCE_OK;
}

static enum source_status sample_dump(struct source_call *call, struct stat_reading *readings,
                                      size_t count)
{
    const struct imported_device *imported = call->shared;
    const struct dump *dump = imported->dump;
    if (imported->described != dump->names)
        return SOURCE_CHANGED;
    for (size_t i = 0; i < count; i++)
        readings[i] = (struct stat_reading){dump->values[i], true};
    readings[count - 1].present = !is_cut(imported);
    call->window = (struct read_window){dump->date.time, dump->date.time};
    return SOURCE_OK;
}

static const struct source saved_source = {
    .name = "ethtool",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true,
    .describe = describe_dump,
    .sample = sample_dump,
};

static bool has_facts(const char *driver)
{
    struct driver_facts facts = {0};
    driver_facts_select(&facts, driver);
    return facts.count > 0;
}

struct text_import *text_import_open(const struct text_import_config *config, struct error *error)
{
    struct text_import *import = xcalloc(1, sizeof *import);
    int result = 0;
    for (size_t i = 0; result == 0 && i < config->path_count; i++)
        result = dumps_read_from(&import->dumps, i ? NULL : config->first, config->paths[i], error);
    if (result == 0 && import->dumps.count == 0)
        result = FAIL(error, "%s holds no `ethtool -S` counters", text_file_name(config->paths[0]));
    if (result || dump_devices_find(&import->devices, &import->dumps, config->driver, error)) {
        text_import_close(import);
        return NULL;
    }
    size_t count = import->devices.count;
    import->schedule = dump_times_settle(&import->dumps, count, config->interval, &import->events);
    if (config->driver && !has_facts(config->driver))
        event_add(&import->events, EVENT_REPLAY, NULL,
                  "nothing is known of a driver called '%s' beyond what its names say",
                  config->driver);
    import->speed_mbit = config->speed_mbit;
    import->imported = xcalloc(count, sizeof *import->imported);
    import->position_of = xcalloc(count, sizeof *import->position_of);
    return import;
}

void text_import_close(struct text_import *import)
{
    if (!import)
        return;
    for (size_t i = 0; i < import->imported_count; i++)
        collector_free(import->imported[i].collector);
    free(import->imported);
    free(import->position_of);
    free(import->devices.list);
    dumps_free(&import->dumps);
    event_list_free(&import->events);
    free(import);
}

static struct imported_device *device_for(struct text_import *import, const struct dump *dump)
{
    if (import->position_of[dump->device])
        return &import->imported[import->position_of[dump->device] - 1];
    struct imported_device *imported = &import->imported[import->imported_count++];
    import->position_of[dump->device] = import->imported_count;
    imported->found = &import->devices.list[dump->device];
    imported->device = (struct device){
        .id = (uint32_t)import->imported_count,
        .real_speed_mbit = import->speed_mbit,
        .origin = ORIGIN_SAVED,
        /* Its first values then count from zero, which is what the baseline `boot` shows. */
        .starts_at_zero = dump->sample == 0,
    };
    text_copy(imported->device.name, sizeof imported->device.name, imported->found->name);
    if (strcmp(imported->found->details.driver, "veth") == 0)
        text_copy(imported->device.kind, sizeof imported->device.kind, "veth");
    imported->collector = collector_new(&saved_source, 0, &imported->device);
    if (import->devices.count > 1 &&
        (!imported->found->is_named || imported->found->dump_count == 1))
        event_add(&import->events, EVENT_REPLAY, imported->device.name,
                  "the dumps from %.120s:%zu on are taken to be of an interface of their own",
                  dump->place.file, dump->place.line);
    return imported;
}

/* A device with no dump in this sample keeps the values of its last. */
static void hold(struct source_block *block, const struct dump *dump)
{
    block->state = STATE_STALE;
    snprintf(block->message, sizeof block->message,
             "no dump in this sample; its last was at %.90s:%zu", dump->place.file,
             dump->place.line);
    for (size_t i = 0; i < block->set->layout->count; i++)
        block->set->values[i].rate = NAN;
}

static void hint_at_mixing(struct imported_device *imported, struct event_list *events, size_t from)
{
    for (size_t i = from; !imported->found->is_named && !imported->was_hinted && i < events->count;
         i++)
        if ((imported->was_hinted = events->events[i].type == EVENT_RESET))
            event_add(events, EVENT_REPLAY, imported->device.name,
                      "if the dump at %.100s:%zu is of another interface, put its name on a line "
                      "before it",
                      imported->dump->place.file, imported->dump->place.line);
}

static void add_entry(struct text_import *import, struct imported_device *imported,
                      struct frame *frame)
{
    const struct read_request request = {.is_untimed =
                                             frame->is_untimed || import->next_sample == 0};
    struct collector_reader reader = {.shared = imported};
    size_t old_events = frame->events.count;
    collector_read(imported->collector, &reader, &imported->device);
    collector_absorb(imported->collector, &reader, &request,
                     (struct collector_changes){&frame->events, NULL});
    collector_reader_free(&reader);
    if (is_cut(imported) && imported->dump->sample == import->next_sample)
        event_add(&frame->events, EVENT_REPLAY, imported->device.name,
                  "%.150s seems cut short, so its last value is not used",
                  imported->dump->place.file);
    hint_at_mixing(imported, &frame->events, old_events);
    bool is_held = imported->dump->sample != import->next_sample;
    struct frame_entry entry = (is_held ? collector_publish_own : collector_publish)(
        imported->collector, &imported->device, "", &frame->events);
    if (is_held)
        hold(entry.block, imported->dump);
    frame_add(frame, entry);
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
        device_for(import, &dumps->list[import->next_dump])->dump = &dumps->list[import->next_dump];
    event_list_take(&frame->events, &import->events);
    /* Only what comes after a baseline is a gap in it. */
    if (dumps->unread_counters.line && import->next_sample == (schedule->sample_count > 1))
        event_add(&frame->events, EVENT_REPLAY, NULL,
                  "another tool's counters at %.120s:%zu were passed over",
                  dumps->unread_counters.file, dumps->unread_counters.line)
            ->is_gap = true;
    frame->devices = device_list_new(import->imported_count);
    for (size_t i = 0; i < import->imported_count; i++) {
        frame->devices->devices[i] = import->imported[i].device;
        add_entry(import, &import->imported[i], frame);
    }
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

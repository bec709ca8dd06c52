#include "import/replay.h"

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

struct player {
    struct device device;
    const struct dump_device *found;
    struct collector *collector;
    const struct dump *dump; /* the latest */
    const struct dump_names *described;
    bool was_hinted;
};

struct replay {
    struct dumps dumps;
    struct dump_devices devices;
    struct dump_schedule schedule;
    struct event_list events;
    uint32_t speed_mbit;

    struct player *players; /* in order of their first dumps */
    size_t *player_of;      /* by device, counted from 1 */
    size_t player_count;
    size_t next_dump, next_sample;
};

/* A file that ends early in a dump may have ended in the middle of a number. */
static bool is_cut(const struct player *player)
{
    return player->dump->may_be_cut && player->dump->names->count < player->found->most_counters;
}

static enum source_status describe_dump(struct source_call *call, struct stat_layout *layout)
{
    struct player *player = call->shared;
    const struct dump *dump = player->dump;
    struct name_reader reader = name_reader_start(layout, player->found->details.driver);
    const char *name = dump->names->text;
    for (size_t i = 0; i < dump->names->count; i++, name += strlen(name) + 1)
        name_reader_add(&reader, name, strlen(name), dump->values[i]);
    name_reader_finish(&reader);
    player->described = dump->names;
    call->details = player->found->details;
    call->has_details = true;
    return SOURCE_OK;
}

static enum source_status sample_dump(struct source_call *call, struct stat_reading *readings,
                                      size_t count)
{
    const struct player *player = call->shared;
    const struct dump *dump = player->dump;
    if (player->described != dump->names)
        return SOURCE_CHANGED;
    for (size_t i = 0; i < count; i++)
        readings[i] = (struct stat_reading){dump->values[i], true};
    readings[count - 1].present = !is_cut(player);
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

struct replay *replay_open(const struct replay_config *config, struct error *error)
{
    struct replay *replay = xcalloc(1, sizeof *replay);
    int result = 0;
    for (size_t i = 0; result == 0 && i < config->path_count; i++)
        result = dumps_read_from(&replay->dumps, i ? NULL : config->first, config->paths[i], error);
    if (result == 0 && replay->dumps.count == 0)
        result = FAIL(error, "%s holds no `ethtool -S` counters", text_file_name(config->paths[0]));
    if (result || dump_devices_find(&replay->devices, &replay->dumps, config->driver, error)) {
        replay_close(replay);
        return NULL;
    }
    size_t count = replay->devices.count;
    replay->schedule = dump_times_settle(&replay->dumps, count, config->interval, &replay->events);
    if (config->driver && !has_facts(config->driver))
        event_add(&replay->events, EVENT_REPLAY, NULL,
                  "nothing is known of a driver called '%s' beyond what its names say",
                  config->driver);
    replay->speed_mbit = config->speed_mbit;
    replay->players = xcalloc(count, sizeof *replay->players);
    replay->player_of = xcalloc(count, sizeof *replay->player_of);
    return replay;
}

void replay_close(struct replay *replay)
{
    if (!replay)
        return;
    for (size_t i = 0; i < replay->player_count; i++)
        collector_free(replay->players[i].collector);
    free(replay->players);
    free(replay->player_of);
    free(replay->devices.list);
    dumps_free(&replay->dumps);
    event_list_free(&replay->events);
    free(replay);
}

static struct player *player_for(struct replay *replay, const struct dump *dump)
{
    if (replay->player_of[dump->device])
        return &replay->players[replay->player_of[dump->device] - 1];
    struct player *player = &replay->players[replay->player_count++];
    replay->player_of[dump->device] = replay->player_count;
    player->found = &replay->devices.list[dump->device];
    player->device = (struct device){
        .id = (uint32_t)replay->player_count,
        .real_speed_mbit = replay->speed_mbit,
        .origin = ORIGIN_SAVED,
        /* Its first values then count from zero, which is what the baseline `boot` shows. */
        .starts_at_zero = dump->sample == 0,
    };
    text_copy(player->device.name, sizeof player->device.name, player->found->name);
    if (strcmp(player->found->details.driver, "veth") == 0)
        text_copy(player->device.kind, sizeof player->device.kind, "veth");
    player->collector = collector_new(&saved_source, 0, &player->device);
    if (replay->devices.count > 1 && (!player->found->is_named || player->found->dump_count == 1))
        event_add(&replay->events, EVENT_REPLAY, player->device.name,
                  "the dumps from %.120s:%zu on are taken to be of an interface of their own",
                  dump->place.file, dump->place.line);
    return player;
}

/* A device with no dump in this sample keeps the values of its last. */
static void hold(struct block *block, const struct dump *dump)
{
    block->state = STATE_STALE;
    snprintf(block->message, sizeof block->message,
             "no dump in this sample; its last was at %.90s:%zu", dump->place.file,
             dump->place.line);
    for (size_t i = 0; i < block->set->layout->count; i++)
        block->set->values[i].rate = NAN;
}

static void hint_at_mixing(struct player *player, struct event_list *events, size_t from)
{
    for (size_t i = from; !player->found->is_named && !player->was_hinted && i < events->count; i++)
        if ((player->was_hinted = events->events[i].type == EVENT_RESET))
            event_add(events, EVENT_REPLAY, player->device.name,
                      "if the dump at %.100s:%zu is of another interface, put its name on a line "
                      "before it",
                      player->dump->place.file, player->dump->place.line);
}

static void play(struct replay *replay, struct player *player, struct frame *frame)
{
    const struct read_request round = {.is_untimed = frame->is_untimed || replay->next_sample == 0};
    struct collector_reader reader = {.shared = player};
    size_t old_events = frame->events.count;
    collector_read(player->collector, &reader, &player->device);
    collector_absorb(player->collector, &reader, &round,
                     (struct collector_changes){&frame->events, NULL});
    collector_reader_free(&reader);
    if (is_cut(player) && player->dump->sample == replay->next_sample)
        event_add(&frame->events, EVENT_REPLAY, player->device.name,
                  "%.150s seems cut short, so its last value is not used",
                  player->dump->place.file);
    hint_at_mixing(player, &frame->events, old_events);
    bool is_held = player->dump->sample != replay->next_sample;
    struct frame_entry entry = (is_held ? collector_publish_own : collector_publish)(
        player->collector, &player->device, "", &frame->events);
    if (is_held)
        hold(entry.block, player->dump);
    frame_add(frame, entry);
}

struct frame *replay_next_frame(struct replay *replay)
{
    const struct dump_schedule *schedule = &replay->schedule;
    const struct dumps *dumps = &replay->dumps;
    if (replay->next_sample == schedule->sample_count)
        return NULL;
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->cause = replay->next_sample == 0 ? FRAME_MARK : FRAME_TICK;
    if (replay->next_sample == 0)
        text_copy(frame->mark, sizeof frame->mark, START_MARK);
    if (replay->next_sample + 1 == schedule->sample_count)
        frame->cause = FRAME_FINAL;
    frame->time = dumps->list[replay->next_dump].date.time;
    frame->wall = schedule->is_wall ? frame->time : NO_WALL_TIME;
    frame->interval = schedule->interval;
    frame->is_untimed = !schedule->is_timed;
    frame->ticks_taken = frame->sampling.taken = replay->next_sample;

    for (; replay->next_dump < dumps->count &&
           dumps->list[replay->next_dump].sample == replay->next_sample;
         replay->next_dump++)
        player_for(replay, &dumps->list[replay->next_dump])->dump = &dumps->list[replay->next_dump];
    event_list_take(&frame->events, &replay->events);
    frame->devices = device_list_new(replay->player_count);
    for (size_t i = 0; i < replay->player_count; i++) {
        frame->devices->devices[i] = replay->players[i].device;
        play(replay, &replay->players[i], frame);
    }
    for (size_t i = 0; i < frame->events.count; i++)
        frame->events.events[i].wall = frame->wall;
    replay->next_sample++;
    return frame;
}

void replay_finish(struct replay *replay)
{
    if (replay->next_sample < replay->schedule.sample_count)
        replay->schedule.sample_count = replay->next_sample + 1;
}

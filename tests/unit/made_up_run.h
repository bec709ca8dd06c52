/* The frames of a run in which all that a recording must hold happens now and then. */
#ifndef TESTS_MADE_UP_RUN_H
#define TESTS_MADE_UP_RUN_H

#include <stdio.h>

#include "recording/recorder.h"
#include "recording/records.h"
#include "support.h"
#include "util/text.h"

enum { PACKETS, BYTES, DROPS, BURSTY, LEVEL, HIGHEST, NARROW, LATECOMER, STAT_COUNT };
enum { BUSY, LAGGING, IDLE, PASSING, DEVICE_COUNT };
enum { MARK_EVERY = 397, LOSS_EVERY = 101, RELAID_AT = 21, REMOVED_AT = 333, BURST_EVERY = 29 };

struct made_up_device {
    struct stat_meter *meter;
    struct stat_reading readings[STAT_COUNT];
    struct frame_entry last;
};

struct made_up_run {
    uint64_t seed;
    struct made_up_device devices[DEVICE_COUNT];
    struct frame **frames;
    size_t count;
    struct origin origin;
    struct buffer recording;
    size_t *ends; /* of each frame's records */
};

static struct stat_layout *made_up_layout(size_t count)
{
    struct stat_decl decls[STAT_COUNT] = {
        [PACKETS] = stat_declare("rx_packets", STAT_COUNTER, STAT_UNIT_PACKETS),
        [BYTES] = stat_declare("rx_bytes", STAT_COUNTER, STAT_UNIT_BYTES),
        [DROPS] = stat_declare("rx.dropped \"\x1b\xff", STAT_COUNTER, STAT_UNIT_PACKETS),
        [BURSTY] = stat_declare("size", STAT_HISTOGRAM, STAT_UNIT_PACKETS),
        [LEVEL] = stat_declare("backlog", STAT_GAUGE, STAT_UNIT_BYTES),
        [HIGHEST] = stat_declare("longest", STAT_MAX, STAT_UNIT_COUNT),
        [NARROW] = stat_declare("narrow", STAT_COUNTER, STAT_UNIT_EVENTS),
        [LATECOMER] = stat_declare("latecomer", STAT_COUNTER, STAT_UNIT_COUNT),
    };
    decls[PACKETS].meaning = "Frames that came.";
    decls[PACKETS].coverage = STAT_COVERS_ALL;
    decls[PACKETS].dir = decls[BYTES].dir = STAT_RX;
    decls[BYTES].packets = decls[DROPS].part_of = PACKETS;
    decls[BYTES].fcs = STAT_FCS_INCLUDED;
    decls[DROPS].trouble = STAT_DROP;
    decls[DROPS].no_value = UINT64_MAX;
    decls[BURSTY].bucket = (struct stat_bucket){true, 1519, UINT64_MAX};
    decls[LEVEL].instance = "1:";
    decls[LEVEL].queue = 3;
    decls[NARROW].width = 16;
    decls[NARROW].cpu = decls[NARROW].priority = 7;
    decls[LATECOMER].created_on_use = true;
    struct stat_layout *layout = stat_layout_new();
    for (size_t i = 0; i < count; i++)
        assert_int_equal(stat_layout_add(layout, &decls[i]), i);
    return layout;
}

static void made_up_traffic(struct made_up_run *run, size_t device, size_t number)
{
    struct stat_reading *readings = run->devices[device].readings;
    uint64_t packets = random_below(&run->seed, 3) ? random_below(&run->seed, 100000) : 0;
    if (device == LAGGING && number % 200 > 150)
        packets = number % 3 ? 0 : 50000;
    readings[PACKETS].value += packets;
    readings[BYTES].value += packets * (60 + random_below(&run->seed, 1400));
    readings[DROPS].value += device == BUSY && number % LOSS_EVERY >= LOSS_EVERY - 3;
    readings[BURSTY].value += random_below(&run->seed, 20) ? 0 : random_below(&run->seed, 1 << 20);
    readings[LEVEL].value = random_below(&run->seed, 50) ? 0 : random_next(&run->seed);
    readings[HIGHEST].value = random_below(&run->seed, 300) == 0;
    readings[NARROW].value = (readings[NARROW].value + random_below(&run->seed, 9000)) % 65536;
    readings[LATECOMER].value = number % 450;
}

static struct frame_entry made_up_entry(struct made_up_run *run, size_t index, size_t number,
                                        const struct frame *frame)
{
    struct made_up_device *device = &run->devices[index];
    bool rests = index == IDLE && number % 90 > 2;
    int samples = index == BUSY && number / 50 % 2 ? 5 : 1;
    struct meter_context context = {
        .period = SECOND / samples, .cut = frame->mark[0], .may_lag = index == LAGGING};
    for (int sample = 1 - samples; sample <= 0; sample++) {
        int64_t begun =
            frame->time + sample * context.period + (int64_t)random_below(&run->seed, 99999);
        context.window = (struct read_window){begun, begun + 5000};
        if (index != IDLE || number % 90 == 1)
            made_up_traffic(run, index, number);
        struct meter_breaks breaks;
        if (!rests)
            assert_int_equal(stat_meter_read(device->meter, device->readings, &context, &breaks),
                             0);
    }
    if (rests)
        return (struct frame_entry){block_ref(device->last.block), context.window,
                                    number % 2 ? 1 : 2, device->last.device_id};
    struct source_block *block = block_new();
    block->source_order = (uint32_t)index % 2;
    block->source = index % 2 ? "ethtool" : "link";
    assert_int_equal(stat_meter_take(device->meter, &block->set), 0);
    if (index == BUSY) {
        block->remarks->details = xcalloc(1, sizeof *block->remarks->details);
        *block->remarks->details = (struct device_details){
            .driver = "ice", .speed_mbit = 25000, .rx_ring = 512U << number / 300 % 2};
        buffer_append(&block->remarks->properties, "key\0value", sizeof "key\0value");
    }
    if (index == BUSY && number % 3) {
        struct item_list items = {0};
        struct item item = {"flow", .process = "curl", .counts = {number, 1},
                            .levels = {[ITEM_LEVELS - 1] = -(int64_t)number}};
        snprintf(item.labels[ITEM_LABELS - 1], ITEM_TEXT_SIZE, "%zu", number % 50);
        item_list_add(&items, &item);
        item_list_merge(&block->items, &items);
        item_list_free(&items);
    }
    if (index == LAGGING && number % 700 == 12) {
        block->state = STATE_STALE;
        text_copy(block->remarks->message, sizeof block->remarks->message, "no answer");
    }
    device->last = (struct frame_entry){block, context.window, 0, (uint32_t)index + 1};
    return device->last;
}

static struct device_list *made_up_devices(size_t count)
{
    struct device_list *list = device_list_new(count);
    for (uint32_t i = 0; i < count; i++) {
        struct device *device = &list->devices[i];
        device->id = i + 1;
        device->ifindex = (int)i + 2;
        device->key = UINT64_MAX - i;
        device->up = device->ethernet = true;
        snprintf(device->name, sizeof device->name, "eth%u", i);
    }
    list->unwatched = 9;
    list->topology_count = 1;
    list->topologies = xcalloc(1, sizeof *list->topologies);
    list->topologies[0].ifindex = 2;
    list->topologies[0].master = 3;
    return list;
}

static void made_up_changes(struct frame *frame, size_t number)
{
    if (number % 13 == 5) {
        event_add(&frame->events, EVENT_CARRIER, "eth1", "number %zu", number);
        frame->events.events[0].wall = frame->wall;
    }
    if (number % BURST_EVERY != BURST_EVERY - 1)
        return;
    struct burst *burst = APPEND(frame->bursts, frame->burst_count, frame->burst_capacity);
    text_copy(burst->device, sizeof burst->device, "eth0");
    burst->device_id = 1;
    burst->dir = STAT_TX;
    burst->queue = STAT_NONE;
    burst->time = frame->time - 7;
    burst->wall = frame->wall - 7;
    burst->duration = 3;
    burst->peak = 1e6 / 7;
    burst->packets = burst->bytes = burst->drops = number;
    burst->flags = BURST_HAS_DROPS;
}

static struct frame *made_up_frame(struct made_up_run *run, size_t number)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->time = (int64_t)(number + 9) * SECOND + (int64_t)random_below(&run->seed, 99999);
    frame->wall = frame->time + 1767225600 * SECOND;
    frame->interval = SECOND;
    frame->ticks_taken = number;
    frame->sampling = (struct sampling){MILLISECOND, 5 * number, number / 100, 0.1};
    if (number % MARK_EVERY == 0) {
        frame->cause = FRAME_MARK;
        text_copy(frame->mark, sizeof frame->mark, number ? RESET_MARK : START_MARK);
    }
    if (number == 0 || number == RELAID_AT) {
        struct stat_layout *layout = made_up_layout(number ? STAT_COUNT : LATECOMER);
        for (size_t i = 0; i < DEVICE_COUNT; i++)
            if (number == 0 || i != IDLE)
                assert_int_equal(stat_meter_set_layout(run->devices[i].meter, layout), 0);
        stat_layout_unref(layout);
    }
    frame->devices = number == 0 || number == REMOVED_AT
                         ? made_up_devices(number ? PASSING : DEVICE_COUNT)
                         : device_list_ref(run->frames[number - 1]->devices);
    for (size_t i = 0; i < frame->devices->count; i++)
        frame_add(frame, made_up_entry(run, i, number, frame));
    made_up_changes(frame, number);
    return frame;
}

static struct made_up_run made_up_run(size_t count, uint64_t seed)
{
    struct made_up_run run = {
        .seed = seed,
        .frames = xcalloc(count, sizeof(struct frame *)),
        .count = count,
        .origin = {.run = seed, .host = "host", .namespace_name = "blue", .speed_mbit = 100},
        .ends = xcalloc(count, sizeof *run.ends),
    };
    for (size_t i = 0; i < DEVICE_COUNT; i++) {
        run.devices[i].meter = stat_meter_new();
        for (size_t stat = 0; stat < STAT_COUNT; stat++)
            run.devices[i].readings[stat].present = true;
        run.devices[i].readings[BYTES].value = UINT64_MAX / 2;
    }
    struct recorder *recorder = recorder_new();
    buffer_append(&run.recording, RECORDING_SIGNATURE, SIGNATURE_SIZE);
    for (size_t i = 0; i < count; i++) {
        run.frames[i] = made_up_frame(&run, i);
        const struct frame_to_write take = {run.frames[i], i ? run.frames[i - 1] : NULL, i,
                                            .origin = &run.origin};
        struct error error;
        assert_int_equal(recorder_put(recorder, &run.recording, &take, &error), 0);
        run.ends[i] = run.recording.length;
    }
    recorder_free(recorder);
    return run;
}

static void made_up_run_free(struct made_up_run *run)
{
    for (size_t i = 0; i < run->count; i++)
        frame_free(run->frames[i]);
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        stat_meter_free(run->devices[i].meter);
    free(run->frames);
    free(run->ends);
    buffer_free(&run->recording);
}

#endif

/*
 * Recordings that are well formed and make no sense. Each byte of the input is one choice, so a
 * mutation can set a field to an extreme, which in a recording would upset every length around it.
 * A change to the choices changes what the inputs in finds/ mean.
 */
#include <math.h>

#include "outputs.h"
#include "recording/recorder.h"
#include "recording/records.h"
#include "util/alloc.h"
#include "util/text.h"

enum { DEVICES = 3, SOURCES = 2, MOST_STATS = 12, FRAMES = 5 };

struct maker {
    struct input_part input;
    size_t taken;
    struct lane {
        struct stat_layout *layout;
        const char *source;
    } lanes[DEVICES + 1][SOURCES];
};

static unsigned below(struct maker *maker, size_t limit)
{
    size_t at = maker->taken++;
    return at < maker->input.size ? (unsigned)((unsigned char)maker->input.data[at] % limit) : 0;
}

#define ONE_OF(list) (list)[below(maker, COUNT_OF(list))]

/* Mostly the usual number; now and then one at an edge. */
static uint64_t mostly(struct maker *maker, uint64_t usual, uint64_t largest)
{
    const uint64_t edges[] = {0, 1, 2, 65535, 1 << 24, largest / 2 + 1, largest - 1, largest};
    unsigned choice = below(maker, 8 * COUNT_OF(edges));
    uint64_t number = choice < 7 * COUNT_OF(edges) ? usual : edges[choice % COUNT_OF(edges)];
    return number < largest ? number : largest;
}

static int32_t label(struct maker *maker)
{
    return below(maker, 2) ? STAT_NONE : (int32_t)mostly(maker, below(maker, 4), INT32_MAX);
}

static int64_t moment(struct maker *maker, int64_t usual, int64_t limit)
{
    int64_t time = (int64_t)mostly(maker, (uint64_t)usual, (uint64_t)limit - 1);
    return below(maker, 16) == 15 ? -time : time;
}

static double rate(struct maker *maker)
{
    static const double rates[] = {0, 1, 1000, 1e6, 14.88e6, 1e-300, 1e19, 9e29};
    return ONE_OF(rates);
}

static struct stat_layout *make_layout(struct maker *maker)
{
    static const char *const names[] = {
        "rx_packets", "rx_bytes",    "tx_packets",       "tx_bytes",   "rx_dropped",
        "tx_dropped", "rx_errors",   "rx_missed_errors", "drops",      "dropped",
        "processed",  "backlog",     "UdpRcvbufErrors",  "NET_RX",     "span.count",
        "span.ns",    "span.max_ns", OWN_CPU_STAT,       "\033\xff\"", ""};
    static const char *const instances[] = {NULL, NULL, NULL, "a", "a/b", "/", "mq 1: root", "40"};
    struct stat_layout *layout = must_have(stat_layout_new());
    for (unsigned left = below(maker, MOST_STATS); left > 0; left--) {
        struct stat_decl decl = stat_declare(ONE_OF(names), STAT_COUNTER, STAT_UNIT_COUNT);
        decl.instance = ONE_OF(instances);
        if (below(maker, 4) == 3)
            decl.kind = below(maker, STAT_HISTOGRAM + 1);
        decl.unit = below(maker, 4);
        decl.dir = below(maker, 3);
        decl.trouble = below(maker, 2) ? STAT_NO_TROUBLE : below(maker, 3);
        decl.coverage = below(maker, 2) ? STAT_COVERS_ALL : below(maker, 4);
        decl.queue = label(maker);
        decl.cpu = label(maker);
        decl.bucket.present = decl.kind == STAT_HISTOGRAM;
        decl.bucket.low = decl.bucket.present ? mostly(maker, 64, UINT64_MAX) : 0;
        decl.bucket.high = decl.bucket.present ? mostly(maker, 127, UINT64_MAX) : 0;
        if (below(maker, 8) == 7)
            decl.shard_of = (int32_t)below(maker, layout->count + 1) - 1;
        (void)stat_layout_add(layout, &decl);
    }
    for (size_t i = 0; i < layout->count; i++) {
        layout->stats[i].packets = (int32_t)below(maker, layout->count + 1) - 1;
        if (below(maker, 4) == 3)
            layout->stats[i].part_of = (int32_t)below(maker, layout->count);
    }
    return layout;
}

static struct stat_set *make_set(struct maker *maker, struct stat_layout *layout, uint64_t number)
{
    struct stat_set *set = must_have(stat_set_new(layout));
    for (size_t i = 0; i < layout->count; i++) {
        struct stat_value *value = stat_set_edit(set, i);
        value->raw = value->count = mostly(maker, 1000 * number * (i + 1), UINT64_MAX);
        value->rate = value->peak.rate = rate(maker);
        value->flags = (uint16_t)mostly(maker, 0x17, 0x1ff);
        if (below(maker, 8) == 7)
            value->rate = NAN;
    }
    return set;
}

static struct device_list *make_devices(struct maker *maker)
{
    static const char *const names[] = {"eth0", "eth1", "a/b", "a", "", "\033[2J\xc3"};
    static const char *const kinds[] = {"", "veth", "bond", "bridge", "vlan", "loopback", "tun"};
    struct device_list *list = device_list_new(DEVICES - below(maker, 2));
    list->topology_count = list->count;
    list->topologies = xcalloc(list->count, sizeof *list->topologies);
    for (uint32_t i = 0; i < list->count; i++) {
        struct device *device = &list->devices[i];
        *device = (struct device){.id = i + 1, .up = true, .carrier = true, .ethernet = true};
        device->origin = below(maker, 3);
        device->parent_id = below(maker, DEVICES + 2);
        device->ifindex = list->topologies[i].ifindex = (int)mostly(maker, i + 1, INT32_MAX);
        device->mtu = (unsigned)mostly(maker, 1500, UINT32_MAX);
        device->is_over_ports = below(maker, 4) == 3;
        text_copy(device->name, sizeof device->name, ONE_OF(names));
        text_copy(device->kind, sizeof device->kind, ONE_OF(kinds));
        list->topologies[i].master = (int)below(maker, DEVICES + 2);
        list->topologies[i].lower = (int)below(maker, DEVICES + 2);
        list->topologies[i].peer = (int)below(maker, DEVICES + 2);
        list->topologies[i].counts_members = below(maker, 2);
    }
    return list;
}

static void add_entry(struct maker *maker, struct frame *frame, uint32_t owner, uint32_t order)
{
    static const char *const sources[] = {"link", "ethtool", "qdisc",   "softnet", "snmp",
                                          "irq",  "shm",     "sockets", "dpdk",    OWN_COST_SOURCE};
    struct lane *lane = &maker->lanes[owner][order];
    if (!lane->layout || below(maker, 16) == 15) {
        stat_layout_unref(lane->layout);
        lane->layout = make_layout(maker);
        lane->source = ONE_OF(sources);
    }
    unsigned oddity = below(maker, 32);
    if (oddity == 31)
        return;
    struct source_block *block = block_new();
    uint32_t device_id = owner == DEVICES ? NO_DEVICE : owner + 1;
    block->source_order = order;
    block->source = lane->source;
    block->scope = (owner == DEVICES) != (oddity == 30) ? SCOPE_HOST : SCOPE_DEVICE;
    block->state = oddity == 29 ? STATE_STALE : STATE_OK;
    block->set = oddity == 28 ? NULL : make_set(maker, lane->layout, frame->ticks_taken);
    if (oddity == 27)
        buffer_append(&block->remarks->properties, "key\0cut", below(maker, 8));
    if (oddity < 4) {
        block->remarks->details = xcalloc(1, sizeof *block->remarks->details);
        block->remarks->details->speed_mbit = (uint32_t)mostly(maker, 1000, UINT32_MAX);
        block->remarks->details->rx_queues = (uint32_t)mostly(maker, 2, UINT32_MAX);
    }
    int64_t read_at = oddity == 26 ? moment(maker, 0, MAX_RECORDED_TIME) : frame->time;
    frame_add(frame, (struct frame_entry){block, {read_at, read_at}, 0, device_id});
}

static void add_burst(struct maker *maker, struct frame *frame)
{
    struct burst *burst = APPEND(frame->bursts, frame->burst_count, frame->burst_capacity);
    *burst = (struct burst){.dir = STAT_RX, .wall = frame->wall, .flags = BURST_HAS_BYTES};
    burst->device_id = below(maker, DEVICES + 2);
    burst->queue = label(maker);
    burst->time = moment(maker, frame->time > 0 ? frame->time : 0, MAX_RECORDED_TIME);
    burst->duration = (int64_t)mostly(maker, MILLISECOND, MAX_RECORDED_TIME - 1);
    burst->packets = burst->bytes = mostly(maker, 100, UINT64_MAX);
    burst->peak = rate(maker);
}

static struct frame *make_frame(struct maker *maker, int64_t number, const struct frame *before)
{
    static const char *const marks[] = {"", START_MARK, RESET_MARK, BOOT_MARK, "\033"};
    struct frame *frame = xcalloc(1, sizeof *frame);
    if (below(maker, 4) == 3) {
        frame->cause = below(maker, FRAME_FINAL + 1);
        text_copy(frame->mark, sizeof frame->mark, ONE_OF(marks));
    }
    frame->time = moment(maker, (number + 1) * SECOND, MAX_RECORDED_TIME);
    frame->wall = moment(maker, (number + 1767225600) * SECOND, MAX_RECORDED_WALL);
    frame->interval = 1 + (int64_t)mostly(maker, SECOND - 1, MAX_RECORDED_TIME - 2);
    frame->sampling.period = (int64_t)mostly(maker, 0, MAX_RECORDED_TIME - 1);
    frame->ticks_taken = mostly(maker, (uint64_t)number, UINT64_MAX);
    frame->is_untimed = below(maker, 16) == 15;
    frame->devices =
        before && below(maker, 4) < 3 ? device_list_ref(before->devices) : make_devices(maker);
    for (uint32_t lane = 0; lane < (DEVICES + 1) * SOURCES; lane++)
        add_entry(maker, frame, lane / SOURCES, lane % SOURCES);
    if (below(maker, 2))
        add_burst(maker, frame);
    return frame;
}

void fuzz_frames(struct input_part input)
{
    struct maker maker = {.input = input};
    struct recorder *recorder = recorder_new();
    struct buffer recording = {0};
    buffer_append(&recording, RECORDING_SIGNATURE, SIGNATURE_SIZE);
    struct frame *before = NULL;
    for (uint32_t number = 0; number < FRAMES; number++) {
        struct frame *frame = make_frame(&maker, number, before);
        const struct frame_to_write take = {frame, before, number,
                                            .origin = &(struct origin){.run = 1}};
        INSIST(recorder_put(recorder, &recording, &take, &(struct error){0}) == 0);
        frame_free(before);
        before = frame;
    }
    frame_free(before);
    recorder_free(recorder);
    for (size_t lane = 0; lane < (DEVICES + 1) * SOURCES; lane++)
        stat_layout_unref(maker.lanes[lane / SOURCES][lane % SOURCES].layout);
    const char *path = put_file("r.nicstat", (struct input_part){recording.data, recording.length});
    buffer_free(&recording);
    outputs_replay(input.size, ARGUMENTS("--no-config", "--replay", path));
}

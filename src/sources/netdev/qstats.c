/* The `qstats` source: the netdev family's standard counters, by device and by queue. */
#include <errno.h>
#include <stdlib.h>

#include "sources/kernel/dump_cache.h"
#include "sources/kernel/genl_family.h"
#include "util/alloc.h"

/* From linux/netdev.h, which older headers lack. */
enum { QSTATS_GET = 12, SCOPE_OF_QUEUES = 1 };
enum { IFINDEX = 1, QUEUE_TYPE, QUEUE_ID, SCOPE };
enum { RX_PACKETS = 8, TX_PACKETS = 10, RX_DROPS = 13, RX_GRO = 19, RX_GRO_WIRE = 21 };
enum { TX_DROPS = 24, TX_GSO = 28, TX_GSO_WIRE = 30 };

enum { DEVICE_KEY = 0 };

#define BYTES_OF(field) STAT_UNIT_BYTES, .packets = FIELD(field), .fcs = STAT_FCS_EXCLUDED
#define DROPS_IN(field) STAT_UNIT_PACKETS, STAT_DROP, .part_of = FIELD(field)

/* By attribute type. */
static const struct field fields[] = {
    [RX_PACKETS] = {"rx_packets", STAT_RX, STAT_UNIT_PACKETS, .coverage = STAT_COVERS_ALL,
                    .meaning = "Good packets that the driver took in, including those that XDP "
                               "consumed. Ordinary traffic."},
    {"rx_bytes", STAT_RX, BYTES_OF(RX_PACKETS), .coverage = STAT_COVERS_ALL,
     .meaning = "Bytes of the packets in rx_packets. Ordinary traffic."},
    [TX_PACKETS] = {"tx_packets", STAT_TX, STAT_UNIT_PACKETS, .coverage = STAT_COVERS_ALL,
                    .meaning =
                        "Packets that reached the NIC's memory for sending. Ordinary traffic."},
    {"tx_bytes", STAT_TX, BYTES_OF(TX_PACKETS), .coverage = STAT_COVERS_ALL,
     .meaning = "Bytes of the packets in tx_packets. Ordinary traffic."},
    {"rx_alloc_fail", STAT_RX, STAT_UNIT_EVENTS, STAT_ERROR,
     .meaning = "Times that the driver got no memory for a buffer. Not each costs a packet, but a "
                "steady rise means that memory is short."},
    [RX_DROPS] = {"rx_hw_drops", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP, .coverage = STAT_COVERS_ALL,
                  .meaning = "Packets that the NIC received and did not deliver, even if filtered "
                             "on purpose. Worry if the counters of its reasons rise too."},
    {"rx_hw_drop_overruns", STAT_RX, DROPS_IN(RX_DROPS),
     .meaning = "Dropped while the NIC had no buffer or descriptor free. Real loss: the host is "
                "not keeping up. Part of rx_hw_drops."},
    {"rx_csum_complete", STAT_RX, STAT_UNIT_PACKETS,
     .meaning = "Packets that came with a sum of all their bytes, for the stack to check. Normal."},
    {"rx_csum_unnecessary", STAT_RX, STAT_UNIT_PACKETS,
     .meaning = "Packets whose checksum the NIC found right. Normal."},
    {"rx_csum_none", STAT_RX, STAT_UNIT_PACKETS,
     .meaning = "Packets whose checksum the NIC left to the stack. Normal."},
    {"rx_csum_bad", STAT_RX, STAT_UNIT_PACKETS, STAT_ERROR,
     .meaning = "Packets whose checksum the NIC found wrong. The stack still gets them. If many, "
                "suspect the sender."},
    [RX_GRO] = {"rx_hw_gro_packets", STAT_RX, STAT_UNIT_PACKETS,
                .meaning = "Large packets that the NIC's GRO made out of several frames. LRO is "
                           "left out. Normal."},
    {"rx_hw_gro_bytes", STAT_RX, BYTES_OF(RX_GRO),
     .meaning = "Bytes of the packets in rx_hw_gro_packets. Ordinary traffic."},
    [RX_GRO_WIRE] = {"rx_hw_gro_wire_packets", STAT_RX, STAT_UNIT_PACKETS,
                     .meaning = "Frames that the NIC's GRO merged into larger packets. Normal."},
    {"rx_hw_gro_wire_bytes", STAT_RX, BYTES_OF(RX_GRO_WIRE),
     .meaning = "Bytes of the frames in rx_hw_gro_wire_packets. Ordinary traffic."},
    {"rx_hw_drop_ratelimits", STAT_RX, DROPS_IN(RX_DROPS),
     .meaning =
         "Dropped for arriving faster than the NIC's rate limit. Real loss. Part of rx_hw_drops."},
    [TX_DROPS] = {"tx_hw_drops", STAT_TX, STAT_UNIT_PACKETS, STAT_DROP, .coverage = STAT_COVERS_ALL,
                  .meaning = "Packets that the NIC was given and did not send, even if filtered on "
                             "purpose. Worry if the counters of its reasons rise too."},
    {"tx_hw_drop_errors", STAT_TX, DROPS_IN(TX_DROPS),
     .meaning = "Packets that the NIC refused as ill-formed. Real loss. Part of tx_hw_drops."},
    {"tx_csum_none", STAT_TX, STAT_UNIT_PACKETS,
     .meaning = "Packets that needed no checksum from the NIC. Normal."},
    {"tx_needs_csum", STAT_TX, STAT_UNIT_PACKETS,
     .meaning = "Packets whose checksum the NIC had to fill in. Normal."},
    [TX_GSO] = {"tx_hw_gso_packets", STAT_TX, STAT_UNIT_PACKETS,
                .meaning = "Large packets that the NIC had to cut into frames. Normal."},
    {"tx_hw_gso_bytes", STAT_TX, BYTES_OF(TX_GSO),
     .meaning = "Bytes of the packets in tx_hw_gso_packets. Ordinary traffic."},
    [TX_GSO_WIRE] = {"tx_hw_gso_wire_packets", STAT_TX, STAT_UNIT_PACKETS,
                     .meaning = "Frames that the NIC cut from large packets. Normal."},
    {"tx_hw_gso_wire_bytes", STAT_TX, BYTES_OF(TX_GSO_WIRE),
     .meaning = "Bytes of the frames in tx_hw_gso_wire_packets. Ordinary traffic."},
    {"tx_hw_drop_ratelimits", STAT_TX, DROPS_IN(TX_DROPS),
     .meaning =
         "Dropped for leaving faster than the NIC's rate limit. Real loss. Part of tx_hw_drops."},
    {"tx_stop", STAT_TX, STAT_UNIT_EVENTS,
     .meaning = "Times that a full ring made the driver hold the stack back. Not a loss."},
    {"tx_wake", STAT_TX, STAT_UNIT_EVENTS,
     .meaning = "Times that the driver let the stack send again. Not a loss."},
};

_Static_assert(COUNT_OF(fields) <= MAX_FIELDS, "each field needs a place in struct numbers");

struct qstats_source {
    struct genl_family family;
    struct dump_cache replies;
    bool dumps_all;
    bool cannot_filter; /* the first kernel with this request took no ifindex */
    /* The devices that answered when all were last asked. */
    int *supported;
    size_t supported_count, supported_capacity;
};

static void *qstats_open(const struct source_paths *paths)
{
    (void)paths;
    struct qstats_source *source = xcalloc(1, sizeof *source);
    source->family.name = "netdev";
    return source;
}

static void qstats_close(void *shared)
{
    struct qstats_source *source = shared;
    genl_family_close(&source->family);
    dump_cache_free(&source->replies);
    free(source->supported);
    free(source);
}

static void take_reply(struct attr reply, void *context)
{
    struct numbers numbers = {0};
    attr_numbers(reply, &numbers);
    uint64_t key = DEVICE_KEY;
    if (numbers_has(&numbers, QUEUE_ID))
        key = (numbers.values[QUEUE_TYPE] + 1) << 32 | numbers.values[QUEUE_ID];
    dump_cache_add(context, (int)numbers.values[IFINDEX], key)->numbers = numbers;
}

/* Index 0 asks for every device. */
static int ask(struct qstats_source *source, int ifindex)
{
    struct attr_writer request = {0};
    if (ifindex)
        attr_put_u32(&request, IFINDEX, (uint32_t)ifindex);
    int result = genl_family_ask(&source->family, QSTATS_GET, FAMILY_DUMP, &request, take_reply,
                                 &source->replies);
    if (result)
        return result;
    attr_put_u32(&request, SCOPE, SCOPE_OF_QUEUES);
    return genl_family_ask(&source->family, QSTATS_GET, FAMILY_DUMP, &request, take_reply,
                           &source->replies);
}

/* This spares the NICs that are not watched, whose drivers may have to ask their firmware. */
static int ask_one_by_one(struct qstats_source *source, const struct device_list *devices)
{
    bool asks_all = source->replies.asks_all;
    size_t count = asks_all ? devices->count : source->supported_count;
    if (asks_all)
        source->supported_count = 0;
    for (size_t i = 0; i < count; i++) {
        int ifindex = asks_all ? devices->devices[i].ifindex : source->supported[i];
        int result = ask(source, ifindex);
        if (result == 0 && asks_all)
            *APPEND(source->supported, source->supported_count, source->supported_capacity) =
                ifindex;
        if (source->family.missing || (result && result != -EOPNOTSUPP && result != -ENODEV))
            return result;
    }
    return 0;
}

static int fill(void *shared, const struct device_list *devices)
{
    struct qstats_source *source = shared;
    if (!source->cannot_filter && !source->dumps_all) {
        int result = ask_one_by_one(source, devices);
        if (result != -EINVAL)
            return result;
        source->cannot_filter = true;
    }
    return ask(source, 0);
}

static void qstats_prepare(void *shared, const struct device_list *devices)
{
    struct qstats_source *source = shared;
    /* Going one by one begins with learning whom to ask. */
    bool changes_way = worth_a_dump(devices) != source->dumps_all;
    source->dumps_all = worth_a_dump(devices);
    dump_cache_refresh(&source->replies, devices, changes_way, fill, source);
}

static struct field_stats list_row(struct listing *listing, const struct reply_row *row,
                                   const struct field_stats *device)
{
    struct field_stats listed = field_stats_none();
    for (size_t at = RX_PACKETS; at < COUNT_OF(fields); at++) {
        if (!numbers_has(&row->numbers, at))
            continue;
        struct stat_decl decl = field_declare(fields, at, &listed);
        if (row->key != DEVICE_KEY)
            decl.queue = (int32_t)(row->key & INT32_MAX);
        if (decl.part_of == STAT_NONE)
            decl.part_of = device->of[at];
        listed.of[at] = listing_add(listing, &decl, row->numbers.values[at]);
    }
    return listed;
}

static enum source_status qstats_list(struct source_call *call, struct listing *listing)
{
    const struct qstats_source *source = call->shared;
    if (source->replies.error)
        return genl_family_failure(call, &source->family, source->replies.error,
                                   "queue statistics");
    struct reply_rows rows = dump_cache_of(&source->replies, call->device->ifindex);
    if (rows.count == 0)
        return source_call_say(call, SOURCE_UNSUPPORTED, "the driver reports no queue statistics");
    call->window = source->replies.window;
    struct field_stats device = field_stats_none();
    for (size_t i = 0; i < rows.count; i++) {
        struct field_stats listed = list_row(listing, &rows.list[i], &device);
        if (rows.list[i].key == DEVICE_KEY)
            device = listed;
    }
    return SOURCE_OK;
}

const struct source qstats_source = {
    .name = "qstats",
    .summary = "the kernel's standard counters for each queue",
    .scope = SCOPE_DEVICE,
    .lack_lasts = true,
    .open = qstats_open,
    .close = qstats_close,
    .prepare = qstats_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = qstats_list,
};

/* The `link` source: rtnl_link_stats64 by RTM_GETSTATS, or failing that /proc/net/dev. */
#include "sources/rtnl/link.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "sources/api/source.h"
#include "sources/kernel/ifreq.h"
#include "sources/kernel/link_stats.h"
#include "sources/kernel/procfs.h"
#include "sources/rtnl/link_path.h"
#include "sources/rtnl/link_refresh.h"
#include "util/alloc.h"
#include "util/clock.h"

enum {
    NO_COLUMN = -1,
    RX_PACKETS = 0,
    TX_PACKETS = 1,
    TX_BYTES = 3,
    TX_ERRORS = 5,
    RX_DROPPED = 6,
    TX_DROPPED = 7
};

/* A VXLAN may have very many forwarding entries, so a long look-up earns a rest. */
#define QUICK_LOOK_UP (20 * MILLISECOND)
enum { REST_PER_LOOK_UP = 100 };

/* In the order of struct rtnl_link_stats64, which only ever grows at its end. */
static const struct {
    const char *name;
    enum stat_dir dir;
    enum stat_unit unit;
    enum stat_trouble trouble;
    int proc_column;
    const char *meaning;
} fields[] = {
    {"rx_packets", STAT_RX, STAT_UNIT_PACKETS, STAT_NO_TROUBLE, 1,
     "Good packets handed to the host, including those it went on to drop. Ordinary traffic."},
    {"tx_packets", STAT_TX, STAT_UNIT_PACKETS, STAT_NO_TROUBLE, 9,
     "Packets that the device accepted for sending. Ordinary traffic."},
    {"rx_bytes", STAT_RX, STAT_UNIT_BYTES, STAT_NO_TROUBLE, 0,
     "Bytes of the packets in rx_packets, without the FCS on most drivers. Ordinary traffic."},
    {"tx_bytes", STAT_TX, STAT_UNIT_BYTES, STAT_NO_TROUBLE, 8,
     "Bytes of the packets in tx_packets, without the FCS on most drivers. Ordinary traffic."},
    {"rx_errors", STAT_RX, STAT_UNIT_PACKETS, STAT_ERROR, 2,
     "Bad packets received; should be zero. Meant to contain the length, CRC and frame errors, "
     "though some drivers leave them out."},
    {"tx_errors", STAT_TX, STAT_UNIT_PACKETS, STAT_ERROR, 10,
     "Failed transmissions; should be zero. Meant to contain the aborted, carrier, FIFO, heartbeat "
     "and window errors."},
    {"rx_dropped", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP, 3,
     "Received but not processed: frames of an unknown protocol (harmless), or real loss to a full "
     "backlog, the MTU, lack of memory or, on some drivers, a full ring."},
    {"tx_dropped", STAT_TX, STAT_UNIT_PACKETS, STAT_DROP, 11,
     "Dropped on the way out by the driver or the core. Real loss, expected only while the link is "
     "down. Drops in a qdisc are not counted here."},
    {"multicast", STAT_RX, STAT_UNIT_PACKETS, STAT_NO_TROUBLE, 7,
     "Multicast packets received. Often counted by hardware, so it can exceed rx_packets. Ordinary "
     "traffic."},
    {"collisions", STAT_TX, STAT_UNIT_EVENTS, STAT_NO_TROUBLE, 13,
     "Collisions while sending, which only a half-duplex link should have. Anywhere else, check "
     "the duplex."},
    {"rx_length_errors", STAT_RX, STAT_UNIT_PACKETS, STAT_ERROR, NO_COLUMN,
     "Frames too short or too long. Real loss: compare the MTU at both ends. Part of rx_errors."},
    {"rx_over_errors", STAT_RX, STAT_UNIT_PACKETS, STAT_ERROR, NO_COLUMN,
     "Receiver overflows; on some drivers, frames larger than their buffer. Real loss."},
    {"rx_crc_errors", STAT_RX, STAT_UNIT_PACKETS, STAT_ERROR, NO_COLUMN,
     "Frames with a wrong FCS, usually from a bad cable or optic. Real loss. Part of rx_errors."},
    {"rx_frame_errors", STAT_RX, STAT_UNIT_PACKETS, STAT_ERROR, 5,
     "Frames that did not end on a byte boundary. Real loss: check the cable and the duplex. Part "
     "of rx_errors."},
    {"rx_fifo_errors", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP, 4,
     "Packets lost to a full receive FIFO. Real loss, but drivers differ on whether other counters "
     "hold them too."},
    {"rx_missed_errors", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP, NO_COLUMN,
     "Packets that the NIC dropped for lack of room, in a ring or in its own buffer. Real loss: "
     "the host is not keeping up. Not in rx_packets."},
    {"tx_aborted_errors", STAT_TX, STAT_UNIT_PACKETS, STAT_ERROR, NO_COLUMN,
     "Transmissions given up, as after too many collisions. Real loss. Part of tx_errors."},
    {"tx_carrier_errors", STAT_TX, STAT_UNIT_PACKETS, STAT_ERROR, 14,
     "Transmissions that lost the carrier. Check the cable if it rises. Part of tx_errors."},
    {"tx_fifo_errors", STAT_TX, STAT_UNIT_PACKETS, STAT_ERROR, 12,
     "Frames spoilt when the transmit FIFO ran empty; on virtio_net, ones that the ring refused. "
     "Real loss. As a rule part of tx_errors."},
    {"tx_heartbeat_errors", STAT_TX, STAT_UNIT_PACKETS, STAT_ERROR, NO_COLUMN,
     "SQE test failures on old half-duplex links. Should be zero. Part of tx_errors."},
    {"tx_window_errors", STAT_TX, STAT_UNIT_PACKETS, STAT_ERROR, NO_COLUMN,
     "Late collisions, often a duplex mismatch. Real loss. Part of tx_errors."},
    {"rx_compressed", STAT_RX, STAT_UNIT_PACKETS, STAT_NO_TROUBLE, 6,
     "Compressed packets received, on links such as PPP. Ordinary traffic."},
    {"tx_compressed", STAT_TX, STAT_UNIT_PACKETS, STAT_NO_TROUBLE, 15,
     "Compressed packets sent, on links such as PPP. Ordinary traffic."},
    {"rx_nohandler", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP, NO_COLUMN,
     "Dropped because the device is not meant to receive, like a bond's backup member. Usually "
     "harmless."},
    {"rx_otherhost_dropped", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP, NO_COLUMN,
     "Frames addressed to another host. Usually harmless; they are in rx_packets too."},
};

enum { FIELD_COUNT = COUNT_OF(fields) };
_Static_assert((int)FIELD_COUNT == MAX_LINK_COUNTERS, "each link counter needs a field");

struct link_place {
    int ifindex;
    size_t at;
};

struct link_state {
    size_t place;      /* in the last dump */
    uint64_t failures; /* when its path was last looked up */
    int64_t rests_until;
    uint32_t serial; /* of the list of links then */
};

struct link_source {
    struct source_paths paths;
    struct netlink netlink;
    int ifreq_socket;
    bool use_proc, netlink_has_worked;
    struct buffer proc_text, properties;

    /* This round's dump, if there is one. */
    struct link_counters *links;
    size_t link_count, link_capacity;
    struct link_place *places; /* in order of ifindex; sorted only in a round that needs them */
    size_t place_count, place_capacity;
    struct read_window dump_window;
    int proc_error;
    const struct device_list *devices; /* of this round */
};

static void *link_open(const struct source_paths *paths)
{
    struct link_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    source->use_proc = netlink_open(&source->netlink, NETLINK_ROUTE) < 0;
    source->ifreq_socket = ifreq_socket();
    return source;
}

static void link_close(void *shared)
{
    struct link_source *source = shared;
    netlink_close(&source->netlink);
    if (source->ifreq_socket >= 0)
        close(source->ifreq_socket);
    buffer_free(&source->proc_text);
    buffer_free(&source->properties);
    free(source->links);
    free(source->places);
    free(source);
}

static void collect_reply(struct nlmsghdr *message, void *context)
{
    struct link_source *source = context;
    link_stats_parse(message, APPEND(source->links, source->link_count, source->link_capacity));
}

HOT static int ask_stats(struct link_source *source, int ifindex, netlink_handler *handler,
                         void *context)
{
    int result = link_stats_ask(&source->netlink, ifindex, handler, context);
    /* The two count drops differently, so there is no changing over once counting has begun. */
    source->netlink_has_worked |= result == 0;
    source->use_proc = !source->netlink_has_worked && (result == -EOPNOTSUPP || result == -EINVAL ||
                                                       result == -EPERM || result == -EACCES);
    return result;
}

static void collect_proc(struct link_source *source)
{
    source->proc_error = procfs_read(&source->proc_text, source->paths.proc, "net/dev");
    source->dump_window.ended = clock_monotonic();
    struct netdev_row row;
    for (struct span rest = span_of(&source->proc_text); netdev_next_row(&rest, &row);) {
        struct link_counters *link =
            APPEND(source->links, source->link_count, source->link_capacity);
        link->ifindex = ifreq_index(source->ifreq_socket, row.name);
        for (size_t i = 0; i < FIELD_COUNT; i++) {
            if (fields[i].proc_column == NO_COLUMN)
                continue;
            link->values[i] = row.columns[fields[i].proc_column];
            link->present |= UINT32_C(1) << i;
        }
    }
}

static int compare_ifindex(const void *a, const void *b)
{
    const struct link_place *left = a;
    const struct link_place *right = b;
    return (left->ifindex > right->ifindex) - (left->ifindex < right->ifindex);
}

HOT static void link_prepare(void *shared, const struct device_list *devices)
{
    struct link_source *source = shared;
    source->devices = devices;
    source->link_count = source->place_count = 0;
    source->dump_window.begun = clock_monotonic();
    if (!source->use_proc && worth_a_dump(devices)) {
        /* However the dump ends, a link that it missed is asked for by itself. */
        (void)ask_stats(source, 0, collect_reply, source);
        source->dump_window.ended = clock_monotonic();
    }
    if (source->use_proc)
        collect_proc(source);
}

/* Dumps keep their order, so a link is almost always where it was last time. */
static const struct link_counters *find_dumped(struct link_source *source, int ifindex, size_t *at)
{
    if (*at < source->link_count && source->links[*at].ifindex == ifindex)
        return &source->links[*at];
    if (source->link_count == 0)
        return NULL;
    if (source->place_count == 0) {
        for (size_t i = 0; i < source->link_count; i++)
            *APPEND(source->places, source->place_count, source->place_capacity) =
                (struct link_place){source->links[i].ifindex, i};
        qsort(source->places, source->place_count, sizeof *source->places, compare_ifindex);
    }
    const struct link_place *place =
        bsearch(&(struct link_place){.ifindex = ifindex}, source->places, source->place_count,
                sizeof *place, compare_ifindex);
    if (!place)
        return NULL;
    *at = place->at;
    return &source->links[*at];
}

bool link_declare(size_t field, struct stat_decl *decl)
{
    if (field >= FIELD_COUNT)
        return false;
    *decl = stat_declare(fields[field].name, STAT_COUNTER, fields[field].unit);
    decl->dir = fields[field].dir;
    decl->trouble = fields[field].trouble;
    decl->meaning = fields[field].meaning;
    if (decl->unit == STAT_UNIT_BYTES)
        decl->fcs = STAT_FCS_EXCLUDED;
    if (field <= TX_BYTES)
        decl->coverage = STAT_COVERS_ALL;
    return true;
}

int link_proc_column(size_t field)
{
    return fields[field].proc_column;
}

static enum source_status link_describe(struct source_call *call, struct stat_layout *layout)
{
    const struct link_source *source = call->shared;
    call->timing = link_refresh_of(call->device, source->ifreq_socket);
    struct stat_decl decl;
    for (size_t i = 0; link_declare(i, &decl); i++) {
        if (decl.unit == STAT_UNIT_BYTES)
            decl.packets = decl.dir == STAT_RX ? RX_PACKETS : TX_PACKETS;
        if (i <= TX_BYTES && call->timing)
            decl.refresh_ms = call->timing->traffic_refresh_ms;
        must_succeed(stat_layout_add(layout, &decl));
    }
    return SOURCE_OK;
}

static void explain_failures(struct source_call *call, const struct link_counters *link)
{
    struct link_source *source = call->shared;
    struct link_state *state = call->state;
    uint64_t failures =
        link->values[TX_ERRORS] + link->values[TX_DROPPED] + link->values[RX_DROPPED];
    /* Those from before the run count too, as a saved baseline may lie before them. */
    if (failures == state->failures || call->is_between_reports)
        return;
    int64_t begun = clock_monotonic();
    if (begun < state->rests_until)
        return;
    state->failures = failures;
    /* A peer in this namespace cannot change without a new list. */
    bool is_known = source->devices->serial && state->serial == source->devices->serial &&
                    device_list_topology(source->devices, call->device->ifindex).peer > 0;
    if (is_known || !link_has_path(call->device))
        return;
    state->serial = source->devices->serial;
    buffer_clear(&source->properties);
    link_path_look_up(&source->netlink, call->device, &source->properties);
    call->properties = &source->properties;
    int64_t spent = clock_monotonic() - begun;
    state->rests_until = spent > QUICK_LOOK_UP ? begun + REST_PER_LOOK_UP * spent : 0;
}

static enum source_status sample_removed(struct source_call *call, struct stat_reading *readings,
                                         size_t count)
{
    const struct link_source *source = call->shared;
    const struct removed_link *last = device_list_removed(source->devices, call->device->id);
    /* /proc/net/dev adds up some counters, so these would not follow on from its own. */
    if (!last || source->use_proc)
        return SOURCE_GONE;
    for (size_t i = 0; i < count && i < last->counter_count; i++) {
        readings[i] = (struct stat_reading){last->counters[i], true};
        bool is_short = last->lacks_traffic && i <= TX_BYTES;
        source_call_note(call, (struct reading_note){i, .is_short = is_short, .is_final = true});
    }
    return SOURCE_OK;
}

HOT static enum source_status link_sample(struct source_call *call, struct stat_reading *readings,
                                          size_t count)
{
    struct link_source *source = call->shared;
    if (count == 0)
        return SOURCE_CHANGED;
    if (call->device->is_removed)
        return sample_removed(call, readings, count);

    struct link_counters single;
    struct link_state *state = call->state;
    const struct link_counters *link = find_dumped(source, call->device->ifindex, &state->place);
    if (link) {
        call->window = source->dump_window;
    } else if (source->use_proc) {
        return source->proc_error ? source_call_errno(call, -source->proc_error, "/proc/net/dev")
                                  : SOURCE_GONE;
    } else {
        single = (struct link_counters){0};
        int result = ask_stats(source, call->device->ifindex, link_stats_parse, &single);
        if (source->use_proc) {
            link_prepare(source, source->devices);
            return SOURCE_CHANGED;
        }
        if (result)
            return result == -ENODEV ? SOURCE_GONE
                                     : source_call_errno(call, -result, "RTM_GETSTATS");
        link = &single;
    }
    for (size_t i = 0; i < count; i++)
        readings[i] = (struct stat_reading){link->values[i], link->present >> i & 1};
    if (!source->use_proc) {
        explain_failures(call, link);
        return SOURCE_OK;
    }
    return source_call_say(call, SOURCE_OK,
                           "no RTM_GETSTATS, so read from /proc/net/dev, where rx_dropped, "
                           "rx_frame_errors and tx_carrier_errors each add up several counters");
}

const struct source link_source = {
    .name = "link",
    .summary = "the kernel's standard interface counters",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true,
    .is_cheap = true,
    .reads_removed = true,
    .device_drops = "rx_dropped|tx_dropped|rx_missed_errors",
    .state_size = sizeof(struct link_state),
    .open = link_open,
    .close = link_close,
    .prepare = link_prepare,
    .describe = link_describe,
    .sample = link_sample,
};

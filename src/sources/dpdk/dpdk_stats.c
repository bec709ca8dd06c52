#include "sources/dpdk/dpdk_stats.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "names/names.h"
#include "sources/api/listing.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* The reading of a counter that the driver leaves at 0. Any number that no count reaches will do.
 */
#define NOT_KEPT UINT64_C(0xfedcba9876543210)

enum { IPACKETS, OPACKETS, IBYTES, OBYTES, IMISSED, IERRORS, OERRORS, RX_NOMBUF };

#define ALL_PACKETS STAT_UNIT_PACKETS, .coverage = STAT_COVERS_ALL
#define ALL_BYTES STAT_UNIT_BYTES, .coverage = STAT_COVERS_ALL, .fcs = STAT_FCS_EXCLUDED

static const struct field basic_fields[DPDK_BASICS] = {
    [IPACKETS] = {"ipackets", STAT_RX, ALL_PACKETS, .meaning = "Packets that the port took in."},
    [OPACKETS] = {"opackets", STAT_TX, ALL_PACKETS, .meaning = "Packets that the port sent."},
    [IBYTES] = {"ibytes", STAT_RX, ALL_BYTES, .packets = FIELD(IPACKETS),
                .meaning = "Bytes of the packets taken in, as a rule without the FCS."},
    [OBYTES] = {"obytes", STAT_TX, ALL_BYTES, .packets = FIELD(OPACKETS),
                .meaning = "Bytes of the packets sent, as a rule without the FCS."},
    [IMISSED] = {"imissed", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP,
                 .meaning = "Packets that the NIC had no room for, usually because the "
                            "application polls its queues too slowly."},
    [IERRORS] = {"ierrors", STAT_RX, STAT_UNIT_PACKETS, STAT_ERROR,
                 .meaning = "Packets that arrived damaged or were otherwise refused as faulty."},
    [OERRORS] = {"oerrors", STAT_TX, STAT_UNIT_PACKETS, STAT_ERROR,
                 .meaning = "Packets that the port accepted but could not send."},
    /* It rises with each poll of an empty pool, so it must not pass for a number of packets. */
    [RX_NOMBUF] = {"rx_nombuf", STAT_RX, STAT_UNIT_EVENTS, STAT_DROP,
                   .meaning = "Receive buffers that the driver asked its mbuf pool for in vain. "
                              "The pool is too small, or the application holds on to mbufs."},
};

#define REPEAT(xstat, basic)                                                                       \
    {                                                                                              \
        xstat, "The same count as " basic ", under its name in the xstats."                        \
    }

static const struct {
    const char *name, *meaning;
} repeats[DPDK_BASICS] = {
    [IPACKETS] = REPEAT("rx_good_packets", "ipackets"),
    [OPACKETS] = REPEAT("tx_good_packets", "opackets"),
    [IBYTES] = REPEAT("rx_good_bytes", "ibytes"),
    [OBYTES] = REPEAT("tx_good_bytes", "obytes"),
    [IMISSED] = REPEAT("rx_missed_errors", "imissed"),
    [IERRORS] = REPEAT("rx_errors", "ierrors"),
    [OERRORS] = REPEAT("tx_errors", "oerrors"),
    [RX_NOMBUF] = REPEAT("rx_mbuf_allocation_errors", "rx_nombuf"),
};

/* The first four stand where their totals do among the basic stats. */
enum { QUEUE_DROPS = OBYTES + 1, QUEUE_FIELDS };

static const char *const queue_arrays[QUEUE_FIELDS] = {"q_ipackets", "q_opackets", "q_ibytes",
                                                       "q_obytes", "q_errors"};

static const struct field queue_fields[QUEUE_FIELDS] = {
    [IPACKETS] = {"packets", STAT_RX, ALL_PACKETS, .meaning = "Packets taken in on this queue."},
    [OPACKETS] = {"packets", STAT_TX, ALL_PACKETS, .meaning = "Packets sent from this queue."},
    [IBYTES] = {"bytes", STAT_RX, ALL_BYTES, .packets = FIELD(IPACKETS),
                .meaning = "Bytes taken in on this queue."},
    [OBYTES] = {"bytes", STAT_TX, ALL_BYTES, .packets = FIELD(OPACKETS),
                .meaning = "Bytes sent from this queue."},
    [QUEUE_DROPS] = {"errors", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP,
                     .meaning = "Packets dropped on their way into this queue. Many drivers "
                                "leave it at 0 and count them only for the port."},
};

struct taking {
    struct dpdk_stats *stats;
    const struct json_object *arrays; /* the basic reply, if it has them */
    struct json_object *xstats;
    uint32_t queues[STAT_TX + 1];
};

const struct field *dpdk_basic_fields(void)
{
    return basic_fields;
}

bool dpdk_basics_read(struct dpdk_basics *basics, const struct json_object *reply)
{
    for (size_t i = 0; i < DPDK_BASICS; i++)
        if (!dpdk_number(dpdk_member(reply, basic_fields[i].name), &basics->values[i]))
            return false;
    return true;
}

bool dpdk_basics_fell(const struct dpdk_basics *before, const struct dpdk_basics *after)
{
    for (size_t i = 0; i < DPDK_BASICS; i++)
        if (after->values[i] < before->values[i])
            return true;
    return false;
}

bool dpdk_basics_are_zero(const struct dpdk_basics *basics)
{
    return !dpdk_basics_fell(basics, &(struct dpdk_basics){0});
}

void dpdk_stats_warn(struct dpdk_stats *stats, const char *format, ...)
{
    if (stats->caveats.length)
        buffer_puts(&stats->caveats, "; ");
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&stats->caveats, format, arguments);
    va_end(arguments);
}

static void add_stat(struct dpdk_stats *stats, const char *name, struct dpdk_stat stat)
{
    text_copy_ends(stat.name, sizeof stat.name, name);
    stat.began_at_zero = dpdk_past_cut_began_at_zero(&stats->past_cut, name);
    stats->layout_hash =
        hash_number(hash_bytes(stats->layout_hash, name, strlen(name) + 1), stat.role);
    *APPEND(stats->list, stats->count, stats->capacity) = stat;
}

static struct short_text queue_stat_name(size_t field, uint32_t queue)
{
    return format_short("%s_q%u_%s", stat_dir_name(queue_fields[field].dir), queue,
                        queue_fields[field].name);
}

static size_t length_of(const struct json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static bool read_queue(const struct taking *taking, size_t field, uint32_t queue, uint64_t *value)
{
    const struct json_object *xstat =
        dpdk_member(taking->xstats, queue_stat_name(field, queue).text);
    /* The arrays are as long whatever the port has, but xstats name only the queues in use. */
    if (!xstat && taking->queues[queue_fields[field].dir] == DPDK_QUEUES_UNKNOWN)
        return false;
    const struct json_object *array = dpdk_member(taking->arrays, queue_arrays[field]);
    /* Some drivers, such as gve, leave the arrays at zero and count queues in their xstats. */
    bool is_unused = !(taking->stats->filled & 1U << field) &&
                     (xstat || taking->stats->proven & 1U << (DPDK_BASICS + field));
    bool in_array = !is_unused && queue < length_of(array);
    return dpdk_number(in_array ? json_object_array_get_idx(array, queue) : xstat, value);
}

static void note_filled_arrays(const struct taking *taking)
{
    for (size_t field = 0; field < QUEUE_FIELDS; field++) {
        const struct json_object *array = dpdk_member(taking->arrays, queue_arrays[field]);
        uint64_t value;
        for (size_t queue = 0; queue < length_of(array); queue++)
            if (dpdk_number(json_object_array_get_idx(array, queue), &value) && value)
                taking->stats->filled |= 1U << field;
    }
}

static void add_queues(const struct taking *taking, enum stat_dir dir)
{
    struct dpdk_stats *stats = taking->stats;
    uint32_t queue = 0;
    for (; queue < taking->queues[dir]; queue++) {
        size_t before = stats->count;
        for (size_t field = 0; field < QUEUE_FIELDS; field++) {
            uint64_t value;
            if (queue_fields[field].dir == dir && read_queue(taking, field, queue, &value))
                add_stat(stats, queue_stat_name(field, queue).text,
                         (struct dpdk_stat){
                             "", DPDK_OF_QUEUE, field, (int32_t)queue, {value, true}, false});
        }
        if (stats->count == before)
            break;
    }
    if (queue && queue < taking->queues[dir] && taking->queues[dir] != DPDK_QUEUES_UNKNOWN)
        dpdk_stats_warn(stats, "only %u of %u %s queues are counted", queue, taking->queues[dir],
                        stat_dir_name(dir));
}

/* Whether it is a queue's stat that has been listed, or is of a queue that does not exist. */
static bool is_dealt_with(const struct taking *taking, const char *name, size_t listed)
{
    const size_t digits = strlen("rx_q");
    enum stat_dir dir = name[0] == 'r' ? STAT_RX : STAT_TX;
    if ((strncmp(name, "rx_q", digits) != 0 && strncmp(name, "tx_q", digits) != 0) ||
        !isdigit((unsigned char)name[digits]))
        return false;
    for (size_t i = DPDK_BASICS; i < listed; i++)
        if (strcmp(taking->stats->list[i].name, name) == 0)
            return true;
    char *end;
    unsigned long queue = strtoul(name + digits, &end, 10);
    return *end == '_' && queue >= taking->queues[dir];
}

static void add_xstats(const struct taking *taking)
{
    struct dpdk_stats *stats = taking->stats;
    size_t listed = stats->count;
    size_t unreadable = 0;
    json_object_object_foreach(taking->xstats, name, value)
    {
        if (is_dealt_with(taking, name, listed))
            continue;
        struct dpdk_stat stat = {.role = DPDK_OF_DRIVER};
        while (stat.field < DPDK_BASICS && strcmp(repeats[stat.field].name, name) != 0)
            stat.field++;
        if (stat.field < DPDK_BASICS) {
            /* Read a moment apart, one count would show as two numbers. */
            stat.role = DPDK_REPEAT;
            stat.reading = stats->list[stat.field].reading;
        } else {
            stat.reading.present = dpdk_number(value, &stat.reading.value);
            unreadable += !stat.reading.present;
        }
        add_stat(stats, name, stat);
    }
    if (unreadable)
        dpdk_stats_warn(stats, "%zu xstats have no number", unreadable);
}

static unsigned bit_of(const struct dpdk_stat *stat)
{
    return 1U << (stat->field + (stat->role == DPDK_OF_QUEUE ? DPDK_BASICS : 0));
}

/* A driver leaves at 0 what it does not count, which shows once packets have passed. */
static bool is_kept(const struct dpdk_stats *stats, const struct dpdk_stat *stat)
{
    if (stats->proven & bit_of(stat))
        return true;
    if (stat->field > OBYTES)
        return stat->role != DPDK_OF_QUEUE || stats->proven & 1U << (DPDK_BASICS + IPACKETS);
    return stats->basics.values[basic_fields[stat->field].dir == STAT_RX ? IPACKETS : OPACKETS] ==
           0;
}

static void withhold_what_is_not_kept(struct dpdk_stats *stats)
{
    struct dpdk_stat *end = stats->list + stats->count;
    for (const struct dpdk_stat *stat = stats->list; stat < end; stat++)
        stats->proven |= stat->reading.value ? bit_of(stat) : 0;
    bool no_bytes = false;
    bool no_queues = false;
    for (struct dpdk_stat *stat = stats->list; stat < end; stat++) {
        if (is_kept(stats, stat))
            continue;
        stat->reading.value = NOT_KEPT;
        no_bytes |= stat->role == DPDK_BASIC;
        no_queues |= stat->role == DPDK_OF_QUEUE && stat->field <= OPACKETS;
    }
    if (no_bytes)
        dpdk_stats_warn(stats, "the driver counts no bytes");
    if (no_queues)
        dpdk_stats_warn(stats, "the driver does not count by queue");
}

/* Totals must be of the same moment as their queues, so they come from the same reply. */
static void choose_basics(struct dpdk_stats *stats, bool has_arrays, const struct dpdk_reply *basic,
                          const struct dpdk_reply *extended)
{
    bool from_xstats = !has_arrays && !extended->repeats_names;
    for (size_t i = 0; from_xstats && i < DPDK_BASICS; i++)
        from_xstats =
            dpdk_number(dpdk_member(extended->value, repeats[i].name), &stats->basics.values[i]);
    if (!from_xstats)
        dpdk_basics_read(&stats->basics, basic->value);
    /* Whichever is slow to come leaves doubt about the time of some values. */
    stats->window = basic->window;
    if (extended->value)
        stats->window.ended = extended->window.ended;
}

void dpdk_stats_take(struct dpdk_stats *stats, const struct dpdk_reply *basic,
                     const struct dpdk_reply *extended, uint32_t rx_queues, uint32_t tx_queues)
{
    const struct taking taking = {
        .stats = stats,
        .arrays = dpdk_member(basic->value, queue_arrays[IPACKETS]) ? basic->value : NULL,
        .xstats = extended->value,
        .queues = {[STAT_RX] = rx_queues, [STAT_TX] = tx_queues},
    };
    stats->count = 0;
    stats->layout_hash = HASH_START;
    buffer_clear(&stats->caveats);
    if (extended->seems_cut)
        dpdk_stats_warn(stats, "DPDK probably cut the xstats short, so the last may be missing");
    note_filled_arrays(&taking);
    choose_basics(stats, taking.arrays && stats->filled, basic, extended);
    for (size_t i = 0; i < DPDK_BASICS; i++)
        add_stat(stats, basic_fields[i].name,
                 (struct dpdk_stat){
                     "", DPDK_BASIC, i, STAT_NONE, {stats->basics.values[i], true}, false});
    add_queues(&taking, STAT_RX);
    add_queues(&taking, STAT_TX);
    withhold_what_is_not_kept(stats);
    if (taking.xstats)
        add_xstats(&taking);
}

/* It is no trouble of its own, or each drop would be listed twice. */
static struct stat_decl declare_repeat(size_t field)
{
    struct stat_decl decl = stat_declare(NULL, STAT_COUNTER, basic_fields[field].unit);
    decl.dir = basic_fields[field].dir;
    decl.fcs = basic_fields[field].fcs;
    decl.packets = basic_fields[field].packets - 1;
    decl.part_of = (int32_t)field;
    decl.meaning = repeats[field].meaning;
    return decl;
}

static void declare_known(const struct dpdk_stat *stat, struct field_stats *listed,
                          struct stat_layout *layout)
{
    const struct field *fields = stat->role == DPDK_OF_QUEUE ? queue_fields : basic_fields;
    struct stat_decl decl = stat->role == DPDK_REPEAT ? declare_repeat(stat->field)
                                                      : field_declare(fields, stat->field, listed);
    decl.name = stat->name;
    decl.queue = stat->role == DPDK_OF_QUEUE ? stat->queue : STAT_NONE;
    decl.no_value = NOT_KEPT;
    listed->of[stat->field] = must_succeed(stat_layout_add_numbered(layout, &decl));
}

void dpdk_stats_declare(const struct dpdk_stats *stats, struct stat_layout *layout)
{
    struct field_stats listed = field_stats_none();
    size_t at = 0;
    for (; at < stats->count && stats->list[at].role != DPDK_OF_DRIVER; at++) {
        if (at && stats->list[at].queue != stats->list[at - 1].queue)
            listed = field_stats_none();
        declare_known(&stats->list[at], &listed, layout);
    }
    /* What is known of the kernel's drivers does not hold for DPDK's of the same name. */
    struct name_reader reader = name_reader_start(layout, "");
    for (const struct dpdk_stat *stat = stats->list + at; stat < stats->list + stats->count; stat++)
        if (stat->role == DPDK_OF_DRIVER)
            name_reader_add(&reader, stat->name, strlen(stat->name), stat->reading.value);
        else
            declare_known(stat, &listed, layout);
    name_reader_finish(&reader);
    for (size_t i = 0; i < stats->count; i++)
        layout->stats[i].created_on_use = stats->list[i].began_at_zero;
}

void dpdk_stats_disbelieve(struct dpdk_stats *stats, const char *why)
{
    for (size_t i = 0; i < stats->count; i++)
        if (stats->list[i].role == DPDK_OF_DRIVER)
            stats->list[i].reading.present = false;
        else
            stats->list[i].reading.value = NOT_KEPT;
    dpdk_stats_warn(stats, "%s", why);
}

void dpdk_stats_free(struct dpdk_stats *stats)
{
    free(stats->list);
    dpdk_past_cut_forget(&stats->past_cut);
    buffer_free(&stats->caveats);
    *stats = (struct dpdk_stats){0};
}

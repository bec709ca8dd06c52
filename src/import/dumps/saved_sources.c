#include "import/dumps/saved_sources.h"

#include <stdlib.h>
#include <string.h>

#include "names/names.h"
#include "sources/dpdk/dpdk_stats.h"
#include "sources/ethtool/std_fields.h"
#include "sources/rtnl/link.h"
#include "sources/rtnl/qdisc_fields.h"
#include "sources/stack/snmp_facts.h"
#include "sources/stack/softnet.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

static bool find_link_field(const char *name, struct stat_decl *decl)
{
    for (size_t i = 0; link_declare(i, decl); i++)
        if (strcmp(decl->name, name) == 0)
            return true;
    return false;
}

bool saved_link_has(const char *name)
{
    return find_link_field(name, &(struct stat_decl){0});
}

const char *saved_link_sum_instance(const char *name)
{
    return text_matches("rx_dropped|rx_frame_errors", name) ? "summed" : NULL;
}

static int32_t find_beside(const struct stat_layout *layout, struct stat_decl like,
                           const struct field *field)
{
    like.name = field->name;
    like.dir = like.instance ? like.dir : field->dir;
    return stat_layout_find(layout, &like);
}

/* False if none of the fields has the declaration's name. It keeps its name and labels. */
static bool declare_field(const struct stat_layout *layout, const struct field *fields,
                          size_t count, struct stat_decl *decl)
{
    size_t at = 0;
    while (at < count && (!fields[at].name || strcmp(fields[at].name, decl->name) != 0))
        at++;
    if (at == count)
        return false;
    const struct field_stats none = field_stats_none();
    struct stat_decl found = field_declare(fields, at, &none);
    if (fields[at].packets)
        found.packets = find_beside(layout, *decl, &fields[fields[at].packets - 1]);
    if (fields[at].part_of)
        found.part_of = find_beside(layout, *decl, &fields[fields[at].part_of - 1]);
    found.instance = decl->instance;
    found.queue = decl->queue;
    found.dir = decl->instance ? decl->dir : found.dir;
    *decl = found;
    return true;
}

static void declare_link(const struct stat_layout *layout, struct stat_decl *decl)
{
    const char *instance = decl->instance;
    find_link_field(decl->name, decl);
    decl->instance = instance;
    if (decl->unit == STAT_UNIT_BYTES)
        decl->packets =
            stat_layout_find_name(layout, decl->dir == STAT_RX ? "rx_packets" : "tx_packets");
}

static void declare_std(const struct stat_layout *layout, struct stat_decl *decl)
{
    for (size_t i = 0; i < STD_SECTIONS; i++)
        if (declare_field(layout, std_fields[i].list, std_fields[i].count, decl))
            return;
    if (!text_matches("rx-rmon-etherStatsPkts*Octets|tx-rmon-etherStatsPkts*Octets", decl->name))
        return;
    const char *name = decl->name;
    const struct field *field = std_fields[name[0] == 'r' ? STD_RX_SIZES : STD_TX_SIZES].list;
    char *end;
    uint64_t first = strtoull(name + strlen(field->name), &end, 10);
    uint64_t last = *end == 't' ? strtoull(end + 2, NULL, 10) : first;
    *decl = field_declare(field, 0, NULL);
    decl->name = name;
    decl->bucket =
        (struct stat_bucket){true, *end == 't' ? first : 0, last < first ? UINT64_MAX : last};
}

/* The instance is "fq 0: parent 1:2". Its parent is the earlier one whose handle is "1:". */
static void relate_to_parent(const struct stat_layout *layout, struct stat_decl *decl)
{
    const char *parent = strstr(decl->instance, " parent ");
    const char *minor = parent ? strchr(parent, ':') : NULL;
    if (!minor)
        return;
    parent += strlen(" parent ");
    const struct short_text pattern =
        format_short("* %s%.*s: *", minor == parent ? "0" : "", (int)(minor - parent), parent);
    for (size_t i = 0; i < layout->count; i++) {
        const struct stat_decl *other = &layout->stats[i];
        if (strcmp(other->name, decl->name) != 0 || !text_glob(pattern.text, other->instance))
            continue;
        bool only_sums = text_matches("mq * root|mqprio * root", other->instance);
        if (only_sums || !text_matches("overlimits|requeues", decl->name))
            decl->part_of = (int32_t)i;
        if (only_sums)
            decl->queue = (int32_t)(strtoul(minor + 1, NULL, 16) & UINT16_MAX) - 1;
        return;
    }
}

static void declare_qdisc(const struct stat_layout *layout, struct stat_decl *decl)
{
    bool is_hook = text_glob("* ingress", decl->instance);
    decl->dir = !is_hook ? STAT_TX : text_glob("clsact *", decl->instance) ? STAT_NO_DIR : STAT_RX;
    relate_to_parent(layout, decl);
    int32_t whole = decl->part_of;
    size_t count;
    const struct field *fields = qdisc_fields(is_hook, &count);
    declare_field(layout, fields, count, decl);
    decl->part_of = whole;
    if (decl->queue != STAT_NONE && text_matches("packets|bytes|drops", decl->name))
        decl->coverage = STAT_COVERS_ALL;
}

static void declare_snmp(const struct stat_layout *layout, struct stat_decl *decl)
{
    (void)layout;
    *decl = snmp_declare(decl->name);
}

static void declare_softnet(struct saved_counters counters, struct stat_layout *layout,
                            int32_t *stat_of)
{
    struct stat_decl decl;
    for (size_t column = 0, field; softnet_declare(column, &decl, &field); column++) {
        size_t length = strlen(decl.name);
        const char *name = counters.names;
        for (size_t i = 0; i < counters.count; i++, name += strlen(name) + 1) {
            if (strncmp(name, decl.name, length) != 0 || name[length] != INSTANCE_MARK[0])
                continue;
            if (decl.shard_of == STAT_NONE)
                decl.shard_of = must_succeed(stat_layout_add(layout, &decl));
            decl.cpu = (int32_t)(strtoul(name + length + 1, NULL, 10) & INT32_MAX);
            stat_of[i] = must_succeed(stat_layout_add_numbered(layout, &decl));
        }
    }
}

/* DPDK's basic stats come first, as the reader of names must have the rest in one piece. */
static void declare_by_name(enum dump_source source, struct saved_counters counters,
                            struct stat_layout *layout, int32_t *stat_of)
{
    const char *name = counters.names;
    for (size_t i = 0; i < counters.count; i++, name += strlen(name) + 1) {
        struct stat_decl decl = stat_declare(name, STAT_COUNTER, STAT_UNIT_COUNT);
        bool is_basic =
            source == SAVED_DPDK && declare_field(layout, dpdk_basic_fields(), DPDK_BASICS, &decl);
        stat_of[i] = is_basic ? must_succeed(stat_layout_add_numbered(layout, &decl)) : STAT_NONE;
    }
    struct name_reader reader = name_reader_start(layout, counters.driver);
    name = counters.names;
    for (size_t i = 0; i < counters.count; i++, name += strlen(name) + 1) {
        if (stat_of[i] != STAT_NONE)
            continue;
        stat_of[i] = (int32_t)layout->count;
        name_reader_add(&reader, name, strlen(name), counters.values[i]);
    }
    name_reader_finish(&reader);
}

void saved_source_declare(enum dump_source source, struct saved_counters counters,
                          struct stat_layout *layout, int32_t *stat_of)
{
    static void (*const declare[SAVED_SOURCES])(const struct stat_layout *, struct stat_decl *) = {
        [SAVED_LINK] = declare_link,
        [SAVED_STD] = declare_std,
        [SAVED_QDISC] = declare_qdisc,
        [SAVED_SNMP] = declare_snmp,
    };
    if (source == SAVED_SOFTNET)
        declare_softnet(counters, layout, stat_of);
    else if (!declare[source])
        declare_by_name(source, counters, layout, stat_of);
    const char *text = counters.names;
    for (size_t i = 0; declare[source] && i < counters.count; i++, text += strlen(text) + 1) {
        size_t length = strcspn(text, INSTANCE_MARK);
        char *name = must_have(strndup(text, length));
        struct stat_decl decl = stat_declare(name, STAT_COUNTER, STAT_UNIT_COUNT);
        decl.instance = text[length] ? text + length + 1 : NULL;
        declare[source](layout, &decl);
        /* With no times, every narrow counter would be a lower bound. A wrap shows as a reset. */
        decl.width = 64;
        stat_of[i] = must_succeed(stat_layout_add_numbered(layout, &decl));
        free(name);
    }
}

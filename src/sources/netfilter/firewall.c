/* The `firewall` source: what each rule has dropped, and how many rules drop without counting. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/listing.h"
#include "sources/kernel/polled_file.h"
#include "sources/kernel/procfs.h"
#include "sources/netfilter/nft_module.h"
#include "sources/netfilter/nftables.h"
#include "sources/netfilter/xtables.h"
#include "util/alloc.h"

#define LINK_TABLES_PERIOD (5 * SECOND)

enum { MAX_LISTED = 512, MIXED = HOOK_BRIDGE + 1 };

#define DROPS(name, dir, where)                                                                    \
    {                                                                                              \
        name, dir, STAT_UNIT_PACKETS, STAT_DROP,                                                   \
            .meaning = "Packets that this firewall rule or policy dropped or rejected " where      \
                       ". Real loss, though perhaps intended."                                     \
    }

static const struct field drop_fields[] = {
    [HOOK_INPUT] = DROPS("input_drops", STAT_RX, "at the prerouting or input hook"),
    [HOOK_FORWARD] = DROPS("forward_drops", STAT_NO_DIR, "at the forward hook"),
    [HOOK_OUTPUT] = DROPS("output_drops", STAT_TX, "at the output or postrouting hook"),
    [HOOK_INGRESS] = DROPS("ingress_drops", STAT_RX, "at a device's ingress, before IP"),
    [HOOK_EGRESS] = DROPS("egress_drops", STAT_TX, "at a device's egress, after IP"),
    [HOOK_BRIDGE] = DROPS("bridge_drops", STAT_NO_DIR, "in a bridge or in ARP"),
    [MIXED] = DROPS("mixed_drops", STAT_NO_DIR, "in a chain that several hooks lead to"),
};

#define UNCOUNTED(name, where)                                                                     \
    {                                                                                              \
        name, .kind = STAT_GAUGE,                                                                  \
              .meaning = "Rules and policies " where " that can drop or take a packet with no "    \
                         "exact counter. At least 1 just after a change."                          \
    }

static const struct field uncounted_fields[UNCOUNTED_GAUGES] = {
    [HOOK_INPUT] = UNCOUNTED("uncounted_input", "at prerouting or input"),
    [HOOK_FORWARD] = UNCOUNTED("uncounted_forward", "at the forward hook"),
    [HOOK_OUTPUT] = UNCOUNTED("uncounted_output", "at output or postrouting"),
    [UNCOUNTED_LINK] = UNCOUNTED("uncounted_link", "of devices, bridges or ARP"),
};

#define LEGACY(name, tool)                                                                         \
    {                                                                                              \
        name, .kind = STAT_GAUGE,                                                                  \
              .meaning = "Tables of " tool " in which a rule can drop. One that comes and goes "   \
                         "between two readings leaves no trace."                                   \
    }

static const struct field legacy_fields[XTABLES_FAMILIES] = {
    [XTABLES_IPV4] = LEGACY("legacy_tables", "iptables-legacy"),
    [XTABLES_IPV6] = LEGACY("legacy_tables6", "ip6tables-legacy"),
};

static const char *const table_names[] = {"filter", "raw", "mangle", "security", "nat"};
static const char *const name_files[] = {"net/ip_tables_names", "net/ip6_tables_names"};

enum { TABLES = COUNT_OF(table_names), PARTS = 1 + XTABLES_FAMILIES * TABLES };

struct firewall_source {
    struct source_paths paths;
    enum nft_module module;
    struct nftables nftables;
    struct xtables_reader reader;
    struct xtable tables[XTABLES_FAMILIES][TABLES];
    struct rule_totals *parts[PARTS]; /* of all those */
    struct polled_file name_files[XTABLES_FAMILIES];
    struct buffer text;
    bool has_ip_unread, has_link_unread; /* there may be tables that it cannot read */
    int64_t link_tables_due;

    bool is_denied, has_started;
    /* Of this round. */
    bool is_read, was_listed, has_changed, has_told_change;
    int error;
    const char *failed;
};

static void *firewall_open(const struct source_paths *paths)
{
    struct firewall_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    source->is_denied = !has_net_admin();
    source->parts[0] = &source->nftables.totals;
    for (size_t i = 0; i < PARTS - 1; i++) {
        struct xtable *table = &source->tables[i / TABLES][i % TABLES];
        table->family = (enum xtables_family)(i / TABLES);
        table->name = table_names[i % TABLES];
        source->parts[1 + i] = &table->totals;
    }
    return source;
}

static void firewall_close(void *shared)
{
    struct firewall_source *source = shared;
    netlink_close(&source->nftables.netlink);
    xtables_reader_close(&source->reader);
    for (size_t i = 0; i < PARTS; i++)
        rule_totals_free(source->parts[i]);
    for (size_t i = 0; i < XTABLES_FAMILIES; i++)
        polled_file_close(&source->name_files[i]);
    buffer_free(&source->text);
    free(source);
}

static size_t room_for(const struct firewall_source *source, const struct rule_totals *part)
{
    size_t room = MAX_LISTED + part->listed;
    for (size_t i = 0; i < PARTS; i++)
        room -= source->parts[i]->listed;
    return room;
}

static void forget_rules(struct rule_totals *totals)
{
    rule_totals_adopt(totals, &(struct ruleset){0}, 0);
    totals->has_changed = true;
}

static int read_nftables(struct firewall_source *source, bool may_hold_off)
{
    struct nftables *nftables = &source->nftables;
    source->module = nft_module_check(source->module, &source->paths);
    if (source->module != NFT_MODULE_FIXED && source->module != NFT_MODULE_LOADED) {
        if (nftables->generation)
            forget_rules(&nftables->totals);
        nftables->generation = 0;
        return 0;
    }
    int result = nftables_read(nftables, room_for(source, &nftables->totals), may_hold_off);
    /* These are the answers of a kernel that was built without it. */
    if (nftables->generation == 0 && !nftables->totals.has_changed &&
        (result == -EPROTONOSUPPORT || result == -EINVAL)) {
        source->module = NFT_MODULE_NOT_LOADED;
        return 0;
    }
    if (!source->has_started && nftables->generation == 0)
        nftables->totals.missed_start = true;
    return result;
}

static int read_legacy(struct firewall_source *source, enum xtables_family family,
                       bool may_hold_off)
{
    int result = polled_file_read(&source->name_files[family], &source->text, source->paths.proc,
                                  name_files[family]);
    if (result && result != -ENOENT) {
        source->has_ip_unread = true;
        return result == -EACCES || result == -EPERM ? 0 : result;
    }
    unsigned listed = 0;
    for (struct span name, rest = span_of(&source->text); span_next_word(&rest, &name);) {
        size_t at = 0;
        while (at < TABLES && !span_is(name, table_names[at]))
            at++;
        listed |= 1U << at;
    }
    source->has_ip_unread |= listed >> TABLES;
    result = 0;
    for (size_t at = 0; result == 0 && at < TABLES; at++) {
        struct xtable *table = &source->tables[family][at];
        if (listed >> at & 1) {
            result =
                xtable_read(table, &source->reader, room_for(source, &table->totals), may_hold_off);
        } else if (table->rules) {
            forget_rules(&table->totals);
            table->rules = table->outline = 0;
        }
    }
    return result;
}

/* Nothing lists the tables of ebtables-legacy, and asking for one would create it. */
static bool has_link_tables(struct firewall_source *source)
{
    int result = procfs_read(&source->text, source->paths.proc, "net/arp_tables_names");
    return (result ? result != -ENOENT : source->text.length > 0) ||
           module_is_loaded(&source->paths, "ebtables");
}

static void note_changes(struct firewall_source *source, struct source_call *call)
{
    bool was_zeroed = false;
    for (size_t i = 0; i < PARTS; i++) {
        struct rule_totals *part = source->parts[i];
        source->has_changed |=
            (part->has_changed && source->has_started) || part->was_zeroed || part->missed_start;
        call->may_be_short |= part->may_be_short || part->was_zeroed;
        was_zeroed |= part->was_zeroed;
        part->has_changed = part->was_zeroed = part->may_be_short = false;
    }
    if (was_zeroed)
        event_add(&call->events, EVENT_RESET, NULL,
                  "firewall counters were zeroed; what was counted before is kept");
    source->has_started = true;
}

static void read_all(struct firewall_source *source, struct source_call *call)
{
    /* A change must show in a report, and not only in a fast sample. */
    source->has_changed &= !source->has_told_change;
    source->has_told_change = source->has_ip_unread = false;
    source->failed = "the nftables rules";
    source->error = -read_nftables(source, !call->is_for_mark);
    for (enum xtables_family family = 0; !source->error && family < XTABLES_FAMILIES; family++) {
        source->failed = "the iptables-legacy rules";
        source->error = -read_legacy(source, family, !call->is_for_mark);
    }
    source->is_denied = source->error == EPERM || source->error == EACCES;
    if (source->error)
        return;
    int64_t now = clock_monotonic();
    if (call->is_for_mark || now >= source->link_tables_due) {
        source->has_link_unread = has_link_tables(source);
        source->link_tables_due = now + LINK_TABLES_PERIOD;
    }
    note_changes(source, call);
    source->has_told_change = !call->is_between_reports;
}

static void firewall_prepare(void *shared, const struct device_list *devices)
{
    (void)devices;
    struct firewall_source *source = shared;
    for (size_t i = 0; source->was_listed && i < PARTS; i++)
        rule_totals_forget_gone(source->parts[i]);
    source->is_read = source->was_listed = false;
}

static void list_uncounted(const struct firewall_source *source, struct listing *listing)
{
    for (size_t at = 0; at < UNCOUNTED_GAUGES; at++) {
        uint64_t count = at == UNCOUNTED_LINK ? source->has_link_unread : source->has_ip_unread;
        for (size_t i = 0; i < PARTS; i++)
            count += source->parts[i]->uncounted[at];
        /* A rule may have come and gone since the last reading. */
        const struct stat_decl decl = field_declare(uncounted_fields, at, NULL);
        listing_add(listing, &decl, count ? count : source->has_changed);
    }
}

static void list_legacy_tables(const struct firewall_source *source, struct listing *listing)
{
    for (size_t family = 0; family < XTABLES_FAMILIES; family++) {
        uint64_t count = 0;
        for (size_t at = 0; at < TABLES; at++)
            count += source->tables[family][at].rules && strcmp(table_names[at], "nat") != 0;
        const struct stat_decl decl = field_declare(legacy_fields, family, NULL);
        if (count)
            listing_add(listing, &decl, count);
    }
}

static void list_rule(const struct rule_total *rule, struct source_call *call,
                      struct listing *listing)
{
    size_t at = 0;
    while (at < MIXED && rule->counter.hooks != 1U << at)
        at++;
    struct stat_decl decl = field_declare(drop_fields, at, NULL);
    decl.instance = rule->counter.label;
    decl.created_on_use = true;
    int32_t index = listing_add(listing, &decl, rule->total);
    source_call_note(call, (struct reading_note){(size_t)index, .is_new = rule->is_new});
}

static enum source_status firewall_list(struct source_call *call, struct listing *listing)
{
    struct firewall_source *source = call->shared;
    if (!source->is_read && !source->is_denied)
        read_all(source, call);
    source->is_read = true;
    if (source->is_denied)
        return source_call_say(call, SOURCE_UNSUPPORTED, "reading the rules needs CAP_NET_ADMIN");
    if (source->error)
        return source_call_errno(call, source->error, source->failed);
    if (source->module == NFT_MODULE_UNKNOWN)
        return source_call_say(call, SOURCE_UNSUPPORTED,
                               "neither /sys/module nor /proc/kallsyms tells whether nf_tables is "
                               "loaded, and asking would load it");
    source->was_listed = true;
    list_uncounted(source, listing);
    list_legacy_tables(source, listing);
    size_t left_out = 0;
    for (size_t i = 0; i < PARTS; i++) {
        left_out += source->parts[i]->left_out;
        for (size_t at = 0; at < source->parts[i]->listed; at++)
            list_rule(&source->parts[i]->list[at], call, listing);
    }
    if (source->nftables.totals.missed_start)
        return source_call_say(call, SOURCE_OK, "the nftables rules change too often to be read");
    if (left_out)
        return source_call_say(call, SOURCE_OK, "dropping rules that are not listed: %zu",
                               left_out);
    if (source->has_ip_unread)
        return source_call_say(call, SOURCE_OK,
                               "iptables-legacy may have tables that are not read: only root may "
                               "list them, and only the five usual ones are known");
    return SOURCE_OK;
}

const struct source firewall_source = {
    .name = "firewall",
    .summary = "drops by each rule of nftables and iptables, where permitted",
    .scope = SCOPE_NAMESPACE,
    .open = firewall_open,
    .close = firewall_close,
    .prepare = firewall_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = firewall_list,
};

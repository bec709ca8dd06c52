#include "sources/drops/site_table.h"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frame/drop_site.h"
#include "util/alloc.h"
#include "util/text.h"

/* Of each site and reading. In a flood of flows, naming them all would be most of the work. */
enum { MAX_LONE_PACKETS = 16 };

struct known_site {
    struct site_key key;
    struct site_count count; /* at the last reading */
    size_t total;            /* MAX_TOTALS for none */
    unsigned lone_packets;   /* flows of one buffer in this reading */
    bool has_grown;
};

struct reading {
    struct site_table *table;
    struct tracer *tracer;
    const struct device_list *links;
};

static size_t find_total(const struct site_table *table, const struct site_total *like)
{
    size_t at = 0;
    for (const struct site_total *total = table->totals; at < table->total_count; at++, total++)
        if (total->dir == like->dir && strcmp(total->reason, like->reason) == 0 &&
            strcmp(total->site, like->site) == 0)
            break;
    return at;
}

static size_t total_for(const struct reading *reading, const struct site_key *key)
{
    static const char *const classes[CLASS_COUNT] = {"other", "arp", "icmp",      "udp",
                                                     "tcp",   "syn", "multicast", "vlan"};
    struct site_table *table = reading->table;
    struct site_total total = {0};
    char function[FUNCTION_SIZE];
    const char *traffic = classes[key->traffic_class % CLASS_COUNT];
    tracer_name_reason(reading->tracer, key->reason, total.reason);
    tracer_name_function(reading->tracer, key->location, function);
    total.facts = reason_facts_of(total.reason, function, traffic);
    total.dir = key->was_received && !total.facts.is_on_way_out ? STAT_RX : STAT_TX;

    const struct link_label *link = device_list_label(reading->links, (int)key->ifindex);
    snprintf(total.site, sizeof total.site, "%s %s", function, traffic);
    size_t length = strlen(total.site);
    /* No link is listed under a name that is cut short, or for what is no loss. */
    if (link && total.facts.is_loss && length + 1 + strlen(link->name) < sizeof total.site)
        snprintf(total.site + length, sizeof total.site - length, " %s", link->name);
    size_t at = find_total(table, &total);
    if (at == table->total_count && at >= MAX_TOTALS_BY_DEVICE) {
        total.site[length] = '\0';
        at = find_total(table, &total);
    }
    if (at == table->total_count && at < MAX_TOTALS)
        *APPEND(table->totals, table->total_count, table->total_capacity) = total;
    return at;
}

/* Where the site is, or belongs. */
static size_t place_of(const struct site_table *table, const struct site_key *key, bool *is_there)
{
    size_t low = 0;
    for (size_t high = table->site_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (memcmp(&table->sites[middle].key, key, sizeof *key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *is_there = low < table->site_count && memcmp(&table->sites[low].key, key, sizeof *key) == 0;
    return low;
}

static void take_site(void *context, const struct site_key *key, struct site_count count)
{
    const struct reading *reading = context;
    struct site_table *table = reading->table;
    bool is_there;
    size_t at = place_of(table, key, &is_there);
    if (!is_there) {
        (void)APPEND(table->sites, table->site_count, table->site_capacity);
        memmove(table->sites + at + 1, table->sites + at,
                (table->site_count - 1 - at) * sizeof *table->sites);
        table->sites[at] = (struct known_site){*key, .total = total_for(reading, key)};
    }
    struct known_site *site = &table->sites[at];
    uint64_t more = count.buffers - site->count.buffers;
    if (site->total == MAX_TOTALS) {
        table->unlisted += more;
    } else {
        table->totals[site->total].buffers += more;
        table->totals[site->total].extra_segments +=
            count.extra_segments - site->count.extra_segments;
    }
    site->has_grown = more > 0;
    site->lone_packets = 0;
    site->count = count;
}

static void name_protocol(char name[ITEM_TEXT_SIZE], const struct flow_key *flow)
{
    static const char *const names[UINT8_MAX + 1] = {
        [IPPROTO_ICMP] = "icmp",      [IPPROTO_IGMP] = "igmp",     [IPPROTO_TCP] = "tcp",
        [IPPROTO_UDP] = "udp",        [IPPROTO_GRE] = "gre",       [IPPROTO_ESP] = "esp",
        [IPPROTO_AH] = "ah",          [IPPROTO_ICMPV6] = "icmpv6", [IPPROTO_SCTP] = "sctp",
        [IPPROTO_UDPLITE] = "udplite"};
    if (flow->ethertype == htons(ETH_P_ARP))
        text_copy(name, ITEM_TEXT_SIZE, "arp");
    else if (flow->detail == FLOW_HAS_ETHERTYPE)
        snprintf(name, ITEM_TEXT_SIZE, "ethertype 0x%04x", ntohs(flow->ethertype));
    else if (names[flow->protocol])
        text_copy(name, ITEM_TEXT_SIZE, names[flow->protocol]);
    else
        snprintf(name, ITEM_TEXT_SIZE, "protocol %u", flow->protocol);
}

static void take_flow(void *context, const struct flow_key *flow, uint64_t buffers)
{
    struct site_table *table = ((const struct reading *)context)->table;
    bool is_there;
    size_t at = place_of(table, &flow->site, &is_there);
    if (!is_there || !buffers || table->sites[at].total == MAX_TOTALS)
        return;
    const struct site_total *total = &table->totals[table->sites[at].total];
    if (!total->facts.is_loss)
        return;
    if (buffers == 1 && ++table->sites[at].lone_packets > MAX_LONE_PACKETS) {
        table->flows.is_short = true;
        return;
    }
    struct item item = {.kind = FLOW_KIND, .counts = {buffers}};
    text_copy(item.labels[FLOW_REASON], ITEM_TEXT_SIZE, total->reason);
    text_copy(item.labels[FLOW_SITE], ITEM_TEXT_SIZE, total->site);
    text_copy(item.labels[FLOW_DIR], ITEM_TEXT_SIZE, stat_dir_name(total->dir));
    name_protocol(item.labels[FLOW_PROTOCOL], flow);
    if (flow->detail >= FLOW_HAS_ADDRESSES) {
        int family = flow->ethertype == htons(ETH_P_IP) ? AF_INET : AF_INET6;
        inet_ntop(family, flow->source, item.labels[FLOW_SOURCE], ITEM_TEXT_SIZE);
        inet_ntop(family, flow->destination, item.labels[FLOW_DESTINATION], ITEM_TEXT_SIZE);
    }
    if (flow->detail == FLOW_HAS_PORTS) {
        snprintf(item.labels[FLOW_SOURCE_PORT], ITEM_TEXT_SIZE, "%u", ntohs(flow->source_port));
        snprintf(item.labels[FLOW_DESTINATION_PORT], ITEM_TEXT_SIZE, "%u",
                 ntohs(flow->destination_port));
    }
    item_list_add(&table->flows, &item);
}

/* Links that come and go would otherwise fill the kernel's map. Their totals stay. */
static void forget_removed_links(const struct reading *reading)
{
    struct site_table *table = reading->table;
    size_t kept = 0;
    for (size_t i = 0; i < table->site_count; i++) {
        const struct known_site *site = &table->sites[i];
        if (site->has_grown || !site->key.ifindex || !reading->links->topology_count ||
            device_list_label(reading->links, (int)site->key.ifindex))
            table->sites[kept++] = *site;
        else
            tracer_forget(reading->tracer, &site->key);
    }
    table->site_count = kept;
}

int site_table_read(struct site_table *table, struct tracer *tracer, struct tracer_user *user,
                    const struct device_list *links)
{
    struct reading reading = {table, tracer, links};
    int result = tracer_hub_read(user, take_site, take_flow, &reading);
    if (result == 0)
        forget_removed_links(&reading);
    return result;
}

void site_table_free(struct site_table *table)
{
    free(table->totals);
    free(table->sites);
    item_list_free(&table->flows);
}

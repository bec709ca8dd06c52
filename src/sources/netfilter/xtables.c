#include "sources/netfilter/xtables.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* These must follow the C library's. */
#include <linux/netfilter_ipv4/ip_tables.h>
#include <linux/netfilter_ipv6/ip6_tables.h>

#include "sources/api/layout_hash.h"
#include "sources/netfilter/hold_off.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

enum { READ_TRIES = 3 };

#define ENTRY_LAYOUT(type)                                                                         \
    sizeof(type), offsetof(type, nfcache), offsetof(type, target_offset),                          \
        offsetof(type, next_offset), offsetof(type, counters)

/* The requests of the two differ only in the front of each entry. */
static const struct family {
    const char *tool;
    int domain, level;
    size_t entry_size, addresses_size, target_at, next_at, packets_at;
} families[] = {
    [XTABLES_IPV4] = {"iptables", AF_INET, IPPROTO_IP, ENTRY_LAYOUT(struct ipt_entry)},
    [XTABLES_IPV6] = {"ip6tables", AF_INET6, IPPROTO_IPV6, ENTRY_LAYOUT(struct ip6t_entry)},
};

static const char *const hook_names[NF_INET_NUMHOOKS] = {"PREROUTING", "INPUT", "FORWARD", "OUTPUT",
                                                         "POSTROUTING"};

struct entries {
    const struct family *family;
    struct ipt_getinfo info;
    const char *data;
};

struct entry {
    size_t size;
    uint64_t packets, content;
    char target[XT_EXTENSION_MAXNAMELEN + 1]; /* empty for a plain verdict */
    const char *target_data;
    size_t target_size;
};

static uint64_t packets_at(const struct entries *entries, size_t offset)
{
    uint64_t packets;
    memcpy(&packets, entries->data + offset + entries->family->packets_at, sizeof packets);
    return packets;
}

/* False at the end of the table, and for an entry that does not fit in it. */
static bool entry_at(const struct entries *entries, size_t offset, struct entry *entry)
{
    const struct family *family = entries->family;
    size_t left = entries->info.size - offset;
    if (left < family->entry_size)
        return false;
    const char *start = entries->data + offset;
    uint16_t target;
    uint16_t size;
    memcpy(&target, start + family->target_at, sizeof target);
    memcpy(&size, start + family->next_at, sizeof size);
    size_t data = target + sizeof(struct xt_entry_target);
    if (target < family->entry_size || data > size || size > left)
        return false;
    *entry = (struct entry){size, packets_at(entries, offset), .target_data = start + data,
                            .target_size = size - data};
    memcpy(entry->target, start + target + offsetof(struct xt_entry_target, u.user.name),
           XT_EXTENSION_MAXNAMELEN);
    entry->content = layout_hash_add(layout_hash_add(0, start, family->addresses_size),
                                     start + family->entry_size, size - family->entry_size);
    return true;
}

/* The chain that a walk through the table is in. Its id is the offset of its first rule. */
struct place {
    char chain[XT_FUNCTION_MAXNAMELEN + 1];
    size_t start, policy;
    unsigned rule;
};

static enum rule_action action_of(const struct entry *entry, const struct place *place,
                                  struct ruleset *ruleset)
{
    int verdict;
    if (entry->target[0] || entry->target_size < sizeof verdict)
        return action_of_target(entry->target);
    memcpy(&verdict, entry->target_data, sizeof verdict);
    if (verdict >= 0)
        ruleset_add_jump(ruleset, place->start, (uint64_t)verdict);
    if (verdict >= 0 || verdict == -NF_ACCEPT - 1 || verdict == XT_RETURN)
        return RULE_PASSES;
    return verdict == -NF_DROP - 1 ? RULE_DROPS : RULE_MAY_TAKE;
}

static void enter_built_in_chain(const struct ipt_getinfo *info, size_t offset, struct place *place,
                                 struct ruleset *ruleset)
{
    for (unsigned hook = 0; hook < NF_INET_NUMHOOKS; hook++) {
        if (!(info->valid_hooks >> hook & 1) || info->hook_entry[hook] != offset)
            continue;
        *place = (struct place){.start = offset, .policy = info->underflow[hook]};
        text_copy(place->chain, sizeof place->chain, hook_names[hook]);
        ruleset_add_chain(ruleset, offset, hooks_of_ip(hook));
    }
}

static void parse_rules(const struct entries *entries, const char *table, struct ruleset *ruleset)
{
    struct place place = {0};
    struct entry entry;
    for (size_t offset = 0; entry_at(entries, offset, &entry); offset += entry.size) {
        enter_built_in_chain(&entries->info, offset, &place, ruleset);
        /* This target heads each of the user's chains, and holds its name. */
        if (strcmp(entry.target, XT_ERROR_TARGET) == 0 &&
            entry.target_size >= XT_FUNCTION_MAXNAMELEN) {
            place = (struct place){.start = offset + entry.size, .policy = SIZE_MAX};
            memcpy(place.chain, entry.target_data, XT_FUNCTION_MAXNAMELEN);
            ruleset_add_chain(ruleset, place.start, 0);
            continue;
        }
        place.rule++;
        enum rule_action action = action_of(&entry, &place, ruleset);
        if (action == RULE_MAY_TAKE)
            ids_add(&ruleset->uncounted_rules, place.start);
        if (action != RULE_DROPS)
            continue;
        struct buffer label = {0};
        buffer_printf(&label, "%s %s %s %s", entries->family->tool, table, place.chain,
                      offset == place.policy ? "policy" : format_short("rule %u", place.rule).text);
        ruleset_add_counter(ruleset, (struct rule_counter){.label = xstrdup(buffer_text(&label)),
                                                           .handle = offset,
                                                           .content = entry.content,
                                                           .chain = place.start,
                                                           .packets = entry.packets});
        buffer_free(&label);
    }
}

static int take_entries(struct xtable *table, const struct entries *entries, size_t room)
{
    uint64_t rules = table->outline;
    size_t offset = 0;
    for (struct entry entry; entry_at(entries, offset, &entry); offset += entry.size)
        rules = layout_hash_add(rules, &entry.content, sizeof entry.content);
    if (offset != entries->info.size)
        return -EBADMSG;
    struct rule_totals *totals = &table->totals;
    if (rules == table->rules) {
        for (size_t i = 0; i < totals->listed; i++)
            if (totals->list[i].counter.handle + entries->family->entry_size <= offset)
                rule_totals_update(totals, i,
                                   packets_at(entries, (size_t)totals->list[i].counter.handle));
        return 0;
    }
    struct ruleset ruleset = {0};
    parse_rules(entries, table->name, &ruleset);
    rule_totals_adopt(totals, &ruleset, room);
    totals->has_changed = true;
    table->rules = rules;
    return 0;
}

/* The kernel gives a table only whole, and has no number that tells of a change. */
static int try_reading(struct xtable *table, struct xtables_reader *reader, size_t room,
                       bool may_hold_off)
{
    struct entries entries = {.family = &families[table->family]};
    int socket = reader->sockets[table->family];
    text_copy(entries.info.name, sizeof entries.info.name, table->name);
    socklen_t size = sizeof entries.info;
    if (getsockopt(socket, entries.family->level, IPT_SO_GET_INFO, &entries.info, &size))
        return -errno;
    uint64_t outline =
        layout_hash_add(entries.info.size, entries.info.underflow, sizeof entries.info.underflow);
    if (may_hold_off && table->totals.listed == 0 && clock_monotonic() < table->next_read) {
        table->totals.has_changed |= outline != table->outline;
        return 0;
    }

    int64_t begun = clock_thread();
    size = (socklen_t)sizeof(struct ipt_get_entries) + entries.info.size;
    if (size > reader->capacity) {
        free(reader->entries);
        reader->entries = xcalloc(1, size);
        reader->capacity = size;
    }
    /* The kernel leaves padding as it finds it. */
    struct ipt_get_entries *request = memset(reader->entries, 0, size);
    memcpy(request->name, entries.info.name, sizeof request->name);
    request->size = entries.info.size;
    if (getsockopt(socket, entries.family->level, IPT_SO_GET_ENTRIES, request, &size))
        return -errno;
    entries.data = (const char *)request + offsetof(struct ipt_get_entries, entrytable);
    table->outline = outline;
    int result = take_entries(table, &entries, room);
    table->next_read = hold_off_until(begun);
    /* A large table takes megabytes, which need not be held while it waits. */
    if (table->totals.listed == 0 && table->next_read > clock_monotonic()) {
        free(reader->entries);
        reader->entries = NULL;
        reader->capacity = 0;
    }
    return result;
}

int xtable_read(struct xtable *table, struct xtables_reader *reader, size_t room, bool may_hold_off)
{
    enum xtables_family family = table->family;
    /* Any socket of the family will do, and this kind receives nothing while it is unbound. */
    if (!reader->is_open[family])
        reader->sockets[family] = socket(families[family].domain, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    reader->is_open[family] = reader->sockets[family] >= 0;
    if (!reader->is_open[family])
        return -errno;
    /* That is the answer if the table's size changed between the two requests. */
    int result = -EAGAIN;
    for (int try = 0; result == -EAGAIN && try < READ_TRIES; try++)
        result = try_reading(table, reader, room, may_hold_off);
    return result;
}

void xtables_reader_close(struct xtables_reader *reader)
{
    for (size_t i = 0; i < XTABLES_FAMILIES; i++)
        if (reader->is_open[i])
            close(reader->sockets[i]);
    free(reader->entries);
}

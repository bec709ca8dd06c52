#include "sources/netfilter/nftables.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "sources/netfilter/hold_off.h"
#include "sources/netfilter/nft_rule.h"
#include "util/alloc.h"

enum { DUMP_TRIES = 3, LONGEST_NAME = 255 };
enum name_kind { TABLE_NAME, CHAIN_NAME, MAP_NAME, COUNTER_NAME };

/* The table is attribute 1 of every kind of message. */
struct message {
    uint8_t family;
    const char *table;
    struct attr attrs;
};

struct table {
    uint64_t id, handle;
    bool is_dormant;
};

/* A named counter that one rule alone uses, or a map of verdicts. */
struct object {
    uint64_t id, packets, handle;
    uint8_t family;
    char *table, *name; /* only of a map */
};

struct objects {
    struct object *list;
    size_t count, capacity;
};

struct dump {
    struct ruleset ruleset;
    struct table *tables;
    size_t table_count, table_capacity;
    struct objects counters, maps;
    uint64_t map; /* whose elements are coming */
    bool map_may_drop;
};

static struct message message_of(const struct nlmsghdr *header)
{
    const struct attr attrs = attrs_of(header, sizeof(struct nfgenmsg));
    const struct nfgenmsg *front = (const void *)(header + 1);
    return (struct message){attrs.data ? front->nfgen_family : 0, nft_text(attrs, NFTA_TABLE_NAME),
                            attrs};
}

static uint64_t id_of(const struct message *message, enum name_kind kind, const char *name)
{
    uint64_t hash = hash_bytes(HASH_START, (uint8_t[]){message->family, (uint8_t)kind}, 2);
    hash = hash_bytes(hash, message->table, strlen(message->table) + 1);
    return hash_bytes(hash, name, strlen(name));
}

static struct table table_of(const struct dump *dump, const struct message *message)
{
    uint64_t id = id_of(message, TABLE_NAME, "");
    for (size_t i = 0; i < dump->table_count; i++)
        if (dump->tables[i].id == id)
            return dump->tables[i];
    return (struct table){0};
}

static const char *family_name(uint8_t family)
{
    static const char *const names[] = {
        [NFPROTO_INET] = "inet",     [NFPROTO_IPV4] = "ip",       [NFPROTO_ARP] = "arp",
        [NFPROTO_NETDEV] = "netdev", [NFPROTO_BRIDGE] = "bridge", [NFPROTO_IPV6] = "ip6"};
    return family < COUNT_OF(names) && names[family] ? names[family] : "unknown";
}

static unsigned hooks_of(uint8_t family, uint64_t hook)
{
    if (family == NFPROTO_BRIDGE || family == NFPROTO_ARP)
        return 1U << HOOK_BRIDGE;
    if (family == NFPROTO_NETDEV)
        return 1U << (hook == NF_NETDEV_INGRESS ? HOOK_INGRESS : HOOK_EGRESS);
    return hooks_of_ip(hook);
}

static void add_counter(struct dump *dump, const struct message *message, const char *chain,
                        const char *holder, struct rule_counter counter)
{
    struct buffer label = {0};
    buffer_printf(&label, "%s %s %s ", family_name(message->family), message->table, chain);
    if (counter.place == IN_POLICY)
        buffer_puts(&label, "policy");
    else
        buffer_printf(&label, "handle %" PRIu64, counter.handle);
    counter.label = xstrdup(buffer_text(&label));
    buffer_free(&label);
    counter.table = xstrdup(message->table);
    counter.holder = xstrdup(holder);
    counter.family = message->family;
    counter.chain = id_of(message, CHAIN_NAME, chain);
    counter.serial = hash_number(table_of(dump, message).handle, counter.serial);
    ruleset_add_counter(&dump->ruleset, counter);
}

static void take_table(struct nlmsghdr *header, void *context)
{
    struct dump *dump = context;
    const struct message message = message_of(header);
    *APPEND(dump->tables, dump->table_count, dump->table_capacity) = (struct table){
        id_of(&message, TABLE_NAME, ""), nft_number(message.attrs, NFTA_TABLE_HANDLE),
        nft_number(message.attrs, NFTA_TABLE_FLAGS) & NFT_TABLE_F_DORMANT};
}

static bool has_drop_policy(struct attr chain)
{
    return attr_find(chain, NFTA_CHAIN_POLICY).data &&
           nft_number(chain, NFTA_CHAIN_POLICY) == NF_DROP;
}

static void take_chain(struct nlmsghdr *header, void *context)
{
    struct dump *dump = context;
    const struct message message = message_of(header);
    const char *name = nft_text(message.attrs, NFTA_CHAIN_NAME);
    const struct attr hook = attr_find(message.attrs, NFTA_CHAIN_HOOK);
    const struct attr counters = attr_find(message.attrs, NFTA_CHAIN_COUNTERS);
    uint64_t id = id_of(&message, CHAIN_NAME, name);
    bool is_hooked = hook.data && !table_of(dump, &message).is_dormant;
    ruleset_add_chain(&dump->ruleset, id,
                      is_hooked ? hooks_of(message.family, nft_number(hook, NFTA_HOOK_HOOKNUM))
                                : 0);
    if (!has_drop_policy(message.attrs)) {
        /* If the policy changes, its counter keeps the packets that it accepted. */
        if (counters.data)
            ids_add(&dump->ruleset.unlisted, id);
    } else if (counters.data) {
        add_counter(dump, &message, name, name,
                    (struct rule_counter){.place = IN_POLICY,
                                          .content = id,
                                          .serial = nft_number(message.attrs, NFTA_CHAIN_HANDLE),
                                          .packets = nft_number(counters, NFTA_COUNTER_PACKETS)});
    } else {
        ids_add(&dump->ruleset.uncounted_rules, id);
    }
}

static uint64_t packets_of_object(struct attr object)
{
    return nft_number(attr_find(object, NFTA_OBJ_DATA), NFTA_COUNTER_PACKETS);
}

static void take_object(struct nlmsghdr *header, void *context)
{
    struct dump *dump = context;
    const struct message message = message_of(header);
    if (nft_number(message.attrs, NFTA_OBJ_TYPE) != NFT_OBJECT_COUNTER)
        return;
    const struct object counter = {
        .id = id_of(&message, COUNTER_NAME, nft_text(message.attrs, NFTA_OBJ_NAME)),
        .packets = packets_of_object(message.attrs),
        .handle = nft_number(message.attrs, NFTA_OBJ_HANDLE)};
    uint64_t users = nft_number(message.attrs, NFTA_OBJ_USE);
    if (users == 1)
        *APPEND(dump->counters.list, dump->counters.count, dump->counters.capacity) = counter;
    if (users || counter.packets)
        ids_add(&dump->ruleset.unlisted, counter.id);
}

static void take_set(struct nlmsghdr *header, void *context)
{
    struct dump *dump = context;
    const struct message message = message_of(header);
    const char *name = nft_text(message.attrs, NFTA_SET_NAME);
    uint64_t id = id_of(&message, MAP_NAME, name);
    ruleset_add_chain(&dump->ruleset, id, 0);
    if (nft_number(message.attrs, NFTA_SET_OBJ_TYPE) == NFT_OBJECT_SYNPROXY)
        ids_add(&dump->ruleset.uncounted_rules, id);
    if (nft_number(message.attrs, NFTA_SET_DATA_TYPE) == NFT_DATA_VERDICT)
        *APPEND(dump->maps.list, dump->maps.count, dump->maps.capacity) =
            (struct object){.id = id,
                            .family = message.family,
                            .table = xstrdup(message.table),
                            .name = xstrdup(name)};
}

static void take_elements(struct nlmsghdr *header, void *context)
{
    struct dump *dump = context;
    const struct message message = message_of(header);
    struct attr elements = attr_find(message.attrs, NFTA_SET_ELEM_LIST_ELEMENTS);
    for (struct attr element; attr_next(&elements, &element);) {
        const char *jump = "";
        dump->map_may_drop |=
            nft_verdict_parse(attr_find(element, NFTA_SET_ELEM_DATA), &jump) != RULE_PASSES;
        if (jump[0])
            ruleset_add_jump(&dump->ruleset, dump->map, id_of(&message, CHAIN_NAME, jump));
    }
}

static const struct object *find_named_counter(const struct dump *dump,
                                               const struct message *message, const char *name)
{
    uint64_t id = id_of(message, COUNTER_NAME, name);
    for (size_t i = 0; name[0] && i < dump->counters.count; i++)
        if (dump->counters.list[i].id == id)
            return &dump->counters.list[i];
    return NULL;
}

static void take_rule(struct nlmsghdr *header, void *context)
{
    struct dump *dump = context;
    const struct message message = message_of(header);
    const struct nft_rule rule = nft_rule_parse(attr_find(message.attrs, NFTA_RULE_EXPRESSIONS));
    const char *chain = nft_text(message.attrs, NFTA_RULE_CHAIN);
    uint64_t id = id_of(&message, CHAIN_NAME, chain);
    if (rule.jump[0])
        ruleset_add_jump(&dump->ruleset, id, id_of(&message, CHAIN_NAME, rule.jump));
    if (rule.map[0])
        ruleset_add_jump(&dump->ruleset, id, id_of(&message, MAP_NAME, rule.map));
    if (rule.action == RULE_PASSES)
        return;
    uint64_t handle = nft_number(message.attrs, NFTA_RULE_HANDLE);
    const struct object *named = find_named_counter(dump, &message, rule.counter_name);
    if (rule.action == RULE_DROPS && rule.has_counter)
        add_counter(dump, &message, chain, chain,
                    (struct rule_counter){.place = IN_RULE,
                                          .handle = handle,
                                          .content = rule.content,
                                          .serial = handle,
                                          .packets = rule.packets});
    else if (rule.action == RULE_DROPS && named)
        add_counter(dump, &message, chain, rule.counter_name,
                    (struct rule_counter){.place = IN_OBJECT,
                                          .handle = handle,
                                          .content = named->id,
                                          .serial = named->handle,
                                          .packets = named->packets});
    else
        ids_add(&dump->ruleset.uncounted_rules, id);
}

struct request {
    int type, flags;
    uint8_t family;
    const char *table, *name; /* or NULL */
    unsigned name_type;
    unsigned number_type;
    uint64_t number;
    size_t number_size; /* or 0 */
};

static int ask(struct nftables *nftables, struct request request, netlink_handler *handler,
               void *context)
{
    struct attr_writer writer = {.data = {(char)request.family}, .size = sizeof(struct nfgenmsg)};
    if (request.table) {
        if (strlen(request.table) > LONGEST_NAME || strlen(request.name) > LONGEST_NAME)
            return -ENAMETOOLONG;
        attr_put(&writer, NFTA_TABLE_NAME, request.table, strlen(request.table) + 1);
        attr_put(&writer, request.name_type, request.name, strlen(request.name) + 1);
    }
    const uint64_t number = htobe64(request.number);
    if (request.number_size)
        attr_put(&writer, request.number_type, (const char *)(&number + 1) - request.number_size,
                 request.number_size);
    const struct netlink_request whole = {NFNL_SUBSYS_NFTABLES << 8 | request.type, request.flags,
                                          writer.data, writer.size};
    return netlink_ask(&nftables->netlink, &whole, handler, context);
}

static void take_generation(struct nlmsghdr *header, void *generation)
{
    /* Never 0. */
    *(uint64_t *)generation = nft_number(message_of(header).attrs, NFTA_GEN_ID) + 1;
}

static int ask_generation(struct nftables *nftables, uint64_t *generation)
{
    return ask(nftables, (struct request){.type = NFT_MSG_GETGEN}, take_generation, generation);
}

static int dump_all(struct nftables *nftables, struct dump *dump)
{
    static const struct {
        int type;
        netlink_handler *handler;
    } kinds[] = {{NFT_MSG_GETTABLE, take_table},
                 {NFT_MSG_GETCHAIN, take_chain},
                 {NFT_MSG_GETOBJ, take_object},
                 {NFT_MSG_GETSET, take_set},
                 {NFT_MSG_GETRULE, take_rule}};
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(kinds) && (i == 0 || dump->table_count); i++)
        result = ask(nftables, (struct request){.type = kinds[i].type, .flags = NLM_F_DUMP},
                     kinds[i].handler, dump);
    for (size_t i = 0; result == 0 && i < dump->maps.count; i++) {
        const struct object *map = &dump->maps.list[i];
        dump->map = map->id;
        dump->map_may_drop = false;
        result = ask(nftables,
                     (struct request){NFT_MSG_GETSETELEM, NLM_F_DUMP, map->family, map->table,
                                      map->name, .name_type = NFTA_SET_ELEM_LIST_SET},
                     take_elements, dump);
        if (dump->map_may_drop)
            ids_add(&dump->ruleset.uncounted_rules, map->id);
    }
    return result;
}

static void dump_free(struct dump *dump)
{
    for (size_t i = 0; i < dump->maps.count; i++) {
        free(dump->maps.list[i].table);
        free(dump->maps.list[i].name);
    }
    free(dump->maps.list);
    free(dump->counters.list);
    free(dump->tables);
    ruleset_free(&dump->ruleset);
}

/* Gives -EINTR if the rules changed meanwhile: a rule that it missed would later seem new. */
static int read_rules(struct nftables *nftables, uint64_t *generation, size_t room)
{
    struct dump dump = {0};
    uint64_t before = *generation;
    int result = dump_all(nftables, &dump);
    if (ask_generation(nftables, generation) || *generation != before)
        result = -EINTR;
    if (result == 0) {
        rule_totals_adopt(&nftables->totals, &dump.ruleset, room);
        nftables->generation = before;
    }
    dump_free(&dump);
    return result;
}

struct refresh {
    struct rule_totals *totals;
    size_t at;
};

/* The rules may have changed since the dump, and another may have this one's handle. */
static void take_counter(struct nlmsghdr *header, void *context)
{
    const struct refresh *refresh = context;
    const struct rule_counter *counter = &refresh->totals->list[refresh->at].counter;
    const struct attr attrs = message_of(header).attrs;
    const struct attr counters = attr_find(attrs, NFTA_CHAIN_COUNTERS);
    if (counter->place == IN_RULE) {
        const struct nft_rule rule = nft_rule_parse(attr_find(attrs, NFTA_RULE_EXPRESSIONS));
        if (rule.has_counter && rule.content == counter->content)
            rule_totals_update(refresh->totals, refresh->at, rule.packets);
    } else if (counter->place == IN_POLICY && has_drop_policy(attrs) && counters.data) {
        rule_totals_update(refresh->totals, refresh->at,
                           nft_number(counters, NFTA_COUNTER_PACKETS));
    } else if (counter->place == IN_OBJECT && nft_number(attrs, NFTA_OBJ_USE) == 1) {
        rule_totals_update(refresh->totals, refresh->at, packets_of_object(attrs));
    }
}

static int read_counters(struct nftables *nftables)
{
    static const struct request requests[] = {
        [IN_RULE] = {NFT_MSG_GETRULE, .name_type = NFTA_RULE_CHAIN, .number_type = NFTA_RULE_HANDLE,
                     .number_size = sizeof(uint64_t)},
        [IN_POLICY] = {NFT_MSG_GETCHAIN, .name_type = NFTA_CHAIN_NAME},
        [IN_OBJECT] = {NFT_MSG_GETOBJ, .name_type = NFTA_OBJ_NAME, .number_type = NFTA_OBJ_TYPE,
                       .number = NFT_OBJECT_COUNTER, .number_size = sizeof(uint32_t)},
    };
    for (struct refresh refresh = {&nftables->totals, 0}; refresh.at < nftables->totals.listed;
         refresh.at++) {
        const struct rule_counter *counter = &nftables->totals.list[refresh.at].counter;
        struct request request = requests[counter->place];
        request.family = counter->family;
        request.table = counter->table;
        request.name = counter->holder;
        if (counter->place == IN_RULE)
            request.number = counter->handle;
        int result = ask(nftables, request, take_counter, &refresh);
        if (result == -ENOENT)
            nftables->totals.has_changed = true;
        else if (result)
            return result;
    }
    return 0;
}

int nftables_read(struct nftables *nftables, size_t room, bool may_hold_off)
{
    uint64_t generation = 0;
    int result = netlink_open(&nftables->netlink, NETLINK_NETFILTER);
    if (result == 0)
        result = ask_generation(nftables, &generation);
    if (result)
        return result;
    if (generation == nftables->generation)
        return read_counters(nftables);
    nftables->totals.has_changed = true;
    if (may_hold_off && clock_monotonic() < nftables->next_dump)
        return read_counters(nftables);

    int64_t begun = clock_thread();
    result = -EINTR;
    for (int try = 0; result == -EINTR && try < DUMP_TRIES; try++)
        result = read_rules(nftables, &generation, room);
    nftables->next_dump = hold_off_until(begun);
    if (result != -EINTR)
        return result;
    return read_counters(nftables);
}

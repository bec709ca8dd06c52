/* The `snmp` source: /proc/net/snmp, snmp6, netstat and xfrm_stat, named as nstat would. */
#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "sources/api/source.h"
#include "sources/stack/snmp_facts.h"
#include "sources/stack/snmp_settle.h"
#include "util/alloc.h"
#include "util/format.h"

struct snmp_source {
    struct source_paths paths;
    struct snmp_table table;
    struct snmp_balances balances;
    uint64_t described; /* the table's layout hash then */
};

static void *snmp_open(const struct source_paths *paths)
{
    struct snmp_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    return source;
}

static void snmp_close(void *shared)
{
    struct snmp_source *source = shared;
    snmp_table_free(&source->table);
    free(source);
}

/* Looking a name up is slow, and the one thread that visits namespaces meets it in each. */
static struct stat_decl declare(const struct buffer *name)
{
    static struct known_name {
        uint64_t hash;
        struct stat_decl decl;
    } known_names[2048];
    if (!polled_files_visit())
        return snmp_declare(buffer_text(name));
    uint64_t hash = hash_bytes(HASH_START, buffer_text(name), name->length);
    struct known_name *known = &known_names[hash % COUNT_OF(known_names)];
    if (known->hash != hash)
        *known = (struct known_name){hash, snmp_declare(buffer_text(name))};
    known->decl.name = buffer_text(name);
    return known->decl;
}

static enum source_status snmp_describe(struct source_call *call, struct stat_layout *layout)
{
    struct snmp_source *source = call->shared;
    struct buffer name = {0};
    for (size_t i = 0; i < source->table.count; i++) {
        const struct snmp_entry *entry = &source->table.entries[i];
        buffer_clear(&name);
        buffer_append(&name, entry->protocol.start, entry->protocol.length);
        buffer_append(&name, entry->name.start, entry->name.length);
        struct stat_decl decl = declare(&name);
        must_succeed(stat_layout_add_numbered(layout, &decl));
    }
    buffer_free(&name);
    source->described = source->table.layout_hash;
    return SOURCE_OK;
}

static enum source_status snmp_sample(struct source_call *call, struct stat_reading *readings,
                                      size_t count)
{
    struct snmp_source *source = call->shared;
    struct snmp_table *table = &source->table;
    int result = snmp_read_settled(table, &source->balances, source->paths.proc);
    if (result == -EBADMSG)
        return source_call_say(call, SOURCE_FAILED, "/proc/%s has names without values",
                               table->failed_path);
    if (result)
        return source_call_errno(call, -result, format_short("/proc/%s", table->failed_path).text);
    if (table->count == 0)
        return source_call_say(call, SOURCE_UNSUPPORTED, "/proc/net/snmp is empty");
    if (table->count != count || table->layout_hash != source->described)
        return SOURCE_CHANGED;
    call->window = table->window;
    for (size_t i = 0; i < count; i++)
        readings[i].present = span_number(table->entries[i].value, 10, &readings[i].value);
    return SOURCE_OK;
}

const struct source snmp_source = {
    .name = "snmp",
    .summary = "IP, ICMP, TCP, UDP and IPsec counters of the namespace",
    .scope = SCOPE_NAMESPACE,
    .open = snmp_open,
    .close = snmp_close,
    .describe = snmp_describe,
    .sample = snmp_sample,
};

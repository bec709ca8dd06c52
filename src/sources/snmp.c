/* The `snmp` source: /proc/net/snmp, snmp6 and netstat, under the names that nstat prints. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/procfs.h"
#include "sources/snmp_facts.h"
#include "sources/source.h"
#include "stats/hash.h"
#include "util/alloc.h"
#include "util/format.h"

static const struct {
    const char *path;
    bool paired_lines; /* a line of names then a line of values; otherwise "name value" */
    bool optional;
} files[] = {
    {"net/snmp", true, false},
    {"net/snmp6", false, true},
    {"net/netstat", true, true},
};

struct snmp_entry {
    struct span protocol, name;
    struct stat_reading reading;
};

struct snmp_source {
    struct source_paths paths;
    struct buffer texts[COUNT_OF(files)];
    struct snmp_entry *entries; /* these point into the texts */
    size_t count, capacity;
    uint64_t shape, described; /* hashes of the names */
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
    for (size_t i = 0; i < COUNT_OF(files); i++)
        buffer_free(&source->texts[i]);
    free(source->entries);
    free(source);
}

static void add_entry(struct snmp_source *source, struct span protocol, struct span name,
                      struct span *values)
{
    struct snmp_entry *entry = APPEND(source->entries, source->count, source->capacity);
    struct span word;
    entry->protocol = protocol;
    entry->name = name;
    entry->reading.present =
        span_next_word(values, &word) && span_number(word, 10, &entry->reading.value);
    source->shape = hash_bytes(source->shape, protocol.start, protocol.length);
    source->shape = hash_bytes(source->shape, name.start, name.length);
}

static bool parse_paired_lines(struct snmp_source *source, struct span rest)
{
    struct span names;
    struct span values;
    while (span_next_line(&rest, &names)) {
        struct span protocol;
        struct span again;
        if (!span_next_word(&names, &protocol))
            continue;
        if (!span_next_line(&rest, &values) || !span_next_word(&values, &again) ||
            again.length != protocol.length ||
            memcmp(again.start, protocol.start, again.length) != 0)
            return false;
        protocol.length--; /* the colon */
        for (struct span name; span_next_word(&names, &name);)
            add_entry(source, protocol, name, &values);
    }
    return true;
}

static void parse_single_lines(struct snmp_source *source, struct span rest)
{
    struct span name;
    for (struct span line; span_next_line(&rest, &line);)
        if (span_next_word(&line, &name))
            add_entry(source, (struct span){"", 0}, name, &line);
}

static enum source_status read_entries(struct probe *probe)
{
    struct snmp_source *source = probe->shared;
    source->count = 0;
    source->shape = HASH_START;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        int result = procfs_read(&source->texts[i], source->paths.proc, files[i].path);
        if (result && !(result == -ENOENT && files[i].optional))
            return probe_errno(probe, -result, format_short("/proc/%s", files[i].path).text);
        if (!files[i].paired_lines)
            parse_single_lines(source, span_of(&source->texts[i]));
        else if (!parse_paired_lines(source, span_of(&source->texts[i])))
            return probe_say(probe, SOURCE_FAILED, "/proc/%s has names without values",
                             files[i].path);
    }
    return SOURCE_OK;
}

static enum source_status snmp_describe(struct probe *probe, struct stat_layout *layout)
{
    struct snmp_source *source = probe->shared;
    struct buffer name = {0};
    for (const struct snmp_entry *entry = source->entries; entry < source->entries + source->count;
         entry++) {
        buffer_clear(&name);
        buffer_append(&name, entry->protocol.start, entry->protocol.length);
        buffer_append(&name, entry->name.start, entry->name.length);
        struct stat_decl decl = snmp_declare(buffer_text(&name));
        must_succeed(stat_layout_add_numbered(layout, &decl));
    }
    buffer_free(&name);
    source->described = source->shape;
    return SOURCE_OK;
}

static enum source_status snmp_sample(struct probe *probe, struct stat_reading *readings,
                                      size_t count)
{
    const struct snmp_source *source = probe->shared;
    enum source_status status = read_entries(probe);
    if (status != SOURCE_OK)
        return status;
    if (source->count == 0)
        return probe_say(probe, SOURCE_UNSUPPORTED, "/proc/net/snmp is empty");
    if (source->count != count || source->shape != source->described)
        return SOURCE_CHANGED;
    for (size_t i = 0; i < count; i++)
        readings[i] = source->entries[i].reading;
    return SOURCE_OK;
}

const struct source snmp_source = {
    .name = "snmp",
    .summary = "IP, ICMP, TCP and UDP counters of the namespace",
    .scope = SCOPE_NAMESPACE,
    .open = snmp_open,
    .close = snmp_close,
    .describe = snmp_describe,
    .sample = snmp_sample,
};

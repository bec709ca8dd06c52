#include "sources/stack/snmp_table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/layout_hash.h"
#include "util/alloc.h"

static const struct {
    const char *path;
    bool paired_lines; /* a line of names then a line of values; otherwise "name value" */
    bool optional;
} files[SNMP_FILES] = {
    {"net/snmp", true, false},
    {"net/snmp6", false, true},
    {"net/netstat", true, true},
    {"net/xfrm_stat", false, true},
};

static void add_entry(struct snmp_table *table, struct span protocol, struct span name,
                      struct span *values)
{
    struct snmp_entry entry = {protocol, name, {0}};
    (void)span_next_word(values, &entry.value);
    *APPEND(table->entries, table->count, table->capacity) = entry;
}

static bool parse_paired_lines(struct snmp_table *table, struct span rest)
{
    struct span names;
    struct span values;
    while (span_next_line(&rest, &names)) {
        table->layout_hash = layout_hash_add(table->layout_hash, names.start, names.length);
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
            add_entry(table, protocol, name, &values);
    }
    return true;
}

static void parse_single_lines(struct snmp_table *table, struct span rest)
{
    struct span name;
    for (struct span line; span_next_line(&rest, &line);) {
        if (!span_next_word(&line, &name))
            continue;
        table->layout_hash = layout_hash_add(table->layout_hash, name.start, name.length);
        add_entry(table, (struct span){"", 0}, name, &line);
    }
}

static int read_files(struct snmp_table *table, struct polled_file *open_files, const char *proc)
{
    table->count = 0;
    table->layout_hash = 0;
    size_t file_count = SNMP_FILES - (size_t)table->skips_xfrm;
    for (size_t i = 0; i < file_count; i++) {
        table->failed_path = files[i].path;
        int result = polled_file_read(&open_files[i], &table->texts[i], proc, files[i].path);
        if (result && !(result == -ENOENT && files[i].optional))
            return result;
        if (!files[i].paired_lines)
            parse_single_lines(table, span_of(&table->texts[i]));
        else if (!parse_paired_lines(table, span_of(&table->texts[i])))
            return -EBADMSG;
    }
    table->window =
        (struct read_window){open_files[0].window.begun, open_files[file_count - 1].window.ended};
    return 0;
}

/* A table takes 50 KB, and a source needs it only while it is called. So namespaces share one. */
static _Thread_local struct {
    struct snmp_table *table;
    uint64_t visit, readings;
    int result;
} shared;

static int borrow(struct snmp_table *table, const char *proc)
{
    if (!shared.table)
        shared.table = xcalloc(1, sizeof *shared.table);
    if (shared.visit != polled_files_visit() || table->borrowed == shared.readings ||
        (shared.table->skips_xfrm && !table->skips_xfrm)) {
        shared.table->skips_xfrm = table->skips_xfrm;
        shared.result = read_files(shared.table, table->files, proc);
        shared.visit = polled_files_visit();
        shared.readings++;
    }
    table->borrowed = shared.readings;
    table->entries = shared.table->entries;
    table->count = shared.table->count;
    table->layout_hash = shared.table->layout_hash;
    table->window = shared.table->window;
    table->failed_path = shared.table->failed_path;
    return shared.result;
}

int snmp_table_read(struct snmp_table *table, const char *proc)
{
    return polled_files_visit() ? borrow(table, proc) : read_files(table, table->files, proc);
}

void snmp_table_end_visits(void)
{
    if (shared.table)
        snmp_table_free(shared.table);
    free(shared.table);
    shared.table = NULL;
}

void snmp_table_free(struct snmp_table *table)
{
    for (size_t i = 0; i < SNMP_FILES; i++) {
        polled_file_close(&table->files[i]);
        buffer_free(&table->texts[i]);
    }
    if (!table->borrowed)
        free(table->entries);
}

size_t snmp_table_find(const struct snmp_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++) {
        const struct snmp_entry *entry = &table->entries[i];
        size_t split = entry->protocol.length;
        if (split + entry->name.length == strlen(name) &&
            memcmp(name, entry->protocol.start, split) == 0 &&
            memcmp(name + split, entry->name.start, entry->name.length) == 0)
            return i;
    }
    return table->count;
}

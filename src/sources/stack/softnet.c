/* The `softnet` source: /proc/net/softnet_stat, as one shard a CPU and a total of each column. */
#include "sources/stack/softnet.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "sources/api/source.h"
#include "sources/kernel/polled_file.h"
#include "sources/kernel/procfs.h"
#include "util/alloc.h"

enum { MAX_FIELDS = 15, CPU_FIELD = SOFTNET_CPU_FIELD, FEWEST_FIELDS = 3 };

static const struct {
    size_t field;
    const char *name;
    enum stat_kind kind;
    enum stat_unit unit;
    enum stat_trouble trouble;
    const char *meaning;
} columns[] = {
    {0, "processed", STAT_COUNTER, STAT_UNIT_PACKETS, STAT_NO_TROUBLE,
     "Packets taken in by the stack, after GRO and once for each stacked device. Ordinary traffic. "
     "Host-wide."},
    {1, "dropped", STAT_COUNTER, STAT_UNIT_PACKETS, STAT_DROP,
     "Packets dropped because a CPU's backlog was full (net.core.netdev_max_backlog). Real loss. "
     "Host-wide."},
    {2, "time_squeeze", STAT_COUNTER, STAT_UNIT_EVENTS, STAT_NO_TROUBLE,
     "Times that receive processing used up its budget with work left. Not a loss, but a steady "
     "rise warns of one. Host-wide."},
    {9, "received_rps", STAT_COUNTER, STAT_UNIT_EVENTS, STAT_NO_TROUBLE,
     "Times that another CPU woke this one to process steered packets. Normal with RPS. "
     "Host-wide."},
    {10, "flow_limit_count", STAT_COUNTER, STAT_UNIT_PACKETS, STAT_DROP,
     "Packets of a dominant flow dropped by the RPS flow limit. Real loss, to spare other flows. "
     "Also in dropped. Host-wide."},
    {11, "backlog_len", STAT_GAUGE, STAT_UNIT_PACKETS, STAT_NO_TROUBLE,
     "Packets waiting in the backlog now. Worry if it stays near net.core.netdev_max_backlog. "
     "Host-wide."},
    {13, "input_qlen", STAT_GAUGE, STAT_UNIT_PACKETS, STAT_NO_TROUBLE,
     "The part of backlog_len not yet picked up. Worry if it stays near "
     "net.core.netdev_max_backlog. Host-wide."},
    {14, "process_qlen", STAT_GAUGE, STAT_UNIT_PACKETS, STAT_NO_TROUBLE,
     "The part of backlog_len being processed. Normal. Host-wide."},
};

struct softnet_row {
    int32_t cpu;
    uint64_t fields[MAX_FIELDS];
};

struct softnet_source {
    struct source_paths paths;
    struct polled_file file;
    struct buffer text;
    struct softnet_row *rows;
    size_t row_count, row_capacity;
    size_t field_count;              /* that every row has */
    uint64_t layout_hash, described; /* hashes of the CPUs and the field count */
};

static void *softnet_open(const struct source_paths *paths)
{
    struct softnet_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    return source;
}

static void softnet_close(void *shared)
{
    struct softnet_source *source = shared;
    polled_file_close(&source->file);
    buffer_free(&source->text);
    free(source->rows);
    free(source);
}

static bool parse_rows(struct softnet_source *source)
{
    source->row_count = 0;
    source->field_count = MAX_FIELDS;
    struct span line;
    for (struct span rest = span_of(&source->text); span_next_line(&rest, &line);) {
        struct softnet_row *row = APPEND(source->rows, source->row_count, source->row_capacity);
        size_t count = 0;
        for (struct span word; count < MAX_FIELDS && span_next_word(&line, &word); count++)
            if (!span_number(word, 16, &row->fields[count]))
                return false;
        if (count < source->field_count)
            source->field_count = count;
        row->cpu = (int32_t)(row->fields[CPU_FIELD] & INT32_MAX);
    }
    return source->row_count > 0 && source->field_count >= FEWEST_FIELDS;
}

/* Before Linux 5.10 the rows carry no CPU number: they are the online CPUs, as in "0,2-5". */
static bool number_rows_by_online_list(struct softnet_source *source)
{
    if (procfs_read(&source->text, source->paths.sys, "devices/system/cpu/online"))
        return false;
    size_t row = 0;
    const char *list = buffer_text(&source->text);
    for (char *end;; list = end + 1) {
        long cpu = strtol(list, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : cpu;
        if (end == list || cpu < 0 || last > INT32_MAX)
            return false;
        for (; cpu <= last; cpu++) {
            if (row == source->row_count)
                return false;
            source->rows[row++].cpu = (int32_t)cpu;
        }
        if (*end != ',')
            return row == source->row_count;
    }
}

static enum source_status read_rows(struct source_call *call)
{
    struct softnet_source *source = call->shared;
    int result =
        polled_file_read(&source->file, &source->text, source->paths.proc, "net/softnet_stat");
    if (result)
        return source_call_errno(call, -result, "/proc/net/softnet_stat");
    if (!parse_rows(source))
        return source_call_say(call, SOURCE_FAILED,
                               "/proc/net/softnet_stat is not rows of hex numbers");
    if (source->field_count <= CPU_FIELD && !number_rows_by_online_list(source))
        return source_call_say(call, SOURCE_FAILED,
                               "the rows of /proc/net/softnet_stat name no CPUs, and "
                               "/sys/devices/system/cpu/online is missing or does not match them");
    source->layout_hash = hash_bytes(HASH_START, &source->field_count, sizeof source->field_count);
    for (size_t i = 0; i < source->row_count; i++)
        source->layout_hash =
            hash_bytes(source->layout_hash, &source->rows[i].cpu, sizeof source->rows[i].cpu);
    return SOURCE_OK;
}

static bool has_column(const struct softnet_source *source, size_t column)
{
    return column < COUNT_OF(columns) && columns[column].field < source->field_count;
}

bool softnet_declare(size_t column, struct stat_decl *decl, size_t *field)
{
    if (column >= COUNT_OF(columns))
        return false;
    *decl = stat_declare(columns[column].name, columns[column].kind, columns[column].unit);
    decl->dir = STAT_RX;
    decl->trouble = columns[column].trouble;
    decl->meaning = columns[column].meaning;
    *field = columns[column].field;
    return true;
}

static enum source_status softnet_describe(struct source_call *call, struct stat_layout *layout)
{
    struct softnet_source *source = call->shared;
    struct stat_decl decl;
    for (size_t i = 0, field; softnet_declare(i, &decl, &field) && has_column(source, i); i++) {
        decl.shard_of = must_succeed(stat_layout_add(layout, &decl));
        decl.width = 32;
        for (size_t row = 0; row < source->row_count; row++) {
            decl.cpu = source->rows[row].cpu;
            must_succeed(stat_layout_add_numbered(layout, &decl));
        }
    }
    source->described = source->layout_hash;
    return SOURCE_OK;
}

static enum source_status softnet_sample(struct source_call *call, struct stat_reading *readings,
                                         size_t count)
{
    const struct softnet_source *source = call->shared;
    enum source_status status = read_rows(call);
    if (status != SOURCE_OK)
        return status;
    if (count == 0 || source->layout_hash != source->described)
        return SOURCE_CHANGED;
    for (size_t i = 0; has_column(source, i); i++) {
        readings++; /* the total */
        for (size_t row = 0; row < source->row_count; row++)
            *readings++ = (struct stat_reading){source->rows[row].fields[columns[i].field], true};
    }
    return SOURCE_OK;
}

const struct source softnet_source = {
    .name = "softnet",
    .summary = "receive processing on each CPU, host-wide",
    .scope = SCOPE_HOST,
    .open = softnet_open,
    .close = softnet_close,
    .describe = softnet_describe,
    .sample = softnet_sample,
};

/* The host's part of the `irq` source: all device interrupts, and the network's softirqs. */
#include <stdlib.h>
#include <string.h>

#include "sources/api/listing.h"
#include "sources/irq/irq_table.h"
#include "util/alloc.h"

static const struct {
    const char *name;
    enum stat_dir dir;
    const char *meaning;
} softirqs[] = {
    {"NET_RX", STAT_RX,
     "Runs of the softirq that polls NICs, to receive and to complete sends. One run may handle "
     "many packets. Host-wide."},
    {"NET_TX", STAT_TX,
     "Runs of the softirq that restarts waiting qdiscs and frees sent packets. Most sending needs "
     "none. Host-wide."},
};

struct cpu_total {
    uint64_t count;
    bool begun;
};

struct irq_host_source {
    struct source_paths paths;
    struct interrupts interrupts;
    struct polled_file softirqs_file;
    struct irq_table softirqs;
    size_t softirq_rows[COUNT_OF(softirqs)]; /* 1 more than the place of each, or 0 */
    uint64_t rows_found_in;                  /* the table's layout hash then */
    int softirqs_error;

    /* Rows vanish and wrap one by one, so each CPU's total is kept up here. */
    struct cpu_total *totals; /* by CPU number */
    size_t total_count, total_capacity;
    uint64_t *growth; /* by column */
    bool missed_some;
};

static void *irq_host_open(const struct source_paths *paths)
{
    struct irq_host_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    return source;
}

static void irq_host_close(void *shared)
{
    struct irq_host_source *source = shared;
    interrupts_free(&source->interrupts);
    polled_file_close(&source->softirqs_file);
    irq_table_free(&source->softirqs);
    free(source->totals);
    free(source->growth);
    free(source);
}

static uint64_t sum_of_column(const struct irq_table *table, size_t column)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < table->numbered; i++)
        sum += irq_table_counts(table, &table->rows[i])[column];
    return sum;
}

static void add_growth(struct irq_host_source *source)
{
    const struct irq_table *now = &source->interrupts.now;
    const struct irq_table *before = &source->interrupts.before;
    if (now->cpu_count != before->cpu_count)
        source->growth = must_have(reallocarray(source->growth, now->cpu_count, sizeof(uint64_t)));
    memset(source->growth, 0, now->cpu_count * sizeof(uint64_t));
    for (size_t i = 0; i < now->numbered; i++)
        source->missed_some |=
            !interrupts_growth(&source->interrupts, &now->rows[i], source->growth);
    for (size_t i = 0; i < before->numbered; i++)
        source->missed_some |= !irq_table_find(now, before->rows[i].number);

    for (size_t column = 0; column < now->cpu_count; column++) {
        while (source->total_count <= (size_t)now->cpus[column])
            (void)APPEND(source->totals, source->total_count, source->total_capacity);
        struct cpu_total *total = &source->totals[now->cpus[column]];
        total->count += total->begun ? source->growth[column] : sum_of_column(now, column);
        total->begun = true;
    }
}

static void read_softirqs(struct irq_host_source *source)
{
    struct irq_table *table = &source->softirqs;
    source->softirqs_error =
        irq_table_read(table, &source->softirqs_file, source->paths.proc, "softirqs");
    for (size_t i = 0; table->layout_hash != source->rows_found_in && i < COUNT_OF(softirqs); i++) {
        const struct irq_row *row = irq_table_find_label(table, softirqs[i].name);
        source->softirq_rows[i] = row ? (size_t)(row - table->rows) + 1 : 0;
    }
    source->rows_found_in = table->layout_hash;
}

static void irq_host_prepare(void *shared, const struct device_list *devices)
{
    (void)devices;
    struct irq_host_source *source = shared;
    source->missed_some = false;
    interrupts_read(&source->interrupts, source->paths.proc);
    read_softirqs(source);
    if (!source->interrupts.error)
        add_growth(source);
}

static void list_interrupts(const struct irq_host_source *source, struct listing *listing)
{
    const struct irq_table *table = &source->interrupts.now;
    struct stat_decl decl = stat_declare("interrupts", STAT_COUNTER, STAT_UNIT_EVENTS);
    decl.meaning = "Interrupts of all devices, not only NICs: the numbered rows of "
                   "/proc/interrupts. Host-wide.";
    decl.shard_of = listing_add(listing, &decl, 0);
    for (size_t column = 0; column < table->cpu_count; column++) {
        decl.cpu = table->cpus[column];
        listing_add(listing, &decl, source->totals[decl.cpu].count);
    }
}

static void list_softirq(const struct irq_host_source *source, struct listing *listing,
                         size_t which)
{
    const struct irq_table *table = &source->softirqs;
    if (!source->softirq_rows[which])
        return;
    const struct irq_row *row = &table->rows[source->softirq_rows[which] - 1];
    struct stat_decl decl = stat_declare(softirqs[which].name, STAT_COUNTER, STAT_UNIT_EVENTS);
    decl.dir = softirqs[which].dir;
    decl.meaning = softirqs[which].meaning;
    decl.shard_of = listing_add(listing, &decl, 0);
    decl.width = 32;
    for (size_t column = 0; column < table->cpu_count; column++) {
        decl.cpu = table->cpus[column];
        /* This file has every CPU that could ever be plugged in; the other, those online. */
        if (source->interrupts.error ||
            irq_table_column(&source->interrupts.now, decl.cpu) != NO_COLUMN)
            listing_add(listing, &decl, irq_table_counts(table, row)[column]);
    }
}

static enum source_status irq_host_list(struct source_call *call, struct listing *listing)
{
    const struct irq_host_source *source = call->shared;
    const struct interrupts *interrupts = &source->interrupts;
    call->restarted |= source->missed_some;
    call->window =
        (struct read_window){interrupts->now.window.begun, source->softirqs.window.ended};
    enum source_status status = SOURCE_OK;
    /* Either file is of use without the other, and the message then stands as a caveat. */
    if (source->softirqs_error)
        status = irq_table_failure(call, source->softirqs_error, "/proc/softirqs");
    if (interrupts->error)
        (void)irq_table_failure(call, interrupts->error, "/proc/interrupts");
    else
        list_interrupts(source, listing);
    for (size_t i = 0; i < COUNT_OF(softirqs); i++)
        list_softirq(source, listing, i);
    return interrupts->error ? status : SOURCE_OK;
}

const struct source irq_host_source = {
    .name = "irq",
    .scope = SCOPE_HOST,
    .open = irq_host_open,
    .close = irq_host_close,
    .prepare = irq_host_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = irq_host_list,
};

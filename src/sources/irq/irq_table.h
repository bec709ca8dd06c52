/* /proc/interrupts and /proc/softirqs: rows of 32-bit counts, with a column for each CPU. */
#ifndef SOURCES_IRQ_IRQ_TABLE_H
#define SOURCES_IRQ_IRQ_TABLE_H

#include "sources/api/source.h"
#include "sources/kernel/polled_file.h"
#include "sources/kernel/procfs.h"

enum { NOT_NUMBERED = -1, NO_COLUMN = -1 };

struct irq_row {
    int32_t number;
    struct span label;   /* such as "38:" or "NET_RX:" */
    struct span actions; /* its handlers' names, with ", " between; empty if it has none */
    size_t first_count;
};

/* All zeros is an empty one. */
struct irq_table {
    struct buffer text;
    int32_t *cpus; /* of each column, rising */
    size_t cpu_count, cpu_capacity;
    struct irq_row *rows; /* the numbered ones first, rising */
    size_t row_count, row_capacity, numbered;
    uint32_t *counts;
    size_t count_count, count_capacity;
    uint64_t layout_hash; /* a hash of the numbers or labels, and the actions */
    struct read_window window;
};

/* Returns 0 or -errno, and is empty after an error. A file that a container masks is -ENODATA. */
int irq_table_read(struct irq_table *table, struct polled_file *file, const char *proc,
                   const char *name);
void irq_table_free(struct irq_table *table);
enum source_status irq_table_failure(struct source_call *call, int error, const char *path);

/* NULL if there is none. */
const struct irq_row *irq_table_find(const struct irq_table *table, int32_t number);
const struct irq_row *irq_table_find_label(const struct irq_table *table, const char *label);
int irq_table_column(const struct irq_table *table, int32_t cpu);
const uint32_t *irq_table_counts(const struct irq_table *table, const struct irq_row *row);

/* /proc/interrupts, with the last good reading before this one. */
struct interrupts {
    struct polled_file file;
    struct irq_table now, before;
    int error;
};

void interrupts_read(struct interrupts *interrupts, const char *proc);
void interrupts_free(struct interrupts *interrupts);
/*
 * Adds a row's growth between the two to `sums`, by column of `now`, unless that is NULL. False if
 * some of it is unknown, as when the interrupt was freed and began again.
 */
bool interrupts_growth(const struct interrupts *interrupts, const struct irq_row *row,
                       uint64_t *sums);

#endif

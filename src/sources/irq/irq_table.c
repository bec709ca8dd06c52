#include "sources/irq/irq_table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/layout_hash.h"
#include "util/alloc.h"

/* Far more than a CPU can take. A fall that would need more as a wrap is a new beginning. */
#define INTERRUPTS_PER_CPU_SECOND 1e7

/* There may be a million of these in the file, which is too many for strtoull(). */
static bool parse_count(struct span word, uint32_t *count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (word.start[i] < '0' || word.start[i] > '9')
            return false;
        value = value * 10 + (uint64_t)(word.start[i] - '0');
    }
    *count = (uint32_t)value;
    return word.length > 0;
}

static bool parse_header(struct irq_table *table, struct span line)
{
    const size_t prefix = strlen("CPU");
    for (struct span word; span_next_word(&line, &word);) {
        uint32_t cpu;
        if (word.length <= prefix || memcmp(word.start, "CPU", prefix) != 0 ||
            !parse_count((struct span){word.start + prefix, word.length - prefix}, &cpu) ||
            cpu > UINT16_MAX)
            return false;
        *APPEND(table->cpus, table->cpu_count, table->cpu_capacity) = (int32_t)cpu;
    }
    return table->cpu_count > 0;
}

/* The chip's fields vary, and an action may hold blanks, but two blanks come before the first. */
static struct span actions_in(struct span tail)
{
    const char *end = tail.start + tail.length;
    if (tail.length == 0 || end[-1] == ' ')
        return (struct span){end, 0};
    const char *start = end;
    while (start - tail.start >= 2 && (start[-1] != ' ' || start[-2] != ' '))
        start--;
    return (struct span){start, (size_t)(end - start)};
}

/* A CPU that comes or goes during the read shifts the columns, so a row has to fit exactly. */
static bool parse_counts(struct irq_table *table, struct span *line)
{
    struct span word;
    for (size_t i = 0; i < table->cpu_count; i++)
        if (!span_next_word(line, &word) ||
            !parse_count(word, APPEND(table->counts, table->count_count, table->count_capacity)))
            return false;
    struct span rest = *line;
    return !span_next_word(&rest, &word) || !parse_count(word, &(uint32_t){0});
}

static void parse_row(struct irq_table *table, struct span line)
{
    struct irq_row row = {.number = NOT_NUMBERED, .first_count = table->count_count};
    if (!span_next_word(&line, &row.label) || !parse_counts(table, &line))
        return;
    uint32_t number;
    if (parse_count((struct span){row.label.start, row.label.length - 1}, &number)) {
        row.number = (int32_t)(number & INT32_MAX);
        if (table->numbered < table->row_count ||
            (table->numbered && table->rows[table->numbered - 1].number >= row.number))
            return;
        row.actions = actions_in(line);
        table->numbered++;
        table->layout_hash =
            layout_hash_add(table->layout_hash, row.actions.start, row.actions.length);
    }
    table->layout_hash = layout_hash_add(table->layout_hash, row.label.start, row.label.length);
    *APPEND(table->rows, table->row_count, table->row_capacity) = row;
}

int irq_table_read(struct irq_table *table, struct polled_file *file, const char *proc,
                   const char *name)
{
    table->cpu_count = table->row_count = table->numbered = table->count_count = 0;
    table->layout_hash = 0;
    int result = polled_file_read(file, &table->text, proc, name);
    table->window = file->window;
    if (result)
        return result;
    struct span rest = span_of(&table->text);
    struct span line;
    if (!span_next_line(&rest, &line))
        return -ENODATA;
    if (!parse_header(table, line)) {
        table->cpu_count = 0;
        return -EBADMSG;
    }
    while (span_next_line(&rest, &line))
        parse_row(table, line);
    return 0;
}

void irq_table_free(struct irq_table *table)
{
    buffer_free(&table->text);
    free(table->cpus);
    free(table->rows);
    free(table->counts);
}

enum source_status irq_table_failure(struct source_call *call, int error, const char *path)
{
    if (error == -ENODATA || error == -EACCES)
        return source_call_say(call, SOURCE_UNSUPPORTED, "%s is hidden from this process", path);
    if (error == -EBADMSG)
        return source_call_say(call, SOURCE_FAILED, "%s does not begin with a list of CPUs", path);
    return source_call_errno(call, -error, path);
}

/* Also serves for rows, which begin with their number. */
static int compare_numbers(const void *a, const void *b)
{
    int32_t left = *(const int32_t *)a;
    int32_t right = *(const int32_t *)b;
    return (left > right) - (left < right);
}

const struct irq_row *irq_table_find(const struct irq_table *table, int32_t number)
{
    if (table->numbered == 0)
        return NULL;
    return bsearch(&number, table->rows, table->numbered, sizeof *table->rows, compare_numbers);
}

const struct irq_row *irq_table_find_label(const struct irq_table *table, const char *label)
{
    for (size_t i = table->numbered; i < table->row_count; i++) {
        struct span word = table->rows[i].label;
        if (word.length == strlen(label) + 1 && memcmp(word.start, label, word.length - 1) == 0)
            return &table->rows[i];
    }
    return NULL;
}

int irq_table_column(const struct irq_table *table, int32_t cpu)
{
    if (table->cpu_count == 0)
        return NO_COLUMN;
    if ((size_t)cpu < table->cpu_count && table->cpus[cpu] == cpu)
        return cpu;
    const int32_t *found =
        bsearch(&cpu, table->cpus, table->cpu_count, sizeof cpu, compare_numbers);
    return found ? (int)(found - table->cpus) : NO_COLUMN;
}

const uint32_t *irq_table_counts(const struct irq_table *table, const struct irq_row *row)
{
    return table->counts + row->first_count;
}

void interrupts_read(struct interrupts *interrupts, const char *proc)
{
    if (!interrupts->error) {
        struct irq_table spare = interrupts->before;
        interrupts->before = interrupts->now;
        interrupts->now = spare;
    }
    interrupts->error = irq_table_read(&interrupts->now, &interrupts->file, proc, "interrupts");
}

void interrupts_free(struct interrupts *interrupts)
{
    polled_file_close(&interrupts->file);
    irq_table_free(&interrupts->now);
    irq_table_free(&interrupts->before);
}

bool interrupts_growth(const struct interrupts *interrupts, const struct irq_row *row,
                       uint64_t *sums)
{
    const struct irq_table *now = &interrupts->now;
    const struct irq_table *before = &interrupts->before;
    const struct irq_row *old_row = irq_table_find(before, row->number);
    const uint32_t *counts = irq_table_counts(now, row);
    double seconds = clock_seconds(now->window.ended - before->window.begun);
    bool known = true;
    for (size_t column = 0; column < now->cpu_count; column++) {
        int old_column = irq_table_column(before, now->cpus[column]);
        if (!old_row || old_column == NO_COLUMN) {
            known &= counts[column] == 0;
            continue;
        }
        uint32_t old = irq_table_counts(before, old_row)[old_column];
        uint32_t growth = counts[column] - old;
        if (counts[column] < old &&
            (growth > INT32_MAX || growth > seconds * INTERRUPTS_PER_CPU_SECOND))
            known = false;
        else if (sums)
            sums[column] += growth;
    }
    return known;
}

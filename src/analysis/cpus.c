#include "analysis/cpus.h"

#include <stdlib.h>
#include <string.h>

#include "stats/combine.h"
#include "util/alloc.h"

static const struct {
    enum source_role role;
    const char *name;
} host_counters[] = {
    [CPU_PROCESSED] = {SOURCE_ROLE_SOFTNET, "processed"},
    [CPU_DROPPED] = {SOURCE_ROLE_SOFTNET, "dropped"},
    [CPU_SQUEEZED] = {SOURCE_ROLE_SOFTNET, "time_squeeze"},
    [CPU_BACKLOG] = {SOURCE_ROLE_SOFTNET, "backlog_len"},
    [CPU_NET_RX] = {SOURCE_ROLE_INTERRUPTS, "NET_RX"},
    [CPU_NET_TX] = {SOURCE_ROLE_INTERRUPTS, "NET_TX"},
    [CPU_INTERRUPTS] = {SOURCE_ROLE_INTERRUPTS, "interrupts"},
};

static struct cpu new_cpu(int32_t number)
{
    struct cpu cpu = {.number = number};
    for (size_t i = 0; i < CPU_FIGURES; i++)
        cpu.figures[i] = stat_absent();
    return cpu;
}

static int compare_number(const void *key, const void *element)
{
    int32_t number = *(const int32_t *)key;
    const struct cpu *cpu = element;
    return (number > cpu->number) - (number < cpu->number);
}

static struct cpu *find_or_add(struct cpu_table *table, int32_t number)
{
    if (number == STAT_NONE)
        return &table->total;
    struct cpu *cpu = table->count
                          ? bsearch(&number, table->cpus, table->count, sizeof *cpu, compare_number)
                          : NULL;
    if (cpu)
        return cpu;
    for (cpu = APPEND(table->cpus, table->count, table->capacity);
         cpu > table->cpus && cpu[-1].number > number; cpu--)
        *cpu = cpu[-1];
    *cpu = new_cpu(number);
    return cpu;
}

/* A figure of the host is one counter, and that of the device is all its interrupts. */
static void add_counters(struct cpu_table *table, const struct baseline_view *from,
                         const struct device_state *device_state, enum cpu_figure figure,
                         const struct filter *filter)
{
    bool of_host = figure < COUNT_OF(host_counters);
    enum source_role role = of_host ? host_counters[figure].role : SOURCE_ROLE_INTERRUPTS;
    const struct source_track *track =
        device_state ? device_state_role_track(device_state, role) : NULL;
    for (size_t i = 0; track && i < track_stat_count(track); i++) {
        if (of_host && strcmp(track_decl(track, i)->name, host_counters[figure].name) != 0)
            continue;
        struct row row = row_at(from, device_state, track, i);
        if (!track_lists(track, &row.value))
            continue;
        struct cpu *cpu = find_or_add(table, row.decl->cpu);
        cpu->figures[figure] =
            of_host ? row.value : stat_add_counts(cpu->figures[figure], row.value);
        cpu->passes_filter = cpu->passes_filter || filter_passes(filter, &row);
        if (!cpu->first_counter.decl)
            cpu->first_counter = row;
    }
}

void cpu_table_build(struct cpu_table *table, const struct baseline_view *from,
                     const struct device_state *device, const struct filter *filter)
{
    *table = (struct cpu_table){.total = new_cpu(STAT_NONE)};
    const struct device_state *host = monitor_device_state(from->monitor, NO_DEVICE);
    for (enum cpu_figure figure = 0; figure < CPU_FIGURES; figure++)
        add_counters(table, from, figure == CPU_DEVICE_INTERRUPTS ? device : host, figure, filter);

    /* A CPU is listed under an interrupt only once it has taken one. */
    const struct stat_value *all = &table->total.figures[CPU_DEVICE_INTERRUPTS];
    for (size_t i = 0; (all->flags & STAT_PRESENT) && i < table->count; i++) {
        struct stat_value *own = &table->cpus[i].figures[CPU_DEVICE_INTERRUPTS];
        if (!own->flags)
            *own = (struct stat_value){.rate = 0 * all->rate, .flags = STAT_PRESENT | STAT_COUNTED};
    }
}

void cpu_table_free(struct cpu_table *table)
{
    free(table->cpus);
    *table = (struct cpu_table){0};
}

/* Every CPU takes some interrupt of the host's, which is no network load. */
bool cpu_is_idle(const struct cpu *cpu)
{
    for (size_t i = 0; i < CPU_FIGURES; i++)
        if (i != CPU_INTERRUPTS && (cpu->figures[i].flags & STAT_CHANGED))
            return false;
    return true;
}

/* The devices' part of the `irq` source: each interrupt of a NIC, by the CPUs that have served it.
 */
#include <stdlib.h>

#include "sources/irq/irq_map.h"
#include "util/alloc.h"
#include "util/format.h"

struct nic {
    uint32_t device_id;
    struct recheck recheck;
    struct irq_map map;
    bool just_found;
};

struct irq_source {
    struct source_paths paths;
    struct genl_family netdev;
    struct interrupts interrupts;
    struct nic *nics; /* the watched devices that may have interrupts, in order of id */
    size_t nic_count, nic_capacity;
    uint32_t last_device_id;
};

static void *irq_open(const struct source_paths *paths)
{
    struct irq_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    source->netdev.name = "netdev";
    return source;
}

static void irq_close(void *shared)
{
    struct irq_source *source = shared;
    genl_family_close(&source->netdev);
    interrupts_free(&source->interrupts);
    for (size_t i = 0; i < source->nic_count; i++)
        free(source->nics[i].map.vectors);
    free(source->nics);
    free(source);
}

static void follow_devices(struct irq_source *source, const struct device_list *devices)
{
    size_t kept = 0;
    for (size_t i = 0; i < source->nic_count; i++) {
        if (device_list_find(devices, source->nics[i].device_id))
            source->nics[kept++] = source->nics[i];
        else
            free(source->nics[i].map.vectors);
    }
    source->nic_count = kept;
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->devices[i];
        if (device->id <= source->last_device_id)
            continue;
        source->last_device_id = device->id;
        if (!device_counts_in_software(device))
            APPEND(source->nics, source->nic_count, source->nic_capacity)->device_id = device->id;
    }
}

static void find_vectors(struct irq_source *source, struct nic *nic, const struct device *device)
{
    irq_map_find(&nic->map, device, source->paths.sys, &source->netdev);
    recheck_later(&nic->recheck, device);
    nic->just_found = true;
}

static void irq_prepare(void *shared, const struct device_list *devices)
{
    struct irq_source *source = shared;
    follow_devices(source, devices);
    int64_t now = clock_monotonic();
    bool any = false;
    for (size_t i = 0; i < source->nic_count; i++) {
        struct nic *nic = &source->nics[i];
        const struct device *device = device_list_find(devices, nic->device_id);
        if (recheck_is_due(&nic->recheck, device, now))
            find_vectors(source, nic, device);
        any |= nic->map.count > 0;
    }
    if (!any)
        return;

    struct interrupts *interrupts = &source->interrupts;
    interrupts_read(interrupts, source->paths.proc);
    for (size_t i = 0; i < source->nic_count && !interrupts->error; i++) {
        struct nic *nic = &source->nics[i];
        const struct device *device = device_list_find(devices, nic->device_id);
        /* A change of channels moves the vectors, and need not bring a link event. */
        if (!nic->just_found && interrupts->now.layout_hash != interrupts->before.layout_hash)
            find_vectors(source, nic, device);
        if (nic->just_found)
            irq_map_label(&nic->map, device, &interrupts->now);
        nic->just_found = false;
    }
}

static int compare_id(const void *key, const void *element)
{
    uint32_t id = *(const uint32_t *)key;
    const struct nic *nic = element;
    return (id > nic->device_id) - (id < nic->device_id);
}

static const struct irq_map *map_of(const struct irq_source *source, uint32_t id)
{
    static const struct irq_map none;
    const struct nic *nic = NULL;
    if (source->nic_count)
        nic = bsearch(&id, source->nics, source->nic_count, sizeof *nic, compare_id);
    return nic ? &nic->map : &none;
}

static void list_vector(const struct interrupts *interrupts, struct listing *listing,
                        const struct vector *vector, const struct irq_row *row)
{
    const struct short_text number = format_short("%d", vector->number);
    struct stat_decl decl = stat_declare(vector->name, STAT_COUNTER, STAT_UNIT_EVENTS);
    decl.instance = number.text;
    decl.dir = vector->dir;
    decl.queue = vector->queue;
    decl.meaning = vector->shared
                       ? "Interrupts on a line that other devices share. Theirs are counted too."
                       : "Interrupts on this vector. One may announce many packets, and under "
                         "load the driver polls without any.";
    bool was_listed = listing_previous(listing, &decl) != NULL;
    decl.shard_of = listing_add(listing, &decl, 0);
    decl.width = 32;
    const uint32_t *counts = irq_table_counts(&interrupts->now, row);
    for (size_t column = 0; column < interrupts->now.cpu_count; column++) {
        if (counts[column] == 0)
            continue;
        decl.cpu = interrupts->now.cpus[column];
        /* A vector or a CPU that only comes into view brings old counts with it. */
        bool was_zero = was_listed && irq_table_column(&interrupts->before, decl.cpu) != NO_COLUMN;
        const struct stat_decl *previous = listing_previous(listing, &decl);
        decl.created_on_use = previous ? previous->created_on_use : was_zero;
        listing_add(listing, &decl, counts[column]);
    }
}

static enum source_status irq_list(struct source_call *call, struct listing *listing)
{
    const struct irq_source *source = call->shared;
    const struct interrupts *interrupts = &source->interrupts;
    const struct irq_map *map = map_of(source, call->device->id);
    if (map->count && interrupts->error)
        return irq_table_failure(call, interrupts->error, "/proc/interrupts");
    bool any = false;
    for (size_t i = 0; i < map->count; i++) {
        const struct vector *vector = &map->vectors[i];
        const struct irq_row *row = irq_table_find(&interrupts->now, vector->number);
        if (!row || !vector->name[0])
            continue;
        any = true;
        call->window = interrupts->now.window;
        call->restarted |= !interrupts_growth(interrupts, row, NULL);
        list_vector(interrupts, listing, vector, row);
        if (vector->shared)
            source_call_say(call, SOURCE_OK, "IRQ %d is shared, and counts for all of: %.*s",
                            vector->number, (int)row->actions.length, row->actions.start);
    }
    if (any)
        return SOURCE_OK;
    /* An empty reading, unlike a refusal, forgets what was listed: it may return with old counts.
     */
    return source_call_say(call, call->layout_hash ? SOURCE_OK : SOURCE_UNSUPPORTED, "%s",
                           map->foreign_sys
                               ? "the driver names no interrupts, and /sys is not this namespace's"
                               : "the device has no interrupts of its own");
}

const struct source irq_source = {
    .name = "irq",
    .summary = "each NIC's interrupts, and the host's network softirqs, by CPU",
    .scope = SCOPE_DEVICE,
    .counted_by_host = true,
    .open = irq_open,
    .close = irq_close,
    .prepare = irq_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = irq_list,
};

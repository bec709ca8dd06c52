#include "sampler/assembly.h"

#include <stdlib.h>

#include "util/text.h"

static void replace_list(struct device_list **held, struct device_list *list)
{
    if (list)
        device_list_ref(list);
    device_list_unref(*held);
    *held = list;
}

static void join_devices(struct assembly *assembly, struct frame *frame)
{
    bool is_same = assembly->links == frame->devices;
    for (size_t i = 0; i < assembly->count; i++)
        is_same &= assembly->parts[i].joined == assembly->parts[i].harvest.found;
    if (!is_same) {
        replace_list(&assembly->links, frame->devices);
        replace_list(&assembly->devices, frame->devices);
        for (size_t i = 0; i < assembly->count; i++) {
            struct assembly_part *part = &assembly->parts[i];
            replace_list(&part->joined, part->harvest.found);
            if (part->joined)
                assembly->devices = device_list_extend(assembly->devices, part->joined);
        }
    }
    replace_list(&frame->devices, assembly->devices);
}

static const struct frame_entry *next_of(const struct assembly_part *part)
{
    return part->merged < part->harvest.count ? &part->harvest.entries[part->merged] : NULL;
}

/* Each pass takes the entries of one device, and finds the next. */
static void merge_entries(struct assembly *assembly, struct frame *frame)
{
    for (size_t i = 0; i < assembly->count; i++)
        assembly->parts[i].merged = 0;
    for (uint64_t id = 0, next_id; id <= NO_DEVICE; id = next_id) {
        next_id = UINT64_MAX;
        for (size_t i = 0; i < assembly->count; i++) {
            struct assembly_part *part = &assembly->parts[i];
            const struct frame_entry *entry = next_of(part);
            if (entry && entry->block->device_id == id) {
                frame_add(frame, *entry);
                part->merged++;
                entry = next_of(part);
            }
            if (entry && entry->block->device_id < next_id)
                next_id = entry->block->device_id;
        }
    }
}

static int compare_bursts(const void *a, const void *b)
{
    const struct burst *left = a;
    const struct burst *right = b;
    return (left->time > right->time) - (left->time < right->time);
}

static void order_bursts(struct frame *frame)
{
    bool is_in_order = true;
    for (size_t i = 0; i < frame->burst_count; i++) {
        struct burst *burst = &frame->bursts[i];
        const struct device *device = device_list_find(frame->devices, burst->device_id);
        if (device)
            text_copy(burst->device, sizeof burst->device, device->name);
        is_in_order &= i == 0 || burst[-1].time <= burst->time;
    }
    if (!is_in_order)
        qsort(frame->bursts, frame->burst_count, sizeof *frame->bursts, compare_bursts);
}

void assembly_finish(struct assembly *assembly, struct frame *frame)
{
    join_devices(assembly, frame);
    merge_entries(assembly, frame);
    order_bursts(frame);
    event_list_sort(&frame->events);
}

void assembly_free(struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->count; i++) {
        free(assembly->parts[i].harvest.entries);
        device_list_unref(assembly->parts[i].harvest.found);
        device_list_unref(assembly->parts[i].joined);
    }
    free(assembly->parts);
    device_list_unref(assembly->links);
    device_list_unref(assembly->devices);
}

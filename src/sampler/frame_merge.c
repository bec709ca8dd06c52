#include "sampler/frame_merge.h"

#include <stdlib.h>

#include "util/text.h"

static void replace_list(struct device_list **held, struct device_list *list)
{
    if (list)
        device_list_ref(list);
    device_list_unref(*held);
    *held = list;
}

static void join_devices(struct frame_merge *merge, struct frame *frame)
{
    bool is_same = merge->links == frame->devices;
    for (size_t i = 0; i < merge->count; i++)
        is_same &= merge->parts[i].joined == merge->parts[i].result.found;
    if (!is_same) {
        replace_list(&merge->links, frame->devices);
        replace_list(&merge->devices, frame->devices);
        for (size_t i = 0; i < merge->count; i++) {
            struct frame_merge_part *part = &merge->parts[i];
            replace_list(&part->joined, part->result.found);
            if (part->joined)
                merge->devices = device_list_extend(merge->devices, part->joined);
        }
    }
    replace_list(&frame->devices, merge->devices);
}

static const struct frame_entry *next_of(const struct frame_merge_part *part)
{
    return part->merged < part->result.count ? &part->result.entries[part->merged] : NULL;
}

/* Each pass takes the entries of one device, and finds the next. */
static void merge_entries(struct frame_merge *merge, struct frame *frame)
{
    for (size_t i = 0; i < merge->count; i++)
        merge->parts[i].merged = 0;
    for (uint64_t id = 0, next_id; id <= NO_DEVICE; id = next_id) {
        next_id = UINT64_MAX;
        for (size_t i = 0; i < merge->count; i++) {
            struct frame_merge_part *part = &merge->parts[i];
            const struct frame_entry *entry = next_of(part);
            if (entry && entry->device_id == id) {
                frame_add(frame, *entry);
                part->merged++;
                entry = next_of(part);
            }
            if (entry && entry->device_id < next_id)
                next_id = entry->device_id;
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

void frame_merge_finish(struct frame_merge *merge, struct frame *frame)
{
    join_devices(merge, frame);
    merge_entries(merge, frame);
    order_bursts(frame);
    event_list_sort(&frame->events);
}

void frame_merge_free(struct frame_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        free(merge->parts[i].result.entries);
        device_list_unref(merge->parts[i].result.found);
        device_list_unref(merge->parts[i].joined);
    }
    free(merge->parts);
    device_list_unref(merge->links);
    device_list_unref(merge->devices);
}

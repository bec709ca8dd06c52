#include "recording/seek_summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "frame/frame_copy.h"
#include "recording/bytes.h"
#include "recording/encoder.h"
#include "recording/format.h"
#include "util/alloc.h"
#include "util/clock.h"

enum { FEWEST_FRAMES = 32, FRAMES_PER_BODY = 4, MOST_BODIES = 128, MAX_CHANGES = 1024 };

/* Within this, counts of samples fit their 32 bits. */
#define LONGEST_MERGE (3600 * SECOND)

#define PEAK_FLAGS (STAT_HAS_PEAK | STAT_RUN_BEGINS)

struct summary_part {
    union stat_peak peak;
    uint16_t flags;
};

/* One stat over the merged frames. A baseline needs its peaks before and in its last run apart. */
struct summary_tally {
    struct summary_part early, late;
    bool has_level;
    int64_t lowest, highest;
    uint32_t idle_samples;
    struct histogram rates;
};

struct merged_entry {
    struct summary_tally *tallies; /* NULL while its block only repeats */
    uint32_t idle_samples;         /* of the entries that had its latest block */
    struct item_list *items;
};

struct seek_summary {
    struct encoder *encoder; /* NULL once it is given up */
    struct buffer bodies, body;
    size_t frame_count, body_count;

    struct frame *last; /* the latest merged frame, or NULL */
    int64_t merging_since;
    struct merged_entry *entries;
    struct frame changes; /* the merged frames' events and bursts */
};

struct seek_summary *seek_summary_new(void)
{
    struct seek_summary *summary = xcalloc(1, sizeof *summary);
    summary->encoder = encoder_new();
    return summary;
}

static void forget_merged(struct seek_summary *summary)
{
    for (size_t at = 0; summary->last && at < summary->last->entry_count; at++) {
        struct summary_tally *tallies = summary->entries[at].tallies;
        for (size_t i = 0; tallies && i < summary->last->entries[at].block->set->layout->count; i++)
            histogram_free(&tallies[i].rates);
        free(tallies);
        item_list_delete(summary->entries[at].items);
    }
    free(summary->entries);
    frame_free(summary->last);
    event_list_free(&summary->changes.events);
    free(summary->changes.bursts);
    summary->changes = (struct frame){0};
    summary->entries = NULL;
    summary->last = NULL;
}

void seek_summary_free(struct seek_summary *summary)
{
    if (!summary)
        return;
    forget_merged(summary);
    encoder_free(summary->encoder);
    buffer_free(&summary->bodies);
    buffer_free(&summary->body);
    free(summary);
}

static void put_body(struct seek_summary *summary, const struct frame *frame,
                     const struct frame *before)
{
    if (!summary->encoder)
        return;
    buffer_clear(&summary->body);
    bool fits = encoder_put(summary->encoder, &summary->body, frame, before);
    put_group(&summary->bodies, summary->body.data, summary->body.length);
    if (!fits || ++summary->body_count > MOST_BODIES || encoder_is_crowded(summary->encoder) ||
        summary->bodies.length > MAX_RECORD_SIZE / 2) {
        encoder_free(summary->encoder);
        summary->encoder = NULL;
    }
}

static bool sets_can_merge(const struct stat_set *set, const struct stat_set *old)
{
    if (set->layout != old->layout)
        return false;
    for (size_t i = 0; i < set->layout->count; i++) {
        unsigned flags = stat_set_value(set, i)->flags;
        bool comes_or_goes = (flags ^ stat_set_value(old, i)->flags) & STAT_PRESENT;
        if ((flags & (STAT_RUN_IS_VOID | STAT_CHANGED)) ||
            (comes_or_goes && !stat_accumulates(set->layout->stats[i].kind)))
            return false;
    }
    return true;
}

/* True for a frame in which nothing happens but counting. */
static bool can_merge(const struct frame *frame, const struct frame *before)
{
    if (!before || frame->cause != FRAME_TICK || frame->entry_count != before->entry_count ||
        !device_lists_are_alike(before->devices, frame->devices) ||
        frame->events.count + frame->burst_count > MAX_CHANGES)
        return false;
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct source_block *block = frame->entries[i].block;
        const struct source_block *old = before->entries[i].block;
        if (entry_repeats(&frame->entries[i], &before->entries[i]))
            continue;
        if (entry_key(&frame->entries[i]) != entry_key(&before->entries[i]) ||
            block->state != old->state ||
            !(block->set && old->set ? sets_can_merge(block->set, old->set)
                                     : block->set == old->set))
            return false;
    }
    return true;
}

static void tally_value(struct summary_tally *tally, enum stat_kind kind,
                        const struct stat_value *value)
{
    if (value->flags & STAT_RUN_BEGINS) {
        if (tally->late.flags & STAT_HAS_PEAK)
            stat_raise_peak(kind, &tally->early.peak, &tally->early.flags, tally->late.peak);
        tally->late.flags = STAT_RUN_BEGINS;
    }
    struct summary_part *part = tally->late.flags ? &tally->late : &tally->early;
    if (value->flags & STAT_HAS_PEAK)
        stat_raise_peak(kind, &part->peak, &part->flags, value->peak);
    tally->early.flags |= value->flags & STAT_LOWER_BOUND;
    tally->idle_samples += value->idle_samples;
    if (stat_accumulates(kind) || !(value->flags & STAT_PRESENT))
        return;
    int64_t level = (int64_t)value->raw;
    if (!tally->has_level || level < tally->lowest)
        tally->lowest = level;
    if (!tally->has_level || level > tally->highest)
        tally->highest = level;
    tally->has_level = true;
}

static void tally_idle_entries(struct merged_entry *merged, const struct stat_set *set)
{
    for (size_t i = 0; merged->idle_samples && i < set->layout->count; i++)
        if (!isnan(stat_set_value(set, i)->rate))
            merged->tallies[i].idle_samples += merged->idle_samples;
    merged->idle_samples = 0;
}

static void tally_set(struct merged_entry *merged, const struct stat_set *set,
                      const struct stat_set *old)
{
    if (!merged->tallies)
        merged->tallies = xcalloc(set->layout->count, sizeof *merged->tallies);
    tally_idle_entries(merged, old);
    for (size_t i = 0; i < set->layout->count; i++)
        tally_value(&merged->tallies[i], set->layout->stats[i].kind, stat_set_value(set, i));
    for (const struct stat_rate_bin *bin = set->bins; bin && bin < set->bins + set->bin_count;
         bin++)
        must_succeed(histogram_add(&merged->tallies[bin->stat].rates, bin->bucket, bin->samples));
}

static void merge(struct seek_summary *summary, const struct frame *frame,
                  const struct frame *before)
{
    if (!summary->last) {
        summary->entries = xcalloc(frame->entry_count, sizeof *summary->entries);
        summary->merging_since = frame->time;
    }
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct source_block *block = frame->entries[i].block;
        if (block->set && block != before->entries[i].block) {
            tally_set(&summary->entries[i], block->set, before->entries[i].block->set);
            item_list_merge(&summary->entries[i].items, block->items);
        }
        summary->entries[i].idle_samples += frame->entries[i].idle_samples;
    }
    struct frame *changes = &summary->changes;
    event_list_append(&changes->events, &frame->events);
    for (size_t i = 0; i < frame->burst_count; i++)
        *APPEND(changes->bursts, changes->burst_count, changes->burst_capacity) = frame->bursts[i];
    frame_free(summary->last);
    summary->last = frame_copy(frame);
}

static void add_bins(struct stat_set *set, size_t index, const struct histogram *rates)
{
    for (uint32_t at = 0; at < rates->length; at++)
        if (rates->counts[at])
            *APPEND(set->bins, set->bin_count, set->bin_capacity) = (struct stat_rate_bin){
                (uint32_t)index, rates->first + at, (uint32_t)rates->counts[at]};
}

/* The early set has all the samples, and a level that differs from the last if any did. */
static struct stat_set *part_of_set(const struct stat_set *last,
                                    const struct summary_tally *tallies, bool is_early)
{
    struct stat_set *set = must_have(stat_set_new(last->layout));
    for (size_t i = 0; i < last->layout->count; i++) {
        const struct summary_tally *tally = &tallies[i];
        const struct summary_part *part = is_early ? &tally->early : &tally->late;
        struct stat_value *value = stat_set_edit(set, i);
        *value = *stat_set_value(last, i);
        value->flags = (value->flags & (uint16_t)~PEAK_FLAGS) | part->flags;
        value->peak = part->flags & STAT_HAS_PEAK ? part->peak : tally->early.peak;
        value->idle_samples = is_early ? tally->idle_samples : 0;
        if (is_early && tally->has_level)
            value->raw =
                (uint64_t)(tally->highest > (int64_t)value->raw ? tally->highest : tally->lowest);
        if (is_early)
            add_bins(set, i, &tally->rates);
    }
    return set;
}

static struct frame *part_of_frame(struct seek_summary *summary, bool is_early)
{
    struct frame *frame = frame_copy(summary->last);
    for (size_t i = 0; i < frame->entry_count; i++) {
        struct frame_entry *entry = &frame->entries[i];
        const struct merged_entry *merged = &summary->entries[i];
        entry->idle_samples = is_early ? 0 : merged->idle_samples;
        if (!merged->tallies)
            continue;
        struct source_block *last = entry->block;
        entry->block = block_copy_without_set(last);
        entry->block->set = part_of_set(last->set, merged->tallies, is_early);
        item_list_merge(&entry->block->items, is_early ? NULL : merged->items);
        block_unref(last);
    }
    event_list_free(&frame->events);
    frame->burst_count = 0;
    return frame;
}

static void put_merged(struct seek_summary *summary)
{
    if (!summary->last)
        return;
    struct frame *early = part_of_frame(summary, true);
    struct frame *late = part_of_frame(summary, false);
    struct frame with_changes = *late;
    with_changes.events = summary->changes.events;
    with_changes.bursts = summary->changes.bursts;
    with_changes.burst_count = summary->changes.burst_count;
    /* The blocks that the early frame shares with the last are those that only repeated. */
    put_body(summary, early, summary->last);
    put_body(summary, &with_changes, NULL);
    frame_free(early);
    frame_free(late);
    forget_merged(summary);
}

void seek_summary_add(struct seek_summary *summary, const struct frame *frame,
                      const struct frame *before)
{
    if (!summary->encoder)
        return;
    summary->frame_count++;
    bool merges = can_merge(frame, before);
    if (!merges || summary->changes.events.count + summary->changes.burst_count > MAX_CHANGES ||
        frame->time - summary->merging_since > LONGEST_MERGE)
        put_merged(summary);
    if (merges)
        merge(summary, frame, before);
    else
        put_body(summary, frame, before);
}

const struct buffer *seek_summary_finish(struct seek_summary *summary)
{
    if (summary->frame_count < FEWEST_FRAMES)
        return NULL;
    put_merged(summary);
    return summary->encoder && summary->body_count * FRAMES_PER_BODY <= summary->frame_count
               ? &summary->bodies
               : NULL;
}

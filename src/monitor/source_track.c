#include "monitor/source_track.h"

#include <math.h>
#include <stdlib.h>

#include "util/alloc.h"

void track_set_mark(struct source_track *track, size_t mark, struct track_mark with)
{
    if (mark >= track->mark_count && !with.baseline)
        return;
    if (mark >= track->mark_count)
        track->marks = must_have(reallocarray(track->marks, mark + 1, sizeof *track->marks));
    while (track->mark_count <= mark)
        track->marks[track->mark_count++] = (struct track_mark){0};
    stat_baseline_free(track->marks[mark].baseline);
    item_list_delete(track->marks[mark].items);
    track->marks[mark] = with;
}

void track_unshare(struct source_track *track)
{
    block_ref(track->block);
    track->marks = xmemdup(track->marks, track->mark_count * sizeof *track->marks);
    for (struct track_mark *mark = track->marks; mark < track->marks + track->mark_count; mark++) {
        if (mark->baseline)
            mark->baseline = must_have(stat_baseline_clone(mark->baseline));
        const struct item_list *shared = mark->items;
        mark->items = NULL;
        item_list_merge(&mark->items, shared);
    }
    track->history = history_clone(track->history);
}

void track_clear(struct source_track *track)
{
    block_unref(track->block);
    for (size_t mark = 0; mark < track->mark_count; mark++) {
        stat_baseline_free(track->marks[mark].baseline);
        item_list_delete(track->marks[mark].items);
    }
    free(track->marks);
    history_free(track->history);
    *track = (struct source_track){0};
}

void track_settle(struct source_track *track)
{
    for (size_t mark = 0; track->idle_samples && track->block->set && mark < track->mark_count;
         mark++)
        if (track->marks[mark].baseline)
            stat_baseline_add_idle(track->marks[mark].baseline, track->block->set,
                                   track->idle_samples);
    track->idle_samples = 0;
}

size_t track_stat_count(const struct source_track *track)
{
    return track->block->set ? track->block->set->layout->count : 0;
}

const struct stat_decl *track_decl(const struct source_track *track, size_t index)
{
    return &track->block->set->layout->stats[index];
}

struct stat_value track_since(const struct source_track *track, size_t mark, size_t index)
{
    const struct stat_set *set = track->block->set;
    const struct stat_baseline *baseline = track_mark(track, mark).baseline;
    /* The usual case, in which the value need not be copied to be corrected. */
    if (baseline && !track->ended && (stat_set_value(set, index)->flags & STAT_PRESENT) &&
        set->layout->stats[index].kind != STAT_HIWMARK)
        return stat_baseline_since(baseline, set, index);
    struct stat_value value =
        baseline ? stat_baseline_since(baseline, set, index) : *stat_set_value(set, index);
    if (!baseline)
        value.flags &= STAT_PRESENT;
    if (track->ended) {
        value.flags &= (uint16_t)~STAT_PRESENT;
        if ((value.flags & STAT_COUNTED) && !track->is_final &&
            !(stat_set_value(set, index)->flags & STAT_FINAL))
            value.flags |= STAT_LOWER_BOUND;
    }
    if (!(value.flags & STAT_PRESENT))
        value.rate = NAN;
    return value;
}

struct histogram track_rates(const struct source_track *track, size_t mark, size_t index)
{
    if (!track_mark(track, mark).baseline)
        return (struct histogram){0};
    struct histogram rates = stat_baseline_rates(track_mark(track, mark).baseline, index);
    uint64_t idle = isnan(stat_set_value(track->block->set, index)->rate) ? 0 : track->idle_samples;
    rates.lowest += idle;
    rates.total += idle;
    return rates;
}

const struct item_list *track_items(const struct source_track *track, size_t mark)
{
    static const struct item_list none;
    return track_mark(track, mark).items ? track->marks[mark].items : &none;
}

bool track_lists(const struct source_track *track, const struct stat_value *since)
{
    if (track->ended)
        return since->flags & STAT_COUNTED;
    return block_is_failing(track->block) ||
           (since->flags & (STAT_PRESENT | STAT_CHANGED | STAT_WITHHELD));
}

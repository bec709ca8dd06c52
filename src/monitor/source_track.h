/* A track follows one source on one device through the frames, against every baseline. */
#ifndef MONITOR_SOURCE_TRACK_H
#define MONITOR_SOURCE_TRACK_H

#include "frame/frame.h"
#include "monitor/history.h"
#include "stats/baseline.h"

enum { MAX_MARKS = 16 };

struct track_mark {
    struct stat_baseline *baseline; /* NULL until the source has been read after the mark */
    int64_t read_at;                /* when that reading came */
    int64_t read_took;              /* how long before that it was asked for */
    struct item_list *items;        /* NULL until there has been one since */
};

struct source_track {
    struct source_block *block;         /* the latest */
    const struct source_traits *traits; /* of its source */
    uint32_t source_order;              /* as in the block, which need not be touched to find it */
    bool awaits_reading;                /* one of its baselines does */
    bool ended;                         /* its device is gone */
    bool is_final;                      /* nothing was counted after its last reading */
    uint8_t mark_count;                 /* it has nothing yet for the marks after these */
    uint64_t idle_samples;              /* that the baselines have yet to be given */
    struct read_window window;          /* of its reading */
    struct track_mark *marks;
    struct history *history; /* or NULL */
};

static inline struct track_mark track_mark(const struct source_track *track, size_t mark)
{
    return mark < track->mark_count ? track->marks[mark] : (struct track_mark){0};
}

/* Takes over the baseline, and frees the one that it replaces. */
void track_set_mark(struct source_track *track, size_t mark, struct track_mark with);

/* Makes this copy of a track independent of the original. */
void track_unshare(struct source_track *track);
void track_clear(struct source_track *track);
/* Must come before its block is replaced, or a baseline. */
void track_settle(struct source_track *track);

size_t track_stat_count(const struct source_track *track);
const struct stat_decl *track_decl(const struct source_track *track, size_t index);
struct stat_value track_since(const struct source_track *track, size_t mark, size_t index);
/* The rates sampled since the mark. It borrows its counts, so it is not to be freed. */
struct histogram track_rates(const struct source_track *track, size_t mark, size_t index);
/* The largest items since the mark. Never NULL. */
const struct item_list *track_items(const struct source_track *track, size_t mark);
/* False for a stat that its source no longer has and that counted nothing since the mark. */
bool track_lists(const struct source_track *track, const struct stat_value *since);

#endif

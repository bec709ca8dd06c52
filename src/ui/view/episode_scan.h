/*
 * The episodes of a whole recording. The screen passes over frames as it seeks, so these come from
 * a survey that goes on between keys.
 */
#ifndef UI_VIEW_EPISODE_SCAN_H
#define UI_VIEW_EPISODE_SCAN_H

#include "run/run.h"

/* All zeros has not begun. */
struct episode_scan {
    struct episode_listing episodes; /* of the latest survey to have ended */
    bool has_ended, has_failed;

    struct survey *survey; /* NULL unless one is under way */
    struct episode_listing found;
    uint64_t last_index; /* of the timeline as that one began */
    int64_t begun_at, next_at;
};

/* Does a little of the work, if there is any. True if that brought `episodes` up to date. */
bool episode_scan_go_on(struct episode_scan *scan, const struct run *run);
void episode_scan_finish(struct episode_scan *scan, const struct run *run);
/* The frame at which the next, or the previous, episode first shows; or NO_FRAME. */
uint64_t episode_scan_find(const struct episode_scan *scan, uint64_t index, bool forward);
void episode_scan_free(struct episode_scan *scan);

#endif

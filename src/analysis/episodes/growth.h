/* Follows the count of each finding, and turns its growth into episodes. */
#ifndef ANALYSIS_EPISODES_GROWTH_H
#define ANALYSIS_EPISODES_GROWTH_H

#include "analysis/episodes/episodes.h"
#include "analysis/episodes/frame_signs.h"

/* All zeros has seen nothing. */
struct growth {
    struct episodes episodes;
    uint64_t lost;    /* the packets of all episodes there have been */
    int64_t grown_at; /* the time of the latest growth, if `lost` is above 0 */

    struct loss_cache *cache;
    struct account *accounts;
    size_t account_count, account_capacity;
    struct index accounts_by_device; /* during a booking */
    struct offer *offers;            /* as they stood before this frame */
    size_t offer_count, offer_capacity;
};

/* Takes the counts as they stand, and makes no episode of them. */
void growth_start(struct growth *growth, const struct monitor *monitor);
/* Before the monitor takes a frame with these signs. It too books what has grown unseen. */
void growth_prepare(struct growth *growth, const struct monitor *monitor,
                    const struct frame_signs *signs, struct instant before, struct instant now);
/* Books what has grown since the last call as having done so between these two. */
void growth_book(struct growth *growth, const struct monitor *monitor, struct instant before,
                 struct instant now);
/* Notes events, which the monitor's list does not have yet, and bursts in the open episodes. */
void growth_note(struct growth *growth, const struct monitor *monitor,
                 const struct event_list *events);
/* A mark is being set. */
void growth_cut(struct growth *growth, const struct monitor *monitor);
void growth_free(struct growth *growth);

#endif

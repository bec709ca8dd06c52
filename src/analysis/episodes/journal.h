/* The journal keeps what only the passing of frames tells: when packets were lost, and under which
 * settings. */
#ifndef ANALYSIS_EPISODES_JOURNAL_H
#define ANALYSIS_EPISODES_JOURNAL_H

#include "analysis/episodes/growth.h"
#include "analysis/episodes/series.h"
#include "analysis/episodes/stretches.h"

struct journal {
    bool is_whole;     /* otherwise it only tells of changed settings */
    uint64_t position; /* of the frame to come, for whoever knows it to set */
    struct growth growth;
    struct stretches stretches;
    struct series series;

    bool has_begun, follows_gap;
    struct instant before, now;
    struct frame_signs signs;
    unsigned looks_due, frames_unbooked;
    struct old_parameters *old; /* of the devices whose settings this frame may change */
    size_t old_count, old_capacity;
};

struct journal *journal_new(bool is_whole);
void journal_free(struct journal *journal);

/* These two go around monitor_consume(). The second appends an event for each changed setting. */
void journal_expect(struct journal *journal, const struct monitor *monitor,
                    const struct frame *frame, const struct frame *previous);
void journal_take(struct journal *journal, const struct monitor *monitor, const struct frame *frame,
                  struct event_list *events);
/* Comes just before monitor_mark(). */
void journal_mark(struct journal *journal, const struct monitor *monitor, const char *name);
/* Stretches and plots begin anew at this mark, which has just been set. */
void journal_begin_at(struct journal *journal, const struct monitor *monitor, const char *name);
/* Books any loss that gave no sign. It comes before the journal is reported. */
void journal_settle(struct journal *journal, const struct monitor *monitor);

#endif

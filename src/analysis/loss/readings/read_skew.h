/* How far one counter can be ahead of another only because they were read at different moments. */
#ifndef ANALYSIS_LOSS_READINGS_READ_SKEW_H
#define ANALYSIS_LOSS_READINGS_READ_SKEW_H

#include "query/row.h"

/* No later reading settles a summary. It may put this share of a counter down to timing. */
#define SLIGHT_SHARE 0.01

/* Of the reading that the track's counts begin at. */
struct read_window window_at_mark(const struct baseline_view *from,
                                  const struct source_track *track);
/* The longest that can have passed from the one reading to the other; never below 0. */
double seconds_from_to(struct read_window first, struct read_window second);

/* `track` may be NULL in these. A reading that stalled or never came has no rate, but may move. */
bool counter_may_move(const struct baseline_view *from, const struct source_track *track,
                      const struct stat_value *value);
/* Its peak, or what else is known of its speed while no interval has given one. */
double counter_top_rate(const struct baseline_view *from, const struct source_track *track,
                        const struct stat_value *value);
/* Whether it counts so much that the time between two readings is likely to hold some. */
bool counter_is_flooded(const struct stat_value *value, double top_rate);

#endif

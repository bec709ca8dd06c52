#include "analysis/loss/readings/read_skew.h"

#include <math.h>

#include "util/clock.h"

enum { FLOOD_PACKETS = 1000, FLOOD_RATE = 10000 };

struct read_window window_at_mark(const struct baseline_view *from,
                                  const struct source_track *track)
{
    struct track_mark mark = track_mark(track, from->mark);
    return (struct read_window){mark.read_at - mark.read_took, mark.read_at};
}

double seconds_from_to(struct read_window first, struct read_window second)
{
    return fmax(clock_seconds(second.ended - first.begun), 0);
}

bool counter_may_move(const struct baseline_view *from, const struct source_track *track,
                      const struct stat_value *value)
{
    if (!isnan(value->rate))
        return value->rate > 0;
    const struct monitor *monitor = from->monitor;
    /* No reading of the first frame has a rate. */
    return track && !track->ended && !monitor->is_untimed &&
           monitor->time > monitor->marks[0].time &&
           ((value->flags & STAT_PRESENT) || block_is_failing(track->block));
}

double counter_top_rate(const struct baseline_view *from, const struct source_track *track,
                        const struct stat_value *value)
{
    double top = fmax(fmax(stat_peak_rate(value), value->rate), 0);
    if (!track || from->monitor->is_untimed)
        return top;
    double seconds = fmax(seconds_from_to(window_at_mark(from, track), track->window),
                          clock_seconds(from->monitor->interval));
    return seconds > 0 ? fmax(top, (double)value->count / seconds) : top;
}

bool counter_is_flooded(const struct stat_value *value, double top_rate)
{
    return value->count >= FLOOD_PACKETS && top_rate >= FLOOD_RATE;
}

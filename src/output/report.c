#include "output/report.h"

#include <inttypes.h>
#include <math.h>

struct report_bursts report_take_bursts(const struct report *report, struct stream_state *state)
{
    const struct monitor *monitor = report->from.monitor;
    const struct burst_list *bursts = &monitor->bursts;
    int64_t since =
        state->has_reports ? state->reported_until : monitor->marks[report->from.mark].time;
    if (report->previous_time)
        since = *report->previous_time;
    size_t first = burst_list_after(bursts, since);
    state->reported_until = monitor->time;
    return (struct report_bursts){first < bursts->count ? &bursts->list[first] : NULL,
                                  bursts->count - first, burst_list_is_whole(bursts, since)};
}

struct short_text report_figure(const struct row *row, enum row_measure measure)
{
    if (isnan(row_measure(row, measure)))
        return (struct short_text){""};
    const struct stat_value *value = &row->value;
    bool accumulates = stat_accumulates(row->decl->kind);
    switch (measure) {
    case MEASURE_VALUE:
        return accumulates ? format_integer(value->raw)
                           : format_short("%" PRId64, (int64_t)value->raw);
    case MEASURE_DELTA:
        return format_integer(value->count);
    case MEASURE_RATE:
        return format_decimal(value->rate);
    default:
        return accumulates ? format_decimal(value->peak.rate)
                           : format_short("%" PRId64, value->peak.level);
    }
}

#include "output/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "recording/records.h"
#include "util/alloc.h"

const struct report_format recording_format = {.name = "recording",
                                               .extensions = {RECORDING_EXTENSION}};

static const struct report_format *const formats[] = {&text_format, &json_format, &csv_format,
                                                      &prometheus_format, &raw_format};

const struct report_format *report_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const struct report_format *report_format_named(const char *name, struct error *error)
{
    struct buffer choices = {0};
    const struct report_format *found = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        buffer_printf(&choices, "%s%s", i ? ", " : "", formats[i]->name);
        if (strcmp(name, formats[i]->name) == 0)
            found = formats[i];
    }
    if (!found)
        error_set(error, "no format '%s' (there are %s)", name, buffer_text(&choices));
    buffer_free(&choices);
    return found;
}

const struct report_format *report_format_of_file(const char *path, struct error *error)
{
    const char *dot = strrchr(path, '.');
    if (strcmp(path, "-") == 0 || (dot && strcasecmp(dot, RECORDING_EXTENSION) == 0))
        return &recording_format;
    struct buffer choices = {0};
    const struct report_format *found = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        for (const char *const *extension = formats[i]->extensions; *extension; extension++) {
            buffer_printf(&choices, "%s%s", choices.length ? ", " : "", *extension);
            if (dot && strcasecmp(dot, *extension) == 0)
                found = formats[i];
        }
    }
    if (!found)
        error_set(error, "'%s' must end in one of %s, " RECORDING_EXTENSION, path,
                  buffer_text(&choices));
    buffer_free(&choices);
    return found;
}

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

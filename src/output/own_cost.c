#include "output/own_cost.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/spans.h"
#include "output/text_table.h"
#include "util/alloc.h"
#include "util/format.h"

enum { SPAN, COUNT, MEAN, LONGEST, TIME };

static const struct text_column columns[] = {
    [SPAN] = {"SPAN", false},  [COUNT] = {"COUNT", true}, [MEAN] = {"MEAN", true},
    [LONGEST] = {"MAX", true}, [TIME] = {"TIME", true},
};

static void append_cell(struct buffer *out, const void *context, size_t at, size_t column)
{
    const struct timed_span *span = &((const struct timed_spans *)context)->list[at];
    /* Values, unlike deltas, take in the first readings, as the maximum does. */
    double time = (double)row_measure(&span->time, MEASURE_VALUE);
    const double times[] = {[MEAN] = time / (double)span->count.value.raw,
                            [LONGEST] = (double)row_measure(&span->longest, MEASURE_VALUE),
                            [TIME] = time};
    if (column == SPAN)
        buffer_printf(out, "%*s%s", 2 * span->depth, "", span->name);
    else if (column == COUNT)
        buffer_puts(out, format_grouped(span->count.value.raw).text);
    else
        buffer_puts(out, format_brief_time(times[column]).text);
}

void own_cost_write(struct buffer *out, const struct monitor *monitor)
{
    if (!monitor->own_cost.track_count)
        return;
    const struct baseline_view from = {.monitor = monitor,
                                       .mark = (size_t)monitor_find_mark(monitor, START_MARK)};
    buffer_printf(out, "# own cost: %s\n", own_cost_line(own_cost_of(&from)).text);
    struct timed_spans spans = spans_of(&from, &monitor->own_cost);
    const struct text_table table = {.columns = columns,
                                     .column_count = COUNT_OF(columns),
                                     .row_count = spans.count,
                                     .context = &spans,
                                     .append = append_cell};
    text_table_write(out, &table);
    free(spans.list);
}

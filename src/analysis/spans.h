/* The timed spans that a program publishes, as a tree. */
#ifndef ANALYSIS_SPANS_H
#define ANALYSIS_SPANS_H

#include "query/row.h"
#include "util/format.h"

struct timed_span {
    const char *path, *name; /* "poll/rx", and its last part */
    int depth;
    struct row count, time, longest; /* times are in nanoseconds */
};

/* Each is followed by those inside it. All zeros is empty. */
struct timed_spans {
    struct timed_span *list;
    size_t count, capacity;
};

bool device_state_has_spans(const struct device_state *device_state);
struct timed_spans spans_of(const struct baseline_view *from,
                            const struct device_state *device_state);

/* In nanoseconds, since the mark; NAN if it has not ended since. */
double span_mean(const struct timed_span *span);

/* The program's own, since the mark or since profiling began. Each is NAN if unknown. */
struct own_cost {
    double core_share, most_bytes;
};

/* True if the latest frame holds it. */
bool monitor_is_profiled(const struct monitor *monitor);
struct own_cost own_cost_of(const struct baseline_view *from);
/* "0.12% of a core, at most 4.1 MiB". */
struct short_text own_cost_line(struct own_cost cost);

#endif

/* A row is one stat as seen from one baseline. It lasts until the monitor takes another frame. */
#ifndef QUERY_ROW_H
#define QUERY_ROW_H

#include "monitor/monitor.h"
#include "util/buffer.h"

/* From where, and how, stats are seen. */
struct baseline_view {
    const struct monitor *monitor;
    size_t mark;
    bool mean_rates;   /* over the time since the mark, not the last interval */
    uint32_t netns_id; /* whose stack host_row() reads; 0 for the program's own */
};

/* The same view, from inside the namespace that this is or is in. */
static inline struct baseline_view view_inside(const struct baseline_view *from,
                                               const struct device_state *device_state)
{
    struct baseline_view inside = *from;
    inside.netns_id = device_state->device->netns_id;
    return inside;
}

/* What holds the stats of the view's namespace; NULL if there are none. */
static inline const struct device_state *namespace_state(const struct baseline_view *from)
{
    return monitor_device_state(from->monitor, from->netns_id ? from->netns_id : NO_DEVICE);
}

static inline bool is_inside(const struct baseline_view *from,
                             const struct device_state *device_state)
{
    return device_state->device->netns_id == from->netns_id;
}

struct row {
    const struct device_state *device_state;
    const struct source_track *track; /* NULL for no stat, and for a sum that is not followed */
    const struct stat_decl *decl;     /* NULL if there is no such stat; its value is then absent */
    size_t index;
    struct stat_value value;
};

enum row_measure { MEASURE_VALUE, MEASURE_DELTA, MEASURE_RATE, MEASURE_PEAK, MEASURE_COUNT };

extern const char *const row_measure_names[MEASURE_COUNT];

enum { PERCENTILE_COUNT = 3 };

extern const struct percentile {
    const char *name;
    double percent;
} row_percentiles[PERCENTILE_COUNT];

struct wire_figure {
    double bits_per_second; /* NAN unless it is a byte counter with a packet counter to match */
    bool estimate;
};

struct row row_at(const struct baseline_view *from, const struct device_state *device_state,
                  const struct source_track *track, size_t index);
struct row row_named(const struct baseline_view *from, const struct device_state *device_state,
                     const char *source, const char *name);
struct row row_in_role(const struct baseline_view *from, const struct device_state *device_state,
                       enum source_role role, const char *name);
/* The stat of that name with the same source and instance. */
struct row row_beside(const struct baseline_view *from, const struct row *row, const char *name);
/* The same in every frame and under every sort, and never 0. */
uint64_t row_key(const struct row *row);
/* Its decl is NULL if no source lists such a stat now. */
struct row row_with_key(const struct baseline_view *from, uint64_t key);

/* NAN where it is absent. */
long double row_measure(const struct row *row, enum row_measure measure);
/* Its samples since the mark, as track_rates() gives them. */
struct histogram row_rates(const struct baseline_view *from, const struct row *row);
/* A percentile of its sampled rates; NAN if it has none. */
double row_percentile(const struct baseline_view *from, const struct row *row, size_t which);
bool row_is_idle(const struct row *row);
bool row_is_lower_bound(const struct row *row);
struct wire_figure row_wire_rate(const struct baseline_view *from, const struct row *row);

/* Its name, and the labels that the name leaves out: "processed[cpu=3]". */
void row_append_label(struct buffer *out, const struct row *row);
/* What its source says it means, or else what its name suggests. */
void row_append_meaning(struct buffer *out, const struct row *row);

#endif

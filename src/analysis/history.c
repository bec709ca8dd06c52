#include "analysis/history.h"

#include <math.h>
#include <stdlib.h>

#include "util/alloc.h"

/* Most stats never move, so one gets its ring only when it first does. */
struct series {
    float *ring;
    float constant;
    bool started;
    uint64_t first; /* the number of its first sample */
};

struct history {
    struct stat_layout *layout;
    struct series *series;
    uint64_t count;
    int64_t times[HISTORY_LENGTH]; /* when each sample ended */
    bool was_read[HISTORY_LENGTH];
};

struct history *history_new(void)
{
    return xcalloc(1, sizeof(struct history));
}

struct history *history_clone(const struct history *history)
{
    if (!history)
        return NULL;
    struct history *clone = xmemdup(history, sizeof *history);
    if (!history->layout)
        return clone;
    stat_layout_ref(clone->layout);
    clone->series = xmemdup(history->series, history->layout->count * sizeof *history->series);
    for (size_t i = 0; i < history->layout->count; i++)
        if (history->series[i].ring)
            clone->series[i].ring =
                xmemdup(history->series[i].ring, HISTORY_LENGTH * sizeof(float));
    return clone;
}

static void drop_series(struct history *history)
{
    for (size_t i = 0; history->layout && i < history->layout->count; i++)
        free(history->series[i].ring);
    free(history->series);
    stat_layout_unref(history->layout);
}

void history_free(struct history *history)
{
    if (!history)
        return;
    drop_series(history);
    free(history);
}

static void follow_layout(struct history *history, struct stat_layout *layout)
{
    struct series *series = xcalloc(layout->count, sizeof *series);
    for (size_t i = 0; history->layout && i < layout->count; i++) {
        int old = stat_layout_find(history->layout, &layout->stats[i]);
        if (old != STAT_NONE) {
            series[i] = history->series[old];
            history->series[old].ring = NULL;
        }
    }
    drop_series(history);
    history->layout = stat_layout_ref(layout);
    history->series = series;
}

static void add_sample(struct series *series, uint64_t number, float sample)
{
    if (!series->started) {
        *series = (struct series){.constant = sample, .started = !isnan(sample), .first = number};
        return;
    }
    if (!series->ring) {
        /* An outage of the whole source is in `was_read`, and is no reason for a ring. */
        if (sample == series->constant || (isnan(sample) && series->constant == 0))
            return;
        series->ring = xcalloc(HISTORY_LENGTH, sizeof *series->ring);
        for (size_t i = 0; i < HISTORY_LENGTH; i++)
            series->ring[i] = series->constant;
    }
    series->ring[number % HISTORY_LENGTH] = sample;
}

void history_add(struct history *history, const struct stat_set *set, int64_t time)
{
    if (history->layout != set->layout)
        follow_layout(history, set->layout);
    bool was_read = false;
    for (size_t i = 0; i < set->layout->count; i++) {
        const struct stat_value *value = &set->values[i];
        was_read |= (value->flags & STAT_PRESENT) != 0;
        bool is_rate = stat_accumulates(set->layout->stats[i].kind);
        double sample = is_rate ? value->rate : (double)(int64_t)value->raw;
        add_sample(&history->series[i], history->count,
                   value->flags & STAT_PRESENT ? (float)sample : NAN);
    }
    history->was_read[history->count % HISTORY_LENGTH] = was_read;
    history->times[history->count++ % HISTORY_LENGTH] = time;
}

static void raise_column(struct time_columns columns, float *values, int64_t back, float sample)
{
    if (back >= 0 && back < (int64_t)columns.count) {
        float *value = &values[columns.count - 1 - (size_t)back];
        *value = fmaxf(*value, sample);
    }
}

void history_read(const struct history *history, size_t index, struct time_columns columns,
                  float *values)
{
    for (size_t i = 0; i < columns.count; i++)
        values[i] = NAN;
    if (!history || !history->series[index].started)
        return;
    const struct series *series = &history->series[index];
    uint64_t oldest = history->count > HISTORY_LENGTH ? history->count - HISTORY_LENGTH + 1 : 1;
    for (uint64_t at = history->count - 1; at >= oldest && at >= series->first; at--) {
        if (!history->was_read[at % HISTORY_LENGTH])
            continue;
        float sample = series->ring ? series->ring[at % HISTORY_LENGTH] : series->constant;
        int64_t ended_ago = columns.end - history->times[at % HISTORY_LENGTH];
        int64_t begun_ago = columns.end - history->times[(at - 1) % HISTORY_LENGTH];
        /* A sample fills the columns whose middles it covers, or else the one it lies in. */
        int64_t from = (ended_ago + columns.length / 2) / columns.length;
        int64_t to = (begun_ago + columns.length / 2) / columns.length;
        if (from > (int64_t)columns.count)
            break;
        if (from == to)
            raise_column(columns, values, (ended_ago + begun_ago) / 2 / columns.length, sample);
        for (int64_t back = from; back < to && back < (int64_t)columns.count; back++)
            raise_column(columns, values, back, sample);
    }
}

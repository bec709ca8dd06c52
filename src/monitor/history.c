#include "monitor/history.h"

#include <math.h>
#include <stdlib.h>

#include "stats/rate.h"
#include "util/alloc.h"

/* Most stats never move, so one gets its ring only when it first does. */
struct trace {
    float ring[HISTORY_LENGTH];
    struct rate_spread
        *spreads; /* SPREAD_LENGTH of them, once an interval has had several samples */
};

struct series {
    struct trace *trace;
    float constant;
    uint32_t first; /* the low bits of its first sample's number, plus one; 0 until it has one */
};

struct history {
    struct stat_layout *layout;
    struct stat_slots *slots; /* as a rule those of the latest set */
    struct series *series;    /* by slot */
    uint64_t count;           /* of the intervals filled in; those after them are like the last */
    uint8_t was_read[HISTORY_LENGTH / 8];
};

static size_t count_series(const struct history *history)
{
    return history->layout ? stat_slots_count(history->slots, history->layout->count) : 0;
}

static struct series *series_of(const struct history *history, size_t index)
{
    return &history->series[stat_slot(history->slots, index)];
}

void history_clock_advance(struct history_clock *clock, int64_t time)
{
    clock->times[clock->count++ % HISTORY_LENGTH] = time;
}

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
    stat_slots_ref(clone->slots);
    clone->series = xmemdup(history->series, count_series(history) * sizeof *history->series);
    for (size_t i = 0; i < count_series(history); i++) {
        struct trace **trace = &clone->series[i].trace;
        if (*trace)
            *trace = xmemdup(*trace, sizeof **trace);
        if (*trace && (*trace)->spreads)
            (*trace)->spreads =
                xmemdup((*trace)->spreads, SPREAD_LENGTH * sizeof(struct rate_spread));
    }
    return clone;
}

static void drop_series(struct history *history)
{
    for (size_t i = 0; i < count_series(history); i++) {
        if (history->series[i].trace)
            free(history->series[i].trace->spreads);
        free(history->series[i].trace);
    }
    free(history->series);
    stat_slots_unref(history->slots);
    stat_layout_unref(history->layout);
}

void history_free(struct history *history)
{
    if (!history)
        return;
    drop_series(history);
    free(history);
}

static void take_slots(struct history *history, struct stat_slots *slots)
{
    if (history->slots == slots)
        return;
    struct series *series = must_have(stat_slots_spread(
        history->series, sizeof *series, history->layout->count, history->slots, slots));
    free(history->series);
    stat_slots_unref(history->slots);
    history->series = series;
    history->slots = stat_slots_ref(slots);
}

static void follow_layout(struct history *history, struct stat_layout *layout,
                          struct stat_slots *slots)
{
    /* After the first layout, counters that read zero have different pasts. */
    if (history->layout) {
        slots = NULL;
        take_slots(history, NULL);
    }
    struct series *series = xcalloc(stat_slots_count(slots, layout->count), sizeof *series);
    for (size_t i = 0; history->layout && i < layout->count; i++) {
        int old = stat_layout_find(history->layout, &layout->stats[i]);
        if (old != STAT_NONE) {
            series[i] = history->series[old];
            history->series[old].trace = NULL;
        }
    }
    drop_series(history);
    history->layout = stat_layout_ref(layout);
    history->slots = stat_slots_ref(slots);
    history->series = series;
}

static bool was_read(const struct history *history, uint64_t number)
{
    return history->was_read[number % HISTORY_LENGTH / 8] >> number % 8 & 1;
}

static void set_read(struct history *history, uint64_t number, bool is_read)
{
    uint8_t *bits = &history->was_read[number % HISTORY_LENGTH / 8];
    *bits = (uint8_t)((*bits & ~(1U << number % 8)) | (unsigned)is_read << number % 8);
}

/* Fills in the intervals before `end` that were like the last. */
static void catch_up(struct history *history, uint64_t end)
{
    if (history->count > 0 && history->count < end) {
        uint64_t last = history->count - 1;
        uint64_t begin = end - last > HISTORY_LENGTH ? end - HISTORY_LENGTH : history->count;
        bool is_read = was_read(history, last);
        for (uint64_t at = begin; at < end; at++)
            set_read(history, at, is_read);
        for (size_t i = 0; i < count_series(history); i++) {
            struct trace *trace = history->series[i].trace;
            float sample = trace ? trace->ring[last % HISTORY_LENGTH] : 0;
            for (uint64_t at = begin; trace && at < end; at++) {
                trace->ring[at % HISTORY_LENGTH] = sample;
                if (trace->spreads)
                    trace->spreads[at % SPREAD_LENGTH] = (struct rate_spread){0};
            }
        }
    }
    history->count = end;
}

static struct trace *trace_of(struct series *series)
{
    if (!series->trace) {
        series->trace = xcalloc(1, sizeof *series->trace);
        for (size_t i = 0; i < HISTORY_LENGTH; i++)
            series->trace->ring[i] = series->constant;
    }
    return series->trace;
}

static void add_sample(struct series *series, uint64_t number, float sample)
{
    if (!series->first) {
        if (!isnan(sample))
            *series =
                (struct series){.constant = sample, .first = (uint32_t)(number % UINT32_MAX) + 1};
        return;
    }
    /* An outage of the whole source is in `was_read`, and is no reason for a ring. */
    if (!series->trace && (sample == series->constant || (isnan(sample) && series->constant == 0)))
        return;
    struct trace *trace = trace_of(series);
    trace->ring[number % HISTORY_LENGTH] = sample;
    if (trace->spreads)
        trace->spreads[number % SPREAD_LENGTH] = (struct rate_spread){0};
}

static size_t band_of(double rate)
{
    return rate > 0 ? (size_t)fmin(fmax(2 * log2(rate), 0) + 1, SPREAD_BANDS - 1) : 0;
}

double spread_band_low(size_t band)
{
    return band ? exp2((double)(band - 1) / 2) : 0;
}

/* Takes the bins of one stat, from `bin` on, and returns the first of the next. */
static const struct stat_rate_bin *add_spread(struct history *history, const struct stat_set *set,
                                              const struct stat_rate_bin *bin)
{
    size_t index = bin->stat;
    const struct stat_decl *decl = &set->layout->stats[index];
    bool is_kept = decl->unit == STAT_UNIT_PACKETS && decl->coverage == STAT_COVERS_ALL &&
                   decl->queue == STAT_NONE && series_of(history, index)->first;
    uint64_t counts[SPREAD_BANDS] = {stat_set_value(set, index)->idle_samples};
    uint64_t total = counts[0];
    for (; bin < set->bins + set->bin_count && bin->stat == index; bin++) {
        if (is_kept)
            counts[band_of(rate_of_bucket(bin->bucket))] += bin->samples;
        total += bin->samples;
    }
    if (!is_kept || total < 2)
        return bin;
    struct trace *trace = trace_of(series_of(history, index));
    if (!trace->spreads)
        trace->spreads = xcalloc(SPREAD_LENGTH, sizeof *trace->spreads);
    struct rate_spread *spread = &trace->spreads[history->count % SPREAD_LENGTH];
    for (size_t band = 0; band < SPREAD_BANDS; band++)
        spread->weights[band] = (uint8_t)(counts[band] ? 64 - __builtin_clzll(counts[band]) : 0);
    return bin;
}

void history_add(struct history *history, const struct history_clock *clock,
                 const struct stat_set *set)
{
    catch_up(history, clock->count - 1);
    if (history->layout != set->layout)
        follow_layout(history, set->layout, set->slots);
    take_slots(history, stat_slots_covering(history->slots, set->slots));
    bool is_read = false;
    for (size_t i = 0; i < set->layout->count; i = stat_slots_next(history->slots, i)) {
        const struct stat_value *value = stat_set_value(set, i);
        is_read |= (value->flags & STAT_PRESENT) != 0;
        bool is_rate = stat_accumulates(set->layout->stats[i].kind);
        double sample = is_rate ? value->rate : (double)(int64_t)value->raw;
        add_sample(series_of(history, i), history->count,
                   value->flags & STAT_PRESENT ? (float)sample : NAN);
    }
    for (const struct stat_rate_bin *bin = set->bins; bin && bin < set->bins + set->bin_count;)
        bin = add_spread(history, set, bin);
    set_read(history, history->count++, is_read);
}

void history_stop(struct history *history, const struct history_clock *clock)
{
    if (!history || !was_read(history, history->count - 1))
        return;
    catch_up(history, clock->count - 1);
    set_read(history, history->count++, false);
}

/* One interval of a series, going back in time, and the columns that it fills. */
struct history_walk {
    const struct history *history;
    const struct history_clock *clock;
    const struct series *series;
    struct time_columns columns;
    uint64_t at, oldest;
    size_t first_column, end_column;
    float sample;
};

static struct history_walk walk_start(const struct history *history,
                                      const struct history_clock *clock, size_t index,
                                      struct time_columns columns)
{
    struct history_walk walk = {history, clock, .columns = columns};
    if (!history || !series_of(history, index)->first)
        return walk;
    walk.series = series_of(history, index);
    walk.at = clock->count;
    uint64_t age = (clock->count - (walk.series->first - 1)) % UINT32_MAX;
    walk.oldest = clock->count - (age < HISTORY_LENGTH ? age : HISTORY_LENGTH - 1);
    walk.oldest += walk.oldest == 0;
    return walk;
}

static bool walk_back(struct history_walk *walk)
{
    const struct time_columns columns = walk->columns;
    while (walk->at > walk->oldest) {
        uint64_t at = --walk->at;
        uint64_t stored = at < walk->history->count ? at : walk->history->count - 1;
        if (!was_read(walk->history, stored))
            continue;
        int64_t ended_ago = columns.end - walk->clock->times[at % HISTORY_LENGTH];
        int64_t begun_ago = columns.end - walk->clock->times[(at - 1) % HISTORY_LENGTH];
        /* A sample fills the columns whose middles it covers, or else the one it lies in. */
        int64_t from = (ended_ago + columns.length / 2) / columns.length;
        int64_t to = (begun_ago + columns.length / 2) / columns.length;
        if (from > (int64_t)columns.count)
            return false;
        if (from == to) {
            from = (ended_ago + begun_ago) / 2 / columns.length;
            to = from + 1;
        }
        walk->first_column =
            to < (int64_t)columns.count ? columns.count - (size_t)(to > 0 ? to : 0) : 0;
        walk->end_column = columns.count - (size_t)(from > 0 ? from : 0);
        const struct trace *trace = walk->series->trace;
        walk->sample = trace ? trace->ring[stored % HISTORY_LENGTH] : walk->series->constant;
        return true;
    }
    return false;
}

void history_read(const struct history *history, const struct history_clock *clock, size_t index,
                  struct time_columns columns, float *values)
{
    for (size_t i = 0; i < columns.count; i++)
        values[i] = NAN;
    for (struct history_walk walk = walk_start(history, clock, index, columns); walk_back(&walk);)
        for (size_t i = walk.first_column; i < walk.end_column; i++)
            values[i] = fmaxf(values[i], walk.sample);
}

bool history_is_all_zero(const struct history *history, size_t index)
{
    return !history ||
           (!series_of(history, index)->trace && series_of(history, index)->constant == 0);
}

static struct rate_spread spread_at(const struct history_walk *walk)
{
    const struct trace *trace = walk->series->trace;
    uint64_t count = walk->history->count;
    struct rate_spread spread = {0};
    if (trace && trace->spreads && walk->at < count && count - walk->at <= SPREAD_LENGTH)
        spread = trace->spreads[walk->at % SPREAD_LENGTH];
    bool is_empty = true;
    for (size_t band = 0; band < SPREAD_BANDS; band++)
        is_empty &= !spread.weights[band];
    if (is_empty && !isnan(walk->sample))
        spread.weights[band_of(walk->sample)] = 1;
    return spread;
}

void history_read_spread(const struct history *history, const struct history_clock *clock,
                         size_t index, struct time_columns columns, struct rate_spread *spreads)
{
    for (size_t i = 0; i < columns.count; i++)
        spreads[i] = (struct rate_spread){0};
    for (struct history_walk walk = walk_start(history, clock, index, columns); walk_back(&walk);) {
        const struct rate_spread spread = spread_at(&walk);
        for (size_t i = walk.first_column; i < walk.end_column; i++)
            for (size_t band = 0; band < SPREAD_BANDS; band++)
                if (spread.weights[band] > spreads[i].weights[band])
                    spreads[i].weights[band] = spread.weights[band];
    }
}

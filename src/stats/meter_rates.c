/* The half of a meter that turns growth into rates, peaks and histograms. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "stats/meter_internal.h"
#include "stats/rate.h"

enum {
    SMALLEST_FRAME_BITS = 84 * 8,
    /* A rate needs a span this many times the doubt about when its readings were taken. */
    SPAN_PER_DOUBT = 10,
    /* Five octaves, so that varying samples soon stop needing memory. */
    SPARE_BUCKETS = 160,
    LEAST_REFRESH_STEP = 16,
    LEAST_REFRESH_BYTES = 4096,
};

struct rate_span {
    double seconds, longest_seconds;
    bool is_long_enough, is_usable;
    bool ends; /* otherwise it runs on to the next reading, and nothing it counted is lost to rates
                */
};

/* More than one core can take in. */
#define PACKETS_PER_CPU_SECOND 3e7

HOT double meter_ceiling(const struct stat_decl *decl, double link_bits_s)
{
    if (decl->unit == STAT_UNIT_BYTES)
        return link_bits_s / 8;
    if (decl->unit != STAT_UNIT_PACKETS)
        return 0;
    return decl->cpu == STAT_NONE ? link_bits_s / SMALLEST_FRAME_BITS : PACKETS_PER_CPU_SECOND;
}

/* A source's usual delay cancels out between two readings; only a stall leaves doubt. */
static int64_t doubt_of(const struct stat_meter *meter, struct read_window window)
{
    return window.ended - window.begun - meter->fastest_read;
}

HOT static struct rate_span measure_span(struct stat_meter *meter,
                                         const struct meter_context *context)
{
    int64_t length = context->window.ended - meter->span_start.ended;
    int64_t start_doubt = doubt_of(meter, meter->span_start);
    int64_t end_doubt = doubt_of(meter, context->window);
    int64_t doubt = start_doubt > end_doubt ? start_doubt : end_doubt;
    /* After a late wake-up the next comes early, and one batch of packets would fill its span. */
    int64_t least = meter->is_fast ? context->period - context->period / 10 : context->period / 2;
    /* A span that is given up is lost to the mean, so a fast one runs on past a doubtful start. */
    int64_t longest_wait = context->interval / SPAN_PER_DOUBT > context->period
                               ? context->interval / SPAN_PER_DOUBT
                               : context->period;
    bool bad_start = start_doubt > end_doubt && start_doubt > longest_wait / SPAN_PER_DOUBT;
    struct rate_span span = {
        .seconds = (double)length / 1e9,
        .longest_seconds =
            (double)(length + doubt > context->period ? length + doubt : context->period) / 1e9,
        .is_long_enough = length > 0 && length >= least,
    };
    span.is_usable = meter->ever_read && span.is_long_enough && doubt <= length / SPAN_PER_DOUBT;
    span.ends = span.is_usable || !meter->ever_read || context->cut || bad_start;
    if (span.ends)
        meter->span_start = context->window;
    meter->has_sample = span.is_usable;
    return span;
}

static void raise_peak_rate(struct stat_value *value, double rate)
{
    if (!(value->flags & STAT_HAS_PEAK) || rate > value->peak.rate)
        value->peak.rate = rate;
    value->flags |= STAT_HAS_PEAK;
}

static struct refresh_detector_sample detect_refresh(struct stat_meter *meter, size_t index,
                                                     const struct meter_context *context,
                                                     double seconds)
{
    const struct stat_decl *decl = &meter->layout->stats[index];
    struct meter_stat *stat = meter_stat(meter, index);
    struct meter_motion *motion = stat->motion;
    double speed = context->stated_bits_s > 0 ? context->stated_bits_s : context->link_bits_s;
    const struct refresh_detector_step step = {
        .increment = stat->value.count - stat->span_start,
        .seconds = seconds,
        .period = meter->period,
        .interval = (double)context->interval / 1e9,
        .lag = meter->lag,
        .ceiling = meter_ceiling(decl, speed),
        .least_step = decl->unit == STAT_UNIT_BYTES ? LEAST_REFRESH_BYTES : LEAST_REFRESH_STEP,
        .follows_rest = stat->was_idle,
    };
    struct refresh_detector_sample sample = refresh_detector_take(&motion->refresh, &step);
    uint16_t *flags = &stat->value.flags;
    if (sample.begins_run)
        *flags |= STAT_RUN_BEGINS;
    if (sample.confirms_run) {
        *flags = (*flags & (uint16_t)~STAT_HAS_PEAK) | STAT_RUN_IS_VOID;
        stat->value.idle_samples = 0;
        motion->interval_growth = stat->interval_seconds = 0;
        histogram_clear(&motion->rates);
    }
    stat->value.step_ms = (uint16_t)lround(refresh_detector_period(&motion->refresh) * 1000);
    /* It is in the nature of drops and events to come in lone steps. */
    bool is_traffic =
        !decl->trouble && (decl->unit == STAT_UNIT_PACKETS || decl->unit == STAT_UNIT_BYTES);
    *flags &= (uint16_t)~STAT_AMBIGUOUS;
    if ((is_traffic || stat->value.step_ms) &&
        refresh_detector_is_ambiguous(&motion->refresh, meter->period))
        *flags |= STAT_AMBIGUOUS;
    return sample;
}

HOT struct meter_motion *meter_motion_of(struct stat_meter *meter, size_t index)
{
    struct meter_stat *stat = meter_stat(meter, index);
    if (!stat->motion && (stat->motion = calloc(1, sizeof *stat->motion)))
        stat->motion->refresh =
            refresh_detector_start(meter->layout->stats[index].refresh_ms, meter->period);
    return stat->motion;
}

static void add_idle_time(struct meter_stat *stat, uint32_t samples, double seconds)
{
    stat->value.idle_samples += samples;
    stat->interval_seconds += seconds;
    if (!stat->motion)
        stat->value.rate = 0;
    else if (stat->interval_seconds > 0)
        stat->value.rate = stat->motion->interval_growth / stat->interval_seconds;
    raise_peak_rate(&stat->value, 0);
}

static int sample_rate(struct stat_meter *meter, size_t index, const struct meter_context *context,
                       double seconds)
{
    struct meter_stat *stat = meter_stat(meter, index);
    uint64_t growth = stat->value.count - stat->span_start;
    if (!growth && !stat->motion) {
        add_idle_time(stat, 1, seconds);
        stat->was_idle = true;
        return 0;
    }
    struct meter_motion *motion = meter_motion_of(meter, index);
    if (!motion)
        return -ENOMEM;
    double rate = (double)growth / seconds;
    struct refresh_detector_sample sample = {rate, .sure_rate = rate};
    if (context->may_lag)
        sample = detect_refresh(meter, index, context, seconds);
    stat->was_idle = !growth;
    motion->sample_rate = sample.sure_rate;
    motion->interval_growth += sample.rate * seconds;
    stat->interval_seconds += seconds;
    stat->value.rate = motion->interval_growth / stat->interval_seconds;
    raise_peak_rate(&stat->value, sample.sure_rate);
    if (sample.sure_rate == 0) {
        stat->value.idle_samples++;
        return 0;
    }
    uint32_t bucket = rate_bucket(sample.sure_rate);
    int result = histogram_make_room(&motion->rates, bucket, meter->is_fast ? SPARE_BUCKETS : 0);
    return result ? result : histogram_add(&motion->rates, bucket, 1);
}

/* How long before a reading the growth that it shows may have begun. */
static double lag_of(const struct stat_meter *meter, size_t index)
{
    return meter->lag > 0 ? fmin(meter->lag, stat_meter_delay(meter, index)) : 0;
}

/*
 * A span cut short by a mark gives no rate: two packets in a millisecond are not 2,000 a second.
 * Spread over a whole period, what it counted is still a rate that was surely reached.
 */
static void sample_fragment(struct stat_meter *meter, size_t index,
                            const struct meter_context *context, const struct rate_span *span)
{
    struct meter_stat *stat = meter_stat(meter, index);
    double seconds = span->longest_seconds;
    if (meter->is_fast && stat_meter_delay(meter, index) > 0)
        seconds = fmax(seconds, (double)context->interval / 1e9);
    seconds = fmax(seconds, lag_of(meter, index));
    double rate = (double)(stat->value.count - stat->span_start) / seconds;
    if (stat->motion)
        stat->motion->refresh.since_step += span->seconds;
    if (stat->span_timed && rate > 0 && !stat->value.step_ms)
        raise_peak_rate(&stat->value, rate);
}

static bool is_at_rest(const struct meter_stat *stat)
{
    if (!(stat->value.flags & STAT_PRESENT))
        return true;
    return stat->span_timed && stat->was_idle && (!stat->motion || stat->motion->sample_rate == 0);
}

HOT int meter_take_rates(struct stat_meter *meter, const struct meter_context *context)
{
    const struct rate_span span = measure_span(meter, context);
    bool is_resting = span.is_usable;
    int result = 0;
    for (size_t i = 0; i < meter->layout->count; i = stat_slots_next(meter->slots, i)) {
        struct meter_stat *stat = meter_stat(meter, i);
        if (!stat_accumulates(meter->layout->stats[i].kind))
            continue;
        if (span.is_usable && stat->span_timed && sample_rate(meter, i, context, span.seconds))
            result = -ENOMEM;
        /* After a short span the previous rate still stands; after a long one it is out of date. */
        if (!stat->span_timed ||
            (!span.is_usable && span.is_long_enough && stat->interval_seconds == 0))
            stat->value.rate = NAN;
        if (!span.is_usable && span.ends)
            sample_fragment(meter, i, context, &span);
        is_resting &= is_at_rest(stat);
        if (span.ends) {
            stat->span_start = stat->value.count;
            stat->span_timed = stat->value.flags & STAT_PRESENT;
        }
    }
    meter->is_resting = is_resting;
    return result;
}

HOT void meter_tally_rest(struct stat_meter *meter, const struct meter_context *context)
{
    const struct rate_span span = measure_span(meter, context);
    meter->rest_samples += span.is_usable;
    meter->rest_seconds += span.ends ? span.seconds : 0;
}

HOT void meter_settle_rest(struct stat_meter *meter)
{
    if (!meter->is_resting)
        return;
    for (size_t i = 0; i < meter->layout->count; i = stat_slots_next(meter->slots, i)) {
        struct meter_stat *stat = meter_stat(meter, i);
        if (!(stat->value.flags & STAT_PRESENT))
            continue;
        enum stat_kind kind = meter->layout->stats[i].kind;
        if (kind == STAT_GAUGE)
            stat_raise_peak(kind, &stat->value.peak, &stat->value.flags,
                            (union stat_peak){.level = (int64_t)stat->value.raw});
        if (!stat_accumulates(kind))
            continue;
        stat->value.rate = 0;
        add_idle_time(stat, meter->rest_samples, meter->rest_seconds);
        if (stat->motion)
            stat->motion->refresh.since_step += meter->rest_seconds + meter->earlier_rest_seconds;
    }
    meter->rest_samples = 0;
    meter->rest_seconds = meter->earlier_rest_seconds = 0;
}

static int make_room_for_bins(const struct stat_meter *meter, struct stat_set *set)
{
    size_t count = 0;
    for (size_t i = 0; i < meter->layout->count; i = stat_slots_next(meter->slots, i)) {
        const struct meter_motion *motion = meter_stat(meter, i)->motion;
        count += motion ? motion->rates.length : 0;
    }
    if (count <= set->bin_capacity)
        return 0;
    struct stat_rate_bin *bins = realloc(set->bins, count * sizeof *bins);
    if (!bins)
        return -ENOMEM;
    set->bins = bins;
    set->bin_capacity = count;
    return 0;
}

int meter_end_rates(struct stat_meter *meter, struct stat_set *set)
{
    set->bin_count = 0;
    if (make_room_for_bins(meter, set))
        return -ENOMEM;
    for (size_t i = 0; i < meter->layout->count; i = stat_slots_next(meter->slots, i)) {
        struct meter_stat *stat = meter_stat(meter, i);
        struct meter_motion *motion = stat->motion;
        struct stat_value *value = stat_set_edit(set, i);
        /* Samples of a counter that may lag are rated cautiously, but a mean over longer than the
         * lag was reached. */
        if (meter->is_fast && stat->interval_seconds > 0 && value->rate > 0 &&
            lag_of(meter, i) <= stat->interval_seconds)
            raise_peak_rate(value, value->rate);
        stat->interval_seconds = 0;
        if (!motion)
            continue;
        motion->interval_growth = 0;
        struct histogram *rates = &motion->rates;
        for (uint32_t at = 0; rates->total && at < rates->length; at++)
            if (rates->counts[at])
                set->bins[set->bin_count++] = (struct stat_rate_bin){(uint32_t)i, rates->first + at,
                                                                     (uint32_t)rates->counts[at]};
        histogram_clear(rates);
    }
    return 0;
}

HOT bool stat_meter_has_sample(const struct stat_meter *meter)
{
    return meter->has_sample;
}

HOT double stat_meter_sample_rate(const struct stat_meter *meter, size_t index)
{
    const struct meter_stat *stat = meter_stat(meter, index);
    if (isnan(stat->value.rate))
        return NAN;
    return stat->motion ? stat->motion->sample_rate : 0;
}

HOT double stat_meter_delay(const struct stat_meter *meter, size_t index)
{
    const struct meter_motion *motion = meter_stat(meter, index)->motion;
    if (!meter->may_lag)
        return 0;
    const struct refresh_detector refresh =
        motion ? motion->refresh
               : refresh_detector_start(meter->layout->stats[index].refresh_ms, meter->period);
    return refresh_detector_delay(&refresh, meter->period);
}

double stat_meter_longest_refresh(const struct stat_meter *meter)
{
    double longest = 0;
    for (size_t i = 0; i < meter->listed; i++)
        if (meter_stat(meter, i)->motion)
            longest =
                fmax(longest, refresh_detector_period(&meter_stat(meter, i)->motion->refresh));
    return longest;
}

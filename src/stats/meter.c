#include "stats/meter.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "stats/cadence.h"
#include "stats/combine.h"
#include "stats/rate.h"
#include "stats/widen.h"

enum {
    MAX_RETIRED = 32768,
    SMALLEST_FRAME_BITS = 84 * 8,
    /* A rate needs a span this many times the doubt about when its readings were taken. */
    SPAN_PER_DOUBT = 10,
    LEAST_REFRESH_STEP = 16,
    LEAST_REFRESH_BYTES = 4096,
};

/* More than one core can take in. */
#define PACKETS_PER_CPU_SECOND 3e7

struct meter_stat {
    struct stat_value value; /* what the next set will hold */
    struct widener widener;
    struct cadence cadence;
    struct histogram rates;
    uint64_t span_start; /* the count when the present span began */
    bool span_timed;     /* the growth since then happened within the span */
    bool missed_mark;    /* a mark fell while it was out of view */
    bool marked_in_dip;
    bool had_level; /* at the previous reading */
    double interval_growth, interval_seconds;
};

/* A span is the stretch between two readings over which one rate sample is taken. */
struct stat_meter {
    struct stat_layout *layout; /* the source's stats, then the retired ones */
    size_t listed;              /* how many of them the source has */
    struct meter_stat *stats;
    struct read_window span_start, previous;
    int64_t fastest_read;
    bool ever_read, relaid, read_in_interval;
};

struct stat_meter *stat_meter_new(void)
{
    return calloc(1, sizeof(struct stat_meter));
}

static void drop_stats(struct stat_meter *meter)
{
    for (size_t i = 0; meter->layout && i < meter->layout->count; i++)
        histogram_free(&meter->stats[i].rates);
    free(meter->stats);
    stat_layout_unref(meter->layout);
}

void stat_meter_free(struct stat_meter *meter)
{
    if (!meter)
        return;
    drop_stats(meter);
    free(meter);
}

static struct stat_layout *with_retired(struct stat_layout *listed, const struct stat_layout *old)
{
    if (!old)
        return stat_layout_ref(listed);
    struct stat_layout *merged = stat_layout_new();
    bool failed = !merged;
    for (size_t i = 0; !failed && i < listed->count; i++)
        failed = stat_layout_add(merged, &listed->stats[i]) < 0;
    for (size_t i = 0; !failed && i < old->count && merged->count < listed->count + MAX_RETIRED;
         i++) {
        struct stat_decl retired = old->stats[i];
        retired.shard_of = retired.packets = retired.part_of = STAT_NONE;
        /* Those still listed are refused as repeats. */
        if (stat_accumulates(retired.kind))
            failed = stat_layout_add(merged, &retired) == -ENOMEM;
    }
    if (!failed && merged->count > listed->count)
        return merged;
    stat_layout_unref(merged);
    return failed ? NULL : stat_layout_ref(listed);
}

int stat_meter_set_layout(struct stat_meter *meter, struct stat_layout *layout)
{
    struct stat_layout *merged = with_retired(layout, meter->layout);
    struct meter_stat *stats = merged ? calloc(merged->count + 1, sizeof *stats) : NULL;
    if (!stats) {
        stat_layout_unref(merged);
        return -ENOMEM;
    }
    for (size_t i = 0; i < merged->count; i++) {
        int old = stat_layout_find(meter->layout, &merged->stats[i]);
        if (old == STAT_NONE) {
            stats[i].value = stat_absent();
        } else {
            stats[i] = meter->stats[old];
            meter->stats[old].rates = (struct histogram){0};
        }
    }
    drop_stats(meter);
    meter->layout = merged;
    meter->listed = layout->count;
    meter->stats = stats;
    meter->relaid = true;
    return 0;
}

static double ceiling_of(const struct stat_decl *decl, double link_bits_s)
{
    if (decl->unit == STAT_UNIT_BYTES)
        return link_bits_s / 8;
    if (decl->unit != STAT_UNIT_PACKETS)
        return 0;
    return decl->cpu == STAT_NONE ? link_bits_s / SMALLEST_FRAME_BITS : PACKETS_PER_CPU_SECOND;
}

static double seconds_between(struct read_window from, struct read_window to)
{
    return (double)(to.ended - from.ended) / 1e9;
}

static void add_step(struct meter_stat *stat, struct widen_step step)
{
    stat->value.count += step.increment;
    stat->value.flags |= STAT_COUNTED | (step.lower_bound ? STAT_LOWER_BOUND : 0);
    stat->span_timed &= step.timed;
}

static void read_counter(struct stat_meter *meter, size_t index, uint64_t raw,
                         const struct meter_context *context, struct meter_breaks *breaks)
{
    const struct stat_decl *decl = &meter->layout->stats[index];
    struct meter_stat *stat = &meter->stats[index];
    bool returned = stat->widener.seen && !(stat->value.flags & STAT_PRESENT);
    const struct widen_context known = {
        .seconds =
            context->is_untimed ? INFINITY : seconds_between(meter->previous, context->window),
        .ceiling = ceiling_of(decl, context->link_bits_s),
        .restarted = context->restarted || meter->relaid || returned,
        .born = meter->ever_read && !context->reborn ? decl->born_on_use : context->born,
    };
    uint64_t last = stat->widener.last;
    bool seen = stat->widener.seen;
    struct widen_step step = widen(&stat->widener, decl, raw, &known);
    /* It was zero at the previous reading, so its total keeps a rate. */
    step.timed |= !seen && meter->ever_read && known.born;
    step.lower_bound |= (seen && context->may_be_short) || context->reborn;
    step.timed &= !returned && !context->may_be_reset && !context->reborn && !context->is_untimed;
    /* It may have been reset while out of view. */
    step.lower_bound |= returned && step.increment;
    /* Nobody knows on which side of that mark it grew. */
    if ((stat->missed_mark || (stat->marked_in_dip && step.sprang_back)) && step.increment)
        step = (struct widen_step){.lower_bound = true};
    stat->missed_mark = false;
    stat->marked_in_dip = stat->widener.rises_in_doubt && (stat->marked_in_dip || context->cut);
    if (step.broke && breaks->count++ == 0)
        *breaks = (struct meter_breaks){.count = 1, .name = decl->name, .from = last, .to = raw};
    /* Each shard is differenced by itself, so that it can wrap by itself. */
    for (int32_t at = (int32_t)index; at != STAT_NONE; at = meter->layout->stats[at].shard_of)
        add_step(&meter->stats[at], step);
}

static void add_to_total(struct stat_value *total, enum stat_kind kind, uint64_t raw)
{
    total->raw = total->flags & STAT_PRESENT ? stat_fold(kind, total->raw, raw) : raw;
    total->flags |= STAT_PRESENT;
}

static uint64_t with_sign(const struct stat_decl *decl, uint64_t raw)
{
    uint64_t sign = UINT64_C(1) << (decl->width - 1);
    return decl->sign_extends && raw / 2 < sign ? (raw ^ sign) - sign : raw;
}

/* Tells baselines of a level that came into being, rather than into view, since the last reading.
 */
static void note_birth(struct stat_meter *meter, size_t index, const struct meter_context *context)
{
    struct meter_stat *stat = &meter->stats[index];
    bool has_level = stat->value.flags & STAT_PRESENT;
    bool is_new = meter->ever_read && !context->reborn ? !stat->had_level : context->born;
    if (has_level && is_new && meter->layout->stats[index].born_on_use)
        stat->value.flags |= STAT_CHANGED;
    stat->had_level = has_level;
}

static void read_values(struct stat_meter *meter, const struct stat_reading *readings,
                        const struct meter_context *context, struct meter_breaks *breaks)
{
    const struct stat_decl *decls = meter->layout->stats;
    for (size_t i = 0; i < meter->layout->count; i++) {
        struct stat_value *value = &meter->stats[i].value;
        /* One that is out of view now has been replaced like the rest. */
        if (context->reborn && meter->stats[i].widener.seen) {
            meter->stats[i].widener = (struct widener){0};
            value->flags |= STAT_LOWER_BOUND;
        }
        /* Totals come before their shards, which fill them in again. */
        bool answered = i < meter->listed && !decls[i].is_total && readings[i].present;
        bool withheld = answered && (readings[i].value ? readings[i].value == decls[i].no_value
                                                       : decls[i].zero_is_no_value);
        value->flags = (value->flags & (uint16_t)~STAT_WITHHELD) | (withheld ? STAT_WITHHELD : 0);
        if (!answered || withheld) {
            value->flags &= (uint16_t)~STAT_PRESENT;
            /* One that is yet to be born does all its counting after the mark. */
            bool is_unborn = decls[i].born_on_use && !meter->stats[i].widener.seen;
            meter->stats[i].missed_mark =
                !is_unborn && (meter->stats[i].missed_mark || context->cut);
            continue;
        }
        if (stat_accumulates(decls[i].kind))
            read_counter(meter, i, readings[i].value, context, breaks);
        value->raw = with_sign(&decls[i], readings[i].value);
        value->flags |= STAT_PRESENT;
        for (int32_t at = decls[i].shard_of; at != STAT_NONE; at = decls[at].shard_of)
            add_to_total(&meter->stats[at].value, decls[i].kind, value->raw);
    }
    for (size_t i = 0; i < meter->layout->count; i++) {
        struct stat_value *value = &meter->stats[i].value;
        if (!stat_accumulates(decls[i].kind))
            note_birth(meter, i, context);
        if (!(value->flags & STAT_PRESENT))
            meter->stats[i].span_timed = false;
        else if (decls[i].kind == STAT_GAUGE)
            stat_raise_peak(STAT_GAUGE, &value->peak, &value->flags,
                            (union stat_peak){.level = (int64_t)value->raw});
    }
}

static void raise_peak_rate(struct stat_value *value, double rate)
{
    stat_raise_peak(STAT_COUNTER, &value->peak, &value->flags, (union stat_peak){.rate = rate});
}

static double rate_between_refreshes(struct meter_stat *stat, enum stat_unit unit, uint64_t growth,
                                     double seconds)
{
    struct cadence_sample sample =
        cadence_take(&stat->cadence, growth, seconds,
                     unit == STAT_UNIT_BYTES ? LEAST_REFRESH_BYTES : LEAST_REFRESH_STEP);
    if (sample.begins_run)
        stat->value.flags |= STAT_RUN_BEGINS;
    if (sample.confirms_run) {
        stat->value.flags = (stat->value.flags & (uint16_t)~STAT_HAS_PEAK) | STAT_RUN_IS_VOID;
        stat->value.idle_samples = 0;
        stat->interval_growth = stat->interval_seconds = 0;
        histogram_clear(&stat->rates);
    }
    stat->value.step_ms = (uint16_t)lround(cadence_period(&stat->cadence) * 1000);
    return sample.rate;
}

static int sample_rate(struct meter_stat *stat, enum stat_unit unit, double seconds, bool may_lag)
{
    uint64_t growth = stat->value.count - stat->span_start;
    double rate = (double)growth / seconds;
    if (!stat->span_timed) {
        stat->value.rate = NAN;
        return 0;
    }
    if (may_lag)
        rate = rate_between_refreshes(stat, unit, growth, seconds);
    stat->interval_growth += rate * seconds;
    stat->interval_seconds += seconds;
    stat->value.rate = stat->interval_growth / stat->interval_seconds;
    raise_peak_rate(&stat->value, rate);
    if (rate > 0)
        return histogram_add(&stat->rates, rate_bucket(rate), 1);
    stat->value.idle_samples++;
    return 0;
}

/*
 * A span cut short by a mark gives no rate: two packets in a millisecond are not 2,000 a second.
 * Spread over a whole period, what it counted is still a rate that was surely reached.
 */
static void sample_fragment(struct meter_stat *stat, double seconds, double longest_seconds)
{
    double rate = (double)(stat->value.count - stat->span_start) / longest_seconds;
    stat->cadence.since_step += seconds;
    if (stat->span_timed && rate > 0 && !stat->value.step_ms)
        raise_peak_rate(&stat->value, rate);
}

/* A source's usual delay cancels out between two readings; only a stall leaves doubt. */
static int64_t doubt_of(const struct stat_meter *meter, struct read_window window)
{
    return window.ended - window.begun - meter->fastest_read;
}

static int take_rates(struct stat_meter *meter, const struct meter_context *context)
{
    int64_t span = context->window.ended - meter->span_start.ended;
    int64_t start_doubt = doubt_of(meter, meter->span_start);
    int64_t end_doubt = doubt_of(meter, context->window);
    int64_t doubt = start_doubt > end_doubt ? start_doubt : end_doubt;
    bool long_enough = span > 0 && span >= context->period / 2;
    bool well_timed = doubt <= span / SPAN_PER_DOUBT;
    bool usable = meter->ever_read && long_enough && well_timed;
    bool bad_start = start_doubt > end_doubt && start_doubt > context->period / SPAN_PER_DOUBT;
    /* Otherwise the span runs on to the next reading, and nothing it counted is lost to rates. */
    bool span_ends = usable || !meter->ever_read || context->cut || bad_start;
    double seconds = (double)span / 1e9;
    double longest_seconds = fmax((double)(span + doubt), (double)context->period) / 1e9;

    int result = 0;
    for (size_t i = 0; i < meter->layout->count; i++) {
        struct meter_stat *stat = &meter->stats[i];
        if (!stat_accumulates(meter->layout->stats[i].kind))
            continue;
        if (usable && sample_rate(stat, meter->layout->stats[i].unit, seconds, context->may_lag))
            result = -ENOMEM;
        /* After a short span the previous rate still stands; after a long one it is out of date. */
        if (!usable && (!stat->span_timed || (long_enough && stat->interval_seconds == 0)))
            stat->value.rate = NAN;
        if (!usable && span_ends)
            sample_fragment(stat, seconds, longest_seconds);
        if (span_ends) {
            stat->span_start = stat->value.count;
            stat->span_timed = stat->value.flags & STAT_PRESENT;
        }
    }
    if (span_ends)
        meter->span_start = context->window;
    return result;
}

int stat_meter_read(struct stat_meter *meter, const struct stat_reading *readings,
                    const struct meter_context *context, struct meter_breaks *breaks)
{
    int64_t duration = context->window.ended - context->window.begun;
    if (!meter->ever_read || duration < meter->fastest_read)
        meter->fastest_read = duration;
    *breaks = (struct meter_breaks){0};
    read_values(meter, readings, context, breaks);
    int result = take_rates(meter, context);
    meter->previous = context->window;
    meter->ever_read = meter->read_in_interval = true;
    meter->relaid = false;
    return result;
}

static int take_bins(struct stat_meter *meter, struct stat_set *set)
{
    size_t count = 0;
    for (size_t i = 0; i < meter->layout->count; i++) {
        const struct histogram *rates = &meter->stats[i].rates;
        count += rates->total < rates->length ? (size_t)rates->total : rates->length;
    }
    if (count == 0)
        return 0;
    set->bins = malloc(count * sizeof *set->bins);
    if (!set->bins)
        return -ENOMEM;
    for (size_t i = 0; i < meter->layout->count; i++) {
        struct histogram *rates = &meter->stats[i].rates;
        if (rates->total == 0)
            continue;
        for (uint32_t at = 0; at < rates->length; at++)
            if (rates->counts[at])
                set->bins[set->bin_count++] = (struct stat_rate_bin){(uint32_t)i, rates->first + at,
                                                                     (uint32_t)rates->counts[at]};
        histogram_clear(rates);
    }
    return 0;
}

struct stat_set *stat_meter_take(struct stat_meter *meter)
{
    struct stat_set *set = stat_set_new(meter->layout);
    if (!set || take_bins(meter, set)) {
        stat_set_free(set);
        return NULL;
    }
    for (size_t i = 0; i < meter->layout->count; i++) {
        struct meter_stat *stat = &meter->stats[i];
        set->values[i] = stat->value;
        if (!meter->read_in_interval) {
            set->values[i].flags &= (uint16_t)~STAT_PRESENT;
            set->values[i].rate = NAN;
        }
        stat->value.flags &= STAT_PRESENT | STAT_COUNTED;
        stat->value.idle_samples = 0;
        stat->interval_growth = stat->interval_seconds = 0;
    }
    meter->read_in_interval = false;
    return set;
}

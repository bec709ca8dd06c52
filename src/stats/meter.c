#include "stats/meter.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "stats/combine.h"
#include "stats/meter_internal.h"

struct stat_meter *stat_meter_new(void)
{
    return calloc(1, sizeof(struct stat_meter));
}

void stat_meter_free(struct stat_meter *meter)
{
    if (!meter)
        return;
    meter_drop_stats(meter);
    free(meter);
}

HOT void stat_meter_prefetch(const struct stat_meter *meter)
{
    for (size_t at = 0; meter && at < sizeof *meter + CACHE_LINE; at += CACHE_LINE)
        __builtin_prefetch((const char *)meter + at);
}

HOT void stat_meter_prefetch_readings(const struct stat_meter *meter)
{
    if (!meter || !meter->slots)
        return;
    __builtin_prefetch(meter->slots);
    __builtin_prefetch((const char *)meter->slots + CACHE_LINE);
    __builtin_prefetch(meter->last_readings);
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

static int read_counter(struct stat_meter *meter, size_t index, uint64_t raw,
                        const struct meter_context *context, struct meter_breaks *breaks)
{
    const struct stat_decl *decl = &meter->layout->stats[index];
    struct meter_stat *stat = meter_stat(meter, index);
    bool returned = stat->seen && !(stat->value.flags & STAT_PRESENT);
    const struct widen_context known = {
        .seconds =
            context->is_untimed ? INFINITY : seconds_between(meter->previous, context->window),
        .ceiling = meter_ceiling(decl, context->link_bits_s),
        .restarted = context->restarted || meter->relaid || returned,
        .starts_at_zero = meter->ever_read && !context->was_replaced ? decl->created_on_use
                                                                     : context->starts_at_zero,
    };
    uint64_t last = stat->last_reading;
    bool seen = stat->seen;
    struct widener widener =
        stat->is_in_doubt ? stat->motion->in_doubt : (struct widener){last, .seen = seen};
    struct widen_step step = widen(&widener, decl, raw, &known);
    if (widener.rises_in_doubt && !meter_motion_of(meter, index))
        return -ENOMEM;
    if (widener.rises_in_doubt)
        stat->motion->in_doubt = widener;
    stat->is_in_doubt = widener.rises_in_doubt;
    stat->last_reading = widener.last;
    stat->seen = true;
    stat->value.flags &= (uint16_t)~STAT_FINAL;
    /* It was zero at the previous reading, so its total keeps a rate. */
    step.timed |= !seen && meter->ever_read && known.starts_at_zero;
    step.lower_bound |= (seen && context->may_be_short) || context->was_replaced;
    step.lower_bound |= context->may_be_stale && decl->refresh_ms != STAT_REFRESH_LIVE;
    step.timed &=
        !returned && !context->may_be_reset && !context->was_replaced && !context->is_untimed;
    /* It may have been reset while out of view. */
    step.lower_bound |= returned && step.increment;
    /* Nobody knows on which side of that mark it grew. */
    if ((stat->missed_mark || (stat->marked_in_dip && step.sprang_back)) && step.increment)
        step = (struct widen_step){.lower_bound = true};
    stat->missed_mark = false;
    stat->marked_in_dip = stat->is_in_doubt && (stat->marked_in_dip || context->cut);
    if (step.broke && breaks->count++ == 0)
        *breaks = (struct meter_breaks){.count = 1, .name = decl->name, .from = last, .to = raw};
    /* Each shard is differenced by itself, so that it can wrap by itself. */
    for (int32_t at = (int32_t)index; at != STAT_NONE; at = meter->layout->stats[at].shard_of)
        add_step(meter_stat(meter, (size_t)at), step);
    return 0;
}

static int read_noted_counter(struct stat_meter *meter, const struct reading_note *note,
                              uint64_t raw, const struct meter_context *context,
                              struct meter_breaks *breaks)
{
    struct meter_stat *stat = meter_stat(meter, note->index);
    uint8_t width = meter->layout->stats[note->index].width;
    uint64_t whole = (raw + note->carried) & (UINT64_MAX >> (64 - width));
    if (note->is_new && !(stat->value.flags & STAT_PRESENT))
        stat->seen = stat->is_in_doubt = stat->missed_mark = false;
    /* A driver that is being removed may have let go of its counts already. */
    bool has_fallen = note->is_final && stat->seen && width == 64 && whole < stat->last_reading;
    if (read_counter(meter, note->index, has_fallen ? stat->last_reading : whole, context, breaks))
        return -ENOMEM;
    stat->last_reading = raw;
    stat->value.flags |= note->is_short || has_fallen ? STAT_LOWER_BOUND : 0;
    if (note->is_final) {
        stat->value.flags |= STAT_FINAL;
        stat->seen = stat->is_in_doubt = false;
    }
    return 0;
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

/* Tells baselines of a level that was created since the last reading, not just hidden before. */
static void flag_new_level(struct stat_meter *meter, size_t index,
                           const struct meter_context *context)
{
    struct meter_stat *stat = meter_stat(meter, index);
    bool has_level = stat->value.flags & STAT_PRESENT;
    bool is_new =
        meter->ever_read && !context->was_replaced ? !stat->had_level : context->starts_at_zero;
    if (has_level && is_new && meter->layout->stats[index].created_on_use)
        stat->value.flags |= STAT_CHANGED;
    stat->had_level = has_level;
}

static bool is_uneventful(const struct meter_context *context)
{
    return !(context->cut || context->may_be_stale || context->is_untimed ||
             context->may_be_short || context->may_be_reset || context->was_replaced ||
             context->note_count);
}

/* Even on a busy link most counters do. */
static bool stands_still(const struct meter_stat *stat, const struct stat_decl *decl,
                         struct stat_reading reading)
{
    return reading.present && reading.value == stat->last_reading && stat->seen &&
           !stat->is_in_doubt && (stat->value.flags & STAT_PRESENT) && !decl->clear_on_read &&
           !decl->is_total && decl->shard_of == STAT_NONE;
}

/* Totals are whole only once all their shards are in. */
static void finish_values(struct stat_meter *meter, const struct meter_context *context)
{
    const struct stat_decl *decls = meter->layout->stats;
    for (size_t i = 0; i < meter->layout->count; i = stat_slots_next(meter->slots, i)) {
        struct stat_value *value = &meter_stat(meter, i)->value;
        if (!stat_accumulates(decls[i].kind))
            flag_new_level(meter, i, context);
        if (!(value->flags & STAT_PRESENT))
            meter_stat(meter, i)->span_timed = false;
        else if (decls[i].kind == STAT_GAUGE)
            stat_raise_peak(STAT_GAUGE, &value->peak, &value->flags,
                            (union stat_peak){.level = (int64_t)value->raw});
    }
}

/* Notes are in order of index, so `*next` only moves on. */
static const struct reading_note *take_note(const struct meter_context *context, size_t *next,
                                            size_t index)
{
    bool is_there = *next < context->note_count && context->notes[*next].index == index;
    return is_there ? &context->notes[(*next)++] : NULL;
}

static int read_values(struct stat_meter *meter, const struct stat_reading *readings,
                       const struct meter_context *context, struct meter_breaks *breaks)
{
    const struct stat_decl *decls = meter->layout->stats;
    size_t may_stand = is_uneventful(context) && !meter->relaid ? meter->listed : 0;
    size_t noted = 0;
    for (size_t i = 0; i < meter->layout->count; i = stat_slots_next(meter->slots, i)) {
        if (i < may_stand && stands_still(meter_stat(meter, i), &decls[i], readings[i]))
            continue;
        struct stat_value *value = &meter_stat(meter, i)->value;
        const struct reading_note *note = take_note(context, &noted, i);
        /* One that is out of view now has been replaced like the rest. */
        if (context->was_replaced && meter_stat(meter, i)->seen) {
            meter_stat(meter, i)->seen = meter_stat(meter, i)->is_in_doubt = false;
            value->flags |= STAT_LOWER_BOUND;
        }
        /* Totals come before their shards, which fill them in again. */
        bool answered = i < meter->listed && !decls[i].is_total && readings[i].present;
        bool withheld = answered && (readings[i].value ? readings[i].value == decls[i].no_value
                                                       : decls[i].zero_is_no_value);
        value->flags = (value->flags & (uint16_t)~STAT_WITHHELD) | (withheld ? STAT_WITHHELD : 0);
        if (!answered || withheld) {
            value->flags &= (uint16_t)~STAT_PRESENT;
            /* One that is yet to be created does all its counting after the mark. */
            bool is_yet_to_exist = decls[i].created_on_use && !meter_stat(meter, i)->seen;
            meter_stat(meter, i)->missed_mark =
                !is_yet_to_exist && (meter_stat(meter, i)->missed_mark || context->cut);
            continue;
        }
        if (stat_accumulates(decls[i].kind) &&
            (note ? read_noted_counter(meter, note, readings[i].value, context, breaks)
                  : read_counter(meter, i, readings[i].value, context, breaks)))
            return -ENOMEM;
        value->raw = with_sign(&decls[i], readings[i].value);
        value->flags |= STAT_PRESENT;
        for (int32_t at = decls[i].shard_of; at != STAT_NONE; at = decls[at].shard_of)
            add_to_total(&meter_stat(meter, (size_t)at)->value, decls[i].kind, value->raw);
    }
    finish_values(meter, context);
    return 0;
}

static bool is_same_reading(struct stat_reading a, struct stat_reading b)
{
    return a.value == b.value && a.present == b.present;
}

static bool repeats(const struct stat_meter *meter, const struct stat_reading *readings)
{
    size_t i = 0;
    while (i < meter->listed &&
           is_same_reading(readings[i], meter->last_readings[stat_slot(meter->slots, i)]))
        i++;
    return i == meter->listed;
}

struct sharing {
    const struct stat_slots *slots;
    const struct stat_reading *readings;
};

static bool still_shares(size_t index, const void *context)
{
    const struct sharing *sharing = context;
    return stat_slot_is_shared(sharing->slots, index) &&
           is_same_reading(sharing->readings[index], (struct stat_reading){0, true});
}

/* A counter that reads anything but zero first gets a slot of its own. Returns 0 or -ENOMEM. */
static int remember_readings(struct stat_meter *meter, const struct stat_reading *readings,
                             const struct meter_context *context)
{
    const struct sharing sharing = {meter->slots, readings};
    bool has_leaver = false;
    for (size_t i = 0; meter->slots && i < meter->listed; i++)
        has_leaver |= stat_slot_is_shared(meter->slots, i) && !still_shares(i, &sharing);
    /* Sources that make notes have few counters, so those all get their own. */
    struct stat_slots *slots = NULL;
    if (has_leaver && !context->note_count &&
        stat_slots_new(&slots, meter->listed, still_shares, &sharing))
        return -ENOMEM;
    if ((has_leaver || (meter->slots && context->note_count)) && meter_take_slots(meter, slots))
        return -ENOMEM;
    for (size_t i = 0; i < meter->listed; i = stat_slots_next(meter->slots, i))
        meter->last_readings[stat_slot(meter->slots, i)] = readings[i];
    return 0;
}

HOT int stat_meter_read(struct stat_meter *meter, const struct stat_reading *readings,
                        const struct meter_context *context, struct meter_breaks *breaks)
{
    int64_t duration = context->window.ended - context->window.begun;
    if (!meter->ever_read || duration < meter->fastest_read)
        meter->fastest_read = duration;
    meter->is_fast = context->period < context->interval;
    *breaks = (struct meter_breaks){0};
    int result = 0;
    if (meter->is_resting && is_uneventful(context) && repeats(meter, readings)) {
        meter_tally_rest(meter, context);
    } else {
        if (meter->read_in_interval || meter->earlier_rest_seconds > 0)
            meter_settle_rest(meter);
        meter->may_lag = context->may_lag;
        meter->lag = context->lag;
        meter->period = (double)context->period / 1e9;
        result = remember_readings(meter, readings, context);
        result = result ? result : read_values(meter, readings, context, breaks);
        result = result ? result : meter_take_rates(meter, context);
        meter->is_resting &= is_uneventful(context);
        meter->woke_in_interval = true;
    }
    meter->previous = context->window;
    meter->ever_read = meter->read_in_interval = true;
    meter->relaid = false;
    return result;
}

void stat_meter_hold(struct stat_meter *meter)
{
    meter->read_in_interval = meter->ever_read;
}

bool stat_meter_take_rest(struct stat_meter *meter, uint32_t *idle_samples)
{
    if (!meter->is_resting || !meter->read_in_interval || meter->woke_in_interval)
        return false;
    *idle_samples = meter->rest_samples;
    meter->earlier_rest_seconds += meter->rest_seconds;
    meter->rest_samples = 0;
    meter->rest_seconds = 0;
    return true;
}

void stat_meter_pass(struct stat_meter *meter)
{
    meter->read_in_interval = meter->woke_in_interval = false;
}

int stat_meter_take(struct stat_meter *meter, struct stat_set **set)
{
    if (!*set || (*set)->layout != meter->layout || (*set)->slots != meter->slots) {
        stat_set_free(*set);
        if (!(*set = stat_set_new_with_slots(meter->layout, meter->slots)))
            return -ENOMEM;
    }
    if (meter->read_in_interval)
        meter_settle_rest(meter);
    for (size_t i = 0; i < meter->layout->count; i = stat_slots_next(meter->slots, i)) {
        struct meter_stat *stat = meter_stat(meter, i);
        struct stat_value *value = stat_set_edit(*set, i);
        *value = stat->value;
        if (!meter->read_in_interval) {
            value->flags &= (uint16_t) ~(STAT_PRESENT | STAT_WITHHELD);
            value->rate = NAN;
        }
        stat->value.flags &=
            STAT_PRESENT | STAT_COUNTED | STAT_WITHHELD | STAT_AMBIGUOUS | STAT_FINAL;
        stat->value.idle_samples = 0;
    }
    stat_meter_pass(meter);
    return meter_end_rates(meter, *set);
}

HOT bool stat_meter_is_resting(const struct stat_meter *meter)
{
    return meter->is_resting;
}

HOT uint64_t stat_meter_count(const struct stat_meter *meter, size_t index)
{
    return meter_stat(meter, index)->value.count;
}

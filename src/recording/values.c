#include "recording/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "recording/predict.h"
#include "util/alloc.h"

/* A stat's form says how each part of its value is found. With form 0 nothing changes. */
enum { FORM_GROWS = 1 << 0, FORM_RAW = 1 << 1, RATE_SHIFT = 2, PEAK_SHIFT = 4, SAMPLES_SHIFT = 6 };
enum { WAY_SAME = 0, WAY_GIVEN = 3 };
enum { RATE_MEAN = 1, RATE_PLAIN = 2 };
enum { PEAK_RATE = 1, PEAK_RAW = 2 };
enum { SAMPLES_ONE = 1, SAMPLES_IDLE = 2 };

enum value_scale {
    OF_GROWTH,
    OF_RAW,
    OF_RATE,
    OF_PEAK,
    OF_BIN_COUNT,
    OF_FIRST_BUCKET,
    OF_NEXT_BUCKET,
    OF_SAMPLES,
    OF_IDLE,
    SCALE_COUNT,
};

enum { SIZE_BITS = 16, STEP_SHIFT = 16 };

#define HIGHEST_RATE 1e30

struct value_model {
    uint64_t growth;
    uint64_t packet_size; /* in fixed point, or 0 */
    uint16_t scales[SCALE_COUNT];
    uint8_t form;
};

/* One stat's value while it is written or read. */
struct value_step {
    struct value_model *model;
    const struct stat_value *old;
    uint64_t packets; /* the growth of its packet counter */
    double seconds;
    uint32_t samples; /* of the whole set */
};

struct bin_run {
    const struct stat_rate_bin *first;
    size_t count;
};

struct value_model *value_models_new(const struct stat_layout *layout)
{
    return xcalloc(layout->count, sizeof(struct value_model));
}

bool value_is_rate(double rate)
{
    return isnan(rate) || (rate >= 0 && rate <= HIGHEST_RATE);
}

static uint64_t bits_of(double number)
{
    return (uint64_t)(union stat_peak){.rate = number}.level;
}

static unsigned way_of(unsigned form, unsigned shift)
{
    return form >> shift & WAY_GIVEN;
}

static struct value_step step_at(const struct value_context *context, const struct stat_set *set,
                                 size_t index, uint32_t samples)
{
    static const struct stat_value absent = {.rate = NAN};
    int32_t packets = set->layout->stats[index].packets;
    return (struct value_step){
        .model = &context->models[index],
        .old = context->previous ? stat_set_value(context->previous, index) : &absent,
        .packets = packets >= 0 && (size_t)packets < index ? context->models[packets].growth : 0,
        .seconds = context->seconds,
        .samples = samples,
    };
}

static uint64_t expected_growth(const struct value_step *step)
{
    const struct value_model *model = step->model;
    return step->packets && model->packet_size ? step->packets * model->packet_size >> SIZE_BITS
                                               : model->growth;
}

static void learn_growth(const struct value_step *step, uint64_t growth)
{
    step->model->growth = growth;
    if (step->packets && growth)
        step->model->packet_size = (growth << SIZE_BITS) / step->packets;
}

/* First values are totals, which say nothing of the growth to come. */
static void forget_first_values(const struct value_context *context, size_t count)
{
    if (!context->previous)
        memset(context->models, 0, count * sizeof *context->models);
}

/* The way used last time if it still fits, so that forms seldom change. */
static unsigned choose_way(unsigned last, bool same_fits, bool first_fits, bool second_fits)
{
    const bool fits[] = {same_fits, first_fits, second_fits, false};
    if (fits[last])
        return last;
    if (first_fits || second_fits)
        return first_fits ? 1 : 2;
    return same_fits ? WAY_SAME : WAY_GIVEN;
}

static bool is_unchanged(const struct stat_value *old, const struct stat_value *value)
{
    return old->count == value->count && old->raw == value->raw &&
           bits_of(old->rate) == bits_of(value->rate) && old->peak.level == value->peak.level &&
           old->idle_samples == value->idle_samples;
}

static unsigned choose_form(const struct value_step *step, const struct stat_value *value,
                            struct bin_run bins)
{
    const struct stat_value *old = step->old;
    unsigned last = step->model->form;
    uint64_t growth = value->count - old->count;
    double plain = predict_rate(growth, step->seconds);
    uint64_t rate = bits_of(value->rate);
    uint64_t peak = (uint64_t)value->peak.level;
    bool is_one_sample = plain > 0 ? bins.count == 1 && bins.first->samples == 1 &&
                                         bins.first->bucket == predict_bucket(plain) &&
                                         value->idle_samples == 0
                                   : bins.count == 0 && value->idle_samples == 1;
    unsigned rate_way =
        choose_way(way_of(last, RATE_SHIFT), rate == bits_of(old->rate),
                   rate == bits_of(predict_mean(plain, step->seconds)), rate == bits_of(plain));
    unsigned peak_way = choose_way(way_of(last, PEAK_SHIFT), peak == (uint64_t)old->peak.level,
                                   peak == bits_of(plain), peak == value->raw);
    unsigned samples_way = choose_way(
        way_of(last, SAMPLES_SHIFT), !bins.count && value->idle_samples == old->idle_samples,
        is_one_sample, !bins.count && value->idle_samples == step->samples);
    return (growth || step->model->growth ? FORM_GROWS : 0) |
           (value->raw != old->raw + growth ? FORM_RAW : 0) | rate_way << RATE_SHIFT |
           peak_way << PEAK_SHIFT | samples_way << SAMPLES_SHIFT;
}

static void put_samples(struct bit_writer *out, const struct value_step *step,
                        uint32_t idle_samples, struct bin_run bins, uint32_t usual_bucket)
{
    uint16_t *scales = step->model->scales;
    uint64_t rest = step->samples;
    put_scaled(out, &scales[OF_BIN_COUNT], bins.count);
    for (const struct stat_rate_bin *bin = bins.first; bin < bins.first + bins.count; bin++) {
        if (bin == bins.first)
            put_scaled(out, &scales[OF_FIRST_BUCKET],
                       fold_sign((uint64_t)bin->bucket - usual_bucket));
        else
            put_scaled(out, &scales[OF_NEXT_BUCKET], bin->bucket - bin[-1].bucket);
        put_scaled(out, &scales[OF_SAMPLES], bin->samples);
        rest -= bin->samples;
    }
    put_scaled(out, &scales[OF_IDLE], fold_sign(idle_samples - rest));
}

static void put_value(struct bit_writer *out, const struct value_step *step,
                      const struct stat_value *value, struct bin_run bins)
{
    const struct stat_value *old = step->old;
    uint16_t *scales = step->model->scales;
    unsigned form = step->model->form;
    uint64_t growth = value->count - old->count;
    if (form & FORM_GROWS)
        put_scaled(out, &scales[OF_GROWTH], fold_sign(growth - expected_growth(step)));
    learn_growth(step, growth);
    if (form & FORM_RAW)
        put_scaled(out, &scales[OF_RAW], fold_sign(value->raw - old->raw - growth));
    double plain = predict_rate(growth, step->seconds);
    if (way_of(form, RATE_SHIFT) == WAY_GIVEN)
        put_scaled(out, &scales[OF_RATE], fold_sign(bits_of(value->rate) - bits_of(plain)));
    if (way_of(form, PEAK_SHIFT) == WAY_GIVEN)
        put_scaled(out, &scales[OF_PEAK],
                   fold_sign((uint64_t)value->peak.level - (uint64_t)old->peak.level));
    if (way_of(form, SAMPLES_SHIFT) == WAY_GIVEN)
        put_samples(out, step, value->idle_samples, bins, predict_bucket(plain));
}

static int compare_bins(const void *a, const void *b)
{
    const struct stat_rate_bin *left = a;
    const struct stat_rate_bin *right = b;
    if (left->stat != right->stat)
        return left->stat < right->stat ? -1 : 1;
    return (left->bucket > right->bucket) - (left->bucket < right->bucket);
}

static struct stat_rate_bin *sorted_bins(const struct stat_set *set)
{
    struct stat_rate_bin *bins = xmemdup(set->bins, set->bin_count * sizeof *bins);
    size_t in_order = 1;
    while (in_order < set->bin_count && compare_bins(&bins[in_order - 1], &bins[in_order]) <= 0)
        in_order++;
    if (in_order < set->bin_count)
        qsort(bins, set->bin_count, sizeof *bins, compare_bins);
    return bins;
}

/* Most stats of a set are sampled equally often, so any one tells. */
static uint32_t count_samples(const struct stat_set *set, const struct stat_rate_bin *bins)
{
    uint32_t samples = set->bin_count ? stat_set_value(set, bins->stat)->idle_samples : 0;
    for (size_t i = 0; i < set->bin_count && bins[i].stat == bins->stat; i++)
        samples += bins[i].samples;
    for (size_t i = 0; !samples && i < set->layout->count; i++)
        samples = stat_set_value(set, i)->idle_samples;
    return samples;
}

void values_put(struct buffer *out, struct bit_writer *numbers, const struct value_context *context,
                const struct stat_set *set)
{
    struct stat_rate_bin *all_bins = sorted_bins(set);
    uint32_t samples = count_samples(set, all_bins);
    put_number(out, samples);
    size_t next_bin = 0;
    size_t listed = 0;
    for (size_t i = 0; i < set->layout->count; i++) {
        struct bin_run bins = {all_bins + next_bin, 0};
        for (; next_bin < set->bin_count && all_bins[next_bin].stat == i; next_bin++)
            bins.count++;
        const struct value_step step = step_at(context, set, i, samples);
        const struct stat_value *value = stat_set_value(set, i);
        unsigned form =
            !bins.count && is_unchanged(step.old, value) ? 0 : choose_form(&step, value, bins);
        if (form != step.model->form || value->flags != step.old->flags ||
            value->step_ms != step.old->step_ms) {
            put_number(out, i + 1 - listed);
            put_number(out, form);
            put_number(out, (uint32_t)value->step_ms << STEP_SHIFT | value->flags);
            listed = i + 1;
            step.model->form = (uint8_t)form;
        }
        if (form)
            put_value(numbers, &step, value, bins);
        else
            step.model->growth = 0;
    }
    put_number(out, 0);
    forget_first_values(context, set->layout->count);
    free(all_bins);
}

/* The set that is being read. */
struct filling {
    struct bit_reader *in;
    struct stat_set *set;
    size_t bins_allowed;
};

static void add_bin(struct filling *filling, size_t index, uint64_t bucket, uint64_t samples)
{
    struct stat_set *set = filling->set;
    if (bucket >= RECORDED_BUCKETS || samples > UINT32_MAX ||
        set->bin_count == filling->bins_allowed)
        *filling->in->bytes.failed = true;
    else
        *APPEND(set->bins, set->bin_count, set->bin_capacity) =
            (struct stat_rate_bin){(uint32_t)index, (uint32_t)bucket, (uint32_t)samples};
}

static uint32_t get_samples(struct filling *filling, const struct value_step *step, size_t index,
                            uint64_t bucket)
{
    struct bit_reader *in = filling->in;
    uint16_t *scales = step->model->scales;
    uint64_t rest = step->samples;
    uint64_t count = get_scaled(in, &scales[OF_BIN_COUNT]);
    for (uint64_t i = 0; i < count && !*in->bytes.failed; i++) {
        bucket += i ? get_scaled(in, &scales[OF_NEXT_BUCKET])
                    : unfold_sign(get_scaled(in, &scales[OF_FIRST_BUCKET]));
        uint64_t samples = get_scaled(in, &scales[OF_SAMPLES]);
        add_bin(filling, index, bucket, samples);
        rest -= samples;
    }
    return (uint32_t)(rest + unfold_sign(get_scaled(in, &scales[OF_IDLE])));
}

static void get_rate_and_peak(struct bit_reader *in, const struct value_step *step, double plain,
                              struct stat_value *value)
{
    uint16_t *scales = step->model->scales;
    unsigned way = way_of(step->model->form, RATE_SHIFT);
    if (way == WAY_GIVEN) {
        uint64_t bits = bits_of(plain) + unfold_sign(get_scaled(in, &scales[OF_RATE]));
        memcpy(&value->rate, &bits, sizeof bits);
    } else if (way != WAY_SAME) {
        value->rate = way == RATE_MEAN ? predict_mean(plain, step->seconds) : plain;
    }
    way = way_of(step->model->form, PEAK_SHIFT);
    if (way == WAY_GIVEN)
        value->peak.level =
            (int64_t)((uint64_t)value->peak.level + unfold_sign(get_scaled(in, &scales[OF_PEAK])));
    else if (way != WAY_SAME)
        value->peak.level = (int64_t)(way == PEAK_RATE ? bits_of(plain) : value->raw);
}

static void get_value(struct filling *filling, const struct value_step *step, size_t index)
{
    struct stat_value *value = stat_set_edit(filling->set, index);
    uint16_t *scales = step->model->scales;
    unsigned form = step->model->form;
    uint64_t growth = 0;
    if (form & FORM_GROWS)
        growth = expected_growth(step) + unfold_sign(get_scaled(filling->in, &scales[OF_GROWTH]));
    learn_growth(step, growth);
    value->count += growth;
    value->raw += growth;
    if (form & FORM_RAW)
        value->raw += unfold_sign(get_scaled(filling->in, &scales[OF_RAW]));
    double plain = predict_rate(growth, step->seconds);
    get_rate_and_peak(filling->in, step, plain, value);

    unsigned way = way_of(form, SAMPLES_SHIFT);
    if (way == WAY_GIVEN)
        value->idle_samples = get_samples(filling, step, index, predict_bucket(plain));
    else if (way != WAY_SAME)
        value->idle_samples = way == SAMPLES_IDLE ? step->samples : plain == 0;
    if (way == SAMPLES_ONE && plain > 0)
        add_bin(filling, index, predict_bucket(plain), 1);
}

static bool is_sound(const struct stat_decl *decl, const struct stat_value *value)
{
    return value_is_rate(value->rate) &&
           (!(value->flags & STAT_HAS_PEAK) || !stat_accumulates(decl->kind) ||
            (value_is_rate(value->peak.rate) && !isnan(value->peak.rate)));
}

void values_get(struct cursor *in, struct bit_reader *numbers, const struct value_context *context,
                struct stat_set *set, size_t *bins_allowed)
{
    size_t count = set->layout->count;
    struct filling filling = {numbers, set, *bins_allowed};
    if (context->previous)
        stat_set_embed(set, 0, context->previous);
    uint32_t samples = (uint32_t)get_at_most(in, UINT32_MAX);
    size_t listed = get_at_most(in, count);
    for (size_t i = 0; i < count; i++) {
        struct value_model *model = &context->models[i];
        if (i + 1 == listed) {
            model->form = (uint8_t)get_at_most(in, UINT8_MAX);
            size_t flags = get_at_most(in, UINT32_MAX);
            stat_set_edit(set, i)->flags = (uint16_t)flags;
            stat_set_edit(set, i)->step_ms = (uint16_t)(flags >> STEP_SHIFT);
            listed += get_at_most(in, count - listed);
        } else if (!model->form) {
            continue;
        }
        const struct value_step step = step_at(context, set, i, samples);
        get_value(&filling, &step, i);
        *in->failed |= !is_sound(&set->layout->stats[i], stat_set_value(set, i));
    }
    forget_first_values(context, count);
    *bins_allowed -= set->bin_count;
}

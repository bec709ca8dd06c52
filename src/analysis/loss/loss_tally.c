#include "analysis/loss/loss_tally.h"

#include <math.h>
#include <stdlib.h>

#include "stats/combine.h"
#include "util/alloc.h"
#include "util/clock.h"

struct tally {
    const struct baseline_view *from;
    struct findings *findings;
    uint64_t causes;            /* HOLDS() of each that has counted */
    size_t places[CAUSE_COUNT]; /* of their findings */
};

static struct stat_value larger(struct stat_value a, struct stat_value b)
{
    return b.count > a.count ? b : a;
}

/* The matches are of one rule and source, those of the device first. */
static struct stat_value add_up(const struct loss_match *matches, size_t count)
{
    struct stat_value of_device = stat_absent();
    struct stat_value of_queues = stat_absent();
    for (size_t first = 0, end = 0; first < count; first = end) {
        int32_t queue = matches[first].row.decl->queue;
        struct stat_value value = stat_absent();
        for (; end < count && matches[end].row.decl->queue == queue; end++) {
            const struct row *row = &matches[end].row;
            if (row->decl->shard_of == STAT_NONE)
                value = (matches->rule->may_overlap ? larger : stat_add_counts)(value, row->value);
        }
        if (queue == STAT_NONE)
            of_device = value;
        else
            of_queues = stat_add_counts(of_queues, value);
    }
    return larger(of_device, of_queues);
}

/* What it may have counted between its source's readings and those of the others. */
static double doubt_of(const struct baseline_view *from, const struct row *row)
{
    const struct monitor *monitor = from->monitor;
    int64_t apart = 0;
    for (size_t at = 0; at < row->device_state->track_count; at++) {
        const struct source_track *track = &row->device_state->tracks[at];
        int64_t late = track->window.ended - monitor->time + track_mark(track, from->mark).read_at -
                       monitor->marks[from->mark].time;
        /* A costly source is not read in every interval, so it may be early too. */
        if (track->block->state == STATE_OK && track_mark(track, from->mark).baseline &&
            llabs(late) > apart)
            apart = llabs(late);
    }
    bool is_one_reading = row->device_state->device.origin != ORIGIN_KERNEL;
    double peak = stat_peak_rate(&row->value);
    if (is_one_reading || isnan(peak) || from->mean_rates)
        return 0;
    /* A burst that began between two sources' readings is all of its last rise. */
    return fmax(peak * clock_seconds(apart), row->value.rate * clock_seconds(monitor->interval));
}

static struct finding *finding_of(struct tally *tally, enum loss_cause cause,
                                  const struct device_state *device_state)
{
    struct findings *findings = tally->findings;
    if (!(tally->causes & HOLDS(cause))) {
        tally->causes |= HOLDS(cause);
        tally->places[cause] = findings->count;
        struct finding *added = APPEND(findings->list, findings->count, findings->capacity);
        added->device_state = device_state;
        added->cause = cause;
    }
    return &findings->list[tally->places[cause]];
}

static void add_evidence(struct finding *finding, const struct loss_match *matches, size_t count)
{
    for (size_t i = 0; i < count; i++)
        finding_add_evidence(finding, &matches[i].row);
}

static void apply_rule(struct tally *tally, const struct loss_match *matches, size_t count)
{
    const struct loss_rule *rule = matches->rule;
    const struct device_state *device_state = matches->row.device_state;
    uint64_t held_causes = rule->holds & tally->causes;
    struct finding own = {.amount = add_up(matches, count),
                          .doubt = doubt_of(tally->from, &matches->row)};
    struct stat_value held = stat_absent();
    for (enum loss_cause cause = NO_LOSS; held_causes && cause < CAUSE_COUNT; cause++)
        if (held_causes & HOLDS(cause))
            held = stat_add_counts(held, finding_of(tally, cause, device_state)->amount);
    finding_subtract(&own, held);

    if (own.amount.count == 0) {
        /* A counter with nothing of its own is an echo, and evidence for what it holds. */
        for (enum loss_cause cause = NO_LOSS; !rule->trouble && cause < CAUSE_COUNT; cause++)
            if (held_causes & HOLDS(cause))
                add_evidence(finding_of(tally, cause, device_state), matches, count);
        return;
    }
    struct finding *finding = finding_of(tally, rule->cause, device_state);
    add_evidence(finding, matches, count);
    if (own.amount.count > finding->amount.count) {
        finding->amount = own.amount;
        finding->doubt = own.doubt;
        finding->scope = matches->row.track->block->scope;
    }
}

static int compare_causes(const void *a, const void *b)
{
    return (int)((const struct finding *)a)->cause - (int)((const struct finding *)b)->cause;
}

void loss_tally(struct findings *findings, const struct baseline_view *from,
                const struct loss_matches *matches)
{
    struct tally tally = {.from = from, .findings = findings};
    size_t before = findings->count;
    for (size_t first = 0, end = 0; first < matches->count; first = end) {
        const struct loss_match *match = &matches->list[first];
        while (end < matches->count && matches->list[end].rule == match->rule &&
               matches->list[end].row.track == match->row.track)
            end++;
        apply_rule(&tally, match, end - first);
    }
    if (findings->count > before + 1)
        qsort(findings->list + before, findings->count - before, sizeof *findings->list,
              compare_causes);
}

#include "analysis/loss_tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/loss_rules.h"
#include "stats/combine.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

struct match {
    const struct loss_rule *rule;
    struct row row;
};

struct tally {
    const struct viewpoint *from;
    const struct subject *subject;
    const char *driver;
    struct match *matches; /* the counters that have moved */
    size_t count, capacity;
    struct finding *by_cause;
};

static const char *driver_of(const struct subject *subject)
{
    const struct track *track = subject_track(subject, "ethtool");
    const char *driver = subject_driver(subject);
    for (const struct driver_sign *sign = driver_signs; !driver[0] && sign->name; sign++)
        if (track && track->block->set &&
            stat_layout_find_name(track->block->set->layout, sign->name) != STAT_NONE)
            driver = sign->driver;
    return driver;
}

/* Every link lists every counter, so there it is the first count that tells. */
static bool is_in_use(const struct viewpoint *from, const struct row *row, const char *name)
{
    const char *source = row->track->block->source;
    struct row other = row_named(from, row->subject, source, name);
    return other.decl && (other.value.raw || strcmp(source, "link") != 0);
}

static bool has_labels(const struct loss_rule *rule, const struct stat_decl *decl)
{
    enum stat_dir dir = decl->dir ? decl->dir : STAT_RX;
    return !rule->trouble || (decl->trouble == rule->trouble && decl->unit == STAT_UNIT_PACKETS &&
                              dir == loss_causes[rule->cause].dir);
}

static const struct loss_rule *rule_for(const struct viewpoint *from, const struct row *row,
                                        const char *driver)
{
    const struct stat_decl *decl = row->decl;
    if (decl->kind != STAT_COUNTER || decl->unit == STAT_UNIT_BYTES)
        return NULL;
    for (const struct loss_rule *rule = loss_rules; rule < loss_rules + loss_rule_count; rule++)
        if (has_labels(rule, decl) && text_matches(rule->sources, row->track->block->source) &&
            text_matches(rule->drivers, driver) && text_matches(rule->names, decl->name) &&
            (!rule->instances ||
             (decl->instance && text_matches(rule->instances, decl->instance))) &&
            !(rule->unless && is_in_use(from, row, rule->unless)))
            return rule;
    return NULL;
}

enum loss_cause loss_cause_of(const struct viewpoint *from, const struct row *row)
{
    const struct loss_rule *rule = rule_for(from, row, driver_of(row->subject));
    return rule ? rule->cause : NO_LOSS;
}

unsigned loss_stages_seen(const struct viewpoint *from, const struct subject *subject,
                          enum stat_dir dir)
{
    const char *driver = driver_of(subject);
    unsigned stages = 0;
    for (size_t at = 0; at < subject->track_count; at++) {
        for (size_t i = 0; i < track_stat_count(&subject->tracks[at]); i++) {
            const struct stat_decl *decl = track_decl(&subject->tracks[at], i);
            if (!decl->trouble || decl->queue > 0 || decl->cpu != STAT_NONE)
                continue;
            struct row row = row_at(from, subject, &subject->tracks[at], i);
            const struct loss_rule *rule =
                row.value.flags & STAT_PRESENT ? rule_for(from, &row, driver) : NULL;
            const struct cause *cause = rule && rule->cause ? &loss_causes[rule->cause] : NULL;
            if (cause && cause->dir == dir && cause->intent != ONLY_A_WARNING)
                stages |= 1U << cause->stage;
        }
    }
    return stages;
}

static void match_counters(struct tally *tally)
{
    const struct subject *subject = tally->subject;
    for (size_t at = 0; at < subject->track_count; at++) {
        for (size_t i = 0; i < track_stat_count(&subject->tracks[at]); i++) {
            struct row row = row_at(tally->from, subject, &subject->tracks[at], i);
            if (row_is_idle(&row))
                continue;
            if (!tally->driver)
                tally->driver = driver_of(subject);
            const struct loss_rule *rule = rule_for(tally->from, &row, tally->driver);
            if (rule && rule->cause)
                *APPEND(tally->matches, tally->count, tally->capacity) = (struct match){rule, row};
        }
    }
}

/* Rules that hold nothing come first, so that the others can take those off. */
static int compare_matches(const void *a, const void *b)
{
    const struct match *left = a;
    const struct match *right = b;
    if (!left->rule->holds != !right->rule->holds)
        return left->rule->holds ? 1 : -1;
    if (left->rule != right->rule)
        return left->rule < right->rule ? -1 : 1;
    if (left->row.track != right->row.track)
        return left->row.track < right->row.track ? -1 : 1;
    if (left->row.decl->queue != right->row.decl->queue)
        return left->row.decl->queue < right->row.decl->queue ? -1 : 1;
    return left->row.index < right->row.index ? -1 : 1;
}

static struct stat_value larger(struct stat_value a, struct stat_value b)
{
    return b.count > a.count ? b : a;
}

/* The matches are of one rule and source, those of the device first. */
static struct stat_value add_up(const struct match *matches, size_t count)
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
static double doubt_of(const struct viewpoint *from, const struct row *row)
{
    const struct monitor *monitor = from->monitor;
    int64_t apart = 0;
    for (size_t at = 0; at < row->subject->track_count; at++) {
        const struct track *track = &row->subject->tracks[at];
        int64_t late = track->window.ended - monitor->time + track->marked_at[from->mark] -
                       monitor->marks[from->mark].time;
        if (track->block->state == STATE_OK && late > apart)
            apart = late;
    }
    bool is_one_reading = row->subject->device.origin != ORIGIN_KERNEL;
    double peak = stat_peak_rate(&row->value);
    if (is_one_reading || isnan(peak) || from->mean_rates)
        return 0;
    /* A burst that began between two sources' readings is all of its last rise. */
    return fmax(peak * clock_seconds(apart), row->value.rate * clock_seconds(monitor->interval));
}

static void apply_rule(struct tally *tally, const struct match *matches, size_t count)
{
    const struct loss_rule *rule = matches->rule;
    struct finding own = {.amount = add_up(matches, count),
                          .doubt = doubt_of(tally->from, &matches->row)};
    struct stat_value held = stat_absent();
    for (enum loss_cause cause = NO_LOSS; cause < CAUSE_COUNT; cause++)
        if (rule->holds & HOLDS(cause))
            held = stat_add_counts(held, tally->by_cause[cause].amount);
    finding_subtract(&own, held);

    /* A counter with nothing of its own is an echo, and evidence for what it holds. */
    for (enum loss_cause cause = NO_LOSS; cause < CAUSE_COUNT; cause++) {
        struct finding *finding = &tally->by_cause[cause];
        bool is_echoed = (rule->holds & HOLDS(cause)) && finding->amount.count && !rule->trouble;
        for (size_t i = 0; i < count && (own.amount.count ? cause == rule->cause : is_echoed); i++)
            finding_add_evidence(finding, &matches[i].row);
    }
    struct finding *finding = &tally->by_cause[rule->cause];
    if (own.amount.count > finding->amount.count) {
        finding->amount = own.amount;
        finding->doubt = own.doubt;
        finding->scope = matches->row.track->block->scope;
    }
}

void loss_tally(struct findings *findings, const struct viewpoint *from,
                const struct subject *subject)
{
    struct tally tally = {.from = from, .subject = subject};
    match_counters(&tally);
    if (tally.count == 0)
        return;
    qsort(tally.matches, tally.count, sizeof *tally.matches, compare_matches);
    tally.by_cause = xcalloc(CAUSE_COUNT, sizeof *tally.by_cause);
    for (enum loss_cause cause = NO_LOSS; cause < CAUSE_COUNT; cause++)
        tally.by_cause[cause] =
            (struct finding){.subject = subject, .cause = cause, .amount = stat_absent()};
    for (size_t first = 0, end = 0; first < tally.count; first = end) {
        const struct match *match = &tally.matches[first];
        while (end < tally.count && tally.matches[end].rule == match->rule &&
               tally.matches[end].row.track == match->row.track)
            end++;
        apply_rule(&tally, match, end - first);
    }
    for (enum loss_cause cause = NO_LOSS; cause < CAUSE_COUNT; cause++)
        if (tally.by_cause[cause].amount.count)
            *APPEND(findings->list, findings->count, findings->capacity) = tally.by_cause[cause];
    free(tally.by_cause);
    free(tally.matches);
}

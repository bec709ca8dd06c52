#include "analysis/loss/rules/match.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* Matching a name is slow, and what it gives holds for as long as these four stay the same. */
struct track_rules {
    struct stat_layout *layout;
    const char *source;
    char driver[DEVICE_WORD_SIZE], kind[DEVICE_WORD_SIZE];
    uint16_t *usable; /* the rules for this source and driver, then loss_rule_count */
    /* By stat: 0 if not looked up yet, else 1 more than the place of the first rule that fits. */
    uint16_t *first_fits;
};

static const char *driver_of(const struct device_state *device_state)
{
    const struct source_track *track = device_state_role_track(device_state, SOURCE_ROLE_DRIVER);
    const char *driver = device_state_driver(device_state);
    for (const struct driver_sign *sign = driver_signs; !driver[0] && sign->name; sign++)
        if (track && track->block->set &&
            stat_layout_find_name(track->block->set->layout, sign->name) != STAT_NONE)
            driver = sign->driver;
    return driver;
}

/* Every link lists every counter, so there it is the first count that tells. */
static bool is_in_use(const struct baseline_view *from, const struct row *row, const char *name)
{
    const char *source = row->track->block->source;
    struct row other = row_named(from, row->device_state, source, name);
    return other.decl && (other.value.raw || row->track->traits->role != SOURCE_ROLE_LINK);
}

static bool has_labels(const struct loss_rule *rule, const struct stat_decl *decl)
{
    enum stat_dir dir = decl->dir ? decl->dir : STAT_RX;
    if (rule->dir && rule->dir != decl->dir)
        return false;
    return !rule->trouble || (decl->trouble == rule->trouble && decl->unit == STAT_UNIT_PACKETS &&
                              dir == loss_causes[rule_cause(rule)].dir);
}

static bool is_for(const struct loss_rule *rule, const char *source, const char *driver,
                   const char *kind)
{
    return text_matches(rule->sources, source) &&
           (text_matches(rule->drivers, driver) || text_matches(rule->drivers, kind));
}

static bool fits(const struct loss_rule *rule, const struct stat_decl *decl)
{
    return decl->kind == STAT_COUNTER && decl->unit != STAT_UNIT_BYTES && has_labels(rule, decl) &&
           text_matches(rule->names, decl->name) &&
           (!rule->instances || (decl->instance && text_matches(rule->instances, decl->instance)));
}

static const struct loss_rule *rule_from(size_t first, const struct baseline_view *from,
                                         const struct row *row, const char *driver)
{
    for (const struct loss_rule *rule = loss_rules + first; rule < loss_rules + loss_rule_count;
         rule++)
        if (is_for(rule, row->track->block->source, driver, row->device_state->device->kind) &&
            fits(rule, row->decl) && !(rule->unless && is_in_use(from, row, rule->unless)))
            return rule;
    return NULL;
}

enum loss_cause loss_cause_of(const struct baseline_view *from, const struct row *row)
{
    const struct loss_rule *rule = rule_from(0, from, row, driver_of(row->device_state));
    return rule ? rule_cause(rule) : NO_LOSS;
}

bool loss_source_has_rules(const char *source)
{
    for (size_t i = 0; i < loss_rule_count; i++)
        if (text_matches(loss_rules[i].sources, source))
            return true;
    return false;
}

static void forget_rules(struct track_rules *rules)
{
    stat_layout_unref(rules->layout);
    free(rules->usable);
    free(rules->first_fits);
}

static struct track_rules *rules_of(struct loss_matches *matches, size_t at,
                                    const struct device_state *device_state)
{
    const struct source_block *block = device_state->tracks[at].block;
    const char *driver = driver_of(device_state);
    const char *kind = device_state->device->kind;
    while (matches->track_count <= at)
        (void)APPEND(matches->tracks, matches->track_count, matches->track_capacity);
    struct track_rules *rules = &matches->tracks[at];
    if (rules->layout == block->set->layout && rules->source == block->source &&
        strcmp(rules->driver, driver) == 0 && strcmp(rules->kind, kind) == 0)
        return rules;
    forget_rules(rules);
    rules->layout = stat_layout_ref(block->set->layout);
    rules->source = block->source;
    text_copy(rules->driver, sizeof rules->driver, driver);
    text_copy(rules->kind, sizeof rules->kind, kind);
    rules->first_fits = xcalloc(rules->layout->count, sizeof *rules->first_fits);
    uint16_t *usable = xcalloc(loss_rule_count + 1, sizeof *usable);
    size_t count = 0;
    for (size_t i = 0; i <= loss_rule_count; i++)
        if (i == loss_rule_count || is_for(&loss_rules[i], block->source, driver, kind))
            usable[count++] = (uint16_t)i;
    rules->usable = xmemdup(usable, count * sizeof *usable);
    free(usable);
    return rules;
}

static const struct loss_rule *cached_rule(struct track_rules *rules,
                                           const struct baseline_view *from, const struct row *row)
{
    if (rules->first_fits[row->index] == 0) {
        const uint16_t *usable = rules->usable;
        while (*usable < loss_rule_count && !fits(&loss_rules[*usable], row->decl))
            usable++;
        rules->first_fits[row->index] = (uint16_t)(*usable + 1);
    }
    size_t first = rules->first_fits[row->index] - 1U;
    if (first < loss_rule_count && !loss_rules[first].unless)
        return &loss_rules[first];
    return rule_from(first, from, row, rules->driver);
}

unsigned loss_stages_seen(struct loss_matches *learnt, const struct baseline_view *from,
                          const struct device_state *device_state, enum stat_dir dir)
{
    unsigned stages = 0;
    for (size_t at = 0; at < device_state->track_count; at++) {
        const struct source_track *track = &device_state->tracks[at];
        struct track_rules *rules = NULL;
        for (size_t i = 0, count = track_stat_count(track); i < count; i++) {
            const struct stat_decl *decl = track_decl(track, i);
            if (!decl->trouble || decl->queue > 0 || decl->cpu != STAT_NONE)
                continue;
            if (!rules)
                rules = rules_of(learnt, at, device_state);
            struct row row = row_at(from, device_state, track, i);
            const struct loss_rule *rule =
                row.value.flags & STAT_PRESENT ? cached_rule(rules, from, &row) : NULL;
            const struct cause *cause = rule && rule->tally ? &loss_causes[rule_cause(rule)] : NULL;
            if (cause && cause->dir == dir && cause->intent != ONLY_A_WARNING)
                stages |= 1U << cause->stage;
        }
    }
    return stages;
}

static int compare_matches(const void *a, const void *b)
{
    const struct loss_match *left = a;
    const struct loss_match *right = b;
    if (left->rule->tally != right->rule->tally)
        return left->rule->tally < right->rule->tally ? -1 : 1;
    if (left->rule != right->rule)
        return left->rule < right->rule ? -1 : 1;
    if (left->row.track != right->row.track)
        return left->row.track < right->row.track ? -1 : 1;
    if (left->row.decl->queue != right->row.decl->queue)
        return left->row.decl->queue < right->row.decl->queue ? -1 : 1;
    return left->row.index < right->row.index ? -1 : 1;
}

void loss_matches_find(struct loss_matches *matches, const struct baseline_view *from,
                       const struct device_state *device_state)
{
    matches->count = 0;
    for (size_t at = 0; at < device_state->track_count; at++) {
        const struct source_track *track = &device_state->tracks[at];
        struct track_rules *rules = NULL;
        const struct stat_baseline *baseline = track_mark(track, from->mark).baseline;
        const struct stat_slots *slots = baseline ? stat_baseline_slots(baseline) : NULL;
        bool shared_is_idle = false;
        for (size_t i = 0, count = track_stat_count(track); i < count; i++) {
            bool is_shared = stat_slot_is_shared(slots, i);
            if ((is_shared && shared_is_idle) || (rules && rules->first_fits[i] > loss_rule_count))
                continue;
            struct row row = row_at(from, device_state, track, i);
            if (row_is_idle(&row) && !row_is_lower_bound(&row)) {
                shared_is_idle |= is_shared;
                continue;
            }
            if (!rules)
                rules = rules_of(matches, at, device_state);
            const struct loss_rule *rule = cached_rule(rules, from, &row);
            if (rule && rule->tally)
                *APPEND(matches->list, matches->count, matches->capacity) =
                    (struct loss_match){rule, row};
        }
    }
    if (matches->count > 1)
        qsort(matches->list, matches->count, sizeof *matches->list, compare_matches);
}

void loss_matches_free(struct loss_matches *matches)
{
    for (size_t i = 0; i < matches->track_count; i++)
        forget_rules(&matches->tracks[i]);
    free(matches->tracks);
    free(matches->list);
    *matches = (struct loss_matches){0};
}

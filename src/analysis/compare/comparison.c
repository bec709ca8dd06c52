#include "analysis/compare/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/episodes/parameters.h"
#include "analysis/loss/shares.h"
#include "query/rows.h"
#include "util/alloc.h"

/* Figures nearer to each other than this are the same. */
#define LEAST_CHANGE 0.05

static void add_row(struct compared_rows *rows, enum side side, const char *const *keys,
                    struct compared_figures figures)
{
    struct compared_row *row = APPEND(rows->list, rows->count, rows->capacity);
    for (size_t i = 0; i < ROW_KEYS; i++)
        row->keys[i] = xstrdup(keys[i] ? keys[i] : "");
    row->sides[side] = figures;
    row->sides[side].is_known = true;
}

static void free_row(struct compared_row *row)
{
    for (size_t i = 0; i < ROW_KEYS; i++)
        free(row->keys[i]);
    free(row->sides[BEFORE].value);
    free(row->sides[AFTER].value);
}

static int compare_keys(const void *a, const void *b)
{
    int order = 0;
    for (size_t i = 0; !order && i < ROW_KEYS; i++)
        order = strverscmp(((const struct compared_row *)a)->keys[i],
                           ((const struct compared_row *)b)->keys[i]);
    return order;
}

/* `runs` of a setting is the number of its run, so that the latest value stands. */
static void add_figures(struct compared_figures *sum, struct compared_figures *part)
{
    if (!part->is_known)
        return;
    if (!sum->is_known || (part->value && part->runs > sum->runs)) {
        free(sum->value);
        *sum = *part;
        part->value = NULL;
    } else if (!part->value) {
        sum->is_lower_bound |= part->is_lower_bound;
        sum->runs += part->runs;
        sum->count += part->count;
        sum->offered += part->offered;
        sum->peak = fmax(sum->peak, part->peak);
    }
}

static void join_rows(struct compared_rows *rows)
{
    if (rows->count > 1)
        qsort(rows->list, rows->count, sizeof *rows->list, compare_keys);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        struct compared_row *row = &rows->list[i];
        if (!kept || compare_keys(&rows->list[kept - 1], row) != 0) {
            rows->list[kept++] = *row;
            continue;
        }
        for (enum side side = BEFORE; side < SIDES; side++)
            add_figures(&rows->list[kept - 1].sides[side], &row->sides[side]);
        free_row(row);
    }
    rows->count = kept;
}

static void add_losses(struct compared_rows *all, enum side side, const struct findings *findings)
{
    static const char *const intents[] = {"harmful", "unclear", "intended"};
    struct compared_rows rows = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        const struct cause *cause = cause_of(finding);
        if (cause->intent == ONLY_A_WARNING)
            continue;
        add_row(&rows, side,
                (const char *[ROW_KEYS]){device_state_place(finding->device_state),
                                         cause_reason(cause), loss_stage_name(cause->stage),
                                         stat_dir_name(cause->dir), intents[cause->intent]},
                (struct compared_figures){
                    .is_lower_bound = finding->amount.flags & STAT_LOWER_BOUND,
                    .runs = 1,
                    .count = finding->amount.count,
                    .offered = (double)finding->amount.count / finding->share,
                });
    }
    /* Findings of one reason and place are shares of the same packets. */
    join_rows(&rows);
    for (size_t i = 0; i < rows.count; i++) {
        struct compared_figures *figures = &rows.list[i].sides[side];
        figures->offered /= figures->runs;
        figures->runs = 1;
        *APPEND(all->list, all->count, all->capacity) = rows.list[i];
    }
    free(rows.list);
}

static void add_verdict(struct comparison *comparison, enum side side,
                        const struct baseline_view *from)
{
    struct compared_recording *recording = &comparison->recordings[side];
    struct verdict verdict = verdict_find(from, NULL);
    recording->runs++;
    recording->elapsed += monitor_elapsed(from->monitor, from->mark);
    recording->state = verdict.state > recording->state ? verdict.state : recording->state;
    recording->unclear += verdict.unclear;
    recording->elsewhere += verdict.elsewhere;
    recording->gaps += verdict.gaps.count;
    recording->unwatched |= verdict.unwatched;
    for (size_t i = 0; i < from->monitor->events.count; i++)
        recording->gaps += from->monitor->events.events[i].type == EVENT_REPLAY;
    add_figures(&recording->harmful, &(struct compared_figures){
                                         .is_known = true,
                                         .runs = 1,
                                         .count = verdict.harmful,
                                         .offered = shares_offered(&verdict.findings, from, NULL)});
    add_losses(&comparison->rows[COMPARED_LOSSES], side, &verdict.findings);
    verdict_free(&verdict);
}

static void add_stats(struct compared_rows *all, enum side side, const struct baseline_view *from,
                      const struct filter *filter)
{
    struct rows rows = {0};
    struct buffer label = {0};
    rows_select(&rows, from, &(struct row_query){.filter = filter, .with_removed = true});
    for (size_t i = 0; i < rows.count; i++) {
        const struct row *row = &rows.list[i];
        if (!stat_accumulates(row->decl->kind) || !(row->value.flags & STAT_COUNTED))
            continue;
        buffer_clear(&label);
        row_append_label(&label, row);
        add_row(all, side,
                (const char *[ROW_KEYS]){device_state_place(row->device_state), buffer_text(&label),
                                         row->track->block->source, stat_dir_name(row->decl->dir),
                                         stat_trouble_name(row->decl->trouble)},
                (struct compared_figures){.is_lower_bound = row_is_lower_bound(row),
                                          .count = row->value.count,
                                          .offered = NAN,
                                          .peak = stat_peak_rate(&row->value)});
        /* The host's own counters move whatever the network does. */
        all->list[all->count - 1].weight = row->track->block->scope == SCOPE_HOST ? 0.1 : 1;
    }
    buffer_free(&label);
    rows_free(&rows);
}

static void add_setting(struct comparison *comparison, enum side side, const char *device,
                        const char *name, const char *value)
{
    add_row(&comparison->rows[COMPARED_SETTINGS], side, (const char *[ROW_KEYS]){device, name},
            (struct compared_figures){.runs = comparison->recordings[side].runs,
                                      .value = xstrdup(value)});
}

void comparison_add_run(struct comparison *comparison, enum side side,
                        const struct baseline_view *from, const struct filter *filter,
                        const char *kernel)
{
    add_verdict(comparison, side, from);
    add_stats(&comparison->rows[COMPARED_STATS], side, from, filter);
    struct parameters parameters = {0};
    for (size_t i = 0; i < from->monitor->device_state_count; i++) {
        const struct device_state *device = &from->monitor->device_states[i];
        const char *name = device_state_place(device);
        parameters_find(&parameters, device);
        for (size_t at = 0; at < parameters.count; at++)
            add_setting(comparison, side, name, parameters.list[at].name,
                        parameters.list[at].value);
        if (name)
            add_row(&comparison->rows[COMPARED_DEVICES], side, (const char *[ROW_KEYS]){name},
                    (struct compared_figures){.value = xstrdup(device->netns)});
    }
    free(parameters.list);
    if (kernel[0])
        add_setting(comparison, side, NULL, "kernel", kernel);
    /* The sides stay apart until their devices have been paired. */
    for (enum compared kind = 0; side == BEFORE && kind < COMPARED_KINDS; kind++)
        join_rows(&comparison->rows[kind]);
}

static bool has_device(const struct comparison *comparison, enum side side, const char *name,
                       size_t length)
{
    const struct compared_rows *devices = &comparison->rows[COMPARED_DEVICES];
    for (size_t i = 0; i < devices->count; i++) {
        const char *known = devices->list[i].keys[BY_DEVICE];
        if (devices->list[i].sides[side].is_known && strlen(known) == length &&
            memcmp(known, name, length) == 0)
            return true;
    }
    return false;
}

static const struct device_pair *pair_with(const struct comparison *comparison, enum side side,
                                           const char *name)
{
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (strcmp(comparison->pairs[i].names[side], name) == 0)
            return &comparison->pairs[i];
    return NULL;
}

int comparison_pair(struct comparison *comparison, const char *text, struct error *error)
{
    /* A name may hold the sign itself. */
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '=')) {
        if (!has_device(comparison, BEFORE, text, (size_t)(sign - text)) ||
            !has_device(comparison, AFTER, sign + 1, strlen(sign + 1)))
            continue;
        struct device_pair pair = {
            {must_have(strndup(text, (size_t)(sign - text))), xstrdup(sign + 1)}};
        bool is_taken = pair_with(comparison, BEFORE, pair.names[BEFORE]) ||
                        pair_with(comparison, AFTER, pair.names[AFTER]);
        *APPEND(comparison->pairs, comparison->pair_count, comparison->pair_capacity) = pair;
        return is_taken ? FAIL(error, "--pair %.256s: one of them is paired already", text) : 0;
    }
    return FAIL(error, "--pair %.128s: give a device of %.256s, then =, then a device of %.256s",
                text, comparison->recordings[BEFORE].path, comparison->recordings[AFTER].path);
}

static void pair_lone_devices(struct comparison *comparison)
{
    const struct compared_rows *devices = &comparison->rows[COMPARED_DEVICES];
    const char *names[SIDES] = {0};
    for (size_t i = 0; i < devices->count; i++) {
        enum side side = devices->list[i].sides[BEFORE].is_known ? BEFORE : AFTER;
        if (names[side] && strcmp(names[side], devices->list[i].keys[BY_DEVICE]) != 0)
            return;
        names[side] = devices->list[i].keys[BY_DEVICE];
    }
    if (names[BEFORE] && names[AFTER] && strcmp(names[BEFORE], names[AFTER]) != 0)
        *APPEND(comparison->pairs, comparison->pair_count, comparison->pair_capacity) =
            (struct device_pair){{xstrdup(names[BEFORE]), xstrdup(names[AFTER])}};
}

static void rename_device(const struct comparison *comparison, struct compared_row *row)
{
    char **name = &row->keys[BY_DEVICE];
    const struct device_pair *pair = pair_with(comparison, BEFORE, *name);
    if (!row->sides[BEFORE].is_known || (!pair && !pair_with(comparison, AFTER, *name)))
        return;
    struct buffer renamed = {0};
    buffer_printf(&renamed, "%s%s", pair ? pair->names[AFTER] : *name, pair ? "" : " (before)");
    free(*name);
    *name = renamed.data;
}

static void set_rate_and_share(struct compared_figures *figures,
                               const struct compared_recording *recording)
{
    double count = (double)figures->count;
    figures->rate = figures->is_known && recording->elapsed > 0 ? count / recording->elapsed : NAN;
    /* What a run with no such loss was offered is not known. */
    figures->share = !figures->is_known                 ? NAN
                     : !figures->count                  ? 0
                     : figures->runs == recording->runs ? count / figures->offered
                                                        : NAN;
}

/* From 0 for equal figures to 1 where one of them is 0. */
static double distance(double a, double b)
{
    return a + b > 0 ? fabs(a - b) / (a + b) : 0;
}

static bool weigh_loss(const struct comparison *comparison, struct compared_row *row)
{
    const char *device = row->keys[BY_DEVICE];
    for (enum side side = BEFORE; side < SIDES; side++) {
        row->sides[side].is_known |=
            !device[0] || has_device(comparison, side, device, strlen(device));
        set_rate_and_share(&row->sides[side], &comparison->recordings[side]);
    }
    double moved = fabs(fmax(row->sides[AFTER].rate, 0) - fmax(row->sides[BEFORE].rate, 0));
    const char *intent = row->keys[BY_KIND];
    row->weight = (strcmp(intent, "harmful") == 0   ? 200
                   : strcmp(intent, "unclear") == 0 ? 100
                                                    : 0) +
                  log1p(moved);
    return true;
}

/* A change among a few counts may be chance, so size counts too. */
static bool weigh_stat(const struct comparison *comparison, struct compared_row *row)
{
    struct compared_figures *sides = row->sides;
    for (enum side side = BEFORE; side < SIDES; side++)
        set_rate_and_share(&sides[side], &comparison->recordings[side]);
    double apart = distance(sides[BEFORE].rate, sides[AFTER].rate);
    row->weight *= apart * fmin(log1p((double)sides[BEFORE].count + (double)sides[AFTER].count), 7);
    row->weight *= row->keys[BY_KIND][0] ? 10 : 1;
    return sides[BEFORE].count || sides[AFTER].count;
}

static bool weigh_setting(const struct comparison *comparison, struct compared_row *row)
{
    (void)comparison;
    row->weight = row->keys[BY_DEVICE][0] != 0;
    return row->sides[BEFORE].value && row->sides[AFTER].value &&
           strcmp(row->sides[BEFORE].value, row->sides[AFTER].value) != 0;
}

static int compare_weights(const void *a, const void *b)
{
    double left = ((const struct compared_row *)a)->weight;
    double right = ((const struct compared_row *)b)->weight;
    return left != right ? (left < right) - (left > right) : compare_keys(a, b);
}

void comparison_finish(struct comparison *comparison)
{
    static bool (*const weigh[])(const struct comparison *,
                                 struct compared_row *) = {weigh_loss, weigh_stat, weigh_setting};
    if (!comparison->pair_count)
        pair_lone_devices(comparison);
    for (enum compared kind = 0; kind < COMPARED_KINDS; kind++) {
        for (size_t i = 0; i < comparison->rows[kind].count; i++)
            rename_device(comparison, &comparison->rows[kind].list[i]);
        join_rows(&comparison->rows[kind]);
    }
    for (enum side side = BEFORE; side < SIDES; side++) {
        struct compared_recording *recording = &comparison->recordings[side];
        set_rate_and_share(&recording->harmful, recording);
        recording->gaps += recording->elapsed == 0;
        if (recording->gaps && recording->state == VERDICT_CLEAN)
            recording->state = VERDICT_UNSURE;
    }
    for (enum compared kind = 0; kind < COUNT_OF(weigh); kind++) {
        struct compared_rows *rows = &comparison->rows[kind];
        size_t kept = 0;
        for (size_t i = 0; i < rows->count; i++) {
            if (weigh[kind](comparison, &rows->list[i]))
                rows->list[kept++] = rows->list[i];
            else
                free_row(&rows->list[i]);
        }
        rows->count = kept;
        if (kept > 1)
            qsort(rows->list, kept, sizeof *rows->list, compare_weights);
    }
}

struct compared_place comparison_place(const struct comparison *comparison,
                                       const struct compared_row *row)
{
    const struct compared_rows *devices = &comparison->rows[COMPARED_DEVICES];
    const char *label = row->keys[BY_DEVICE];
    char nothing[] = "";
    const struct compared_row wanted = {
        .keys = {row->keys[BY_DEVICE], nothing, nothing, nothing, nothing}};
    const struct compared_row *device =
        devices->count
            ? bsearch(&wanted, devices->list, devices->count, sizeof wanted, compare_keys)
            : NULL;
    const char *netns = device ? device->sides[device->sides[AFTER].is_known].value : "";
    size_t length = strlen(netns);
    if (!length || strncmp(label, netns, length) != 0)
        return (struct compared_place){NULL, label[0] ? label : NULL};
    return (struct compared_place){netns, label[length] == '/' ? label + length + 1 : NULL};
}

void comparison_free(struct comparison *comparison)
{
    for (enum compared kind = 0; kind < COMPARED_KINDS; kind++) {
        for (size_t i = 0; i < comparison->rows[kind].count; i++)
            free_row(&comparison->rows[kind].list[i]);
        free(comparison->rows[kind].list);
    }
    for (size_t i = 0; i < comparison->pair_count; i++) {
        free(comparison->pairs[i].names[BEFORE]);
        free(comparison->pairs[i].names[AFTER]);
    }
    free(comparison->pairs);
}

enum change change_between(const struct compared_figures *before,
                           const struct compared_figures *after)
{
    bool has_shares = isfinite(before->share) && isfinite(after->share);
    double was = has_shares ? before->share : before->rate;
    double is = has_shares ? after->share : after->rate;
    if (isnan(was) || isnan(is))
        return CHANGE_UNKNOWN;
    if (fabs(is - was) <= LEAST_CHANGE * fmax(is, was))
        return CHANGE_NONE;
    if (is < was)
        return after->is_lower_bound ? CHANGE_UNKNOWN : CHANGE_BETTER;
    return before->is_lower_bound ? CHANGE_UNKNOWN : CHANGE_WORSE;
}

enum change comparison_change(const struct comparison *comparison)
{
    const struct compared_recording *before = &comparison->recordings[BEFORE];
    const struct compared_recording *after = &comparison->recordings[AFTER];
    enum change change = change_between(&before->harmful, &after->harmful);
    /* A run that was offered nothing shows nothing. */
    bool may_be_short =
        after->gaps || (after->unwatched & ~before->unwatched) ||
        (after->harmful.offered == 0 && before->harmful.count) ||
        (double)after->elsewhere * before->elapsed > (double)before->elsewhere * after->elapsed;
    const struct compared_rows *losses = &comparison->rows[COMPARED_LOSSES];
    for (size_t i = 0; i < losses->count; i++)
        may_be_short |= !losses->list[i].sides[AFTER].is_known &&
                        strcmp(losses->list[i].keys[BY_KIND], "harmful") == 0;
    return change != CHANGE_WORSE && may_be_short ? CHANGE_UNKNOWN : change;
}

const char *change_name(enum change change)
{
    static const char *const names[] = {"unsure", "same", "better", "worse"};
    return names[change];
}

#include "lib/read.h"

#include <stdlib.h>

#include "lib/snapshot.h"
#include "lib/span.h"
#include "stats/combine.h"

enum { GAUGE_TRIES = 8 };

static void mark_free(struct object_mark *mark)
{
    stat_baseline_free(mark->baseline);
    free(mark->peaks);
    *mark = (struct object_mark){0};
}

void marks_free(struct nicstat_object *object)
{
    for (int i = 0; i <= NICSTAT_LAST_MARK; i++)
        mark_free(&object->marks[i]);
}

static uint64_t fold_shards(const struct nicstat_object *object, size_t id)
{
    enum stat_kind kind = object->schema->layout->stats[id].kind;
    uint64_t total = kind_first_value(kind);
    for (const struct nicstat_shard *shard = object->shards; shard; shard = shard->next)
        total = stat_fold(kind, total, value_load(&shard->head.values[id]));
    return total;
}

/*
 * Held up between a consumer's shard and a producer's, we would add up a level that never was. Two
 * passes that agree were not, and failing that the lower invents no peak.
 */
static uint64_t gauge_level(const struct nicstat_object *object, size_t id)
{
    uint64_t before = fold_shards(object, id);
    for (int try = 1;; try++) {
        uint64_t level = fold_shards(object, id);
        if (level == before || try == GAUGE_TRIES)
            return stat_fold(STAT_MIN, level, before);
        before = level;
    }
}

static const struct stat_decl *hiwmark_decl(const struct nicstat_object *object, size_t number)
{
    return &object->schema->layout->stats[object->hiwmark_ids[number]];
}

static void raise_hiwmark(struct nicstat_object *object, size_t number, uint64_t level)
{
    uint64_t *published = &object->hiwmarks[number];
    if ((int64_t)level > (int64_t)value_load(published))
        VALUE_STORE(published, level);
    if (!value_arena_is_named(&object->tree->arena, published))
        object_name_value(object, published, hiwmark_decl(object, number)->name, "");
    for (struct object_mark *mark = object->marks; mark <= &object->marks[NICSTAT_LAST_MARK];
         mark++)
        if (mark->peaks)
            mark->peaks[number] = stat_fold(STAT_MAX, mark->peaks[number], level);
}

void nicstat_sample(struct nicstat_object *object)
{
    if (!object || !object->hiwmark_count)
        return;
    object_lock(object);
    for (size_t i = 0; i < object->hiwmark_count; i++)
        raise_hiwmark(object, i, gauge_level(object, (size_t)hiwmark_decl(object, i)->watches));
    object_unlock(object);
}

static struct stat_layout *layout_with_spans(const struct nicstat_object *object)
{
    const struct stat_layout *declared = object->schema->layout;
    struct stat_layout *layout = stat_layout_new();
    bool failed = !layout || schema_copy_stats(layout, declared, declared->count);
    for (const struct timed_span *span = object->spans; span; span = span->next) {
        for (enum timer_value which = 0; !failed && which < TIMER_VALUES; which++) {
            char name[NAME_SIZE];
            span_stat_name(name, span, which);
            struct stat_decl decl = timer_declare(which);
            decl.name = name;
            failed = stat_layout_add(layout, &decl) < 0;
        }
    }
    if (!failed)
        return layout;
    stat_layout_unref(layout);
    return NULL;
}

static void put_if_set(struct stat_set *set, size_t id, uint64_t value)
{
    if (!kind_is_unset(set->layout->stats[id].kind, value))
        stat_set_put(set, id, value);
}

static void gather_spans(const struct nicstat_object *object, struct stat_set *set)
{
    size_t id = object->schema->layout->count;
    for (const struct timed_span *span = object->spans; span; span = span->next) {
        for (enum timer_value which = 0; which < TIMER_VALUES; which++, id++) {
            enum stat_kind kind = set->layout->stats[id].kind;
            uint64_t total = kind_first_value(kind);
            for (const struct timer *timer = span->timers; timer; timer = timer->next_of_span)
                total = stat_fold(kind, total, value_load(&timer->values[which]));
            put_if_set(set, id, total);
        }
    }
}

static uint64_t watched_level(const struct nicstat_object *object, const struct stat_set *set,
                              size_t number)
{
    return stat_set_value(set, (size_t)hiwmark_decl(object, number)->watches)->raw;
}

/* The raw values, which are also a sample. NULL when out of memory. */
static struct stat_set *gather(struct nicstat_object *object)
{
    if (!object->with_spans)
        object->with_spans = layout_with_spans(object);
    struct stat_set *set = object->with_spans ? stat_set_new(object->with_spans) : NULL;
    if (!set)
        return NULL;
    for (size_t id = 0; id < object->schema->layout->count; id++) {
        enum stat_kind kind = set->layout->stats[id].kind;
        if (kind != STAT_HIWMARK)
            put_if_set(set, id,
                       kind == STAT_GAUGE ? gauge_level(object, id) : fold_shards(object, id));
    }
    gather_spans(object, set);
    for (size_t i = 0; i < object->hiwmark_count; i++)
        raise_hiwmark(object, i, watched_level(object, set, i));
    return set;
}

/* Fills in a new mark that stands at the present values. Returns 0 or -ENOMEM. */
static int mark_now(struct nicstat_object *object, struct object_mark *mark)
{
    struct stat_set *set = gather(object);
    mark->baseline = stat_baseline_new();
    mark->peaks = calloc(object->hiwmark_count + 1, sizeof *mark->peaks);
    int error = set && mark->baseline && mark->peaks
                    ? stat_baseline_mark(mark->baseline, set, false)
                    : -ENOMEM;
    for (size_t i = 0; !error && i < object->hiwmark_count; i++)
        mark->peaks[i] = watched_level(object, set, i);
    if (error)
        mark_free(mark);
    stat_set_free(set);
    return error;
}

int nicstat_mark(struct nicstat_object *object, int mark)
{
    if (!object || !object->parent || mark <= NICSTAT_TOTAL || mark > NICSTAT_LAST_MARK)
        return -EINVAL;
    struct object_mark fresh;
    object_lock(object);
    int error = mark_now(object, &fresh);
    if (!error) {
        mark_free(&object->marks[mark]);
        object->marks[mark] = fresh;
    }
    object_unlock(object);
    return error;
}

/*
 * A thread only ever stores a value that it has just observed, so this needs no lock with it. Names
 * stay: removing one could hide a value stored meanwhile.
 */
static void forget_extremes(struct nicstat_object *object)
{
    const struct stat_layout *layout = object->schema->layout;
    for (struct nicstat_shard *shard = object->shards; shard; shard = shard->next)
        for (size_t id = 0; id < layout->count; id++)
            if (layout->stats[id].kind == STAT_MIN || layout->stats[id].kind == STAT_MAX)
                VALUE_STORE(&shard->head.values[id], kind_first_value(layout->stats[id].kind));
    for (struct timed_span *span = object->spans; span; span = span->next)
        for (struct timer *timer = span->timers; timer; timer = timer->next_of_span)
            VALUE_STORE(&timer->values[TIMER_MAX_NS], NO_MAX);
}

int nicstat_reset(struct nicstat_object *object)
{
    if (!object || !object->parent)
        return -EINVAL;
    struct object_mark fresh;
    object_lock(object);
    int error = mark_now(object, &fresh);
    if (!error) {
        marks_free(object);
        object->marks[NICSTAT_TOTAL] = fresh;
        for (size_t i = 0; i < object->hiwmark_count; i++)
            VALUE_STORE(&object->hiwmarks[i], fresh.peaks[i]);
        forget_extremes(object);
    }
    object_unlock(object);
    return error;
}

static struct stat_set *read_since(struct nicstat_object *object, struct object_mark *mark)
{
    if (!mark->baseline)
        mark = &object->marks[NICSTAT_TOTAL];
    if (!mark->baseline)
        mark->baseline = stat_baseline_new();
    struct stat_set *set = mark->baseline ? gather(object) : NULL;
    if (!set)
        return NULL;
    const uint64_t *peaks = mark->peaks ? mark->peaks : object->hiwmarks;
    for (size_t i = 0; i < object->hiwmark_count; i++) {
        struct stat_value *gauge = stat_set_edit(set, (size_t)hiwmark_decl(object, i)->watches);
        stat_raise_peak(STAT_GAUGE, &gauge->peak, &gauge->flags,
                        (union stat_peak){.level = (int64_t)peaks[i]});
    }
    struct stat_set *since = stat_baseline_consume(mark->baseline, set)
                                 ? NULL
                                 : stat_baseline_since_all(mark->baseline, set);
    stat_set_free(set);
    return since;
}

struct nicstat_snapshot *nicstat_read(struct nicstat_object *object, int since)
{
    if (!object || !object->parent || since < NICSTAT_TOTAL || since > NICSTAT_LAST_MARK)
        return fail_with(-EINVAL);
    object_lock(object);
    struct stat_set *set = read_since(object, &object->marks[since]);
    object_unlock(object);
    return snapshot_new(object->schema->layout, set);
}

#include "lib/span.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/records.h"

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void span_stat_name(char name[NAME_SIZE], const struct timed_span *span, enum timer_value which)
{
    snprintf(name, NAME_SIZE, "%s[%s]", timer_declare(which).name, span->path);
}

static void name_value(const struct nicstat_shard *shard, const struct timer *timer,
                       enum timer_value which)
{
    char name[NAME_SIZE];
    span_stat_name(name, timer->span, which);
    object_name_value(shard->object, &timer->values[which], name, shard->suffix);
}

enum { TIMER_LINE_SLOTS = LINE_SLOTS / TIMER_VALUES * TIMER_VALUES };

void spans_free(struct nicstat_object *object, bool from_arena)
{
    struct value_arena *arena = &object->tree->arena;
    for (struct timed_span *span = object->spans, *next; span; span = next) {
        for (struct timer *timer = span->timers, *after; timer; timer = after) {
            /* A line goes back with the timer at its start. */
            if (from_arena && (timer->values - arena->values) % LINE_SLOTS == 0)
                value_arena_give_back(arena, timer->values, TIMER_LINE_SLOTS);
            after = timer->next_of_span;
            free(timer);
        }
        next = span->next;
        free(span);
    }
}

static struct timed_span *span_new(const struct nicstat_shard *shard, const char *name)
{
    const char *above = shard->running->span ? shard->running->span->path : "";
    size_t size = strlen(above) + (*above != '\0') + strlen(name) + 1;
    if (!name_is_well_formed(name, RESERVED_IN_STATS))
        return fail_with(-EINVAL);
    if (strlen(shard->object->path) + strlen("/span.max_ns[]@4095") + size > NAME_SIZE)
        return fail_with(-ENAMETOOLONG);
    struct timed_span *span = calloc(1, sizeof *span + size);
    if (!span)
        return fail_with(-ENOMEM);
    snprintf(span->path, size, "%s%s%s", above, *above ? "/" : "", name);
    span->name = span->path + size - 1 - strlen(name);
    return span;
}

static bool is_inside(const struct timed_span *span, const struct timed_span *outer)
{
    size_t length = outer ? strlen(outer->path) : 0;
    return !outer || (strncmp(span->path, outer->path, length) == 0 && span->path[length] == '/');
}

/* Where the object has a span like this one, or where it belongs. */
static struct timed_span **place_of(struct nicstat_shard *shard, const struct timed_span *like)
{
    struct timed_span *outer = shard->running->span;
    struct timed_span **link = outer ? &outer->next : &shard->object->spans;
    while (*link && is_inside(*link, outer) && strcmp((*link)->path, like->path) != 0)
        link = &(*link)->next;
    return link;
}

/* Returns 0 or -errno. Sets `*fresh` to NULL if the object keeps it. */
static int enter_timer(struct nicstat_shard *shard, struct timer *timer, struct timed_span **fresh)
{
    struct nicstat_object *object = shard->object;
    struct value_arena *arena = &object->tree->arena;
    timer->values = shard->spare_count ? shard->spare : value_arena_take(arena, TIMER_LINE_SLOTS);
    if (!timer->values)
        return -ENOSPC;
    timer->values[TIMER_MAX_NS] = NO_MAX;

    value_arena_begin_change(arena);
    struct timed_span **link = place_of(shard, *fresh);
    bool is_new = !*link || strcmp((*link)->path, (*fresh)->path) != 0;
    if (is_new) {
        (*fresh)->next = *link;
        *link = *fresh;
    }
    struct timed_span *span = timer->span = *link;
    timer->next_of_span = span->timers;
    span->timers = timer;
    int error = records_publish(object);
    if (error) {
        span->timers = timer->next_of_span;
        *link = is_new ? span->next : span;
        value_arena_give_back(arena, shard->spare_count ? NULL : timer->values, TIMER_LINE_SLOTS);
        records_publish(object);
        return error;
    }
    if (is_new) {
        *fresh = NULL;
        stat_layout_unref(object->with_spans);
        object->with_spans = NULL;
    }
    shard->spare = timer->values + TIMER_VALUES;
    shard->spare_count =
        (shard->spare_count ? shard->spare_count : TIMER_LINE_SLOTS) - TIMER_VALUES;
    name_value(shard, timer, TIMER_COUNT);
    name_value(shard, timer, TIMER_NS);
    return 0;
}

static struct timer *timer_add(struct nicstat_shard *shard, const char *name)
{
    /* Trying again on every pass would put the lock in the fast path. */
    if (shard->is_full)
        return fail_with(-ENOSPC);
    struct timed_span *fresh = span_new(shard, name);
    if (!fresh)
        return NULL;
    _Static_assert(sizeof(struct timer) <= LINE_SIZE, "a timer takes one line");
    struct timer *timer = aligned_alloc(LINE_SIZE, LINE_SIZE);
    int error = -ENOMEM;
    if (timer) {
        *timer = (struct timer){.parent = shard->running, .sibling = shard->running->children};
        tree_lock(shard->object->tree);
        object_lock(shard->object);
        error = enter_timer(shard, timer, &fresh);
        object_unlock(shard->object);
        tree_unlock(shard->object->tree);
    }
    free(fresh);
    if (!error)
        return shard->running->children = timer;
    shard->is_full = error == -ENOSPC;
    free(timer);
    return fail_with(error);
}

void nicstat_time_spans(struct nicstat_shard *shard, int on)
{
    if (!on) {
        shard->running = &shard->top;
        shard->untimed = 0;
        shard->is_full = false;
    }
    shard->head.timing = on != 0;
}

int nicstat_begin_(struct nicstat_shard *shard, const char *name)
{
    if (shard->untimed) {
        shard->untimed++;
        return -ECANCELED;
    }
    struct timer *timer = shard->running->children;
    while (timer && strcmp(timer->span->name, name) != 0)
        timer = timer->sibling;
    if (!timer && !(timer = timer_add(shard, name))) {
        shard->untimed = 1;
        return -errno;
    }
    shard->running = timer;
    timer->begun = now();
    return 0;
}

void nicstat_end_(struct nicstat_shard *shard)
{
    struct timer *timer = shard->running;
    if (shard->untimed || !timer->span) {
        shard->untimed -= shard->untimed > 0;
        return;
    }
    uint64_t took = now() - timer->begun;
    uint64_t *values = timer->values;
    shard->running = timer->parent;
    VALUE_STORE(&values[TIMER_COUNT], value_load(&values[TIMER_COUNT]) + 1);
    VALUE_STORE(&values[TIMER_NS], value_load(&values[TIMER_NS]) + took);
    if ((int64_t)took <= (int64_t)value_load(&values[TIMER_MAX_NS]))
        return;
    VALUE_STORE(&values[TIMER_MAX_NS], took);
    if (!value_arena_is_named(&shard->object->tree->arena, &values[TIMER_MAX_NS]))
        name_value(shard, timer, TIMER_MAX_NS);
}

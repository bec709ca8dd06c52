#include "lib/shard.h"

#include <stdlib.h>
#include <string.h>

#include "lib/records.h"
#include "lib/shard_owner.h"
#include "stats/combine.h"

static void shard_free(struct nicstat_shard *shard, bool from_arena)
{
    const struct nicstat_object *object = shard->object;
    if (from_arena)
        value_arena_give_back(&object->tree->arena, shard->head.values,
                              object->schema->layout->count);
    shard_owner_unref(shard->owner);
    free(shard);
}

void shards_free(struct nicstat_object *object, bool from_arena)
{
    for (struct nicstat_shard *shard = object->shards, *next; shard; shard = next) {
        next = shard->next;
        shard_free(shard, from_arena);
    }
}

static void name_value(const struct nicstat_shard *shard, size_t id)
{
    object_name_value(shard->object, &shard->head.values[id],
                      shard->object->schema->layout->stats[id].name, shard->suffix);
}

static struct nicstat_shard *shard_add(struct nicstat_object *object)
{
    struct value_arena *arena = &object->tree->arena;
    const struct stat_layout *layout = object->schema->layout;
    struct nicstat_shard *shard =
        aligned_alloc(LINE_SIZE, (sizeof *shard + LINE_SIZE - 1) / LINE_SIZE * LINE_SIZE);
    if (!shard)
        return fail_with(-ENOMEM);
    *shard = (struct nicstat_shard){.head.values = value_arena_take(arena, layout->count),
                                    .object = object,
                                    .running = &shard->top};
    if (!shard->head.values) {
        free(shard);
        return fail_with(-ENOSPC);
    }
    unsigned number = 0;
    struct nicstat_shard **link = &object->shards;
    for (; *link; link = &(*link)->next)
        number++;
    if (!object->is_shared)
        snprintf(shard->suffix, sizeof shard->suffix, "@%u", number);
    /* What has no value yet gets its name with its first. */
    for (size_t id = 0; id < layout->count; id++)
        if (!(shard->head.values[id] = kind_first_value(layout->stats[id].kind)))
            name_value(shard, id);

    value_arena_begin_change(arena);
    *link = shard;
    int error = records_publish(object);
    if (!error)
        return shard;
    *link = NULL;
    shard_free(shard, true);
    records_publish(object);
    return fail_with(error);
}

/* A shard is handed on rather than folded away, so no reader can see its counts twice or never. */
static struct nicstat_shard *shard_for(struct nicstat_object *object, struct shard_owner *owner)
{
    struct nicstat_shard *vacant = NULL;
    for (struct nicstat_shard *shard = object->shards; shard; shard = shard->next) {
        if (shard->owner == owner)
            return shard;
        if (!vacant && shard_owner_has_exited(shard->owner))
            vacant = shard;
    }
    if (!vacant && !(vacant = shard_add(object)))
        return NULL;
    shard_owner_unref(vacant->owner);
    vacant->owner = shard_owner_ref(owner);
    nicstat_time_spans(vacant, false);
    return vacant;
}

/* With no owner, the shared set. */
static struct nicstat_shard *hand_out(struct nicstat_object *object, struct shard_owner *owner)
{
    if (!object || !object->parent)
        return fail_with(-EINVAL);
    struct nicstat_shard *shard;
    tree_lock(object->tree);
    object_lock(object);
    if (!object->shards)
        object->is_shared = !owner;
    if (object->is_shared != !owner)
        shard = fail_with(-EBUSY);
    else if (owner)
        shard = shard_for(object, owner);
    else
        shard = object->shards ? object->shards : shard_add(object);
    object_unlock(object);
    tree_unlock(object->tree);
    return shard;
}

struct nicstat_shard *nicstat_thread_shard(struct nicstat_object *object)
{
    struct shard_owner *owner = shard_owner_self();
    return owner ? hand_out(object, owner) : fail_with(-ENOMEM);
}

struct nicstat_shared *nicstat_shared_stats(struct nicstat_object *object)
{
    return (struct nicstat_shared *)hand_out(object, NULL);
}

static struct nicstat_shard *as_shard(struct nicstat_shared *shared)
{
    return (struct nicstat_shard *)shared;
}

void nicstat_shared_add(struct nicstat_shared *shared, int id, int64_t amount)
{
    __atomic_fetch_add(&as_shard(shared)->head.values[id], (uint64_t)amount, __ATOMIC_RELAXED);
}

void nicstat_shared_set(struct nicstat_shared *shared, int id, int64_t level)
{
    nicstat_set(as_shard(shared), id, level);
}

/* The id of the bucket for this value, or STAT_NONE if `id` is no histogram. */
static int bucket_of(const struct nicstat_shard *shard, int id, int64_t value)
{
    const struct nicstat_schema *schema = shard->object->schema;
    const struct histogram_shape shape = {.scale = HISTOGRAM_EXPLICIT,
                                          .buckets = schema->facts[id].buckets,
                                          .bounds = &schema->highs[id]};
    if (!shape.buckets)
        return STAT_NONE;
    return id + (int)histogram_bucket_of(&shape, value < 0 ? 0 : (uint64_t)value);
}

static bool is_record(const struct nicstat_shard *shard, int id, uint64_t old, int64_t value)
{
    enum stat_kind kind = shard->object->schema->layout->stats[id].kind;
    return (kind == STAT_MIN || kind == STAT_MAX) && stat_fold(kind, old, (uint64_t)value) != old;
}

static void show_record(const struct nicstat_shard *shard, int id)
{
    if (!value_arena_is_named(&shard->object->tree->arena, &shard->head.values[id]))
        name_value(shard, (size_t)id);
}

void nicstat_observe(struct nicstat_shard *shard, int id, int64_t value)
{
    int bucket = bucket_of(shard, id, value);
    if (bucket != STAT_NONE) {
        nicstat_add(shard, bucket, 1);
    } else if (is_record(shard, id, value_load(&shard->head.values[id]), value)) {
        nicstat_set(shard, id, value);
        show_record(shard, id);
    }
}

void nicstat_shared_observe(struct nicstat_shared *shared, int id, int64_t value)
{
    struct nicstat_shard *shard = as_shard(shared);
    int bucket = bucket_of(shard, id, value);
    if (bucket != STAT_NONE) {
        nicstat_shared_add(shared, bucket, 1);
        return;
    }
    for (uint64_t old = value_load(&shard->head.values[id]); is_record(shard, id, old, value);) {
        if (__atomic_compare_exchange_n(&shard->head.values[id], &old, (uint64_t)value, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            show_record(shard, id);
            return;
        }
    }
}

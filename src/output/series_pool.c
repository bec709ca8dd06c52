#include "output/series_pool.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "util/alloc.h"

/* Enough to set a device's qdiscs up several times over. */
enum { SPARE_INSTANCES = 32, TIMES_OVER = 4 };

/* A source lists the stats of one instance together. Only its counters tell that it has ended. */
void series_pool_begin(struct series_pool *pool, const struct source_track *track)
{
    size_t count = 0;
    const char *last = "";
    for (size_t i = 0; i < track_stat_count(track); i++) {
        const char *instance = track_decl(track, i)->instance;
        unsigned flags = stat_set_value(track->block->set, i)->flags & (STAT_PRESENT | STAT_FINAL);
        if (!instance || track_decl(track, i)->kind != STAT_COUNTER || flags != STAT_PRESENT)
            continue;
        count += strcmp(instance, last) != 0;
        last = instance;
    }
    pool->most_at_once = count > pool->most_at_once ? count : pool->most_at_once;
}

/* Returns whether it may have series of its own. One that is gone takes no room. */
static bool admit(struct series_pool *pool, const char *instance, bool is_present)
{
    uint64_t hash = hash_bytes(HASH_START, instance, strlen(instance));
    size_t at = 0;
    for (size_t end = pool->admitted_count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (pool->admitted[middle] < hash)
            at = middle + 1;
        else
            end = middle;
    }
    if (at < pool->admitted_count && pool->admitted[at] == hash)
        return true;
    if (pool->admitted_count >= SPARE_INSTANCES + TIMES_OVER * pool->most_at_once)
        return false;
    if (is_present) {
        (void)APPEND(pool->admitted, pool->admitted_count, pool->admitted_capacity);
        memmove(pool->admitted + at + 1, pool->admitted + at,
                (pool->admitted_count - 1 - at) * sizeof hash);
        pool->admitted[at] = hash;
    }
    return true;
}

/* "fq 8003: parent 1:a" becomes "fq * parent *". */
static void append_without_numbers(struct buffer *out, const char *instance)
{
    while (*instance) {
        size_t length = strcspn(instance, " ");
        bool is_number = isdigit((unsigned char)*instance) || memchr(instance, ':', length);
        buffer_printf(out, "%s%.*s", out->length ? " " : "", is_number ? 1 : (int)length,
                      is_number ? "*" : instance);
        instance += length + strspn(instance + length, " ");
    }
}

static struct pooled_series *series_of(struct series_pool *pool, const struct row *row,
                                       const struct metric_name *name)
{
    struct buffer instance = {0};
    struct buffer labels = {0};
    append_without_numbers(&instance, row->decl->instance);
    struct stat_decl decl = *row->decl;
    decl.instance = buffer_text(&instance);
    metric_labels_append(&labels, row->track->traits, &decl);
    size_t at = 0;
    while (at < pool->count && (strcmp(pool->series[at].name.family, name->family) != 0 ||
                                strcmp(pool->series[at].name.labels, buffer_text(&labels)) != 0))
        at++;
    if (at == pool->count)
        APPEND(pool->series, pool->count, pool->capacity)->name =
            (struct metric_name){xstrdup(name->family), xstrdup(buffer_text(&labels)), name->type,
                                 name->decimals, STAT_NONE};
    buffer_free(&instance);
    buffer_free(&labels);
    return &pool->series[at];
}

bool series_pool_take(struct series_pool *pool, struct pool_member *member, const struct row *row,
                      const struct metric_name *name)
{
    bool is_present = row->value.flags & STAT_PRESENT;
    if (member->is_admitted || !row->decl->instance || row->decl->remainder)
        return false;
    if (!member->is_pooled && admit(pool, row->decl->instance, is_present)) {
        member->is_admitted = is_present;
        return false;
    }
    member->is_pooled = true;
    uint64_t count = row->value.flags & STAT_COUNTED ? row->value.count : 0;
    if (!is_present && (name->type == METRIC_GAUGE || count <= member->added))
        return true;
    struct pooled_series *series = series_of(pool, row, name);
    if (name->type == METRIC_GAUGE && (!series->has_value || row->value.raw > series->value))
        series->value = row->value.raw;
    if (name->type == METRIC_COUNTER && count > member->added) {
        series->value += count - member->added;
        member->added = count;
    }
    series->has_value = true;
    return true;
}

void series_pool_free(struct series_pool *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; i < pool->count; i++) {
        free(pool->series[i].name.family);
        free(pool->series[i].name.labels);
    }
    free(pool->series);
    free(pool->admitted);
    free(pool);
}

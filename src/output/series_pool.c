#include "output/series_pool.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "frame/socket_item.h"
#include "util/alloc.h"

/* Enough to set a device's qdiscs up several times over. */
enum { SPARE_INSTANCES = 32, TIMES_OVER = 4 };

/* A page pool is a shard of each total, and a kernel may have only their gauges. */
static size_t count_shards(const struct source_track *track)
{
    size_t count = 0;
    for (size_t i = 0; i < track_stat_count(track); i++)
        count += track_decl(track, i)->shard_of == 0 &&
                 (stat_set_value(track->block->set, i)->flags & STAT_PRESENT);
    return count;
}

/* A source lists the stats of one instance together. Only its counters tell that it has ended. */
static size_t count_qdiscs(const struct source_track *track)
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
    return count;
}

void series_pool_begin(struct series_pool *pool, const struct source_track *track)
{
    size_t count =
        track->traits->role == SOURCE_ROLE_QDISC ? count_qdiscs(track) : count_shards(track);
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

static const struct socket_series {
    const char *stat, *family;
    int item_count; /* 0 for a gauge */
} socket_series[] = {
    {"udp_drops", "nicstat_sockets_udp_drops_total", SOCKET_ITEM_UDP_DROPS},
    {"udp_rcvbuf", "nicstat_sockets_udp_rcvbuf_bytes", 0},
    {"listen_drops", "nicstat_sockets_listen_drops_total", SOCKET_ITEM_LISTEN_DROPS},
    {"listen_backlog", "nicstat_sockets_listen_backlog", 0},
};

static uint64_t sum_items(const struct item_list *list, int at)
{
    uint64_t sum = list->rest[at];
    for (size_t i = 0; i < list->count; i++)
        sum += list->items[i].counts[at];
    return sum;
}

struct socket_sums {
    uint64_t counted, before_baseline, highest;
    bool is_wanted;
};

static struct socket_sums sum_stats(const struct baseline_view *from,
                                    const struct device_state *owner,
                                    const struct source_track *track, const struct filter *filter,
                                    const char *name)
{
    struct socket_sums sums = {0};
    for (size_t i = 0; i < track_stat_count(track); i++) {
        if (strcmp(track_decl(track, i)->name, name) != 0)
            continue;
        struct row row = row_at(from, owner, track, i);
        uint64_t raw = row.value.flags & STAT_PRESENT ? row.value.raw : 0;
        uint64_t count = row.value.flags & STAT_COUNTED ? row.value.count : 0;
        sums.counted += count;
        sums.before_baseline += raw > count ? raw - count : 0;
        sums.highest = raw > sums.highest ? raw : sums.highest;
        sums.is_wanted |=
            ((row.value.flags & STAT_PRESENT) || count) && filter_passes(filter, &row);
    }
    return sums;
}

static struct metric_name name_of(const struct socket_series *kind)
{
    return (struct metric_name){xstrdup(kind->family),
                                xstrdup(kind->item_count ? "direction=\"rx\"" : ""),
                                kind->item_count ? METRIC_COUNTER : METRIC_GAUGE, 0, STAT_NONE};
}

/*
 * Items also cover the sockets that have no stats, but a saved baseline or an older recording has
 * only stats. Neither sum falls, as a counter that has gone keeps its count in a remainder.
 */
void series_pool_sum_sockets(struct series_pool *pool, const struct baseline_view *from,
                             const struct device_state *owner, const struct source_track *track,
                             const struct filter *filter, bool with_offsets)
{
    for (size_t at = 0; at < COUNT_OF(socket_series); at++) {
        const struct socket_series *kind = &socket_series[at];
        struct socket_sums sums = sum_stats(from, owner, track, filter, kind->stat);
        if (at == pool->count)
            *APPEND(pool->series, pool->count, pool->capacity) = (struct pooled_series){
                name_of(kind), .offset = with_offsets ? sums.before_baseline : 0};
        struct pooled_series *series = &pool->series[at];
        series->has_value |= sums.is_wanted;
        series->value = sums.highest;
        if (!kind->item_count)
            continue;
        uint64_t itemized = sum_items(track_items(track, from->mark), kind->item_count);
        series->has_value |= itemized && !filter_text(filter)[0];
        series->value = series->offset + (itemized > sums.counted ? itemized : sums.counted);
    }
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

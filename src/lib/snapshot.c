#include "lib/snapshot.h"

#include <stdlib.h>

#include "stats/combine.h"

struct nicstat_snapshot *snapshot_new(struct stat_layout *declared, struct stat_set *set)
{
    struct nicstat_snapshot *snapshot = set ? malloc(sizeof *snapshot) : NULL;
    if (!snapshot) {
        stat_set_free(set);
        return fail_with(-ENOMEM);
    }
    *snapshot = (struct nicstat_snapshot){stat_layout_ref(declared), set};
    return snapshot;
}

void nicstat_snapshot_free(struct nicstat_snapshot *snapshot)
{
    if (!snapshot)
        return;
    stat_layout_unref(snapshot->declared);
    stat_set_free(snapshot->set);
    free(snapshot);
}

struct nicstat_snapshot *nicstat_copy(const struct nicstat_snapshot *snapshot)
{
    if (!snapshot)
        return fail_with(-EINVAL);
    struct stat_set *set = stat_set_new(snapshot->set->layout);
    if (set)
        stat_set_embed(set, 0, snapshot->set);
    return snapshot_new(snapshot->declared, set);
}

/* Peers may have run different spans. NULL when out of memory. */
static struct stat_layout *union_of(struct nicstat_snapshot *const *parts, size_t count)
{
    struct stat_layout *all = stat_layout_new();
    for (size_t part = 0; all && part < count; part++) {
        const struct stat_layout *layout = parts[part]->set->layout;
        for (size_t id = part ? parts[part]->declared->count : 0; id < layout->count; id++) {
            if (stat_layout_add(all, &layout->stats[id]) == -ENOMEM) {
                stat_layout_unref(all);
                return NULL;
            }
        }
    }
    return all;
}

static struct nicstat_snapshot *combine(enum stat_combination how,
                                        struct nicstat_snapshot *const *parts, size_t count)
{
    if (!parts || count == 0)
        return fail_with(-EINVAL);
    for (size_t part = 0; part < count; part++)
        if (!parts[part] || !stat_layout_equal(parts[part]->declared, parts[0]->declared))
            return fail_with(-EINVAL);
    struct stat_layout *layout = union_of(parts, count);
    const struct stat_set **sets = calloc(count, sizeof(struct stat_set *));
    struct stat_set *set = layout && sets ? stat_set_new(layout) : NULL;
    for (size_t part = 0; set && part < count; part++)
        sets[part] = parts[part]->set;
    if (set && stat_set_combine(set, how, sets, count)) {
        stat_set_free(set);
        set = NULL;
    }
    free(sets);
    stat_layout_unref(layout);
    return snapshot_new(parts[0]->declared, set);
}

struct nicstat_snapshot *nicstat_sum(struct nicstat_snapshot *const *parts, size_t count)
{
    return combine(STAT_SUM, parts, count);
}

struct nicstat_snapshot *nicstat_aggregate(struct nicstat_snapshot *const *parts, size_t count)
{
    return combine(STAT_AGGREGATE, parts, count);
}

const char *nicstat_name(const struct nicstat_snapshot *snapshot, int id, enum nicstat_kind *kind)
{
    if (!snapshot || id < 0 || (size_t)id >= snapshot->set->layout->count)
        return fail_with(-EINVAL);
    const struct stat_decl *decl = &snapshot->set->layout->stats[id];
    if (kind)
        *kind = kind_to_public(decl->kind);
    return decl->name;
}

bool snapshot_value(const struct nicstat_snapshot *snapshot, size_t id, int64_t *value)
{
    const struct stat_value *held = stat_set_value(snapshot->set, id);
    if (!(held->flags & STAT_PRESENT))
        return false;
    *value = (int64_t)(held->flags & STAT_COUNTED ? held->count : held->raw);
    return true;
}

int nicstat_get(const struct nicstat_snapshot *snapshot, const char *name, int64_t *value)
{
    if (!snapshot || !name || !value)
        return -EINVAL;
    int id = stat_layout_find_name(snapshot->set->layout, name);
    if (id == STAT_NONE)
        return -ENOENT;
    return snapshot_value(snapshot, (size_t)id, value) ? 0 : -ENODATA;
}

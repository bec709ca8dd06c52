#include "analysis/cover.h"

#include <string.h>

#include "stats/combine.h"

enum rank {
    RANK_NONE,
    RANK_XDP_PATH,
    RANK_QDISC, /* it misses what bypasses it, and counts the segments of a large packet */
    RANK_CASTS,
    RANK_DRIVER,
    RANK_STANDARD,
    RANK_IF_WORKING = RANK_STANDARD,
};

static bool is_from(const struct row *row, const char *source)
{
    return strcmp(row->track->block->source, source) == 0;
}

int cover_rank(const struct row *row, enum stat_unit unit)
{
    static const enum rank ranks[] = {
        [STAT_COVERS_SOME] = RANK_NONE,
        [STAT_COVERS_XDP_PATH] = RANK_XDP_PATH,
        [STAT_COVERS_ONE_CAST] = RANK_CASTS,
        [STAT_COVERS_ALL] = RANK_DRIVER,
    };
    const struct stat_decl *decl = row->decl;
    enum rank rank = ranks[decl->coverage];
    if (!rank || decl->unit != unit || decl->trouble || decl->kind != STAT_COUNTER ||
        !(row->value.flags & (STAT_PRESENT | STAT_COUNTED)))
        return RANK_NONE;
    if (row->track->traits->traffic_rank == TRAFFIC_RANK_INDIRECT)
        rank = RANK_QDISC;
    else if (row->track->traits->traffic_rank == TRAFFIC_RANK_STANDARD)
        rank = RANK_STANDARD;
    return (int)rank + (row->track->block->state == STATE_OK ? RANK_IF_WORKING : 0);
}

/* Casts add up, as do traffic classes and a qdisc's successors; other counters may overlap. */
static bool complements(const struct cover *cover, const struct row *other)
{
    const struct stat_decl *a = cover->first.decl;
    const struct stat_decl *b = other->decl;
    if (cover->first.track != other->track || a->coverage != b->coverage ||
        (a->priority == STAT_NONE) != (b->priority == STAT_NONE))
        return false;
    return a->priority != b->priority || is_from(other, "qdisc") ||
           (a->coverage == STAT_COVERS_ONE_CAST && cover->parts < CAST_COUNT);
}

struct cover cover_traffic(const struct row *rows, size_t count, const struct source_track *track,
                           enum stat_unit unit)
{
    const struct row *best = NULL;
    int best_rank = RANK_NONE;
    for (size_t at = 0; at < count; at++) {
        const struct row *row = &rows[at];
        int rank = track && row->track != track ? RANK_NONE : cover_rank(row, unit);
        if (rank > best_rank) {
            best = row;
            best_rank = rank;
        }
    }
    if (!best)
        return (struct cover){.first.value = stat_absent(), .value = stat_absent()};
    struct cover cover = {*best, best->value, 1};
    for (const struct row *row = best + 1; row < rows + count; row++) {
        if (cover_rank(row, unit) && complements(&cover, row)) {
            cover.value = stat_add_counts(cover.value, row->value);
            cover.parts++;
        }
    }
    return cover;
}

struct stat_value cover_larger(struct stat_value a, struct stat_value b)
{
    struct stat_value larger = !(a.flags & STAT_COUNTED) || b.count > a.count ? b : a;
    if ((a.flags & b.flags & STAT_CHANGED) || ((a.flags | b.flags) & STAT_LOWER_BOUND))
        larger.flags |= STAT_LOWER_BOUND;
    return larger;
}

static bool is_trouble(const struct stat_decl *decl, enum stat_trouble trouble)
{
    return decl->trouble == trouble && decl->unit == STAT_UNIT_PACKETS &&
           decl->kind == STAT_COUNTER;
}

static bool is_contained(const struct row *row)
{
    if (row->decl->part_of == STAT_NONE)
        return false;
    const struct stat_decl *whole = track_decl(row->track, (size_t)row->decl->part_of);
    return is_trouble(whole, row->decl->trouble) && whole->queue == row->decl->queue &&
           whole->dir == row->decl->dir;
}

/*
 * A driver's counters often contain one another, so the largest is all that is sure. What a qdisc
 * drops never reaches the driver, so that is added.
 */
struct stat_value cover_trouble(const struct row *rows, size_t count, enum stat_trouble trouble)
{
    struct stat_value most = stat_absent();
    struct stat_value in_qdisc = stat_absent();
    for (size_t at = 0; at < count; at++) {
        const struct row *row = &rows[at];
        if (!is_trouble(row->decl, trouble) || is_contained(row))
            continue;
        if (is_from(row, "qdisc"))
            in_qdisc = stat_add_counts(in_qdisc, row->value);
        else
            most = cover_larger(most, row->value);
    }
    return stat_add_counts(most, in_qdisc);
}

#include "analysis/sizes.h"

static bool is_size_bucket(const struct stat_decl *decl, enum stat_dir dir)
{
    return decl->bucket.present && decl->unit == STAT_UNIT_PACKETS && !decl->trouble &&
           decl->queue == STAT_NONE && decl->dir == dir;
}

/* Some drivers name a bucket after the bound of the one before, as in 1024-1518 and 1518-max. */
static bool follows(const struct size_histogram *sizes, struct stat_bucket bucket)
{
    if (sizes->count == 0)
        return true;
    uint64_t reached = sizes->buckets[sizes->count - 1].decl->bucket.high;
    return bucket.low >= reached && bucket.high > reached;
}

/* The lowest that follows; of several, as where a driver counts at two layers, the first listed. */
static int next_bucket(const struct size_histogram *sizes, const struct source_track *track,
                       enum stat_dir dir)
{
    const struct stat_decl *best = NULL;
    for (size_t i = 0; i < track_stat_count(track); i++) {
        const struct stat_decl *decl = track_decl(track, i);
        if (is_size_bucket(decl, dir) && follows(sizes, decl->bucket) &&
            (!best || decl->bucket.low < best->bucket.low))
            best = decl;
    }
    return best ? (int)(best - track_decl(track, 0)) : STAT_NONE;
}

void sizes_of(struct size_histogram *sizes, const struct baseline_view *from,
              const struct device_state *device, enum stat_dir dir)
{
    sizes->count = 0;
    sizes->packets = 0;
    for (size_t at = 0; at < device->track_count && sizes->count == 0; at++) {
        const struct source_track *track = &device->tracks[at];
        for (int index; sizes->count < MAX_SIZE_BUCKETS &&
                        (index = next_bucket(sizes, track, dir)) != STAT_NONE;) {
            struct row row = row_at(from, device, track, (size_t)index);
            sizes->buckets[sizes->count++] = row;
            sizes->packets += row.value.flags & STAT_COUNTED ? row.value.count : 0;
        }
    }
}

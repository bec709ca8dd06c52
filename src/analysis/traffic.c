#include "analysis/traffic.h"

#include <math.h>

#include "stats/combine.h"
#include "util/format.h"

static struct row link_row(const struct viewpoint *from, const struct subject *device,
                           enum stat_dir dir, const char *what)
{
    return row_named(from, device, "link", format_short("%s_%s", stat_dir_name(dir), what).text);
}

struct traffic traffic_of(const struct viewpoint *from, const struct subject *device,
                          enum stat_dir dir)
{
    return (struct traffic){
        .packets = link_row(from, device, dir, "packets"),
        .bytes = link_row(from, device, dir, "bytes"),
        .drops = stat_add_counts(link_row(from, device, dir, "dropped").value,
                                 link_row(from, device, dir, "missed_errors").value),
        .errors = link_row(from, device, dir, "errors").value,
    };
}

double traffic_link_share(const struct subject *device, double bits_per_second)
{
    uint32_t speed = device->details.speed_mbit;
    return speed ? bits_per_second / (speed * 1e6) : NAN;
}

/* A driver may count sizes at two layers; the first run of buckets is taken. */
static bool continues(const struct size_histogram *sizes, const struct stat_decl *decl)
{
    if (sizes->count == 0)
        return true;
    return sizes->count < MAX_SIZE_BUCKETS &&
           decl->bucket.low > sizes->buckets[sizes->count - 1].decl->bucket.high;
}

void traffic_sizes(struct size_histogram *sizes, const struct viewpoint *from,
                   const struct subject *device, enum stat_dir dir)
{
    sizes->count = sizes->packets = 0;
    for (size_t at = 0; at < device->track_count && sizes->count == 0; at++) {
        const struct track *track = &device->tracks[at];
        for (size_t i = 0; i < track_stat_count(track); i++) {
            const struct stat_decl *decl = track_decl(track, i);
            if (!decl->bucket.present || decl->dir != dir || decl->queue != STAT_NONE ||
                !continues(sizes, decl))
                continue;
            struct row row = row_at(from, device, track, i);
            sizes->buckets[sizes->count++] = row;
            sizes->packets += row.value.flags & STAT_COUNTED ? row.value.count : 0;
        }
    }
}

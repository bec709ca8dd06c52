#include "analysis/traffic.h"

#include <math.h>

#include "analysis/cover.h"
#include "analysis/queues.h"
#include "analysis/sum_rows.h"
#include "query/rows.h"
#include "stats/combine.h"
#include "util/alloc.h"
#include "util/text.h"

static struct row best_row(const struct baseline_view *from, const struct device_state *device,
                           const struct rows *rows, struct sum_place place,
                           struct stat_value of_queues)
{
    struct cover cover = cover_traffic(rows->list, rows->count, NULL, place.unit);
    enum stat_coverage coverage = cover.parts ? cover.first.decl->coverage : STAT_COVERS_SOME;
    if (coverage == STAT_COVERS_ALL)
        return cover.first;
    bool has_every_cast = coverage == STAT_COVERS_ONE_CAST && cover.parts == CAST_COUNT;
    return sums_row(from, device, place, has_every_cast ? cover.value : of_queues);
}

static void list_whole_counters(struct rows *rows, const struct baseline_view *from,
                                const struct device_state *device, enum stat_dir dir)
{
    for (size_t at = 0; at < device->track_count; at++) {
        const struct source_track *track = &device->tracks[at];
        size_t count = track->traits->role == SOURCE_ROLE_QDISC ? 0 : track_stat_count(track);
        for (size_t i = 0; i < count; i++) {
            const struct stat_decl *decl = track_decl(track, i);
            if (decl->dir == dir && decl->queue == STAT_NONE && decl->priority == STAT_NONE &&
                decl->shard_of == STAT_NONE)
                *APPEND(rows->list, rows->count, rows->capacity) = row_at(from, device, track, i);
        }
    }
}

struct traffic traffic_without_link(const struct baseline_view *from,
                                    const struct device_state *device,
                                    const struct queue_table *queues, enum stat_dir dir)
{
    struct rows rows = {0};
    list_whole_counters(&rows, from, device, dir);
    const struct queue_side *side = &queues->sides[dir];
    const struct stat_value *sums = side->total.figures;
    struct traffic traffic = {
        .packets =
            best_row(from, device, &rows, (struct sum_place){dir, WHOLE_DEVICE, STAT_UNIT_PACKETS},
                     side->xdp_path_only ? stat_absent() : sums[QUEUE_PACKETS]),
        .bytes =
            best_row(from, device, &rows, (struct sum_place){dir, WHOLE_DEVICE, STAT_UNIT_BYTES},
                     side->xdp_path_only ? stat_absent() : sums[QUEUE_BYTES]),
        .drops = cover_larger(cover_trouble(rows.list, rows.count, STAT_DROP), sums[QUEUE_DROPS]),
        .errors = cover_trouble(rows.list, rows.count, STAT_ERROR),
    };
    rows_free(&rows);
    return traffic;
}

/* Saved text may have only a few of the link's counters, or have them only once. */
static bool has_link_counters(const struct device_state *device)
{
    return device_state_role_track(device, SOURCE_ROLE_LINK) &&
           !(device->device->origin == ORIGIN_SAVED &&
             device_state_role_track(device, SOURCE_ROLE_DRIVER));
}

static struct row link_packets(const struct baseline_view *from, const struct device_state *device,
                               enum stat_dir dir)
{
    return row_in_role(from, device, SOURCE_ROLE_LINK,
                       dir == STAT_RX ? "rx_packets" : "tx_packets");
}

struct traffic traffic_of(const struct baseline_view *from, const struct device_state *device,
                          enum stat_dir dir)
{
    if (!has_link_counters(device)) {
        struct queue_table queues = {0};
        queue_table_build(&queues, from, device, NULL);
        struct traffic traffic = traffic_without_link(from, device, &queues, dir);
        queue_table_free(&queues);
        return traffic;
    }
    bool is_rx = dir == STAT_RX;
    struct stat_value drops =
        row_in_role(from, device, SOURCE_ROLE_LINK, is_rx ? "rx_dropped" : "tx_dropped").value;
    struct stat_value missed =
        is_rx ? row_in_role(from, device, SOURCE_ROLE_LINK, "rx_missed_errors").value
              : stat_absent();
    return (struct traffic){
        .packets = link_packets(from, device, dir),
        .bytes = row_in_role(from, device, SOURCE_ROLE_LINK, is_rx ? "rx_bytes" : "tx_bytes"),
        .drops = stat_add_counts(drops, missed),
        .errors =
            row_in_role(from, device, SOURCE_ROLE_LINK, is_rx ? "rx_errors" : "tx_errors").value,
    };
}

struct row traffic_packets(const struct baseline_view *from, const struct device_state *device,
                           enum stat_dir dir)
{
    return has_link_counters(device) ? link_packets(from, device, dir)
                                     : traffic_of(from, device, dir).packets;
}

double traffic_link_share(const struct device_state *device, double bits_per_second)
{
    uint32_t speed = device->details->speed_mbit;
    return speed ? bits_per_second / (speed * 1e6) : NAN;
}

struct stat_value traffic_qdisc_drops(const struct baseline_view *from,
                                      const struct device_state *device)
{
    struct stat_value drops = stat_absent();
    const struct source_track *track = device_state_role_track(device, SOURCE_ROLE_QDISC);
    for (size_t i = 0; track && i < track_stat_count(track); i++) {
        const struct stat_decl *decl = track_decl(track, i);
        if (decl->trouble != STAT_DROP || !decl->instance || !text_glob("* root", decl->instance))
            continue;
        struct row row = row_at(from, device, track, i);
        if (track_lists(track, &row.value))
            drops = stat_add_counts(drops, row.value);
    }
    return drops;
}

/* What Prometheus reports remember from frame to frame, so that their counters never fall. */
#ifndef OUTPUT_EXPORTER_H
#define OUTPUT_EXPORTER_H

#include "analysis/loss/ledger.h"
#include "analysis/recent_peak.h"
#include "output/series_pool.h"

enum { RECENT_LAYOUTS = 16 };

struct exported_count {
    uint64_t offset; /* from its growth since the first baseline to what is exported */
    bool is_known;
};

/* Devices whose source gives them one layout share its names. */
struct exported_layout {
    size_t references;
    const char *source;
    struct stat_layout *stats;
    struct metric_name *names; /* by the index of a stat */
};

struct exported_track {
    uint32_t source_order;
    struct exported_layout *layout;
    struct exported_count *counts; /* by the index of a stat */
    struct series_pool *pool;      /* for qdiscs, page pools and sockets */
    struct pool_member *members;   /* with a pool; by the index of a stat */
};

struct exported_traffic {
    struct recent_peak packets, bytes, wire_bytes;
    uint64_t bursts;
};

struct exported_device {
    uint32_t id;
    struct exported_track *tracks;
    size_t track_count, track_capacity;
    struct exported_traffic traffic[2]; /* by direction, from STAT_RX */
    struct loss_ledger losses;
    uint64_t opened_revision; /* 1 more than the device's when the ledger was last opened */
};

struct exporter_config {
    bool counts_growth; /* since the first baseline, rather than the sources' totals */
    bool names_namespace;
};

struct exporter {
    struct exporter_config config;
    struct exported_device *devices; /* in order of id, without those that were removed */
    size_t count;
    struct exported_layout *recent[RECENT_LAYOUTS]; /* named last, or NULL */
    size_t layouts_named;
};

struct exporter *exporter_new(struct exporter_config config);
void exporter_free(struct exporter *exporter);

/* Must see each frame, once the monitor has consumed it. */
void exporter_follow(struct exporter *exporter, const struct monitor *monitor,
                     const struct frame *frame);

/* NULL if it is removed. */
struct exported_device *exporter_device(const struct exporter *exporter, uint32_t id);
/* The track must have a set. */
struct exported_track *exporter_track(struct exporter *exporter, struct exported_device *device,
                                      const struct source_track *track);
/* What a counter stands at. The row must be present, and seen from the first baseline. */
uint64_t exporter_count(const struct exporter *exporter, struct exported_track *track,
                        const struct row *row);

#endif

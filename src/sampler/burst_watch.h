/* Watches the packet counters of one collector, sample by sample, for bursts. */
#ifndef SAMPLER_BURST_WATCH_H
#define SAMPLER_BURST_WATCH_H

#include "sources/api/source.h"

/* All zeros is empty. */
struct burst_queue {
    struct burst *list;
    size_t count, capacity;
    uint64_t left_out; /* as there were too many */
};

struct burst_watch;

/* Starts from the meter's latest reading, which ended at `time` and was of this layout. */
struct burst_watch *burst_watch_new(const struct source *source, const struct device *device,
                                    const struct stat_layout *layout,
                                    const struct stat_meter *meter, int64_t time);
void burst_watch_free(struct burst_watch *watch);

/* Follows each later reading. */
void burst_watch_take(struct burst_watch *watch, const struct stat_meter *meter, int64_t time,
                      double threshold, struct burst_queue *ended);
void burst_watch_finish(struct burst_watch *watch, const struct stat_meter *meter,
                        struct burst_queue *ended);

#endif

/* A worker runs one source on its own thread, so that a source that blocks holds up no other. */
#ifndef SAMPLER_WORKER_H
#define SAMPLER_WORKER_H

#include "sampler/collector.h"

struct worker_config {
    const struct source *source;
    uint32_t order;
    struct source_paths paths;
    struct profile *profile;
    const struct target *target;   /* NULL unless the source needs one */
    uint32_t found_devices_number; /* for a source that finds its own devices */
    bool polls;                    /* it calls the source's poll() */
};

/* One worker's part of a frame. All zeros is empty, and its memory serves each frame in turn. */
struct worker_result {
    struct frame_entry *entries; /* in order of device id; the frame takes over their blocks */
    size_t count, capacity;
    struct device_list *found; /* a reference to its own devices, if it has such */
    struct sampling sampling;  /* of its fast samples, counted since the result before */
};

struct worker;

struct worker *worker_start(const struct worker_config *config, struct error *error);
/* A worker that is still stuck in its source at the deadline is abandoned, which gives false. */
bool worker_stop(struct worker *worker, int64_t deadline);

/*
 * Asks for a round of readings, and for more at the round's period until the next request. Returns
 * how long to wait for it, which for a mark or the end is `timeout` more than the source usually
 * needs. It is 0 if the worker is not yet due, or is stuck in an earlier round.
 */
int64_t worker_request(struct worker *worker, const struct read_request *round, int64_t timeout);
/* Changes the period and the threshold of the readings between requests. */
void worker_set_sampling(struct worker *worker, int64_t period, double burst_threshold);
/* Returns when every round asked for is done, or at the deadline, which gives false. */
bool worker_wait(struct worker *worker, int64_t deadline);
/* How far behind the counters of any device that is up may have been in its latest round. */
int64_t worker_lag(struct worker *worker);
/* Gathers an entry for each device, done or not, and gives the frame its events and bursts. */
void worker_publish(struct worker *worker, struct frame *frame, struct worker_result *result);

#endif

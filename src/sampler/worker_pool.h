/* The workers of all sources, and the list of links: together they fill a frame. */
#ifndef SAMPLER_WORKER_POOL_H
#define SAMPLER_WORKER_POOL_H

#include "sampler/collector.h"
#include "sampler/config.h"
#include "sampler/profile.h"
#include "sampler/schedule.h"

struct worker_pool;

/* NULL with an error. */
struct worker_pool *worker_pool_start(const struct sampler_config *config, struct error *error);
void worker_pool_stop(struct worker_pool *pool);
/* For the thread that started it: adds one source, which is read from the next frame on. */
int worker_pool_add(struct worker_pool *pool, const struct source *source, struct error *error);

/*
 * Reads the sources for a frame that has its cause and interval. Unless it is wanted, what they
 * counted is left for the next.
 */
void worker_pool_fill(struct worker_pool *pool, struct frame *frame, struct schedule ticks,
                      struct read_request round, bool is_wanted);
/* Returns how far behind the counters of any NIC may be. If there is a NIC, that takes a round. */
int64_t worker_pool_lag(struct worker_pool *pool, int64_t interval);

/* Stops all sources for good, which closes all that they have open. Later frames are empty. */
void worker_pool_retire(struct worker_pool *pool);

/* Any thread may call these two, though not during that. */
void worker_pool_set_sampling(struct worker_pool *pool, int64_t sample, double burst_threshold);
struct profile *worker_pool_profile(const struct worker_pool *pool);

#endif

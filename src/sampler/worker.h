/* A worker runs one source on its own thread, so that a source that blocks holds up no other. */
#ifndef SAMPLER_WORKER_H
#define SAMPLER_WORKER_H

#include "sampler/feed.h"

struct worker;

struct worker *worker_start(const struct source *source, uint32_t order,
                            const struct source_paths *paths, struct error *error);
/* The same for a source that finds its own devices. `number` is that of its roster. */
struct worker *worker_start_on(const struct target *target, uint32_t number, uint32_t order,
                               const struct source_paths *paths, struct error *error);
/* A worker that is still stuck in its source at the deadline is abandoned. */
void worker_stop(struct worker *worker, int64_t deadline);

/* Asks for a round of readings. False if the worker is still busy with an earlier one. */
bool worker_request(struct worker *worker, const struct round *round);
/* Returns when every round asked for is done, or at the deadline. */
void worker_wait(struct worker *worker, int64_t deadline);
/* Adds any devices of its own, a block for each of its devices, done or not, and its events. */
void worker_publish(struct worker *worker, struct frame *frame);

#endif

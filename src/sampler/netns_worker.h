/* One thread that reads all the other namespaces in turn, and adds them to frames. */
#ifndef SAMPLER_NETNS_WORKER_H
#define SAMPLER_NETNS_WORKER_H

#include "sampler/config.h"
#include "sampler/worker.h"

struct netns_worker;

/* What it found at the start. */
struct netns_start {
    bool wants_home; /* the program's own namespace is among those selected */
    bool has_links;  /* that the targets match */
};

/* NULL with an error. */
struct netns_worker *netns_worker_start(const struct sampler_config *config,
                                        struct netns_start *found, struct error *error);
void netns_worker_stop(struct netns_worker *worker, int64_t deadline);

/* At most one, which each namespace reads from its next round on. */
void netns_worker_add(struct netns_worker *worker, const struct source *source);

/* As a worker's. */
int64_t netns_worker_request(struct netns_worker *worker, const struct read_request *round,
                             int64_t timeout);
void netns_worker_wait(struct netns_worker *worker, int64_t deadline);
/* Adds their devices, entries and events to a frame that is otherwise whole. */
void netns_worker_publish(struct netns_worker *worker, struct frame *frame);

#endif

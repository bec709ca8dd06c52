/* The sampler owns the sources and hands over one frame an interval, from a thread of its own. */
#ifndef SAMPLER_SAMPLER_H
#define SAMPLER_SAMPLER_H

#include "sources/directory.h"
#include "sources/source.h"

struct sampler_config {
    const struct source *const *sources; /* ends with NULL */
    struct source_paths paths;
    struct targets targets;
    bool watches_links; /* otherwise only the sources of the host and the namespace run */
    const struct target *userspace_targets;
    size_t userspace_target_count;
    bool globs_may_wait;
    int64_t interval;
    /* Wait seconds for a slow source at the start and the end, as nothing else is reported. */
    bool thorough;
    uint64_t ticks; /* after which the end comes, if known */
};

struct sampler;

struct sampler *sampler_start(const struct sampler_config *config, struct error *error);
void sampler_stop(struct sampler *sampler);

/* Readable while frames may be waiting. */
int sampler_descriptor(const struct sampler *sampler);
/* The oldest waiting frame, for the caller to free; or NULL. */
struct frame *sampler_next_frame(struct sampler *sampler);

/* Closes a frame at once, and starts the next interval from it. */
void sampler_mark(struct sampler *sampler, const char *name);
/* Closes a final frame at once; none follows it. */
void sampler_finish(struct sampler *sampler);
void sampler_set_interval(struct sampler *sampler, int64_t interval);

#endif

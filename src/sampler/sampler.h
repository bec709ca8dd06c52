/* The sampler owns the sources and hands over one frame an interval, from a thread of its own. */
#ifndef SAMPLER_SAMPLER_H
#define SAMPLER_SAMPLER_H

#include "sampler/profile.h"
#include "sources/api/source.h"
#include "sources/links/link_table.h"

struct sampler_config {
    const struct source *const *sources; /* ends with NULL */
    /* Those that are sampled fast besides the cheap ones. Ends with NULL; or NULL. */
    const struct source *const *fast_sources;
    struct source_paths paths;
    struct targets targets;
    bool watches_links; /* otherwise only the sources of the host and the namespace run */
    const struct target *userspace_targets;
    size_t userspace_target_count;
    bool globs_may_wait;
    int64_t interval;
    int64_t sample;         /* 0 for once an interval */
    double burst_threshold; /* packets a second; 0 to judge by the recent level */
    uint32_t speed_mbit;    /* as the user states it, or 0 */
    bool profiles;
    /* Wait seconds for a slow source at the start and the end, as nothing else is reported. */
    bool thorough;
    uint64_t ticks; /* after which the end comes, if known */
};

struct sampler;

struct sampler *sampler_start(const struct sampler_config *config, struct error *error);
void sampler_stop(struct sampler *sampler);

/* Readable while frames may be waiting. */
int sampler_descriptor(const struct sampler *sampler);
/* The oldest waiting frame, for the caller to free or to give back; or NULL. */
struct frame *sampler_next_frame(struct sampler *sampler);
/* Keeps its memory for a later one. */
void sampler_give_back(struct sampler *sampler, struct frame *frame);

/* Closes a frame at once, and starts the next interval from it. */
void sampler_mark(struct sampler *sampler, const char *name);
/* Closes a final frame at once; none follows it. */
void sampler_finish(struct sampler *sampler);
void sampler_set_interval(struct sampler *sampler, int64_t interval);
/* As in the configuration. */
void sampler_set_sampling(struct sampler *sampler, int64_t sample, double burst_threshold);

/* For the caller's thread to switch, and to time its own spans on. */
struct profile *sampler_profile(const struct sampler *sampler);

#endif

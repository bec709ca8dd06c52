/* The workers of all sources, and the list of links: together they fill a frame. */
#ifndef SAMPLER_CREW_H
#define SAMPLER_CREW_H

#include "sampler/sampler.h"
#include "sampler/schedule.h"

struct crew;

/* NULL with an error. */
struct crew *crew_start(const struct sampler_config *config, struct error *error);
void crew_stop(struct crew *crew);

/*
 * Reads the sources for a frame that has its cause and interval. Unless it is wanted, what they
 * counted is left for the next.
 */
void crew_fill(struct crew *crew, struct frame *frame, struct schedule ticks, bool is_wanted);

/* Any thread may call these two. */
void crew_set_sampling(struct crew *crew, int64_t sample, double burst_threshold);
struct profile *crew_profile(const struct crew *crew);

#endif

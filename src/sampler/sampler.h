/* The sampler owns the sources and hands over one frame an interval, from a thread of its own. */
#ifndef SAMPLER_SAMPLER_H
#define SAMPLER_SAMPLER_H

#include "sampler/config.h"
#include "sampler/profile.h"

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
/* Closes a final frame, at once unless it awaits a refresh; none follows it. */
void sampler_finish(struct sampler *sampler);
/* Waits for no refresh from now on. Counts that may then be short are lower bounds. */
void sampler_hurry(struct sampler *sampler);
void sampler_set_interval(struct sampler *sampler, int64_t interval);
/* At most one, which is read from the next frame on. */
int sampler_add_source(struct sampler *sampler, const struct source *source, struct error *error);
/* As in the configuration. */
void sampler_set_sampling(struct sampler *sampler, int64_t sample, double burst_threshold);

/* For the caller's thread to switch, and to time its own spans on. */
struct profile *sampler_profile(const struct sampler *sampler);

#endif

/* The program's own cost, timed with the library's spans and published as a source's stats. */
#ifndef SAMPLER_PROFILE_H
#define SAMPLER_PROFILE_H

#include "lib/nicstat.h"
#include "sources/api/source.h"

struct profile;

/* Off at first, when it holds nothing and a span costs a branch. */
struct profile *profile_new(void);
/* No thread may still be in a span. */
void profile_free(struct profile *profile);
void profile_switch(struct profile *profile, bool on);
bool profile_is_on(const struct profile *profile);

enum profile_part {
    PROFILE_WHOLE, /* a thread that times its outermost spans */
    PROFILE_SHARE  /* one whose "tick" is only its share of the sampler's */
};

/* What the calling thread times its spans on until it asks again; NULL while off. */
struct nicstat_shard *profile_timer(struct profile *profile, enum profile_part part);

static inline void span_begin(struct nicstat_shard *timer, const char *name)
{
    if (timer)
        (void)nicstat_begin(timer, name);
}

static inline void span_end(struct nicstat_shard *timer)
{
    if (timer)
        nicstat_end(timer);
}

#define TICK_SPAN "tick"

/* Its `shared` is the profile, which must have been on. Until prepare() it lists no spans. */
extern const struct source profile_source;

#endif

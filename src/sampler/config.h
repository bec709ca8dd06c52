/* What the sampler is to read, and how often. */
#ifndef SAMPLER_CONFIG_H
#define SAMPLER_CONFIG_H

#include "sources/api/source.h"
#include "sources/links/link_table.h"

/* The namespaces to watch, where that is more than the one that the program is in. */
struct netns_selection {
    bool is_all;
    const char *const *words; /* names, globs, PIDs or paths */
    size_t count;
    const char *home_name;
};

/* The one namespace that the sampler is started in, if that is not the program's own. */
struct entered_netns {
    uint64_t inode;
    const char *word; /* that named it */
    int home;         /* a descriptor of the program's own */
    bool ends_run;    /* the last frame follows when it has gone */
};

struct sampler_config {
    const struct source *const *sources; /* ends with NULL */
    /* Those that are sampled fast besides the cheap ones. Ends with NULL; or NULL. */
    const struct source *const *fast_sources;
    struct source_paths paths;
    struct targets targets;
    struct netns_selection namespaces;
    struct entered_netns entered;
    bool watches_links; /* otherwise only the sources of the host and the namespace run */
    const struct target *userspace_targets;
    size_t userspace_target_count;
    bool globs_may_wait;
    bool runs_command;
    int64_t interval;
    int64_t sample;         /* 0 for once an interval */
    double burst_threshold; /* packets a second; 0 to judge by the recent level */
    uint32_t speed_mbit;    /* as the user states it, or 0 */
    bool profiles;
    /* Wait seconds for a slow source at the start and the end, as nothing else is reported. */
    bool thorough;
    bool awaits_refresh; /* of the NICs' counters, before the first frame and the last */
    uint64_t ticks;      /* after which the end comes, if known */
};

#endif

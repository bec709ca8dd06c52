/* The verdict: how many packets were lost since a baseline, where, and whether that is all. */
#ifndef ANALYSIS_LOSS_VERDICT_H
#define ANALYSIS_LOSS_VERDICT_H

#include "analysis/loss/finding.h"
#include "analysis/loss/gaps.h"
#include "analysis/loss/unwatched.h"

/* The gravest last. */
enum verdict_state { VERDICT_CLEAN, VERDICT_UNSURE, VERDICT_PATH, VERDICT_LOSS };

struct verdict {
    enum verdict_state state;
    uint64_t harmful, unclear, intended; /* packets, by the findings' intent */
    uint64_t elsewhere;                  /* segments that were lost beyond this host */
    uint64_t at_most;                    /* if no counters repeat one another but those that must */
    double offered, share;               /* NAN if not known; `offered` also while all is clean */
    /* Harmful losses, then those that may be intended, intended ones and warnings; largest first.
     */
    struct findings findings;
    struct gaps gaps;
    struct gaps notes;  /* the same, where harmless traffic is the likely cause */
    unsigned unwatched; /* PLACE() of each */
    bool misses_source; /* one is failing, or `link` or `snmp` is left out */
};

/* Of the device, the namespace and the host, or with NULL of every device. */
struct verdict verdict_find(const struct baseline_view *from, const struct device_state *device);
void verdict_free(struct verdict *verdict);
const char *verdict_state_name(enum verdict_state state);

/*
 * The same for one who asks again and again. The cache keeps what was found in each device, so
 * that only those that have changed, or have losses, cost more than a glance.
 */
struct loss_cache *loss_cache_new(void);
void loss_cache_free(struct loss_cache *cache);
/* Needed only where a monitor may have been replaced by another at the same address. */
void loss_cache_forget(struct loss_cache *cache);
struct verdict verdict_cached(struct loss_cache *cache, const struct baseline_view *from,
                              const struct device_state *device);

/* Only what the counters of loss give, with no shares and in no order. It costs far less. */
struct findings verdict_findings(struct loss_cache *cache, const struct baseline_view *from);

#endif

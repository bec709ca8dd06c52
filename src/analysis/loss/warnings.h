/* The warnings that no one counter gives. */
#ifndef ANALYSIS_LOSS_WARNINGS_H
#define ANALYSIS_LOSS_WARNINGS_H

#include "analysis/loss/finding.h"
#include "analysis/queues.h"

/* What a device's figures hold that may call for a warning. */
struct warning_signs {
    uint32_t carrier_losses;
    struct {
        struct imbalance imbalance;
        size_t queues_in_use;
        struct stat_value packets; /* of those queues */
        double link_share;
    } sides[3]; /* by direction */
};

/* False if there are none. */
bool warning_signs_find(struct warning_signs *signs, const struct baseline_view *from,
                        const struct device_state *device);
/* Whether a sign matters also depends on the time since the mark, and on the other findings. */
void loss_add_warnings(struct findings *findings, const struct baseline_view *from,
                       const struct device_state *device, const struct warning_signs *signs);

#endif

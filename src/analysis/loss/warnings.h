/* The warnings that no one counter gives. */
#ifndef ANALYSIS_LOSS_WARNINGS_H
#define ANALYSIS_LOSS_WARNINGS_H

#include "analysis/loss/finding.h"
#include "analysis/queues.h"

/* What a device's figures hold that may call for a warning. */
struct warning_signs {
    bool has_hardware_warning;
    uint32_t carrier_losses;
    size_t delay_stat;  /* the `delay_ms` of the qdisc with the longest */
    int64_t most_delay; /* in milliseconds */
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

/* Of the UDP sockets that were seen nearly full since the mark, the fullest; or NULL. */
const struct item *nearly_full_socket(const struct baseline_view *from);
/* Only if none has overflowed. */
void loss_add_buffer_warning(struct findings *findings, const struct baseline_view *from);
/* Gives warnings of pauses their share of the time, and those of FEC their bit error rate. */
void loss_add_wire_remarks(struct findings *findings, const struct baseline_view *from);

#endif

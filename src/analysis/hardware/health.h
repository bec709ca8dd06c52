/* What the levels and fault counters of a NIC's hardware say of its health. */
#ifndef ANALYSIS_HARDWARE_HEALTH_H
#define ANALYSIS_HARDWARE_HEALTH_H

#include "analysis/loss/rules/causes.h"
#include "query/row.h"
#include "util/format.h"

/* One thing that was looked at. */
struct health_check {
    struct short_text part;
    char text[160];
    bool is_judged;           /* there was something to hold it against */
    enum loss_cause warning;  /* NO_LOSS if all is well */
    struct short_text remark; /* for the warning: the gist of the text */
    struct row evidence;
};

/* All zeros is empty. */
struct health {
    struct health_check *list;
    size_t count, capacity;
};

/* Appends those of PCIe, the health reporters and the module. */
void health_check_parts(struct health *health, const struct baseline_view *from,
                        const struct device_state *device);
void health_free(struct health *health);

struct health_check *health_add(struct health *health, const char *part, const char *format, ...)
    PRINTF_LIKE(3);

#endif

/* A finding: packets lost to one cause, or a warning, with the counters that show it. */
#ifndef ANALYSIS_LOSS_FINDING_H
#define ANALYSIS_LOSS_FINDING_H

#include "analysis/index.h"
#include "analysis/loss/reasons/kernel_reasons.h"
#include "analysis/loss/rules/causes.h"
#include "query/row.h"
#include "util/format.h"

enum { MAX_EVIDENCE = 12 };

struct finding {
    const struct device_state *device_state;
    enum source_scope scope;
    enum loss_cause cause;
    struct stat_value amount; /* since the mark, and a second now */
    double share;             /* of the packets offered where it happened; or NAN */
    bool is_of_forgotten;     /* of links that were removed long enough ago to have no state */
    struct row evidence[MAX_EVIDENCE];
    size_t evidence_count;
    struct finding_sites sites; /* of the kernel's reasons for it */
    struct short_text remark;   /* a figure that is no count, such as a share; or empty */
};

/* All zeros is empty. */
struct findings {
    struct finding *list;
    size_t count, capacity;
};

void findings_free(struct findings *findings);

/* It holds for as long as no finding is added or moved. */
struct finding_index {
    const struct findings *findings;
    struct index by_owner; /* the address of the device state */
    struct index by_netns; /* only those of SCOPE_NAMESPACE that are not of forgotten links */
};

struct finding_index finding_index_of(const struct findings *findings);
void finding_index_free(struct finding_index *index);

static inline const struct cause *cause_of(const struct finding *finding)
{
    return &loss_causes[finding->cause];
}

static inline struct kernel_reasons finding_kernel_reasons(const struct baseline_view *from,
                                                           const struct finding *finding)
{
    const struct baseline_view inside = view_inside(from, finding->device_state);
    return kernel_reasons_of(&inside, &finding->sites, finding->amount.count);
}

/* When there are too many, those that counted least give way. */
void finding_add_evidence(struct finding *finding, const struct row *row);

/* The likely cause, and what is counted if that is not packets on the wire. */
void finding_append_why(struct buffer *out, const struct finding *finding);
/* "rx_out_of_buffer 500, rx0_dropped 3 (queue 0)", and any sockets. */
void finding_append_evidence(struct buffer *out, const struct baseline_view *from,
                             const struct finding *finding);
/* What to try, with this machine's values. */
void finding_append_advice(struct buffer *out, const struct baseline_view *from,
                           const struct finding *finding);
/* One command, to be run in the device's namespace. "{dev}" stands for the device. */
void advice_append_command(struct buffer *out, const struct baseline_view *from,
                           const struct device_state *device, const char *command);
/* "eth0", "blue/eth0", "blue", "namespace" or "host". */
const char *finding_owner(const struct finding *finding);

#endif

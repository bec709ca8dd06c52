/* What the kernel told of one finding's packets: its reasons, their segments and their flows. */
#ifndef ANALYSIS_LOSS_REASONS_KERNEL_REASONS_H
#define ANALYSIS_LOSS_REASONS_KERNEL_REASONS_H

#include "analysis/loss/reasons/sites.h"

enum { MAX_FINDING_SITES = 32, MAX_FINDING_FLOWS = 10 };

/* All zeros is none. */
struct finding_sites {
    struct site_share {
        uint32_t index; /* of its stat */
        bool is_shared; /* with another finding, whose flows cannot be told from this one's */
        uint64_t packets;
    } list[MAX_FINDING_SITES];
    size_t count;
};

/* When there are too many, the smallest is left out. */
void finding_sites_add(struct finding_sites *sites, struct site_share share);

struct kernel_reason {
    const char *name, *meaning; /* the meaning may be NULL */
    char function[ITEM_TEXT_SIZE];
    uint64_t packets;
};

struct dropped_flow {
    const struct item *item; /* for its labels, which frame/drop_site.h names */
    uint64_t packets;
};

/* Each list has the largest first. It lasts as a row does. */
struct kernel_reasons {
    struct kernel_reason reasons[MAX_FINDING_SITES];
    size_t reason_count;
    uint64_t segments; /* 0 unless some buffers held several, and it is known how many */
    struct dropped_flow flows[MAX_FINDING_FLOWS];
    size_t flow_count;
    bool flows_are_short, flows_are_shared;
};

/* `packets` is the finding's count. */
struct kernel_reasons kernel_reasons_of(const struct baseline_view *from,
                                        const struct finding_sites *sites, uint64_t packets);
/* "udp 192.0.2.1:4000 > [2001:db8::1]:53". */
void flow_append_name(struct buffer *out, const struct dropped_flow *flow);
/* Each flow and its count, then what the list lacks, with the separator between them. */
void kernel_reasons_append_flows(struct buffer *out, const struct kernel_reasons *told, size_t most,
                                 const char *separator);

#endif

#include "sources/rtnl/qdisc_limits.h"

#include <linux/pkt_sched.h>
#include <stddef.h>

#include "util/alloc.h"

/* TCA_CAKE_BASE_RATE64 and TCA_FQ_PIE_LIMIT, which older headers lack. */
enum { IN_NO_ATTRIBUTE = 0, CAKE_RATE = 2, FQ_PIE_LIMIT = 1 };

/* A later row for the same field wins, as the kernel adds a wide rate only where it is needed. */
static const struct place {
    char kind[REPLY_KIND_SIZE];
    uint8_t field, type;
    uint8_t offset; /* in that attribute */
    bool is_wide;
    uint8_t header; /* the size of what comes before the attributes */
} places[] = {
    {"pfifo", QLEN_LIMIT, .type = IN_NO_ATTRIBUTE},
    {"pfifo_head_drop", QLEN_LIMIT, .type = IN_NO_ATTRIBUTE},
    {"bfifo", BACKLOG_LIMIT, .type = IN_NO_ATTRIBUTE},
    {"sfq", QLEN_LIMIT, .offset = offsetof(struct tc_sfq_qopt, limit)},
    {"red", BACKLOG_LIMIT, .type = TCA_RED_PARMS},
    {"fq", QLEN_LIMIT, .type = TCA_FQ_PLIMIT},
    {"fq_codel", QLEN_LIMIT, .type = TCA_FQ_CODEL_LIMIT},
    {"fq_pie", QLEN_LIMIT, .type = FQ_PIE_LIMIT},
    {"codel", QLEN_LIMIT, .type = TCA_CODEL_LIMIT},
    {"pie", QLEN_LIMIT, .type = TCA_PIE_LIMIT},
    {"cake", RATE_LIMIT, CAKE_RATE, .is_wide = true},
    {"tbf", BACKLOG_LIMIT, TCA_TBF_PARMS, .offset = offsetof(struct tc_tbf_qopt, limit)},
    {"tbf", RATE_LIMIT, TCA_TBF_PARMS, .offset = offsetof(struct tc_tbf_qopt, rate.rate)},
    {"tbf", RATE_LIMIT, TCA_TBF_RATE64, .is_wide = true},
    {"netem", QLEN_LIMIT, .offset = offsetof(struct tc_netem_qopt, limit)},
    {"netem", RATE_LIMIT, TCA_NETEM_RATE, .header = sizeof(struct tc_netem_qopt)},
    {"netem", RATE_LIMIT, TCA_NETEM_RATE64, .is_wide = true, sizeof(struct tc_netem_qopt)},
};

static uint64_t number_at(const struct place *place, struct attr attr)
{
    if (attr.size <= place->header)
        return 0;
    attr.data += place->header;
    attr.size -= place->header;
    if (place->type != IN_NO_ATTRIBUTE)
        attr = attr_find(attr, place->type);
    uint64_t wide = 0;
    uint32_t narrow = 0;
    size_t size = place->is_wide ? sizeof wide : sizeof narrow;
    if (attr.size >= place->offset + size)
        memcpy(place->is_wide ? (void *)&wide : &narrow, attr.data + place->offset, size);
    return wide | narrow;
}

void qdisc_limits_read(struct reply_row *row, struct attr options)
{
    for (const struct place *place = places; place < places + COUNT_OF(places); place++) {
        uint64_t number =
            memcmp(place->kind, row->kind, sizeof row->kind) == 0 ? number_at(place, options) : 0;
        if (number)
            numbers_set(&row->numbers, place->field, number);
    }
}

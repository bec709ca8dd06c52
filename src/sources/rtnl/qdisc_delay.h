/* How long a qdisc's backlog will take to leave it. */
#ifndef SOURCES_RTNL_QDISC_DELAY_H
#define SOURCES_RTNL_QDISC_DELAY_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros has never had a backlog. */
struct qdisc_delay {
    int64_t since;         /* 0 while the queue is empty */
    uint64_t bytes_then;   /* that had left it by `since` */
    double bytes_a_second; /* measured while it held something; or 0 */
    uint32_t milliseconds;
    bool has_stood; /* it has ever been a millisecond or more */
};

/* `rate_limit` is a shaper's, in bytes a second, or 0. */
void qdisc_delay_update(struct qdisc_delay *delay, int64_t now, uint64_t bytes, uint64_t backlog,
                        uint64_t rate_limit);

#endif

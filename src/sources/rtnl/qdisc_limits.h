/* The rate and the queue's limit among a qdisc's options, which each kind lays out in its own way.
 */
#ifndef SOURCES_RTNL_QDISC_LIMITS_H
#define SOURCES_RTNL_QDISC_LIMITS_H

#include "sources/kernel/attrs.h"
#include "sources/rtnl/qdisc_table.h"

/* Sets those that the row's kind has, from its TCA_OPTIONS. */
void qdisc_limits_read(struct reply_row *row, struct attr options);

#endif

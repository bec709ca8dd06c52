/* Asks the kernel for qdiscs and their filters, and listens for those that come and go. */
#ifndef SOURCES_RTNL_QDISC_READER_H
#define SOURCES_RTNL_QDISC_READER_H

#include "sources/rtnl/other_links.h"

struct qdisc_reader {
    struct netlink requests, notifications;
    struct dump_cache replies;
    struct qdisc_table table;
    struct tc_filters filters;
    struct other_links others;
    const struct device_list *devices; /* of this round */
    int listen_error;
    bool has_packets_64;
    int asked_for;        /* the ifindex in the present request, or 0 */
    bool heard_of_others; /* so this kernel dumps every device, whichever is asked for */
    bool changes, lost_changes, lost_late_changes, must_tell_of_loss;
};

void qdisc_reader_open(struct qdisc_reader *reader, const struct source_paths *paths);
void qdisc_reader_close(struct qdisc_reader *reader);
/* Once a round. A failure is left in `replies.error`. */
void qdisc_reader_read(struct qdisc_reader *reader, const struct device_list *devices);

#endif

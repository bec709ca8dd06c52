/* The places where packets can be lost that no source covers in a run. */
#ifndef ANALYSIS_LOSS_UNWATCHED_H
#define ANALYSIS_LOSS_UNWATCHED_H

#include "query/row.h"

enum loss_place {
    PLACE_NIC,
    PLACE_LINK,
    PLACE_QDISC,
    PLACE_BRIDGE,
    PLACE_BACKLOG,
    PLACE_STACK,
    PLACE_INPUT_BALANCE,
    PLACE_OUTPUT_BALANCE,
    PLACE_FIREWALL,
    PLACE_CONNTRACK,
    PLACE_NFQUEUE,
    PLACE_IPSEC,
    PLACE_NEIGHBOUR,
    PLACE_CAPTURE,
    PLACE_OTHER_LINKS,
    PLACE_COUNT,
};

#define PLACE(place) (1U << (place))

/* These two give a PLACE() for each. */
unsigned unwatched_on_device(const struct device_state *device);
unsigned unwatched_in_namespace(const struct baseline_view *from);
/* The fixed word of reports. */
const char *loss_place_name(enum loss_place place);

#endif

/*
 * How the `reasons` source names what it counts. A stat's name is the kernel's reason, and its
 * instance is the site: "FUNCTION TRAFFIC", then " DEVICE" if that is known.
 */
#ifndef FRAME_DROP_SITE_H
#define FRAME_DROP_SITE_H

#define REASONS_SOURCE "reasons"
/* Ends the name of the stat beside it that counts the segments after each buffer's first. */
#define EXTRA_SEGMENTS "_extra_segments"
#define FLOW_KIND "dropped_flow"

/* The labels of such an item. The first three are its stat's. Any of the last four may be empty. */
enum flow_label {
    FLOW_REASON,
    FLOW_SITE,
    FLOW_DIR,
    FLOW_PROTOCOL,
    FLOW_SOURCE,
    FLOW_SOURCE_PORT,
    FLOW_DESTINATION,
    FLOW_DESTINATION_PORT,
};

#endif

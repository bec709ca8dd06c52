/*
 * A counter that was reset and has passed its saved value looks sound by itself. This finds what
 * else shows the reset.
 */
#ifndef MARKS_RESET_EVIDENCE_H
#define MARKS_RESET_EVIDENCE_H

#include "marks/mark_match.h"

struct reset_evidence {
    bool of_link, of_driver, of_qdisc;
};

/* For a device that was saved. It says what it finds in events. */
struct reset_evidence reset_evidence_find(const struct mark_match *match,
                                          const struct device_match *device);
bool reset_evidence_covers(struct reset_evidence evidence, const char *source);

#endif

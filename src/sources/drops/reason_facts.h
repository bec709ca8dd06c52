/* What the kernel's reasons mean, and which of its drops are part of healthy traffic. */
#ifndef SOURCES_DROPS_REASON_FACTS_H
#define SOURCES_DROPS_REASON_FACTS_H

#include "stats/layout.h"

struct reason_facts {
    bool is_loss;
    bool is_on_way_out; /* even of a packet that was received first */
    const char *meaning;
};

struct reason_facts reason_facts_of(const char *reason, const char *function, const char *traffic);

#endif

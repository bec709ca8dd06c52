/* What saved text shares with the `qdisc` source. */
#ifndef SOURCES_RTNL_QDISC_FIELDS_H
#define SOURCES_RTNL_QDISC_FIELDS_H

#include "sources/api/listing.h"

/* Those of ingress and clsact, or of any other kind. */
const struct field *qdisc_fields(bool is_hook, size_t *count);

#endif

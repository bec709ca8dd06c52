/* How saved interfaces are stacked, so that a bond or the far end of a veth repeats no loss. */
#ifndef IMPORT_DUMPS_DUMP_TOPOLOGY_H
#define IMPORT_DUMPS_DUMP_TOPOLOGY_H

#include "import/dumps/dump_devices.h"

/* Sets each device's kind, settings and topology, in which its place from 1 is its index. */
void dump_topology_find(struct dump_devices *devices, struct dumps *dumps);

#endif

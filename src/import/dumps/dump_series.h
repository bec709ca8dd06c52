/*
 * A series is the successive dumps of one view of a device's counters, such as ifconfig's. Several
 * views of one source at one time are joined, so that a loss in all of them counts once.
 */
#ifndef IMPORT_DUMPS_DUMP_SERIES_H
#define IMPORT_DUMPS_DUMP_SERIES_H

#include "import/dumps/dump.h"

/* Sets each dump's series, once it has its device. Returns how many there are. */
size_t dump_series_find(struct dumps *dumps, size_t device_count);
/* Once the dumps are in order of sample, leaves one for each device and source in each. */
void dump_series_join(struct dumps *dumps, size_t series_count);

#endif

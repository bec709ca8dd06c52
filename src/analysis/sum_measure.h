/* Measures a device's sums at each frame, for the monitor to follow. See sum_rows.h. */
#ifndef ANALYSIS_SUM_MEASURE_H
#define ANALYSIS_SUM_MEASURE_H

#include "monitor/monitor.h"

/* The rates of the device's sums in the latest frame; NULL if it has none. */
struct source_block *sums_measure(const struct monitor *monitor, const struct device_state *device);

#endif

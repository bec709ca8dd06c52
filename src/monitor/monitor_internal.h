/* What monitor.c, which takes in readings and marks, needs of monitor_devices.c. */
#ifndef MONITOR_MONITOR_INTERNAL_H
#define MONITOR_MONITOR_INTERNAL_H

#include "monitor/monitor.h"

/* Gives it a copy of a device that is in no list. */
void device_state_keep(struct device_state *device_state, const struct device *device);
/* `remarks` may be NULL. */
void monitor_take_details(const struct monitor *monitor, struct device_state *device_state,
                          struct source_remarks *remarks);
struct device_state *monitor_find_or_add_device(struct monitor *monitor, uint32_t id);

/* The frame's list must be the monitor's already, and the one before must still be held. */
void monitor_follow_devices(struct monitor *monitor, struct frame *frame);
/* Follows the entries that hold their last counts. */
void monitor_end_removed_devices(struct monitor *monitor, const struct device_list *devices);

#endif

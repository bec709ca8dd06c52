/* Tells from two frames, for far less than a verdict costs, where a loss or a setting may be new.
 */
#ifndef ANALYSIS_EPISODES_FRAME_SIGNS_H
#define ANALYSIS_EPISODES_FRAME_SIGNS_H

#include "monitor/monitor.h"

enum { SIGN_OF_LOSS = 1 << 0, SIGN_OF_SETTING = 1 << 1 };

struct device_sign {
    uint32_t device_id;
    unsigned signs;
};

/* All zeros has seen nothing. */
struct frame_signs {
    struct device_sign *list; /* a device may be in it twice */
    size_t count, capacity;
    unsigned all;
    bool has_traffic; /* some counter of a device or of the namespace moved */

    struct stat_class *classes; /* a hash table of what each stat that has moved stands for */
    size_t class_count, class_capacity;
};

/* The monitor has taken `previous`, and is yet to take `frame`. */
void frame_signs_find(struct frame_signs *signs, const struct monitor *monitor,
                      const struct frame *frame, const struct frame *previous);
void frame_signs_free(struct frame_signs *signs);

#endif

/* The bursts that frames have told of. */
#ifndef MONITOR_BURSTS_H
#define MONITOR_BURSTS_H

#include "frame/frame.h"

enum { MAX_KEPT_BURSTS = 16384 };

struct kept_burst {
    struct burst burst;
    uint64_t number; /* counted from 1 */
    int64_t told_at; /* the time of its frame */
};

/* In the order told. When full it forgets its older half. All zeros is empty. */
struct burst_list {
    struct kept_burst *list;
    size_t count, capacity;
    int64_t forgotten_until; /* when the last of those forgotten was told */
    uint64_t forgotten;
};

void burst_list_add(struct burst_list *bursts, const struct frame *frame);
/* The index of the first that was told after that time, or `count`. */
size_t burst_list_after(const struct burst_list *bursts, int64_t time);
/* False if some that were told after that time have been forgotten. */
bool burst_list_is_whole(const struct burst_list *bursts, int64_t time);

#endif

/* Things that happened, as opposed to things that were counted. */
#ifndef FRAME_EVENT_H
#define FRAME_EVENT_H

#include <stdint.h>

#include "frame/device.h"
#include "util/error.h"

enum event_type {
    EVENT_ADDED,
    EVENT_REMOVED,
    EVENT_RENAMED,
    EVENT_CARRIER,
    EVENT_LINK,
    EVENT_LAYOUT,
    EVENT_RESET,
    EVENT_SOURCE,
    EVENT_MARK,
    EVENT_LOG,
    EVENT_OVERFLOW,
    EVENT_REPLAY,
    EVENT_PACE,
    EVENT_SETTING, /* found from the frames, and so never recorded */
};

struct event {
    int64_t wall;
    enum event_type type;
    char device[DEVICE_NAME_SIZE]; /* empty for none */
    char netns[DEVICE_NAME_SIZE];  /* empty for the program's own */
    char message[224];
    bool is_gap; /* it says that lost packets may have gone uncounted */
};

enum { EVENT_LIST_LIMIT = 4096 };

/* Oldest first. When full it forgets its older half, and counts them. All zeros is empty. */
struct event_list {
    struct event *events;
    size_t count, capacity;
    uint64_t forgotten;
};

struct event_line {
    char text[sizeof(struct event)];
};

/* The namespace that --netns entered has gone, and the frame holds its last reading. */
static inline bool event_ends_namespace(const struct event *event)
{
    return event->type == EVENT_REMOVED && !event->device[0] && !event->netns[0];
}

const char *event_type_name(enum event_type type);
/* "eth0: carrier lost", or the message alone if it is about no device. */
struct event_line event_line(const struct event *event);

/* Stamps the event with the present time, and returns it. `device` may be NULL. */
struct event *event_add(struct event_list *list, enum event_type type, const char *device,
                        const char *format, ...) PRINTF_LIKE(4);
/* Appends the events of `from`, and one that says how many it has forgotten. */
void event_list_append(struct event_list *list, const struct event_list *from);
/* The same, and leaves `from` empty. */
void event_list_take(struct event_list *list, struct event_list *from);
void event_list_sort(struct event_list *list);
void event_list_free(struct event_list *list);

#endif

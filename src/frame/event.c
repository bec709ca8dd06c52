#include "frame/event.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

const char *event_type_name(enum event_type type)
{
    static const char *const names[] = {
        [EVENT_ADDED] = "added",     [EVENT_REMOVED] = "removed",   [EVENT_RENAMED] = "renamed",
        [EVENT_CARRIER] = "carrier", [EVENT_LINK] = "link",         [EVENT_LAYOUT] = "layout",
        [EVENT_RESET] = "reset",     [EVENT_SOURCE] = "source",     [EVENT_MARK] = "mark",
        [EVENT_LOG] = "log",         [EVENT_OVERFLOW] = "overflow", [EVENT_REPLAY] = "replay",
        [EVENT_PACE] = "pace",       [EVENT_SETTING] = "setting",
    };
    return names[type];
}

struct event_line event_line(const struct event *event)
{
    struct event_line line;
    snprintf(line.text, sizeof line.text, "%s%s%s%s%s", event->netns,
             event->netns[0] && event->device[0] ? "/" : "", event->device,
             event->netns[0] || event->device[0] ? ": " : "", event->message);
    return line;
}

static struct event *next_event(struct event_list *list)
{
    if (list->count == EVENT_LIST_LIMIT) {
        list->count /= 2;
        list->forgotten += list->count;
        memcpy(list->events, list->events + list->count, list->count * sizeof *list->events);
    }
    return APPEND(list->events, list->count, list->capacity);
}

struct event *event_add(struct event_list *list, enum event_type type, const char *device,
                        const char *format, ...)
{
    struct event *event = next_event(list);
    event->wall = clock_wall();
    event->type = type;
    text_copy(event->device, sizeof event->device, device ? device : "");
    event->netns[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(event->message, sizeof event->message, format, arguments);
    va_end(arguments);
    return event;
}

void event_list_append(struct event_list *list, const struct event_list *from)
{
    for (size_t i = 0; i < from->count; i++)
        *next_event(list) = from->events[i];
    if (from->forgotten)
        event_add(list, EVENT_OVERFLOW, NULL, "%" PRIu64 " earlier events were not kept",
                  from->forgotten);
}

void event_list_take(struct event_list *list, struct event_list *from)
{
    event_list_append(list, from);
    event_list_free(from);
}

static int compare_time(const void *a, const void *b)
{
    const struct event *left = a;
    const struct event *right = b;
    return (left->wall > right->wall) - (left->wall < right->wall);
}

void event_list_sort(struct event_list *list)
{
    if (list->count > 1)
        qsort(list->events, list->count, sizeof *list->events, compare_time);
}

void event_list_free(struct event_list *list)
{
    free(list->events);
    *list = (struct event_list){0};
}

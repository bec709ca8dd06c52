#include "run/trouble_events.h"

bool event_is_trouble(const struct event *event)
{
    return event->is_gap || event->type == EVENT_SOURCE || event->type == EVENT_CARRIER ||
           event->type == EVENT_LINK || event->type == EVENT_REMOVED ||
           event->type == EVENT_RESET || event->type == EVENT_OVERFLOW;
}

void tell_of_trouble(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (event_is_trouble(&events->events[i]))
            log_error("%s", event_line(&events->events[i]).text);
}

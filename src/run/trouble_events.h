/* The events that go to stderr when no report on standard output shows them. */
#ifndef RUN_TROUBLE_EVENTS_H
#define RUN_TROUBLE_EVENTS_H

#include "frame/event.h"

bool event_is_trouble(const struct event *event);
void tell_of_trouble(const struct event_list *events);

#endif

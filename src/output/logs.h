/* The log files of a run. One that fails is tried again with each report. */
#ifndef OUTPUT_LOGS_H
#define OUTPUT_LOGS_H

#include "output/sink.h"

struct log {
    char *path;
    struct sink *sink; /* NULL while logging is off */
    bool failing;
    uint64_t lost_reports;
    struct error last_fault;
};

/* All zeros is none. */
struct logs {
    struct log *list;
    size_t count, capacity;
    bool (*is_hurried)(void); /* for the sinks */
};

/* Takes over the sink. A file that is there already is not added twice. */
void logs_add(struct logs *logs, struct sink *sink);
bool logs_are_on(const struct logs *logs);
size_t logs_failing(const struct logs *logs);

/* Adds an event when a log starts to fail, and when it recovers. */
void logs_write(struct logs *logs, const struct report *report, struct event_list *events);

void logs_stop(struct logs *logs);
/* Opens them all again. Returns 0, or -1 and leaves them off. */
int logs_restart(struct logs *logs, struct error *error);
/* Stops and frees them, saying on stderr what each has lost. Returns 0, or -1 if any has. */
int logs_finish(struct logs *logs);

#endif

/* The log files of a run. One that fails or is stuck is tried again with each report. */
#ifndef OUTPUT_LOGS_H
#define OUTPUT_LOGS_H

#include "output/log_file.h"

/* What a log has missed since the last report that it took. */
struct log_gap {
    uint64_t reports;
    int64_t first_wall;
    struct event_list events;
};

struct log {
    struct log_file *file;
    struct io_thread *writer;
    void (*late_step)(void *); /* not yet seen to end; until then, the file is the writer's */
    struct buffer name;
    bool takes_frames, takes_rows, is_document, failing, lost_its_reader;
    bool is_cut; /* for its file, at the next step */
    uint64_t lost_reports;
    /* Of the write under way: whether it is for this log, and has gone well so far. */
    bool is_chosen, is_due;
    uint64_t made_up_for;
    struct log_gap gap;
    struct log_gap in_flight; /* what the write under way makes up for, unless it fails */
    struct error last_fault;
};

/* All zeros is none. */
struct logs {
    struct log *list;
    size_t count, capacity;
    bool are_on;
    bool (*stop_requested)(void); /* for the sinks */
    int64_t timeout_ns;           /* for one that blocks */
    int64_t stuck_at;             /* when that last ran out; or 0 */
    bool ends_promptly;           /* at the end too, it is not waited for without limit */
    uint64_t size_limit;          /* on the files of each log; or 0 */
    bool of_tree;                 /* the reports have a tree */
};

/*
 * "-" is a recording on standard output. With NO_WALL_TIME, a dated name waits for the time of the
 * first report. A file that is there already is not added twice. Returns 0 or -1.
 */
int logs_add(struct logs *logs, const char *pattern, int64_t wall, struct error *error);
/* The file that it is written to now. */
const char *log_name(const struct log *log);
bool logs_are_on(const struct logs *logs);
/* Whether any takes frames, or else reports. */
bool logs_take(const struct logs *logs, bool frames);
/* Whether any needs a report's `rows`. */
bool logs_take_rows(const struct logs *logs);
size_t logs_failing(const struct logs *logs);
/* True if there is none, or the only one was a pipe whose reader has left. */
bool logs_are_over(const struct logs *logs);

/* These add an event when a log starts to fail, recovers or is opened anew. */
void logs_write(struct logs *logs, const struct report *report, struct event_list *events);
void logs_record(struct logs *logs, const struct frame_to_write *to_write,
                 struct event_list *events);
/* Says that the input lacks frames here, so that a recording does not claim to be whole. */
void logs_cut(struct logs *logs);

void logs_stop(struct logs *logs);
/* Opens them all again. Returns 0, or -1 and leaves them off. */
int logs_restart(struct logs *logs, int64_t wall, struct error *error);
/* Stops and frees them, saying on stderr what each has lost. Returns 0, or -1 if any has. */
int logs_finish(struct logs *logs);

#endif

/* The outputs of a run: standard output, the logs and the gates, and when a report is due. */
#ifndef RUN_REPORTER_H
#define RUN_REPORTER_H

#include "options/options.h"
#include "output/fail_check.h"
#include "output/logs.h"
#include "output/printer.h"
#include "run/abilities.h"

/* A mark of this name closes a frame for the logs to end with, and sets no baseline. */
#define CLOSE_LOGS_MARK ""

/* The baseline from which --fail-on-loss judges what --from chooses of a recording. */
#define RANGE_MARK "--from"

struct profile;

struct reporter {
    const struct options *options;
    bool on_screen;
    unsigned abilities;      /* of the input */
    struct profile *profile; /* or NULL */
    struct monitor *monitor; /* borrowed, as are the next two */
    struct journal *journal;
    const struct origin *origin;

    struct printer *out; /* NULL on screen, and with --quiet */
    struct logs logs;
    struct exporter *exporter; /* NULL unless an output is for Prometheus */
    struct fail_check fail_check;
    struct loss_gate loss_gate;
    bool has_unjudged_frames;
    const char *cut_short;     /* why the gates have not seen the whole run; or NULL */
    struct loss_cache *losses; /* NULL in a replay, which may build its monitor anew */
    struct rows rows;
    struct event_list unprinted, unlogged;
    struct event_list unrecorded; /* the logs' own events since the last frame */
    struct frame *baseline;       /* of --since, for each file of a recording; or NULL */
    uint64_t frame_number;        /* of the next */
    bool is_closing_logs, has_unreported_frames, has_lost_stdout;
    uint64_t reports;
    int64_t reported_at;
    int64_t printed_at, logged_at; /* the times of the previous reports, written or not */
    bool has_last_frame;
    bool has_ended; /* no further frame is wanted */
};

/* Whether any output is for Prometheus. */
bool reporter_exports(const struct options *options);
bool reporter_writes_documents(const struct options *options);

/* Opens the outputs, once the first group of members is set. Returns 0 or -1. */
int reporter_open(struct reporter *reporter, struct error *error);
/*
 * Closes them, and `out` too if it was taken from the reporter. Returns 0, or -1 if anything was
 * lost, as is then said on stderr. The gates are left for the caller to finish.
 */
int reporter_close(struct reporter *reporter, struct printer *out);
/* Goes on with the monitor of another run. */
void reporter_restart(struct reporter *reporter, struct monitor *monitor, struct journal *journal);

/* Each frame comes here before the monitor has it. `previous` is the one before, or NULL. */
void reporter_record(struct reporter *reporter, const struct frame *frame,
                     const struct frame *previous, uint64_t missing, bool is_reported);
/* The first report covers the time from then. */
void reporter_start_at(struct reporter *reporter, int64_t time);
/* Once the monitor has the frame, takes its events and writes the report if one is due. */
void reporter_take_frame(struct reporter *reporter, struct frame *frame, bool is_first,
                         bool is_reported);
/* Moves the events to the monitor's list, and keeps them for the next report. */
void reporter_take_events(struct reporter *reporter, struct event_list *events);
/* The same, but off screen it says them on stderr at once. */
void reporter_warn(struct reporter *reporter, struct event_list *warnings);
/* Has the gates judge, and documents sum up, the monitor's run, which has no further frame. */
void reporter_judge_run(struct reporter *reporter);
/* The same, after writing the summary or the list if frames have come that it would cover. */
void reporter_leave_run(struct reporter *reporter);
/* The frames have ended without a final one. */
void reporter_end(struct reporter *reporter);

#endif

/* One run of the monitor: it takes frames, live or replayed, and writes the reports that are due.
 */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "import/text_import.h"
#include "options/options.h"
#include "output/fail_check.h"
#include "output/logs.h"
#include "output/printer.h"
#include "run/since.h"
#include "sampler/sampler.h"

struct player;
struct timeline;

struct run {
    const struct options *options;
    bool on_screen;
    int signal_descriptor;
    int home_namespace; /* a descriptor of the one that --netns left, or -1 */
    int sysfs;          /* of the namespace that it entered, or -1 */
    struct short_text sysfs_path;
    char namespace_name[256];
    struct sampler *sampler;    /* only one of these three is set */
    struct text_import *replay; /* of saved text */
    struct player *player;      /* of recordings */
    struct monitor *monitor;    /* a player replaces it now and then */
    uint64_t monitors_made;
    struct since since;
    bool is_leading_in; /* a baseline from before the run is set, and its start is to come */

    struct printer *out; /* NULL on screen, and with --quiet */
    struct logs logs;
    struct exporter *exporter; /* NULL unless an output is for Prometheus */
    struct fail_check fail_check;
    struct rows rows;
    struct event_list unprinted, unlogged;
    struct origin origin;         /* of the frames, for recordings */
    struct frame *previous;       /* the frame taken last, or NULL */
    uint64_t frame_number;        /* of the next */
    struct event_list unrecorded; /* what the logs had to say since that frame */
    bool is_closing_logs, owes_report;
    uint64_t reports;
    int64_t reported_at;
    int64_t printed_at, logged_at; /* the times of the previous reports, written or not */
    bool ready, has_last_frame, ended, failed;
};

/* Returns 0 or -1. Either way, run_finish() must follow. */
int run_start(struct run *run, const struct options *options, bool on_screen, struct error *error);
/* Returns 0; 1 if any output was lost, or 3 if --fail-if matched, as is then said on stderr. */
int run_finish(struct run *run);

/* Takes the frames that are waiting, or a turn's worth. True if there were any. */
bool run_take_frames(struct run *run);
/* The same, once there are some. The sampler never keeps one long, whatever its sources do. */
void run_wait_for_frames(struct run *run);
/* Asks for a final frame. */
void run_ask_to_finish(struct run *run);
/* Readable while frames may be waiting; -1 where only time tells. */
int run_descriptor(const struct run *run);
/* Milliseconds until there may be a frame though that is not readable; -1 for never. */
int run_timeout_ms(const struct run *run);
/* Sets a baseline: at a fresh reading, or in a recording at the frame taken last. */
void run_ask_for_mark(struct run *run, const char *name);
/* Stops the logs, once they have what has happened since the last report. */
void run_ask_to_stop_logs(struct run *run);
/* NULL unless the files of a recording are on screen. */
struct timeline *run_timeline(const struct run *run);
/* What the main thread times its own spans on; NULL unless the program is profiling itself. */
struct nicstat_shard *run_timer(const struct run *run);
/* False until the first frame has come. */
bool run_has_baseline(const struct run *run);

/* The rest is for the player. This takes over the frame, before which some may be missing. */
void run_take_frame(struct run *run, struct frame *frame, uint64_t missing, bool is_reported);
/* Forgets all frames, as those of another run are to come. */
void run_begin_anew(struct run *run, const struct origin *origin);
/* Sets a baseline at the frame taken last. */
void run_mark(struct run *run, const char *name);
/* Takes the events, and off screen also says them on stderr. */
void run_warn(struct run *run, struct event_list *warnings);
/* Writes the summary or the list, if frames have come that it would have covered. */
void run_settle_reports(struct run *run);
/* Whether any output is for Prometheus. */
bool run_exports(const struct options *options);

#endif

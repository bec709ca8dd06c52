/* One run of the monitor: it takes frames, live or replayed, and writes the reports that are due.
 */
#ifndef RUN_H
#define RUN_H

#include "fail_check.h"
#include "options.h"
#include "output/logs.h"
#include "record/replay.h"
#include "record/saved_mark.h"
#include "sampler/sampler.h"

struct run {
    const struct options *options;
    bool on_screen;
    int signal_descriptor;
    int home_namespace; /* a descriptor of the one that --netns left, or -1 */
    int sysfs;          /* of the namespace that it entered, or -1 */
    struct short_text sysfs_path;
    char namespace_name[256];
    struct sampler *sampler; /* one of these two is NULL */
    struct replay *replay;
    struct monitor *monitor;
    struct saved_mark since; /* until the first frame */
    bool is_leading_in;      /* a baseline from before the run is set, and its start is to come */

    struct sink *out; /* NULL on screen, and with --quiet */
    struct logs logs;
    struct exporter *exporter; /* NULL unless an output is for Prometheus */
    struct fail_check fail_check;
    struct rows rows;
    struct event_list unprinted, unlogged;
    uint64_t reports;
    int64_t reported_at;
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
/* Readable while frames may be waiting; -1 for a replay, whose frames are always ready. */
int run_descriptor(const struct run *run);
/* What the main thread times its own spans on; NULL unless the program is profiling itself. */
struct nicstat_shard *run_timer(const struct run *run);
/* False until the first frame has come. */
bool run_has_baseline(const struct run *run);

#endif

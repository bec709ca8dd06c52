/* One run of the program: an input gives frames to a pipeline, until a signal or the end. */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "run/input.h"

/* Its parts point at each other, so it must not be moved once it has started. */
struct run {
    const struct options *options;
    int signal_descriptor;
    struct input *input;
    struct pipeline pipeline;
    struct reporter reporter;
    bool is_ready, has_failed;
};

/* Returns 0 or -1. Either way, run_finish() must follow. */
int run_start(struct run *run, const struct options *options, bool on_screen, struct error *error);
/* Its last step, which needs the input and the pipeline. Returns 0 or -1. */
int run_open_outputs(struct run *run, struct error *error);
/* Returns 0; 1 if any output was lost, or 3 or 4 from a gate, as is then said on stderr. */
int run_finish(struct run *run);

/* Takes the frames that are waiting, for 50 ms at most. True if there were any. */
bool run_take_frames(struct run *run);
/* The same, once there are some. */
void run_wait_for_frames(struct run *run);
/* Asks for a final frame. */
void run_ask_to_finish(struct run *run);
/* Stops the logs, once they have what has happened since the last report. */
void run_ask_to_stop_logs(struct run *run);
/* Takes no more frames, until run_finish() needs a last one. */
void run_end(struct run *run);
bool run_has_ended(const struct run *run);

#endif

/* What becomes of each frame: one monitor consumes it, and a reporter, if there is one, writes it
 * out. */
#ifndef RUN_PIPELINE_H
#define RUN_PIPELINE_H

#include "analysis/episodes/journal.h"
#include "run/reporter.h"
#include "run/since.h"

struct pipeline {
    const struct options *options;
    bool on_screen;
    bool seeks;                /* it passes over frames, so its episodes must come from a survey */
    struct reporter *reporter; /* borrowed; or NULL */
    struct monitor *monitor;   /* replaced by pipeline_restart() */
    struct journal *journal;   /* the same */
    /* Optional: is given each run as it is left, by pipeline_restart() or pipeline_end(). */
    void (*take_run)(void *context, const struct pipeline *pipeline);
    void *context;
    uint64_t position; /* of the frame to come, in a recording */
    uint64_t monitors_made;
    struct origin origin; /* of the frames */
    struct since since;
    struct frame *previous; /* the frame taken last, or NULL */
    bool starts_at_zero;    /* the first frame counts its devices from zero */
    bool awaits_start;      /* the frame taken last was the baseline frame */
    bool has_reported_frames, has_last_frame;
};

void pipeline_init(struct pipeline *pipeline, const struct options *options, bool on_screen);
void pipeline_free(struct pipeline *pipeline);
/* Forgets all frames, as those of another run are to come. */
void pipeline_restart(struct pipeline *pipeline, const struct origin *origin);

/*
 * Takes over the frame, before which some may be missing. Returns one that it no longer needs, for
 * the caller to free or to fill again; or NULL.
 */
struct frame *pipeline_take_frame(struct pipeline *pipeline, struct frame *frame, uint64_t missing,
                                  bool is_reported);
/* Sets a baseline at the frame taken last. */
void pipeline_mark(struct pipeline *pipeline, const char *name);
/* Takes the events, and off screen also says them on stderr. */
void pipeline_warn(struct pipeline *pipeline, struct event_list *warnings);
/* The frames have ended without a final one. */
void pipeline_end(struct pipeline *pipeline);
/* False until the first frame has come. */
bool pipeline_has_baseline(const struct pipeline *pipeline);

#endif

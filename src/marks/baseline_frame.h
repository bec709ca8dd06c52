/*
 * Starts a run from before its first reading. A mark's frame is made up and put first, timed in the
 * past, whose counts are those of the first frame less the growth since (modulo 2^64). So
 * baselines, panes and recordings need know nothing of saved marks.
 */
#ifndef MARKS_BASELINE_FRAME_H
#define MARKS_BASELINE_FRAME_H

#include "marks/mark_match.h"

/*
 * Both return the frame that goes before `first`. They give `first` blocks that say which growth is
 * a lower bound, and the events that say why.
 */
struct frame *baseline_frame_from_mark(struct frame *first, const char *name,
                                       const struct saved_mark *mark,
                                       const struct host_identity *now,
                                       const struct device_context *context);
/* Every counter stood at zero, `uptime` ago; that is 0 if unknown. */
struct frame *baseline_frame_from_zero(struct frame *first, const char *name, int64_t uptime);
/* Recordings have no flag for it. Ask only of a run's first frame, which is otherwise the start. */
bool is_baseline_frame(const struct frame *frame);

#endif

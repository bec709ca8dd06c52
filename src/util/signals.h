/* Signal handlers only take note; the main loop acts. */
#ifndef UTIL_SIGNALS_H
#define UTIL_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

#include "util/error.h"

struct pending_signals {
    int stop;         /* a signal that asks us to end; or 0 */
    bool to_us_alone; /* that one came from kill(), not from the terminal */
    bool mark, resized, suspend;
};

/* Returns a descriptor that is readable when a signal is pending or a child has ended; or -1. */
int signals_catch(struct error *error);
/* From now on we exit if the main thread cannot take a signal to stop for 2 s, as on a dead mount.
 */
void signals_end_stuck_reads(void);
/* Sets what a handler calls when a signal kills us, as in a crash; or NULL. */
void signals_before_dying(void (*act)(void));
/* From now on Ctrl-Z is only noted, and signals_suspend() stops us until we are continued. */
void signals_catch_suspend(void);
void signals_suspend(void);
struct pending_signals signals_take(void);
bool signals_stop_was_asked(void);
/* The signals that we ignore and that a child must not. */
const sigset_t *signals_ignored_by_us(void);

#endif

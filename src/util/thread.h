/* Background threads, and waking a thread that waits in poll(). */
#ifndef UTIL_THREAD_H
#define UTIL_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "util/error.h"

/* The thread takes no signals but its own faults. Names have up to 15 bytes. Returns 0 or -1. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                 struct error *error);

/* A descriptor that is readable from wakeup_fd_signal() until it is cleared. Returns it, or -1. */
int wakeup_fd_open(struct error *error);
/* Safe in a signal handler. */
void wakeup_fd_signal(int wakeup_fd);
void wakeup_fd_clear(int wakeup_fd);

/* How many nanoseconds this thread has waited for a processor; always 0 if that is not known. */
int64_t thread_time_in_queue(void);

/*
 * Wakes one thread that sleeps until a deadline. A condition variable would do, but costs a second
 * system call each time. All zeros is the start.
 */
struct futex_event {
    atomic_uint count;
};

/* For a later futex_event_wait(), before looking at what the signaller would have changed. */
static inline unsigned futex_event_count(struct futex_event *event)
{
    return atomic_load(&event->count);
}

void futex_event_signal(struct futex_event *event);
/* Returns at the next signal, at the monotonic deadline unless that is 0, or spuriously. */
void futex_event_wait(struct futex_event *event, unsigned count, int64_t deadline);

#endif

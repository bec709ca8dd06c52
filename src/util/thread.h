/* Background threads, and waking a thread that waits in poll(). */
#ifndef UTIL_THREAD_H
#define UTIL_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "util/error.h"

/* Starts a thread that takes no signals but its own faults. Returns 0 or -1. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                 struct error *error);

/* A descriptor that is readable from a ring until the next clear. Returns it, or -1. */
int doorbell_open(struct error *error);
/* Safe in a signal handler. */
void doorbell_ring(int doorbell);
void doorbell_clear(int doorbell);

/* The nanoseconds for which this thread has waited for a processor; always 0 if that is not known.
 */
int64_t thread_time_in_queue(void);

/*
 * Wakes one thread that sleeps until a deadline. A condition variable would do, but costs a second
 * system call each time. All zeros is the start.
 */
struct alarm {
    atomic_uint rings;
};

/* For a later alarm_wait(), before looking at what the ringer would have changed. */
static inline unsigned alarm_rings(struct alarm *alarm)
{
    return atomic_load(&alarm->rings);
}

void alarm_ring(struct alarm *alarm);
/* Returns once it has rung again, at the monotonic deadline unless that is 0, or for no reason. */
void alarm_wait(struct alarm *alarm, unsigned rings, int64_t deadline);

#endif

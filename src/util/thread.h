/* Background threads, and waking a thread that waits in poll(). */
#ifndef UTIL_THREAD_H
#define UTIL_THREAD_H

#include <pthread.h>

#include "util/error.h"

/* Starts a thread that takes no signals. Returns 0 or -1. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                 struct error *error);

/* A descriptor that is readable from a ring until the next clear. Returns it, or -1. */
int doorbell_open(struct error *error);
/* Safe in a signal handler. */
void doorbell_ring(int doorbell);
void doorbell_clear(int doorbell);

#endif

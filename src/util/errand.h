/* A thread for calls that may never return, so that their caller can stop waiting. */
#ifndef UTIL_ERRAND_H
#define UTIL_ERRAND_H

#include <stdbool.h>
#include <stdint.h>

#define ENDLESS_PATIENCE INT64_MAX

struct errand;

/*
 * Once `is_hurried` says so, no job is waited for longer than two seconds. Returns NULL if there
 * can be no thread; the other functions take that, and run each job at once.
 */
struct errand *errand_new(bool (*is_hurried)(void));
/* It must not be busy. */
void errand_free(struct errand *errand);

/* Starts the job and waits for it. It must not be busy. */
bool errand_run(struct errand *errand, void (*job)(void *), void *argument, int64_t patience);
/* False if the job is still running after so many nanoseconds; all that it uses is then its own. */
bool errand_wait(struct errand *errand, int64_t patience);
bool errand_is_busy(struct errand *errand);

#endif

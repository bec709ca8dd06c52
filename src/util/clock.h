/* Time in nanoseconds. Rates use the monotonic clock; the wall clock is only for labels. */
#ifndef UTIL_CLOCK_H
#define UTIL_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

#define NO_WALL_TIME INT64_MIN

int64_t clock_monotonic(void);
int64_t clock_wall(void);
/* The CPU time that this thread has used. */
int64_t clock_thread(void);

static inline double clock_seconds(int64_t nanoseconds)
{
    return (double)nanoseconds / 1e9;
}

/* Until a monotonic time, or a signal. */
void clock_sleep_until(int64_t deadline);

/* A condition variable whose deadlines are monotonic times. */
void clock_condition_init(pthread_cond_t *condition);
/* False once the deadline has passed. */
bool clock_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

#endif

/* A thread for calls that may never return, so that their caller can stop waiting. */
#ifndef UTIL_IO_THREAD_H
#define UTIL_IO_THREAD_H

#include <stdbool.h>
#include <stdint.h>

#define NO_TIMEOUT INT64_MAX

struct io_thread;

/*
 * Once `stop_requested` says so, no job is waited for longer than two seconds. Returns NULL if
 * there can be no thread; the other functions take that, and run each job at once.
 */
struct io_thread *io_thread_new(const char *name, bool (*stop_requested)(void));
/* It must not be busy. */
void io_thread_free(struct io_thread *io);

/* It must not be busy. */
void io_thread_start(struct io_thread *io, void (*job)(void *), void *argument);
/* Starts the job and waits for it. */
bool io_thread_run(struct io_thread *io, void (*job)(void *), void *argument, int64_t timeout_ns);
/* False if the job is still running after so many nanoseconds; all that it uses is then its own. */
bool io_thread_wait(struct io_thread *io, int64_t timeout_ns);
bool io_thread_is_busy(struct io_thread *io);

/* Frees it without waiting. `release` gets the last job's argument once that job has ended. */
void io_thread_abandon(struct io_thread *io, void (*release)(void *));
/* One job on a thread of its own. False if it did not end in time, and so was abandoned. */
bool io_thread_call(void (*job)(void *), void (*release)(void *), void *argument,
                    int64_t timeout_ns);

#endif

#include "util/io_thread.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/signals.h"
#include "util/thread.h"

#define STOP_TIMEOUT (2 * SECOND)
/* A signal does not end a wait for a condition. */
#define STOP_CHECK_PERIOD (100 * MILLISECOND)

struct io_thread {
    bool (*stop_requested)(void);
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    void (*job)(void *); /* NULL unless it is busy */
    void *argument;
    void (*release)(void *); /* set if it was abandoned */
    bool stopping;
};

static void destroy(struct io_thread *io)
{
    pthread_cond_destroy(&io->changed);
    pthread_mutex_destroy(&io->lock);
    free(io);
}

static void *serve(void *argument)
{
    struct io_thread *io = argument;
    pthread_mutex_lock(&io->lock);
    while (io->job || !io->stopping) {
        if (!io->job) {
            pthread_cond_wait(&io->changed, &io->lock);
            continue;
        }
        pthread_mutex_unlock(&io->lock);
        io->job(io->argument);
        pthread_mutex_lock(&io->lock);
        io->job = NULL;
        pthread_cond_signal(&io->changed);
    }
    pthread_mutex_unlock(&io->lock);
    if (io->release) {
        io->release(io->argument);
        destroy(io);
    }
    return NULL;
}

struct io_thread *io_thread_new(const char *name, bool (*stop_requested)(void))
{
    struct io_thread *io = xcalloc(1, sizeof *io);
    io->stop_requested = stop_requested;
    pthread_mutex_init(&io->lock, NULL);
    clock_condition_init(&io->changed);
    struct error we_can_do_without;
    if (thread_start(&io->thread, name, serve, io, &we_can_do_without) == 0)
        return io;
    destroy(io);
    return NULL;
}

void io_thread_free(struct io_thread *io)
{
    if (!io)
        return;
    pthread_mutex_lock(&io->lock);
    io->stopping = true;
    pthread_mutex_unlock(&io->lock);
    pthread_cond_signal(&io->changed);
    pthread_join(io->thread, NULL);
    destroy(io);
}

void io_thread_abandon(struct io_thread *io, void (*release)(void *))
{
    pthread_detach(io->thread);
    pthread_mutex_lock(&io->lock);
    io->release = release;
    io->stopping = true;
    pthread_cond_signal(&io->changed);
    pthread_mutex_unlock(&io->lock);
}

bool io_thread_call(void (*job)(void *), void (*release)(void *), void *argument,
                    int64_t timeout_ns)
{
    struct io_thread *io = io_thread_new("file", signals_stop_was_asked);
    bool has_ended = io_thread_run(io, job, argument, timeout_ns);
    if (has_ended)
        io_thread_free(io);
    else
        io_thread_abandon(io, release);
    return has_ended;
}

void io_thread_start(struct io_thread *io, void (*job)(void *), void *argument)
{
    if (!io) {
        job(argument);
        return;
    }
    pthread_mutex_lock(&io->lock);
    io->job = job;
    io->argument = argument;
    pthread_mutex_unlock(&io->lock);
    pthread_cond_signal(&io->changed);
}

bool io_thread_run(struct io_thread *io, void (*job)(void *), void *argument, int64_t timeout_ns)
{
    io_thread_start(io, job, argument);
    return io_thread_wait(io, timeout_ns);
}

bool io_thread_wait(struct io_thread *io, int64_t timeout_ns)
{
    if (!io)
        return true;
    int64_t begun = clock_monotonic();
    pthread_mutex_lock(&io->lock);
    for (int64_t waited = 0; io->job && waited < timeout_ns; waited = clock_monotonic() - begun) {
        if (io->stop_requested() && timeout_ns - waited > STOP_TIMEOUT)
            timeout_ns = waited + STOP_TIMEOUT;
        int64_t until = waited + STOP_CHECK_PERIOD;
        clock_wait_until(&io->changed, &io->lock,
                         begun + (until < timeout_ns ? until : timeout_ns));
    }
    bool is_done = !io->job;
    pthread_mutex_unlock(&io->lock);
    return is_done;
}

bool io_thread_is_busy(struct io_thread *io)
{
    return !io_thread_wait(io, 0);
}

#include "util/io_thread.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/clock.h"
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
    bool stopping;
};

static void *serve(void *argument)
{
    struct io_thread *io_thread = argument;
    pthread_mutex_lock(&io_thread->lock);
    while (!io_thread->stopping) {
        if (!io_thread->job) {
            pthread_cond_wait(&io_thread->changed, &io_thread->lock);
            continue;
        }
        pthread_mutex_unlock(&io_thread->lock);
        io_thread->job(io_thread->argument);
        pthread_mutex_lock(&io_thread->lock);
        io_thread->job = NULL;
        pthread_cond_signal(&io_thread->changed);
    }
    pthread_mutex_unlock(&io_thread->lock);
    return NULL;
}

static void destroy(struct io_thread *io_thread)
{
    pthread_cond_destroy(&io_thread->changed);
    pthread_mutex_destroy(&io_thread->lock);
    free(io_thread);
}

struct io_thread *io_thread_new(const char *name, bool (*stop_requested)(void))
{
    struct io_thread *io_thread = xcalloc(1, sizeof *io_thread);
    io_thread->stop_requested = stop_requested;
    pthread_mutex_init(&io_thread->lock, NULL);
    clock_condition_init(&io_thread->changed);
    struct error we_can_do_without;
    if (thread_start(&io_thread->thread, name, serve, io_thread, &we_can_do_without) == 0)
        return io_thread;
    destroy(io_thread);
    return NULL;
}

void io_thread_free(struct io_thread *io_thread)
{
    if (!io_thread)
        return;
    pthread_mutex_lock(&io_thread->lock);
    io_thread->stopping = true;
    pthread_mutex_unlock(&io_thread->lock);
    pthread_cond_signal(&io_thread->changed);
    pthread_join(io_thread->thread, NULL);
    destroy(io_thread);
}

bool io_thread_run(struct io_thread *io_thread, void (*job)(void *), void *argument,
                   int64_t timeout_ns)
{
    if (!io_thread) {
        job(argument);
        return true;
    }
    pthread_mutex_lock(&io_thread->lock);
    io_thread->job = job;
    io_thread->argument = argument;
    pthread_mutex_unlock(&io_thread->lock);
    pthread_cond_signal(&io_thread->changed);
    return io_thread_wait(io_thread, timeout_ns);
}

bool io_thread_wait(struct io_thread *io_thread, int64_t timeout_ns)
{
    if (!io_thread)
        return true;
    int64_t begun = clock_monotonic();
    pthread_mutex_lock(&io_thread->lock);
    for (int64_t waited = 0; io_thread->job && waited < timeout_ns;
         waited = clock_monotonic() - begun) {
        if (io_thread->stop_requested() && timeout_ns - waited > STOP_TIMEOUT)
            timeout_ns = waited + STOP_TIMEOUT;
        int64_t until = waited + STOP_CHECK_PERIOD;
        clock_wait_until(&io_thread->changed, &io_thread->lock,
                         begun + (until < timeout_ns ? until : timeout_ns));
    }
    bool is_done = !io_thread->job;
    pthread_mutex_unlock(&io_thread->lock);
    return is_done;
}

bool io_thread_is_busy(struct io_thread *io_thread)
{
    return !io_thread_wait(io_thread, 0);
}

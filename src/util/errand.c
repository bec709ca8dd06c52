#include "util/errand.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/thread.h"

#define HURRIED_PATIENCE (2 * SECOND)
/* A signal does not end a wait for a condition. */
#define HURRY_CHECK_PERIOD (100 * MILLISECOND)

struct errand {
    bool (*is_hurried)(void);
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    void (*job)(void *); /* NULL unless it is busy */
    void *argument;
    bool stopping;
};

static void *serve(void *argument)
{
    struct errand *errand = argument;
    pthread_mutex_lock(&errand->lock);
    while (!errand->stopping) {
        if (!errand->job) {
            pthread_cond_wait(&errand->changed, &errand->lock);
            continue;
        }
        pthread_mutex_unlock(&errand->lock);
        errand->job(errand->argument);
        pthread_mutex_lock(&errand->lock);
        errand->job = NULL;
        pthread_cond_signal(&errand->changed);
    }
    pthread_mutex_unlock(&errand->lock);
    return NULL;
}

static void destroy(struct errand *errand)
{
    pthread_cond_destroy(&errand->changed);
    pthread_mutex_destroy(&errand->lock);
    free(errand);
}

struct errand *errand_new(bool (*is_hurried)(void))
{
    struct errand *errand = xcalloc(1, sizeof *errand);
    errand->is_hurried = is_hurried;
    pthread_mutex_init(&errand->lock, NULL);
    clock_condition_init(&errand->changed);
    struct error we_can_do_without;
    if (thread_start(&errand->thread, "errand", serve, errand, &we_can_do_without) == 0)
        return errand;
    destroy(errand);
    return NULL;
}

void errand_free(struct errand *errand)
{
    if (!errand)
        return;
    pthread_mutex_lock(&errand->lock);
    errand->stopping = true;
    pthread_mutex_unlock(&errand->lock);
    pthread_cond_signal(&errand->changed);
    pthread_join(errand->thread, NULL);
    destroy(errand);
}

bool errand_run(struct errand *errand, void (*job)(void *), void *argument, int64_t patience)
{
    if (!errand) {
        job(argument);
        return true;
    }
    pthread_mutex_lock(&errand->lock);
    errand->job = job;
    errand->argument = argument;
    pthread_mutex_unlock(&errand->lock);
    pthread_cond_signal(&errand->changed);
    return errand_wait(errand, patience);
}

bool errand_wait(struct errand *errand, int64_t patience)
{
    if (!errand)
        return true;
    int64_t begun = clock_monotonic();
    pthread_mutex_lock(&errand->lock);
    for (int64_t waited = 0; errand->job && waited < patience; waited = clock_monotonic() - begun) {
        if (errand->is_hurried() && patience - waited > HURRIED_PATIENCE)
            patience = waited + HURRIED_PATIENCE;
        int64_t until = waited + HURRY_CHECK_PERIOD;
        clock_wait_until(&errand->changed, &errand->lock,
                         begun + (until < patience ? until : patience));
    }
    bool is_done = !errand->job;
    pthread_mutex_unlock(&errand->lock);
    return is_done;
}

bool errand_is_busy(struct errand *errand)
{
    return !errand_wait(errand, 0);
}

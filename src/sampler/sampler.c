#include "sampler/sampler.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sampler/worker_pool.h"
#include "sources/kernel/namespace.h"
#include "sources/netns/netns_holder.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/format.h"
#include "util/text.h"
#include "util/thread.h"

enum { MAX_WAITING_MARKS = 16, MAX_WAITING_FRAMES = 32, LINGER_SAMPLES = 10 };

/* A burst that ends with a command is known to have ended only after some quiet samples. */
#define LONGEST_LINGER (20 * MILLISECOND)
/* Enough for the slowest driver that is listed. */
#define LONGEST_REFRESH_WAIT (11 * SECOND)

struct sampler {
    struct worker_pool *pool;
    pthread_t thread;
    bool has_thread;
    int wakeup_fd;
    uint64_t last_tick; /* or 0 */
    bool awaits_refresh;
    struct entered_netns entered;
    struct netns_holder holder;
    int watched; /* a descriptor of the namespace that was entered, under the lock; or -1 */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct schedule ticks;
    int64_t sample, finish_at; /* 0 for none */
    double burst_threshold;
    char marks[MAX_WAITING_MARKS][MARK_NAME_SIZE];
    size_t mark_count;
    bool stopping, is_hurried;
    struct frame *oldest, *newest, *spare;
    size_t waiting;
};

static int64_t next_deadline(const struct sampler *sampler)
{
    return sampler->finish_at ? sampler->finish_at : sampler->ticks.next;
}

/* Waits for the next reason to read, and returns a frame that says what it is; NULL to stop. */
static struct frame *begin_frame(struct sampler *sampler)
{
    while (!sampler->stopping && !sampler->mark_count && clock_monotonic() < next_deadline(sampler))
        clock_wait_until(&sampler->changed, &sampler->lock, next_deadline(sampler));
    if (sampler->stopping)
        return NULL;

    struct frame *frame = sampler->spare ? sampler->spare : xcalloc(1, sizeof *frame);
    sampler->spare = frame->next;
    frame->next = NULL;
    frame->interval = sampler->ticks.period;
    frame->sampling.burst_threshold = sampler->burst_threshold;
    if (sampler->mark_count) {
        frame->cause = FRAME_MARK;
        memcpy(frame->mark, sampler->marks[0], sizeof frame->mark);
        memmove(sampler->marks, sampler->marks + 1, --sampler->mark_count * sizeof frame->mark);
    } else if (sampler->finish_at) {
        frame->cause = FRAME_FINAL;
    } else {
        frame->cause = FRAME_TICK;
        schedule_take(&sampler->ticks, clock_monotonic(), sampler->ticks.period / 2);
    }
    return frame;
}

static void enqueue(struct sampler *sampler, struct frame *frame)
{
    *(sampler->newest ? &sampler->newest->next : &sampler->oldest) = frame;
    sampler->newest = frame;
    sampler->waiting++;
    wakeup_fd_signal(sampler->wakeup_fd);
}

/*
 * Waits until the NICs' counters hold all that has happened so far, and returns how long that was.
 * Seeing one counter step would not do, as a driver may have several timers.
 */
static int64_t await_refresh(struct sampler *sampler, struct frame *frame, bool is_first)
{
    if (sampler->is_hurried)
        return 0;
    int64_t begun = clock_monotonic();
    pthread_mutex_unlock(&sampler->lock);
    int64_t lag = worker_pool_lag(sampler->pool, frame->interval);
    pthread_mutex_lock(&sampler->lock);
    /* Timers run late. */
    int64_t wait = lag + lag / 10 < LONGEST_REFRESH_WAIT ? lag + lag / 10 : LONGEST_REFRESH_WAIT;
    while (clock_monotonic() < begun + wait && !sampler->stopping) {
        /* What ends before it has begun has nothing to wait for. */
        sampler->is_hurried |= is_first && sampler->finish_at;
        if (sampler->is_hurried)
            break;
        clock_wait_until(&sampler->changed, &sampler->lock, begun + wait);
    }
    int64_t waited = clock_monotonic() - begun;
    if (lag && !is_first)
        event_add(&frame->events, EVENT_PACE, NULL,
                  "the run went on for %s, so that NICs could refresh their counters",
                  format_brief_time((double)waited).text);
    return waited;
}

/* Its sockets, files and threads would keep a deleted container's links and addresses in being. */
static void leave_namespace(struct sampler *sampler, struct frame *frame)
{
    event_add(&frame->events, EVENT_REMOVED, NULL, "the namespace is gone");
    worker_pool_retire(sampler->pool);
    (void)namespace_join(sampler->entered.home);
    sampler->holder.inode = 0;
    close(sampler->watched);
    sampler->watched = -1;
    if (sampler->entered.ends_run && frame->cause == FRAME_TICK)
        frame->cause = FRAME_FINAL;
    else if (sampler->entered.ends_run)
        sampler->finish_at = clock_monotonic();
}

static void *keep_sampling(void *argument)
{
    struct sampler *sampler = argument;
    pthread_mutex_lock(&sampler->lock);
    bool first = true;
    bool finished = false;
    for (struct frame *frame; !finished && (frame = begin_frame(sampler));) {
        const struct schedule ticks = sampler->ticks;
        /* If frames are not being taken, readings go on and gather in one longer frame. */
        bool wanted = frame->cause != FRAME_TICK || sampler->waiting < MAX_WAITING_FRAMES;
        struct read_request round = {.interval = frame->interval,
                                     .cut = frame->cause != FRAME_TICK,
                                     .is_last =
                                         frame->cause == FRAME_FINAL ||
                                         (sampler->last_tick && ticks.taken == sampler->last_tick)};
        if (sampler->awaits_refresh && (first || round.is_last)) {
            round.waited = await_refresh(sampler, frame, first);
            round.must_be_fresh = round.is_last;
            sampler->awaits_refresh = first;
        }
        pthread_mutex_unlock(&sampler->lock);
        bool is_gone = !first && !netns_is_held(&sampler->holder);
        round.cut |= is_gone;
        wanted |= is_gone;
        worker_pool_fill(sampler->pool, frame, ticks, round, wanted);
        pthread_mutex_lock(&sampler->lock);
        if (is_gone)
            leave_namespace(sampler, frame);

        /* First readings take longer, as they learn the names; a full interval must follow them. */
        if (frame->cause == FRAME_MARK)
            sampler->ticks.next = (first ? clock_monotonic() : frame->time) + sampler->ticks.period;
        first = false;
        finished = frame->cause == FRAME_FINAL;
        if (wanted)
            enqueue(sampler, frame);
        else
            frame_free(frame);
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

struct sampler *sampler_start(const struct sampler_config *config, struct error *error)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    sampler->ticks.period = config->interval;
    sampler->sample = config->sample;
    sampler->entered = config->entered;
    sampler->holder.inode = config->entered.inode;
    sampler->watched =
        config->entered.inode ? open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC) : -1;
    if (config->entered.inode && strchr(config->entered.word, '/'))
        buffer_puts(&sampler->holder.path, config->entered.word);
    sampler->last_tick = config->ticks;
    sampler->awaits_refresh = config->awaits_refresh;
    sampler->burst_threshold = config->burst_threshold;
    pthread_mutex_init(&sampler->lock, NULL);
    clock_condition_init(&sampler->changed);
    sampler_mark(sampler, START_MARK);
    sampler->wakeup_fd = wakeup_fd_open(error);
    sampler->has_thread =
        sampler->wakeup_fd >= 0 && (sampler->pool = worker_pool_start(config, error)) &&
        thread_start(&sampler->thread, "sampler", keep_sampling, sampler, error) == 0;
    if (sampler->has_thread)
        return sampler;
    sampler_stop(sampler);
    return NULL;
}

void sampler_stop(struct sampler *sampler)
{
    if (!sampler)
        return;
    pthread_mutex_lock(&sampler->lock);
    sampler->stopping = true;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
    if (sampler->has_thread)
        pthread_join(sampler->thread, NULL);

    worker_pool_stop(sampler->pool);
    while (sampler->oldest)
        frame_free(sampler_next_frame(sampler));
    for (struct frame *frame; (frame = sampler->spare); frame_free(frame))
        sampler->spare = frame->next;
    if (sampler->wakeup_fd >= 0)
        close(sampler->wakeup_fd);
    if (sampler->watched >= 0)
        close(sampler->watched);
    buffer_free(&sampler->holder.path);
    pthread_cond_destroy(&sampler->changed);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler);
}

int sampler_descriptor(const struct sampler *sampler)
{
    return sampler->wakeup_fd;
}

struct frame *sampler_next_frame(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    struct frame *frame = sampler->oldest;
    if (frame) {
        sampler->oldest = frame->next;
        sampler->waiting--;
    }
    if (frame && !sampler->oldest) {
        sampler->newest = NULL;
        wakeup_fd_clear(sampler->wakeup_fd);
    }
    pthread_mutex_unlock(&sampler->lock);
    return frame;
}

void sampler_give_back(struct sampler *sampler, struct frame *frame)
{
    frame_clear(frame);
    pthread_mutex_lock(&sampler->lock);
    frame->next = sampler->spare;
    sampler->spare = frame;
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_mark(struct sampler *sampler, const char *name)
{
    pthread_mutex_lock(&sampler->lock);
    /* A mark that has not been taken yet will do for a second of the same name. */
    size_t slot = 0;
    while (slot < sampler->mark_count && strcmp(sampler->marks[slot], name) != 0)
        slot++;
    if (slot == sampler->mark_count && slot < MAX_WAITING_MARKS)
        text_copy(sampler->marks[sampler->mark_count++], MARK_NAME_SIZE, name);
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_finish(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    int64_t linger = LINGER_SAMPLES * sampler->sample;
    if (!sampler->finish_at)
        sampler->finish_at =
            clock_monotonic() + (linger < LONGEST_LINGER ? linger : LONGEST_LINGER);
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_hurry(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->is_hurried = true;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_set_interval(struct sampler *sampler, int64_t interval)
{
    pthread_mutex_lock(&sampler->lock);
    int64_t now = clock_monotonic();
    int64_t next = sampler->ticks.next - sampler->ticks.period + interval;
    sampler->ticks.period = interval;
    /* Ticks of a schedule that did not exist yet were not missed. */
    sampler->ticks.next = next < now ? now : next;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_set_sampling(struct sampler *sampler, int64_t sample, double burst_threshold)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->sample = sample;
    sampler->burst_threshold = burst_threshold;
    worker_pool_set_sampling(sampler->pool, sample, burst_threshold);
    pthread_mutex_unlock(&sampler->lock);
}

int sampler_add_source(struct sampler *sampler, const struct source *source, struct error *error)
{
    pthread_mutex_lock(&sampler->lock);
    /* Its thread must start in the namespace that is watched. */
    int fault = sampler->watched >= 0 ? namespace_join(sampler->watched) : 0;
    int result = fault ? FAIL(error, "cannot enter the namespace: %s", strerror(fault))
                       : worker_pool_add(sampler->pool, source, error);
    if (sampler->watched >= 0)
        (void)namespace_join(sampler->entered.home);
    pthread_mutex_unlock(&sampler->lock);
    return result;
}

struct profile *sampler_profile(const struct sampler *sampler)
{
    return worker_pool_profile(sampler->pool);
}

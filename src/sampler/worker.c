#include "sampler/worker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "base/compiler.h"
#include "sampler/schedule.h"
#include "sampler/throttle.h"
#include "sources/api/found_devices.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/format.h"
#include "util/thread.h"

/* The kernel may wake a thread this late to save power, which is half of the shortest period. */
#define USUAL_TIMER_SLACK (50 * MICROSECOND)

/* A sleep that nothing can end costs about a tenth less, and a request can wait this long. */
#define LONGEST_NAP MILLISECOND

/* Some things that a source watches come without a link event. */
#define NEED_PERIOD (5 * SECOND)

/* The readings that it takes for a source's rates to fall to zero once it is no longer needed. */
enum { PERIOD_PER_SLACK = 20, LAST_READINGS = 2, PREFETCHED_DEVICES = 4 };

struct worker {
    struct worker_config config;
    pthread_t thread;
    struct found_devices *found_devices; /* if the source finds its own devices */
    struct collector_reader reader;

    /* For a source with is_needed(), and the sampler's thread alone. */
    int64_t next_need_check;
    uint32_t checked_serial;
    int readings_left;
    bool is_needed, has_thread, has_slept;

    pthread_mutex_t lock; /* for the rest; never held while the source is called */
    pthread_cond_t done;
    struct futex_event wakeup;
    /* In order of device id. worker_request() appends, and only the worker's thread removes those
     * that it may have reached. */
    struct collector *collectors;
    uint32_t last_device_id, last_reached_id;
    struct read_request wanted;   /* its devices are NULL when nothing is wanted */
    struct read_request standing; /* asked for last, and repeated by the fast samples */
    struct device_list *found;    /* by its latest discovery pass */
    struct event_list events;
    struct burst_queue bursts;
    struct source_block *recent_block; /* for collector_publish_shared() */

    int64_t wanted_period; /* of fast samples; 0 for none */
    double burst_threshold;
    struct schedule samples;
    struct throttle throttle;
    char caveat[SOURCE_MESSAGE_SIZE];    /* says that it is throttled */
    int64_t began_reading, reading_time; /* of its latest round */
    int64_t next_poll;
    int64_t busy_since; /* with a round or a poll */
    bool all_lack_it;   /* by the latest frame */
    bool is_reading, is_on_request, is_holding, stopping;
};

static bool has_new_devices(const struct worker *worker, const struct device_list *devices)
{
    return devices->count && devices->devices[devices->count - 1].id > worker->last_device_id;
}

static void add_collectors(struct worker *worker, const struct device_list *devices)
{
    if (!has_new_devices(worker, devices))
        return;
    struct collector **end = &worker->collectors;
    while (*end) {
        struct collector *collector = *end;
        /* Devices may come and go for as long as the source is stuck. */
        if (collector->device_id > worker->last_reached_id &&
            !device_list_find(devices, collector->device_id)) {
            *end = collector->next;
            collector_free(collector);
        } else {
            end = &collector->next;
        }
    }
    for (size_t i = 0; i < devices->count; i++) {
        if (devices->devices[i].id <= worker->last_device_id)
            continue;
        worker->last_device_id = devices->devices[i].id;
        if (devices->devices[i].is_removed && !worker->config.source->reads_removed)
            continue;
        if (worker->config.source->only_on_nics && device_counts_in_software(&devices->devices[i]))
            continue;
        *end = collector_new(worker->config.source, worker->config.order, &devices->devices[i]);
        end = &(*end)->next;
    }
}

/* Collectors and devices are both in order of id, so `*at` only moves on. */
static const struct device *device_of(const struct collector *collector,
                                      const struct device_list *devices, size_t *at)
{
    if (collector->device_id == NO_DEVICE)
        return NULL;
    while (*at < devices->count && devices->devices[*at].id < collector->device_id)
        ++*at;
    if (*at + PREFETCHED_DEVICES < devices->count)
        __builtin_prefetch(&devices->devices[*at + PREFETCHED_DEVICES]);
    bool is_there = *at < devices->count && devices->devices[*at].id == collector->device_id &&
                    (!devices->devices[*at].is_removed || collector->source->reads_removed);
    return is_there ? &devices->devices[*at] : NULL;
}

/* The devices last until the next discovery pass. */
static struct device_list *discover(struct worker *worker, const struct device_list *links)
{
    found_devices_begin(worker->found_devices, links);
    span_begin(worker->reader.timer, "survey");
    worker->config.source->discover(worker->reader.shared, worker->found_devices);
    struct device_list *found = found_devices_end(worker->found_devices);
    span_end(worker->reader.timer);
    pthread_mutex_lock(&worker->lock);
    device_list_unref(worker->found);
    worker->found = found;
    add_collectors(worker, found);
    worker->last_reached_id = worker->last_device_id;
    event_list_take(&worker->events, found_devices_events(worker->found_devices));
    pthread_mutex_unlock(&worker->lock);
    return found;
}

/* Returns with the lock held. */
HOT static void read_collectors(struct worker *worker, const struct read_request *round,
                                bool is_on_request)
{
    struct collector_reader *reader = &worker->reader;
    const struct device_list *devices =
        worker->found_devices ? discover(worker, round->devices) : round->devices;
    if (worker->config.source->prepare) {
        span_begin(reader->timer, "prepare");
        worker->config.source->prepare(reader->shared, devices);
        span_end(reader->timer);
    }
    reader->call.is_between_reports = !is_on_request;
    reader->call.is_for_mark = round->cut || round->is_last;
    size_t at = 0;
    pthread_mutex_lock(&worker->lock);
    for (struct collector **link = &worker->collectors; *link && !worker->stopping;) {
        struct collector *collector = *link;
        const struct device *device = device_of(collector, devices, &at);
        if (!device && collector->device_id != NO_DEVICE) {
            if (collector->device_id > worker->last_reached_id)
                break; /* added for a later round */
            *link = collector->next;
            collector_free(collector);
            continue;
        }
        link = &collector->next;
        /* Until the list of links catches up, its index may be another's. */
        if (collector->has_ended || (collector->gone && !is_on_request))
            continue;
        collector_prefetch(collector->next);
        stat_meter_prefetch_readings(collector->meter);
        pthread_mutex_unlock(&worker->lock);
        collector_read(collector, reader, device);
        pthread_mutex_lock(&worker->lock);
        collector_absorb(collector, reader, round,
                         (struct collector_changes){&worker->events, &worker->bursts});
    }
}

static int64_t asked_period(const struct worker *worker)
{
    int64_t interval = worker->standing.interval;
    int64_t period = worker->wanted_period && worker->wanted_period < interval
                         ? worker->wanted_period
                         : interval;
    int64_t least = worker->config.source->least_period;
    return period > least ? period : least;
}

static void announce_throttle(struct worker *worker)
{
    const struct throttle *throttle = &worker->throttle;
    const char *name = worker->config.source->name;
    worker->caveat[0] = '\0';
    if (throttle->least_period) {
        snprintf(worker->caveat, sizeof worker->caveat,
                 "slowed to every %.16s, as a reading takes %.16s",
                 format_duration(throttle->least_period).text,
                 format_brief_time((double)throttle->cost).text);
        event_add(&worker->events, EVENT_PACE, NULL, "%s is %s", name, worker->caveat);
    } else {
        event_add(&worker->events, EVENT_PACE, NULL, "%s is read every %s again", name,
                  format_duration(asked_period(worker)).text);
    }
    for (struct collector *collector = worker->collectors; collector; collector = collector->next)
        collector->has_changes = true;
}

HOT static void follow_period(struct worker *worker)
{
    int64_t period = throttle_period(&worker->throttle, asked_period(worker));
    if (period >= worker->standing.interval)
        period = 0;
    if (period == worker->samples.period)
        return;
    worker->samples.period = period;
    worker->samples.next = clock_monotonic() + period;
    int64_t slack = period / PERIOD_PER_SLACK;
    /* 0 brings back the usual. */
    (void)prctl(PR_SET_TIMERSLACK, (unsigned long)(slack < USUAL_TIMER_SLACK ? slack : 0));
}

static void take_request(struct worker *worker)
{
    device_list_unref(worker->standing.devices);
    worker->standing = worker->wanted;
    worker->wanted = (struct read_request){0};
    worker->last_reached_id = worker->last_device_id;
}

/* Called and returns with the lock held. */
HOT static void read_round(struct worker *worker, bool is_on_request, int64_t now)
{
    struct read_request round = worker->standing;
    round.cut &= is_on_request;
    round.must_be_fresh &= is_on_request;
    round.period = throttle_period(&worker->throttle, asked_period(worker));
    round.burst_threshold = worker->burst_threshold;
    worker->is_reading = true;
    worker->is_on_request = is_on_request;
    worker->began_reading = worker->busy_since = now;
    pthread_mutex_unlock(&worker->lock);

    /* On a busy machine a reading may be slow and yet cost nobody anything. */
    bool is_in_question = throttle_is_in_question(&worker->throttle);
    int64_t queued_before = is_in_question ? thread_time_in_queue() : 0;
    int64_t begun = is_in_question ? clock_monotonic() : now;
    struct nicstat_shard *timer = profile_timer(worker->config.profile, PROFILE_SHARE);
    worker->reader.timer = timer;
    worker->reader.round_begun = now;
    span_begin(timer, is_on_request ? TICK_SPAN : "sample");
    span_begin(timer, worker->config.source->name);
    read_collectors(worker, &round, is_on_request);
    span_end(timer);
    span_end(timer);

    int64_t cost = worker->reading_time = clock_monotonic() - begun;
    if (is_in_question)
        cost -= thread_time_in_queue() - queued_before;
    if (throttle_take(&worker->throttle, cost, asked_period(worker), round.interval))
        announce_throttle(worker);
    worker->is_reading = worker->is_on_request = false;
    if (is_on_request || worker->stopping)
        pthread_cond_broadcast(&worker->done);
}

static void sleep_until(struct worker *worker, int64_t deadline)
{
    unsigned wakeups = futex_event_count(&worker->wakeup);
    bool is_nap = deadline && worker->samples.period <= LONGEST_NAP;
    pthread_mutex_unlock(&worker->lock);
    if (is_nap)
        clock_sleep_until(deadline);
    else
        futex_event_wait(&worker->wakeup, wakeups, deadline);
    pthread_mutex_lock(&worker->lock);
}

/* Called and returns with the lock held. */
static void poll_when_due(struct worker *worker, int64_t now)
{
    if (now < worker->next_poll) {
        sleep_until(worker, worker->next_poll);
        return;
    }
    worker->is_reading = true;
    worker->busy_since = now;
    pthread_mutex_unlock(&worker->lock);
    int64_t wait = worker->config.source->poll(worker->reader.shared);
    pthread_mutex_lock(&worker->lock);
    worker->next_poll = clock_monotonic() + wait;
    worker->is_reading = false;
    if (worker->stopping)
        pthread_cond_broadcast(&worker->done);
}

HOT static void *work(void *argument)
{
    struct worker *worker = argument;
    const struct source *source = worker->config.source;
    if (!worker->config.source->attach)
        worker->reader.shared = source->open(&worker->config.paths);
    pthread_mutex_lock(&worker->lock);
    while (!worker->stopping) {
        follow_period(worker);
        int64_t now = clock_monotonic();
        if (worker->wanted.devices) {
            take_request(worker);
            read_round(worker, true, now);
        } else if (worker->config.polls && !worker->samples.period && worker->standing.devices &&
                   !worker->standing.is_last) {
            poll_when_due(worker, now);
        } else if (!worker->samples.period || worker->standing.is_last) {
            sleep_until(worker, 0);
        } else if (now < worker->samples.next) {
            sleep_until(worker, worker->samples.next);
        } else {
            schedule_take(&worker->samples, now, 0);
            read_round(worker, false, now);
        }
    }
    pthread_mutex_unlock(&worker->lock);
    source->close(worker->reader.shared);
    return NULL;
}

static void destroy(struct worker *worker)
{
    while (worker->collectors) {
        struct collector *collector = worker->collectors;
        worker->collectors = collector->next;
        collector_free(collector);
    }
    collector_reader_free(&worker->reader);
    block_unref(worker->recent_block);
    device_list_unref(worker->wanted.devices);
    device_list_unref(worker->standing.devices);
    device_list_unref(worker->found);
    found_devices_free(worker->found_devices);
    event_list_free(&worker->events);
    free(worker->bursts.list);
    pthread_cond_destroy(&worker->done);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

static int start_thread(struct worker *worker, struct error *error)
{
    worker->has_thread =
        thread_start(&worker->thread, worker->config.source->name, work, worker, error) == 0;
    return worker->has_thread ? 0 : -1;
}

struct worker *worker_start(const struct worker_config *config, struct error *error)
{
    const struct source *source = config->source;
    struct worker *worker = xcalloc(1, sizeof *worker);
    worker->config = *config;
    pthread_mutex_init(&worker->lock, NULL);
    clock_condition_init(&worker->done);
    if (source->scope != SCOPE_DEVICE)
        worker->collectors = collector_new(source, config->order, NULL);
    if (source->discover)
        worker->found_devices = found_devices_new(config->found_devices_number);
    if (source->discover && config->target)
        found_devices_name_target(worker->found_devices, source->name, config->target->text);
    if (source->attach)
        worker->reader.shared = source->open(&worker->config.paths);
    if ((!source->attach || source->attach(worker->reader.shared, config->target, error) == 0) &&
        (source->is_needed || start_thread(worker, error) == 0))
        return worker;
    if (source->attach)
        source->close(worker->reader.shared);
    destroy(worker);
    return NULL;
}

bool worker_stop(struct worker *worker, int64_t deadline)
{
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    futex_event_signal(&worker->wakeup);
    while (worker->is_reading && clock_wait_until(&worker->done, &worker->lock, deadline))
        continue;
    bool stuck = worker->is_reading;
    pthread_mutex_unlock(&worker->lock);
    if (stuck) {
        pthread_detach(worker->thread);
        return false;
    }
    if (worker->has_thread)
        pthread_join(worker->thread, NULL);
    destroy(worker);
    return true;
}

/* A mark, the end, and a link that is new or removed each need a reading, whatever it costs. */
static bool may_rest(const struct worker *worker, const struct read_request *round,
                     bool has_new_links)
{
    int64_t period = throttle_period(&worker->throttle, worker->config.source->least_period);
    if (worker->samples.period || round->cut || round->is_last || has_new_links ||
        (worker->config.source->reads_removed && round->devices->removed_count))
        return false;
    if (worker->all_lack_it && round->devices == worker->standing.devices &&
        clock_monotonic() < worker->began_reading + NEED_PERIOD)
        return true;
    return (worker->config.source->is_needed && !worker->readings_left) ||
           (period > round->interval &&
            clock_monotonic() + round->interval / 2 < worker->began_reading + period);
}

/* Starts the thread of a source that has become needed. False while it has none. */
static bool check_need(struct worker *worker, const struct read_request *round)
{
    const struct worker_config *config = &worker->config;
    if (!round->cut && !round->is_last && round->devices->serial == worker->checked_serial &&
        clock_monotonic() < worker->next_need_check)
        return worker->has_thread;
    worker->checked_serial = round->devices->serial;
    worker->next_need_check = clock_monotonic() + NEED_PERIOD;
    worker->is_needed = config->source->is_needed(&config->paths, round->devices);
    if (worker->is_needed)
        worker->readings_left = LAST_READINGS;
    struct error error;
    if (worker->is_needed && !worker->has_thread && start_thread(worker, &error))
        event_add(&worker->events, EVENT_SOURCE, NULL, "%s is not read: %.128s",
                  config->source->name, error.text)
            ->is_gap = true;
    worker->has_slept |= !worker->is_needed && !worker->has_thread;
    return worker->has_thread;
}

/* One that is already late is not waited for again, or it would delay every frame. */
static int64_t time_to_wait(const struct worker *worker, const struct read_request *round,
                            bool is_behind, int64_t timeout)
{
    if (!round->cut && !round->is_last)
        return is_behind ? 0 : timeout;
    int64_t longest_round = timeout + 2 * worker->reading_time;
    if (!worker->is_reading)
        return longest_round;
    int64_t left = worker->busy_since + longest_round - clock_monotonic();
    return left > 0 ? left + longest_round : 0;
}

int64_t worker_request(struct worker *worker, const struct read_request *round, int64_t timeout)
{
    if (worker->config.source->is_needed && !check_need(worker, round))
        return 0;
    pthread_mutex_lock(&worker->lock);
    bool is_behind = worker->is_on_request || worker->wanted.devices;
    bool has_new_links = worker->config.source->scope == SCOPE_DEVICE && !worker->found_devices &&
                         has_new_devices(worker, round->devices);
    if (has_new_links)
        add_collectors(worker, round->devices);
    worker->is_holding = !is_behind && may_rest(worker, round, has_new_links);
    bool is_asked = !worker->is_holding;
    if (is_asked) {
        /* This round replaces one that never began, but a mark in that one still has to cut. */
        bool cut = round->cut || worker->wanted.cut;
        device_list_unref(worker->wanted.devices);
        worker->wanted = *round;
        worker->wanted.cut = cut;
        worker->wanted.has_slept = worker->has_slept;
        worker->readings_left -= !worker->is_needed && worker->readings_left;
        device_list_ref(round->devices);
    }
    int64_t wait = is_asked ? time_to_wait(worker, round, is_behind, timeout) : 0;
    pthread_mutex_unlock(&worker->lock);
    if (is_asked)
        futex_event_signal(&worker->wakeup);
    return wait;
}

void worker_set_sampling(struct worker *worker, int64_t period, double burst_threshold)
{
    pthread_mutex_lock(&worker->lock);
    worker->wanted_period = period;
    worker->burst_threshold = burst_threshold;
    pthread_mutex_unlock(&worker->lock);
    futex_event_signal(&worker->wakeup);
}

bool worker_wait(struct worker *worker, int64_t deadline)
{
    pthread_mutex_lock(&worker->lock);
    while ((worker->is_on_request || worker->wanted.devices) &&
           clock_wait_until(&worker->done, &worker->lock, deadline))
        continue;
    bool is_done = !worker->is_on_request && !worker->wanted.devices;
    pthread_mutex_unlock(&worker->lock);
    return is_done;
}

int64_t worker_lag(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    int64_t longest = 0;
    size_t at = 0;
    for (const struct collector *collector = worker->collectors;
         collector && worker->standing.devices; collector = collector->next) {
        const struct device *device = device_of(collector, worker->standing.devices, &at);
        int64_t lag = device && device->up ? collector_lag(collector, &worker->standing) : 0;
        longest = lag > longest ? lag : longest;
    }
    pthread_mutex_unlock(&worker->lock);
    return longest;
}

static void publish_bursts(struct worker *worker, struct frame *frame)
{
    struct burst_queue *bursts = &worker->bursts;
    for (size_t i = 0; i < bursts->count; i++)
        *APPEND(frame->bursts, frame->burst_count, frame->burst_capacity) = bursts->list[i];
    if (bursts->left_out)
        event_add(&worker->events, EVENT_OVERFLOW, NULL,
                  "%" PRIu64 " more bursts in this interval are not listed", bursts->left_out);
    bursts->count = 0;
    bursts->left_out = 0;
}

void worker_publish(struct worker *worker, struct frame *frame, struct worker_result *result)
{
    pthread_mutex_lock(&worker->lock);
    const struct device_list *devices = worker->found ? worker->found : frame->devices;
    device_list_unref(result->found);
    result->found = worker->found ? device_list_ref(worker->found) : NULL;
    result->count = 0;
    worker->all_lack_it = worker->config.source->lack_lasts;
    size_t at = 0;
    for (struct collector *collector = worker->collectors; collector; collector = collector->next) {
        const struct device *device = device_of(collector, devices, &at);
        if (!device && collector->device_id != NO_DEVICE)
            continue;
        collector_prefetch(collector->next);
        if (worker->is_holding)
            collector_hold(collector);
        *APPEND(result->entries, result->count, result->capacity) = collector_publish_shared(
            collector, device, worker->caveat, &worker->events, &worker->recent_block);
        worker->all_lack_it &= collector->state == STATE_UNSUPPORTED && collector->block_is_still;
    }
    result->sampling = (struct sampling){.period = worker->samples.period,
                                         .taken = worker->samples.taken,
                                         .missed = worker->samples.missed};
    worker->samples.taken = worker->samples.missed = 0;
    publish_bursts(worker, frame);
    event_list_take(&frame->events, &worker->events);
    pthread_mutex_unlock(&worker->lock);
}

#include "sampler/worker_pool.h"

#include <stdlib.h>
#include <string.h>

#include "sampler/frame_merge.h"
#include "sampler/netns_worker.h"
#include "sources/api/found_devices.h"
#include "sources/kernel/polled_file.h"
#include "sources/links/link_watch.h"
#include "util/alloc.h"

/* How long a frame waits for a source before calling it stale. */
#define READ_TIMEOUT (250 * MILLISECOND)
#define FIRST_READ_TIMEOUT SECOND
#define LAST_COUNTS_TIMEOUT (2 * SECOND)
#define THOROUGH_TIMEOUT (5 * SECOND)
/* How long the link's counters wait for the driver's between marks. */
#define DRIVER_TIMEOUT (10 * MILLISECOND)

struct pool_entry {
    struct worker *worker;
    bool is_fast; /* --sample applies to it */
    bool reads_removed;
    enum source_role role;
    int64_t deadline; /* of the present round; 0 if it is not waited for */
};

struct worker_pool {
    struct link_watch *links;
    struct netns_worker *namespaces; /* NULL unless others are watched */
    struct device_list *no_links;
    struct pool_entry *workers;
    size_t worker_count, worker_capacity;
    /* One more source may be added to those of the start, and has its place kept. */
    size_t first_workers;
    struct source_paths paths;
    atomic_bool has_late_worker;
    struct frame_merge merge; /* with a last part for the profile */
    struct profile *profile;
    struct collector *own_cost;
    struct collector_reader own_cost_reader;
    struct event_list events;
    struct sampling sampling;
    struct schedule ticks, counted; /* now, and at the frame before */
    struct device_list *devices;    /* of the latest round */
    bool has_nics;                  /* among those */
    uint32_t speed_mbit;
    bool thorough, started, has_stuck_worker, is_retired, leaves_out_home;
};

static void list_devices(struct worker_pool *pool, int64_t timeout_ns)
{
    struct device_list *devices =
        pool->links ? link_watch_devices(pool->links, clock_monotonic() + timeout_ns, &pool->events)
                    : device_list_ref(pool->no_links);
    if (devices != pool->devices) {
        pool->has_nics = false;
        for (size_t i = 0; i < devices->count; i++)
            pool->has_nics |= !device_counts_in_software(&devices->devices[i]);
    }
    device_list_unref(pool->devices);
    pool->devices = devices;
}

static int64_t timeout_of(const struct worker_pool *pool, bool is_last)
{
    if (pool->thorough && (!pool->started || is_last))
        return THOROUGH_TIMEOUT;
    return pool->started ? READ_TIMEOUT : FIRST_READ_TIMEOUT;
}

static void ask_source(struct pool_entry *one, struct read_request round, int64_t timeout_ns)
{
    round.finds_bursts = one->is_fast;
    /* A removed link is in one list only, so a source that is late for it loses its last counts. */
    if (one->reads_removed && round.devices->removed_count && timeout_ns < LAST_COUNTS_TIMEOUT)
        timeout_ns = LAST_COUNTS_TIMEOUT;
    int64_t wait = worker_request(one->worker, &round, timeout_ns);
    if (wait > THOROUGH_TIMEOUT || timeout_ns == THOROUGH_TIMEOUT)
        wait = THOROUGH_TIMEOUT;
    one->deadline = wait ? clock_monotonic() + wait : 0;
}

/* True if `ethtool -S` has been read in this round. */
static bool wait_for_driver(const struct worker_pool *pool, const struct read_request *round)
{
    int64_t most = round->interval / 10 < DRIVER_TIMEOUT ? round->interval / 10 : DRIVER_TIMEOUT;
    for (const struct pool_entry *one = pool->workers; one < pool->workers + pool->worker_count;
         one++)
        if (one->role == SOURCE_ROLE_DRIVER && one->deadline)
            return worker_wait(one->worker, round->cut || round->is_last
                                                ? one->deadline
                                                : clock_monotonic() + most);
    return false;
}

/* Many drivers bring the link's counters up to date when their own are read, so those go first. */
static void ask_sources(struct worker_pool *pool, struct read_request round, int64_t timeout_ns)
{
    round.devices = pool->devices;
    round.stated_speed_mbit = pool->speed_mbit;
    polled_files_begin_round();
    struct pool_entry *link = NULL;
    for (struct pool_entry *one = pool->workers; one < pool->workers + pool->worker_count; one++) {
        if (pool->has_nics && one->role == SOURCE_ROLE_LINK)
            link = one;
        else
            ask_source(one, round, timeout_ns);
    }
    if (link) {
        round.follows_driver = wait_for_driver(pool, &round);
        ask_source(link, round, timeout_ns);
    }
}

int64_t worker_pool_lag(struct worker_pool *pool, int64_t interval)
{
    int64_t timeout_ns = timeout_of(pool, true);
    list_devices(pool, timeout_ns);
    if (!pool->has_nics)
        return 0;
    ask_sources(pool, (struct read_request){.interval = interval, .cut = true}, timeout_ns);
    int64_t longest = 0;
    for (const struct pool_entry *one = pool->workers; one < pool->workers + pool->worker_count;
         one++) {
        if (one->role != SOURCE_ROLE_LINK && one->role != SOURCE_ROLE_DRIVER)
            continue;
        worker_wait(one->worker, one->deadline);
        int64_t lag = worker_lag(one->worker);
        longest = lag > longest ? lag : longest;
    }
    return longest;
}

/* Those that go on sampling come first, so that their part is of the same moment as the rest. */
static void gather_sources(struct worker_pool *pool, struct frame *frame, bool is_wanted)
{
    for (int are_fast = 1; are_fast >= 0; are_fast--) {
        for (size_t i = 0; i < pool->worker_count; i++) {
            const struct pool_entry *one = &pool->workers[i];
            if (one->is_fast == are_fast && one->deadline)
                worker_wait(one->worker, one->deadline);
        }
        for (size_t i = 0; is_wanted && i < pool->worker_count; i++)
            if (pool->workers[i].is_fast == are_fast)
                worker_publish(pool->workers[i].worker, frame, &pool->merge.parts[i].result);
    }
}

static void read_own_cost(struct worker_pool *pool, const struct read_request *round,
                          struct event_list *events)
{
    collector_read(pool->own_cost, &pool->own_cost_reader, NULL);
    collector_absorb(pool->own_cost, &pool->own_cost_reader, round,
                     (struct collector_changes){events, NULL});
}

static void gather_own_cost(struct worker_pool *pool, struct frame *frame)
{
    struct worker_result *result = &pool->merge.parts[pool->merge.count - 1].result;
    result->count = 0;
    if (!profile_is_on(pool->profile))
        return;
    struct event_list no_changes = {0};
    bool is_first = !pool->own_cost->block;
    const struct read_request round = {.interval = frame->interval,
                                       .cut = is_first || frame->cause != FRAME_TICK};
    /* After a reading without any, every span counts from zero. */
    if (is_first)
        read_own_cost(pool, &round, &no_changes);
    profile_source.prepare(pool->profile, NULL);
    read_own_cost(pool, &round, &no_changes);
    *APPEND(result->entries, result->count, result->capacity) =
        collector_publish(pool->own_cost, NULL, "", &no_changes);
    event_list_free(&no_changes);
}

static void share_speeds(struct worker_pool *pool, const struct frame *frame)
{
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct device_details *details = frame->entries[i].block->remarks->details;
        if (!details)
            continue;
        const struct device *device = device_list_find(frame->devices, frame->entries[i].device_id);
        uint32_t speed = details->speed_nominal ? 0 : details->speed_mbit;
        if (device && device->origin == ORIGIN_KERNEL && device->real_speed_mbit != speed)
            link_watch_set_speed(pool->links, device, speed);
    }
}

/* Each source has a schedule of its own, and the one that kept to it worst speaks for all. */
static void count_samples(struct worker_pool *pool, struct frame *frame)
{
    struct sampling worst = {.taken = pool->ticks.taken - pool->counted.taken,
                             .missed = pool->ticks.missed - pool->counted.missed};
    bool is_fast = false;
    int64_t period = 0;
    for (size_t i = 0; i < pool->worker_count; i++) {
        const struct sampling *its = &pool->merge.parts[i].result.sampling;
        if (its->period && (!period || its->period < period))
            period = its->period;
        if ((its->period || its->taken) && (!is_fast || its->missed > worst.missed)) {
            worst = *its;
            is_fast = true;
        }
    }
    pool->counted = pool->ticks;
    frame->ticks_taken = pool->ticks.taken;
    frame->sampling.period = period;
    frame->sampling.taken = pool->sampling.taken += worst.taken;
    frame->sampling.missed = pool->sampling.missed += worst.missed;
}

void worker_pool_fill(struct worker_pool *pool, struct frame *frame, struct schedule ticks,
                      struct read_request round, bool is_wanted)
{
    pool->ticks = ticks;
    pool->worker_count = pool->first_workers + pool->has_late_worker;
    struct nicstat_shard *timer = profile_timer(pool->profile, PROFILE_WHOLE);
    span_begin(timer, TICK_SPAN);
    int64_t timeout_ns = timeout_of(pool, round.is_last);
    span_begin(timer, "devices");
    list_devices(pool, timeout_ns);
    span_end(timer);
    frame->devices = device_list_ref(pool->devices);
    frame->time = clock_monotonic();
    frame->wall = clock_wall();
    round.stated_speed_mbit = pool->speed_mbit;
    int64_t wait =
        pool->namespaces ? netns_worker_request(pool->namespaces, &round, timeout_ns) : 0;
    ask_sources(pool, round, timeout_ns);
    pool->started = true;
    if (is_wanted)
        event_list_take(&frame->events, &pool->events);
    gather_sources(pool, frame, is_wanted);
    if (wait)
        netns_worker_wait(pool->namespaces, frame->time + wait);
    span_end(timer);
    if (!is_wanted)
        return;
    gather_own_cost(pool, frame);
    frame_merge_finish(&pool->merge, frame);
    if (pool->has_nics)
        share_speeds(pool, frame);
    if (pool->namespaces)
        netns_worker_publish(pool->namespaces, frame);
    if (pool->links)
        link_watch_forget_removed(pool->links);
    count_samples(pool, frame);
}

static bool is_sampled_fast(const struct sampler_config *config, const struct source *source)
{
    for (const struct source *const *fast = config->fast_sources; fast && *fast; fast++)
        if (*fast == source)
            return true;
    return source->is_cheap;
}

static int start_worker(struct worker_pool *pool, const struct sampler_config *config,
                        struct worker_config own, struct error *error)
{
    own.order = (uint32_t)pool->worker_count;
    own.paths = config->paths;
    own.polls = config->runs_command && own.source->poll;
    own.profile = pool->profile;
    struct worker *worker = worker_start(&own, error);
    if (worker)
        *APPEND(pool->workers, pool->worker_count, pool->worker_capacity) = (struct pool_entry){
            worker, .is_fast = is_sampled_fast(config, own.source),
            .reads_removed = own.source->reads_removed, .role = source_role_of(own.source->name)};
    return worker ? 0 : -1;
}

static void warn_if_none_is_fast(struct worker_pool *pool)
{
    for (size_t i = 0; i < pool->worker_count; i++)
        if (pool->workers[i].is_fast)
            return;
    event_add(&pool->events, EVENT_SOURCE, NULL,
              "none of these sources is sampled fast or watched for bursts; see --sample-sources");
}

/* Its targets then take the place of what it would find by itself. */
static bool has_target(const struct sampler_config *config, const struct source *source)
{
    for (size_t i = 0; i < config->userspace_target_count; i++)
        if (strcmp(config->userspace_targets[i].source->name, source->name) == 0)
            return true;
    return false;
}

/* They start in the order of their devices' ids, and an id tells which target found its device. */
static int start_discoverers(struct worker_pool *pool, const struct sampler_config *config,
                             struct error *error)
{
    uint32_t number = 0;
    /* The upper half of the ids then goes to the other namespaces. */
    uint32_t most = pool->namespaces ? MAX_DISCOVERERS / 2 : MAX_DISCOVERERS;
    if (config->userspace_target_count > most)
        return FAIL(error, "there are too many targets that are no interfaces");
    for (; number < config->userspace_target_count; number++) {
        const struct target *target = &config->userspace_targets[number];
        const struct worker_config own = {target->source, .target = target,
                                          .found_devices_number = number};
        if (start_worker(pool, config, own, error))
            return -1;
    }
    for (const struct source *const *source = config->sources; *source; source++) {
        if ((*source)->needs_target || !(*source)->discover || has_target(config, *source) ||
            pool->leaves_out_home)
            continue;
        if (number == most)
            return FAIL(error, "there are too many targets to read %s as well", (*source)->name);
        const struct worker_config own = {*source, .found_devices_number = number++};
        if (start_worker(pool, config, own, error))
            return -1;
    }
    return 0;
}

static int start_workers(struct worker_pool *pool, const struct sampler_config *config,
                         struct error *error)
{
    struct netns_start found = {.wants_home = true};
    if ((config->namespaces.is_all || config->namespaces.count) &&
        !(pool->namespaces = netns_worker_start(config, &found, error)))
        return -1;
    pool->leaves_out_home = !found.wants_home;
    struct targets targets = config->targets;
    targets.knows_peers = pool->namespaces != NULL;
    targets.may_be_elsewhere = found.has_links;
    if (!found.wants_home && !found.has_links && targets.count && !config->globs_may_wait)
        return FAIL(error, "no interface of those namespaces matches '%.128s'",
                    targets.patterns[0]);
    bool watches_links = config->watches_links && found.wants_home;
    if (watches_links &&
        !(pool->links = link_watch_start(&config->paths, targets, config->globs_may_wait, error)))
        return -1;
    for (const struct source *const *source = config->sources; *source; source++)
        if (!(*source)->needs_target && !(*source)->discover &&
            (watches_links || (*source)->scope != SCOPE_DEVICE) &&
            (found.wants_home || (*source)->scope == SCOPE_HOST) &&
            start_worker(pool, config, (struct worker_config){.source = *source}, error))
            return -1;
    if (start_discoverers(pool, config, error))
        return -1;
    pool->first_workers = pool->worker_count;
    pool->workers = grow_zeroed(pool->workers, pool->worker_count, &pool->worker_capacity,
                                sizeof *pool->workers);
    pool->paths = config->paths;
    pool->merge.count = pool->worker_count + 2;
    pool->merge.parts = xcalloc(pool->merge.count, sizeof *pool->merge.parts);
    pool->own_cost = collector_new(&profile_source, (uint32_t)pool->worker_count + 1, NULL);
    pool->own_cost_reader.shared = pool->profile;
    worker_pool_set_sampling(pool, config->sample, config->burst_threshold);
    if (config->sample || config->burst_threshold > 0)
        warn_if_none_is_fast(pool);
    return 0;
}

struct worker_pool *worker_pool_start(const struct sampler_config *config, struct error *error)
{
    struct worker_pool *pool = xcalloc(1, sizeof *pool);
    pool->speed_mbit = config->speed_mbit;
    pool->no_links = device_list_new(0);
    pool->profile = profile_new();
    profile_switch(pool->profile, config->profiles);
    pool->thorough = config->thorough;
    if (start_workers(pool, config, error) == 0)
        return pool;
    worker_pool_stop(pool);
    return NULL;
}

int worker_pool_add(struct worker_pool *pool, const struct source *source, struct error *error)
{
    if (pool->is_retired)
        return FAIL(error, "the namespace is gone");
    if (pool->has_late_worker)
        return FAIL(error, "no further source can be added");
    if (pool->leaves_out_home)
        return FAIL(error, "with several --netns, start again with --%s", source->name);
    const struct worker_config own = {source, (uint32_t)pool->first_workers, pool->paths,
                                      .profile = pool->profile};
    struct worker *worker = worker_start(&own, error);
    if (!worker)
        return -1;
    pool->workers[pool->first_workers] =
        (struct pool_entry){worker, .role = source_role_of(source->name)};
    pool->has_late_worker = true;
    if (pool->namespaces)
        netns_worker_add(pool->namespaces, source);
    return 0;
}

void worker_pool_retire(struct worker_pool *pool)
{
    int64_t deadline = clock_monotonic() + READ_TIMEOUT;
    if (pool->has_late_worker)
        pool->worker_count = pool->first_workers + 1;
    for (size_t i = 0; i < pool->worker_count; i++)
        pool->has_stuck_worker |= !worker_stop(pool->workers[i].worker, deadline);
    for (size_t i = 0; i < pool->merge.count; i++) {
        pool->merge.parts[i].result.count = 0;
        device_list_unref(pool->merge.parts[i].result.found);
        pool->merge.parts[i].result.found = NULL;
    }
    netns_worker_stop(pool->namespaces, deadline);
    link_watch_stop(pool->links);
    if (!pool->has_stuck_worker)
        polled_files_close_shared();
    pool->worker_count = pool->first_workers = 0;
    pool->has_late_worker = false;
    pool->is_retired = true;
    pool->namespaces = NULL;
    pool->links = NULL;
}

void worker_pool_stop(struct worker_pool *pool)
{
    if (!pool)
        return;
    worker_pool_retire(pool);
    if (!pool->has_stuck_worker)
        profile_free(pool->profile);
    frame_merge_free(&pool->merge);
    if (pool->own_cost)
        collector_free(pool->own_cost);
    collector_reader_free(&pool->own_cost_reader);
    device_list_unref(pool->no_links);
    device_list_unref(pool->devices);
    event_list_free(&pool->events);
    free(pool->workers);
    free(pool);
}

void worker_pool_set_sampling(struct worker_pool *pool, int64_t sample, double burst_threshold)
{
    for (size_t i = 0; i < pool->first_workers; i++)
        if (pool->workers[i].is_fast)
            worker_set_sampling(pool->workers[i].worker, sample, burst_threshold);
}

struct profile *worker_pool_profile(const struct worker_pool *pool)
{
    return pool->profile;
}

#include "analysis/episodes/growth.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/loss/shares.h"
#include "analysis/loss/verdict.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

/* A finding's count as it was booked last, and as it is now. */
struct account {
    uint32_t device_id;
    enum loss_cause cause;
    uint64_t booked, count;
    const struct finding *finding; /* during a booking; NULL if it has gone */
};

struct offer {
    uint32_t device_id;
    enum source_scope scope;
    double packets[STAT_TX + 1];
};

/* By device, for as long as growth is being added. */
struct booking {
    struct index offers, episodes;
};

static bool is_warning(const struct account *account)
{
    return loss_causes[account->cause].intent == ONLY_A_WARNING;
}

static bool is_of(const struct episode *episode, const struct account *account)
{
    return episode->device_id == account->device_id && episode->cause == account->cause;
}

static struct account *account_of(struct growth *growth, const struct finding *finding)
{
    uint32_t id = finding->device_state->device->id;
    FOR_EACH_PLACE(at, &growth->accounts_by_device, id)
        if (growth->accounts[at.place].cause == finding->cause)
            return &growth->accounts[at.place];
    index_add(&growth->accounts_by_device, id, growth->account_count);
    struct account *account =
        APPEND(growth->accounts, growth->account_count, growth->account_capacity);
    *account = (struct account){.device_id = id, .cause = finding->cause};
    return account;
}

static struct findings read_counts(struct growth *growth, const struct monitor *monitor)
{
    if (!growth->cache)
        growth->cache = loss_cache_new();
    struct findings findings =
        verdict_findings(growth->cache, &(struct baseline_view){.monitor = monitor});
    index_reset(&growth->accounts_by_device, growth->account_count + findings.count);
    for (size_t i = 0; i < growth->account_count; i++) {
        index_add(&growth->accounts_by_device, growth->accounts[i].device_id, i);
        growth->accounts[i].count = 0;
        growth->accounts[i].finding = NULL;
    }
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.list[i];
        if (finding->is_of_forgotten || cause_of(finding)->intent == INTENDED)
            continue;
        struct account *account = account_of(growth, finding);
        account->count += finding->amount.count;
        account->finding = finding;
    }
    return findings;
}

static void close_books(struct growth *growth)
{
    size_t kept = 0;
    for (size_t i = 0; i < growth->account_count; i++) {
        growth->accounts[i].booked = growth->accounts[i].count;
        if (growth->accounts[i].count)
            growth->accounts[kept++] = growth->accounts[i];
    }
    growth->account_count = kept;
}

void growth_start(struct growth *growth, const struct monitor *monitor)
{
    struct findings findings = read_counts(growth, monitor);
    close_books(growth);
    findings_free(&findings);
}

/* Later evidence may give the same packets a finer cause, and that is no new loss. */
static void follow_new_cause(struct growth *growth, struct account *gone)
{
    FOR_EACH_PLACE(at, &growth->accounts_by_device, gone->device_id) {
        struct account *heir = &growth->accounts[at.place];
        if (heir->booked || heir->count < gone->booked || is_warning(heir) ||
            loss_causes[heir->cause].dir != loss_causes[gone->cause].dir)
            continue;
        for (size_t i = 0; i < growth->episodes.count; i++)
            if (is_of(&growth->episodes.list[i], gone))
                growth->episodes.list[i].cause = heir->cause;
        heir->booked = gone->booked;
        gone->booked = 0;
        return;
    }
}

/* Counters are read at different moments, so a count may prove to belong to another finding. */
static void take_back(struct growth *growth, const struct account *account)
{
    struct episodes *episodes = &growth->episodes;
    uint64_t excess = account->booked - account->count;
    for (size_t i = episodes->count; excess && i-- > 0;) {
        struct episode *episode = &episodes->list[i];
        if (!is_of(episode, account))
            continue;
        uint64_t taken = episode->packets < excess ? episode->packets : excess;
        episode->packets -= taken;
        growth->lost -= taken;
        excess -= taken;
        if (!episode->packets)
            memmove(episode, episode + 1, (--episodes->count - i) * sizeof *episode);
    }
}

static void index_episodes(struct booking *booking, const struct episodes *episodes)
{
    index_reset(&booking->episodes, episodes->count);
    for (size_t i = episodes->count; i-- > 0;)
        index_add(&booking->episodes, episodes->list[i].device_id, i);
}

static void begin_booking(struct booking *booking, const struct growth *growth)
{
    index_reset(&booking->offers, growth->offer_count);
    for (size_t i = 0; i < growth->offer_count; i++)
        index_add(&booking->offers, growth->offers[i].device_id, i);
    index_episodes(booking, &growth->episodes);
}

static double offered_before(const struct growth *growth, const struct booking *booking,
                             const struct finding *finding)
{
    FOR_EACH_PLACE(at, &booking->offers, finding->device_state->device->id)
        if (growth->offers[at.place].scope == finding->scope)
            return growth->offers[at.place].packets[cause_of(finding)->dir];
    return NAN;
}

static void note_event(struct episode *episode, const struct event *event)
{
    static const unsigned types = 1U << EVENT_CARRIER | 1U << EVENT_LINK | 1U << EVENT_SETTING |
                                  1U << EVENT_RESET | 1U << EVENT_REMOVED;
    if (!(types >> event->type & 1) || strcmp(event->netns, episode->netns) != 0)
        return;
    bool is_own = strcmp(event->device, episode->device) == 0;
    if (is_own || !event->device[0] || episode->scope != SCOPE_DEVICE)
        episode_add_note(episode, event_type_name(event->type),
                         is_own ? event->message : event_line(event).text);
}

static void note_events_before(struct episode *episode, const struct monitor *monitor, int64_t wall)
{
    const struct event_list *events = &monitor->events;
    size_t first = events->count;
    while (first && wall != NO_WALL_TIME &&
           events->events[first - 1].wall >= wall - episode_pause(monitor))
        first--;
    for (; first < events->count; first++)
        note_event(episode, &events->events[first]);
}

/* Ticks come a little early or late, and that must not decide. */
static bool has_rested(const struct episode *episode, const struct monitor *monitor, int64_t until)
{
    int64_t slack = (monitor->interval < SECOND ? monitor->interval : SECOND) / 10;
    return until - episode->end.time >= episode_pause(monitor) - slack;
}

static struct episode *last_episode(const struct growth *growth, const struct booking *booking,
                                    const struct account *account)
{
    FOR_EACH_PLACE(at, &booking->episodes, account->device_id)
        if (is_of(&growth->episodes.list[at.place], account))
            return &growth->episodes.list[at.place];
    return NULL;
}

static struct episode *episode_for(struct growth *growth, struct booking *booking,
                                   const struct monitor *monitor, const struct account *account,
                                   struct instant before)
{
    struct episode *last = last_episode(growth, booking, account);
    bool goes_on = last && !has_rested(last, monitor, before.time);
    if (goes_on && !last->is_cut)
        return last;
    int64_t bursts_until = goes_on ? last->bursts_until : before.time - 1;
    size_t count = growth->episodes.count;
    struct episode *episode = episodes_add(&growth->episodes, monitor);
    *episode = (struct episode){
        .start = before,
        .device_id = account->device_id,
        .scope = account->finding->scope,
        .cause = account->cause,
        .continues = goes_on,
        .offered_before = offered_before(growth, booking, account->finding),
        .bursts_until = bursts_until,
    };
    text_copy(episode->owner, sizeof episode->owner, finding_owner(account->finding));
    const struct device_state *owner = account->finding->device_state;
    if (device_state_name(owner))
        text_copy(episode->device, sizeof episode->device, device_state_bare_name(owner));
    text_copy(episode->netns, sizeof episode->netns, owner->netns);
    /* An account grows once in a booking, so only episodes that have moved need finding anew. */
    if (growth->episodes.count <= count)
        index_episodes(booking, &growth->episodes);
    return episode;
}

/* Those of its device and of the namespace, in the order of their accounts. */
static void note_warnings(struct episode *episode, const struct growth *growth)
{
    struct index_search both[] = {index_find(&growth->accounts_by_device, episode->device_id),
                                  index_find(&growth->accounts_by_device, NO_DEVICE)};
    for (size_t i = 0; (i = index_merge(both, COUNT_OF(both), i)) != NO_PLACE; i++) {
        const struct account *other = &growth->accounts[i];
        if (is_warning(other) && other->count > other->booked)
            episode_add_note(episode, loss_causes[other->cause].id,
                             loss_causes[other->cause].title);
    }
}

static void add_growth(struct growth *growth, struct booking *booking,
                       const struct monitor *monitor, const struct account *account,
                       struct instant before, struct instant now)
{
    struct episode *episode = episode_for(growth, booking, monitor, account, before);
    if (!episode->packets)
        episode->first_position = now.position;
    note_events_before(episode, monitor, before.wall);
    episode->end = now;
    episode->packets += account->count - account->booked;
    episode->offered_by_end = (double)account->finding->amount.count / account->finding->share;
    episode->offered = episode->offered_by_end - episode->offered_before;
    growth->lost += account->count - account->booked;
    growth->grown_at = now.time;
    note_warnings(episode, growth);
}

static void book(struct growth *growth, struct findings *findings, const struct monitor *monitor,
                 struct instant before, struct instant now)
{
    struct account *end = growth->accounts + growth->account_count;
    for (struct account *account = growth->accounts; account < end; account++) {
        /* A device that the monitor has forgotten keeps its episodes. */
        if (is_warning(account) || account->count >= account->booked ||
            !monitor_device_state(monitor, account->device_id))
            continue;
        if (!account->count)
            follow_new_cause(growth, account);
        take_back(growth, account);
    }
    /* Shares may take a pass over every queue, and most bookings find no growth. */
    bool has_shares = false;
    struct booking booking = {0};
    for (struct account *account = growth->accounts; account < end; account++) {
        if (is_warning(account) || account->count <= account->booked)
            continue;
        if (!has_shares) {
            shares_set(findings, &(struct baseline_view){.monitor = monitor});
            begin_booking(&booking, growth);
        }
        has_shares = true;
        add_growth(growth, &booking, monitor, account, before, now);
    }
    index_free(&booking.offers);
    index_free(&booking.episodes);
    close_books(growth);
    growth->offer_count = 0;
}

void growth_book(struct growth *growth, const struct monitor *monitor, struct instant before,
                 struct instant now)
{
    struct findings findings = read_counts(growth, monitor);
    if (growth->account_count)
        book(growth, &findings, monitor, before, now);
    growth->offer_count = 0;
    findings_free(&findings);
}

static void add_offer(struct growth *growth, const struct finding_index *findings,
                      const struct monitor *monitor, uint32_t device_id, enum source_scope scope)
{
    const struct device_state *device = monitor_device_state(monitor, device_id);
    struct offer *offer = APPEND(growth->offers, growth->offer_count, growth->offer_capacity);
    if (device && device_is_namespace(device->device))
        scope = SCOPE_NAMESPACE;
    *offer = (struct offer){device_id, scope, {NAN, 0, 0}};
    for (enum stat_dir dir = STAT_RX; device && dir <= STAT_TX; dir++)
        offer->packets[dir] = shares_offered_at(
            findings, &(struct baseline_view){.monitor = monitor}, device, scope, dir);
}

void growth_prepare(struct growth *growth, const struct monitor *monitor,
                    const struct frame_signs *signs, struct instant before, struct instant now)
{
    struct findings findings = read_counts(growth, monitor);
    if (growth->account_count)
        book(growth, &findings, monitor, before, now);
    struct finding_index index = finding_index_of(&findings);
    for (size_t i = 0; i < signs->count; i++)
        if (signs->list[i].device_id != NO_DEVICE)
            add_offer(growth, &index, monitor, signs->list[i].device_id, SCOPE_DEVICE);
    add_offer(growth, &index, monitor, NO_DEVICE, SCOPE_NAMESPACE);
    add_offer(growth, &index, monitor, NO_DEVICE, SCOPE_HOST);
    finding_index_free(&index);
    findings_free(&findings);
}

static void note_bursts(struct episode *episode, const struct monitor *monitor)
{
    const struct burst_list *bursts = &monitor->bursts;
    enum stat_dir dir = loss_causes[episode->cause].dir;
    for (size_t i = burst_list_after(bursts, episode->bursts_until); i < bursts->count; i++) {
        const struct burst *burst = &bursts->list[i].burst;
        if (burst->time > episode->end.time)
            return;
        episode->bursts_until = bursts->list[i].told_at;
        const struct device_state *device = monitor_device_state(monitor, burst->device_id);
        bool is_near = episode->scope == SCOPE_DEVICE
                           ? burst->device_id == episode->device_id
                           : device && strcmp(device->netns, episode->netns) == 0;
        if (burst->dir == dir && burst->queue == STAT_NONE && is_near) {
            episode->bursts++;
            episode->burst_peak = fmax(episode->burst_peak, burst->peak);
        }
    }
}

void growth_note(struct growth *growth, const struct monitor *monitor,
                 const struct event_list *events)
{
    if (!growth->lost || monitor->time - growth->grown_at > episode_pause(monitor))
        return;
    for (size_t i = 0; i < growth->episodes.count; i++) {
        struct episode *episode = &growth->episodes.list[i];
        if (episode->is_cut || has_rested(episode, monitor, monitor->time))
            continue;
        note_bursts(episode, monitor);
        /* What comes after its last growth cannot be its cause. */
        for (size_t at = 0; episode->end.time == monitor->time && at < events->count; at++)
            note_event(episode, &events->events[at]);
    }
}

void growth_cut(struct growth *growth, const struct monitor *monitor)
{
    for (size_t i = 0; i < growth->episodes.count; i++)
        if (!has_rested(&growth->episodes.list[i], monitor, monitor->time))
            growth->episodes.list[i].is_cut = true;
}

void growth_free(struct growth *growth)
{
    loss_cache_free(growth->cache);
    free(growth->episodes.list);
    free(growth->accounts);
    index_free(&growth->accounts_by_device);
    free(growth->offers);
}

#include "sources/drops/tracer_hub.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/namespace.h"
#include "util/alloc.h"
#include "util/clock.h"

/* One thread reads many namespaces in a row, and a reading of its own serves them for this long. */
#define LONGEST_SHARING (20 * MILLISECOND)

enum { MOST_WAITING_FLOWS = 4 * MAX_FLOWS };

struct tracer_user {
    struct tracer_user *next;
    uint64_t cookie;
    bool has_news;
    struct waiting_site {
        struct site_key key;
        struct site_count count;
    } * sites; /* as of the latest reading */
    size_t site_count, site_capacity;
    struct waiting_flow {
        struct flow_key key;
        uint64_t buffers;
    } * flows; /* since it asked last */
    size_t flow_count, flow_capacity;
};

static struct {
    pthread_mutex_t lock;
    struct tracer *tracer;
    struct tracer_user *users;
    pthread_t reader;
    struct read_window window;
} hub = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct tracer *tracer_hub_lock(void)
{
    pthread_mutex_lock(&hub.lock);
    return hub.tracer;
}

void tracer_hub_unlock(void)
{
    pthread_mutex_unlock(&hub.lock);
}

static void detach_if_unused(void)
{
    if (hub.users)
        return;
    tracer_detach(hub.tracer);
    hub.tracer = NULL;
}

struct tracer_user *tracer_hub_join(struct error *error)
{
    struct tracer_user *user = NULL;
    uint64_t cookie = namespace_cookie();
    if (tracer_hub_lock() || (hub.tracer = tracer_attach(error))) {
        int result = cookie ? tracer_watch(hub.tracer, cookie) : -ENOPROTOOPT;
        if (result) {
            error_set(error, "cannot count this namespace's drops: %s", strerror(-result));
        } else {
            user = xcalloc(1, sizeof *user);
            *user = (struct tracer_user){.next = hub.users, .cookie = cookie};
            hub.users = user;
        }
    }
    detach_if_unused();
    tracer_hub_unlock();
    return user;
}

void tracer_hub_leave(struct tracer_user *user)
{
    if (!user)
        return;
    struct tracer *tracer = tracer_hub_lock();
    struct tracer_user **link = &hub.users;
    while (*link != user)
        link = &(*link)->next;
    *link = user->next;
    tracer_unwatch(tracer, user->cookie);
    for (size_t i = 0; i < user->site_count; i++)
        tracer_forget(tracer, &user->sites[i].key);
    detach_if_unused();
    tracer_hub_unlock();
    free(user->sites);
    free(user->flows);
    free(user);
}

static struct tracer_user *user_of(uint64_t cookie)
{
    struct tracer_user *user = hub.users;
    while (user && user->cookie != cookie)
        user = user->next;
    return user;
}

static void deliver_site(void *context, const struct site_key *key, struct site_count count)
{
    (void)context;
    struct tracer_user *user = user_of(key->netns);
    if (user)
        *APPEND(user->sites, user->site_count, user->site_capacity) =
            (struct waiting_site){*key, count};
    else /* It was counted just before its namespace was let go. */
        tracer_forget(hub.tracer, key);
}

static void deliver_flow(void *context, const struct flow_key *key, uint64_t buffers)
{
    (void)context;
    struct tracer_user *user = user_of(key->site.netns);
    if (user && user->flow_count < MOST_WAITING_FLOWS)
        *APPEND(user->flows, user->flow_count, user->flow_capacity) =
            (struct waiting_flow){*key, buffers};
}

static int read_for_all(void)
{
    for (struct tracer_user *user = hub.users; user; user = user->next)
        user->site_count = 0;
    hub.reader = pthread_self();
    hub.window.begun = clock_monotonic();
    int result = tracer_read(hub.tracer, deliver_site, deliver_flow, NULL);
    hub.window.ended = clock_monotonic();
    for (struct tracer_user *user = hub.users; user; user = user->next)
        user->has_news = result == 0;
    return result;
}

int tracer_hub_read(struct tracer_user *user, site_visitor *on_site, flow_visitor *on_flow,
                    void *context)
{
    bool may_share = user->has_news && pthread_equal(hub.reader, pthread_self()) &&
                     clock_monotonic() - hub.window.ended < LONGEST_SHARING;
    int result = may_share ? 0 : read_for_all();
    if (result)
        return result;
    for (size_t i = 0; i < user->site_count; i++)
        on_site(context, &user->sites[i].key, user->sites[i].count);
    for (size_t i = 0; i < user->flow_count; i++)
        on_flow(context, &user->flows[i].key, user->flows[i].buffers);
    user->flow_count = 0;
    user->has_news = false;
    return 0;
}

int tracer_hub_misses(const struct tracer_user *user, struct tracer_misses *misses,
                      struct read_window *window)
{
    *window = hub.window;
    return tracer_read_misses(hub.tracer, user->cookie, misses);
}

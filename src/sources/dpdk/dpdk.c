/* The `dpdk` source: the ports of DPDK applications, through their telemetry sockets. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sources/dpdk/dpdk_app.h"
#include "sources/dpdk/dpdk_find.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* How many applications that have ended are kept for their return. */
enum { MAX_ENDED = 64 };

struct dpdk_source {
    char *wanted;
    struct dpdk_search search;
    struct dpdk_app *apps;
    size_t app_count, app_capacity;
    struct dpdk_round round;
    struct buffer properties;
};

static void *dpdk_open(const struct source_paths *paths)
{
    (void)paths;
    return xcalloc(1, sizeof(struct dpdk_source));
}

static void dpdk_close(void *shared)
{
    struct dpdk_source *source = shared;
    for (size_t i = 0; i < source->app_count; i++)
        dpdk_app_free(&source->apps[i]);
    free(source->apps);
    free(source->wanted);
    dpdk_search_free(&source->search);
    buffer_free(&source->properties);
    free(source);
}

static bool knows_path(const struct dpdk_source *source, const char *path)
{
    for (size_t i = 0; i < source->app_count; i++)
        if (strcmp(source->apps[i].path, path) == 0)
            return true;
    return false;
}

static bool label_is_taken(const struct dpdk_source *source, const char *label)
{
    for (size_t i = 0; i < source->app_count; i++)
        if (strcmp(source->apps[i].label, label) == 0)
            return true;
    return false;
}

/* One prefix may be in use in two runtime directories. */
static void add_app(struct dpdk_source *source, const struct dpdk_socket *socket,
                    const struct dpdk_client *client)
{
    struct buffer label = {0};
    buffer_puts(&label, socket->label);
    for (unsigned number = 2; label_is_taken(source, label.data); number++) {
        buffer_clear(&label);
        buffer_printf(&label, "%s#%u", socket->label, number);
    }
    *APPEND(source->apps, source->app_count, source->app_capacity) =
        dpdk_app_new(socket->path, label.data, client);
    buffer_free(&label);
}

/* Notes in `stale` the first socket that nobody listens on, if it is not NULL. */
static void find_apps(struct dpdk_source *source, struct error *stale)
{
    dpdk_search_run(&source->search, source->wanted);
    for (size_t i = 0; i < source->search.count; i++) {
        const struct dpdk_socket *socket = &source->search.sockets[i];
        struct dpdk_client client = DPDK_CLIENT_CLOSED;
        if (knows_path(source, socket->path))
            continue;
        if (dpdk_client_open(&client, socket->path) != DPDK_ABSENT)
            add_app(source, socket, &client);
        else if (stale && !stale->text[0])
            error_set(stale, "; %.256s is a stale socket, left by one that has ended",
                      socket->path);
    }
}

static void list_running(struct buffer *out)
{
    struct dpdk_search search = {0};
    dpdk_search_run(&search, "");
    for (size_t i = 0; i < search.count; i++) {
        struct dpdk_client client = DPDK_CLIENT_CLOSED;
        enum dpdk_fault fault = dpdk_client_open(&client, search.sockets[i].path);
        if (fault != DPDK_ABSENT && fault != DPDK_UNREACHABLE)
            buffer_printf(out, "%s%s", out->length ? ", " : "; running: ", search.sockets[i].label);
        dpdk_client_close(&client);
    }
    if (!out->length)
        buffer_puts(out, "; none was found running");
    dpdk_search_free(&search);
}

static int explain_absence(const struct dpdk_source *source, const char *stale, struct error *error)
{
    const struct dpdk_search *search = &source->search;
    struct buffer text = {0};
    if (source->wanted[0])
        buffer_printf(&text, "no DPDK application has the prefix '%.128s'", source->wanted);
    else
        buffer_puts(&text, "no DPDK application is running");
    buffer_printf(&text, " in %s%s", buffer_text(&search->places), stale);
    if (search->refusal.length)
        buffer_printf(&text, "; no permission to read %s: run as its owner, or as root",
                      search->refusal.data);
    if (source->wanted[0]) {
        struct buffer running = {0};
        list_running(&running);
        buffer_puts(&text, running.data);
        buffer_free(&running);
    }
    error_set(error, "%s", text.data);
    buffer_free(&text);
    return -1;
}

static int dpdk_attach(void *shared, const struct target *target, struct error *error)
{
    struct dpdk_source *source = shared;
    struct error stale = {""};
    source->wanted = xstrdup(target->text);
    source->round.previous_wall = clock_wall();
    find_apps(source, &stale);
    for (size_t i = 0; i < source->app_count; i++)
        if (source->apps[i].client.greeted)
            return 0;
    /* A command may start another, but not one with a prefix that is in use. */
    if (target->may_wait && (!source->app_count || !source->wanted[0]))
        return 0;
    if (!source->app_count)
        return explain_absence(source, stale.text, error);
    const struct dpdk_app *app = &source->apps[0];
    return FAIL(error, "dpdk:%.256s at %.512s: %s", app->label, app->path, app->client.why);
}

/* A prefix also stands for its further sockets, PREFIX:1 and so on. */
static bool dpdk_includes(const char *text, const char *other)
{
    size_t length = strlen(text);
    return length == 0 ||
           (strncmp(text, other, length) == 0 && (!other[length] || other[length] == ':'));
}

static void forget_ended(struct dpdk_source *source)
{
    size_t ended = 0;
    const struct dpdk_app *earliest = NULL;
    for (size_t i = 0; i < source->app_count; i++) {
        const struct dpdk_app *app = &source->apps[i];
        ended += app->ended_at != 0;
        if (app->ended_at && (!earliest || app->ended_at < earliest->ended_at))
            earliest = app;
    }
    size_t kept = 0;
    for (size_t i = 0; i < source->app_count; i++) {
        struct dpdk_app *app = &source->apps[i];
        if (app->ended_at && (!app->device_count || (app == earliest && ended > MAX_ENDED)))
            dpdk_app_free(app);
        else
            source->apps[kept++] = *app;
    }
    source->app_count = kept;
}

static void dpdk_discover(void *shared, struct found_devices *found_devices)
{
    struct dpdk_source *source = shared;
    int64_t wall = clock_wall();
    source->round.found_devices = found_devices;
    forget_ended(source);
    find_apps(source, NULL);
    for (size_t i = 0; i < source->app_count; i++)
        dpdk_app_discover(&source->apps[i], &source->round);
    source->round.previous_wall = wall;
}

static struct dpdk_device *device_of(const struct source_call *call, const struct dpdk_app **owner)
{
    const struct dpdk_source *source = call->shared;
    for (size_t at = 0; at < source->app_count; at++) {
        *owner = &source->apps[at];
        for (size_t i = 0; i < (*owner)->device_count; i++)
            if ((*owner)->devices[i].key == call->device->key)
                return &(*owner)->devices[i];
    }
    return NULL;
}

static void give_details(struct source_call *call, const struct dpdk_app *app,
                         const struct dpdk_port *port)
{
    call->details = dpdk_port_details(port);
    text_copy(call->details.version, sizeof call->details.version, app->process.version);
    call->has_details = true;

    struct buffer *out = &((struct dpdk_source *)call->shared)->properties;
    buffer_clear(out);
    properties_add(out, "pid", format_short("%" PRIu64, app->process.pid).text);
    properties_add(out, "address", port->info.address);
    if (port->info.mtu)
        properties_add(out, "mtu", format_short("%u", port->info.mtu).text);
    properties_add(out, "socket", app->path);
    call->properties = out;
}

static enum source_status dpdk_describe(struct source_call *call, struct stat_layout *layout)
{
    const struct dpdk_app *app;
    const struct dpdk_device *device = device_of(call, &app);
    if (!device)
        return SOURCE_GONE;
    dpdk_stats_declare(&device->port.stats, layout);
    *(uint64_t *)call->state = device->port.stats.layout_hash;
    return SOURCE_OK;
}

static enum source_status dpdk_sample(struct source_call *call, struct stat_reading *readings,
                                      size_t count)
{
    const struct dpdk_app *app;
    struct dpdk_device *device = device_of(call, &app);
    if (!device)
        return SOURCE_GONE;
    const struct dpdk_stats *stats = &device->port.stats;
    if (device->port.failure[0])
        return source_call_say(call, SOURCE_FAILED, "%s", device->port.failure);
    if (count != stats->count || *(const uint64_t *)call->state != stats->layout_hash)
        return SOURCE_CHANGED;
    for (size_t i = 0; i < count; i++)
        readings[i] = stats->list[i].reading;
    call->window = stats->window;
    call->counter_reset = device->counter_reset;
    device->counter_reset = NOT_RESET;
    give_details(call, app, &device->port);
    return source_call_say(call, SOURCE_OK, "%s", buffer_text(&stats->caveats));
}

const struct source dpdk_source = {
    .name = "dpdk",
    .summary = "the ports of a DPDK application, for dpdk:PREFIX",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true, /* a port is called fresh only where that holds */
    .needs_target = true,
    .state_size = sizeof(uint64_t), /* the hash of the layout described */
    .open = dpdk_open,
    .close = dpdk_close,
    .attach = dpdk_attach,
    .includes = dpdk_includes,
    .discover = dpdk_discover,
    .describe = dpdk_describe,
    .sample = dpdk_sample,
};

#include "sources/dpdk/dpdk_app.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

enum { MAX_PORTS = 1024 };

/* An application closes its ports one by one as it ends, and those are to be kept for its return.
 */
#define LINGER SECOND
/* Files are stamped by a clock that lags by up to a tick. */
#define FILE_TIME_LAG (10 * MILLISECOND)

struct name {
    char text[512];
};

static struct name name_of(const struct dpdk_app *app, const struct dpdk_device *device)
{
    struct name name;
    if (device)
        snprintf(name.text, sizeof name.text, "dpdk:%s/%d", app->label, device->port.number);
    else
        snprintf(name.text, sizeof name.text, "dpdk:%s", app->label);
    /* Events must bear the name that the device will be given. */
    struct name fitted;
    text_copy_ends(fitted.text, DEVICE_NAME_SIZE, name.text);
    return fitted;
}

struct dpdk_app dpdk_app_new(const char *path, const char *label, const struct dpdk_client *client)
{
    return (struct dpdk_app){.path = xstrdup(path), .label = xstrdup(label), .client = *client};
}

void dpdk_app_free(struct dpdk_app *app)
{
    dpdk_client_close(&app->client);
    for (size_t i = 0; i < app->device_count; i++)
        dpdk_stats_free(&app->devices[i].port.stats);
    free(app->devices);
    free(app->path);
    free(app->label);
}

static void follow_process(struct dpdk_app *app, const struct dpdk_round *round)
{
    const struct dpdk_process *now = &app->client.process;
    if (app->run && now->pid == app->process.pid &&
        now->listening_since == app->process.listening_since)
        return;
    app->process = *now;
    app->run++;
    app->is_young = now->listening_since + FILE_TIME_LAG >= round->previous_wall;
    for (size_t i = 0; i < app->device_count; i++)
        app->devices[i].port.info_due = app->devices[i].missing_since = 0;
}

static enum dpdk_fault ask_for_ports(struct dpdk_app *app, const struct dpdk_round *round,
                                     struct dpdk_reply *reply)
{
    enum dpdk_fault fault = dpdk_client_open(&app->client, app->path);
    if (fault)
        return fault;
    follow_process(app, round);
    return dpdk_client_ask(&app->client, "/ethdev/list", STAT_NONE, json_type_array, reply);
}

static struct dpdk_device *device_numbered(struct dpdk_app *app, int32_t number,
                                           struct dpdk_round *round)
{
    for (size_t i = 0; i < app->device_count; i++)
        if (app->devices[i].port.number == number)
            return &app->devices[i];
    struct dpdk_device *device = APPEND(app->devices, app->device_count, app->device_capacity);
    device->port.number = number;
    device->key = ++round->last_key;
    return device;
}

static enum dpdk_fault list_ports(struct dpdk_app *app, struct dpdk_round *round)
{
    struct dpdk_reply reply = {0};
    bool was_connected = app->client.greeted;
    enum dpdk_fault fault = ask_for_ports(app, round, &reply);
    /* Its successor may be there already. */
    if (fault == DPDK_ABSENT && was_connected)
        fault = ask_for_ports(app, round, &reply);
    size_t count = fault ? 0 : json_object_array_length(reply.value);
    uint64_t number = 0;
    for (size_t i = 0; i < count && !fault; i++) {
        if (!dpdk_number(json_object_array_get_idx(reply.value, i), &number) ||
            number >= MAX_PORTS) {
            snprintf(app->client.why, sizeof app->client.why,
                     "the reply to /ethdev/list is not of port numbers below %d", MAX_PORTS);
            fault = DPDK_MALFORMED;
        }
    }
    for (size_t i = 0; i < app->device_count; i++)
        app->devices[i].is_listed = false;
    for (size_t i = 0; i < count && !fault; i++) {
        dpdk_number(json_object_array_get_idx(reply.value, i), &number);
        device_numbered(app, (int32_t)number, round)->is_listed = true;
    }
    json_object_put(reply.value);
    return fault;
}

static void announce_counter_reset(const struct dpdk_app *app, const struct dpdk_device *device,
                                   struct found_devices *found_devices)
{
    char cause[DEVICE_NAME_SIZE];
    if (device->run != app->run)
        snprintf(cause, sizeof cause, "the application restarted as PID %" PRIu64,
                 app->process.pid);
    else
        text_copy(cause, sizeof cause, "the port is back");
    event_add(found_devices_events(found_devices), EVENT_RESET, name_of(app, device).text,
              "%s; what was counted before is kept, and the rest counts from %s", cause,
              device->counter_reset == RESET_TO_ZERO ? "zero" : "this reading");
}

/* A stopped port may answer with zeros, and then start from its old counts. */
static void judge_zeros(struct dpdk_device *device, bool was_stopped)
{
    struct dpdk_port *port = &device->port;
    if (!dpdk_basics_are_zero(&port->stats.basics))
        device->is_unused = false;
    else if ((was_stopped || port->info.is_stopped) && !device->is_unused)
        dpdk_stats_disbelieve(&port->stats, "the port is stopped, and answers only zeros");
}

/* A NIC's registers may outlive a process. */
static void read_device(struct dpdk_app *app, struct dpdk_device *device, struct dpdk_round *round)
{
    /* It may start between the replies that give its stats and its state. */
    bool was_stopped = device->run == app->run && device->port.info.is_stopped;
    enum dpdk_port_change change = dpdk_port_read(&device->port, &app->client);
    device->missing_since = 0;
    if (change == DPDK_PORT_FAILED)
        return;
    bool at_zero =
        app->is_young && device->run != app->run && dpdk_port_starts_at_zero(&device->port);
    if (change == DPDK_PORT_REPLACED)
        device->key = ++round->last_key;
    if (change == DPDK_PORT_REPLACED || !device->run) {
        device->is_fresh = at_zero;
        device->counter_reset = NOT_RESET;
    } else if (device->run != app->run || device->was_away) {
        device->counter_reset = at_zero ? RESET_TO_ZERO : RESET_TO_UNKNOWN;
        announce_counter_reset(app, device, round->found_devices);
    }
    if (change == DPDK_PORT_REPLACED || device->run != app->run)
        device->is_unused = at_zero;
    judge_zeros(device, was_stopped);
    device->run = app->run;
    device->was_away = false;
}

static void miss_device(const struct dpdk_app *app, struct dpdk_device *device)
{
    struct dpdk_port *port = &device->port;
    text_copy(port->failure, sizeof port->failure,
              app->fault ? app->client.why : "the application does not list this port now");
    if (app->fault && app->fault != DPDK_ABSENT)
        return;
    port->link = FOUND_NO_LINK;
    port->info_due = 0;
    device->was_away |= !app->fault;
}

static bool has_running_port(const struct dpdk_app *app)
{
    for (size_t i = 0; i < app->device_count; i++)
        if (!app->devices[i].port.failure[0] && !app->devices[i].port.info.is_stopped)
            return true;
    return false;
}

/* With no port running, the application may be on its way up or down. */
static void drop_missing(struct dpdk_app *app)
{
    bool runs = has_running_port(app);
    int64_t now = clock_monotonic();
    size_t kept = 0;
    for (size_t i = 0; i < app->device_count; i++) {
        struct dpdk_device *device = &app->devices[i];
        if (!runs || device->is_listed)
            device->missing_since = 0;
        else if (!device->missing_since)
            device->missing_since = now;
        if (device->missing_since && now - device->missing_since >= LINGER)
            dpdk_stats_free(&device->port.stats);
        else
            app->devices[kept++] = *device;
    }
    app->device_count = kept;
    app->is_young &= !runs;
}

/* Without a device to bear the message, it would go unseen. */
static void announce_fault(struct dpdk_app *app, struct found_devices *found_devices)
{
    enum dpdk_fault fault = app->fault ? app->fault : DPDK_DECLINED;
    if (app->device_count || app->fault == DPDK_ABSENT)
        fault = DPDK_FINE;
    if (fault && fault != app->announced)
        event_add(found_devices_events(found_devices), EVENT_SOURCE, name_of(app, NULL).text, "%s",
                  app->fault ? app->client.why : "the application has no ports yet");
    app->announced = fault;
}

static void enrol(const struct dpdk_app *app, const struct dpdk_device *device,
                  struct found_devices *found_devices)
{
    const struct device_details details = dpdk_port_details(&device->port);
    const struct name name = name_of(app, device);
    found_devices_add(found_devices,
                      &(struct found_device_info){
                          .key = device->key,
                          .name = name.text,
                          .category = "dpdk",
                          .link = device->port.link,
                          .real_speed_mbit = details.speed_nominal ? 0 : details.speed_mbit,
                          .is_over_ports = dpdk_port_is_over_ports(&device->port),
                          .is_fresh = device->is_fresh,
                      });
}

void dpdk_app_discover(struct dpdk_app *app, struct dpdk_round *round)
{
    app->fault = list_ports(app, round);
    if (app->fault != DPDK_ABSENT)
        app->ended_at = 0;
    else if (!app->ended_at)
        app->ended_at = clock_monotonic();
    for (size_t i = 0; i < app->device_count; i++)
        if (app->devices[i].is_listed)
            read_device(app, &app->devices[i], round);
        else
            miss_device(app, &app->devices[i]);
    /* What it counts while we cannot look may fall on either side of a mark. */
    app->is_young &= dpdk_client_is_ready(&app->client) && !app->fault;
    drop_missing(app);
    announce_fault(app, round->found_devices);
    for (size_t i = 0; i < app->device_count; i++)
        enrol(app, &app->devices[i], round->found_devices);
}

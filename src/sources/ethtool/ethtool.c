/* The `ethtool` source: the counters of `ethtool -S`, and the driver's details. */
#include <errno.h>
#include <linux/genetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/source.h"
#include "sources/ethtool/ethtool_counters.h"
#include "sources/ethtool/idle_veths.h"
#include "sources/kernel/netlink.h"
#include "util/alloc.h"
#include "util/clock.h"

/* From linux/ethtool_netlink.h, which the headers of Linux 4.18 lack. */
enum { NOTIFICATION_HEADER = 1, HEADER_DEV_INDEX = 1 };

/* Asking for details can reach the firmware, so it is done on a change, and rarely else. */
#define REFRESH_WITH_NOTIFICATIONS (60 * SECOND)
#define REFRESH_WITHOUT (5 * SECOND)

struct ethtool_source {
    struct ethtool_io io;
    struct idle_veths veths;
    struct netlink notifications;
    /* The devices reconfigured since the previous round. */
    int reconfigured[64];
    size_t reconfigured_count;
    bool all_reconfigured;
    uint64_t round;
    int64_t now; /* when it began */
};

struct ethtool_state {
    int64_t refresh_at; /* 0 until described */
    uint64_t round;
    uint32_t revision;
    uint32_t count;
    uint64_t layout_hash; /* of its names */
    char name[IFNAMSIZ];
    bool is_veth;
    struct idle_veth veth;
};

static void *ethtool_open(const struct source_paths *paths)
{
    (void)paths;
    struct ethtool_source *source = xcalloc(1, sizeof *source);
    ethtool_io_init(&source->io, ETHTOOL_DRIVER_COUNTERS);
    if (netlink_open(&source->notifications, NETLINK_GENERIC) == 0 &&
        netlink_subscribe_generic(&source->notifications, "ethtool", "monitor") < 0)
        netlink_close(&source->notifications);
    return source;
}

static void ethtool_close(void *shared)
{
    struct ethtool_source *source = shared;
    ethtool_io_close(&source->io);
    idle_veths_free(&source->veths);
    netlink_close(&source->notifications);
    free(source);
}

static void note_reconfigured(struct nlmsghdr *message, void *context)
{
    struct ethtool_source *source = context;
    const struct nlattr *header = nlmsg_find_attr(message, GENL_HDRLEN, NOTIFICATION_HEADER);
    const struct nlattr *index =
        header ? nla_find(nla_data(header), nla_len(header), HEADER_DEV_INDEX) : NULL;
    if (!index || nla_len(index) != sizeof(uint32_t))
        return;
    if (source->reconfigured_count < COUNT_OF(source->reconfigured))
        source->reconfigured[source->reconfigured_count++] = (int)nla_get_u32(index);
    else
        source->all_reconfigured = true;
}

static void ethtool_prepare(void *shared, const struct device_list *devices)
{
    struct ethtool_source *source = shared;
    source->round++;
    source->now = clock_monotonic();
    source->reconfigured_count = 0;
    source->all_reconfigured = false;
    if (source->notifications.socket &&
        netlink_drain(&source->notifications, note_reconfigured, source) < 0)
        source->all_reconfigured = true;
    idle_veths_prepare(&source->veths, devices);
}

/* Names can change while their number does not, so they are read again at any notification. */
static bool needs_describing(const struct source_call *call)
{
    const struct ethtool_source *source = call->shared;
    const struct ethtool_state *state = call->state;
    if (state->refresh_at == 0)
        return true;
    if (state->round == source->round)
        return false;
    for (size_t i = 0; i < source->reconfigured_count; i++)
        if (source->reconfigured[i] == call->device->ifindex)
            return true;
    return source->all_reconfigured || state->revision != call->device->revision;
}

static int64_t next_refresh(const struct ethtool_source *source)
{
    return clock_monotonic() +
           (source->notifications.socket ? REFRESH_WITH_NOTIFICATIONS : REFRESH_WITHOUT);
}

/* Reads the details again. False if the counters have to be described again too. */
static bool refresh(struct source_call *call)
{
    struct ethtool_source *source = call->shared;
    struct ethtool_state *state = call->state;
    state->refresh_at = next_refresh(source);
    /* A veth's peer may have got another index, with no event at this end. */
    state->veth = (struct idle_veth){0};
    /* It has no firmware or cable, so all else that changes is notified. */
    if (state->is_veth && source->notifications.socket)
        return true;
    struct device_details details;
    ethtool_io_details(&source->io, call->device, &details);
    if (strcmp(details.driver, call->details.driver) != 0 ||
        !ethtool_counters_are_same(&source->io, state->layout_hash) ||
        !ethtool_io_still_selected(&source->io))
        return false;
    call->details = details;
    call->has_details = true;
    return true;
}

static enum source_status no_counters(struct source_call *call)
{
    return source_call_say(call, SOURCE_UNSUPPORTED, "the driver has no `ethtool -S` counters");
}

static enum source_status failure(struct source_call *call, int result)
{
    struct ethtool_source *source = call->shared;
    if (result == -EAGAIN || result == -ENODEV) {
        ((struct ethtool_state *)call->state)->refresh_at = 0;
        if (ethtool_io_select(&source->io, call->device->ifindex) == -ENODEV)
            return SOURCE_GONE;
    }
    if (result == -EAGAIN)
        return SOURCE_CHANGED;
    if (result == -E2BIG)
        return source_call_say(call, SOURCE_FAILED, "the driver claims more than %d counters",
                               ETHTOOL_MAX_STATS);
    return result == -EOPNOTSUPP ? no_counters(call)
                                 : source_call_errno(call, -result, "ethtool -S");
}

static int declare_counters(struct ethtool_io *io, uint32_t count, const char *driver,
                            struct stat_layout *layout, uint64_t *layout_hash)
{
    const char *names;
    int result = ethtool_io_names(io, count, &names);
    if (result)
        return result;
    *layout_hash = ethtool_counters_hash(names, count);
    return ethtool_counters_declare(io, names, count, driver, layout);
}

static enum source_status ethtool_describe(struct source_call *call, struct stat_layout *layout)
{
    struct ethtool_source *source = call->shared;
    struct ethtool_state *state = call->state;
    state->refresh_at = 0;
    int result = ethtool_io_select(&source->io, call->device->ifindex);
    if (result)
        return failure(call, result);

    struct device_details details;
    ethtool_io_details(&source->io, call->device, &details);
    uint64_t layout_hash = 0;
    int count = ethtool_io_count(&source->io);
    result = count > 0 ? declare_counters(&source->io, (uint32_t)count, details.driver, layout,
                                          &layout_hash)
                       : count;
    if (!ethtool_io_still_selected(&source->io))
        return failure(call, -EAGAIN);
    call->details = details;
    call->has_details = true;
    if (result && result != -EOPNOTSUPP)
        return failure(call, result);

    *state = (struct ethtool_state){
        .refresh_at = next_refresh(source),
        .round = source->round,
        .revision = call->device->revision,
        .count = (uint32_t)layout->count,
        .layout_hash = layout_hash,
        .is_veth = strcmp(call->device->kind, "veth") == 0,
    };
    memcpy(state->name, source->io.name, sizeof state->name);
    return state->count ? SOURCE_OK : no_counters(call);
}

static enum source_status ethtool_sample(struct source_call *call, struct stat_reading *readings,
                                         size_t count)
{
    struct ethtool_source *source = call->shared;
    struct ethtool_state *state = call->state;
    if (needs_describing(call))
        return SOURCE_CHANGED;
    ethtool_io_select_again(&source->io, call->device->ifindex, state->name);
    if (source->now >= state->refresh_at && !refresh(call))
        return SOURCE_CHANGED;
    if (state->count == 0)
        return no_counters(call);
    if (state->is_veth && idle_veth_recall(&source->veths, &state->veth, call, readings, count))
        return SOURCE_OK;

    /* After a recalled reading, `asked_at` is only when the round began. */
    call->window.begun = clock_monotonic();
    int result = ethtool_counters_read(&source->io, readings, count);
    call->window.ended = clock_monotonic();
    if (result)
        return failure(call, result);
    if (state->is_veth)
        idle_veth_note(&source->veths, &state->veth, readings, count);
    return SOURCE_OK;
}

const struct source ethtool_source = {
    .name = "ethtool",
    .summary = "the driver's own counters, speed, rings and channels",
    .scope = SCOPE_DEVICE,
    .state_size = sizeof(struct ethtool_state),
    .open = ethtool_open,
    .close = ethtool_close,
    .prepare = ethtool_prepare,
    .describe = ethtool_describe,
    .sample = ethtool_sample,
};

/* The `qdisc` source: each queueing discipline of a device, from RTM_GETQDISC dumps. */
#include <stdlib.h>

#include "sources/rtnl/qdisc_stats.h"
#include "util/alloc.h"

struct qdisc_source {
    struct qdisc_reader reader;
    struct qdisc_walk walk;
};

static void *qdisc_open(const struct source_paths *paths)
{
    struct qdisc_source *source = xcalloc(1, sizeof *source);
    qdisc_reader_open(&source->reader, paths);
    return source;
}

static void qdisc_close(void *shared)
{
    struct qdisc_source *source = shared;
    qdisc_reader_close(&source->reader);
    qdisc_walk_free(&source->walk);
    free(source);
}

static void qdisc_prepare(void *shared, const struct device_list *devices)
{
    struct qdisc_source *source = shared;
    qdisc_reader_read(&source->reader, devices);
}

/* The qdiscs of an ifindex are listed under the last link that had it. */
static bool has_successor(const struct device_list *devices, const struct device *device)
{
    for (size_t i = devices->removed_count; i-- > 0 && devices->removed[i].id > device->id;)
        if (devices->removed[i].ifindex == device->ifindex)
            return true;
    return device_list_label(devices, device->ifindex) != NULL;
}

/* As of its last reading before it was removed. */
struct qdisc_device {
    bool is_read;
    uint32_t restarts;
};

static enum source_status qdisc_list(struct source_call *call, struct listing *listing)
{
    struct qdisc_source *source = call->shared;
    struct qdisc_reader *reader = &source->reader;
    struct qdisc_device *state = call->state;
    const struct device *device = call->device;
    call->restarted |= reader->lost_changes;
    if (reader->must_tell_of_loss)
        event_add(&call->events, EVENT_OVERFLOW, NULL,
                  "qdiscs changed too fast, and the last counts of some are lost")
            ->is_gap = true;
    reader->must_tell_of_loss = false;
    if (reader->replies.error)
        return source_call_errno(call, -reader->replies.error, "RTM_GETQDISC");
    call->window = reader->replies.window;
    struct qdiscs all = qdisc_table_under(&reader->table, device->ifindex, 0, UINT32_MAX);
    if (device->is_removed && has_successor(reader->devices, device))
        all.count = 0;
    if (all.count)
        qdisc_list_tree(&source->walk, reader, call, listing, all);
    if (!device->is_removed)
        *state = (struct qdisc_device){true, device->restarts};
    else if (!state->is_read || state->restarts != device->restarts)
        qdisc_list_unseen_root(reader, call, listing, all);
    other_links_list(&reader->others, &reader->table, call, listing);
    if (all.count == 0)
        return source_call_say(call, SOURCE_OK, "the device has no qdisc that counts");
    return SOURCE_OK;
}

const struct source qdisc_source = {
    .name = "qdisc",
    .summary = "each queueing discipline, by transmit queue under mq",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true,
    .counted_by_host = true,
    .reads_removed = true,
    .state_size = sizeof(struct qdisc_device),
    .open = qdisc_open,
    .close = qdisc_close,
    .prepare = qdisc_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = qdisc_list,
};

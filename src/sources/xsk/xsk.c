/* The `xsk` source: what AF_XDP sockets drop, by the link and the queue that they are bound to. */
#include <errno.h>
#include <fcntl.h>
#include <linux/sock_diag.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sources/kernel/attrs.h"
#include "sources/kernel/netlink.h"
#include "sources/kernel/procfs.h"
#include "sources/kernel/sysfs.h"
#include "util/alloc.h"

/* From linux/xdp_diag.h, which older headers lack wholly or in part. */
enum { FAMILY_XDP = 44, SHOW_INFO = 1 << 0, SHOW_STATS = 1 << 4, DIAG_INFO = 1, DIAG_STATS = 9 };

struct diag_request {
    uint8_t family, protocol;
    uint16_t padding;
    uint32_t inode, show, cookie[2];
};

struct diag_reply {
    uint8_t family, type;
    uint16_t padding;
    uint32_t inode, cookie[2];
};

enum { FILL_RING_EMPTY = 3, COUNTERS = 6, MAX_QUEUE = 4095, MAX_GONE = 256 };

/* In the kernel's order. */
static const struct field fields[COUNTERS] = {
    {"rx_dropped", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP,
     .meaning = "Packets that an AF_XDP socket had no buffer for: its fill ring was empty, or "
                "they were too long. Real loss."},
    {"rx_invalid_descs", STAT_RX, STAT_UNIT_EVENTS, STAT_ERROR,
     .meaning = "Invalid descriptors in the receive ring of an AF_XDP socket."},
    {"rx_ring_full", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP,
     .meaning = "Packets that found an AF_XDP socket's receive ring full. Real loss: its program "
                "is too slow."},
    {"rx_fill_ring_empty", STAT_RX, STAT_UNIT_EVENTS,
     .meaning = "Times that the kernel found no buffer in the fill ring. Not itself a loss."},
    {"tx_invalid_descs", STAT_TX, STAT_UNIT_PACKETS, STAT_ERROR,
     .meaning = "Packets that were not sent because the program described them wrongly."},
    {"tx_ring_empty", STAT_TX, STAT_UNIT_EVENTS,
     .meaning = "Times that the kernel found nothing to send. Normal."},
};

struct xsk_socket {
    uint64_t cookie, values[COUNTERS];
    uint32_t ifindex, queue;
    bool is_listed, was_listed;
};

/* What all the sockets of a queue have counted, so that those that come and go add no stats. */
struct xsk_queue {
    uint32_t link_id, ifindex, number;
    uint64_t totals[COUNTERS];
    uint64_t newly_empty; /* sockets that share a fill ring repeat its count */
    bool lost_a_socket;
};

struct xsk_source {
    struct source_paths paths;
    struct netlink netlink;
    const struct device_list *links;
    struct xsk_socket *sockets;
    size_t socket_count, socket_capacity;
    struct xsk_queue *queues;
    size_t queue_count, queue_capacity;
    bool has_read_list, is_built_in;
    int error;
};

/* The third column counts the namespace's sockets. */
static bool xsk_is_needed(const struct source_paths *paths, const struct device_list *links)
{
    (void)links;
    struct sysfs_text path;
    procfs_path(path.text, sizeof path.text, paths->proc, "net/protocols");
    int file = open(path.text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char text[8192];
    size_t size = 0;
    for (ssize_t more; (more = read(file, text + size, sizeof text - 1 - size)) > 0;)
        size += (size_t)more;
    close(file);
    text[size] = '\0';
    char *row = strstr(text, "\nXDP ");
    return row && strtol(row + strlen("\nXDP "), &row, 10) > 0 && strtol(row, NULL, 10) > 0;
}

static void *xsk_open(const struct source_paths *paths)
{
    struct xsk_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    return source;
}

static void xsk_close(void *shared)
{
    struct xsk_source *source = shared;
    netlink_close(&source->netlink);
    free(source->sockets);
    free(source->queues);
    free(source);
}

static bool is_built_in(void)
{
    struct utsname kernel;
    struct buffer list = {0};
    if (uname(&kernel) == 0)
        (void)buffer_read_file(&list,
                               sysfs_path("/lib/modules/%s/modules.builtin", kernel.release).text);
    bool is_listed = strstr(buffer_text(&list), "/xsk_diag.ko") != NULL;
    buffer_free(&list);
    return is_listed;
}

/* A request would load the module. */
static bool has_diag(struct xsk_source *source)
{
    if (sysfs_has(source->paths.sys, "module/xsk_diag"))
        return true;
    if (!source->has_read_list)
        source->is_built_in = is_built_in();
    source->has_read_list = true;
    return source->is_built_in;
}

/* NULL if its link is not watched. */
static struct xsk_queue *queue_of(struct xsk_source *source, const struct xsk_socket *socket)
{
    for (size_t i = 0; i < source->queue_count; i++)
        if (source->queues[i].ifindex == socket->ifindex &&
            source->queues[i].number == socket->queue)
            return &source->queues[i];
    for (size_t i = 0; socket->queue <= MAX_QUEUE && i < source->links->count; i++) {
        const struct device *link = &source->links->devices[i];
        if ((uint32_t)link->ifindex != socket->ifindex || link->is_removed)
            continue;
        struct xsk_queue *queue =
            APPEND(source->queues, source->queue_count, source->queue_capacity);
        *queue = (struct xsk_queue){link->id, socket->ifindex, .number = socket->queue};
        return queue;
    }
    return NULL;
}

static struct xsk_socket *socket_of(struct xsk_source *source, uint64_t cookie)
{
    for (size_t i = 0; i < source->socket_count; i++)
        if (source->sockets[i].cookie == cookie)
            return &source->sockets[i];
    struct xsk_socket *socket =
        APPEND(source->sockets, source->socket_count, source->socket_capacity);
    socket->cookie = cookie;
    return socket;
}

static void take_socket(struct nlmsghdr *message, void *context)
{
    struct xsk_source *source = context;
    struct attr attrs = attrs_of(message, sizeof(struct diag_reply));
    struct attr info = attr_find(attrs, DIAG_INFO);
    struct attr stats = attr_find(attrs, DIAG_STATS);
    uint32_t place[2];
    uint64_t values[COUNTERS];
    if (info.size < sizeof place || stats.size < sizeof values)
        return;
    memcpy(place, info.data, sizeof place);
    memcpy(values, stats.data, sizeof values);
    const struct diag_reply *reply = NLMSG_DATA(message);
    struct xsk_socket *socket =
        socket_of(source, (uint64_t)reply->cookie[1] << 32 | reply->cookie[0]);
    socket->ifindex = place[0];
    socket->queue = place[1];
    socket->is_listed = true;
    struct xsk_queue *queue = queue_of(source, socket);
    for (size_t at = 0; queue && at < COUNTERS; at++) {
        uint64_t growth = values[at] > socket->values[at] ? values[at] - socket->values[at] : 0;
        if (at != FILL_RING_EMPTY)
            queue->totals[at] += growth;
        else if (growth > queue->newly_empty)
            queue->newly_empty = growth;
        socket->values[at] = values[at];
    }
}

/*
 * The kernel ends its list early at a socket that is not bound. So some of those that have gone are
 * remembered, lest one that returns be counted from zero again.
 */
static void note_gone_sockets(struct xsk_source *source)
{
    size_t gone = 0;
    for (size_t i = source->socket_count; i-- > 0;) {
        struct xsk_socket *socket = &source->sockets[i];
        struct xsk_queue *queue =
            socket->was_listed && !socket->is_listed ? queue_of(source, socket) : NULL;
        if (queue)
            queue->lost_a_socket = true;
        socket->was_listed = socket->is_listed;
        socket->is_listed = false;
        if (!socket->was_listed && ++gone > MAX_GONE)
            memmove(socket, socket + 1, (--source->socket_count - i) * sizeof *socket);
    }
}

static void xsk_prepare(void *shared, const struct device_list *links)
{
    struct xsk_source *source = shared;
    source->links = links;
    size_t kept = 0;
    for (size_t i = 0; i < source->queue_count; i++) {
        const struct device *link = device_list_find(links, source->queues[i].link_id);
        source->queues[i].lost_a_socket = false;
        if (link && !link->is_removed)
            source->queues[kept++] = source->queues[i];
    }
    source->queue_count = kept;
    struct diag_request wanted = {FAMILY_XDP, .show = SHOW_INFO | SHOW_STATS};
    const struct netlink_request request = {SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &wanted,
                                            sizeof wanted};
    source->error = has_diag(source) ? netlink_open(&source->netlink, NETLINK_SOCK_DIAG) : -ENOENT;
    if (source->error == 0)
        source->error = netlink_ask(&source->netlink, &request, take_socket, source);
    if (source->error == 0)
        note_gone_sockets(source);
    for (size_t i = 0; i < source->queue_count; i++) {
        source->queues[i].totals[FILL_RING_EMPTY] += source->queues[i].newly_empty;
        source->queues[i].newly_empty = 0;
    }
}

static enum source_status xsk_list(struct source_call *call, struct listing *listing)
{
    const struct xsk_source *source = call->shared;
    if (source->error == -ENOENT)
        return source_call_say(call, SOURCE_UNSUPPORTED,
                               "AF_XDP sockets are open, but their drops need: modprobe xsk_diag");
    if (source->error)
        return source_call_errno(call, -source->error, "AF_XDP sockets");
    for (size_t i = 0; i < source->queue_count; i++) {
        const struct xsk_queue *queue = &source->queues[i];
        for (size_t at = 0; queue->link_id == call->device->id && at < COUNTERS; at++) {
            struct stat_decl decl = field_declare(fields, at, NULL);
            decl.queue = (int32_t)queue->number;
            decl.created_on_use = true;
            listing_add(listing, &decl, queue->totals[at]);
            call->may_be_short |= queue->lost_a_socket;
        }
    }
    return SOURCE_OK;
}

const struct source xsk_source = {
    .name = "xsk",
    .summary = "what AF_XDP sockets drop, by queue",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true,
    .counted_by_host = true,
    .is_needed = xsk_is_needed,
    .open = xsk_open,
    .close = xsk_close,
    .prepare = xsk_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = xsk_list,
};

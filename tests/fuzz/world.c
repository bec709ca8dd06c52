#include "world.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <net/if.h>
#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "util/clock.h"

enum { FAMILY_ID = 99, NOTIFICATION = 0, LEGACY_TABLE_INFO = 64 };

static struct world {
    const struct parts *replies;
    bool is_used[MAX_PARTS];
    int64_t time;

    /* Of the request that is being answered. */
    const struct input_part *reply;
    uint32_t sequence;
    int closing_error;
    bool is_owed;
} world;

void world_start(const struct parts *replies)
{
    world = (struct world){.replies = replies};
}

void world_pass_time(int64_t nanoseconds)
{
    world.time += nanoseconds;
}

typedef bool fit(struct input_part reply, const void *request);

static const struct input_part *find_reply(fit *fits, const void *request, bool may_repeat)
{
    const struct input_part *last = NULL;
    for (size_t i = 0; i < world.replies->count; i++) {
        if (!fits(world.replies->list[i], request))
            continue;
        last = &world.replies->list[i];
        if (!world.is_used[i]) {
            world.is_used[i] = true;
            return last;
        }
    }
    return may_repeat ? last : NULL;
}

static bool has_sequence(struct input_part reply, const void *sequence)
{
    const size_t at = offsetof(struct nlmsghdr, nlmsg_seq);
    return reply.size >= NLMSG_HDRLEN && memcmp(reply.data + at, sequence, sizeof(uint32_t)) == 0;
}

static bool has_text(struct input_part reply, const void *text)
{
    return memmem(reply.data, reply.size, text, strlen(text)) != NULL;
}

static const struct input_part *genl_family_reply(void)
{
    static const struct {
        struct nlmsghdr header;
        struct genlmsghdr generic;
        struct nlattr attr;
        uint16_t id, padding;
        struct nlattr name_attr;
        char name[sizeof "devlink"]; /* the one family that is looked for in a list */
    } message = {{.nlmsg_len = sizeof message, .nlmsg_type = GENL_ID_CTRL},
                 .attr = {sizeof(struct nlattr) + sizeof(uint16_t), CTRL_ATTR_FAMILY_ID},
                 .id = FAMILY_ID,
                 .name_attr = {sizeof(struct nlattr) + sizeof "devlink", CTRL_ATTR_FAMILY_NAME},
                 .name = "devlink"};
    static const struct input_part reply = {(const char *)&message, sizeof message};
    return &reply;
}

static void renumber(char *datagram, size_t size)
{
    for (size_t at = 0; at + NLMSG_HDRLEN <= size;) {
        struct nlmsghdr *message = (struct nlmsghdr *)(datagram + at);
        message->nlmsg_seq = world.sequence;
        if (message->nlmsg_len < NLMSG_HDRLEN || message->nlmsg_len > size)
            return;
        at += NLMSG_ALIGN(message->nlmsg_len);
    }
}

static void ask_netlink(const struct nlmsghdr *header)
{
    const struct genlmsghdr *generic = (const void *)(header + 1);
    uint32_t key = header->nlmsg_type == FAMILY_ID ? generic->cmd : header->nlmsg_type;
    bool asks_for_family = header->nlmsg_type == GENL_ID_CTRL && generic->cmd == CTRL_CMD_GETFAMILY;
    world.reply = asks_for_family ? genl_family_reply() : find_reply(has_sequence, &key, true);
    world.sequence = header->nlmsg_seq;
    world.closing_error = world.reply ? 0 : -EOPNOTSUPP;
    world.is_owed = true;
}

static ssize_t receive_netlink(char *into, size_t room, bool is_notification)
{
    const struct {
        struct nlmsghdr header;
        int error;
    } closing = {{.nlmsg_len = sizeof closing, .nlmsg_type = NLMSG_DONE}, world.closing_error};
    const struct input_part *reply =
        is_notification ? find_reply(has_sequence, &(uint32_t){NOTIFICATION}, false) : world.reply;
    if (!reply && is_notification) {
        errno = EAGAIN;
        return -1;
    }
    /* The real call would wait for ever. */
    INSIST(reply || world.is_owed);
    world.is_owed = reply != NULL;
    world.reply = NULL;
    struct input_part datagram =
        reply ? *reply : (struct input_part){(const char *)&closing, sizeof closing};
    size_t size = datagram.size < room ? datagram.size : room;
    ASAN_UNPOISON_MEMORY_REGION(into, size);
    renumber(memcpy(into, datagram.data, size), size);
    /* So that reading past the datagram is a finding, though the buffer is larger. */
    ASAN_POISON_MEMORY_REGION(into + size, room - size);
    return (ssize_t)datagram.size;
}

static void ask_dpdk(const char *request)
{
    char command[32];
    snprintf(command, sizeof command, "%.*s", (int)strcspn(request, ","), request);
    world.reply = find_reply(has_text, command, true);
}

static ssize_t receive_dpdk(char *into, size_t room, bool only_looks)
{
    if (!world.reply)
        return 0;
    if (!only_looks)
        memcpy(into, world.reply->data, room);
    return (ssize_t)world.reply->size;
}

/* mk/fuzz.mk finds the names to wrap in these. */
#define STAND_IN(type, name, ...)                                                                  \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */
/* A netlink socket that was never connected has no descriptor. */
STAND_IN(ssize_t, send, int socket, const void *request, size_t size, int flags)
{
    if (socket < 0)
        ask_netlink(request);
    else
        ask_dpdk(request);
    return (ssize_t)size;
}

STAND_IN(ssize_t, recv, int socket, char *into, size_t room, int flags)
{
    return socket < 0 ? receive_netlink(into, room, flags & MSG_DONTWAIT)
                      : receive_dpdk(into, room, flags & MSG_PEEK);
}

STAND_IN(int, connect, int socket, const void *address, socklen_t size)
{
    world.reply = find_reply(has_text, "\"pid\"", true);
    return 0;
}

STAND_IN(int, nl_connect, void *socket, int protocol)
{
    return 0;
}

STAND_IN(int, netlink_subscribe, void *netlink, int group)
{
    return 0;
}

STAND_IN(int, netlink_subscribe_generic, void *netlink, const char *family, const char *group)
{
    return 0;
}

STAND_IN(int, netlink_keep_only, void *netlink, uint16_t type, uint16_t other_type)
{
    return 0;
}

STAND_IN(bool, has_net_admin, void)
{
    return true;
}

/* The reply to an option follows a netlink header that has its number. */
STAND_IN(int, getsockopt, int socket, int level, int option, void *value, socklen_t *size)
{
    const struct input_part *reply =
        level == SOL_SOCKET ? NULL : find_reply(has_sequence, &(uint32_t){(uint32_t)option}, true);
    errno = ENOPROTOOPT;
    if (!reply || reply->size - NLMSG_HDRLEN != *size)
        return -1;
    memcpy(value, reply->data + NLMSG_HDRLEN, *size);
    /* That ends with the size of a table, which the source allocates. */
    if (option == LEGACY_TABLE_INFO)
        ((uint32_t *)value)[*size / sizeof(uint32_t) - 1] &= UINT16_MAX;
    return 0;
}

/* An interface's index is the last digit of its name, plus 1. */
STAND_IN(int, ioctl, int socket, unsigned long request, struct ifreq *interface)
{
    if (request == SIOCGIFINDEX && interface->ifr_name[0])
        interface->ifr_ifindex = 1 + interface->ifr_name[strlen(interface->ifr_name) - 1] % 16;
    errno = EOPNOTSUPP;
    return request == SIOCGIFINDEX || request == SIOCGIFFLAGS ? 0 : -1;
}

STAND_IN(char *, if_indextoname, unsigned index, char *name)
{
    return NULL;
}

STAND_IN(int64_t, clock_monotonic, void)
{
    return 1000 * SECOND + (world.time += MICROSECOND);
}

STAND_IN(int64_t, clock_wall, void)
{
    return 1767225600 * SECOND + world.time;
}

STAND_IN(int, nanosleep, const void *time, void *left)
{
    return 0;
}

/* Signals are libFuzzer's. */
STAND_IN(int, signals_catch, void *error)
{
    return 0;
}

STAND_IN(void, log_error, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
}
/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */

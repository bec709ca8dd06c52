#include "sources/kernel/netlink.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "util/alloc.h"

enum { FIRST_BUFFER_SIZE = 64 << 10, NOTIFICATION_QUEUE_SIZE = 4 << 20 };

/* Only its buffer is used. */
static _Thread_local struct netlink shared;

void netlink_share_buffer(bool shares)
{
    free(shared.buffer);
    shared.buffer_size = FIRST_BUFFER_SIZE;
    shared.buffer = shares ? must_have(malloc(shared.buffer_size)) : NULL;
}

/* libnl folds errno into codes of its own, but leaves it set. */
static int last_error(void)
{
    return errno ? -errno : -EIO;
}

int netlink_open(struct netlink *netlink, int protocol)
{
    if (netlink->socket)
        return 0;
    netlink->socket = must_have(nl_socket_alloc());
    errno = 0;
    if (nl_connect(netlink->socket, protocol) < 0) {
        int error = last_error();
        netlink_close(netlink);
        return error;
    }
    nl_socket_disable_auto_ack(netlink->socket);
    netlink->descriptor = nl_socket_get_fd(netlink->socket);
    netlink->buffer_size = FIRST_BUFFER_SIZE;
    netlink->shares_buffer = shared.buffer != NULL;
    netlink->buffer = shared.buffer ? NULL : must_have(malloc(netlink->buffer_size));
    return 0;
}

void netlink_close(struct netlink *netlink)
{
    nl_socket_free(netlink->socket);
    free(netlink->buffer);
    *netlink = (struct netlink){0};
}

int netlink_descriptor(const struct netlink *netlink)
{
    return netlink->socket ? netlink->descriptor : -1;
}

/* Returns the datagram's size or -errno. One too big is lost, but the next such will fit. */
HOT static int receive(struct netlink *netlink, int flags)
{
    struct netlink *owner = netlink->shares_buffer ? &shared : netlink;
    ssize_t size;
    do
        size =
            recv(netlink_descriptor(netlink), owner->buffer, owner->buffer_size, flags | MSG_TRUNC);
    while (size < 0 && errno == EINTR);
    if (size < 0)
        return -errno;
    if ((size_t)size <= owner->buffer_size)
        return (int)size;
    owner->buffer_size = 2 * (size_t)size;
    owner->buffer = must_have(realloc(owner->buffer, owner->buffer_size));
    return -EMSGSIZE;
}

/* Returns the request's sequence number through `sequence`. */
static int send_request(struct netlink *netlink, const struct netlink_request *request,
                        uint32_t *sequence)
{
    struct {
        struct nlmsghdr header;
        char payload[NETLINK_LONGEST_PAYLOAD];
    } message;
    if (request->size > sizeof message.payload)
        return -EMSGSIZE;
    message.header = (struct nlmsghdr){.nlmsg_len = (uint32_t)NLMSG_LENGTH(request->size),
                                       .nlmsg_type = (uint16_t)request->type,
                                       .nlmsg_flags = (uint16_t)(request->flags | NLM_F_REQUEST),
                                       .nlmsg_seq = *sequence = ++netlink->sequence};
    memcpy(message.payload, request->payload, request->size);
    return send(netlink_descriptor(netlink), &message, message.header.nlmsg_len, 0) < 0 ? -errno
                                                                                        : 0;
}

/* Gives the message at `*at` of a datagram, and moves on; NULL after the last whole one. */
static struct nlmsghdr *next_message(const struct netlink *netlink, int size, size_t *at)
{
    if (size < 0 || *at + sizeof(struct nlmsghdr) > (size_t)size)
        return NULL;
    struct nlmsghdr *message =
        (void *)((char *)(netlink->shares_buffer ? shared.buffer : netlink->buffer) + *at);
    if (message->nlmsg_len < sizeof *message || message->nlmsg_len > (size_t)size - *at)
        return NULL;
    *at += NLMSG_ALIGN(message->nlmsg_len);
    return message;
}

/* NLMSG_DONE and NLMSG_ERROR both begin with an error code. */
static int closing_error(const struct nlmsghdr *message)
{
    int error = 0;
    if (nlmsg_datalen(message) >= (int)sizeof error)
        memcpy(&error, nlmsg_data(message), sizeof error);
    return error < 0 ? error : 0;
}

HOT int netlink_ask(struct netlink *netlink, const struct netlink_request *request,
                    netlink_handler *handler, void *context)
{
    uint32_t sequence = 0;
    int result = send_request(netlink, request, &sequence);
    bool is_dump = (request->flags & NLM_F_DUMP) == NLM_F_DUMP;
    bool interrupted = false;
    while (result == 0) {
        int size = receive(netlink, 0);
        if (size == -EMSGSIZE && is_dump)
            interrupted = true;
        else if (size < 0)
            return size;
        size_t at = 0;
        for (struct nlmsghdr *message; (message = next_message(netlink, size, &at));) {
            if (message->nlmsg_seq != sequence)
                continue;
            interrupted |= (message->nlmsg_flags & NLM_F_DUMP_INTR) != 0;
            if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR) {
                result = closing_error(message);
                return result == 0 && interrupted ? -EINTR : result;
            }
            handler(message, context);
            if (!is_dump)
                return 0;
        }
    }
    return result;
}

int netlink_subscribe(struct netlink *netlink, int group)
{
    errno = 0;
    if (nl_socket_set_buffer_size(netlink->socket, NOTIFICATION_QUEUE_SIZE, 0) < 0 ||
        nl_socket_add_membership(netlink->socket, group) < 0)
        return last_error();
    return 0;
}

int netlink_subscribe_generic(struct netlink *netlink, const char *family, const char *group)
{
    /* libnl's lookup waits for an acknowledgement. */
    nl_socket_enable_auto_ack(netlink->socket);
    int id = genl_ctrl_resolve_grp(netlink->socket, family, group);
    nl_socket_disable_auto_ack(netlink->socket);
    return id < 0 ? -ENOENT : netlink_subscribe(netlink, id);
}

int netlink_filter(struct netlink *netlink, struct sock_filter *steps, unsigned short count)
{
    const struct sock_fprog filter = {count, steps};
    int socket = netlink_descriptor(netlink);
    return setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) ? -errno : 0;
}

int netlink_keep_only(struct netlink *netlink, uint16_t type, uint16_t other_type)
{
    /* A filter loads in network order, and netlink is in the host's. */
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, offsetof(struct nlmsghdr, nlmsg_type)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htons(type), 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htons(other_type), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    return netlink_filter(netlink, steps, COUNT_OF(steps));
}

int netlink_drain(struct netlink *netlink, netlink_handler *handler, void *context)
{
    int result = 0;
    for (;;) {
        int size = receive(netlink, MSG_DONTWAIT);
        /* The kernel reports an overflow ahead of the older messages, which still count. */
        if (size == -ENOBUFS || size == -EMSGSIZE)
            result = -ENOBUFS;
        else if (size < 0)
            return size == -EAGAIN ? result : size;
        size_t at = 0;
        for (struct nlmsghdr *message; (message = next_message(netlink, size, &at));)
            handler(message, context);
    }
}

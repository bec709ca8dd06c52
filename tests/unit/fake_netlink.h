/* Takes the place of netlink.c in a test program, which answers the requests itself. */
#ifndef TESTS_FAKE_NETLINK_H
#define TESTS_FAKE_NETLINK_H

#include "support.h"

#include <errno.h>
#include <linux/genetlink.h>

#include "sources/kernel/attrs.h"
#include "sources/kernel/netlink.h"

enum { FAKE_FAMILY_ID = 99, MAX_COMMAND = 64 };

struct question {
    int command; /* of a generic family, or else the message's type */
    bool is_dump;
    struct attr attrs;
    netlink_handler *handler;
    void *context;
};

/* Returns 0 or -errno. */
typedef int fake_kernel(const struct question *question);

static struct {
    fake_kernel *answer; /* NULL for a kernel without generic families */
    int asked[MAX_COMMAND];
} kernel;

static inline void use_kernel(fake_kernel *answer)
{
    memset(&kernel, 0, sizeof kernel);
    kernel.answer = answer;
}

static inline void reply_with(const struct question *question, const void *header, size_t size,
                              const struct attr_writer *attrs)
{
    size_t length = sizeof(struct nlmsghdr) + size + attrs->size;
    struct nlmsghdr *message = xcalloc(1, length);
    message->nlmsg_len = (uint32_t)length;
    memcpy(message + 1, header, size);
    memcpy((char *)(message + 1) + size, attrs->data, attrs->size);
    question->handler(message, question->context);
    free(message);
}

static inline void reply(const struct question *question, const struct attr_writer *attrs)
{
    reply_with(question, &(struct genlmsghdr){0}, sizeof(struct genlmsghdr), attrs);
}

static inline void put_u64(struct attr_writer *attrs, unsigned type, uint64_t value)
{
    attr_put(attrs, type, &value, sizeof value);
}

/* As the kernel's NLA_UINT. */
static inline void put_uint(struct attr_writer *attrs, unsigned type, uint64_t value)
{
    if (value > UINT32_MAX)
        put_u64(attrs, type, value);
    else
        attr_put_u32(attrs, type, (uint32_t)value);
}

/* 0 if it is missing. */
static inline uint64_t number_at(struct attr nest, unsigned type)
{
    uint64_t value = 0;
    (void)attr_number(attr_find(nest, type), &value);
    return value;
}

/* NOLINTBEGIN(misc-definitions-in-headers) */
int netlink_ask(struct netlink *netlink, const struct netlink_request *request,
                netlink_handler *handler, void *context)
{
    (void)netlink;
    struct question question = {request->type, request->flags != 0, {0}, handler, context};
    if (request->type == GENL_ID_CTRL) {
        struct attr_writer attrs = {0};
        attr_put(&attrs, CTRL_ATTR_FAMILY_ID, &(uint16_t){FAKE_FAMILY_ID}, sizeof(uint16_t));
        kernel.asked[0]++;
        if (!kernel.answer)
            return -ENOENT;
        reply(&question, &attrs);
        return 0;
    }
    if (request->type == FAKE_FAMILY_ID) {
        const struct genlmsghdr *header = request->payload;
        question.command = header->cmd;
        question.attrs =
            (struct attr){(const char *)(header + 1), request->size - sizeof *header, 0};
    }
    kernel.asked[question.command]++;
    return kernel.answer(&question);
}

int netlink_open(struct netlink *netlink, int protocol)
{
    (void)netlink, (void)protocol;
    return 0;
}

void netlink_close(struct netlink *netlink)
{
    (void)netlink;
}

int netlink_subscribe(struct netlink *netlink, int group)
{
    (void)netlink, (void)group;
    return 0;
}

int netlink_subscribe_generic(struct netlink *netlink, const char *family, const char *group)
{
    (void)netlink, (void)family, (void)group;
    return 0;
}

int netlink_keep_only(struct netlink *netlink, uint16_t type, uint16_t other_type)
{
    (void)netlink, (void)type, (void)other_type;
    return 0;
}

int netlink_drain(struct netlink *netlink, netlink_handler *handler, void *context)
{
    (void)netlink, (void)handler, (void)context;
    return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

#endif

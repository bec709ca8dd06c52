#include "sources/kernel/genl_family.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <string.h>

enum { FAMILY_VERSION = 1 };

struct reply_handler {
    genl_family_handler *handler;
    void *context;
};

static void hand_on(struct nlmsghdr *message, void *context)
{
    const struct reply_handler *to = context;
    to->handler(attrs_of(message, sizeof(struct genlmsghdr)), to->context);
}

static int ask(struct netlink *netlink, uint16_t id, uint8_t command, enum genl_family_scope scope,
               const struct attr_writer *attrs, struct reply_handler to)
{
    struct {
        struct genlmsghdr header;
        char attrs[ATTR_WRITER_SIZE];
    } body = {.header = {.cmd = command, .version = FAMILY_VERSION}};
    size_t size = attrs ? attrs->size : 0;
    if (size)
        memcpy(body.attrs, attrs->data, size);
    const struct netlink_request request = {id, scope == FAMILY_DUMP ? NLM_F_DUMP : 0, &body,
                                            sizeof body.header + size};
    return netlink_ask(netlink, &request, hand_on, &to);
}

static void take_id(struct attr reply, void *context)
{
    struct genl_family *family = context;
    struct attr id = attr_find(reply, CTRL_ATTR_FAMILY_ID);
    if (id.size == sizeof family->id)
        memcpy(&family->id, id.data, sizeof family->id);
}

/* A missing family is not looked for again: each try makes the kernel run modprobe. */
static int resolve(struct genl_family *family)
{
    if (family->missing)
        return -EOPNOTSUPP;
    struct attr_writer request = {0};
    attr_put(&request, CTRL_ATTR_FAMILY_NAME, family->name, strlen(family->name) + 1);
    int result = netlink_open(&family->netlink, NETLINK_GENERIC);
    if (result == 0)
        result = ask(&family->netlink, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, FAMILY_ONE, &request,
                     (struct reply_handler){take_id, family});
    family->missing = result == -ENOENT || result == -EAFNOSUPPORT || result == -EPROTONOSUPPORT;
    return family->missing ? -EOPNOTSUPP : result;
}

int genl_family_ask(struct genl_family *family, uint8_t command, enum genl_family_scope scope,
                    const struct attr_writer *request, genl_family_handler *handler, void *context)
{
    int result = family->id ? 0 : resolve(family);
    if (result)
        return result;
    return ask(&family->netlink, family->id, command, scope, request,
               (struct reply_handler){handler, context});
}

static void take_id_if_named(struct attr reply, void *context)
{
    const struct genl_family *family = context;
    if (strcmp(attr_text(attr_find(reply, CTRL_ATTR_FAMILY_NAME)), family->name) == 0)
        take_id(reply, context);
}

bool genl_family_is_loaded(struct genl_family *family)
{
    if (!family->id && netlink_open(&family->netlink, NETLINK_GENERIC) == 0)
        (void)ask(&family->netlink, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, FAMILY_DUMP, NULL,
                  (struct reply_handler){take_id_if_named, family});
    return family->id;
}

void genl_family_close(struct genl_family *family)
{
    netlink_close(&family->netlink);
}

enum source_status genl_family_failure(struct source_call *call, const struct genl_family *family,
                                       int error, const char *what)
{
    if (family->missing)
        return source_call_say(call, SOURCE_UNSUPPORTED, "the kernel has no `%s` netlink family",
                               family->name);
    if (error == -EOPNOTSUPP)
        return source_call_say(call, SOURCE_UNSUPPORTED, "the kernel has no %s", what);
    return error == -ENODEV ? source_call_no_device(call, what)
                            : source_call_errno(call, -error, what);
}

/* Requests to a family of generic netlink. */
#ifndef SOURCES_KERNEL_GENL_FAMILY_H
#define SOURCES_KERNEL_GENL_FAMILY_H

#include "sources/kernel/attrs.h"
#include "sources/kernel/netlink.h"

/* Needs only its name; the rest is found at the first request. */
struct genl_family {
    const char *name;
    struct netlink netlink;
    uint16_t id;
    bool missing;
};

enum genl_family_scope { FAMILY_ONE, FAMILY_DUMP };

typedef void genl_family_handler(struct attr reply, void *context);

/* Returns 0 or -errno; -EOPNOTSUPP also if the kernel lacks the family. `request` may be NULL. */
int genl_family_ask(struct genl_family *family, uint8_t command, enum genl_family_scope scope,
                    const struct attr_writer *request, genl_family_handler *handler, void *context);
/* Unlike a request, this never makes the kernel load a module. */
bool genl_family_is_loaded(struct genl_family *family);
void genl_family_close(struct genl_family *family);

/* Reports such an error. `what` names the request. */
enum source_status genl_family_failure(struct source_call *call, const struct genl_family *family,
                                       int error, const char *what);

#endif

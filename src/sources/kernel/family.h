/* Requests to a family of generic netlink. */
#ifndef SOURCES_KERNEL_FAMILY_H
#define SOURCES_KERNEL_FAMILY_H

#include "sources/kernel/attrs.h"
#include "sources/kernel/netlink.h"

/* Needs only its name; the rest is found at the first request. */
struct family {
    const char *name;
    struct netlink netlink;
    uint16_t id;
    bool missing;
};

enum family_scope { FAMILY_ONE, FAMILY_DUMP };

typedef void family_handler(struct attr reply, void *context);

/* Returns 0 or -errno; -EOPNOTSUPP also if the kernel lacks the family. `request` may be NULL. */
int family_ask(struct family *family, uint8_t command, enum family_scope scope,
               const struct attr_writer *request, family_handler *handler, void *context);
void family_close(struct family *family);

/* Reports such an error. `what` names the request. */
enum source_status family_failure(struct source_call *call, const struct family *family, int error,
                                  const char *what);

#endif

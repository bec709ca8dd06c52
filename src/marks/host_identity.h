/* From where and when counters were read: what tells if two runs saw the same ones. */
#ifndef MARKS_HOST_IDENTITY_H
#define MARKS_HOST_IDENTITY_H

#include "frame/frame.h"
#include "sources/api/source.h"
#include "util/format.h"

/* Zero or empty is unknown. */
struct host_identity {
    struct short_text machine, boot;
    /* An inode is used again as soon as its namespace is gone. A cookie (Linux 5.14) never is. */
    uint64_t netns_inode, netns_cookie;
    uint64_t time_namespace;
    int64_t wall, monotonic, uptime; /* only the last counts time in suspend */
};

/* What a run knows of its devices beyond their frames. */
struct device_context {
    const char *sys;
    const struct target *userspace_targets;
    uint64_t netns_inode, netns_cookie; /* of the one that --netns entered; or 0 */
};

struct host_identity host_identity_of(const struct frame *frame,
                                      const struct device_context *context);
struct host_identity host_identity_now(void);
/* True only if it is known that the two differ. */
bool host_identity_is_other_machine(const struct host_identity *a, const struct host_identity *b);
bool host_identity_is_same_boot(const struct host_identity *a, const struct host_identity *b);
bool host_identity_is_same_netns(const struct host_identity *a, const struct host_identity *b);

/* A number that a link keeps for life and that no later link gets; 0 if /sys does not show it. */
uint64_t device_serial(const struct device *device, const struct device_context *context);
/* Appends the target that found a userspace device, as "shm:/run/app". */
void device_append_target(struct buffer *out, const struct device *device,
                          const struct device_context *context);

#endif

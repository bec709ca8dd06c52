#include "marks/host_identity.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "sources/api/found_devices.h"
#include "sources/kernel/namespace.h"
#include "util/clock.h"

static struct short_text first_line_of(const char *path)
{
    struct buffer text = {0};
    (void)buffer_read_file(&text, path);
    struct short_text line =
        format_short("%.*s", (int)strcspn(buffer_text(&text), "\n"), buffer_text(&text));
    buffer_free(&text);
    return line;
}

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) ? 0 : status.st_ino;
}

/* Hashed, as machine-id(5) asks. */
static struct short_text this_machine(void)
{
    struct short_text id = first_line_of("/etc/machine-id");
    if (!id.text[0])
        id = first_line_of("/proc/sys/kernel/hostname");
    if (!id.text[0])
        return id;
    return format_short("%016" PRIx64, hash_bytes(HASH_START, id.text, strlen(id.text)));
}

struct host_identity host_identity_of(const struct frame *frame,
                                      const struct device_context *context)
{
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    int64_t age = clock_monotonic() - frame->time;
    return (struct host_identity){
        .machine = this_machine(),
        .boot = first_line_of("/proc/sys/kernel/random/boot_id"),
        .netns_inode = context->netns_inode ? context->netns_inode : inode_of("/proc/self/ns/net"),
        .netns_cookie = context->netns_inode ? context->netns_cookie : namespace_cookie(),
        .time_namespace = inode_of("/proc/self/ns/time"),
        .wall = frame->wall,
        .monotonic = frame->time,
        .uptime = up.tv_sec * SECOND + up.tv_nsec - age,
    };
}

bool host_identity_is_same_boot(const struct host_identity *a, const struct host_identity *b)
{
    return a->boot.text[0] && strcmp(a->boot.text, b->boot.text) == 0;
}

/* Containers on one kernel have machine ids of their own. */
bool host_identity_is_other_machine(const struct host_identity *a, const struct host_identity *b)
{
    return !host_identity_is_same_boot(a, b) && a->machine.text[0] && b->machine.text[0] &&
           strcmp(a->machine.text, b->machine.text) != 0;
}

bool host_identity_is_same_netns(const struct host_identity *a, const struct host_identity *b)
{
    return host_identity_is_same_boot(a, b) && a->netns_inode == b->netns_inode &&
           a->netns_cookie == b->netns_cookie;
}

/* /sys may be that of another namespace, which can have a link of the same name. */
uint64_t device_serial(const struct device *device, const struct device_context *context)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/class/net/%s", context->sys, device->name);
    uint64_t serial =
        device->origin == ORIGIN_KERNEL && !device->netns_id ? inode_of(path.data) : 0;
    const char *const facts[][2] = {{"ifindex", NULL}, {"address", device->address}};
    struct short_text ifindex = format_short("%d", device->ifindex);
    for (size_t i = 0; serial && i < 2; i++) {
        buffer_clear(&path);
        buffer_printf(&path, "%s/class/net/%s/%s", context->sys, device->name, facts[i][0]);
        if (strcmp(first_line_of(path.data).text, facts[i][1] ? facts[i][1] : ifindex.text) != 0)
            serial = 0;
    }
    buffer_free(&path);
    return serial;
}

void device_append_target(struct buffer *out, const struct device *device,
                          const struct device_context *context)
{
    const struct target *target =
        &context->userspace_targets[device->id / IDS_PER_TARGET % (MAX_DISCOVERERS + 1)];
    char *path = target->source->includes ? NULL : realpath(target->text, NULL);
    buffer_printf(out, "%s:%s", target->source->name, path ? path : target->text);
    free(path);
}

struct host_identity host_identity_now(void)
{
    return host_identity_of(&(struct frame){.time = clock_monotonic(), .wall = clock_wall()},
                            &(struct device_context){0});
}

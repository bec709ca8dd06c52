/* The `devlink` source: the health reporters of a NIC's device and of its port. */
#include <errno.h>
#include <linux/devlink.h>
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/genl_family.h"
#include "sources/kernel/sysfs.h"
#include "util/alloc.h"
#include "util/text.h"

/* From linux/devlink.h, which older headers lack in part. */
enum { REPORTER_GET = 52, REPORTER = 114, NAME, STATE, ERRORS, RECOVERIES };
enum { WORD_SIZE = 64 };

#define NO_PORT UINT64_MAX

static const struct field fields[] = {
    {"health_failed", .kind = STAT_GAUGE,
     .meaning = "1 while this part of the NIC is in error and has not recovered, else 0."},
    {"health_errors", STAT_NO_DIR, STAT_UNIT_EVENTS, STAT_ERROR,
     .meaning = "Faults that the driver reported in this part of the NIC. Packets that were in "
                "it may be lost uncounted."},
    {"health_recoveries", STAT_NO_DIR, STAT_UNIT_EVENTS,
     .meaning = "Times that the driver reset this part after a fault."},
};

/* A device of devlink's, or one of its ports. */
struct place {
    char bus[WORD_SIZE], device[WORD_SIZE];
    uint64_t port;
};

struct port {
    struct place place;
    uint64_t ifindex;
};

struct reporter {
    struct place place;
    char name[WORD_SIZE];
    uint64_t values[COUNT_OF(fields)];
};

struct devlink_source {
    struct source_paths paths;
    struct genl_family family;
    struct port *ports;
    size_t port_count, port_capacity;
    struct reporter *reporters;
    size_t count, capacity;
    uint32_t links_serial;
    int64_t next_search;
    int error;
};

/* No driver of a paravirtual NIC has a reporter. */
static bool devlink_is_needed(const struct source_paths *paths, const struct device_list *links)
{
    struct sysfs_text directory;
    for (size_t i = 0; i < links->count; i++)
        if (sysfs_nic_device(&directory, paths, &links->devices[i]) &&
            !text_matches("virtio|vmbus|xen", sysfs_link_name(directory.text, "subsystem").text))
            return true;
    return false;
}

static void *devlink_open(const struct source_paths *paths)
{
    struct devlink_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    source->family.name = "devlink";
    return source;
}

static void devlink_close(void *shared)
{
    struct devlink_source *source = shared;
    genl_family_close(&source->family);
    free(source->ports);
    free(source->reporters);
    free(source);
}

static struct place place_in(struct attr reply)
{
    struct place place = {.port = NO_PORT};
    text_copy(place.bus, sizeof place.bus, attr_text(attr_find(reply, DEVLINK_ATTR_BUS_NAME)));
    text_copy(place.device, sizeof place.device,
              attr_text(attr_find(reply, DEVLINK_ATTR_DEV_NAME)));
    (void)attr_number(attr_find(reply, DEVLINK_ATTR_PORT_INDEX), &place.port);
    return place;
}

static void take_port(struct attr reply, void *context)
{
    struct devlink_source *source = context;
    struct port port = {place_in(reply), 0};
    if (attr_number(attr_find(reply, DEVLINK_ATTR_PORT_NETDEV_IFINDEX), &port.ifindex))
        *APPEND(source->ports, source->port_count, source->port_capacity) = port;
}

static void take_reporter(struct attr reply, void *context)
{
    struct devlink_source *source = context;
    struct attr nest = attr_find(reply, REPORTER);
    struct attr state = attr_find(nest, STATE);
    struct reporter reporter = {place_in(reply), .values = {state.size && state.data[0]}};
    text_copy(reporter.name, sizeof reporter.name, attr_text(attr_find(nest, NAME)));
    if (reporter.name[0] && attr_number(attr_find(nest, ERRORS), &reporter.values[1]) &&
        attr_number(attr_find(nest, RECOVERIES), &reporter.values[2]))
        *APPEND(source->reporters, source->count, source->capacity) = reporter;
}

/* Listing ports may ask the firmware, so it is done only when links change. */
static void devlink_prepare(void *shared, const struct device_list *links)
{
    struct devlink_source *source = shared;
    bool is_due = links->serial != source->links_serial || clock_monotonic() >= source->next_search;
    if (!is_due && !source->count && (!source->error || source->error == -EOPNOTSUPP))
        return;
    source->count = 0;
    source->error = genl_family_is_loaded(&source->family)
                        ? genl_family_ask(&source->family, REPORTER_GET, FAMILY_DUMP, NULL,
                                          take_reporter, source)
                        : -EOPNOTSUPP;
    if (is_due && source->count && !source->error) {
        source->port_count = 0;
        source->error = genl_family_ask(&source->family, DEVLINK_CMD_PORT_GET, FAMILY_DUMP, NULL,
                                        take_port, source);
    }
    if (!is_due || (source->error && source->error != -EOPNOTSUPP))
        return;
    source->links_serial = links->serial;
    source->next_search = clock_monotonic() + RECHECK_PERIOD;
}

static bool concerns(const struct place *reporter, const struct place *own)
{
    return strcmp(reporter->device, own->device) == 0 && strcmp(reporter->bus, own->bus) == 0 &&
           (reporter->port == NO_PORT || reporter->port == own->port);
}

/* mlx5 has some reporters on its PCI function, and others on a port of another device. */
static enum source_status devlink_list(struct source_call *call, struct listing *listing)
{
    const struct devlink_source *source = call->shared;
    if (source->error)
        return genl_family_failure(call, &source->family, source->error, "health reporters");
    struct place function = {.port = NO_PORT};
    struct sysfs_text directory;
    if (source->count && sysfs_nic_device(&directory, &source->paths, call->device)) {
        text_copy(function.bus, WORD_SIZE, sysfs_link_name(directory.text, "subsystem").text);
        *strrchr(directory.text, '/') = '\0';
        text_copy(function.device, WORD_SIZE, sysfs_link_name(directory.text, "device").text);
    }
    const struct place *port = &function;
    for (size_t i = 0; i < source->port_count; i++)
        if (source->ports[i].ifindex == (uint64_t)call->device->ifindex)
            port = &source->ports[i].place;
    bool has_any = false;
    for (size_t i = 0; i < source->count; i++) {
        const struct reporter *reporter = &source->reporters[i];
        if (!concerns(&reporter->place, &function) && !concerns(&reporter->place, port))
            continue;
        has_any = true;
        for (size_t at = 0; at < COUNT_OF(fields); at++) {
            struct stat_decl decl = field_declare(fields, at, NULL);
            decl.instance = reporter->name;
            listing_add(listing, &decl, reporter->values[at]);
        }
    }
    return has_any
               ? SOURCE_OK
               : source_call_say(call, SOURCE_UNSUPPORTED, "the driver has no health reporters");
}

const struct source devlink_source = {
    .name = "devlink",
    .summary = "the faults that a NIC's health reporters count",
    .scope = SCOPE_DEVICE,
    .counted_by_host = true,
    .only_on_nics = true,
    .least_period = 5 * SECOND,
    .is_needed = devlink_is_needed,
    .open = devlink_open,
    .close = devlink_close,
    .prepare = devlink_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = devlink_list,
};

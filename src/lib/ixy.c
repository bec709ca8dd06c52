/* Running totals for a device whose registers clear on read. */
#include "lib/object.h"

struct device_stats {
    struct ixy_device *device;
    size_t counts[4]; /* in the order of `stats` */
};

static const struct {
    const char *name;
    unsigned labels;
} stats[] = {
    {"rx.packets", NICSTAT_RX | NICSTAT_PACKETS},
    {"tx.packets", NICSTAT_TX | NICSTAT_PACKETS},
    {"rx.bytes", NICSTAT_RX | NICSTAT_BYTES},
    {"tx.bytes", NICSTAT_TX | NICSTAT_BYTES},
};

enum { STATS = sizeof stats / sizeof stats[0] };

struct nicstat_object *
nicstat_ixy_register(struct nicstat_object *parent, const char *name, struct ixy_device *device,
                     void (*read_stats)(struct ixy_device *, struct device_stats *))
{
    struct nicstat_schema *schema = read_stats ? nicstat_schema_new() : fail_with(-EINVAL);
    if (!schema)
        return NULL;
    for (int id = 0; id < STATS; id++)
        nicstat_declare(schema, stats[id].name, NICSTAT_COUNTER, stats[id].labels | NICSTAT_ALL);
    struct nicstat_object *object = nicstat_register(parent, name, "ixy", schema);
    int error = object && nicstat_shared_stats(object) ? 0 : -errno;
    nicstat_schema_free(schema);
    if (error || !object) {
        nicstat_unregister(object);
        return fail_with(error);
    }
    object->device = device;
    object->read_stats = read_stats;
    read_stats(device, &(struct device_stats){.device = device});
    return object;
}

int nicstat_ixy_poll(struct nicstat_object *object)
{
    if (!object || !object->read_stats)
        return -EINVAL;
    struct device_stats taken = {.device = object->device};
    object->read_stats(object->device, &taken);
    for (int id = 0; id < STATS; id++)
        nicstat_shared_add((struct nicstat_shared *)object->shards, id, (int64_t)taken.counts[id]);
    return 0;
}

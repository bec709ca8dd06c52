#include "frame/device.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct device_list *device_list_new(size_t count)
{
    struct device_list *list = xcalloc(1, sizeof *list + count * sizeof list->devices[0]);
    atomic_init(&list->references, 1);
    list->count = count;
    return list;
}

struct device_list *device_list_ref(struct device_list *list)
{
    atomic_fetch_add(&list->references, 1);
    return list;
}

void device_list_unref(struct device_list *list)
{
    if (list && atomic_fetch_sub(&list->references, 1) == 1)
        free(list);
}

static int compare_id(const void *key, const void *element)
{
    uint32_t id = *(const uint32_t *)key;
    const struct device *device = element;
    return (id > device->id) - (id < device->id);
}

const struct device *device_list_find(const struct device_list *list, uint32_t id)
{
    return bsearch(&id, list->devices, list->count, sizeof list->devices[0], compare_id);
}

bool device_counts_in_software(const struct device *device)
{
    /* These have a link kind, but pass on the counters of hardware. */
    static const char *const over_hardware[] = {"bond", "team", "dsa", "ipoib", "can"};
    for (size_t i = 0; i < COUNT_OF(over_hardware); i++)
        if (strcmp(device->kind, over_hardware[i]) == 0)
            return false;
    return device->kind[0] != '\0';
}

const char *device_state_name(const struct device *device)
{
    if (device->is_saved)
        return "saved";
    if (!device->up)
        return "down";
    return device->carrier ? "up" : "no carrier";
}

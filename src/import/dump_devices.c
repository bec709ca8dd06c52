#include "import/dump_devices.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* An upgrade may rename a few counters; another driver has many of its own. */
enum { FEW_NAMES = 4, MAX_DEVICES = 4096 };

#define UNNAMED "dump"

struct name_shapes {
    uint64_t *hashes; /* rising, and each once */
    size_t count;
};

static int compare_hashes(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Digits are left out, so that a change of channels changes no shape. */
static struct name_shapes shapes_of(const struct dump_names *names)
{
    struct name_shapes shapes = {xcalloc(names->count, sizeof *shapes.hashes), 0};
    const char *at = names->text;
    for (size_t i = 0; i < names->count; i++, at++) {
        shapes.hashes[i] = HASH_START;
        for (; *at; at++)
            if (!isdigit((unsigned char)*at) && *at != ' ')
                shapes.hashes[i] = hash_bytes(shapes.hashes[i], at, 1);
    }
    qsort(shapes.hashes, names->count, sizeof *shapes.hashes, compare_hashes);
    for (size_t i = 0; i < names->count; i++)
        if (i == 0 || shapes.hashes[i] != shapes.hashes[shapes.count - 1])
            shapes.hashes[shapes.count++] = shapes.hashes[i];
    return shapes;
}

static bool look_like_one_driver(const struct dump_names *a, const struct dump_names *b)
{
    if (a == b)
        return true;
    struct name_shapes left = shapes_of(a);
    struct name_shapes right = shapes_of(b);
    size_t common = 0;
    for (size_t i = 0; i < left.count; i++)
        common += bsearch(&left.hashes[i], right.hashes, right.count, sizeof *right.hashes,
                          compare_hashes) != NULL;
    size_t fewer = left.count < right.count ? left.count : right.count;
    free(left.hashes);
    free(right.hashes);
    return common > 0 && (fewer - common <= FEW_NAMES || fewer - common <= fewer / 10);
}

static bool conflict(const char *a, const char *b)
{
    return a[0] && b[0] && strcmp(a, b) != 0;
}

static bool may_be(const struct dump_device *device, const struct dump *dump,
                   const struct device_details *details, size_t turn)
{
    if (conflict(device->model->host, dump->host) ||
        conflict(device->details.driver, details->driver) ||
        conflict(device->details.bus, details->bus))
        return false;
    if (dump->interface[0])
        return strcmp(device->model->interface, dump->interface) == 0;
    return (device->is_named || device->turn == turn) &&
           look_like_one_driver(device->model->names, dump->names);
}

static int assign(struct dump_devices *devices, const struct dumps *dumps, struct dump *dump,
                  size_t turn, struct error *error)
{
    static const struct device_details unknown;
    const struct device_details *details =
        dump->info < 0 ? &unknown : &dumps->infos[dump->info].details;
    struct dump_device *found = NULL;
    for (size_t i = 0; i < devices->count; i++) {
        struct dump_device *device = &devices->list[i];
        if (!may_be(device, dump, details, turn))
            continue;
        if (found || (device->is_named && turn > 0))
            return text_fail(error, dump->place,
                             "cannot tell which interface this dump is of; put a line such as "
                             "'user@host$ ethtool -S eth0' before it");
        found = device;
    }
    if (!found && devices->count == MAX_DEVICES)
        return text_fail(error, dump->place, "there are over %d interfaces", MAX_DEVICES);
    if (!found) {
        found = APPEND(devices->list, devices->count, devices->capacity);
        *found = (struct dump_device){.is_named = dump->interface[0], .model = dump, .turn = turn};
    }
    if (details->driver[0])
        found->details = *details;
    found->dump_count++;
    if (dump->names->count > found->most_counters)
        found->most_counters = dump->names->count;
    dump->device = (size_t)(found - devices->list);
    return 0;
}

static bool in_one_group(const struct dump *a, const struct dump *b)
{
    return a->file == b->file && a->date_line == b->date_line;
}

/* How often most of the counters that move fall, from one dump to the one `stride` later. */
static size_t count_falls(const struct dumps *dumps, size_t stride)
{
    size_t falls = 0;
    for (const struct dump *to = dumps->list + stride; to < dumps->list + dumps->count; to++) {
        const struct dump *from = to - stride;
        size_t fell = 0;
        size_t rose = 0;
        for (size_t i = 0; from->names == to->names && i < to->names->count; i++) {
            fell += to->values[i] < from->values[i];
            rose += to->values[i] > from->values[i];
        }
        falls += fell > 0 && fell >= rose;
    }
    return falls;
}

/*
 * How many interfaces take turns, as from `date; ethtool -S eth0; ethtool -S eth1` in a loop. Files
 * with no dates could as well hold successive samples, so there the counters must bear it out.
 */
static size_t count_turns(const struct dumps *dumps)
{
    const struct dump *list = dumps->list;
    size_t turns = 1;
    while (turns < dumps->count && in_one_group(list, list + turns))
        turns++;
    for (size_t at = 1; at < dumps->count; at++)
        if (in_one_group(list + at - 1, list + at) == (at % turns == 0))
            return 1;
    bool borne_out = list->date_line || (count_falls(dumps, 1) && !count_falls(dumps, turns));
    return turns < dumps->count && borne_out ? turns : 1;
}

static void take_loose_infos(struct dump_devices *devices, const struct dumps *dumps)
{
    for (size_t at = 0; at < dumps->info_count; at++) {
        const struct pasted_info *info = &dumps->infos[at];
        for (size_t i = 0; i < devices->count; i++) {
            struct dump_device *device = &devices->list[i];
            bool is_alone = devices->count == 1 && dumps->info_count == 1 &&
                            !conflict(info->interface, device->model->interface);
            bool is_named = device->is_named && !strcmp(info->interface, device->model->interface);
            if (!device->details.driver[0] && (is_alone || is_named))
                device->details = info->details;
        }
    }
}

static void give_name(struct dump_devices *devices, size_t at)
{
    const struct dump *model = devices->list[at].model;
    size_t namesakes = 0;
    size_t earlier = 0;
    bool host_tells = model->host[0] != '\0';
    for (size_t i = 0; i < devices->count; i++) {
        const struct dump *other = devices->list[i].model;
        if (i == at || strcmp(other->interface, model->interface) != 0)
            continue;
        namesakes++;
        earlier += i < at;
        host_tells &= strcmp(other->host, model->host) != 0;
    }
    const char *name = model->interface[0] ? model->interface : UNNAMED;
    char *out = devices->list[at].name;
    if (namesakes == 0)
        text_copy(out, DEVICE_NAME_SIZE, name);
    else if (host_tells)
        snprintf(out, DEVICE_NAME_SIZE, "%.20s@%.40s", name, model->host);
    else
        snprintf(out, DEVICE_NAME_SIZE, "%.40s%s%zu", name, model->interface[0] ? "#" : "",
                 earlier + 1);
}

int dump_devices_find(struct dump_devices *devices, struct dumps *dumps, const char *driver,
                      struct error *error)
{
    size_t turns = count_turns(dumps);
    /* Named ones go first, so that a dump pasted without its prompt can join one of them. */
    for (int named = 1; named >= 0; named--)
        for (size_t at = 0; at < dumps->count; at++)
            if ((dumps->list[at].interface[0] != '\0') == named &&
                assign(devices, dumps, &dumps->list[at], named ? 0 : at % turns, error))
                return -1;
    take_loose_infos(devices, dumps);
    for (size_t i = 0; i < devices->count; i++) {
        char *known = devices->list[i].details.driver;
        if (driver && (!known[0] || devices->count == 1))
            text_copy(known, DEVICE_WORD_SIZE, driver);
        give_name(devices, i);
    }
    return 0;
}

#include "import/dumps/dump_devices.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* An upgrade may rename a few counters; another driver has many of its own. */
enum { FEW_NAMES = 4 };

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

static bool may_be(const struct dump_device *device, const struct dump *dump,
                   const struct device_details *details, size_t turn)
{
    if (names_conflict(device->model->host, dump->host) ||
        names_conflict(device->details.driver, details->driver) ||
        names_conflict(device->details.bus, details->bus))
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
                            !names_conflict(info->interface, device->model->interface);
            bool is_named = device->is_named && !device->is_stack &&
                            !strcmp(info->interface, device->model->interface);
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
        if (i == at || devices->list[i].is_stack != devices->list[at].is_stack ||
            strcmp(other->interface, model->interface) != 0)
            continue;
        namesakes++;
        earlier += i < at;
        host_tells &= strcmp(other->host, model->host) != 0;
    }
    const char *name = model->interface[0] ? model->interface : UNNAMED;
    char *out = devices->list[at].name;
    if (devices->list[at].is_stack)
        snprintf(out, DEVICE_NAME_SIZE, "%.30s%sstack%s%.24s", model->interface,
                 model->interface[0] ? "/" : "", namesakes ? "@" : "",
                 namesakes ? model->host : "");
    else if (namesakes == 0)
        text_copy(out, DEVICE_NAME_SIZE, name);
    else if (host_tells)
        snprintf(out, DEVICE_NAME_SIZE, "%.20s@%.40s", name, model->host);
    else
        snprintf(out, DEVICE_NAME_SIZE, "%.40s%s%zu", name, model->interface[0] ? "#" : "",
                 earlier + 1);
}

static bool is_link(const struct dump *dump)
{
    return dump->source < SAVED_DPDK;
}

/* A heading such as "NIC stats" names no interface, where other output does. */
static bool is_named_surely(const struct dump *dump)
{
    const char *name = dump->interface;
    return name[0] && (dump->tool || strpbrk(name, "0123456789") ||
                       !(isupper((unsigned char)name[0]) || strchr(name, ' ')));
}

/* The first dump of the only interface but loopback that any dump names; or NULL. */
static const struct dump *find_only_name(const struct dumps *dumps)
{
    const struct dump *only = NULL;
    for (size_t at = 0; at < dumps->count + dumps->tool_count; at++) {
        const struct dump *dump =
            at < dumps->count ? &dumps->list[at] : &dumps->of_tools[at - dumps->count];
        if (dump->turn)
            return NULL;
        if (!is_link(dump) || !is_named_surely(dump) || text_matches("lo|*/lo", dump->interface))
            continue;
        if (only && (strcmp(only->interface, dump->interface) != 0 ||
                     names_conflict(only->host, dump->host)))
            return NULL;
        only = only ? only : dump;
    }
    return only;
}

static int assign_of_tool(struct dump_devices *devices, struct dump *dump, struct error *error)
{
    bool is_stack = dump->source >= SAVED_SOFTNET;
    struct dump_device *found = devices->list;
    for (; found && found < devices->list + devices->count; found++)
        if (found->is_stack == is_stack && !names_conflict(found->model->host, dump->host) &&
            strcmp(found->model->interface, dump->interface) == 0 &&
            (dump->interface[0] || found->turn == dump->turn))
            break;
    if (!found || found == devices->list + devices->count) {
        if (devices->count == MAX_DEVICES)
            return text_fail(error, dump->place, "there are over %d interfaces", MAX_DEVICES);
        found = APPEND(devices->list, devices->count, devices->capacity);
        *found = (struct dump_device){.is_named = is_stack || dump->interface[0],
                                      .is_stack = is_stack,
                                      .model = dump,
                                      .turn = dump->turn};
    }
    dump->device = (size_t)(found - devices->list);
    return 0;
}

/* A driver's counters and the link's repeat each other only if they are known to be of one link. */
static void warn_of_doubles(const struct dump_devices *devices, struct dumps *dumps)
{
    const struct dump *unnamed = NULL;
    bool has_driver = false;
    bool has_link_alone = false;
    for (size_t i = 0; i < devices->count; i++)
        has_driver |= devices->list[i].dump_count > 0;
    for (size_t at = 0; at < dumps->tool_count; at++) {
        const struct dump *dump = &dumps->of_tools[at];
        if (dump->source != SAVED_LINK || devices->list[dump->device].dump_count ||
            strcmp(dump->interface, "lo") == 0)
            continue;
        has_link_alone = true;
        unnamed = dump->interface[0] ? unnamed : dump;
    }
    for (size_t i = 0; i < devices->count; i++)
        if (devices->list[i].dump_count && !is_named_surely(devices->list[i].model))
            unnamed = devices->list[i].model;
    if (unnamed && has_driver && has_link_alone)
        dumps_add_gap(dumps, unnamed->place,
                      "does not say which interface it is of, so a loss may be counted twice; put "
                      "the name on a line before it");
}

static int assign_tools(struct dump_devices *devices, struct dumps *dumps, struct error *error)
{
    const struct dump *only = find_only_name(dumps);
    if (only && devices->count == 1 && !is_named_surely(devices->list->model)) {
        devices->list->model = only;
        devices->list->is_named = true;
    }
    for (size_t at = 0; at < dumps->tool_count; at++) {
        struct dump *dump = &dumps->of_tools[at];
        if (only && is_link(dump) && !dump->interface[0])
            text_copy(dump->interface, sizeof dump->interface, only->interface);
        if (assign_of_tool(devices, dump, error))
            return -1;
    }
    warn_of_doubles(devices, dumps);
    struct dump_device *home = NULL;
    for (size_t i = 0; i < devices->count; i++)
        if (devices->list[i].is_stack &&
            (!home || (home->model->interface[0] && !devices->list[i].model->interface[0])))
            home = &devices->list[i];
    if (home)
        home->is_home = true;
    return 0;
}

int dump_devices_find(struct dump_devices *devices, struct dumps *dumps, const char *driver,
                      struct error *error)
{
    size_t turns = dumps->count ? count_turns(dumps) : 1;
    /* Named ones go first, so that a dump pasted without its prompt can join one of them. */
    for (int named = 1; named >= 0; named--)
        for (size_t at = 0; at < dumps->count; at++)
            if ((dumps->list[at].interface[0] != '\0') == named &&
                assign(devices, dumps, &dumps->list[at], named ? 0 : at % turns, error))
                return -1;
    take_loose_infos(devices, dumps);
    size_t with_driver = devices->count;
    if (assign_tools(devices, dumps, error))
        return -1;
    take_loose_infos(devices, dumps);
    for (size_t i = 0; i < devices->count; i++) {
        char *known = devices->list[i].details.driver;
        bool is_nic = with_driver ? i < with_driver
                                  : !devices->list[i].is_stack &&
                                        strcmp(devices->list[i].model->interface, "lo") != 0;
        if (driver && is_nic && (!known[0] || with_driver == 1))
            text_copy(known, DEVICE_WORD_SIZE, driver);
        give_name(devices, i);
    }
    return 0;
}

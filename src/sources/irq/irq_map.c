/* Finds a NIC's interrupts, through the netdev family and /sys. */
#include "sources/irq/irq_map.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

/* From linux/netdev.h, which older headers lack. */
enum { QUEUE_GET = 10, NAPI_GET = 11 };
enum { QUEUE_ID = 1, QUEUE_IFINDEX, QUEUE_TYPE, QUEUE_NAPI };
enum { NAPI_IFINDEX = 1, NAPI_ID, NAPI_IRQ };
enum { RX_QUEUE, TX_QUEUE };

static struct vector *vector_for(struct irq_map *map, int32_t number)
{
    size_t at = map->count;
    while (at > 0 && map->vectors[at - 1].number >= number)
        at--;
    if (at < map->count && map->vectors[at].number == number)
        return &map->vectors[at];
    (void)APPEND(map->vectors, map->count, map->capacity);
    memmove(&map->vectors[at + 1], &map->vectors[at], (map->count - 1 - at) * sizeof *map->vectors);
    map->vectors[at] = (struct vector){.number = number};
    return &map->vectors[at];
}

struct napi {
    uint64_t id;
    int32_t irq;
};

struct napi_search {
    struct irq_map *map;
    struct napi *napis;
    size_t count, capacity;
};

static void take_napi(struct attr reply, void *context)
{
    struct napi_search *search = context;
    struct numbers napi = {0};
    attr_numbers(reply, &napi);
    if (napi.values[NAPI_IRQ] == 0 || napi.values[NAPI_IRQ] > INT32_MAX)
        return;
    int32_t irq = (int32_t)napi.values[NAPI_IRQ];
    *APPEND(search->napis, search->count, search->capacity) =
        (struct napi){napi.values[NAPI_ID], irq};
    vector_for(search->map, irq)->has_napi = true;
}

static void take_queue(struct attr reply, void *context)
{
    const struct napi_search *search = context;
    struct numbers queue = {0};
    attr_numbers(reply, &queue);
    if (!numbers_has(&queue, QUEUE_NAPI) || queue.values[QUEUE_TYPE] > TX_QUEUE)
        return;
    enum stat_dir dir = queue.values[QUEUE_TYPE] == RX_QUEUE ? STAT_RX : STAT_TX;
    for (size_t i = 0; i < search->count; i++) {
        if (search->napis[i].id != queue.values[QUEUE_NAPI])
            continue;
        struct vector *vector = vector_for(search->map, search->napis[i].irq);
        if (vector->queue_count[dir]++ == 0)
            vector->first_queue[dir] = (int32_t)(queue.values[QUEUE_ID] & INT32_MAX);
    }
}

/* Whatever these fail to tell, /sys and the names may. */
static void ask_netdev(struct irq_map *map, int ifindex, struct genl_family *netdev)
{
    struct napi_search search = {.map = map};
    struct attr_writer napis = {0};
    struct attr_writer queues = {0};
    attr_put_u32(&napis, NAPI_IFINDEX, (uint32_t)ifindex);
    attr_put_u32(&queues, QUEUE_IFINDEX, (uint32_t)ifindex);
    (void)genl_family_ask(netdev, NAPI_GET, FAMILY_DUMP, &napis, take_napi, &search);
    if (search.count)
        (void)genl_family_ask(netdev, QUEUE_GET, FAMILY_DUMP, &queues, take_queue, &search);
    free(search.napis);
}

struct path {
    char text[PATH_MAX];
};

static struct path path_in(const struct path *directory, const char *name)
{
    struct path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", directory->text, name) >= PATH_MAX)
        path.text[0] = '\0';
    return path;
}

/* Its first line; empty if it cannot be read. */
static void read_line(const struct path *directory, const char *name, char line[DEVICE_NAME_SIZE])
{
    struct buffer text = {0};
    (void)procfs_read(&text, directory->text, name);
    text_copy(line, DEVICE_NAME_SIZE, buffer_text(&text));
    line[strcspn(line, "\n")] = '\0';
    buffer_free(&text);
}

/* 0 unless it is a positive number. */
static int32_t number_in(const char *text)
{
    uint64_t number;
    bool valid = span_number((struct span){text, strlen(text)}, 10, &number) && number <= INT32_MAX;
    return valid ? (int32_t)number : 0;
}

/* /sys shows the namespace of whoever mounted it, where this name may be another device's. */
static bool describes(const struct path *home, const struct device *device)
{
    char ifindex[DEVICE_NAME_SIZE];
    char address[DEVICE_NAME_SIZE];
    read_line(home, "ifindex", ifindex);
    read_line(home, "address", address);
    return number_in(ifindex) == device->ifindex && strcasecmp(address, device->address) == 0;
}

/* With a map, each entry is also taken as the number of a vector. */
static size_t count_entries(const struct path *parent, const char *name, const char *prefix,
                            struct irq_map *map)
{
    DIR *directory = opendir(path_in(parent, name).text);
    if (!directory)
        return 0;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (entry->d_name[0] == '.' || strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
            continue;
        count++;
        if (map && number_in(entry->d_name))
            vector_for(map, number_in(entry->d_name));
    }
    closedir(directory);
    return count;
}

static void ask_sys(struct irq_map *map, const struct path *home)
{
    struct path function = path_in(home, "device");
    char target[PATH_MAX] = "";
    if (readlink(function.text, target, sizeof target - 1) < 0)
        return;
    const char *slash = strrchr(target, '/');
    text_copy(map->bus_name, sizeof map->bus_name, slash ? slash + 1 : target);
    map->has_other_ports = count_entries(&function, "net", "", NULL) > 1;
    map->queue_count[STAT_RX] = count_entries(home, "queues", "rx-", NULL);
    map->queue_count[STAT_TX] = count_entries(home, "queues", "tx-", NULL);
    /* A virtio device is alone on its PCI function. Any other parent serves others too. */
    if (strncmp(map->bus_name, "virtio", strlen("virtio")) == 0)
        function = path_in(home, "device/..");
    if (count_entries(&function, "msi_irqs", "", map))
        return;
    char line[DEVICE_NAME_SIZE];
    read_line(&function, "irq", line);
    if (number_in(line))
        vector_for(map, number_in(line))->is_pin = true;
}

void irq_map_find(struct irq_map *map, const struct device *device, const char *sys,
                  struct genl_family *netdev)
{
    *map = (struct irq_map){.vectors = map->vectors, .capacity = map->capacity};
    ask_netdev(map, device->ifindex, netdev);
    struct path home;
    snprintf(home.text, sizeof home.text, "%s/class/net/%s", sys, device->name);
    map->foreign_sys = !describes(&home, device);
    if (!map->foreign_sys)
        ask_sys(map, &home);
}

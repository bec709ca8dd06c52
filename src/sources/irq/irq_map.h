/* Which interrupts belong to a NIC, and which queue each serves. */
#ifndef SOURCES_IRQ_IRQ_MAP_H
#define SOURCES_IRQ_IRQ_MAP_H

#include "sources/irq/irq_table.h"
#include "sources/kernel/genl_family.h"

enum { ACTION_NAME_SIZE = 96 };

struct vector {
    int32_t number;
    bool is_pin; /* a line that is there even while the device does not use it */
    /* As the netdev family tells it. By direction: how many queues it serves, and the lowest. */
    bool has_napi;
    uint32_t queue_count[3];
    int32_t first_queue[3];

    /* Set by irq_map_label(). */
    char name[ACTION_NAME_SIZE]; /* empty unless it is in use by this device */
    bool shared;
    enum stat_dir dir;
    int32_t queue;
};

/* All zeros is an empty one. */
struct irq_map {
    struct vector *vectors; /* in order of number */
    size_t count, capacity;

    bool foreign_sys;                /* /sys shows another namespace's devices */
    bool has_other_ports;            /* on the same PCI function */
    char bus_name[DEVICE_NAME_SIZE]; /* such as "virtio2" */
    size_t queue_count[3];           /* by direction, from /sys */
};

/* Finds the candidates. `netdev` is that netlink family. */
void irq_map_find(struct irq_map *map, const struct device *device, const char *sys,
                  struct genl_family *netdev);
/* Names them after their rows in /proc/interrupts, and gives them their queues. */
void irq_map_label(struct irq_map *map, const struct device *device, const struct irq_table *table);

#endif

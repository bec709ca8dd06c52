/* The RDMA ports that sysfs lists, and the links that they belong to. */
#ifndef SOURCES_RDMA_RDMA_PORTS_H
#define SOURCES_RDMA_RDMA_PORTS_H

#include "sources/kernel/sysfs.h"

enum { MAX_RDMA_PORTS = 512 };

struct rdma_port {
    char name[DEVICE_NAME_SIZE]; /* DEVICE/PORT */
    char directory[256];
    uint64_t key;     /* differs once a device has been made anew */
    uint32_t link_id; /* of the watched link that it belongs to, or 0 */
    bool has_link;    /* watched or not */
};

typedef void rdma_port_visitor(const struct rdma_port *port, void *context);

/*
 * Visits the ports that `target`, a DEVICE or a DEVICE/PORT, names. With NULL, those of the watched
 * links, and if every link is watched those without one too. `links` may be NULL with a target.
 */
void rdma_ports_find(const struct source_paths *paths, const char *target,
                     const struct device_list *links, rdma_port_visitor *visit, void *context);
bool rdma_target_includes(const char *target, const char *name);

#endif

#include "sources/rdma/rdma_ports.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sources/api/layout_hash.h"

struct search {
    const char *target;
    const struct device_list *links;
    rdma_port_visitor *visit;
    void *context;
    struct sysfs_text all, device;
    const char *device_name;
    uint64_t port_number;
    struct rdma_port port;
};

bool rdma_target_includes(const char *target, const char *name)
{
    size_t length = strlen(target);
    return strncmp(target, name, length) == 0 && (!name[length] || name[length] == '/');
}

static void take_link(struct search *search, const char *name)
{
    search->port.has_link = true;
    for (size_t i = 0; search->links && i < search->links->count; i++)
        if (!search->links->devices[i].is_removed &&
            strcmp(search->links->devices[i].name, name) == 0)
            search->port.link_id = search->links->devices[i].id;
}

/* IP over InfiniBand shares the port's device, and numbers its ports from 0. */
static void try_sibling(const char *name, void *context)
{
    struct search *search = context;
    uint64_t number;
    if (!search->port.link_id &&
        sysfs_number(search->device.text, sysfs_path("device/net/%s/dev_port", name).text,
                     &number) &&
        number + 1 == search->port_number)
        take_link(search, name);
}

static void visit_port(const char *number, void *context)
{
    struct search *search = context;
    struct rdma_port *port = &search->port;
    *port = (struct rdma_port){0};
    snprintf(port->directory, sizeof port->directory, "%.240s/ports/%.6s", search->device.text,
             number);
    snprintf(port->name, sizeof port->name, "%.56s/%.6s", search->device_name, number);
    const char *directory = port->directory;
    struct stat status;
    if ((search->target && !rdma_target_includes(search->target, port->name)) ||
        stat(directory, &status))
        return;
    port->key = layout_hash_add(status.st_ino, port->name, strlen(port->name)) | 1;
    search->port_number = strtoull(number, NULL, 10);
    const struct sysfs_text link = sysfs_read(directory, "gid_attrs/ndevs/0");
    if (link.text[0])
        take_link(search, link.text);
    else
        sysfs_list(sysfs_path("%s/device/net", search->device.text).text, try_sibling, search);
    /* A port of another namespace is listed without its counters. */
    if (search->target ||
        ((port->link_id || (!port->has_link && !search->links->unwatched)) &&
         (sysfs_has(directory, "counters") || sysfs_has(directory, "hw_counters"))))
        search->visit(port, search->context);
}

static void visit_device(const char *name, void *context)
{
    struct search *search = context;
    search->device_name = name;
    search->device = sysfs_path("%s/%s", search->all.text, name);
    sysfs_list(sysfs_path("%s/ports", search->device.text).text, visit_port, search);
}

void rdma_ports_find(const struct source_paths *paths, const char *target,
                     const struct device_list *links, rdma_port_visitor *visit, void *context)
{
    struct search search = {target, links, visit, context,
                            .all = sysfs_path("%s/class/infiniband", paths->sys)};
    sysfs_list(search.all.text, visit_device, &search);
}

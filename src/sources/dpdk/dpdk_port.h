/* One port of a DPDK application: what it is, its link, and its latest reading. */
#ifndef SOURCES_DPDK_DPDK_PORT_H
#define SOURCES_DPDK_DPDK_PORT_H

#include "sources/api/found_devices.h"
#include "sources/api/source.h"
#include "sources/dpdk/dpdk_stats.h"

/* From /ethdev/info, which DPDK has since 21.11. */
struct dpdk_info {
    char name[DEVICE_NAME_SIZE], address[DEVICE_WORD_SIZE], firmware[DEVICE_WORD_SIZE];
    uint32_t rx_queues, tx_queues; /* or DPDK_QUEUES_UNKNOWN */
    uint32_t mtu;
    bool is_stopped;
};

struct dpdk_port {
    int32_t number;
    struct dpdk_info info;
    int64_t info_due; /* 0 to ask at the next reading */
    size_t xstat_count;
    enum found_link link;
    uint32_t speed_mbit;
    bool half_duplex;
    struct dpdk_stats stats;
    char failure[SOURCE_MESSAGE_SIZE]; /* empty if the latest reading succeeded */
};

enum dpdk_port_change {
    DPDK_PORT_FAILED,
    DPDK_PORT_READ,
    DPDK_PORT_REPLACED, /* read, and its number is now another device's */
};

enum dpdk_port_change dpdk_port_read(struct dpdk_port *port, struct dpdk_client *client);

/* Its driver counts in the application's own memory, so each run begins at zero. */
bool dpdk_port_starts_at_zero(const struct dpdk_port *port);
/* It passes on the counters of other ports, as a bond does. */
bool dpdk_port_is_over_ports(const struct dpdk_port *port);
struct device_details dpdk_port_details(const struct dpdk_port *port);

#endif

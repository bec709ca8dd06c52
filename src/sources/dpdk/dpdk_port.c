#include "sources/dpdk/dpdk_port.h"

#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* Asking for the info can reach a NIC's firmware, so it is done on a change, and rarely else. */
#define INFO_PERIOD (5 * SECOND)

/* Telemetry names no driver, but a virtual port's name begins with that of its driver. */
static const struct virtual_driver {
    const char *name;
    bool over_ports; /* it passes on the counters and speeds of others */
} virtual_drivers[] = {
    {"net_af_packet", false},   {"net_af_xdp", false},  {"net_memif", false},
    {"net_null", false},        {"net_pcap", false},    {"net_ring", false},
    {"net_tap", false},         {"net_tun", false},     {"net_vhost", false},
    {"net_virtio_user", false}, {"virtio_user", false}, {"eth_af_packet", false},
    {"eth_null", false},        {"eth_pcap", false},    {"eth_ring", false},
    {"eth_vhost", false},       {"net_bonding", true},  {"net_failsafe", true},
};

static const struct virtual_driver *driver_of(const struct dpdk_port *port)
{
    for (size_t i = 0; i < COUNT_OF(virtual_drivers); i++)
        if (strncmp(port->info.name, virtual_drivers[i].name, strlen(virtual_drivers[i].name)) == 0)
            return &virtual_drivers[i];
    return NULL;
}

bool dpdk_port_starts_at_zero(const struct dpdk_port *port)
{
    const struct virtual_driver *driver = driver_of(port);
    return driver && !driver->over_ports;
}

bool dpdk_port_is_over_ports(const struct dpdk_port *port)
{
    const struct virtual_driver *driver = driver_of(port);
    return driver && driver->over_ports;
}

struct device_details dpdk_port_details(const struct dpdk_port *port)
{
    const struct dpdk_info *info = &port->info;
    const struct virtual_driver *driver = driver_of(port);
    struct device_details details = {
        .speed_mbit = port->speed_mbit,
        .speed_nominal = driver && !driver->over_ports,
        .half_duplex = port->half_duplex,
        .rx_queues = info->rx_queues == DPDK_QUEUES_UNKNOWN ? 0 : info->rx_queues,
        .tx_queues = info->tx_queues == DPDK_QUEUES_UNKNOWN ? 0 : info->tx_queues,
    };
    text_copy(details.driver, sizeof details.driver, driver ? driver->name : "");
    text_copy(details.firmware, sizeof details.firmware, info->firmware);
    text_copy_ends(details.bus, sizeof details.bus, info->name);
    return details;
}

static uint32_t small_number(const struct json_object *object, const char *name, uint32_t otherwise)
{
    uint64_t number;
    return dpdk_number(dpdk_member(object, name), &number) && number < UINT32_MAX ? (uint32_t)number
                                                                                  : otherwise;
}

/* Returns whether its state has changed. */
static bool read_link(struct dpdk_port *port, struct dpdk_client *client)
{
    struct dpdk_reply reply;
    if (dpdk_client_ask(client, "/ethdev/link_status", port->number, json_type_object, &reply))
        return false;
    enum found_link was = port->link;
    const char *status = dpdk_text(reply.value, "status");
    port->link = strcmp(status, "UP") == 0     ? FOUND_LINK_UP
                 : strcmp(status, "DOWN") == 0 ? FOUND_LINK_DOWN
                                               : FOUND_NO_LINK;
    port->speed_mbit = small_number(reply.value, "speed", 0);
    port->half_duplex = strcmp(dpdk_text(reply.value, "duplex"), "half-duplex") == 0;
    json_object_put(reply.value);
    return port->link != was;
}

/* Returns whether it now has another name. */
static bool read_info(struct dpdk_port *port, struct dpdk_client *client)
{
    struct dpdk_reply reply;
    dpdk_client_ask(client, "/ethdev/info", port->number, json_type_object, &reply);
    if (dpdk_client_is_ready(client))
        port->info_due = clock_monotonic() + INFO_PERIOD;
    if (!reply.value && port->info.name[0])
        return false;
    struct dpdk_info info = {
        .rx_queues = small_number(reply.value, "nb_rx_queues", DPDK_QUEUES_UNKNOWN),
        .tx_queues = small_number(reply.value, "nb_tx_queues", DPDK_QUEUES_UNKNOWN),
        .mtu = small_number(reply.value, "mtu", 0),
        .is_stopped = !small_number(reply.value, "dev_started", 1),
    };
    text_copy(info.name, sizeof info.name, dpdk_text(reply.value, "name"));
    text_copy(info.address, sizeof info.address, dpdk_text(reply.value, "mac_addr"));
    text_copy(info.firmware, sizeof info.firmware, dpdk_text(reply.value, "fw_version"));
    json_object_put(reply.value);
    bool renamed = port->info.name[0] && strcmp(port->info.name, info.name) != 0;
    port->info = info;
    return renamed;
}

static enum dpdk_port_change take_replies(struct dpdk_port *port, struct dpdk_client *client,
                                          const struct dpdk_reply *basic,
                                          const struct dpdk_reply *extended)
{
    struct dpdk_basics basics;
    if (!dpdk_basics_read(&basics, basic->value)) {
        text_copy(port->failure, sizeof port->failure,
                  "the reply to /ethdev/stats lacks a number for some basic stat");
        return DPDK_PORT_FAILED;
    }
    size_t xstat_count = extended->value ? (size_t)json_object_object_length(extended->value) : 0;
    bool has_changes = read_link(port, client) || xstat_count != port->xstat_count ||
                       dpdk_basics_fell(&port->stats.basics, &basics);
    port->xstat_count = xstat_count;
    if (has_changes)
        port->info_due = 0;
    int64_t now = clock_monotonic();
    bool replaced = now >= port->info_due && read_info(port, client);
    /* Without the info that is due, these may be the counts of any device. */
    if (now >= port->info_due) {
        text_copy(port->failure, sizeof port->failure, client->why);
        return DPDK_PORT_FAILED;
    }
    if (replaced) {
        port->stats.proven = port->stats.filled = 0;
        dpdk_past_cut_forget(&port->stats.past_cut);
    }
    dpdk_stats_take(&port->stats, basic, extended, port->info.rx_queues, port->info.tx_queues);
    return replaced ? DPDK_PORT_REPLACED : DPDK_PORT_READ;
}

enum dpdk_port_change dpdk_port_read(struct dpdk_port *port, struct dpdk_client *client)
{
    struct dpdk_reply basic;
    struct dpdk_reply extended = {0};
    char caveat[SOURCE_MESSAGE_SIZE] = "";
    port->failure[0] = '\0';
    if (!dpdk_client_ask(client, "/ethdev/stats", port->number, json_type_object, &basic) &&
        dpdk_client_ask(client, "/ethdev/xstats", port->number, json_type_object, &extended))
        text_copy(caveat, sizeof caveat, client->why);
    dpdk_past_cut_add(&port->stats.past_cut, client, port->number, &extended);

    enum dpdk_port_change change = DPDK_PORT_FAILED;
    if (basic.value && dpdk_client_is_ready(client))
        change = take_replies(port, client, &basic, &extended);
    else
        text_copy(port->failure, sizeof port->failure, client->why);
    if (change != DPDK_PORT_FAILED && caveat[0])
        dpdk_stats_warn(&port->stats, "%s", caveat);
    json_object_put(basic.value);
    json_object_put(extended.value);
    return change;
}

#include "frame/source_role.h"

#include <string.h>

#define SHARDS .instance_label = "part", .part_suffix = "shard"
/* For instances whose names are private, or have no bound. Sockets are exported as sums. */
#define NOT_EXPORTED .instance_label = NULL

static const struct known_source {
    const char *name;
    struct source_traits traits;
} known_sources[] = {
    {"link", {SOURCE_ROLE_LINK, SHARDS}},
    {"ethtool", {SOURCE_ROLE_DRIVER, SHARDS}},
    {"std", {SOURCE_ROLE_OTHER, .instance_label = "lane", .part_suffix = "lane"}},
    {"qstats", {SOURCE_ROLE_QUEUES, TRAFFIC_RANK_STANDARD, SHARDS}},
    {"pagepool", {SOURCE_ROLE_PAGE_POOLS, .instance_label = "pool", .part_suffix = "pool"}},
    {"qdisc",
     {SOURCE_ROLE_QDISC, TRAFFIC_RANK_INDIRECT, .instance_label = "qdisc", .part_suffix = "child"}},
    {"irq", {SOURCE_ROLE_INTERRUPTS, .instance_label = "irq"}},
    {"softnet", {SOURCE_ROLE_SOFTNET, SHARDS}},
    {"snmp", {SOURCE_ROLE_PROTOCOLS, SHARDS}},
    {"sockets", {SOURCE_ROLE_SOCKETS, NOT_EXPORTED}},
    {"sysctl", {SOURCE_ROLE_SETTINGS, SHARDS}},
    {"route", {SOURCE_ROLE_OTHER, NOT_EXPORTED}},
    {"netfilter", {SOURCE_ROLE_OTHER, SHARDS}},
    {"firewall", {SOURCE_ROLE_OTHER, NOT_EXPORTED}},
    {"tcp", {SOURCE_ROLE_OTHER, NOT_EXPORTED}},
    {"reasons", {SOURCE_ROLE_OTHER, .instance_label = "site"}},
    {"rdma", {SOURCE_ROLE_RDMA, SHARDS}},
    {"vf", {SOURCE_ROLE_OTHER, SHARDS}},
    {"pcie", {SOURCE_ROLE_OTHER, .instance_label = "end"}},
    {"devlink", {SOURCE_ROLE_OTHER, .instance_label = "reporter"}},
    {"xsk", {SOURCE_ROLE_XDP_SOCKETS, SHARDS}},
    {"linkdown", {SOURCE_ROLE_OTHER, SHARDS}},
    {"optics", {SOURCE_ROLE_OTHER, .instance_label = "lane"}},
    {"dpdk", {SOURCE_ROLE_POLL_MODE, SHARDS}},
    {"shm", {SOURCE_ROLE_PUBLISHED, SHARDS}},
    {OWN_COST_SOURCE, {SOURCE_ROLE_OWN_COST, SHARDS}},
    {NULL, {SOURCE_ROLE_OTHER, SHARDS}},
};

const struct source_traits *source_traits_of(const char *source)
{
    const struct known_source *known = known_sources;
    while (known->name && strcmp(known->name, source) != 0)
        known++;
    return &known->traits;
}

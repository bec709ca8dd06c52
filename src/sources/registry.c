#include "sources/api/source.h"

#define SOURCES(X)                                                                                 \
    X(link)                                                                                        \
    X(ethtool)                                                                                     \
    X(std)                                                                                         \
    X(phy)                                                                                         \
    X(qstats)                                                                                      \
    X(pagepool)                                                                                    \
    X(qdisc)                                                                                       \
    X(irq)                                                                                         \
    X(irq_host)                                                                                    \
    X(softnet)                                                                                     \
    X(snmp)                                                                                        \
    X(sockets)                                                                                     \
    X(sysctl)                                                                                      \
    X(route)                                                                                       \
    X(netfilter)                                                                                   \
    X(firewall)                                                                                    \
    X(tcp)                                                                                         \
    X(reasons)                                                                                     \
    X(rdma)                                                                                        \
    X(rdma_target)                                                                                 \
    X(vf)                                                                                          \
    X(pcie)                                                                                        \
    X(devlink)                                                                                     \
    X(xsk)                                                                                         \
    X(linkdown)                                                                                    \
    X(optics)                                                                                      \
    X(dpdk)                                                                                        \
    X(shm)                                                                                         \
    X(pci)

#define DECLARE(name) extern const struct source name##_source;
#define LIST(name) &name##_source,

SOURCES(DECLARE)

const struct source *const source_registry[] = {SOURCES(LIST) NULL};

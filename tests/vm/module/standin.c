// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Two Ethernet devices wired to each other, with the statistics that no NIC of QEMU's has. `full`
 * supplies every counter and `sparse` only some, as most real drivers do.
 *
 * Frames, octets and histograms count real traffic. Every other counter has a number N of its own
 * and reads (N << 32) + N * ticks, so that a swapped id or a lost upper half shows.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/version.h>

#define HAS_LINK_DOWN_EVENTS (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0))
#define HAS_LISTED_POOLS (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 8, 0))

#if HAS_LISTED_POOLS
#include <net/page_pool/helpers.h>
#endif

static unsigned int ticks;
module_param(ticks, uint, 0644);

static const struct ethtool_rmon_hist_range ranges[] = {
    {0, 64}, {65, 127}, {128, 255}, {256, 511}, {512, 1023}, {1024, 1518}, {1519, 10239}, {},
};

#define BUCKETS (ARRAY_SIZE(ranges) - 1)

struct traffic {
    atomic64_t frames, octets, sizes[BUCKETS];
};

struct port {
    struct net_device *peer;
    bool is_full;
    struct traffic rx, tx;
    unsigned int link_downs;
};

static struct port *port_of(struct net_device *dev)
{
    return netdev_priv(dev);
}

static u64 numbered(u64 number)
{
    return (number << 32) + number * READ_ONCE(ticks);
}

static void count(struct traffic *traffic, unsigned int size)
{
    size_t bucket = 0;

    while (bucket < BUCKETS - 1 && size > ranges[bucket].high)
        bucket++;
    atomic64_inc(&traffic->frames);
    atomic64_add(size, &traffic->octets);
    atomic64_inc(&traffic->sizes[bucket]);
}

static netdev_tx_t transmit(struct sk_buff *skb, struct net_device *dev)
{
    struct port *port = port_of(dev);

    count(&port->tx, skb->len + ETH_FCS_LEN);
    count(&port_of(port->peer)->rx, skb->len + ETH_FCS_LEN);
    dev_consume_skb_any(skb);
    return NETDEV_TX_OK;
}

static void get_link_stats(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
    struct port *port = port_of(dev);

    stats->rx_packets = atomic64_read(&port->rx.frames);
    stats->tx_packets = atomic64_read(&port->tx.frames);
    stats->rx_bytes = atomic64_read(&port->rx.octets) - stats->rx_packets * ETH_FCS_LEN;
    stats->tx_bytes = atomic64_read(&port->tx.octets) - stats->tx_packets * ETH_FCS_LEN;
}

static int change_carrier(struct net_device *dev, bool is_on)
{
    if (is_on) {
        netif_carrier_on(dev);
    } else if (netif_carrier_ok(dev)) {
        port_of(dev)->link_downs++;
        netif_carrier_off(dev);
    }
    return 0;
}

static void get_mac(struct net_device *dev, struct ethtool_eth_mac_stats *stats)
{
    struct port *port = port_of(dev);

    stats->FramesTransmittedOK = atomic64_read(&port->tx.frames);
    stats->FramesReceivedOK = atomic64_read(&port->rx.frames);
    stats->FrameCheckSequenceErrors = numbered(1);
    stats->FrameTooLongErrors = numbered(2);
    if (!port->is_full)
        return;
    stats->OctetsTransmittedOK = atomic64_read(&port->tx.octets);
    stats->OctetsReceivedOK = atomic64_read(&port->rx.octets);
    stats->SingleCollisionFrames = numbered(3);
    stats->MultipleCollisionFrames = numbered(4);
    stats->AlignmentErrors = numbered(5);
    stats->FramesWithDeferredXmissions = numbered(6);
    stats->LateCollisions = numbered(7);
    stats->FramesAbortedDueToXSColls = numbered(8);
    stats->FramesLostDueToIntMACXmitError = numbered(9);
    stats->CarrierSenseErrors = numbered(10);
    stats->FramesLostDueToIntMACRcvError = numbered(11);
    stats->MulticastFramesXmittedOK = numbered(12);
    stats->BroadcastFramesXmittedOK = numbered(13);
    stats->FramesWithExcessiveDeferral = numbered(14);
    stats->MulticastFramesReceivedOK = numbered(15);
    stats->BroadcastFramesReceivedOK = numbered(16);
    stats->InRangeLengthErrors = numbered(17);
    stats->OutOfRangeLengthField = numbered(18);
}

static void get_phy(struct net_device *dev, struct ethtool_eth_phy_stats *stats)
{
    if (port_of(dev)->is_full)
        stats->SymbolErrorDuringCarrier = numbered(20);
}

static void get_ctrl(struct net_device *dev, struct ethtool_eth_ctrl_stats *stats)
{
    stats->MACControlFramesReceived = numbered(30);
    if (!port_of(dev)->is_full)
        return;
    stats->MACControlFramesTransmitted = numbered(31);
    stats->UnsupportedOpcodesReceived = numbered(32);
}

static void get_rmon(struct net_device *dev, struct ethtool_rmon_stats *stats,
                     const struct ethtool_rmon_hist_range **buckets)
{
    struct port *port = port_of(dev);

    *buckets = ranges;
    stats->jabbers = numbered(40);
    for (size_t i = 0; i < BUCKETS; i++)
        stats->hist[i] = atomic64_read(&port->rx.sizes[i]);
    if (!port->is_full)
        return;
    stats->undersize_pkts = numbered(41);
    stats->oversize_pkts = numbered(42);
    stats->fragments = numbered(43);
    for (size_t i = 0; i < BUCKETS; i++)
        stats->hist_tx[i] = atomic64_read(&port->tx.sizes[i]);
}

/* The kernel asks for pause and FEC statistics only where it can also get the settings. */
static void get_pause_settings(struct net_device *dev, struct ethtool_pauseparam *settings)
{
    settings->rx_pause = settings->tx_pause = 1;
}

static int get_fec_settings(struct net_device *dev, struct ethtool_fecparam *settings)
{
    settings->fec = settings->active_fec = ETHTOOL_FEC_RS;
    return 0;
}

static void get_pause(struct net_device *dev, struct ethtool_pause_stats *stats)
{
    stats->rx_pause_frames = numbered(50);
    if (port_of(dev)->is_full)
        stats->tx_pause_frames = numbered(51);
}

static void get_fec(struct net_device *dev, struct ethtool_fec_stats *stats)
{
    if (!port_of(dev)->is_full) {
        stats->uncorrectable_blocks.total = numbered(60);
        return;
    }
    for (int lane = 0; lane < 4; lane++) {
        stats->corrected_blocks.lanes[lane] = numbered(61 + lane);
        stats->uncorrectable_blocks.lanes[lane] = numbered(71 + lane);
    }
    stats->corrected_bits.total = numbered(80);
}

#if HAS_LINK_DOWN_EVENTS
static void get_link_events(struct net_device *dev, struct ethtool_link_ext_stats *stats)
{
    if (port_of(dev)->is_full)
        stats->link_down_events = port_of(dev)->link_downs;
}
#endif

static const char phy_names[][ETH_GSTRING_LEN] = {
    "phy_receive_errors",
    "phy_idle_errors",
    "phy_false_carrier",
};

static int count_strings(struct net_device *dev, int set)
{
    return set == ETH_SS_PHY_STATS && port_of(dev)->is_full ? ARRAY_SIZE(phy_names) : -EOPNOTSUPP;
}

static void get_strings(struct net_device *dev, u32 set, u8 *names)
{
    memcpy(names, phy_names, sizeof phy_names);
}

static void get_phy_counters(struct net_device *dev, struct ethtool_stats *stats, u64 *values)
{
    for (size_t i = 0; i < ARRAY_SIZE(phy_names); i++)
        values[i] = numbered(90 + i);
}

static const struct net_device_ops device_ops = {
    .ndo_start_xmit = transmit,
    .ndo_get_stats64 = get_link_stats,
    .ndo_change_carrier = change_carrier,
};

static const struct ethtool_ops statistics_ops = {
    .get_link = ethtool_op_get_link,
    .get_eth_mac_stats = get_mac,
    .get_eth_phy_stats = get_phy,
    .get_eth_ctrl_stats = get_ctrl,
    .get_rmon_stats = get_rmon,
    .get_pauseparam = get_pause_settings,
    .get_pause_stats = get_pause,
    .get_fecparam = get_fec_settings,
    .get_fec_stats = get_fec,
#if HAS_LINK_DOWN_EVENTS
    .get_link_ext_stats = get_link_events,
#endif
    .get_sset_count = count_strings,
    .get_strings = get_strings,
    .get_ethtool_phy_stats = get_phy_counters,
};

/* A pool of order 1 is not filled in bulk, so exactly the pages taken are in flight. */
static int add_pool(struct net_device *dev, int pages)
{
#if HAS_LISTED_POOLS
    struct page_pool_params settings = {.order = 1, .nid = NUMA_NO_NODE, .netdev = dev};
    struct page_pool *pool = page_pool_create(&settings);

    if (IS_ERR(pool))
        return PTR_ERR(pool);
    while (pages--)
        if (!page_pool_alloc_pages(pool, GFP_KERNEL))
            return -ENOMEM;
#endif
    return 0;
}

static void set_up(struct net_device *dev)
{
    ether_setup(dev);
    eth_hw_addr_random(dev);
    dev->netdev_ops = &device_ops;
    dev->ethtool_ops = &statistics_ops;
    dev->priv_flags |= IFF_NO_QUEUE;
    dev->mtu = dev->max_mtu = 9000;
}

/* Nothing is ever undone: the module lasts as long as the guest, and a failure ends both. */
static int __init standin_init(void)
{
    struct net_device *full, *sparse;

    full = alloc_netdev(sizeof(struct port), "full", NET_NAME_PREDICTABLE, set_up);
    sparse = alloc_netdev(sizeof(struct port), "sparse", NET_NAME_PREDICTABLE, set_up);
    if (!full || !sparse)
        return -ENOMEM;
    port_of(full)->is_full = true;
    port_of(full)->peer = sparse;
    port_of(sparse)->peer = full;
    if (register_netdev(full) || register_netdev(sparse) || add_pool(full, 5) || add_pool(full, 9))
        panic("standin: cannot set up the devices");
    return 0;
}

module_init(standin_init);
MODULE_DESCRIPTION("Devices with standard statistics, for the tests of nicstat-tui");
MODULE_LICENSE("Dual MIT/GPL");

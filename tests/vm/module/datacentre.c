// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * A card with what no NIC of QEMU's has: three ports, named for their transceivers, a health
 * reporter, reasons for a lost carrier, and on the port `qsfp` virtual functions.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <net/devlink.h>

enum kind { SFP, QSFP, CMIS, KINDS };
/* So many that the length of their list overflows. */
enum { VFS = 256, HALF = 128, PAGES = 0x12 };

/* Reads that reached a flag which a real module would have cleared. */
static unsigned int flag_reads;
module_param(flag_reads, uint, 0644);
/* The received power of each module's last lane, in tenths of a microwatt. */
static unsigned int light = 5000;
module_param(light, uint, 0644);
/* Each counter of VF N is a multiple of N times this. */
static unsigned int vf_ticks;
module_param(vf_ticks, uint, 0644);

static struct devlink_health_reporter *reporter;

/* An SFP's second address is its page 1 here. */
struct port {
    enum kind kind;
    u8 pages[PAGES][2 * HALF];
};

static struct port *port_of(struct net_device *dev)
{
    return netdev_priv(dev);
}

static void put_words(u8 *at, size_t count, int first, int step)
{
    for (size_t i = 0; i < count; i++) {
        at[2 * i] = (first + step * (int)i) >> 8;
        at[2 * i + 1] = first + step * (int)i;
    }
}

static void put_limits(u8 *at, int high, int low, int margin)
{
    put_words(at, 2, high, low - high);
    put_words(at + 4, 2, high - margin, low - high + 2 * margin);
}

/* Each array has the places of the temperature, supply, bias, sent and received power. */
static void put_monitors(u8 *const values[5], u8 *const limits[5], size_t lanes)
{
    put_words(values[0], 1, 41 * 256 + 128, 0);
    put_words(values[1], 1, 32900, 0);
    put_words(values[2], lanes, 3500, 50);
    put_words(values[3], lanes, 7000, 100);
    put_words(values[4], lanes, 6000, 200);
    put_words(values[4] + 2 * (lanes - 1), 1, READ_ONCE(light), 0);
    put_limits(limits[0], 75 * 256, -5 * 256, 5 * 256);
    put_limits(limits[1], 36000, 30000, 1000);
    put_limits(limits[2], 6000, 1000, 500);
    put_limits(limits[3], 20000, 1000, 600);
    put_limits(limits[4], 21000, 400, 600);
}

static void put_identity(u8 *page, u8 identifier, size_t vendor, size_t part, size_t checksum)
{
    page[0] = page[HALF] = identifier;
    memcpy(page + vendor, "STAND-IN        ", 16);
    memcpy(page + part, "LIGHT-1         ", 16);
    page[checksum] = 0;
    for (size_t i = checksum & HALF; i < checksum; i++)
        page[checksum] += page[i];
}

static void fill_module(struct port *port)
{
    u8 *zero = port->pages[0], *one = port->pages[1], *two = port->pages[2];
    u8 *three = port->pages[3], *lanes = port->pages[0x11];

    if (port->kind == SFP) {
        zero[1] = 4;
        zero[92] = 0x68; /* monitors, calibrated inside */
        zero[93] = 0x80;
        zero[94] = 8;
        put_identity(zero, 0x03, 20, 40, 63);
        put_monitors((u8 *[]){one + 96, one + 98, one + 100, one + 102, one + 104},
                     (u8 *[]){one, one + 8, one + 16, one + 24, one + 32}, 1);
    } else if (port->kind == QSFP) {
        zero[220] = 0x0c; /* it measures the power that it sends */
        put_identity(zero, 0x11, 148, 168, 191);
        put_monitors((u8 *[]){zero + 22, zero + 26, zero + 42, zero + 50, zero + 34},
                     (u8 *[]){three + 128, three + 144, three + 184, three + 192, three + 176}, 4);
    } else {
        zero[1] = 0x40;
        zero[85] = 2;    /* single-mode fibre */
        one[151] = 0x10; /* average power */
        one[159] = 3;    /* all five monitors */
        one[160] = 7;
        put_identity(zero, 0x18, 129, 148, 222);
        put_monitors((u8 *[]){zero + 14, zero + 16, lanes + 170, lanes + 154, lanes + 186},
                     (u8 *[]){two + 128, two + 136, two + 184, two + 176, two + 192}, 8);
    }
}

/* As with ice, the shortest read takes eight bytes. */
static bool reaches_flags(enum kind kind, const struct ethtool_module_eeprom *wanted)
{
    u32 first = wanted->offset, last = first + max(wanted->length, 8U) - 1;

    if (kind == QSFP)
        return first <= 21 && last >= 3;
    return kind == CMIS &&
           ((first <= 13 && last >= 8) || (wanted->page == 0x11 && first <= 153 && last >= 134));
}

static int read_module(struct net_device *dev, const struct ethtool_module_eeprom *wanted,
                       struct netlink_ext_ack *extack)
{
    struct port *port = port_of(dev);
    size_t page = wanted->i2c_address == 0x51 ? 1 : wanted->page;

    if (page >= PAGES || wanted->bank)
        return -EINVAL;
    flag_reads += reaches_flags(port->kind, wanted);
    fill_module(port);
    memcpy(wanted->data, port->pages[page] + wanted->offset, wanted->length);
    return wanted->length;
}

static int tell_reason(struct net_device *dev, struct ethtool_link_ext_state_info *info)
{
    if (netif_carrier_ok(dev))
        return -ENODATA;
    info->link_ext_state = ETHTOOL_LINK_EXT_STATE_LINK_TRAINING_FAILURE;
    info->link_training = ETHTOOL_LINK_EXT_SUBSTATE_LT_REMOTE_FAULT;
    return 0;
}

static int change_carrier(struct net_device *dev, bool is_on)
{
    (is_on ? netif_carrier_on : netif_carrier_off)(dev);
    return 0;
}

static netdev_tx_t transmit(struct sk_buff *skb, struct net_device *dev)
{
    dev_consume_skb_any(skb);
    return NETDEV_TX_OK;
}

static int get_vf(struct net_device *dev, int vf, struct ifla_vf_info *info)
{
    info->vf = vf;
    return 0;
}

static int get_vf_counters(struct net_device *dev, int vf, struct ifla_vf_stats *stats)
{
    u64 unit = (u64)vf * READ_ONCE(vf_ticks);

    stats->rx_packets = 10 * unit;
    stats->tx_packets = 20 * unit;
    stats->rx_bytes = 1000 * unit;
    stats->tx_bytes = 2000 * unit;
    stats->rx_dropped = vf == VFS - 1 ? unit : 0;
    return 0;
}

static const struct net_device_ops plain_ops = {
    .ndo_start_xmit = transmit,
    .ndo_change_carrier = change_carrier,
};

static const struct net_device_ops pf_ops = {
    .ndo_start_xmit = transmit,
    .ndo_get_vf_config = get_vf,
    .ndo_get_vf_stats = get_vf_counters,
};

static const struct ethtool_ops module_ops = {
    .get_link = ethtool_op_get_link,
    .get_link_ext_state = tell_reason,
    .get_module_eeprom_by_page = read_module,
};

static int report_fault(const char *text, const struct kernel_param *parameter)
{
    devlink_health_report(reporter, "a fault that the test asked for", NULL);
    return 0;
}

static const struct kernel_param_ops fault_ops = {.set = report_fault};
module_param_cb(fault, &fault_ops, NULL, 0200);

static int count_vfs(struct device *device)
{
    return VFS;
}

static ssize_t sriov_numvfs_show(struct device *device, struct device_attribute *attribute,
                                 char *text)
{
    return sysfs_emit(text, "%d\n", VFS);
}

static DEVICE_ATTR_RO(sriov_numvfs);
static struct bus_type bus = {.name = "datacentre", .num_vf = count_vfs};
static struct device card = {.init_name = "card0", .bus = &bus};
static const struct devlink_ops no_devlink_ops;
static const struct devlink_health_reporter_ops reporter_ops = {.name = "fw"};

/* Nothing is ever undone: the module lasts as long as the guest, and a failure ends both. */
static int __init datacentre_init(void)
{
    static const char *const names[KINDS] = {"sfp", "qsfp", "cmis"};
    struct devlink *devlink;

    if (bus_register(&bus) || device_register(&card) ||
        device_create_file(&card, &dev_attr_sriov_numvfs))
        panic("datacentre: cannot set up the card");
    devlink = devlink_alloc(&no_devlink_ops, 0, &card);
    reporter = devlink_health_reporter_create(devlink, &reporter_ops, 0, NULL);
    devlink_register(devlink);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct net_device *dev =
            alloc_netdev(sizeof(struct port), names[kind], NET_NAME_PREDICTABLE, ether_setup);

        port_of(dev)->kind = kind;
        eth_hw_addr_random(dev);
        dev->netdev_ops = kind == QSFP ? &pf_ops : &plain_ops;
        dev->ethtool_ops = &module_ops;
        SET_NETDEV_DEV(dev, &card);
        if (register_netdev(dev))
            panic("datacentre: cannot set up a port");
    }
    return 0;
}

module_init(datacentre_init);
MODULE_DESCRIPTION(
    "A card with transceivers, VFs and a health reporter, for the tests of nicstat-tui");
MODULE_LICENSE("Dual MIT/GPL");

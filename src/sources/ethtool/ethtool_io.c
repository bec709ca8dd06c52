#include "sources/ethtool/ethtool_io.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

static const struct {
    uint32_t strings, values;
} sets[] = {
    [ETHTOOL_DRIVER_COUNTERS] = {ETH_SS_STATS, ETHTOOL_GSTATS},
    [ETHTOOL_PHY_COUNTERS] = {ETH_SS_PHY_STATS, ETHTOOL_GPHYSTATS},
};

void ethtool_io_init(struct ethtool_io *io, enum ethtool_counters counters)
{
    *io = (struct ethtool_io){.counters = counters, .socket = -1};
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void release_reply(struct ethtool_io *io)
{
    if (io->reply)
        munmap(io->reply, io->reply_size + page_size());
}

void ethtool_io_close(struct ethtool_io *io)
{
    release_reply(io);
    if (io->socket >= 0)
        close(io->socket);
}

int ethtool_io_select(struct ethtool_io *io, int ifindex)
{
    if (io->socket < 0)
        io->socket = ifreq_socket();
    io->ifindex = ifindex;
    return io->socket < 0 ? io->socket : ifreq_name(io->socket, ifindex, io->name);
}

void ethtool_io_select_again(struct ethtool_io *io, int ifindex, const char name[IFNAMSIZ])
{
    io->ifindex = ifindex;
    memcpy(io->name, name, sizeof io->name);
}

bool ethtool_io_still_selected(const struct ethtool_io *io)
{
    return ifreq_index(io->socket, io->name) == io->ifindex;
}

/* For commands of a fixed size. */
static int ethtool_io_call(const struct ethtool_io *io, void *command)
{
    struct ifreq data = {.ifr_data = command};
    return ifreq_call(io->socket, SIOCETHTOOL, io->name, &data);
}

int ethtool_io_count(const struct ethtool_io *io)
{
    union {
        struct ethtool_sset_info info;
        char room[sizeof(struct ethtool_sset_info) + sizeof(uint32_t)];
    } request = {
        .info = {.cmd = ETHTOOL_GSSET_INFO, .sset_mask = 1U << sets[io->counters].strings}};
    int result = ethtool_io_call(io, &request);
    if (result || !request.info.sset_mask)
        return result;
    uint32_t count;
    memcpy(&count, request.room + offsetof(struct ethtool_sset_info, data), sizeof count);
    return count <= ETHTOOL_MAX_STATS ? (int)count : -E2BIG;
}

/*
 * Many kernels write as many entries as the device has now, however many were asked for. The guard
 * page turns such an overrun into EFAULT.
 */
static void *reply_room(struct ethtool_io *io, size_t size)
{
    if (size <= io->reply_size)
        return io->reply;
    release_reply(io);
    size_t page = page_size();
    io->reply_size = (size / page + 1) * page;
    io->reply = mmap(NULL, io->reply_size + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (io->reply == MAP_FAILED || mprotect(io->reply, io->reply_size, PROT_READ | PROT_WRITE))
        out_of_memory();
    return io->reply;
}

static int call_counted(const struct ethtool_io *io, void *command, const uint32_t *count_field)
{
    uint32_t expected = *count_field;
    int result = ethtool_io_call(io, command);
    return result == -EFAULT || (result == 0 && *count_field != expected) ? -EAGAIN : result;
}

int ethtool_io_names(struct ethtool_io *io, uint32_t count, const char **names)
{
    struct ethtool_gstrings *reply =
        reply_room(io, sizeof *reply + (size_t)count * ETHTOOL_NAME_SIZE);
    reply->cmd = ETHTOOL_GSTRINGS;
    reply->string_set = sets[io->counters].strings;
    reply->len = count;
    *names = (const char *)reply->data;
    return call_counted(io, reply, &reply->len);
}

int ethtool_io_values(struct ethtool_io *io, uint32_t count, const uint64_t **values)
{
    struct ethtool_stats *reply = reply_room(io, sizeof *reply + count * sizeof **values);
    reply->cmd = sets[io->counters].values;
    reply->n_stats = count;
    *values = (const uint64_t *)reply->data;
    return call_counted(io, reply, &reply->n_stats);
}

static void read_driver(const struct ethtool_io *io, struct device_details *details)
{
    struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};
    if (ethtool_io_call(io, &info))
        return;
    text_copy(details->driver, sizeof details->driver, info.driver);
    text_copy(details->version, sizeof details->version, info.version);
    text_copy(details->firmware, sizeof details->firmware, info.fw_version);
    text_copy(details->bus, sizeof details->bus, info.bus_info);
}

static bool speed_is_nominal(const struct device *device, const char *driver)
{
    static const char *const paravirtual[] = {"virtio_net", "vmxnet3", "hv_netvsc", "vif"};
    for (size_t i = 0; i < COUNT_OF(paravirtual); i++)
        if (strcmp(driver, paravirtual[i]) == 0)
            return true;
    return device_counts_in_software(device);
}

static void read_speed(const struct ethtool_io *io, struct device_details *details)
{
    union {
        struct ethtool_link_settings settings;
        char room[sizeof(struct ethtool_link_settings) + sizeof(uint32_t) * 3 * INT8_MAX];
    } request = {.settings = {.cmd = ETHTOOL_GLINKSETTINGS}};
    struct ethtool_link_settings *settings = &request.settings;
    /* The first call only says, negated, how long the kernel's mode masks are. */
    if (ethtool_io_call(io, settings) || settings->link_mode_masks_nwords >= 0)
        return;
    settings->link_mode_masks_nwords = (int8_t)-settings->link_mode_masks_nwords;
    settings->cmd = ETHTOOL_GLINKSETTINGS;
    if (ethtool_io_call(io, settings) || settings->speed > INT32_MAX ||
        settings->speed == UINT16_MAX)
        return;
    details->speed_mbit = settings->speed;
    details->half_duplex = settings->duplex == DUPLEX_HALF;
}

static void read_rings_and_channels(const struct ethtool_io *io, struct device_details *details)
{
    struct ethtool_ringparam rings = {.cmd = ETHTOOL_GRINGPARAM};
    if (ethtool_io_call(io, &rings) == 0) {
        details->rx_ring = rings.rx_pending;
        details->rx_ring_max = rings.rx_max_pending;
        details->tx_ring = rings.tx_pending;
        details->tx_ring_max = rings.tx_max_pending;
    }
    struct ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS};
    if (ethtool_io_call(io, &channels) == 0) {
        uint32_t combined = channels.max_combined;
        details->rx_queues = channels.rx_count + channels.combined_count;
        details->tx_queues = channels.tx_count + channels.combined_count;
        details->rx_queues_max = channels.max_rx > combined ? channels.max_rx : combined;
        details->tx_queues_max = channels.max_tx > combined ? channels.max_tx : combined;
    }
}

/* The kernel answers these without asking the driver. */
static void read_offloads(const struct ethtool_io *io, struct device_details *details)
{
    static const struct {
        uint32_t command, mask;
    } offloads[OFFLOAD_COUNT] = {
        [OFFLOAD_RX_CHECKSUM] = {ETHTOOL_GRXCSUM, UINT32_MAX},
        [OFFLOAD_TX_CHECKSUM] = {ETHTOOL_GTXCSUM, UINT32_MAX},
        [OFFLOAD_SG] = {ETHTOOL_GSG, UINT32_MAX},
        [OFFLOAD_TSO] = {ETHTOOL_GTSO, UINT32_MAX},
        [OFFLOAD_GSO] = {ETHTOOL_GGSO, UINT32_MAX},
        [OFFLOAD_GRO] = {ETHTOOL_GGRO, UINT32_MAX},
        [OFFLOAD_LRO] = {ETHTOOL_GFLAGS, ETH_FLAG_LRO},
        [OFFLOAD_RX_VLAN] = {ETHTOOL_GFLAGS, ETH_FLAG_RXVLAN},
        [OFFLOAD_TX_VLAN] = {ETHTOOL_GFLAGS, ETH_FLAG_TXVLAN},
        [OFFLOAD_NTUPLE] = {ETHTOOL_GFLAGS, ETH_FLAG_NTUPLE},
        [OFFLOAD_RX_HASH] = {ETHTOOL_GFLAGS, ETH_FLAG_RXHASH},
    };
    struct ethtool_value value = {0};
    bool is_known = false;
    for (size_t i = 0; i < OFFLOAD_COUNT; i++) {
        if (i == 0 || offloads[i].command != offloads[i - 1].command) {
            value = (struct ethtool_value){.cmd = offloads[i].command};
            is_known = ethtool_io_call(io, &value) == 0;
        }
        details->known_offloads |= (uint32_t)is_known << i;
        details->offloads |= (uint32_t)(is_known && (value.data & offloads[i].mask)) << i;
    }
    uint32_t merging = 1U << OFFLOAD_TSO | 1U << OFFLOAD_GRO | 1U << OFFLOAD_LRO;
    details->single_frames = (details->known_offloads & ~details->offloads & merging) == merging;
}

static void read_coalescing_and_pause(const struct ethtool_io *io, struct device_details *details)
{
    struct ethtool_coalesce coalescing = {.cmd = ETHTOOL_GCOALESCE};
    if (ethtool_io_call(io, &coalescing) == 0) {
        details->knows_coalescing = true;
        details->adaptive_rx = coalescing.use_adaptive_rx_coalesce;
        details->adaptive_tx = coalescing.use_adaptive_tx_coalesce;
        details->rx_usecs = coalescing.rx_coalesce_usecs;
        details->rx_frames = coalescing.rx_max_coalesced_frames;
        details->tx_usecs = coalescing.tx_coalesce_usecs;
        details->tx_frames = coalescing.tx_max_coalesced_frames;
    }
    struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};
    if (ethtool_io_call(io, &pause) == 0) {
        details->knows_pause = true;
        details->pause_autoneg = pause.autoneg;
        details->pause_rx = pause.rx_pause;
        details->pause_tx = pause.tx_pause;
    }
}

static enum link_fcs link_fcs_of(const char *driver)
{
    static const char *const from_the_mac[] = {
        "amd-xgbe",  "amd8111e", "bnx2", "cxgb",  "cxgb3",     "cxgb4", "dwc-xlgmac", "lan966x*",
        "mlx5e_rep", "mscc*",    "nfp*", "nicvf", "prestera*", "rvu*",  "sfc*",       "tg3",
    };
    for (size_t i = 0; i < COUNT_OF(from_the_mac); i++)
        if (text_glob(from_the_mac[i], driver))
            return LINK_FCS_UNKNOWN;
    return strcmp(driver, "e1000e") == 0 ? LINK_FCS_INCLUDED : LINK_FCS_EXCLUDED;
}

void ethtool_io_details(const struct ethtool_io *io, const struct device *device,
                        struct device_details *details)
{
    *details = (struct device_details){0};
    read_driver(io, details);
    read_speed(io, details);
    read_rings_and_channels(io, details);
    details->speed_nominal = speed_is_nominal(device, details->driver);
    read_offloads(io, details);
    read_coalescing_and_pause(io, details);
    details->link_fcs = link_fcs_of(details->driver);
}

/* The `vf` source: each SR-IOV virtual function as a device, with what its PF counts for it. */
#include <errno.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/found_devices.h"
#include "sources/kernel/attrs.h"
#include "sources/kernel/netlink.h"
#include "sources/kernel/sysfs.h"
#include "util/alloc.h"

/* IFLA_VF_STATS_*, of which older headers lack the last. */
enum {
    RX_PACKETS,
    TX_PACKETS,
    RX_BYTES,
    TX_BYTES,
    BROADCAST,
    MULTICAST,
    RX_DROPPED = 7,
    TX_DROPPED
};

#define ALL .coverage = STAT_COVERS_ALL

static const struct field fields[] = {
    {"rx_packets", STAT_RX, STAT_UNIT_PACKETS, ALL,
     .meaning = "Packets that the NIC passed to this VF."},
    {"tx_packets", STAT_TX, STAT_UNIT_PACKETS, ALL, .meaning = "Packets that this VF sent."},
    {"rx_bytes", STAT_RX, STAT_UNIT_BYTES, ALL, .packets = FIELD(RX_PACKETS),
     .meaning = "Bytes that the NIC passed to this VF."},
    {"tx_bytes", STAT_TX, STAT_UNIT_BYTES, ALL, .packets = FIELD(TX_PACKETS),
     .meaning = "Bytes that this VF sent."},
    {"broadcast", STAT_RX, STAT_UNIT_PACKETS, .meaning = "Broadcast packets for this VF."},
    {"multicast", STAT_RX, STAT_UNIT_PACKETS, .meaning = "Multicast packets for this VF."},
    [RX_DROPPED] = {"rx_dropped", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP,
                    .meaning = "Packets for this VF that the NIC dropped, usually because its "
                               "guest or program did not keep up."},
    {"tx_dropped", STAT_TX, STAT_UNIT_PACKETS, STAT_DROP,
     .meaning = "Packets from this VF that the NIC refused, as spoof checking does."},
};

/* It is kept while its link is watched, so that a failed request removes no VF. */
struct pf {
    uint32_t id;
    struct numbers *vfs; /* by number */
    size_t count, capacity;
    int error;
    bool counts; /* some counter of some VF is not zero */
    bool lacks_drops;
    struct read_window window;
};

struct vf_source {
    struct source_paths paths;
    struct netlink netlink;
    struct pf *pfs;
    size_t count, capacity;
};

struct vf_state {
    bool is_described, has_counted;
};

static bool has_vfs(struct sysfs_text *directory, const struct source_paths *paths,
                    const struct device *link)
{
    uint64_t count;
    return sysfs_nic_device(directory, paths, link) &&
           sysfs_number(directory->text, "sriov_numvfs", &count) && count;
}

static bool vf_is_needed(const struct source_paths *paths, const struct device_list *links)
{
    struct sysfs_text directory;
    for (size_t i = 0; i < links->count; i++)
        if (has_vfs(&directory, paths, &links->devices[i]))
            return true;
    return false;
}

static void *vf_open(const struct source_paths *paths)
{
    struct vf_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    return source;
}

static void vf_close(void *shared)
{
    struct vf_source *source = shared;
    netlink_close(&source->netlink);
    for (size_t i = 0; i < source->count; i++)
        free(source->pfs[i].vfs);
    free(source->pfs);
    free(source);
}

static bool is_all_zeros(const struct numbers *numbers)
{
    for (size_t at = 0; at < COUNT_OF(fields); at++)
        if (numbers->values[at])
            return false;
    return true;
}

/* Past some 200 VFs the list's own length overflows, so its entries are read without it. */
static void take_link(struct nlmsghdr *message, void *context)
{
    struct pf *pf = context;
    struct attr rest = attrs_of(message, sizeof(struct ifinfomsg));
    struct nlattr header = {0};
    struct attr attr;
    pf->count = 0;
    pf->counts = false;
    do {
        if (rest.size < sizeof header)
            return;
        memcpy(&header, rest.data, sizeof header);
    } while ((header.nla_type & NLA_TYPE_MASK) != IFLA_VFINFO_LIST && attr_next(&rest, &attr));
    rest = (struct attr){rest.data + sizeof header, rest.size - sizeof header, 0};
    while (attr_next(&rest, &attr) && attr.type == IFLA_VF_INFO) {
        struct numbers *vf = APPEND(pf->vfs, pf->count, pf->capacity);
        attr_numbers(attr_find(attr, IFLA_VF_STATS), vf);
        pf->counts |= !is_all_zeros(vf);
    }
}

static void ask(struct vf_source *source, struct pf *pf, int ifindex)
{
    struct {
        struct ifinfomsg link;
        struct nlattr header;
        uint32_t mask;
    } body = {{.ifi_index = ifindex},
              {sizeof body.header + sizeof body.mask, IFLA_EXT_MASK},
              RTEXT_FILTER_VF};
    const struct netlink_request request = {RTM_GETLINK, 0, &body, sizeof body};
    pf->window.begun = clock_monotonic();
    pf->error = netlink_open(&source->netlink, NETLINK_ROUTE);
    if (pf->error == 0)
        pf->error = netlink_ask(&source->netlink, &request, take_link, pf);
    /* The buffer has grown meanwhile. */
    if (pf->error == -EMSGSIZE)
        pf->error = netlink_ask(&source->netlink, &request, take_link, pf);
    pf->window.ended = clock_monotonic();
}

static struct pf *pf_of(struct vf_source *source, uint32_t id)
{
    for (size_t i = 0; i < source->count; i++)
        if (source->pfs[i].id == id)
            return &source->pfs[i];
    struct pf *pf = APPEND(source->pfs, source->count, source->capacity);
    pf->id = id;
    return pf;
}

struct link_search {
    const struct device_list *links;
    bool is_watched;
};

static void look_up_link(const char *name, void *context)
{
    struct link_search *search = context;
    for (size_t i = 0; i < search->links->count; i++)
        search->is_watched |= strcmp(search->links->devices[i].name, name) == 0;
}

static void add_vfs(struct found_devices *found, const struct pf *pf, const struct device *link,
                    const char *directory)
{
    for (size_t i = 0; i < pf->count; i++) {
        uint32_t number = (uint32_t)i;
        struct link_search search = {found_devices_links(found), false};
        sysfs_list(sysfs_path("%s/virtfn%u/net", directory, number).text, look_up_link, &search);
        /* The loss rules leave out a VF whose own link is watched, as that counts the same drops.
         */
        found_devices_add(found, &(struct found_device_info){
                                     .key = (uint64_t)link->id << 32 | number,
                                     .link_id = link->id,
                                     .name = sysfs_path("%s/vf%u", link->name, number).text,
                                     .category = search.is_watched ? "vf with a link" : "vf",
                                 });
    }
}

static void vf_discover(void *shared, struct found_devices *found)
{
    struct vf_source *source = shared;
    const struct device_list *links = found_devices_links(found);
    for (size_t i = source->count; i-- > 0;) {
        if (device_list_find(links, source->pfs[i].id))
            continue;
        free(source->pfs[i].vfs);
        source->pfs[i] = source->pfs[--source->count];
    }
    for (const struct device *link = links->devices; link < links->devices + links->count; link++) {
        struct sysfs_text directory;
        if (!has_vfs(&directory, &source->paths, link))
            continue;
        struct pf *pf = pf_of(source, link->id);
        pf->lacks_drops = strcmp(sysfs_link_name(directory.text, "driver").text, "ixgbe") == 0;
        ask(source, pf, link->ifindex);
        add_vfs(found, pf, link, directory.text);
    }
}

static enum source_status vf_describe(struct source_call *call, struct stat_layout *layout)
{
    struct field_stats listed = field_stats_none();
    for (size_t at = 0; at < COUNT_OF(fields); at++) {
        if (!fields[at].name)
            continue;
        const struct stat_decl decl = field_declare(fields, at, &listed);
        listed.of[at] = must_succeed(stat_layout_add(layout, &decl));
    }
    ((struct vf_state *)call->state)->is_described = true;
    return SOURCE_OK;
}

/* The kernel sends zeros for a driver that has no counters, and for one whose query failed. */
static enum source_status vf_sample(struct source_call *call, struct stat_reading *readings,
                                    size_t count)
{
    (void)count;
    struct vf_state *state = call->state;
    if (!state->is_described)
        return SOURCE_CHANGED;
    const struct pf *pf = pf_of(call->shared, (uint32_t)(call->device->key >> 32));
    if (pf->error)
        return source_call_errno(call, -pf->error, "the list of VFs");
    call->window = pf->window;
    const struct numbers *numbers = &pf->vfs[(uint32_t)call->device->key];
    bool is_zero = is_all_zeros(numbers);
    state->has_counted |= !is_zero;
    if (is_zero && (state->has_counted || !pf->counts))
        return source_call_say(call, SOURCE_OK, "the driver sends only zeros for it");
    for (size_t at = 0; at < COUNT_OF(fields); at++)
        if (fields[at].name)
            *readings++ = (struct stat_reading){numbers->values[at],
                                                numbers_has(numbers, at) &&
                                                    !(fields[at].trouble && pf->lacks_drops)};
    return SOURCE_OK;
}

const struct source vf_source = {
    .name = "vf",
    .summary = "the traffic and drops of each SR-IOV virtual function",
    .scope = SCOPE_DEVICE,
    /* The driver may ask its firmware for each VF, and holds the lock of all links meanwhile. */
    .least_period = 5 * SECOND,
    .state_size = sizeof(struct vf_state),
    .is_needed = vf_is_needed,
    .open = vf_open,
    .close = vf_close,
    .discover = vf_discover,
    .describe = vf_describe,
    .sample = vf_sample,
};

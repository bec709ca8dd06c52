#include "sampler/netns_join.h"

#include <stdlib.h>
#include <string.h>

#include "sources/netns/netns_id.h"
#include "util/alloc.h"
#include "util/text.h"

static struct far_netns *far_of(const struct netns_reader *netns, int nsid)
{
    for (size_t i = 0; i < netns->far_count; i++)
        if (netns->far[i].nsid == nsid)
            return &netns->far[i];
    return NULL;
}

/* The kernel gives an id out again once its namespace has gone, so a change starts afresh. */
static void list_far(struct netns_reader *netns)
{
    netns->far_count = 0;
    for (size_t i = 0; i < netns->links->count; i++) {
        const struct device *link = &netns->links->devices[i];
        if (link->far_ifindex && !far_of(netns, link->far_nsid))
            *APPEND(netns->far, netns->far_count, netns->far_capacity) =
                (struct far_netns){.nsid = link->far_nsid};
    }
    netns->far_is_stale = false;
}

/* Home is tried first, and each of the others once. */
static struct far_netns search(struct netns_reader *netns, struct far_netns far,
                               const struct netns_readers *all, int home_descriptor)
{
    far.is_found = !far.netns_id && netns_id_of(&netns->requests, home_descriptor, 0) == far.nsid;
    for (size_t i = 0; !far.is_found && i < all->count; i++) {
        const struct netns_reader *other = all->list[i];
        if (other->self.id <= far.netns_id)
            continue;
        far.netns_id = other->self.id;
        far.is_found = other->descriptor >= 0 &&
                       netns_id_of(&netns->requests, other->descriptor, 0) == far.nsid;
    }
    return far;
}

void netns_find_far_ends(struct netns_reader *netns, const struct netns_readers *all,
                         struct netns_common *common, int home_descriptor)
{
    if (!netns->requests.socket)
        return;
    if (netns->far_is_stale) {
        pthread_mutex_lock(&common->lock);
        list_far(netns);
        pthread_mutex_unlock(&common->lock);
    }
    for (size_t i = 0; i < netns->far_count; i++) {
        if (netns->far[i].is_found)
            continue;
        struct far_netns far = search(netns, netns->far[i], all, home_descriptor);
        pthread_mutex_lock(&common->lock);
        netns->far[i] = far;
        common->version += far.is_found;
        pthread_mutex_unlock(&common->lock);
    }
}

struct joining {
    const struct device_list *home;
    const char *home_name;
    const struct netns_readers *all;
    struct device_list *list;
};

/* A link that has just been removed is meant only if no other has its index. */
static const struct device *link_at(const struct device_list *links, int ifindex)
{
    for (size_t i = links->count; ifindex && i-- > 0;)
        if (links->devices[i].ifindex == ifindex)
            return &links->devices[i];
    return NULL;
}

static int key_at(const struct device_list *links, int ifindex)
{
    const struct device *link = link_at(links, ifindex);
    return link ? foreign_link_key(link->id) : 0;
}

static const struct netns_reader *reader_of(const struct netns_readers *all, uint32_t id)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->list[i]->self.id == id)
            return all->list[i];
    return NULL;
}

static void set_peer(struct device *link, const char *netns, const char *name)
{
    text_copy(link->peer_netns, sizeof link->peer_netns, netns);
    text_copy(link->peer_name, sizeof link->peer_name, name);
}

/* Home's links are not asked where their other ends are, so this tells them. */
static int tie_to_home(const struct joining *joining, const struct netns_reader *netns,
                       struct device *link)
{
    const struct link_label *label = device_list_label(joining->home, link->far_ifindex);
    if (!device_is_paired(link))
        return label ? link->far_ifindex : 0;
    set_peer(link, joining->home_name, label ? label->name : "");
    const struct device *end = link_at(joining->home, link->far_ifindex);
    if (end)
        set_peer(&joining->list->devices[end - joining->home->devices], netns->self.name,
                 link->name);
    size_t place = device_list_topology_place(joining->home, link->far_ifindex);
    if (place < joining->home->topology_count)
        joining->list->topologies[place].peer = foreign_link_key(link->id);
    return label || end ? link->far_ifindex : 0;
}

/* Returns the key of the link's IFLA_LINK in another namespace, or 0. */
static int tie_far_end(const struct joining *joining, const struct netns_reader *netns,
                       struct device *link)
{
    const struct far_netns *far = link->far_ifindex ? far_of(netns, link->far_nsid) : NULL;
    if (!far || !far->is_found)
        return 0;
    if (!far->netns_id)
        return tie_to_home(joining, netns, link);
    const struct netns_reader *other = reader_of(joining->all, far->netns_id);
    const struct device *end = other ? link_at(other->links, link->far_ifindex) : NULL;
    if (other && device_is_paired(link))
        set_peer(link, other->self.name, end ? end->name : "");
    return end ? foreign_link_key(end->id) : 0;
}

static void add_namespace(const struct joining *joining, const struct netns_reader *netns)
{
    struct device_list *list = joining->list;
    const struct device_list *links = netns->links;
    list->unwatched += links->unwatched;
    list->devices[list->count++] = netns->self;
    for (size_t i = 0; i < links->count; i++) {
        struct device *link = &list->devices[list->count++];
        *link = links->devices[i];
        link->netns_id = netns->self.id;
        if (link->peer_name[0])
            text_copy(link->peer_netns, sizeof link->peer_netns, netns->self.name);
        struct link_topology own = device_list_topology(links, link->ifindex);
        int far = tie_far_end(joining, netns, link);
        if (!link->is_removed)
            list->topologies[list->topology_count++] =
                link_topology_of(link, key_at(links, own.master),
                                 far ? far : key_at(links, own.peer ? own.peer : own.lower));
        link->is_removed |= netns->self.is_removed;
    }
}

static int compare_ids(const void *a, const void *b)
{
    uint32_t left = ((const struct device *)a)->id;
    uint32_t right = ((const struct device *)b)->id;
    return (left > right) - (left < right);
}

static int compare_keys(const void *a, const void *b)
{
    int left = ((const struct link_topology *)a)->ifindex;
    int right = ((const struct link_topology *)b)->ifindex;
    return (left > right) - (left < right);
}

static bool is_over(const struct netns_reader *netns)
{
    return netns->self.is_removed && netns->is_published;
}

struct device_list *netns_join(const struct device_list *home, const char *home_name,
                               const struct netns_readers *all)
{
    size_t more = 0;
    for (size_t i = 0; i < all->count; i++)
        more += 1 + all->list[i]->links->count;
    struct device_list *list = device_list_new(home->count + more);
    list->unwatched = home->unwatched;
    list->topologies = xcalloc(home->topology_count + more, sizeof *list->topologies);
    for (list->count = 0; list->count < home->count; list->count++)
        list->devices[list->count] = home->devices[list->count];
    for (; list->topology_count < home->topology_count; list->topology_count++)
        list->topologies[list->topology_count] = home->topologies[list->topology_count];

    const struct joining joining = {home, home_name, all, list};
    for (size_t i = 0; i < all->count; i++)
        if (!is_over(all->list[i]))
            add_namespace(&joining, all->list[i]);
    qsort(list->devices, list->count, sizeof list->devices[0], compare_ids);
    qsort(list->topologies, list->topology_count, sizeof *list->topologies, compare_keys);
    return list;
}

#include "sources/links/link_peers.h"

#include <unistd.h>

#include "sources/netns/netns_id.h"
#include "sources/netns/netns_name.h"
#include "util/text.h"

static int nsid_of(struct netlink *route, const struct found_netns *found)
{
    if (found->pids[0])
        return netns_id_of(route, -1, found->pids[0]);
    int descriptor = netns_open(found);
    if (descriptor < 0)
        return NO_NSID;
    int nsid = netns_id_of(route, descriptor, 0);
    close(descriptor);
    return nsid;
}

void link_peers_find(struct netlink *route, struct far_peer *peers, size_t count)
{
    struct netns_scan scan = {0};
    (void)netns_scan(&scan);
    for (size_t i = 0; i < scan.count; i++) {
        int nsid = nsid_of(route, &scan.list[i]);
        struct netns_name name = {0};
        for (struct far_peer *peer = peers; nsid != NO_NSID && peer < peers + count; peer++) {
            if (peer->nsid != nsid)
                continue;
            if (!name.name[0])
                name = netns_name_of(&scan.list[i]);
            text_copy(peer->netns, sizeof peer->netns, name.name);
            netns_link_name(route, nsid, peer->far_ifindex, peer->name);
        }
    }
    netns_scan_free(&scan);
}

/* Which of a stack of links a total counts. */
#include "support.h"

#include "analysis/stacking.h"
#include "util/text.h"

/* The ifindex of each is its place, from 1. */
static const struct {
    const char *name, *kind;
    int master, link;
} links[] = {
    {"eth0", "", 3, 0},       {"eth1", "", 3, 0},       {"bond0", "bond", 0, 0},
    {"vlan10", "vlan", 6, 3}, {"vlan20", "vlan", 0, 3}, {"br0", "bridge", 0, 0},
    {"guest", "tun", 6, 0},   {"mv0", "macvlan", 0, 5}, {"vx0", "vxlan", 0, 1},
    {"vx1", "vxlan", 6, 0},   {"lo", "loopback", 0, 0}, {"ring1", "vlan", 0, 13},
    {"ring2", "vlan", 0, 12},
};

static void check(const char *watched, const char *counted)
{
    struct device_list *list = device_list_new(COUNT_OF(links));
    struct stacked_device chosen[COUNT_OF(links)];
    size_t count = 0;
    list->topologies = xcalloc(COUNT_OF(links), sizeof *list->topologies);
    list->topology_count = COUNT_OF(links);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        struct device *device = &list->devices[i];
        *device = (struct device){.ifindex = (int)i + 1, .ethernet = true};
        text_copy(device->name, sizeof device->name, links[i].name);
        text_copy(device->kind, sizeof device->kind, links[i].kind);
        list->topologies[i] = link_topology_of(device, links[i].master, links[i].link);
        if (strstr(watched, device->name))
            chosen[count++].device = device;
    }
    stacking_choose(list, chosen, count);
    struct buffer names = {0};
    for (size_t i = 0; i < count; i++)
        if (chosen[i].is_counted)
            buffer_printf(&names, "%s%s", names.length ? " " : "", chosen[i].device->name);
    assert_string_equal(buffer_text(&names), counted);
    buffer_free(&names);
    device_list_unref(list);
}

TEST(a_bond_stands_for_its_members_and_all_above_it)
{
    check("eth0 eth1 bond0 vlan10 vlan20 br0 guest mv0 vx0", "bond0 guest");
    check("eth0 bond0", "bond0");
    check("eth0 eth1", "eth0 eth1");
}

TEST(a_link_that_is_not_watched_still_joins_those_that_are)
{
    check("eth0 eth1 mv0", "eth0 eth1");
    check("bond0 br0", "bond0");
}

TEST(vlans_of_one_link_add_up)
{
    check("vlan10 vlan20 mv0", "vlan10 vlan20");
}

TEST(a_tunnel_counts_only_with_nothing_to_run_over)
{
    check("vx0 lo", "vx0 lo");
    check("vx0 eth1", "eth1");
    check("vx1 guest br0", "guest vx1");
    check("vx1 guest eth1", "eth1 guest");
}

TEST(a_listing_with_a_loop_in_it_ends)
{
    check("eth0 ring1 ring2", "eth0");
}

RUN_TESTS(CASE(a_bond_stands_for_its_members_and_all_above_it),
          CASE(a_link_that_is_not_watched_still_joins_those_that_are),
          CASE(vlans_of_one_link_add_up), CASE(a_tunnel_counts_only_with_nothing_to_run_over),
          CASE(a_listing_with_a_loop_in_it_ends))

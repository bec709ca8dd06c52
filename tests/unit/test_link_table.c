/* What the table of links makes of the kernel's messages. */
#include "support.h"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include "sources/kernel/attrs.h"
#include "sources/links/link_list.h"

enum { FORWARDING = 3, BLOCKING = 4, PORT_LOCKED = 39 };

static struct attr_writer one_byte(unsigned type, uint8_t value)
{
    struct attr_writer attrs = {0};
    attr_put(&attrs, type, &value, sizeof value);
    return attrs;
}

/* Returns whether the link then filters frames. */
static bool announce(struct link_table *table, uint8_t family, struct attr_writer attrs)
{
    struct {
        struct nlmsghdr message;
        struct ifinfomsg header;
        char attrs[ATTR_WRITER_SIZE];
    } all = {.message.nlmsg_type = RTM_NEWLINK, .header = {.ifi_family = family, .ifi_index = 2}};
    attr_put(&attrs, IFLA_IFNAME, "eth0", sizeof "eth0");
    memcpy(all.attrs, attrs.data, attrs.size);
    all.message.nlmsg_len = (uint32_t)NLMSG_LENGTH(sizeof all.header + attrs.size);
    link_list_apply_message(table, &all.message);
    struct event_list events = {0};
    struct device_list *devices = link_table_snapshot(table, &events);
    assert_int_equal(devices->count, 1);
    bool filters_frames = devices->devices[0].filters_frames;
    device_list_unref(devices);
    event_list_free(&events);
    return filters_frames;
}

/* `kind` is IFLA_INFO_KIND or IFLA_INFO_SLAVE_KIND. */
static struct attr_writer bridge_info(unsigned kind, struct attr_writer data)
{
    struct attr_writer info = {0};
    struct attr_writer attrs = {0};
    attr_put(&info, kind, "bridge", sizeof "bridge");
    attr_put_nest(&info, kind == IFLA_INFO_KIND ? IFLA_INFO_DATA : IFLA_INFO_SLAVE_DATA, &data);
    attr_put_nest(&attrs, IFLA_LINKINFO, &info);
    return attrs;
}

TEST(a_bridge_port_filters_frames_whichever_family_tells_of_it)
{
    static const struct {
        unsigned type;
        uint8_t filtering, open;
    } settings[] = {{IFLA_BRPORT_STATE, BLOCKING, FORWARDING},
                    {IFLA_BRPORT_ISOLATED, 1, 0},
                    {PORT_LOCKED, 1, 0},
                    {IFLA_BRPORT_UNICAST_FLOOD, 0, 1}};
    struct link_table *table = link_table_new((struct targets){0});
    for (size_t i = 0; i < 2 * COUNT_OF(settings); i++) {
        bool filters = i % 2;
        struct attr_writer port = one_byte(settings[i / 2].type, filters ? settings[i / 2].filtering
                                                                         : settings[i / 2].open);
        struct attr_writer change = {0};
        attr_put_nest(&change, IFLA_PROTINFO, &port);
        assert_false(announce(table, AF_UNSPEC, (struct attr_writer){0}));
        assert_int_equal(announce(table, AF_BRIDGE, change), filters);
        assert_int_equal(announce(table, AF_UNSPEC, bridge_info(IFLA_INFO_SLAVE_KIND, port)),
                         filters);
    }
    link_table_free(table);
}

TEST(a_bridge_filters_frames_while_it_filters_vlans)
{
    struct link_table *table = link_table_new((struct targets){0});
    for (uint8_t filters = 0; filters < 2; filters++) {
        struct attr_writer data = one_byte(IFLA_BR_VLAN_FILTERING, filters);
        assert_int_equal(announce(table, AF_UNSPEC, bridge_info(IFLA_INFO_KIND, data)), filters);
    }
    link_table_free(table);
}

RUN_TESTS(CASE(a_bridge_port_filters_frames_whichever_family_tells_of_it),
          CASE(a_bridge_filters_frames_while_it_filters_vlans))

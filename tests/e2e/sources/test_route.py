"""The route source and IPsec's counters, against real neighbours, routes and fragments."""

import contextlib
import fcntl
import socket
import struct
import sys
from pathlib import Path

import pytest

import network
from program import Stream, report

SIOCDARP = 0x8953
SOURCES = ("--sources", "route,snmp", "va")


def set_sysctl(name, value):
    Path("/proc/sys/net", name).write_text(str(value))


@pytest.fixture
def link(namespace):
    """Nothing answers on `va`."""
    network.add_veth()
    set_sysctl("ipv6/conf/va/disable_ipv6", 0)
    network.ip(
        "link set lo up",
        "link set va address 02:00:00:00:00:0a",
        "address add 198.18.1.1/24 dev va",
        "address add fd01::1/64 dev va nodad",
    )


def fail_quickly():
    for version in ("ipv4", "ipv6"):
        set_sysctl(f"{version}/neigh/va/retrans_time_ms", 20)


def send_to(host):
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as s:
        s.sendto(b"x", (host, 9))


def inject(ethertype, packet, count=1):
    with network.packet_socket("vb") as sender:
        for _ in range(count):
            sender.send(bytes.fromhex("02000000000a") + network.SENDER + ethertype + packet)


def ipv4(source="198.18.1.2", flags=0):
    header = struct.pack("!BBHHHBBH", 0x45, 0, 28, 7, flags, 64, socket.IPPROTO_UDP, 0)
    header += socket.inet_aton(source) + socket.inet_aton("198.18.1.1")
    checksum = struct.pack("!H", -sum(struct.unpack("!10H", header)) % 0xFFFF)
    return header[:10] + checksum + header[12:] + struct.pack("!4H", 9, 9, 8, 0)


def ipv6_fragment():
    addresses = b"".join(socket.inet_pton(socket.AF_INET6, a) for a in ("fd01::2", "fd01::1"))
    header = struct.pack("!IHBB", 6 << 28, 16, socket.IPPROTO_FRAGMENT, 64) + addresses
    return header + struct.pack("!BBHI4H", socket.IPPROTO_UDP, 0, 1, 7, 9, 9, 99, 1)


def level(seen, name):
    return seen.stat(name)["value"]


def failures(seen):
    return {stat.get("instance"): stat["delta"] for stat in seen.find("neigh_failed")}


@pytest.mark.parametrize("host", ["198.18.1.9", "fd01::9"])
def test_a_dead_neighbour_is_counted_and_named(link, host):
    fail_quickly()
    with Stream(*SOURCES) as stream:
        assert failures(stream.seen[0]) == {None: 0}
        send_to(host)
        stream.until(lambda seen: failures(seen) == {None: 1, "va": 1})
    [event] = [event for seen in stream.seen for event in seen["events"]]
    assert event["message"] == f"neighbour {host} did not answer"


def test_removed_neighbours_and_those_of_other_links_are_no_failures(link):
    fail_quickly()
    network.add_veth("vc", "vd")
    network.ip("address add 198.18.2.1/24 dev vc")
    set_sysctl("ipv4/neigh/vc/retrans_time_ms", 10)
    add = "neigh replace 198.18.1.7 lladdr 02:00:00:00:00:07 dev va nud stale"
    address = struct.pack("H2x4s8x", socket.AF_INET, socket.inet_aton("198.18.1.7"))
    with Stream(*SOURCES) as stream, socket.socket() as control:
        send_to("198.18.2.9")
        network.ip(add, "neigh del 198.18.1.7 dev va", add, "neigh flush dev va")
        # This one has been probed, as one that fails has.
        send_to("198.18.1.7")
        network.ip(add)
        fcntl.ioctl(control, SIOCDARP, address + struct.pack("36x16s", b"va"))
        network.ip(add, "link set va down", "link set va up", "link show va")
        send_to("198.18.1.9")
        last = stream.until(lambda seen: "198.18.1.9" in str(seen["events"]))
    assert failures(last) == {None: 1, "va": 1}


def test_a_command_that_leaves_packets_waiting_for_a_neighbour(link):
    code = "import socket as s; s.socket(type=s.SOCK_DGRAM).sendto(b'', ('198.18.1.9', 9))"
    assert level(report(*SOURCES, "--", "true"), "neigh_waiting") == 0
    assert level(report(*SOURCES, "--", sys.executable, "-Sc", code), "neigh_waiting") == 1


def test_fragments_that_wait_for_a_lost_one(link):
    with Stream(*SOURCES) as stream:
        assert level(stream.seen[0], "fragments_waiting") == 0
        inject(b"\x08\x00", ipv4(flags=0x2000))
        inject(b"\x86\xdd", ipv6_fragment())
        stream.until(lambda seen: level(seen, "fragments_waiting") == 2)
    assert level(report(*SOURCES, "--", "true"), "fragments_waiting") == 2


def rejecting(seen):
    return level(seen, "rejecting_routes"), level(seen, "rejecting_routes6")


def test_rejecting_routes_and_rules_are_counted_in_any_table(link):
    network.ip("route add blackhole 198.19.0.0/16 table 7", "route add throw 198.19.9.0/24")
    with Stream(*SOURCES) as stream:
        assert rejecting(stream.seen[0]) == (1, 0)
        network.ip(
            "route add unreachable 198.19.1.0/24",
            "route replace prohibit 198.19.1.0/24",
            "rule add to 198.19.2.0/24 prohibit",
            "route add prohibit fd09::/64",
        )
        stream.until(lambda seen: rejecting(seen) == (3, 1))
        network.ip("route flush table 7", "route del prohibit fd09::/64")
        stream.until(lambda seen: rejecting(seen) == (2, 0))


@pytest.mark.parametrize(
    "change",
    [
        "route {} blackhole 198.19.0.0/16",
        "rule {} to 198.19.0.0/16 blackhole",
        "nexthop {} id 1 blackhole",
    ],
    ids=["route", "rule", "next hop"],
)
def test_one_that_came_and_went_between_readings_shows(link, change):
    removal = change.format("del").replace("id 1 blackhole", "id 1")
    Path("batch").write_text(f"{change.format('add')}\n{removal}\n")
    assert rejecting(report(*SOURCES, "--", "ip", "-batch", "batch")) == (1, 0)


def test_a_storm_of_plain_routes_and_next_hops_is_filtered_out(link):
    changes = "nexthop add id {0} dev va\nroute add 10.0.{1}.{2} nhid {0}\n"
    with Stream(*SOURCES) as stream:
        stream.freeze()
        network.ip("".join(changes.format(n, *divmod(n, 256)) for n in range(1, 12000)))
        stream.thaw()
        network.ip("route add prohibit fd09::/64")
        stream.until(lambda seen: seen.find("rejecting_routes6", value=1))
    assert {level(seen, "rejecting_routes") for seen in stream.seen} == {0}


def test_a_blackhole_next_hop_rejects(link):
    network.ip("nexthop add id 1 blackhole", "route add 198.19.0.0/16 nhid 1")
    assert rejecting(report(*SOURCES, "--", "true"))[0] >= 1


def test_martians_are_counted_but_are_no_drops(link):
    with Stream(*SOURCES) as stream:
        inject(b"\x08\x00", ipv4(source="127.0.0.1"), 25)
        # Other namespaces add to it.
        last = stream.until(lambda seen: seen.delta("martians") >= 25)
    assert not last.stat("martians").get("trouble")


def test_links_without_ipv6_are_counted_when_they_discard(link):
    with Stream(*SOURCES) as stream:
        assert level(stream.seen[0], "links_without_ipv6") == 1
        set_sysctl("ipv6/conf/va/disable_ipv6", 1)
        inject(b"\x86\xdd", ipv6_fragment())
        stream.until(lambda seen: level(seen, "links_without_ipv6") == 2)


def test_what_upsets_the_balances_is_always_listed(link):
    seen = report(*SOURCES, "--", "true")
    assert [level(seen, name) for name in ("vrfs", "multicast_routing")] == [0, 0]
    assert seen.find("ipsec_states")
    assert level(report(*SOURCES, "--", "ip", "rule", "add", "l3mdev"), "vrfs") == 1


def test_ipsec_states_and_drops(link):
    network.ip("xfrm policy add dst 198.18.1.9 dir out tmpl proto esp mode transport")
    with Stream(*SOURCES) as stream:
        assert level(stream.seen[0], "ipsec_states") == 0
        for _ in range(5):
            with contextlib.suppress(OSError):
                send_to("198.18.1.9")
        drops = stream.until_delta("XfrmOutNoStates", 5).stat("XfrmOutNoStates")
    assert (drops["dir"], drops["trouble"]) == ("tx", "drop")
    network.ip("xfrm state allocspi src 198.18.1.1 dst 198.18.1.8 proto esp")
    assert level(report(*SOURCES, "--", "true"), "ipsec_states") == 1

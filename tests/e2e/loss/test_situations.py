"""The verdict where little is watched or permitted, on saved counts, and under a heavy loss."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import network
from causes import CAUSES, FULL_QDISC, TC_DROP
from conftest import give_up
from network import ip
from program import RELEASE, Stream, report, run
from router import (
    FAR, Router, address, drain, found, gap_kinds, repeat, send_udp, shell, summary_of, sysctl,
)

POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
UDP_SEGMENT = 103
INPUT_TERMS = """IpInReceives IpReasmOKs IpReasmReqds IpInDelivers IpForwDatagrams IpInHdrErrors
    IpInAddrErrors IpInUnknownProtos IpInDiscards IpExtInNoRoutes IpExtInTruncatedPkts
    TcpExtIPReversePathFilter""".split()


def losing(router, **counts):
    ways = [(CAUSES[name].prepare(router, 4), count) for name, count in counts.items()]
    return lambda: [lose(count) for lose, count in ways]


def test_each_hook_of_clsact_gets_its_own_drops(router):
    link = router.link()
    shell(TC_DROP.format(link.name, "ingress") + ";"
          + TC_DROP.format(link.name, "egress").partition(";")[2])
    seen, _ = summary_of(lambda: (link.receive(30, link.near(4)), send_udp(20, link.far(4))))
    assert {x["dir"]: x["packets"] for x in seen["losses"] if x["device"]} == {"rx": 30, "tx": 20}
    assert found(seen) == {"tc_filter": 50}


def test_the_ifb_of_the_one_watched_link(router):
    name = router.inlet.name
    ip("link add ifb0 up type ifb")
    shell(f"{FULL_QDISC.format('ifb0')}; tc qdisc add dev {name} ingress; tc filter add dev {name}"
          " ingress u32 match u32 0 0 action mirred egress redirect dev ifb0")
    for targets in [name], []:
        seen, _ = summary_of(lambda: router.inlet.receive(30, router.outlet.far(4)), *targets)
        assert found(seen) == {"qdisc": 30}


def test_a_tunnel_watched_alone_has_the_drops_below_it(router):
    lose = losing(router, full_qdisc_below_vxlan=30)
    seen, _ = summary_of(lose, f"r{router.nets}")
    assert sum(found(seen).values()) == 30 and seen["verdict"]["state"] == "loss"


def test_a_firewall_and_a_qdisc_below_one_tunnel_invent_no_third_cause(router):
    link = router.link()
    tunnel = router.stacked(f"type vxlan id 1 remote {link.far(4)} dstport 4789")
    shell(f"""{FULL_QDISC.format(link.name)}; nft 'add table ip t
        add chain ip t c {{ type filter hook output priority 0; }}
        add rule ip t c udp dport 4789 counter drop'""")
    seen, _ = summary_of(lambda: (send_udp(30, address(4, tunnel, FAR)), send_udp(20, link.far(4))))
    assert found(seen) == {"firewall": 30, "qdisc": 20}


def test_a_bridge_watched_alone_is_not_clean_when_it_drops(router):
    lose = losing(router, bridge_port_blocked=30)
    bridge, ports = f"br{router.nets - 1}", [f"r{router.nets - 1}", f"r{router.nets}"]
    seen, _ = summary_of(lose, bridge)
    [gap] = seen["verdict"]["gaps"]
    assert (seen["verdict"]["state"], gap["kind"]) == ("unsure", "nothing_watched")
    assert gap["device"] == bridge and "2 of its ports" in gap["message"]
    assert gap_kinds(summary_of(lose, bridge, *ports)[0]) == {"bridge"}


def test_a_bridges_own_rule_without_a_counter(router):
    lose = losing(router, bridge_port_blocked=30)
    shell(f"""bridge link set dev r{router.nets} state 3
        bridge link set dev r{router.nets - 1} isolated off
        nft 'add table bridge t
        add chain bridge t c {{ type filter hook forward priority 0; policy drop; }}'""")
    assert gap_kinds(summary_of(lose)[0]) == {"bridge"}


def test_a_legacy_rule_that_came_and_went_between_two_readings(router):
    def lose():
        shell("iptables-legacy -A INPUT -p udp -j DROP")
        router.inlet.receive(30, router.inlet.near(4))
        shell("iptables-legacy -D INPUT 1")

    shell("iptables-legacy -P INPUT ACCEPT")
    [gap] = summary_of(lose, "-i", "60s")[0]["verdict"]["gaps"]
    assert gap["packets"] == 30 and "iptables-legacy" in gap["message"]


def test_saved_text_is_not_said_to_lack_a_privilege():
    Path("nstat.txt").write_text("".join(
        "$ nstat -az\n#kernel\n" + "".join(
            f"{name} {count if name == 'IpInReceives' else 0} 0.0\n" for name in INPUT_TERMS)
        for count in (100, 130)))
    [gap] = report("-r", "nstat.txt")["verdict"]["gaps"]
    assert gap["packets"] == 30 and "the firewall, whose rules were not read" in gap["message"]


def test_a_martian_is_named_unless_a_route_may_have_dropped_it(router):
    def lose():
        router.inlet.receive(30, router.outlet.far(4), source="127.0.0.9")

    assert found(summary_of(lose)[0]) == {"martian": 30}
    ip("route add prohibit 10.200.0.0/16")
    seen, _ = summary_of(lose)
    [gap] = seen["verdict"]["gaps"]
    assert found(seen) == {} and gap["packets"] == 30 and "impossible address" in gap["message"]


@pytest.mark.parametrize("wrapper", [(), POWERLESS], ids=["rule gone", "rules unread"])
def test_another_namespaces_martians_do_not_explain_a_firewalls_drops(router, wrapper):
    with Router() as watched:
        def lose():
            shell("iptables-legacy -A INPUT -p udp -j DROP")
            watched.inlet.receive(30, watched.inlet.near(4))
            shell("iptables-legacy -D INPUT 1")
            router.inlet.receive(30, router.outlet.far(4), source="127.0.0.9")

        shell("iptables-legacy -P INPUT ACCEPT")
        seen, _ = summary_of(lose, "-i", "60s", wrapper=wrapper, binary=RELEASE)
    assert found(seen) == {}
    assert [gap["packets"] for gap in seen["verdict"]["gaps"]] == [30]


def test_a_tap_with_no_reader(router, tap):
    router.keep(network.attached_tap("tap0"))
    ip("link set tap0 txqueuelen 10")
    shell("tc qdisc replace dev tap0 root noqueue")
    with network.packet_socket("tap0") as sender:
        seen, _ = summary_of(lambda: repeat(40, sender.send, network.frame()))
    assert found(seen) == {"reader_slow": 30}


def test_a_count_of_bundles_says_so(router):
    shell(FULL_QDISC.format(router.outlet.name))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, 100)
        seen, _ = summary_of(lambda: repeat(7, sender.sendto, bytes(900),
                                            (router.outlet.far(4), 9)))
    assert [(x["packets"], x["unit"]) for x in seen["losses"] if x["device"]] == [(7, "buffers")]


def test_ipv6_on_a_link_where_it_is_off_is_no_loss(router):
    sysctl(f"ipv6/conf/{router.inlet.name}/disable_ipv6", 1)
    seen, _ = summary_of(lambda: router.inlet.receive(30, "ff02::1", to="33:33:00:00:00:01"))
    assert (found(seen), gap_kinds(seen)) == ({}, set())
    assert "ip_discard" in [warning["cause"] for warning in seen["warnings"]]


def test_without_privileges_a_firewalls_drops_are_a_gap(router):
    if not shutil.which(POWERLESS[0]):
        give_up("setpriv is not installed")
    lose = losing(router, counted_rule_forward=30, full_qdisc_local=20, closed_port=10)
    seen, _ = summary_of(lose, wrapper=POWERLESS, binary=RELEASE)
    assert found(seen) == {"qdisc": 20, "no_socket": 10}
    assert [gap["packets"] for gap in seen["verdict"]["gaps"]] == [30]
    assert "CAP_NET_ADMIN" in seen["verdict"]["gaps"][0]["message"]
    assert "firewall" in seen["verdict"]["unwatched"]


def test_a_recording_and_a_saved_baseline_give_the_same_findings(router, tmp_path, monkeypatch):
    for home in "XDG_STATE_HOME", "XDG_RUNTIME_DIR":
        monkeypatch.setenv(home, str(tmp_path))
    lose = losing(router, counted_rule_input=11, full_qdisc_below_vxlan=22, blackhole=33,
                  narrow_peer_local=44, tc_egress_local=55, expired=66)
    run("--mark", "before")
    live, _ = summary_of(lose, "--log", "run.nicstat")
    since = report("--since", "before", "--", "true")
    for seen in live, report("-r", "run.nicstat", "--summary"), since:
        assert found(seen) == {"firewall": 11, "qdisc": 22, "mtu": 44, "tc_filter": 55, "ttl": 66}
        assert [gap["packets"] for gap in seen["verdict"]["gaps"]] == [33]


FLOOD = """import socket, sys
sender = socket.socket(type=socket.SOCK_DGRAM)
while True:
    try:
        sender.sendto(b"", (sys.argv[1], 9))
    except OSError:
        pass"""


@pytest.mark.parametrize("kind", ["link {link} type macvlan",
                                  "type vxlan id 99 remote {far} dstport 4789"])
def test_a_heavy_loss_makes_no_false_second_cause_and_hides_no_real_one(router, kind):
    link = router.link()
    target = address(4, router.stacked(kind.format(link=link.name, far=link.far(4))), FAR)
    shell(FULL_QDISC.format(link.name))
    lose = losing(router, closed_port=3, narrow_peer_forwarded=4, tunnel_without_entry=5,
                  uncounted_rule_forward=60)  # over 10 us of the flood, which may be in flight
    flood = subprocess.Popen([sys.executable, "-c", FLOOD, target])
    router.callback(flood.wait)
    router.callback(flood.kill)
    with Stream(binary=RELEASE) as stream:
        stream.until(lambda seen: found(seen).get("qdisc", 0) > 1000)
        for seen in [stream.next() for _ in range(10)]:
            assert (set(found(seen)), gap_kinds(seen)) == ({"qdisc"}, set())
        lose()
        small = {"no_socket": 3, "mtu": 4, "no_route": 5}
        stream.until(lambda seen: found(seen) | {"qdisc": 0} == small | {"qdisc": 0}
                     and gap_kinds(seen) == {"unexplained"})


def test_a_burst_does_not_hide_one_uncounted_drop(router):
    lose = losing(router, uncounted_rule_input=1)
    port = router.new_port()
    receiver = router.listen(4, port, 1 << 20)

    def burst_and_lose():
        for _ in range(200):
            router.inlet.receive(100, router.inlet.near(4), port=port)
            drain(receiver)
        lose()
    with Stream(binary=RELEASE) as stream:
        summary, _ = summary_of(burst_and_lose, binary=RELEASE)
        for seen in summary, stream.until(gap_kinds):
            assert [gap["packets"] for gap in seen["verdict"]["gaps"]] == [1]

"""The verdict on losses that need a bond, a VLAN, a tunnel or a router."""

import pytest

from nics import send_command

COUNT = 6
PING = f"ping -q -c {COUNT} -i 0.01 -W 1"


def assert_all_lost(report):
    verdict = report["verdict"]
    seen = verdict, report["losses"]
    assert (verdict["state"], verdict["harmful"], verdict["unclear"]) == ("loss", COUNT, 0), seen


@pytest.mark.parametrize("watched", ["vlan", "bond", "vlan bond", "left right bond vlan"])
@pytest.mark.parametrize("refusing", ["bond", "left right"])
def test_a_qdisc_below_a_vlan_loses_each_packet_once(guest, refusing, watched):
    guest.run(f"for x in {refusing}; do tc qdisc replace dev $x root pfifo limit 0; done")
    try:
        with guest.watch(watched) as report:
            guest.run(*[f"{send_command('vlan', {60: 1})} || true"] * COUNT)
    finally:
        guest.run(f"for x in {refusing}; do tc qdisc del dev $x root; done")
    assert_all_lost(report)


@pytest.mark.parametrize("kind", ["ipip", "gre"])
def test_a_tunnel_with_no_route_loses_each_packet_once(guest, kind):
    guest.run(
        f"ip link add tunnel up type {kind} remote 203.0.113.9",
        "ip address add 192.0.2.1/24 dev tunnel",
    )
    try:
        with guest.watch("tunnel") as report:
            guest.run(f"! {PING} 192.0.2.2")
    finally:
        guest.run("ip link del tunnel")
    assert report.delta("tx_errors", source="link") == COUNT
    assert_all_lost(report)
    assert [(x["device"], x["stage"] == "wire") for x in report["losses"]] == [("tunnel", False)]


@pytest.fixture
def router(guest):
    """The guest forwards from the namespace `west` to `east`."""
    for number, side in enumerate(["west", "east"], 1):
        guest.run(
            f"ip netns add {side}",
            f"ip link add {side} up type veth peer eth0 netns {side}",
            f"ip address add 10.0.{number}.1/24 dev {side}",
            f"ip -n {side} address add 10.0.{number}.2/24 dev eth0",
            f"ip -n {side} link set eth0 up",
            f"ip -n {side} route add default via 10.0.{number}.1",
        )
    guest.run("echo 1 >/proc/sys/net/ipv4/ip_forward", "ip netns exec west ping -c 1 10.0.2.2")
    yield
    guest.run(
        "nft flush ruleset",
        "echo 0 >/proc/sys/net/ipv4/ip_forward",
        "for side in west east; do ip link del $side; ip netns del $side; done",
    )


def forwarded_through(guest, rule, wrapper=""):
    chain = f"chain forward {{ type filter hook forward priority 0; {rule}; }}"
    guest.run(f"nft 'table ip filter {{ {chain}; }}'")
    with guest.watch("west east", wrapper) as report:
        guest.run(f"ip netns exec west {PING} 10.0.2.2 || true")
    return report


@pytest.mark.parametrize("rule", ["ip protocol icmp drop", "policy drop"])
def test_an_uncounted_drop_in_the_forward_hook_is_no_all_clear(guest, router, rule):
    report = forwarded_through(guest, rule)
    assert report.delta("tx_packets", device="east", source="link") < COUNT
    assert report.stat("uncounted_forward")["value"] == 1
    assert report["verdict"]["state"] == "unsure", report["verdict"]


def test_nor_is_one_in_a_firewall_that_cannot_be_read(guest, router):
    report = forwarded_through(guest, "policy drop", "/usr/bin/setpriv --bounding-set -net_admin")
    assert not report.find("uncounted_forward")
    assert report["verdict"]["state"] == "unsure", report["verdict"]


def test_a_router_that_drops_nothing_is_clean(guest, router):
    report = forwarded_through(guest, "policy accept")
    assert report.delta("tx_packets", device="east", source="link") >= COUNT
    assert report["verdict"]["state"] == "clean", report["verdict"]


def test_reasons_count_each_loss_once_and_no_healthy_packet(guest, router):
    """One run has them all, as loading the program takes seconds here."""
    guest.run(
        "nft 'table ip filter { chain f { type filter hook forward priority 0; "
        "ip daddr 10.0.2.7 drop; }; }'",
        "echo 50 >/proc/sys/net/ipv4/neigh/east/retrans_time_ms",
        "ip route add blackhole 10.0.3.2",
        "ip link add full0 up type veth peer full1",
        "ip link set full1 up",
        "ip address add 10.0.5.1/24 dev full0",
        "ip neigh add 10.0.5.2 lladdr 02:00:00:00:00:09 dev full0",
        "tc qdisc add dev full0 root pfifo limit 0",
    )
    targets = {"firewall": "10.0.2.7", "neighbour": "10.0.2.9", "route_rejected": "10.0.3.2",
               "no_route": "10.0.4.2", "qdisc": "10.0.5.2"}
    try:
        with guest.watch("--reasons west east full0") as report:
            guest.run(f"{PING} 10.0.2.2")
            guest.run("nc -l -p 7000 -e echo hello </dev/null >/dev/null 2>&1 &")
            guest.wait_until("cat /proc/net/tcp* | grep -c ':1B58 '", 1)
            guest.run("ip netns exec west nc 10.0.1.1 7000 </dev/null")
            guest.run(*(f"ip netns exec west {PING} {to} || true" for to in targets.values()))
    finally:
        guest.run("ip route del 10.0.3.2", "ip link del full0")
    assert report.find("NO_SOCKET", source="reasons")
    assert sorted((x["reason"], x["packets"]) for x in report["losses"]) == sorted(
        (reason, COUNT) for reason in targets), report["losses"]
    assert report["verdict"]["gaps"] == []
    for loss in report["losses"]:
        assert sum(x["packets"] for x in loss["kernel_reasons"]) == COUNT
        assert loss["flows"] == [{"protocol": "icmp", "src": "10.0.1.2", "sport": None,
                                  "dst": targets[loss["reason"]], "dport": None, "packets": COUNT}]

"""What qdiscs, filters and links counted is kept when they end, and is flagged only if short."""

import contextlib
import fcntl
import socket
import struct
import subprocess

import pytest

from network import TAP_WITHOUT_HEADER, TUNSETIFF, add_veth, frame, ip, packet_socket
from program import CHECKED, PATIENCE, Report, Stream, parse_json, report, wait_for
from traffic_control import tc

pytestmark = pytest.mark.usefixtures("namespace")

FULL = "pfifo limit 0"
DROP_ALL = "bpf da bytecode '1,6 0 0 2'"
TAP_VNET_HEADER = 0x4000


def offer(interface, count, size=100):
    with packet_socket(interface) as sender:
        for _ in range(count):
            with contextlib.suppress(OSError):
                sender.send(frame(size))


@contextlib.contextmanager
def between_readings(*arguments):
    """Gives a summary, filled in once the block has run between the only two readings."""
    command = [CHECKED, *arguments, "-o", "json", "-i", "1h", "--", "sh", "-c", "echo >&2; read _"]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    summary = Report()
    with subprocess.Popen(command, **pipes) as process:
        assert process.stderr.readline() == "\n"
        yield summary
        output, errors = process.communicate("\n", timeout=PATIENCE)
    assert process.returncode == 0, errors
    summary.update(parse_json(output))


def count(seen, name, **fields):
    stat = seen.stat(name, **fields)
    return f">={stat['delta']}" if stat.get("lower_bound") else stat["delta"]


def drops(seen, device="va"):
    names = [stat["instance"] for stat in seen.find("drops", source="qdisc", device=device)]
    return {name: count(seen, "drops", instance=name, device=device) for name in names}


def test_qdiscs_that_end_between_readings_keep_exact_counts(veth):
    tc(f"qdisc add dev va root handle 1: {FULL}")
    offer("va", 7)
    with between_readings("va") as seen:
        for handle, packets in ((2, 100), (1, 20), (3, 3)):
            offer("va", packets)
            tc(f"qdisc replace dev va root handle {handle}: {FULL}")
        offer("va", 4)
        tc("qdisc del dev va root")
    assert drops(seen) == {"pfifo 1: root": 103, "pfifo 2: root": 20, "pfifo 3: root": 4}
    assert not any(stat.get("lower_bound") for stat in seen["stats"])
    assert "reset" not in seen.event_types()


def test_a_handle_that_is_used_again_later_goes_on_counting(veth):
    with Stream("va", "--sources", "qdisc") as stream:
        for total in (30, 60, 90):
            tc(f"qdisc add dev va root handle 1: {FULL}")
            offer("va", 30)
            assert count(stream.until_delta("drops", total), "drops") == total
            tc("qdisc del dev va root")
            ended = stream.until(lambda seen: not seen.find("drops", value=30))
            assert count(ended, "drops") == total
    assert not stream.events("reset")


def test_replacements_that_race_with_readings_add_up(veth):
    tc(f"qdisc add dev va root handle 1: {FULL}")
    with Stream("va", "--sources", "qdisc", interval="1ms") as stream:
        for turn in range(40):
            offer("va", 5)
            tc(*(f"qdisc replace dev va root handle {h}: {FULL}" for h in (2, 1, 2, 1)))
        offer("va", 1)
        seen = stream.until_delta("drops", 201, instance="pfifo 1: root")
    assert count(seen, "drops", instance="pfifo 1: root") == 201


def test_packets_that_wait_in_a_deleted_qdisc_are_counted(veth):
    tc("qdisc add dev va root handle 1: tbf rate 8bit burst 1000 limit 1000")
    with between_readings("va") as seen:
        offer("va", 50)
        tc("qdisc del dev va root")
    purged = seen.delta("purged")
    assert (count(seen, "packets"), count(seen, "drops")) == (10, 30)
    # Older kernels empty the queue before they announce its end.
    assert purged in (10, None)
    assert seen["verdict"]["harmful"] == 30 + (purged or 0)


def test_a_qdisc_that_goes_with_its_class_is_short_but_its_root_is_not(veth):
    leaf = ("class add dev va parent 1: classid 1:1 htb rate 1mbit",
            f"qdisc add dev va parent 1:1 handle 10: {FULL}")
    tc("qdisc add dev va root handle 1: htb default 1", *leaf)
    with between_readings("va") as seen:
        offer("va", 150)
        tc("class del dev va classid 1:1")
    assert drops(seen) == {"htb 1: root": 150, "pfifo 10: parent 1:1": ">=0"}
    tc(*leaf)
    with between_readings("va") as seen:
        offer("va", 150)
        tc("class del dev va classid 1:1", *leaf)
        offer("va", 300)
    assert drops(seen) == {"htb 1: root": 450, "pfifo 10: parent 1:1": ">=300"}
    with between_readings("va") as seen:
        tc("qdisc del dev va root")
    assert drops(seen) == {"htb 1: root": 0, "pfifo 10: parent 1:1": 0}


def test_mq_keeps_the_drops_of_replaced_children_but_not_its_own_last_ones():
    add_veth(queues=2)

    def replace_children(first):
        tc(*(f"qdisc replace dev va parent 1:{n} handle {first + n}: {FULL}" for n in (1, 2)))

    tc("qdisc add dev va root handle 1: mq")
    replace_children(10)
    offer("va", 9)
    with between_readings("va") as seen:
        offer("va", 40)
        replace_children(20)
        offer("va", 2)
    assert drops(seen)["mq 1: root"] == 42
    with between_readings("va") as seen:
        offer("va", 40)
        tc("qdisc del dev va root")
    assert drops(seen)["mq 1: root"] == ">=0"


def test_a_default_qdisc_is_short_only_once_its_link_is_removed(tap):
    with between_readings("tap*") as seen:
        ip("link set tap0 up", "tuntap add tap1 mode tap", "link set tap1 up", "link del tap1")
    assert list(drops(seen, "tap0").values()) == [0]
    assert list(drops(seen, "tap1").values()) == [">=0"]
    ip("tuntap add tap2 mode tap", "tuntap add tap3 mode tap")
    tc("qdisc add dev tap0 root handle 1: pfifo")
    with between_readings("tap*") as seen:
        tc("qdisc del dev tap0 root")
        ip("link set tap2 up", "link del tap0", "link del tap2", "link del tap3")
    found = [list(drops(seen, f"tap{number}").values()) for number in (0, 2, 3)]
    assert found == [[0, ">=0"], [">=0"], []]


@pytest.mark.parametrize("is_new", [False, True])
def test_a_removed_link_keeps_exact_counts_in_a_recording_too(is_new):
    if not is_new:
        add_veth()
        offer("vb", 5)
    with between_readings("v*", "-w", "run.nicstat") as live:
        if is_new:
            add_veth()
        offer("vb", 25)
        tc(f"qdisc add dev vb root handle 1: {FULL}")
        ip("link del va")
    for seen in live, report("--replay", "run.nicstat", "--summary"):
        assert {device["state"] for device in seen["devices"]} == {"removed"}
        assert count(seen, "rx_packets", device="va", source="link") == 25
        assert count(seen, "rx_dropped", device="va", source="link") == 25
        assert count(seen, "tx_bytes", device="vb", source="link") == 2500
        assert (drops(seen), drops(seen, "vb")) == ({}, {"pfifo 1: root": ">=0"})


def test_a_link_that_leaves_is_exact_and_its_peer_then_lacks_only_its_traffic(veth):
    with subprocess.Popen(["unshare", "-n", "sh", "-c", "echo; read _"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with between_readings("v*", "--sources", "link") as seen:
            offer("va", 3)
            offer("vb", 25)
            ip(f"link set vb netns {other.pid}", "link del va")
    assert count(seen, "rx_packets", device="vb") == 3
    assert count(seen, "rx_packets", device="va") == ">=0"
    assert count(seen, "rx_dropped", device="va") == 25


def test_a_filter_that_came_and_went_shows_in_one_reading(veth):
    tc("qdisc add dev va clsact", *[f"filter add dev va ingress {DROP_ALL}"] * 2)

    def filters(seen):
        return [seen.stat(f"{hook}_filters")["value"] for hook in ("ingress", "egress")]

    with Stream("va", "--sources", "qdisc") as stream:
        assert filters(stream.seen[0]) == [2, 0]
        stream.freeze()
        tc("filter add dev va egress u32 match u32 0 0", "filter del dev va egress")
        stream.thaw()
        stream.until(lambda seen: filters(seen) == [2, 1])
        stream.until(lambda seen: filters(seen) == [2, 0])


def redirect(hook, qdisc="clsact"):
    ip("link add ifb7 type ifb")
    action = "action mirred egress redirect dev ifb7 index 4"
    tc(f"qdisc add dev va {qdisc}", f"filter add dev va {hook} pref 1 u32 match u32 0 0 {action}")


def test_an_action_has_its_part_of_the_hooks_drops(veth):
    redirect("egress")
    with between_readings("va") as seen:
        offer("va", 30)
    assert count(seen, "egress_action_drops", instance="pref 1 u32 action 4 mirred") == 30
    assert drops(seen) == {"clsact ffff: ingress": 30}


def test_a_deleted_action_is_short_only_if_its_hook_has_dropped_more(veth):
    redirect("ingress", "ingress")
    with Stream("va", "--sources", "qdisc") as stream:
        offer("vb", 30)
        stream.until_delta("ingress_action_drops", 30)
        tc("qdisc del dev va ingress")
        seen = stream.until(lambda seen: not seen.find("drops", value=30))
    assert count(seen, "ingress_action_drops") == 30
    ip("link del ifb7")
    redirect("ingress", "ingress")
    with between_readings("va") as seen:
        offer("vb", 30)
        tc("filter del dev va ingress")
    assert (count(seen, "drops"), count(seen, "ingress_action_drops")) == (30, ">=0")


def test_lost_changes_of_qdiscs_are_an_overflow_and_make_lower_bounds(veth):
    with between_readings("va") as seen:
        tc(*(f"qdisc replace dev va root handle {1 + n % 2}: {FULL}" for n in range(12000)))
        offer("va", 3)
    assert "overflow" in seen.event_types()
    assert drops(seen)["pfifo 2: root"] == ">=3"


def test_failed_redirects_that_race_with_readings_add_up(veth):
    redirect("egress")
    with Stream("va", "--sources", "qdisc", interval="1ms") as stream:
        offer("va", 50000)
        assert stream.until_delta("drops", 50000).delta("egress_action_drops") == 50000


@pytest.mark.parametrize("hook, sender, way", [("ingress", "vb", "rx"), ("egress", "va", "tx")])
def test_an_unwatched_ifb_has_its_drops_under_the_link_that_it_shapes(veth, hook, sender, way):
    with between_readings("va") as seen:
        redirect(hook)
        tc(f"qdisc add dev ifb7 root handle 1: {FULL}")
        ip("link set ifb7 up")
        offer(sender, 30)
    assert count(seen, "other_link_drops", instance="ifb7", dir=way) == 30
    with between_readings("va") as seen:
        offer(sender, 20)
        tc(f"qdisc replace dev ifb7 root handle 2: {FULL}")
        offer(sender, 2)
    assert count(seen, "other_link_drops") == 22
    assert count(seen, f"{hook}_action_drops") == 0
    assert not report("va", "ifb7", "-l").find("other_link_drops")


def properties_after(device, cause):
    with between_readings(device) as seen:
        cause()
    return seen["devices"][0].get("properties", {})


def test_a_veth_that_drops_tells_its_peers_mtu(veth):
    ip("link set vb mtu 600")
    assert properties_after("va", lambda: offer("va", 1)) == {}
    assert properties_after("va", lambda: offer("va", 1, size=1000)) == {"peer mtu": "600"}


def test_a_vxlan_that_drops_tells_its_underlay(veth):
    ip("link add vx up type vxlan id 1 dstport 4789", "addr add 192.0.2.1/24 dev va")
    assert properties_after("vx", lambda: offer("vx", 1)) == {"underlay": "none"}
    entry = "bridge fdb add 02:00:00:00:00:09 dev vx dst 192.0.2.9"
    subprocess.run(entry.split(), check=True)
    underlay = str(socket.if_nametoindex("va"))
    assert properties_after("vx", lambda: offer("vx", 1)) == {"underlay": underlay}


def test_the_wire_rate_of_a_frame_is_the_same_wherever_it_is_counted(veth):
    ip(
        "link add br0 up type bridge mcast_snooping 0",
        "link set va master br0",
        "link add mv0 up link br0 type macvlan",
    )
    tc("qdisc add dev va ingress", "filter add dev va ingress u32 match u32 0 0")
    with between_readings("--wire") as seen:
        offer("vb", 50)
        wait_for(lambda: report("mv0", "-l").stat("rx_packets", source="link")["value"] >= 50)
    places = [(name, "link", "rx_") for name in ("va", "br0", "mv0")] + [("va", "qdisc", "")]
    for device, source, prefix in places:
        size = seen.stat(f"{prefix}bytes", device=device, source=source)
        packets = seen.stat(f"{prefix}packets", device=device, source=source)
        assert size["wire_rate"] / packets["rate"] / 8 == pytest.approx(124, rel=0.01), device


@pytest.mark.parametrize("flags, total", [(0, 10), (TAP_VNET_HEADER, 20)])
def test_the_total_leaves_out_the_tap_of_a_vpn_but_not_of_a_guest(veth, tap, flags, total):
    with open("/dev/net/tun", "r+b", buffering=0) as file:
        fcntl.ioctl(file, TUNSETIFF, struct.pack("16sH22x", b"tap0", TAP_WITHOUT_HEADER | flags))
        ip("link set tap0 up")
        with between_readings("va", "tap0", "--tree") as seen:
            offer("vb", 10)
            for _ in range(10):
                file.write(bytes(10 if flags else 0) + frame())
    assert {node["name"]: node for node in seen["tree"]}["total"]["rx_packets"] == total

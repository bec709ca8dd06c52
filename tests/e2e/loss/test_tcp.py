"""From the sender alone: loss beyond this host, whose it is, and delay before any loss."""

import itertools
import re
import socket
import struct
import time
from pathlib import Path

import pytest

import router
from program import CHECKED, PATIENCE, RELEASE, Stream, report, run, wait_for
from router import address, drain, shell
from tcp_path import SMALL_QUEUE, RoutedPath, fill, transfer

SO_MEMINFO = 55


@pytest.fixture
def path(namespace):
    with RoutedPath() as made:
        yield made


def summary_of(action, *arguments, binary=RELEASE):
    return router.summary_of(action, *arguments, binary=binary)


def drop(hook, rule):
    return (f"nft 'add table inet t; add chain inet t c {{ type filter hook {hook} priority 0; }};"
            f" add rule inet t c {rule} counter drop'")


def warning(seen, reason):
    return next((found for found in seen["warnings"] if found["reason"] == reason), None)


def kernel_count(name):
    with open("/proc/thread-self/net/netstat") as file:
        names, values = file.readline().split(), file.readline().split()
    return int(values[names.index(name)])


@pytest.mark.parametrize("version, binary", [(4, RELEASE), (6, CHECKED)], ids=["4", "6"])
def test_a_routers_drops_are_placed_on_the_path(path, version, binary):
    path.on_router(f"tc qdisc add dev onward root {SMALL_QUEUE}")
    earlier, ends = path.connect(version), path.connect(version)
    transfer(*earlier, 300_000)
    before = path.router_drops()
    seen, _ = summary_of(lambda: transfer(*ends, 1_000_000), "--log", "run.nicstat", binary=binary)
    verdict, dropped = seen["verdict"], path.router_drops() - before
    assert (verdict["state"], verdict["harmful"]) == ("path", 0)
    assert before and verdict["elsewhere"] == pytest.approx(dropped, rel=0.1)
    [first] = seen["tcp"]["connections"]
    assert (first["src"], first["sport"]) == ends[0].getsockname()[:2]
    assert (first["dst"], first["dport"]) == ends[0].getpeername()[:2]
    assert first["retransmitted"] == seen["tcp"]["retransmitted"]
    assert first["process"].startswith("python") and first["limited_by"] == "network"
    assert 0 < first["min_rtt"] < first["rtt"] < 1
    assert first["dst"] in warning(seen, "path_loss")["advice"]

    replay = "--replay", "run.nicstat", "--summary"
    assert report(*replay, binary=binary)["tcp"] == seen["tcp"]
    failed = run(*replay, "--fail-on-loss", "0", status=3, binary=binary)
    assert "nothing lost here; TCP sent" in failed.stdout and "on the path" in failed.stderr
    assert f":{first['dport']} (python" in failed.stdout
    metrics = run(*replay, "-o", "prometheus", binary=binary).stdout
    assert f"nicstat_tcp_retransmitted_segments_total {first['retransmitted']}\n" in metrics
    assert first["dst"] not in metrics


def test_drops_of_other_traffic_explain_nothing_and_a_shared_peer_is_named(path):
    path.on_router(f"tc qdisc add dev onward root {SMALL_QUEUE}")
    shell(drop("output", "udp dport 9"))
    pairs = path.connect(), path.connect()

    def traffic():
        with socket.socket(type=socket.SOCK_DGRAM) as refused:
            for _ in range(200):
                with pytest.raises(PermissionError):
                    refused.sendto(b"", (address(4, 2, 2), 9))
        for ends in pairs:
            transfer(*ends, 500_000)

    seen, _ = summary_of(traffic)
    assert (seen["verdict"]["state"], seen["verdict"]["unclear"]) == ("path", 200)
    assert seen["tcp"]["shared_peer"] == address(4, 2, 2)


@pytest.mark.parametrize("queue", [SMALL_QUEUE, "tbf rate 100mbit burst 32k limit 40k"])
def test_the_same_queue_here_is_not_counted_again(path, queue):
    shell(f"tc qdisc add dev out root {queue}")
    ends = path.connect()
    seen, _ = summary_of(lambda: transfer(*ends, 1_000_000))
    assert (seen["verdict"]["state"], seen["verdict"]["elsewhere"]) == ("loss", 0)


def test_one_dropped_bundle_explains_many_segments(path):
    """Through a tunnel TCP is not told of the drop, and sends the whole bundle again."""
    tunnel = "ip link add vx0 up type vxlan id 1 dstport 4789 remote {}; ip addr add {}/24 dev vx0"
    with path.inside(path.far):
        shell(tunnel.format(address(4, 1, 1), address(4, 7, 2)))
    shell(tunnel.format(address(4, 2, 2), address(4, 7, 1)))
    shell("tc qdisc add dev out root tbf rate 100mbit burst 70k limit 100k")
    ends = path.connect(to=address(4, 7, 2))
    seen, _ = summary_of(lambda: transfer(*ends, 4_000_000))
    assert seen["tcp"]["retransmitted"] >= seen["verdict"]["harmful"] + 10
    assert seen["verdict"]["elsewhere"] == 0


def test_a_path_with_no_loss_is_clean(path):
    def traffic():
        for version in 4, 6:
            transfer(*path.connect(version), 100_000_000)

    seen, _ = summary_of(traffic)
    assert seen["tcp"]["sent"] > 100_000 and seen["verdict"]["state"] == "clean"


@pytest.mark.parametrize("needless, elsewhere, notes", [(0, 400, []), (100, 300, []),
                                                        (300, 0, ["tcp_reordered"]), (395, 0, [])])
def test_saved_counters_give_what_was_not_proven_needless(needless, elsewhere, notes):
    counts = {"TcpOutSegs": 9000, "TcpRetransSegs": 450, "TcpExtTCPSynRetrans": 50,
              "TcpExtTCPDSACKRecvSegs": needless}
    for name, scale in ("before", 0), ("after", 1):
        lines = (f"{counter} {5 + scale * count} 0.0\n" for counter, count in counts.items())
        Path(name).write_text("#kernel\n" + "".join(lines))
    verdict = report("--replay", "before", "after", "--summary", binary=RELEASE)["verdict"]
    assert verdict["elsewhere"] == elsewhere
    assert [note["kind"] for note in verdict["notes"]] == notes


def test_needless_tail_loss_probes_are_no_path_loss(path):
    pairs = [path.connect(room=20000) for _ in range(30)]

    def traffic():
        for near, _ in pairs:
            fill(near)
        wait_for(lambda: kernel_count("TCPDSACKRecvSegs") >= 15)

    seen, _ = summary_of(traffic)
    assert seen.delta("TcpExtTCPLossProbes") >= 15 and seen["verdict"]["state"] == "clean"


def test_retried_syns_are_no_path_loss(path):
    with path.inside(path.far):
        listener = path.enter_context(socket.create_server((address(4, 2, 2), 0), backlog=0))

    def traffic():
        for _ in range(30):
            client = path.enter_context(socket.socket())
            client.setblocking(False)
            client.connect_ex(listener.getsockname())
        wait_for(lambda: kernel_count("TCPSynRetrans") >= 20)

    seen, _ = summary_of(traffic)
    assert seen["tcp"]["retransmitted"] >= 20 and seen["verdict"]["state"] == "clean"


@pytest.mark.parametrize("targets", [(), ("out",)])
def test_what_loopback_loses_is_not_elsewhere(path, targets):
    shell("ip link set lo mtu 1500 gso_max_segs 1")
    shell(drop("input", "meta length gt 1400 numgen inc mod 20 0"))
    ends = path.connect(to="127.0.0.1")
    seen, _ = summary_of(lambda: transfer(*ends, 1_000_000), *targets)
    assert seen["tcp"]["retransmitted"] > 20 and seen["verdict"]["elsewhere"] == 0


def test_a_receiver_sees_disorder(path):
    path.on_router(f"tc qdisc add dev back root {SMALL_QUEUE}")
    near, far = path.connect()
    seen, _ = summary_of(lambda: transfer(far, near, 500_000))
    assert seen["tcp"]["out_of_order"] >= 10
    assert warning(seen, "tcp_reordering")["dir"] == "rx"


def test_slow_readers_are_named_at_either_end(path):
    sending, receiving = path.connect(room=20000), path.connect()
    with Stream() as stream:
        fill(sending[0])
        fill(receiving[1])
        stream.until(lambda now: warning(now, "peer_zero_window"))
        stream.until(lambda now: warning(now, "zero_window"))
        # The owner is looked up after the connection is first listed.
        seen = stream.until(lambda now: "python" in warning(now, "zero_window")["detail"])
    far, near = warning(seen, "peer_zero_window"), warning(seen, "zero_window")
    assert far["cause"] == "zero_window" and "%s:%d" % sending[0].getpeername() in far["detail"]
    assert "%s:%d to" % receiving[0].getsockname() in near["detail"] and "python" in near["detail"]
    limits = {row["sport"]: row["limited_by"] for row in seen["tcp"]["connections"]}
    assert limits[sending[0].getsockname()[1]] == "receive_window"
    assert seen["verdict"]["state"] == "clean"


def test_an_mtu_black_hole_is_named_and_is_no_all_clear(path):
    path.on_router(drop("forward", "meta length gt 1400"))
    with Stream() as stream:
        fill(path.connect()[0])
        seen = stream.until(lambda now: warning(now, "mtu_black_hole"))
    found = warning(seen, "mtu_black_hole")
    assert found["cause"] == "tcp_timeouts" and "ping -M do -s 1472 10.2.0.2" in found["advice"]
    assert [gap["kind"] for gap in seen["verdict"]["gaps"]] == ["tcp_stalled"]


def round_trip(path):
    with path.inside(path.far):
        echo = path.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    echo.bind((address(4, 2, 2), 0))
    echo.settimeout(PATIENCE)
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        began = time.monotonic()
        probe.sendto(b"ping", echo.getsockname())
        echo.recv(10)
    return time.monotonic() - began


def test_a_standing_queue_is_given_as_the_delay_that_a_packet_meets(path):
    shell("tc qdisc add dev out root tbf rate 10mbit burst 32k limit 4m")
    pairs = [path.connect(room=2_000_000) for _ in range(16)]
    with Stream() as stream:
        for near, _ in pairs:
            fill(near)
        stream.until(lambda now: warning(now, "queue_delay"))
        while not stream.lines.empty():
            stream.next()
        seen = stream.next()
        waited = round_trip(path)
    assert not stream.events("layout")
    shown = seen.stat("delay_ms", instance=seen.find("rate_limit")[0]["instance"])["value"] / 1000
    assert shown == pytest.approx(waited, rel=0.25)
    assert warning(seen, "queue_delay")["delay"] >= shown and seen["verdict"]["state"] == "clean"


def test_the_screen_places_the_loss_and_lists_the_connection(path, launch):
    path.on_router(f"tc qdisc add dev onward root {SMALL_QUEUE}")
    ends = path.connect()
    screen = launch("out", size=(80, 24))
    transfer(*ends, 500_000)
    screen.shows("path: nothing lost here; TCP sent")
    screen.press("5")
    screen.shows("lost beyond this host", "%s:%d" % ends[0].getpeername(), "mtr -T")
    screen.matches(r"RX +path.*\n(.*\n)+.*TX .*wire.*path")
    screen.quit()


def test_a_nearly_full_udp_buffer_is_named_before_it_drops(path):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver, Stream() as stream:
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 100_000)
        receiver.bind(("127.0.0.1", 0))
        used = 0
        while used < 170_000:
            receiver.sendto(bytes(100), receiver.getsockname())
            used = struct.unpack("I", receiver.getsockopt(socket.SOL_SOCKET, SO_MEMINFO, 4))[0]
        stream.until(lambda now: now.stat("udp_fill_percent")["value"] == used // 2000)
        drain(receiver)
        seen = stream.until(lambda now: now.stat("udp_fill_percent")["value"] == 0)
        name = "%s:%d python" % receiver.getsockname()
    assert seen.stat("udp_fill_percent")["peak"] == used // 2000
    assert name in warning(seen, "buffer_nearly_full")["detail"] and not seen["losses"]


def test_counters_lists_the_device_then_the_namespace_then_the_host(path, launch):
    screen = launch("out", "--sort", "delta", size=(100, 70))
    transfer(*path.connect(), 100_000)
    screen.press("2")
    screen.shows("tx_packets", "TcpOutSegs", "processed")
    sources = re.findall(r"^. (link|snmp|softnet) ", screen.text(), re.MULTILINE)
    assert [name for name, _ in itertools.groupby(sources)] == ["link", "snmp", "softnet"]
    screen.quit()


def test_a_small_send_buffer_is_named_as_the_limit(path):
    path.on_router("tc qdisc add dev onward root tbf rate 10mbit burst 2000 limit 1m")
    near, far = path.connect()
    near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 30000)
    seen, _ = summary_of(lambda: transfer(near, far, 800_000))
    assert [row["limited_by"] for row in seen["tcp"]["connections"]] == ["send_buffer"]
    assert seen["verdict"]["state"] == "clean"

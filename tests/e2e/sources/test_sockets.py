"""The sockets and sysctl sources, against real sockets."""

import contextlib
import os
import socket
import struct
import sys
from pathlib import Path

import pytest

import network
from metrics import Metrics
from program import Stream, report, run, wait_for

PROCESS = f"{Path('/proc/self/comm').read_text().strip()}[{os.getpid()}]"
LISTED_AT_MOST = 64
SOL_PACKET, PACKET_RX_RING, PACKET_STATISTICS = 263, 5, 6


@pytest.fixture
def keep(namespace):
    """Closes what it is given when the test ends."""
    switch = Path("/proc/sys/net/ipv6/conf/lo/disable_ipv6")
    if switch.exists() and os.access(switch, os.W_OK):
        switch.write_text("0")
    network.ip("link set lo up")
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


def watch():
    return Stream("--sources", "sockets,snmp", "lo", interval="20ms")


def small_receiver(port, host="127.0.0.1"):
    receiver = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    receiver.bind((host, port))
    receiver.setblocking(False)
    return receiver


def overflow(receiver, count):
    """Returns how many of the packets were lost."""
    with socket.socket(receiver.family, socket.SOCK_DGRAM) as sender:
        for _ in range(count):
            sender.sendto(bytes(1000), receiver.getsockname())
    with contextlib.suppress(BlockingIOError):
        while receiver.recv(1):
            count -= 1
    assert count > 0
    return count


def name_of(port):
    return f"127.0.0.1:{port} {PROCESS}"


def assert_no_events(stream):
    assert [event for seen in stream.seen for event in seen["events"]] == []


@pytest.mark.parametrize("host, shown", [("127.0.0.1", "127.0.0.1"), ("::1", "[::1]")])
def test_a_full_buffer_is_named_and_counted_from_zero(keep, host, shown):
    keep(small_receiver(9001, host))
    receiver = keep(small_receiver(9000, host))
    with watch() as stream:
        source = stream.seen[0].source("sockets")
        assert source["state"] == "ok" and not source["message"]
        assert not stream.seen[0].find("udp_drops")
        last = stream.until_delta("udp_drops", overflow(receiver, 200))
    drops = last.stat("udp_drops")
    assert drops["instance"] == f"{shown}:9000 {PROCESS}"
    assert not drops.get("trouble")
    granted = receiver.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
    assert last.stat("udp_rcvbuf", instance=drops["instance"])["value"] == granted
    assert_no_events(stream)


def test_drops_from_before_the_start_are_not_counted(keep):
    receiver = keep(small_receiver(9000))
    before = overflow(receiver, 200)
    with watch() as stream:
        assert stream.seen[0].delta("udp_drops") == 0
        lost = overflow(receiver, 50)
        assert stream.until_delta("udp_drops", lost).stat("udp_drops")["value"] == before + lost


def test_a_listen_overflow(keep):
    listener = keep(socket.create_server(("127.0.0.1", 9000), backlog=2))
    with watch() as stream:
        for _ in range(10):
            client = keep(socket.socket())
            client.setblocking(False)
            client.connect_ex(listener.getsockname())
        # Retries add to both.
        last = stream.until(lambda r: 7 <= r.delta("TcpExtListenDrops") == r.delta("listen_drops"))
    assert last.stat("listen_drops")["instance"] == name_of(9000)
    assert last.stat("listen_backlog")["value"] == 2
    seen = Metrics(run("--sources", "sockets", "lo", "--list", "-o", "prometheus").stdout)
    assert seen.one("sockets_listen_backlog") == 2 and seen.one("sockets_listen_drops_total") >= 7


def test_the_released_metrics_are_totals_that_outlast_their_sockets(keep):
    def is_exported():
        seen = Metrics.of_file("a.prom")
        totals.append(seen.one("sockets_udp_drops_total", direction="rx") or 0)
        return totals[-1] == lost and seen

    totals = []
    lost = overflow(keep(small_receiver(9000)), 20)
    listener = keep(socket.create_server(("127.0.0.1", 9000), backlog=2))
    with Stream("--sources", "sockets", "lo", "-w", "a.prom", interval="10ms") as stream:
        # More than can have stats, and more than a list of items holds.
        for first in 10000, 11000:
            with contextlib.ExitStack() as batch:
                for port in range(first, first + 100):
                    lost += overflow(batch.enter_context(small_receiver(port)), 6)
                wait_for(is_exported)
        for _ in range(5):
            client = keep(socket.socket())
            client.setblocking(False)
            client.connect_ex(listener.getsockname())
        stream.next()
        seen = wait_for(is_exported)
    assert totals == sorted(totals) and seen.one("sockets_udp_rcvbuf_bytes") == 8192
    assert Metrics.of_file("a.prom").one("sockets_listen_drops_total", direction="rx") >= 2
    assert "127.0.0.1" not in Path("a.prom").read_text()


def test_a_new_socket_on_the_same_port_is_another(keep):
    with watch() as stream:
        with small_receiver(9000) as first:
            first_lost = overflow(first, 50)
            stream.until_delta("udp_drops", first_lost)
        second = keep(small_receiver(9000))
        name = f"{name_of(9000)} inode {os.fstat(second.fileno()).st_ino}"
        stream.until_delta("udp_drops", overflow(second, 200), instance=name)
        last = stream.until(lambda r: r.stat("sockets_with_drops")["value"] == 1)
    assert last.delta("udp_drops", instance=name_of(9000)) == first_lost
    assert last.stat("udp_rcvbuf", instance=name_of(9000))["value"] == 8192
    assert_no_events(stream)


def test_a_full_list_makes_room_for_a_socket_that_drops_now(keep):
    receivers = {name_of(port): keep(small_receiver(port)) for port in range(9000, 9070)}
    for receiver in receivers.values():
        overflow(receiver, 20)
    with watch() as stream:
        listed = {stat["instance"] for stat in stream.seen[0].find("udp_drops")}
        assert len(listed) == LISTED_AT_MOST
        assert stream.seen[0].source("sockets")["message"].endswith("not listed: 6")
        name = min(receivers.keys() - listed)
        stream.until_delta("udp_drops", overflow(receivers[name], 100), instance=name)
        stream.until(lambda r: len(r.find("udp_rcvbuf")) == LISTED_AT_MOST)
    assert_no_events(stream)


def test_the_queue_tells_a_full_listener_from_one_that_got_resets(keep):
    keep(socket.create_server(("127.0.0.1", 9001), backlog=2))
    full = keep(socket.create_server(("127.0.0.1", 9000), backlog=2))
    raw = keep(socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP))
    reset = struct.pack("!HHIIBBH", 5000, 9001, 1, 0, 5 << 4, 4, 0)
    words = struct.unpack("!8H", reset) + (0x7F00, 1, 0x7F00, 1, socket.IPPROTO_TCP, 20)
    with watch() as stream:
        for _ in range(50):
            raw.sendto(reset + struct.pack("!HH", -sum(words) % 0xFFFF, 0), ("127.0.0.1", 0))
        for _ in range(10):
            client = keep(socket.socket())
            client.setblocking(False)
            client.connect_ex(full.getsockname())
        last = stream.until(lambda r: r.find("listen_queue", instance=name_of(9000)))
    queues = {stat["instance"]: stat["peak"] for stat in last.find("listen_queue")}
    assert queues.pop(name_of(9000)) == 3
    # Older kernels do not count the resets, and so do not list the other.
    assert queues in ({name_of(9001): 0}, {})


def capture(interface):
    receiver = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    receiver.bind((interface, network.UNKNOWN_ETHERTYPE))
    receiver.setblocking(False)
    return receiver


def dropped_by(receiver):
    return struct.unpack("2I", receiver.getsockopt(SOL_PACKET, PACKET_STATISTICS, 8))[1]


def test_captures_are_named_and_their_total_outlasts_them(keep):
    network.add_veth()
    with watch() as stream:
        assert stream.seen[0].stat("packet_drops")["value"] == 0
        total = 0
        for sender, link in (("va", "vb"), ("vb", "va")):
            with capture(link) as receiver:
                network.send(sender, 100)
                lost = dropped_by(receiver)
                assert lost > 0
                total += lost
                stream.until_delta("capture_drops", lost, instance=f"{link} {PROCESS}")
            last = stream.until(lambda r: r.stat("sockets_with_drops")["value"] == 0)
            assert last.delta("packet_drops") == total
    assert last.stat("packet_drops")["trouble"] == "drop"
    assert_no_events(stream)


def test_a_ring_hides_its_drops_and_is_counted(keep):
    network.add_veth()
    receiver = keep(capture("vb"))
    with watch() as stream:
        assert stream.seen[0].stat("packet_rings")["value"] == 0
        page = os.sysconf("SC_PAGESIZE")
        receiver.setsockopt(SOL_PACKET, PACKET_RX_RING, struct.pack("4I", page, 1, page, 1))
        network.send("va", 100)
        assert dropped_by(receiver) == 99
        last = stream.until(lambda r: r.stat("packet_rings")["value"] == 1)
    assert last.delta("packet_drops") == 0


# It lives until the source's thread has woken a few times.
SHORT_LIVED = """
import os, socket, time
from pathlib import Path
receiver = socket.socket(type=socket.SOCK_DGRAM)
receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
receiver.bind(("127.0.0.1", 9000))
for _ in range(50):
    receiver.sendto(bytes(1000), receiver.getsockname())
open("pid", "w").write(str(os.getpid()))
[task] = [task for task in Path(f"/proc/{os.getppid()}/task").iterdir()
          if (task / "comm").read_text().strip().endswith("sockets")]
def sleeps():
    return int((task / "status").read_text().split("voluntary_ctxt_switches:")[1].split()[0])
enough = sleeps() + 5
while sleeps() < enough:
    time.sleep(0.005)
"""


def test_a_socket_of_a_command_is_named_after_it_has_exited(keep):
    command = (sys.executable, "-Sc", SHORT_LIVED)
    last = report("--sources", "sockets,snmp", "-i", "1h", "lo", "--", *command)
    drops = last.stat("udp_drops")
    assert drops["delta"] == last.delta("UdpRcvbufErrors") > 0
    assert drops["instance"].startswith("127.0.0.1:9000 ")
    assert drops["instance"].endswith(f"[{Path('pid').read_text()}]")
    assert last.stat("udp_rcvbuf")["value"] == 8192


def test_sysctl_shows_the_settings_that_the_namespace_has(namespace):
    names = "rmem_max rmem_default wmem_max netdev_max_backlog netdev_budget somaxconn".split()
    files = [Path("/proc/sys/net/core", name) for name in names]
    expected = {f"net.core.{file.name}": int(file.read_text()) for file in files if file.exists()}
    stats = report("--sources", "sysctl", "lo", "--", "true")["stats"]
    assert {s["name"]: s["value"] for s in stats if s["source"] == "sysctl"} == expected

"""The sockets and sysctl sources, against real sockets."""

import contextlib
import os
import socket
from pathlib import Path

import pytest

import network
from program import Stream, report

PROCESS = f"{Path('/proc/self/comm').read_text().strip()}[{os.getpid()}]"
LISTED_AT_MOST = 64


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


def test_a_new_socket_on_the_same_port_is_another(keep):
    with watch() as stream:
        with small_receiver(9000) as first:
            first_lost = overflow(first, 50)
            stream.until_delta("udp_drops", first_lost)
        second = keep(small_receiver(9000))
        name = f"{name_of(9000)} inode {os.fstat(second.fileno()).st_ino}"
        stream.until_delta("udp_drops", overflow(second, 200), instance=name)
        last = stream.until(lambda r: not r.find("udp_rcvbuf", instance=name_of(9000)))
    assert last.delta("udp_drops", instance=name_of(9000)) == first_lost
    assert last.stat("sockets_with_drops")["value"] == 1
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


def test_sysctl_shows_the_settings_that_the_namespace_has(namespace):
    names = "rmem_max rmem_default wmem_max netdev_max_backlog netdev_budget somaxconn".split()
    files = [Path("/proc/sys/net/core", name) for name in names]
    expected = {f"net.core.{file.name}": int(file.read_text()) for file in files if file.exists()}
    stats = report("--sources", "sysctl", "lo", "--", "true")["stats"]
    assert {s["name"]: s["value"] for s in stats if s["source"] == "sysctl"} == expected

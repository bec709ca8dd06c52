"""The dpdk source against the real dpdk-testpmd."""

import contextlib
import signal
import socket

import pytest

import network
from program import Stream, report, run

PORT = "dpdk:app/0"


def watch(*targets):
    return Stream(*(targets or ["dpdk:app"]), interval="20ms")


def send(stream, packets, total):
    """Few enough for the port's rings, however late testpmd is scheduled."""
    network.send("vb", packets, size=100, flows=32)
    return stream.until(
        lambda seen: seen.delta("ipackets", device=PORT) == total
        and seen.delta("ibytes", device=PORT) == total * 100
    )


def test_counts_equal_the_frames_in_both_directions_and_by_queue(start):
    start(mode="io").command("start")
    with watch("--sources=dpdk,link", "dpdk:app", "vb") as stream:
        for total in range(400, 2001, 400):
            send(stream, 400, total)
            stream.until_delta("opackets", total)
        stream.until_delta("rx_packets", 2000, device="vb", source="link")
        seen = stream.next()
    assert seen.delta("rx_bytes", device="vb", source="link") == 200_000
    for way, side in ("i", "rx"), ("o", "tx"):
        for unit, total in ("packets", 2000), ("bytes", 200_000):
            assert seen.delta(way + unit) == seen.delta(f"{side}_good_{unit}") == total
            queues = [seen.delta(f"{side}_q{n}_{unit}", queue=n) for n in range(2)]
            assert sum(queues) == total and all(queues)
    assert not seen.find("rx_q2_packets") and not seen.source("dpdk", PORT)["message"]
    assert not any(stat.get("lower_bound") for stat in seen["stats"])


@pytest.mark.parametrize("ending", ["quit", "kill"])
def test_a_restart_keeps_the_device_and_its_counts(start, ending):
    first = start()
    first.command("start")
    with watch() as stream:
        send(stream, 100, 100)
        getattr(first, ending)()
        stream.until(lambda seen: "has ended" in (seen.source("dpdk", PORT)["message"] or ""))
        second = start()
        second.command("start")
        assert send(stream, 60, 160).stat("ipackets")["value"] == 60
    [event] = stream.events("reset")
    assert f"restarted as PID {second.process.pid}" in event["message"]
    assert not stream.events("removed")


def test_clearing_the_stats_keeps_what_was_counted(start):
    pmd = start()
    pmd.command("start")
    with watch() as stream:
        send(stream, 100, 100)
        # While it polls, the driver may write a queue's old count back over the zero.
        pmd.command("stop\nclear port stats all\nstart")
        stream.until_event("reset")
        assert send(stream, 60, 160).stat("ipackets")["value"] == 60


def test_discovery_finds_those_that_start_later(start):
    start(prefix="early", ports=["net_null0", "net_null1"])
    with watch("dpdk:") as stream:
        start().command("start")
        seen = send(stream, 100, 100)
    assert [s["device"] for s in seen["sources"]] == ["dpdk:early/0", "dpdk:early/1", PORT]
    assert "running: app, early" in run("--list", "dpdk:nobody", status=1).stderr


def test_two_applications_may_share_a_prefix(start):
    for _ in range(2):
        start(ports=["net_null0"], options=["--no-shconf"])
    assert [s["device"] for s in report("--list", "dpdk:app")["sources"]] == [PORT, "dpdk:app:1/0"]


def test_a_closed_port_is_removed(start):
    pmd = start(ports=["net_null0", "net_null1"])
    with watch() as stream:
        pmd.command("port stop 0")
        stream.until_event("carrier")
        pmd.command("port close 0")
        stream.until_event("removed")
        assert [source["device"] for source in stream.next()["sources"]] == ["dpdk:app/1"]


def test_the_null_drivers_bytes_are_absent(start):
    start(ports=["net_null0"]).command("start")
    with watch() as stream:
        seen = stream.until(lambda seen: seen.delta("ipackets"))
    if not seen.stat("ibytes").get("value"):  # later versions count them
        assert seen.stat("ibytes").get("value") is None
    assert seen.delta("rx_q0_packets") + seen.delta("rx_q1_packets") == seen.delta("ipackets")


def test_a_full_stopped_or_dead_application_is_explained(start):
    pmd = start()
    with contextlib.ExitStack() as clients:
        for _ in range(10):
            client = clients.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            client.connect(pmd.socket)
            assert client.recv(1024)
        assert "all 10" in run("--list", "dpdk:app", status=1).stderr
    pmd.process.send_signal(signal.SIGSTOP)
    assert "does not answer" in run("--list", "dpdk:app", status=1).stderr
    pmd.kill()
    assert "stale socket" in run("--list", "dpdk:app", status=1).stderr

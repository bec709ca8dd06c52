"""Among many veths, `ethtool -S` is asked only of those that may have counted."""

import signal

import pytest

from network import add_veth, count_by_queue, ip, send
from program import Stream

WATCH = "--all", "--sources", "ethtool"


@pytest.fixture(autouse=True)
def many_veths(namespace):
    ip(*(f"link add a{pair} type veth peer name b{pair}" for pair in range(20)))
    add_veth()


def after_some_reports(stream):
    return [stream.next() for _ in range(4)][-1]


def test_first_counts_of_an_idle_veth_come_without_a_mark():
    count_by_queue()
    with Stream(*WATCH, interval="20ms") as stream:
        peer = stream.seen[0].stat("peer_ifindex", device="va")["value"]
        assert after_some_reports(stream).stat("peer_ifindex", device="va")["value"] == peer > 0
        for total in (5, 10):
            send("vb", 5)
            stream.until_delta("rx_queue_0_xdp_packets", total, device="va")


def test_an_idle_veth_is_asked_at_a_mark_and_always_once_it_has_counted(kernel):
    def value(seen):
        return seen.stat("xdp_packets", device="va")["value"]

    kernel.counters("va", {"peer_ifindex": 7, "xdp_packets": 0})
    with Stream(*WATCH, interval="20ms", env=kernel.env) as stream:
        after_some_reports(stream)
        # No real veth counts this without a packet.
        kernel.counters("va", {"peer_ifindex": 7, "xdp_packets": 3})
        assert value(after_some_reports(stream)) == 0
        stream.signal(signal.SIGUSR1)
        stream.until(lambda seen: value(seen) == 3)
        kernel.counters("va", {"peer_ifindex": 7, "xdp_packets": 4})
        stream.until(lambda seen: value(seen) == 4)

"""Losses that need a host-wide setting, a bond or a VLAN."""

import signal

import pytest

import network
from nics import send_command

STACK = "left right bond vlan"


def losses(report):
    return {(x["device"] or x["scope"], x["cause"]): x["packets"] for x in report["losses"]}


@pytest.fixture(params=[["bond"], ["left", "right"]], ids=["bond", "members"])
def refusing(guest, request):
    guest.run(*(f"tc qdisc replace dev {name} root pfifo limit 0" for name in request.param))
    yield request.param
    guest.run(*(f"tc qdisc del dev {name} root" for name in request.param))


def test_what_a_vlan_sends_is_lost_once_in_a_qdisc_below_it(guest, refusing):
    with guest.watch(STACK) as report:
        guest.run(*[f"{send_command('vlan', {60: 1})} || true"] * 6)
    assert report.delta("tx_dropped", device="vlan", source="link") == 6
    # A bond takes turns on each CPU by itself, so its members need not get equal shares.
    assert losses(report).keys() == {(name, "qdisc") for name in refusing}
    assert sum(losses(report).values()) == 6


def test_what_a_member_receives_and_nothing_handles_is_lost_once(guest):
    with guest.watch(STACK) as report:
        guest.nics["right"].receive({100: 13})
    assert losses(report) == {("bond", "rx_dropped"): 13}


@pytest.fixture
def short_backlog(guest):
    limit, steering = "/proc/sys/net/core/netdev_max_backlog", "/sys/class/net/virtio/queues/rx-0"
    usual = guest.run(f"cat {limit}").strip()
    guest.run(f"echo 1 >{limit}", f"echo 1 >{steering}/rps_cpus")
    yield
    guest.run(f"echo {usual} >{limit}", f"echo 0 >{steering}/rps_cpus")


def test_a_full_backlog_is_the_hosts_and_not_the_nics(guest, short_backlog):
    nic = guest.nics["virtio"]
    before = int(guest.run(nic.counter("rx_dropped")))
    with guest.watch("virtio") as report, network.packet_socket(nic.tap_names[0]) as sender:
        # They wait in the tap while QEMU is stopped, and then arrive all at once.
        guest.qemu.send_signal(signal.SIGSTOP)
        try:
            for _ in range(80):  # so few that one frame is over the 1% that makes a gap
                sender.send(network.frame(100))
        finally:
            guest.qemu.send_signal(signal.SIGCONT)
        guest.wait_until(nic.counter("rx_dropped"), before + 80)
    found = losses(report)
    # Nothing handles the few that the backlog took. A slow guest may leave those in a gap.
    in_gaps = sum(gap["packets"] or 0 for gap in report["verdict"]["gaps"])
    assert sum(found.values()) + in_gaps == 80
    assert found["host", "backlog"] == report.delta("dropped", source="softnet", cpu=None) > 0
    assert "netdev_max_backlog=4" in report["losses"][0]["advice"]

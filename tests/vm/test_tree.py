"""The device tree, whose sums must count each packet once."""

import pytest

import stack
from nics import octets, packets


def only(report, **fields):
    [node] = [n for n in report["tree"] if all(n.get(k) == v for k, v in fields.items())]
    return node


def traffic_of(node):
    return tuple(node.get(name) for name in stack.FIGURES)


def test_members_and_vlans_hang_from_their_bond(guest):
    report = guest.report("left right bond vlan --tree -n 1 -i 100ms")
    devices = [node for node in report["tree"] if node["type"] == "device"]
    assert {node["device"]: (node.get("parent"), node.get("relation")) for node in devices} == {
        "bond": (None, None),
        "left": ("bond", "member"),
        "right": ("bond", "member"),
        "vlan": ("bond", "upper"),
    }


@pytest.mark.parametrize("targets", ["left right bond vlan", "bond vlan", "left right vlan", ""])
def test_the_total_counts_each_packet_once(guest, targets):
    with guest.watch(f"{targets} --tree -f name:rx_packets") as report:
        stack.exchange(guest)
    expected = stack.expected_traffic()
    assert traffic_of(only(report, type="total")) == expected["bond"]
    for device in targets.split() or expected:
        assert traffic_of(only(report, type="device", device=device)) == expected[device], device


@pytest.mark.parametrize("name", ["virtio", "vmxnet3"])
def test_queues_have_the_frames_sent_through_them(guest, name):
    with guest.watch(f"{name} --tree") as report:
        traffic = guest.nics[name].load_queues()
    found = {
        (way, node["queue"]): (node[f"{way}_packets"], node[f"{way}_bytes"])
        for node in report["tree"]
        if node["type"] == "queue"
        for way in ("rx", "tx")
    }
    assert found == {queue: (packets(frames), octets(frames)) for queue, frames in traffic.items()}
    total = only(report, type="total")
    assert total["rx_packets"] + total["tx_packets"] == sum(map(packets, traffic.values()))

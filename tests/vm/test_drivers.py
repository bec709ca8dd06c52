"""The link and ethtool sources on real drivers."""

import re

import pytest

from ethtool import driver_counters, driver_name
from nics import FCS, octets, packets

RECEIVED = {60: 101, 200: 53, 1514: 29}
SENT = {60: 7, 700: 61, 1514: 43}
GAP = 20

every_nic = pytest.mark.parametrize("name", ["e1000", "e1000e", "vmxnet3", "virtio"])


def exchange(nic):
    nic.receive(RECEIVED)
    nic.transmit(SENT)


@every_nic
def test_link_counters_are_the_frames_sent(guest, name):
    exchange(guest.nics[name])
    with guest.watch(f"{name} --sources link") as report:
        exchange(guest.nics[name])
    assert {stat["name"]: stat["delta"] for stat in report["stats"] if stat["delta"]} == {
        "rx_packets": packets(RECEIVED),
        # This driver passes on the NIC's own count, FCS and all.
        "rx_bytes": octets(RECEIVED, FCS if name == "e1000e" else 0),
        "tx_packets": packets(SENT),
        "tx_bytes": octets(SENT),
        # No protocol wants these frames.
        "rx_dropped": packets(RECEIVED),
    }


@every_nic
def test_every_driver_counter_agrees_with_ethtool(guest, name):
    with guest.watch(f"{name} --sources ethtool") as report:
        before = driver_counters(guest, name)
        exchange(guest.nics[name])
        after = driver_counters(guest, name)
    assert before != after
    assert [(driver_name(stat), stat["value"]) for stat in report["stats"]] == after
    # vmxnet3 heads each queue's rows with one that holds the queue's number.
    assert [stat.get("delta") for stat in report["stats"]] == [
        None if row.endswith("Queue#") else end - start
        for (row, start), (_, end) in zip(before, after)
    ]


@pytest.mark.parametrize(
    "name, rx_packets, rx_bytes, rx_extra, tx_packets, tx_bytes, tx_extra",
    [
        ("e1000", "rx_packets", "rx_bytes", FCS, "tx_packets", "tx_bytes", FCS),
        ("e1000e", "rx_packets", "rx_bytes", FCS, "tx_packets", "tx_bytes", 0),
        ("vmxnet3", "bcast pkts rx", "bcast bytes rx", 0, "bcast pkts tx", "bcast bytes tx", 0),
    ],
    ids=["e1000", "e1000e", "vmxnet3"],
)
def test_driver_counters_are_the_frames_sent(
    guest, name, rx_packets, rx_bytes, rx_extra, tx_packets, tx_bytes, tx_extra
):
    with guest.watch(f"{name} --sources ethtool") as report:
        exchange(guest.nics[name])
    assert report.delta(rx_packets, dir="rx", unit="packets") == packets(RECEIVED)
    assert report.delta(rx_bytes, dir="rx", unit="bytes") == octets(RECEIVED, rx_extra)
    assert report.delta(tx_packets, dir="tx", unit="packets") == packets(SENT)
    assert report.delta(tx_bytes, dir="tx", unit="bytes") == octets(SENT, tx_extra)


@every_nic
def test_clean_traffic_is_no_trouble_to_the_driver(guest, name):
    with guest.watch(f"{name} --sources ethtool") as report:
        exchange(guest.nics[name])
    trouble = [stat for stat in report["stats"] if stat.get("trouble")]
    assert trouble and [stat for stat in trouble if stat["delta"]] == []


@every_nic
def test_the_device_is_described_as_ethtool_does(guest, name):
    [device] = guest.report(f"{name} --list -f rx_packets")["devices"]
    # The present sizes come after the maximums, and so win.
    rings = dict(re.findall(r"^(RX|TX):\s+(\d+)$", guest.run(f"ethtool -g {name}"), re.MULTILINE))
    speed = int(guest.run(f"cat /sys/class/net/{name}/speed"))
    assert f"driver: {device['driver']}\n" in guest.run(f"ethtool -i {name}")
    assert (device["rx_ring"], device["tx_ring"]) == (int(rings["RX"]), int(rings["TX"]))
    assert device.get("speed") == (speed * 10**6 if speed > 0 else None)


@every_nic
def test_no_source_fails_or_stalls(guest, name):
    sources = guest.report(f"{name} --list -f rx_packets")["sources"]
    assert sources and [s for s in sources if s["state"] not in ("ok", "unsupported")] == []


@pytest.mark.parametrize("name", ["e1000", "e1000e", "vmxnet3"])
def test_totals_outlast_taking_the_link_down(guest, name):
    with guest.stream(f"{name} --sources link") as fresh_report:
        exchange(guest.nics[name])
        guest.run(f"ip link set {name} down")
        assert fresh_report()["devices"][0]["state"] != "up"
        guest.run(f"ip link set {name} up")
        guest.wait_for_link(name)
        fresh_report()
        # Fewer than before: a counter that falls and regains its level is taken for a bad read.
        guest.nics[name].receive({60: 19})
        stat = fresh_report().stat("rx_packets")
    assert stat["delta"] == packets(RECEIVED) + 19
    # vmxnet3 starts again from zero, and what it had counted since the last reading is unknown.
    assert (stat["value"] == 19) == stat.get("lower_bound", False) == (name == "vmxnet3")


@pytest.mark.parametrize("name", ["e1000", "e1000e", "vmxnet3"])
def test_a_wire_rate_is_right_unless_called_an_estimate(guest, name):
    guest.run(f"ethtool -K {name} tso off gso off gro off lro off")
    guest.wait_for_link(name)
    with guest.watch(f"{name} --wire --sources link,ethtool -f bytes") as report:
        exchange(guest.nics[name])
    on_the_wire = {"rx": octets(RECEIVED, FCS + GAP), "tx": octets(SENT, FCS + GAP)}
    certain = {
        (s["source"], s["name"], s["dir"]): s["wire_rate"] / s["rate"] * s["delta"]
        for s in report["stats"]
        # QEMU's vmxnet3 counts long frames as LRO too, and those rows are only part of the traffic.
        if s.get("wire_rate") and not s.get("wire_estimate") and "LRO" not in s["name"]
    }
    if name == "e1000e":
        # The real chip counts the FCS of what it sends, and QEMU's does not.
        certain = {row: bits for row, bits in certain.items() if row[2] == "rx"}
    assert certain
    assert certain == pytest.approx({row: 8 * on_the_wire[row[2]] for row in certain}, rel=1e-3)


@every_nic
def test_a_driver_known_to_count_at_once_shows_a_lone_step_as_a_burst(guest, name):
    with guest.watch(f"{name} --sources link --sample 5ms --burst 1") as report:
        guest.nics[name].receive({60: 1})
    assert [(burst["dir"], burst["packets"]) for burst in report["bursts"]] == [("rx", 1)]
    assert not any(stat.get("ambiguous") for stat in report["stats"])

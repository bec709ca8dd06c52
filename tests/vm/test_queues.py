"""Figures by queue, from the driver's names and from qstats."""

import pytest

from nics import octets, packets


def by_queue(report, source, names):
    found = [s for s in report["stats"] if s["source"] == source and s.get("queue") is not None]
    return sorted((s["dir"], s["queue"], s["unit"], s["delta"]) for s in found if names(s["name"]))


def expected(traffic):
    return sorted(
        (*queue, unit, measure(frames))
        for queue, frames in traffic.items()
        for unit, measure in (("packets", packets), ("bytes", octets))
    )


def is_traffic(name):
    return name.endswith(("_packets", "_bytes")) and "xdp" not in name and "hw" not in name


def traffic_of(report):
    return by_queue(report, "ethtool", is_traffic) + by_queue(report, "qstats", is_traffic)


def test_vmxnet3s_rows_belong_to_the_queue_that_heads_them(guest):
    with guest.watch("vmxnet3 --sources ethtool") as report:
        traffic = guest.nics["vmxnet3"].load_queues()
    assert by_queue(report, "ethtool", lambda name: name.startswith("bcast")) == expected(traffic)


def test_each_virtio_queue_is_counted_by_one_source(guest):
    with guest.watch("virtio --sources ethtool,qstats") as report:
        traffic = guest.nics["virtio"].load_queues()
    has, lacks = ("qstats", "ethtool") if guest.is_at_least(6, 10) else ("ethtool", "qstats")
    assert by_queue(report, has, is_traffic) == expected(traffic)
    assert by_queue(report, lacks, is_traffic) == []


def test_qstats_count_the_whole_device_or_say_why_not(guest):
    with guest.watch("virtio --sources qstats") as report:
        traffic = guest.nics["virtio"].load_queues()
    source = report.source("qstats", "virtio")
    if not guest.is_at_least(6, 9):
        assert (source["state"], report["stats"]) == ("unsupported", [])
        assert "kernel" in source["message"] or "Linux" in source["message"]
        return
    assert source["state"] == "ok"
    for direction in ("rx", "tx"):
        queues = [frames for (way, _), frames in traffic.items() if way == direction]
        assert report.delta(f"{direction}_packets", queue=None) == sum(map(packets, queues))
        assert report.delta(f"{direction}_bytes", queue=None) == sum(map(octets, queues))


@pytest.mark.parametrize("name", ["e1000e", "bond"])
def test_a_driver_without_qstats_shows_no_zeros(guest, name):
    report = guest.report(f"{name} --list --sources qstats")
    assert (report.source("qstats", name)["state"], report["stats"]) == ("unsupported", [])


def test_a_queue_that_is_taken_away_and_comes_back_invents_nothing(guest):
    nic = guest.nics["virtio"]
    nic.load_queues()
    with guest.stream("virtio --sources ethtool,qstats -f queue:3") as fresh_report:
        nic.receive({60: 17}, queue=3)
        assert ("rx", 3, "packets", 17) in traffic_of(fresh_report())
        guest.run("ethtool -L virtio combined 2")
        try:
            fresh_report()
        finally:
            guest.run("ethtool -L virtio combined 4")
        fresh_report()
        nic.receive({60: 5}, queue=3)
        assert traffic_of(fresh_report()) == expected({("rx", 3): {60: 22}, ("tx", 3): {}})

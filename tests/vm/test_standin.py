"""The std, phy and pagepool sources on the devices of module/standin.c."""

import pytest

from ethtool import parse_counters, standard_counters
from nics import FCS, octets, packets, send_command

# With the FCS, these lie on both sides of bucket bounds.
OUT = {60: 3, 61: 5, 123: 7, 124: 11, 252: 13, 1019: 17, 1514: 19, 1515: 23}
BACK = {60: 29, 100: 31, 200: 37, 507: 41, 508: 43, 1020: 47, 9014: 53}
BUCKETS = [(0, 64), (65, 127), (128, 255), (256, 511), (512, 1023), (1024, 1518), (1519, 10239)]
TICKS = "/sys/module/standin/parameters/ticks"
# The module's pools hold pairs of pages.
POOL_PAGE = 8192


def move_every_counter(guest):
    guest.run(
        send_command("full", OUT),
        send_command("sparse", BACK),
        f"echo $(($(cat {TICKS}) + 3)) >{TICKS}",
    )


def histogram(report, device, direction):
    return [
        (tuple(stat["bucket"]), stat["delta"])
        for stat in report["stats"]
        if stat.get("bucket") and (stat["device"], stat["dir"]) == (device, direction)
    ]


def sizes_of(frames):
    return [
        ((low, high), sum(count for size, count in frames.items() if low <= size + FCS <= high))
        for low, high in BUCKETS
    ]


@pytest.mark.parametrize("device, count", [("full", 57), ("sparse", 15)])
def test_the_standard_counters_are_those_that_ethtool_shows(guest, device, count):
    with guest.watch(f"{device} --sources std") as report:
        before = standard_counters(guest, device)
        move_every_counter(guest)
        after = standard_counters(guest, device)
    assert len(after) == count and all(after[key] > before[key] for key in after)
    # ethtool 6.1 cannot show link_down_events.
    stats = [stat for stat in report["stats"] if stat["name"] != "link_down_events"]
    found = {(s["name"], s.get("instance")): (s["value"], s["delta"]) for s in stats}
    assert found == {key: (after[key], after[key] - before[key]) for key in after}
    assert len(stats) == count


def test_frames_and_their_sizes_are_those_sent(guest):
    with guest.watch("full sparse --sources std") as report:
        move_every_counter(guest)
    assert histogram(report, "full", "tx") == histogram(report, "sparse", "rx") == sizes_of(OUT)
    assert histogram(report, "full", "rx") == sizes_of(BACK)
    assert histogram(report, "sparse", "tx") == []
    for way, word, frames in (("tx", "Transmitted", OUT), ("rx", "Received", BACK)):
        full = {"device": "full", "dir": way}
        assert report.delta(f"eth-mac-Frames{word}OK", unit="packets", **full) == packets(frames)
        assert report.delta(f"eth-mac-Octets{word}OK", unit="bytes", **full) == octets(frames, FCS)


def test_link_losses_are_counted_where_the_kernel_can(guest):
    with guest.watch("full sparse --sources std") as report:
        guest.run(*["ip link set full carrier off", "ip link set full carrier on"] * 3)
    found = {stat["device"]: stat["delta"] for stat in report.find("link_down_events")}
    assert found == ({"full": 3} if guest.is_at_least(6, 2) else {})
    assert report.source("std", "full")["state"] == "ok"


def test_the_phys_counters_are_those_that_ethtool_shows(guest):
    with guest.watch("full --sources phy") as report:
        move_every_counter(guest)
    shown = parse_counters(guest.run("ethtool --phy-statistics full"))
    assert [(stat["name"], stat["value"]) for stat in report["stats"]] == shown
    assert [stat["delta"] for stat in report["stats"]] == [3 * 90, 3 * 91, 3 * 92]


@pytest.mark.parametrize("source", ["std", "phy"])
def test_real_drivers_without_such_counters_show_no_zeros(guest, source):
    report = guest.report(f"e1000 e1000e vmxnet3 virtio bond vlan --list --sources {source}")
    assert report["stats"] == []
    assert [entry["state"] for entry in report["sources"]] == ["unsupported"] * 6


def test_page_pools_are_listed_where_the_kernel_can(guest):
    report = guest.report("full sparse --list --sources pagepool")
    source = report.source("pagepool", "full")
    if not guest.is_at_least(6, 8):
        assert (source["state"], report["stats"]) == ("unsupported", [])
        return
    for name, scale in (("inflight", 1), ("inflight_mem", POOL_PAGE)):
        stats = report.find(name, device="full", kind="gauge")
        assert [stat["value"] for stat in stats] == [14 * scale, 5 * scale, 9 * scale]
    # Debian builds its kernels without the counters.
    assert len(report["stats"]) == 6 and "CONFIG_PAGE_POOL_STATS" in source["message"]

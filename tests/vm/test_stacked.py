"""The link and ethtool sources on a bond and a VLAN."""

from stack import FIGURES, exchange, expected_traffic


def test_each_layer_counts_the_frames_that_passed_it(guest):
    with guest.watch("left right bond vlan --sources link") as report:
        exchange(guest)
    for device, expected in expected_traffic().items():
        assert tuple(report.delta(name, device=device) for name in FIGURES) == expected, device


def test_having_no_driver_counters_is_no_failure(guest):
    report = guest.report("bond vlan --list --sources ethtool")
    assert report["stats"] == []
    assert [report.source("ethtool", name)["state"] for name in ("bond", "vlan")] == [
        "unsupported",
        "unsupported",
    ]

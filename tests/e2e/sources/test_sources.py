"""Sources that are odd, missing, failing or slow, and links that come and go."""

import csv
import errno
from pathlib import Path

import pytest

from network import ip, send, send_command
from program import Stream, report, run

pytestmark = pytest.mark.usefixtures("veth")

RTM_GETLINK, RTM_GETSTATS = 18, 94


def add_pairs(count):
    ip(*(f"link add p{n} type veth peer name q{n}" for n in range(count)))


def state_is(state):
    return lambda seen: seen.source("ethtool", "va")["state"] == state


def test_repeated_names_keep_their_values_under_the_right_queue(kernel):
    rows = []
    for queue in (0, 1):
        rows += [("Tx Queue#", queue), ("  pkts tx", 10 + queue), ("  pkts tx", 20 + queue)]
    kernel.counters("va", rows)
    stats = report("va", "-l", "-f", "pkts source:ethtool", env=kernel.env)["stats"]
    assert [(stat["name"], stat["queue"], stat["value"]) for stat in stats] == [
        ("pkts tx", 0, 10),
        ("pkts tx#2", 0, 20),
        ("pkts tx", 1, 11),
        ("pkts tx#2", 1, 21),
    ]


def test_devices_are_separate_and_an_unsupported_one_is_explained(kernel):
    for device in ("lo", "va"):
        kernel.counters(device, {"pps_allowance_exceeded": 5})
    kernel.set("vb.errno", errno.EOPNOTSUPP)
    with Stream(env=kernel.env) as stream:
        kernel.counters("lo", {"pps_allowance_exceeded": 8})
        last = stream.until_delta("pps_allowance_exceeded", 3, device="lo")
    assert last.delta("pps_allowance_exceeded", device="va") == 0
    assert last.source("ethtool", "vb")["state"] == "unsupported"
    assert "vb ethtool unsupported: the driver has no" in run("-l", env=kernel.env).stdout
    text = run("-n", "1", "-i", "10ms", env=kernel.env).stdout
    assert text.count("unsupported") == 1 and "unsupported on 3 devices" in text


@pytest.mark.parametrize("count", [1, 3, 20_000])
def test_the_number_of_counters_may_change_between_two_calls(kernel, count):
    kernel.counters("va", {"other": 1_000_000, "kept": 10})
    with Stream("va", "-f", "name:kept", env=kernel.env) as stream:
        extra = {f"rx{n}_packets": 10**9 for n in range(count - 1)}
        kernel.counters("va", {**extra, "kept": 15}, suffix="next")
        stream.until_delta("kept", 5)
    assert {seen.delta("kept") for seen in stream.seen} == {0, 5}


def test_a_driver_reset_is_an_event_and_no_spike(kernel):
    kernel.counters("va", {"frames": 900_000})
    with Stream("va", "-f", "name:frames", "--log", "a.csv", env=kernel.env) as stream:
        for value in (901_000, 40, 1040):
            kernel.counters("va", {"frames": value})
            frames = stream.until(lambda seen: seen.find("frames", value=value)).stat("frames")
    assert (frames["delta"], frames["lower_bound"]) == (2000, True)
    assert frames["peak"] <= 1000 / 0.025
    [event] = stream.events("reset")
    assert "frames jumped from 901000 to 40" in event["message"]
    assert list(csv.DictReader(Path("a.csv").read_text().splitlines()))[-1]["lower_bound"] == "true"


def test_a_failing_source_says_why_and_is_retried(kernel):
    kernel.counters("va", {"frames": 10})
    with Stream("va", env=kernel.env) as stream:
        kernel.set("va.errno", errno.EIO)
        failed = stream.until(state_is("failed"))
        assert "Input/output error" in failed.source("ethtool", "va")["message"]
        assert (failed.stat("frames")["value"], failed.stat("frames")["rate"]) == (None, None)
        kernel.counters("va", {"frames": 17})
        kernel.clear("va.errno")
        assert stream.until(state_is("ok")).delta("frames") == 7


def test_a_blocked_source_holds_up_nothing_and_keeps_its_own_time(kernel):
    kernel.counters("va", {"frames": 0})
    with Stream("va", env=kernel.env) as stream:
        kernel.set("va.block")
        stalled = stream.until(state_is("stale"))
        assert stalled.stat("frames")["rate"] is None
        send("vb", 6)
        stream.until_delta("rx_packets", 6)
        stream.until(lambda seen: seen["elapsed"] > stalled["elapsed"] + 1)
        kernel.counters("va", {"frames": 1000})
        kernel.clear("va.block")
        stream.until_delta("frames", 1000)
        stream.next()
        assert (stream.next().stat("frames")["peak"] or 0) <= 1000
        # It must also be possible to leave while a source is stuck.
        kernel.set("va.block")
        stream.until(state_is("stale"))


def test_without_netlink_500_interfaces_come_from_proc(kernel):
    add_pairs(250)
    ip("link set p249 up", "link set q249 up", "link show p249", "link show q249")
    kernel.set("no-netlink")
    command = ["env", "-u", "LD_PRELOAD", *send_command("q249", 21)]
    seen = report("-f", "name:rx_packets,rx_crc_errors", "--", *command, env=kernel.env)
    assert len(seen.find("rx_packets")) == 503
    assert seen.delta("rx_packets", device="p249") == 21
    assert seen.find("rx_crc_errors") == []
    assert "/proc/net/dev" in seen.source("link", "p249")["message"]
    assert len(report("-l", "-f", "name:rx_packets").find("rx_packets")) == 503


def test_a_kernel_without_ethtool_netlink_loses_nothing(kernel):
    kernel.set("no-generic")
    seen = report("va", "-l", env=kernel.env)
    assert seen.source("ethtool", "va")["state"] == "ok"
    assert {source["state"] for source in seen["sources"]} == {"ok", "unsupported"}
    assert "no `netdev` netlink family" in seen.source("qstats", "va")["message"]


def test_sampling_never_dumps_the_links_again(kernel):
    kernel.set("requests")
    run("-i", "100us", "-n", "100", "--sources", "link", env=kernel.env)
    requests = [int(line) for line in (kernel.directory / "requests").read_text().split()]
    assert requests.count(RTM_GETLINK) == 1
    assert set(requests) == {RTM_GETLINK, RTM_GETSTATS}


def overflow_notifications(stream):
    stream.freeze()
    ip(*(f"link set vb mtu {1000 + n}" for n in range(500)), "link add late type bridge")
    stream.thaw()
    return stream.until(lambda seen: seen.find("rx_packets", device="late"))


def test_lost_link_notifications_are_made_up_for(kernel):
    kernel.set("tiny-buffer")
    with Stream("--sources", "link", env=kernel.env) as stream:
        assert overflow_notifications(stream)["devices"][1]["mtu"] == 1499
    assert stream.events("overflow")


def test_an_interrupted_dump_deletes_no_device(kernel):
    kernel.set("tiny-buffer")
    with Stream("--sources", "link", env=kernel.env) as stream:
        kernel.set("interrupt-dumps", stream.seen[0].stat("rx_packets", device="va")["ifindex"])
        overflow_notifications(stream)
        send("vb", 2)
        stream.until_delta("rx_packets", 2, device="va")
    assert stream.events("removed") == []


def test_phy_counters_are_apart_from_the_drivers_and_a_failed_read_is_absent(kernel):
    kernel.counters("va", {"phy_receive_errors": 900})
    kernel.counters("va", {"phy_receive_errors": 10}, suffix="phy")
    with Stream("va", "-f", "source:phy", env=kernel.env) as stream:
        kernel.counters("va", {"phy_receive_errors": 2**64 - 1}, suffix="phy")
        stream.until(lambda seen: seen.stat("phy_receive_errors")["value"] is None)
        more = {f"extra{n}": 0 for n in range(2000)}
        kernel.counters("va", {**more, "phy_receive_errors": 13}, suffix="phy")
        assert stream.until_delta("phy_receive_errors", 3).find("extra1999")
    assert stream.seen[0].stat("phy_receive_errors")["trouble"] == "error"
    assert stream.events("reset") == []


def test_a_phy_whose_counters_a_read_may_clear_is_left_alone(kernel):
    kernel.counters("va", {"phy_symbol_error_count": 4, "phy_open_detect": 0}, suffix="phy")
    kernel.counters("vb", {"phy_idle_errors": 4}, suffix="phy")
    seen = report("-l", "--sources", "phy", env=kernel.env)
    assert "may clear" in seen.source("phy", "va")["message"]
    assert [path.name for path in kernel.directory.glob("*.phy-read")] == ["vb.phy-read"]


def test_the_one_phy_register_that_runs_on_wraps_at_16_bits(kernel):
    kernel.counters("va", {"phy_symbol_errors": 65_530}, suffix="phy")
    with Stream("va", "--sources", "phy", env=kernel.env) as stream:
        kernel.counters("va", {"phy_symbol_errors": 4}, suffix="phy")
        assert not stream.until_delta("phy_symbol_errors", 10)["stats"][0].get("lower_bound")

"""Exact counts and true rates, on real interfaces."""

import os
import shutil
import signal
import subprocess
import tempfile
import time

import pytest

import network
from network import SteadyTraffic, ethtool, ip, send, send_command
from program import CHECKED, PATIENCE, RELEASE, Report, Stream, parse_json, report, reports, run


def assert_possible(stream, most_packets):
    """No device ever counted more than was sent, nor faster than all of it in one interval."""
    for stat in (stat for seen in stream.seen for stat in seen["stats"]):
        if stat["device"] and stat["unit"] == "packets":
            assert (stat["delta"] or 0) <= most_packets, stat
            assert max(stat["rate"] or 0, stat["peak"] or 0) <= most_packets / 0.025, stat


def test_a_command_is_charged_exactly_what_it_sent(veth, binary):
    send("vb", 77)
    summary = report("va", "vb", "--", *send_command("vb", 12345), binary=binary)
    received = summary.stat("rx_packets", device="va")
    assert (received["delta"], received["value"]) == (12345, 12345 + 77)
    assert "lower_bound" not in received
    assert received["rate"] == pytest.approx(12345 / summary["elapsed"], rel=1e-6)
    assert received["peak"] >= received["rate"]
    assert summary.delta("rx_bytes", device="va") == 12345 * 60
    assert summary.delta("tx_packets", device="vb") == 12345
    assert summary.delta("tx_packets", device="va") == 0


def test_it_needs_no_privileges(veth):
    is_real_root = "4294967295" in open("/proc/self/uid_map").read()
    demote = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"]
    demote += ["--reuid=65534", "--regid=65534", "--clear-groups"] if is_real_root else []
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        copy = shutil.copy(RELEASE, public)
        wrapper = f"{public}/demoted"
        with open(wrapper, "w") as script:
            script.write(f'#!/bin/sh\nexec {" ".join(demote)} {copy} "$@"\n')
        os.chmod(wrapper, 0o755)
        with Stream("va", binary=wrapper) as stream:
            assert "CapEff:\t0000000000000000" in open(f"/proc/{stream.process.pid}/status").read()
            send("vb", 50)
            last = stream.until_delta("rx_packets", 50)
    working = {source["source"] for source in last["sources"] if source["state"] == "ok"}
    assert working >= {"link", "ethtool", "softnet", "snmp"}
    assert {source["state"] for source in last["sources"]} <= {"ok", "unsupported"}
    assert last["devices"][0]["driver"] == "veth"


def test_sigusr1_restarts_counts_and_peaks(veth):
    with Stream("va") as stream:
        send("vb", 5000)
        before = stream.until_delta("rx_packets", 5000)
        stream.signal(signal.SIGUSR1)
        assert stream.until(lambda seen: seen["baseline"] == "reset").delta("rx_packets") == 0
        send("vb", 3)
        after = stream.until_delta("rx_packets", 3).stat("rx_packets")
    assert after["value"] == 5003
    assert 0 < after["peak"] <= 3 / 0.025 < before.stat("rx_packets")["peak"]
    assert len(stream.events("mark")) == 1


def test_the_first_report_covers_a_real_interval(veth):
    with SteadyTraffic("vb", 1000):
        first = report("va", "-i", "50ms", "-n", "1")
    packets = first.stat("rx_packets")
    assert first["elapsed"] >= 0.05
    assert packets["delta"] > 0
    assert packets["rate"] is None or packets["rate"] == pytest.approx(
        packets["delta"] / first["elapsed"], rel=0.5
    )


def test_being_stopped_makes_no_peak_and_no_catching_up(veth):
    stop = 1.3
    with Stream("va", "--sources", "link", interval="200ms") as stream:
        stream.freeze()
        send("vb", 2600)
        time.sleep(stop)  # The stop is the input here; nothing is being waited for.
        stream.thaw()
        after = stream.until_delta("rx_packets", 2600)
        stream.next()
        last = stream.next()
    assert last["sampling"]["missed"] >= 5
    # Dividing by the interval asked for would give 13,000.
    rate = after.stat("rx_packets")["rate"]
    assert 2600 / last["elapsed"] < rate <= last.stat("rx_packets")["peak"] <= 2600 / stop
    times = [seen["elapsed"] for seen in stream.seen]
    assert min(later - earlier for earlier, later in zip(times, times[1:])) > 0.095


def test_a_recreated_interface_counts_from_zero(veth, binary):
    with Stream("va", binary=binary) as stream:
        send("vb", 1000)
        old = stream.until_delta("rx_packets", 1000).stat("rx_packets")
        ip("link del va")
        assert stream.until_event("removed").find("rx_packets") == []
        network.add_veth()
        send("vb", 40)
        new = stream.until_delta("rx_packets", 40).stat("rx_packets")
    assert new["ifindex"] != old["ifindex"]
    assert len(stream.events("added")) == 1
    assert_possible(stream, 1000)


def test_an_interface_recreated_between_two_readings_is_not_taken_for_the_old_one(veth):
    index = report("va", "--list")["devices"][0]["ifindex"]
    with Stream("va") as stream:
        send("vb", 30)
        stream.until_delta("rx_packets", 30)
        stream.freeze()
        ip("link del va", f"link add va index {index} type veth peer name vb")
        ip("link set va up", "link set vb up", "link show va", "link show vb")
        send("vb", 100)
        stream.thaw()
        last = stream.until(lambda now: now.find("rx_packets", value=100))
    assert last.delta("rx_packets") == 100
    assert len(stream.events("removed")) == 1


def test_a_renamed_interface_keeps_its_counts(veth, binary):
    with Stream("va", binary=binary) as stream:
        send("vb", 100)
        ip("link set va down", "link set va name wan0", "link set wan0 up")
        ip("link show wan0", "link show vb")
        send("vb", 11)
        last = stream.until_delta("rx_packets", 111, device="wan0")
    assert last.source("ethtool", "wan0")["state"] == "ok"
    assert [event["message"] for event in stream.events("renamed")] == ["renamed from va"]
    assert_possible(stream, 111)


def test_channels_8_to_2_to_8(namespace, binary):
    def by_queue(seen):
        found = (s for s in seen["stats"] if s["name"].endswith("xdp_packets"))
        return {stat["queue"]: stat["delta"] for stat in found if stat["delta"]}

    def total_is(count):
        return lambda seen: sum(by_queue(seen).values()) == count

    def set_channels(count):
        for end in ("vb", "va") if count < 8 else ("va", "vb"):
            ethtool(f"-L {end} rx {count} tx {count}")
        stream.until(lambda seen: seen["devices"][0]["rx_queues"] == count)

    network.add_veth(queues=8)
    network.count_by_queue()
    with Stream("va", binary=binary) as stream:
        send("vb", 800, flows=200)
        first = by_queue(stream.until(total_is(800)))
        assert len(first) == 8
        set_channels(2)
        send("vb", 200, flows=200)
        narrow = stream.until(total_is(1000))
        assert narrow.stat("rx_queue_7_xdp_packets")["value"] is None
        assert by_queue(narrow)[7] == first[7]
        set_channels(8)
        send("vb", 800, flows=200)
        assert by_queue(stream.until(total_is(1800)))[7] > first[7]
    assert len(stream.events("layout")) == 2
    assert_possible(stream, 1800)


def test_a_summary_keeps_what_a_removed_interface_counted(namespace):
    make = "ip link add t0 type veth peer name t1; ip link set t0 up; ip link set t1 up"
    script = f"{make}; ip link show >&2; {' '.join(send_command('t1', 25))}; read _; ip link del t0"
    process = subprocess.Popen(
        [CHECKED, "t*", "-o", "json", "-i", "20ms", "--", "sh", "-c", f"echo go >&2; {script}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert process.stderr.readline() == "go\n"
    # A second monitor shows when readings have been taken since the frames were sent.
    with Stream(interval="20ms") as witness:
        witness.until(lambda seen: seen.find("rx_packets", device="t0", value=25))
        taken = witness.seen[-1]["sampling"]["taken"]
        witness.until(lambda seen: seen["sampling"]["taken"] > taken + 20)
    summary = Report(parse_json(process.communicate("\n", timeout=PATIENCE)[0]))
    packets = summary.stat("rx_packets", device="t0")
    assert (packets["delta"], packets["value"], packets.get("lower_bound")) == (25, None, None)


def test_carrier_and_speed_changes_are_followed(veth, tap):
    ethtool("-s tap0 speed 1000 duplex full")
    with Stream("va", "tap0") as stream:
        ip("link set vb down")
        assert stream.until_event("carrier")["devices"][0]["state"] == "no carrier"
        ethtool("-s tap0 speed 400000 duplex full")
        stream.until(lambda seen: seen["devices"][1]["speed"] == 400 * 10**9)
    assert stream.seen[0]["devices"][1]["speed"] == 10**9


def test_unknown_protocols_are_counted_with_their_possible_causes(veth):
    summary = report("va", "-f", "trouble:drop delta>0 dev:va", "--", *send_command("vb", 100))
    assert [(stat["name"], stat["delta"]) for stat in summary["stats"]] == [("rx_dropped", 100)]
    assert "unknown protocol" in report("va", "--list").stat("rx_dropped")["meaning"]


def test_a_bridge_and_its_member_are_never_added_up(veth):
    ip("link add br0 type bridge mcast_snooping 0", "link set va master br0", "link set br0 up")
    summary = report("br0", "va", "-f", "name:rx_packets", "--", *send_command("vb", 10))
    assert sorted(stat["device"] for stat in summary["stats"]) == ["br0", "va"]
    assert summary.delta("rx_packets", device="va") == 10


def test_snmp_and_softnet_belong_to_no_device(namespace):
    ip("link set lo up")
    ping = "import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', 9))"
    summary = report("lo", "--", send_command("", 0)[0], "-c", ping)
    assert summary.stat("UdpNoPorts", source="snmp", device=None)["delta"] == 1
    assert summary.delta("IcmpMsgInType3") == 1
    total, *shards = summary.find("processed", source="softnet")
    assert total["delta"] == sum(shard["delta"] for shard in shards) >= 2
    assert report("-l", "-f", "processed[cpu=0]").stat("processed")["cpu"] == 0
    assert len({shard["cpu"] for shard in shards}) == os.cpu_count()


def test_the_namespace_is_named_and_sys_is_not_mixed_in(veth):
    listing = report("--list")
    assert listing["netns"] == os.readlink("/proc/thread-self/ns/net")
    assert [device["device"] for device in listing["devices"]] == ["lo", "vb", "va"]


def test_targets_are_names_altnames_and_globs(veth):
    def devices(*targets):
        return [device["device"] for device in report("--list", *targets)["devices"]]

    ip("link property add dev va altname the-uplink")
    assert devices("the-uplink") == ["va"]
    assert devices("v?", "va") == ["vb", "va"]


def test_count_gives_that_many_reports_and_summary_gives_one(veth):
    assert [seen["sampling"]["taken"] for seen in reports("-i", "10ms", "-n", "3")] == [1, 2, 3]
    assert report("-i", "10ms", "-n", "3", "--summary")["elapsed"] >= 0.03
    assert run("va", "-i", "100us", "-n", "200").stdout.count("since baseline") == 200

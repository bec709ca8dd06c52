"""-o prometheus and --log FILE.prom. tests/fleet has Prometheus's own tools judge them."""

import math
import os
import signal
import subprocess
from pathlib import Path

import pytest

import network
from blocks import Writer
from metrics import Metrics
from network import ip, send
from program import Stream, run, wait_for

LOG = "nic.prom"
SENT = {"name": "link_packets_total", "device": "va", "direction": "tx"}


def exported(*arguments, **options):
    return Metrics(run("-o", "prometheus", *arguments, **options).stdout)


def of_dumps(*dumps, arguments=()):
    """One exposition for each interval."""
    lines = ("".join(f"  {name}: {n}\n" for name, n in dump.items()) for dump in dumps)
    text = "".join(f"NIC statistics:\n{dump}" for dump in lines)
    output = run("-r", "-", "-o", "prometheus", *arguments, input=text).stdout
    return [Metrics(part.rstrip("\n") + "\n") for part in output.split("\n\n")]


def logged(condition):
    return wait_for(lambda: condition(seen := Metrics.of_file(LOG)) and seen)


def test_counters_are_totals_or_growth_since_what_is_named(veth):
    send("va", 5)
    command = ["--", *network.send_command("va", 7)]
    assert exported("va", "--since", "start", *command).one(**SENT) == 7
    seen = exported("va", "--list")
    assert (seen.one(**SENT), seen.types["link_packets_total"]) == (12, "counter")
    assert seen.one("device_info", device="va", driver="veth") == 1
    assert seen.one("device_mtu_bytes") == 1500
    assert seen.one("source_up", device="va", source="link") == 1
    # A nominal speed, a source that it lacks, and a peak before any interval.
    assert seen.find("device_speed_bytes_per_second") == seen.find("source_up", source="phy") == []
    assert seen.find("recent_peak_packets_per_second") == []


def test_queues_directions_and_priorities_are_labels():
    names = ["rx_queue_0_packets", "rx_queue_3_packets", "tx_queue_3_packets", "rx_prio2_bytes"]
    [seen] = of_dumps({"rx_packets": 2**64 - 1, **{name: i for i, name in enumerate(names)}})
    assert seen.find("ethtool_packets_total") == [2**64 - 1]
    assert seen.find("ethtool_queue_packets_total", queue=3) == [1, 2]
    assert seen.find("ethtool_queue_packets_total", direction="rx") == [0, 1]
    assert seen.one("ethtool_priority_bytes_total", direction="rx", priority=2) == 3


def test_size_buckets_are_one_histogram_unless_a_range_is_missing():
    sizes = {"64": 1, "65_to_127": 10, "128_to_255": 100, "256_to_max": 1000}
    counters = {f"{side}_{size}_bytes": n for side in ("rx", "tx") for size, n in sizes.items()}
    del counters["tx_128_to_255_bytes"]
    [seen] = of_dumps(counters, arguments=["-f", "65_to"])
    bounds = 64, 127, 255, "+Inf"
    counts = [seen.one("ethtool_frame_size_bytes_bucket", le=bound) for bound in bounds]
    assert counts == [1, 11, 111, 1111]
    assert seen.one("ethtool_frame_size_bytes_count", direction="rx") == 1111
    assert math.isnan(seen.one("ethtool_frame_size_bytes_sum"))
    assert [name for name in seen.types if "65" in name] == ["ethtool_65_to_127_bytes_total"]


def test_a_fall_of_the_source_is_no_fall_of_the_metric():
    seen = of_dumps(*({"rx_crc_errors": count} for count in (100, 110, 3, 8)))
    assert [part.one("ethtool_crc_errors_total") for part in seen] == [110, 110, 115]
    assert [part.one("lost_packets_total", stage="wire") for part in seen] == [10, 10, 15]
    assert [part.one("source_lower_bounds") for part in seen] == [0, 1, 1]


def test_a_peak_outlasts_a_scrape_and_then_ends():
    counts = [0, 50000] + [50000 + 100 * step for step in range(1, 9)]
    seen = of_dumps(*({"rx_packets": count} for count in counts), arguments=["-i", "10"])
    assert [part.one("recent_peak_packets_per_second") for part in seen] == [5000] * 7 + [10] * 2
    below = [seen[-1].one("sampled_packets_per_second_bucket", le=n) for n in (0, 16, 4096, 16384)]
    assert below == [0, 8, 8, 9]


def test_the_wire_peak_has_the_framing_of_small_packets():
    counts = 0, 1000, 1010
    seen = of_dumps(*({"rx_packets": n, "rx_bytes": 60 * n} for n in counts), arguments=["-i", "1"])
    assert seen[-1].one("recent_peak_bytes_per_second") == 60_000
    assert seen[-1].one("recent_peak_wire_bytes_per_second") == 84_000


def test_a_burst_is_counted_and_shows_in_the_peak(veth):
    with Stream("va", "-s", "5ms", "--burst", "1k", "--sources", "link", "--log", LOG) as stream:
        assert Metrics.of_file(LOG).find("bursts_total") == [0, 0]
        send("va", 500)
        stream.until_delta("tx_packets", 500)
        stream.until(lambda _: any(report["bursts"] for report in stream.seen))
    seen = Metrics.of_file(LOG)
    told = sum(len(report["bursts"]) for report in stream.seen)
    assert seen.one("bursts_total", direction="tx") >= told
    assert seen.one("bursts_total", direction="rx") == 0
    peak = stream.seen[-1].stat("tx_packets")["peak"]
    assert seen.one("recent_peak_packets_per_second", direction="tx") == peak
    assert seen.one("samples_taken_total") >= stream.seen[-1]["sampling"]["taken"] > 1


def test_a_recording_converts_to_the_same_metrics(veth):
    send("va", 5)
    live = run("va", "-o", "prometheus", "-n", "2", "-i", "20ms", "--log", "x.nicstat").stdout
    assert run("--replay", "x.nicstat", "-o", "prometheus").stdout == live


def test_a_library_keeps_its_kinds():
    with Writer("block", "register port", "add port rx.packets 5", "add port level -3"):
        seen = exported("shm:block", "--list")
    assert seen.one("shm_packets_total", direction="rx") == 5
    assert (seen.one("shm_level"), seen.types["shm_level"]) == (-3, "gauge")
    assert seen.types["shm_size_distribution"] == "histogram"
    assert seen.find("shm_fastest") == []


def test_names_stay_text(namespace, kernel):
    name = 'v"\\\x1b'
    subprocess.run(["ip", "link", "add", name, "type", "veth"], check=True)
    kernel.counters(name, {'a"} 1': 1, "rx_drops": 2, "RX Drops": 3, os.fsdecode(b"\xff"): 4})
    seen = exported("--list", "--sources", "ethtool", "-N", "/proc/self/ns/net", env=kernel.env)
    where = {"device": 'v"\\\\x1b', "netns": os.readlink("/proc/self/ns/net")}
    assert seen.one("ethtool_a_1_total", **where) == 1
    assert seen.one("ethtool_drops_total", **where) == 2
    others = [(dict(has)["name"], n) for (key, has), n in seen.items() if "other" in key]
    assert sorted(others) == [("RX Drops", 3), ("\\xff", 4)]


def test_the_log_is_replaced_whole_and_reset_moves_nothing(veth, kernel):
    kernel.counters("va", {"rx_packets": 1})
    lost = {"name": "lost_packets_total", "device": "va", "stage": "qdisc", "intended": "no"}
    subprocess.run("tc qdisc add dev va root pfifo".split(), check=True)
    with Stream("va", "vb", "--log", LOG, env=kernel.env) as stream, open(LOG) as held:
        assert Metrics.of_file(LOG).one(**lost) == 0
        send("va", 7)
        subprocess.run("tc qdisc change dev va root pfifo limit 0".split(), check=True)
        with network.packet_socket("va") as sender, pytest.raises(OSError):
            sender.send(network.frame())
        logged(lambda seen: seen.one(**lost) == 1)
        stream.signal(signal.SIGUSR1)
        stream.until(lambda seen: seen["baseline"] == "reset")
        seen = Metrics.of_file(LOG)
        assert (seen.one(**SENT), seen.one(**lost)) == (7, 1)
        assert seen.one("recent_peak_packets_per_second", device="va", direction="tx") > 0
        assert Metrics(held.read()).one(**SENT) == 0

        kernel.set("va.errno", 5)
        seen = logged(lambda seen: seen.one("source_up", device="va", source="ethtool") == 0)
        assert seen.find("ethtool_packets_total", device="va") == []
        ip("link del va")
        logged(lambda seen: not any(("device", "va") in labels for _, labels in seen))
    assert os.listdir() == [LOG]


def test_a_log_follows_a_link_and_keeps_its_permissions(veth):
    Path("real").write_text("")
    Path("real").chmod(0o640)
    Path(LOG).symlink_to("real")
    for _ in range(2):
        run("va", "-q", "-l", "--log", LOG)
    assert Path(LOG).is_symlink() and Path("real").stat().st_mode & 0o777 == 0o640
    assert Metrics.of_file("real").one(**SENT) == 0
    before = Path("real").read_text()
    limit = ["prlimit", "--fsize=100"]
    assert "File too large" in run("va", "-ql", "--log", LOG, wrapper=limit, status=1).stderr
    assert Path("real").read_text() == before and sorted(os.listdir()) == [LOG, "real"]


def test_what_is_not_ours_is_not_replaced(veth):
    Path(LOG).write_text("apt_upgrades 3\n")
    os.mkfifo("pipe.prom")
    for path, words in [
        (LOG, "something other than our metrics"),
        ("pipe.prom", "no regular file"),
        ("none/nic.prom", "No such file or directory"),
    ]:
        assert words in run("va", "--log", path, status=1).stderr
    assert Path(LOG).read_text() == "apt_upgrades 3\n"
    assert "--tree cannot" in run("--tree", "-o", "prometheus", status=2).stderr

"""Fast samples: bursts, slow refreshes, missed ticks, and what it all costs."""

import os
import re
import signal
import struct
import threading
import time
from pathlib import Path

import pytest

import network
from blocks import overwrite, plain_block
from program import RELEASE, ROOT, Stream, report, run, wait_for

BURST = 770


def bursts(stream, **fields):
    found = [burst for seen in stream.seen for burst in seen["bursts"]]
    return [burst for burst in found if fields.items() <= burst.items()]


def send_unbroken(stream, interface="vb", count=BURST, **options):
    """A sender that was put aside in the middle made two bursts, and so tries again."""
    for _ in range(20):
        stream.seen.clear()
        before = stream.next().delta("rx_packets", device="va", source="link")
        pause = network.send(interface, count, **options)
        stream.until_delta("rx_packets", before + count, device="va", source="link")
        if pause < 0.008:
            return
        stream.until(lambda seen: seen["elapsed"] > stream.seen[0]["elapsed"] + 4 * pause + 1)
    pytest.fail("the machine is too busy to send a burst")


def test_each_burst_on_a_quiet_veth_is_reported_once_with_its_packets(veth):
    with Stream("va", "vb", "-s", "1ms", "--sources", "link") as stream:
        for _ in range(5):
            send_unbroken(stream)
            stream.until(lambda _: sum(burst["packets"] for burst in bursts(stream)) >= 2 * BURST)
            stream.next()
            [received] = bursts(stream, device="va")
            [sent] = bursts(stream, device="vb")
            assert (received["dir"], sent["dir"]) == ("rx", "tx")
            assert received["packets"] == sent["packets"] == BURST
            assert received["bytes"] == 60 * BURST
            # Nothing handles these frames.
            assert (received["drops"], sent["drops"]) == (BURST, 0)
            assert received["peak"] >= 0.99 * BURST / received["duration"]
            assert received["time"] < stream.seen[-1]["time"]
        stat = stream.next().stat("rx_packets", device="va")
        assert stat["peak"] >= received["peak"] and stat["p50"] == 0 and stat["samples"] > 100
        assert "refresh" not in stat and "ambiguous" not in stat


def test_a_summary_has_the_burst_with_which_a_command_ends(veth):
    summary = report("va", "-s", "1ms", "--", *network.send_command("vb", BURST), binary=RELEASE)
    assert summary.delta("rx_packets", source="link") == BURST
    assert 0 < sum(burst["packets"] for burst in summary["bursts"]) <= BURST
    assert summary["sampling"]["period"] == 0.001
    text = run("va", "-s", "1ms", "--", *network.send_command("vb", BURST), binary=RELEASE).stdout
    assert re.search(r"va rx: burst of \d+ packets in [\d.]+ .s, peak [\d.]+ .?pps, \d+ drop", text)
    assert re.search(r"PEAK +P50 +P99 +P99.9\n", text) and "sampled every 1ms" in text


def test_a_writer_that_ends_between_reports_has_not_failed_in_the_next():
    orders = "printf 'register p port\\nadd p rx.packets 7\\n'"
    script = f"{orders} | {ROOT}/build/checked/library_writer block >/dev/null; sleep 0.05"
    summary = report("shm:block", "-i", "60s", "-s", "1ms", "--", "sh", "-c", script)
    assert summary.source("shm", "p")["state"] == "ok"
    assert summary.delta("rx.packets", instance=None) == 7


def watch_steady_traffic():
    """The bursts, and whether the sender kept its pace."""
    with network.SteadyTraffic("vb", 2000) as traffic:
        with Stream("va", "-s", "1ms") as usual, Stream("va", "-s10ms", "--burst=500") as strict:
            stat = usual.until(lambda seen: seen["elapsed"] > 1).stat("rx_packets", source="link")
            traffic.stop.set()
            strict.until(lambda _: sum(burst["packets"] for burst in bursts(strict)) > 1000)
    assert stat["p50"] <= stat["p99"] <= stat["p999"] <= stat["peak"]
    return bursts(usual), traffic.longest_stall <= 0.04


def test_steady_traffic_has_no_bursts_but_for_a_threshold_below_it(veth):
    """A sender that was held up for long does catch up with a burst, and so tries again."""
    for _ in range(20):
        found, was_steady = watch_steady_traffic()
        if was_steady or not found:
            break
    assert not found, "" if was_steady else "the machine is too busy to send steadily"


def test_sources_can_be_added_for_bursts_by_queue(namespace):
    network.add_veth(queues=2)
    network.count_by_queue()
    with Stream("va", "-s", "1ms", "--sample-sources", "ethtool", binary=RELEASE) as stream:
        send_unbroken(stream, flows=64)
        last = stream.until(lambda _: len(bursts(stream, dir="rx")) >= 3)
    packets = {burst.get("queue"): burst["packets"] for burst in bursts(stream, dir="rx")}
    assert packets.keys() == {None, 0, 1} and packets[None] == BURST
    for queue in (0, 1):
        assert BURST / 4 < packets[queue] <= last.delta(f"rx_queue_{queue}_xdp_packets")


def test_a_stop_is_missed_ticks_and_one_long_sample(tmp_path):
    block = tmp_path / "block"
    block.write_bytes(plain_block({"rx_packets": 0}))
    with Stream(f"shm:{block}", "-s", "1ms") as stream:
        stream.freeze()
        stopped = time.monotonic()
        overwrite(block, plain_block({"rx_packets": 3000}))
        wait_for(lambda: time.monotonic() > stopped + 0.3)
        stream.thaw()
        stream.until_delta("rx_packets", 3000)
        last = stream.next()
    assert last["sampling"]["missed"] >= 290
    assert last["sampling"]["taken"] + last["sampling"]["missed"] <= 1000 * last["elapsed"] + 100
    assert last.stat("rx_packets")["peak"] <= 3000 / 0.3


class Stepper(threading.Thread):
    """A counter block to which so many packets are added at regular times."""

    def __init__(self, path, step, period):
        super().__init__(daemon=True)
        self.path, self.step, self.period = path, step, period
        self.stop = threading.Event()
        path.write_bytes(plain_block({"rx_packets": 0}))

    def run(self):
        start, steps = time.monotonic(), 1
        while not self.stop.wait(start + steps * self.period - time.monotonic()):
            overwrite(self.path, plain_block({"rx_packets": steps * self.step}))
            steps += 1


@pytest.mark.parametrize("speed", [(), ("--speed", "1M")], ids=["unsettled", "beyond the link"])
def test_a_slowly_refreshed_counter_reads_as_its_mean_with_no_burst(tmp_path, speed):
    """The steps are only as regular as the scheduler, so this waits for a few that are."""
    stepper = Stepper(tmp_path / "block", 400, 0.4)

    def is_recognized(seen):
        stat = seen.stat("rx_packets")
        return (
            stat["delta"] >= 1600
            and stat.get("refresh") == pytest.approx(0.4, rel=0.15)
            and stat["rate"] == pytest.approx(1000, rel=0.15)
            and stat.get("ambiguous", False) == (not speed)
        )

    with Stream(f"shm:{stepper.path}", "-s", "1ms", *speed, interval="100ms") as stream:
        stepper.start()
        stat = stream.until(is_recognized).stat("rx_packets")
        stepper.stop.set()
    # A step taken for one sample's traffic would give 400,000.
    assert stat["peak"] < 10000 and not bursts(stream)


def test_the_screen_says_ambiguous(tmp_path, launch):
    stepper = Stepper(tmp_path / "block", 300, 0.3)
    screen = launch(f"shm:{stepper.path}", "-s", "1ms")
    stepper.start()
    screen.matches(r"ambiguous: every 0\.[23]\d? s")
    screen.press("0")
    screen.shows("may be refreshes or bursts", "No burst since")
    stepper.stop.set()


def test_a_costly_source_slows_down_and_recovers(veth, kernel):
    kernel.counters("va", {"rx_queue_0_packets": 5})
    kernel.set("va.delay", 15000)
    with Stream("va", "--sources", "link,ethtool", env=kernel.env, interval="20ms") as stream:
        stream.until(lambda seen: "slowed to" in (seen.source("ethtool", "va")["message"] or ""))
        assert any("ethtool is slowed to every" in e["message"] for e in stream.seen[-1].pace)
        between = [stream.next() for _ in range(4)]
        assert {seen.stat("rx_queue_0_packets")["value"] for seen in between} == {5}
        assert {seen.source("ethtool", "va")["state"] for seen in between} == {"ok"}

        # A mark reads it whatever that costs.
        kernel.counters("va", {"rx_queue_0_packets": 9})
        stream.signal(signal.SIGUSR1)
        marked = stream.until(lambda seen: seen["baseline"] == "reset").stat("rx_queue_0_packets")
        assert (marked["value"], marked["delta"], marked.get("lower_bound")) == (9, 0, None)

        kernel.clear("va.delay")
        stream.until(lambda seen: seen.source("ethtool", "va")["message"] is None)
        assert "ethtool is read every 20ms again" in [e["message"] for e in stream.seen[-1].pace]


def test_a_source_that_blocks_does_not_hold_up_the_samples(veth, kernel):
    kernel.counters("va", {"rx_queue_0_packets": 5})
    with Stream("va", "-s", "1ms", env=kernel.env) as stream:
        kernel.set("va.block")
        stream.until(lambda seen: seen.source("ethtool", "va")["state"] == "stale")
        send_unbroken(stream)
        stream.until(lambda _: bursts(stream, packets=BURST))
        kernel.clear("va.block")


def test_profile_times_ticks_sources_and_calls(veth):
    arguments = ("va", "-i", "50ms", "-n", "2", "-s", "1ms")
    result = run(*arguments, "-o", "json", "--profile")
    assert re.search(r"^SPAN +COUNT +MEAN +MAX", result.stderr, re.M)
    assert re.search(r"^  link +\d+ +[\d.]+ .s +[\d.]+ .s", result.stderr, re.M)
    profile = report(*arguments, "--summary", "--profile")["profile"]
    spans = {span["span"]: span for span in profile["spans"]}
    assert spans["tick"]["count"] == spans["tick/ethtool"]["count"] == 2
    assert spans["sample/link/read"]["count"] > 2
    assert 0 < spans["tick/link/read"]["mean"] <= spans["tick/link"]["mean"] <= spans["tick"]["max"]
    assert profile["cpu"] > 0 and profile["max_rss"] > 1 << 20
    plain = report(*arguments, "--summary")
    assert "profile" not in plain and not plain.find("span.count")


def test_sampling_is_switched_on_screen(veth, launch):
    screen = launch("va", "--sources", "link")
    assert "Bursts" not in screen.text()
    screen.press("0")
    screen.shows("press f")
    screen.press("f", "f")
    screen.shows("every 100ms, sample 1ms", "No burst since")
    network.send("vb", BURST)
    screen.matches(r"\d\d:\d\d:\d\d\.\d{3} va +rx +[\d.]+ .s +\d+ ")
    screen.press("1")
    screen.matches(r"\d bursts?: see 0")
    screen.press("4")
    screen.matches(r"^│ +[\d.]+k +[░▒▓█]")
    screen.press("v")
    screen.shows("RX bits a second")
    screen.press("0", "B", "x", "Enter")
    screen.shows("neither auto nor packets")
    screen.press("BSpace", "5", "k", "Enter", "r")
    screen.shows("above 5.00 kpps", "Bursts: 0")
    screen.press("P")
    screen.matches(r"% of a core(.|\n)* sample +[\d,]+ ")
    screen.press("P", "F", "F")
    screen.lacks(", sample")
    screen.quit()


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("-s 10us", "not between 100us"),
        ("-s 2s", "longer than the interval"),
        ("--burst 0", "neither auto nor packets"),
        ("--sample-sources nothing", "no source 'nothing'"),
        ("--sources link --sample-sources ethtool", "ethtool, which is not being read"),
        ("--replay - -s 1ms", "reads no device"),
    ],
)
def test_wrong_sampling_options_name_the_cause(arguments, cause):
    assert cause in run(*arguments.split(), status=2).stderr


@pytest.mark.parametrize("targets", [(), ("va", "shm:block", "-s", "1ms")], ids=["all", "fast"])
def test_steady_sampling_allocates_nothing_and_compares_no_names(veth, targets):
    for number in range(3):
        network.add_veth(f"a{number}", f"b{number}")
    Path("block").write_bytes(plain_block({"rx_packets": 7}))
    counts = Path("counts")
    counts.write_bytes(bytes(16))
    preload = {"LD_PRELOAD": str(ROOT / "build/count_calls.so"), "CALL_COUNTS": "counts"}
    history = []

    def stood_still(_):
        history.append(struct.unpack("=2Q", counts.read_bytes()))
        return len(history) > 10 and history[-1] == history[-11]

    with network.SteadyTraffic("vb", 2000):
        with Stream(*targets, binary=RELEASE, env={**os.environ, **preload}) as stream:
            stream.until(stood_still)
    assert min(history[-1]) > 0, "the calls of the start were not counted"

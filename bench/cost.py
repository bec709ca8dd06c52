"""Measures nicstat-tui beside its peers and the floor: see docs/internals/performance.md.

Prints a Markdown table.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from loads import Connections, Counters, Traffic, enter_new_namespace, make_links
from node_exporter import NodeExporter, find_node_exporter
from rig import Rig, Screen, peak_mebibytes

BUILD = Path(__file__).resolve().parents[1] / "build"
OURS = str(BUILD / "nicstat-tui")
FLOOR = str(BUILD / "bench/floor")
FAKE_KERNEL = {"LD_PRELOAD": str(BUILD / "fake_kernel.so"), "FAKE_KERNEL": "."}

MANY_LINKS, MANY_COUNTERS, BUSY_PAIRS = 1003, 20000, 4
MANY_CONNECTIONS, MANY_PODS = 50000, 200
SCRAPES = 5
TOOLS = "bmon", "bwm-ng", "ip", "nft", "time"
WARM_UP = 3
PANES = {"1": "Overview", "2": "Counters", "3": "Queues", "4": "Histograms", "5": "Loss",
         "6": "CPUs", "7": "Devices", "8": "Events"}
# Every column and back, both ways up, then a filter typed, rubbed out and left.
KEYS = ">>>>>>>I<<<<<<<I/rx1*by" + "\x7f" * 6 + "\r"


class Result(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: Optional[bool] = None


def start_in_turn(rig: Rig, *commands: Sequence[str]) -> List[Screen]:
    """Spread over a second, so that none finds the kernel's data warmed by another."""
    screens = []
    for command in commands:
        screens.append(rig.start(command))
        rig.wait(1 / len(commands))
    rig.wait(WARM_UP - 1)
    return screens


def idle_and_busy(pairs: int, period: float) -> Iterator[Tuple[str, Rig]]:
    yield "idle", Rig()
    yield "traffic", Rig(Traffic([f"a{pair}" for pair in range(pairs)], period))


def logged_ticks(rig: Rig, ours: Screen) -> Tuple[int, int]:
    """Taken and missed, from a log that is stopped but for this one report."""
    log = Path("ticks.jsonl")
    reports = log.read_text().count("\n")
    ours.type("L")
    rig.until(lambda: log.read_text().count("\n") > reports, "a report")
    ours.type("L")
    sampling = json.loads(log.read_text().splitlines()[reports])["sampling"]
    return sampling["taken"], sampling["missed"]


def start_sampling(rig: Rig, period: str) -> Screen:
    Path("ticks.jsonl").unlink(missing_ok=True)
    ours = rig.start([OURS, "a0", "--sample", period, "--log", "ticks.jsonl"])
    rig.first_frame(ours)
    ours.type("L")
    return ours


def sample_beside_floor(rig: Rig) -> List[float]:
    """Our share of a core and the floor's, then the ticks that each took and missed."""
    screens = [start_sampling(rig, "1ms"), rig.start([FLOOR, "1000", "a0"])]
    rig.wait(1.2)
    shares = rig.shares(screens, 3)
    ticks = logged_ticks(rig, screens[0])
    for screen in screens:
        rig.stop(screen)
    return [*shares, *ticks, *map(int, re.findall(rb"\d+", screens[1].output))]


def fast() -> Iterator[Result]:
    make_links(3)
    for state, rig in idle_and_busy(1, 0.0007):
        with rig:
            # How the two loops' ticks happen to fall lasts for a run, and moves its ratio a lot.
            runs = [sample_beside_floor(rig) for _ in range(7)]
            means = [statistics.fmean(column) for column in zip(*runs)]
            ours, floor, taken, missed, floor_taken, floor_missed = means
            ratios = sorted(run[0] / run[1] for run in runs)
            # These are heavy enough to disturb the first two, so they come after.
            peers = [rig.start(["bwm-ng", "-I", "a0", "-t", "1"]),
                     rig.start(["bmon", "-p", "a0", "-r", "0.001", "-s", "0.001"])]
            rig.wait(0.5)
            bwm, bmon = rig.shares(peers, 2)
        work = f"one link, `--sample 1ms`, {state}"
        yield Result(work, f"{ours:.2f}%, {ours / floor:.2f} x floor (runs {ratios[0]:.2f} to "
                     f"{ratios[-1]:.2f}; floor {floor:.2f}%, bwm-ng {bwm:.1f}%, "
                     f"bmon {bmon:.1f}%)", "1.25 x floor", ours <= 1.25 * floor)
        lost = 100 * missed / (taken + missed)
        floor_lost = 100 * floor_missed / (floor_taken + floor_missed)
        yield Result(work, f"{lost:.2f}% of ticks missed (floor {floor_lost:.2f}%)",
                     "floor + 1%", lost < floor_lost + 1)


def one_link() -> Iterator[Result]:
    make_links(3)
    for state, rig in idle_and_busy(1, 0.05):
        with rig:
            screens = start_in_turn(rig, [OURS, "a0"], ["bmon", "-p", "a0"], ["bwm-ng", "-I", "a0"])
            ours, bmon, bwm = rig.shares(screens, 12)
            memory = [screen.mebibytes() for screen in screens]
        work = f"one link, defaults, {state}"
        yield Result(work, f"{ours:.3f}%, {ours / bmon:.2f} x bmon (bmon {bmon:.3f}%, "
                     f"bwm-ng {bwm:.3f}%)", "0.5 x bmon", ours <= bmon / 2)
        yield Result(work, f"{memory[0]:.1f} MiB (bmon {memory[1]:.1f})", "7 MiB", memory[0] < 7)


def link_source() -> Iterator[Result]:
    make_links(MANY_LINKS)
    for state, rig in idle_and_busy(BUSY_PAIRS, 0.05):
        with rig:
            screens = start_in_turn(rig, [OURS, "--sources", "link"], [FLOOR, "1000000"],
                                    ["bwm-ng", "-t", "1000"])
            ours, floor, bwm = rig.shares(screens, 12)
        yield Result(f"{MANY_LINKS:,} links, `--sources link`, {state}",
                     f"{ours:.3f}%, {ours / floor:.2f} x floor (floor {floor:.3f}%, "
                     f"bwm-ng {bwm:.2f}%)", "2 x floor", ours <= 2 * floor)


def all_sources() -> Iterator[Result]:
    make_links(MANY_LINKS)
    for state, rig in idle_and_busy(BUSY_PAIRS, 0.05):
        with rig:
            screens = start_in_turn(rig, [OURS], ["bmon"])
            # A whole minute takes in what is asked again only that often.
            ours, bmon = rig.shares(screens, 60 if rig.loads else 12)
            memory = [screen.mebibytes() for screen in screens]
        work = f"{MANY_LINKS:,} links, defaults, {state}"
        yield Result(work, f"{ours:.2f}%, {ours / bmon:.2f} x bmon (bmon {bmon:.1f}%)",
                     "0.1 x bmon", ours <= bmon / 10)
        yield Result(work, f"{memory[0]:.1f} MiB (bmon {memory[1]:.1f})", "15 MiB",
                     memory[0] < 15)


def busy_links() -> Iterator[Result]:
    """An idle link costs little, so this shows the other extreme."""
    make_links(MANY_LINKS)
    with Rig(Traffic([f"a{pair}" for pair in range(MANY_LINKS // 2)], 0.25)) as rig:
        screens = start_in_turn(rig, [OURS], ["bmon"])
        ours, bmon = rig.shares(screens, 12)
        memory = [screen.mebibytes() for screen in screens]
    yield Result(f"{MANY_LINKS:,} links, defaults, traffic and drops on every pair",
                 f"{ours:.2f}%, {memory[0]:.1f} MiB (bmon {bmon:.1f}%, {memory[1]:.1f} MiB)")


def prometheus() -> Iterator[Result]:
    make_links(MANY_LINKS)
    log = Path("links.prom")
    with Rig(Traffic([f"a{pair}" for pair in range(BUSY_PAIRS)], 0.05)) as rig:
        ours = rig.start([OURS, "--quiet", "--log", str(log)])
        peer = NodeExporter(rig)
        peer.scrape()
        rig.wait(WARM_UP)
        # There is one report a second, so a share of 1% is 10 ms for each.
        report = 10 * rig.shares([ours], 10)[0]
        before = peer.screen.cpu_seconds()
        series = [count_series(peer.scrape()) for _ in range(SCRAPES)]
        scrape = 1000 * (peer.screen.cpu_seconds() - before) / SCRAPES
    yield Result(f"{MANY_LINKS:,} links, one Prometheus report",
                 f"{report:.1f} ms for {count_series(log.read_text()):,} series, "
                 f"{report / scrape:.3f} x node_exporter ({scrape:.0f} ms for {series[-1]:,})",
                 "0.05 x node_exporter", report <= scrape / 20)


def count_series(metrics: str) -> int:
    return sum(not line.startswith("#") for line in metrics.splitlines())


def peak_memory() -> Iterator[Result]:
    make_links(MANY_LINKS)
    plain = peak_mebibytes([OURS, "-n", "2", "-o", "text"])
    for work, arguments in (("`--mark`", ["--mark", "before"]),
                            ("a `.prom` log", ["-n", "2", "--quiet", "--log", "links.prom"])):
        peak = peak_mebibytes([OURS, *arguments])
        yield Result(f"{MANY_LINKS:,} links, peak memory of {work}",
                     f"{peak:.1f} MiB, {peak / plain:.2f} x a plain report ({plain:.1f})",
                     "1.5 x", peak <= 1.5 * plain)


def slowest_key(rig: Rig, ours: Screen, pane: str) -> float:
    """In milliseconds. Each key is judged by the median of three presses."""
    rounds = [[rig.repaint(ours, key) or 0 for key in pane + KEYS] for _ in range(3)]
    return 1000 * float(max(statistics.median(times) for times in zip(*rounds)))


def keys() -> Iterator[Result]:
    make_links(3)
    for source, path, target in ("shm", "block", "shm:block"), ("ethtool", "a0.stats", "a0"):
        with Rig(Counters(Path(path), MANY_COUNTERS)) as rig:
            ours = rig.start([OURS, target], FAKE_KERNEL if source == "ethtool" else None)
            rig.wait(WARM_UP)
            # Writing the counters would hold up our own reading of the terminal.
            loads, rig.loads = rig.loads, ()
            times = {}
            for pane, title in PANES.items():
                loads[0].keep_up(time.monotonic())
                times[title] = slowest_key(rig, ours, pane)
            rig.loads = loads
        each = ", ".join(f"{title} {taken:.1f}" for title, taken in times.items())
        worst = max(times.values())
        yield Result(f"{MANY_COUNTERS:,} counters from `{source}`, slowest key",
                     f"{worst:.1f} ms ({each})", "16 ms", 0 < worst < 16)


def time_to_first_frame(*arguments: str) -> float:
    times = []
    for _ in range(11):
        with Rig() as rig:
            times.append(rig.first_frame(rig.start([OURS, *arguments])))
    return 1000 * statistics.median(times)


def start() -> Iterator[Result]:
    make_links(3)
    block = Counters(Path("block"), MANY_COUNTERS)
    targets: Dict[str, List[str]] = {"one link": ["a0"], "no target": []}
    for work, arguments in targets.items():
        taken = time_to_first_frame(*arguments)
        yield Result(f"first frame, {work}", f"{taken:.1f} ms", "30 ms", taken < 30)
    yield Result(f"first frame, {MANY_COUNTERS:,} counters",
                 f"{time_to_first_frame('shm:block'):.1f} ms")
    block.close()
    make_links(MANY_LINKS)
    yield Result(f"first frame, {MANY_LINKS:,} links", f"{time_to_first_frame():.1f} ms")


def compare_sizes(work: str, rig: Rig, screens: Sequence[Screen], limit: int) -> Iterator[Result]:
    rig.wait(WARM_UP)
    small, large = rig.shares(screens, 8)
    yield Result(work, f"{large / small:.1f} x the time ({small:.2f}% to {large:.2f}%)",
                 f"{limit} x", large <= limit * small)
    small, large = (screen.mebibytes() for screen in screens)
    yield Result(work, f"{large / small:.1f} x the memory ({small:.1f} to {large:.1f} MiB)",
                 f"{limit} x", large <= limit * small)


def link_scaling() -> Iterator[Result]:
    with Rig() as rig:
        for count in 501, 5001:
            make_links(count)
            rig.first_frame(rig.start([OURS]))
        yield from compare_sizes("501 to 5,001 links", rig, rig.screens, 10)


def counter_scaling() -> Iterator[Result]:
    enter_new_namespace()
    counts = MANY_COUNTERS // 10, MANY_COUNTERS
    with Rig(*(Counters(Path(f"block{count}"), count) for count in counts)) as rig:
        for count in counts:
            screen = rig.start([OURS, f"shm:block{count}"])
            rig.first_frame(screen)
            screen.type("2")
        yield from compare_sizes(f"{counts[0]:,} to {counts[1]:,} counters", rig, rig.screens, 12)


def flat_memory() -> Iterator[Result]:
    make_links(3)
    with Rig(Traffic(["a0"], 0.002)) as rig:
        ours = start_sampling(rig, "100us")
        rig.wait(WARM_UP)
        first = taken = logged_ticks(rig, ours)[0]
        before = ours.mebibytes("RssAnon")
        while taken - first < 1_000_000:
            rig.wait((1_000_000 - taken + first) / 10_000)
            taken = logged_ticks(rig, ours)[0]
        growth = 1024 * (ours.mebibytes("RssAnon") - before)
    yield Result(f"{taken - first:,} samples at `--sample 100us`",
                 f"{growth:+.0f} KiB on {1024 * before:.0f} KiB", "+64 KiB", growth <= 64)


def connections() -> Iterator[Result]:
    make_links(3)
    with Rig(Connections(MANY_CONNECTIONS)) as rig:
        ours = rig.start([OURS, "--log", "tcp.jsonl", "--filter", "TcpCurrEstab"])
        rig.wait(WARM_UP)
        # Several dumps, however far apart their budget sets them.
        [share] = rig.shares([ours], 90)
        memory = ours.mebibytes()
        rig.stop(ours)
    last = json.loads(Path("tcp.jsonl").read_text().splitlines()[-1])
    tcp = last["tcp"]
    yield Result(f"{last['stats'][0]['value']:,} TCP connections, "
                 f"{tcp['retransmitted'] / last['elapsed']:.0f} retransmissions a second",
                 f"{share:.2f}%, {memory:.1f} MiB, {len(tcp['connections'])} listed", "2%",
                 share < 2 and bool(tcp["connections"]))


def namespaces() -> Iterator[Result]:
    enter_new_namespace()
    script = str(Path(__file__).with_name("pods.py"))
    apart = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec",
             'mount -t tmpfs none /run; exec "$@"', "sh"]
    command = [*apart, sys.executable, script, OURS, str(MANY_PODS)]
    share, bare, memory, threads = json.loads(subprocess.check_output(command))
    work = f"{MANY_PODS} idle namespaces"
    yield Result(work, f"{share:.2f}%, where the bare reading takes {bare:.2f}%", "twice that",
                 share <= 2 * bare)
    yield Result(work, f"{memory:.1f} MiB, {threads} threads", "40 MiB", memory <= 40)


ROWS: Dict[str, Callable[[], Iterator[Result]]] = {
    "fast": fast, "one-link": one_link, "link-source": link_source, "all-sources": all_sources,
    "busy-links": busy_links, "prometheus": prometheus, "peak-memory": peak_memory,
    "link-scaling": link_scaling, "counter-scaling": counter_scaling, "keys": keys, "start": start,
    "flat-memory": flat_memory, "connections": connections, "namespaces": namespaces,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; default: all")
    rows = parser.parse_args().rows or list(ROWS)
    if unknown := [row for row in rows if row not in ROWS]:
        parser.error(f"there is no row '{unknown[0]}'; there are {', '.join(ROWS)}")
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if missing := [name for name in TOOLS if not shutil.which(name)]:
        raise SystemExit(f"There is no {missing[0]}: run make deps-bench.")
    if "prometheus" in rows:
        find_node_exporter()

    print("| Work | Measured | Limit | |\n|---|---|---|---|", flush=True)
    for row in rows:
        with tempfile.TemporaryDirectory(prefix="nicstat-bench") as directory:
            os.chdir(directory)
            for result in ROWS[row]():
                verdict = {True: "met", False: "**missed**", None: ""}[result.met]
                print("|", " | ".join([*result[:3], verdict]), "|", flush=True)


if __name__ == "__main__":
    main()

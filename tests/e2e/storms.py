"""Faults that `make test` causes briefly, and `make test-faults` at full size.

They need the veth pair va and vb, and are aimed at a screen that logs in every format.
"""

import csv
import functools
import mmap
import os
import random
import re
import signal
import subprocess
from datetime import datetime
from pathlib import Path

from bare_terminal import BareTerminal
from network import ip, send
from program import RELEASE, ROOT, Report, parse_json, reports, run

LOGS = "a.csv", "a.jsonl", "a.nicstat", "a.prom"
LOGGED = "-f", "name:rx_packets,tx_packets,packets"
GROUP = 5
YEAR = 365 * 86400
NO_REPORT = Report({"stats": []})

KEYS = [
    *"0123456789rm[]sL +-fFB/<>IzvbeuwxWP?jkgG,.tnN(){}*!:\"é世\t\n\n\n\x0c\x15\x7f",
    *(f"\x1b{end}" for end in ("OA", "OB", "OC", "OD", "OH", "OF", "[5~", "[6~", "[Z", "\x1b")),
    *("/rate>1\n", "//(/\n", "B5k\n", "t+1s\n", "t-9h\n", "mname\n", "\x1b[99;9z"),
]


def log_options(names=LOGS):
    return [f"--log={name}" for name in names]


def watch(*arguments, interval="100ms", logs=LOGS, **options):
    return BareTerminal("-i", interval, "-s", "1ms", *LOGGED, *log_options(logs), *arguments,
                        **options)


def with_fake_host(kernel):
    return {**kernel.env, "LD_PRELOAD": f"{ROOT}/build/fake_host.so {kernel.env['LD_PRELOAD']}"}


@functools.lru_cache(maxsize=1)
def parse_report(line):
    return Report(parse_json(line))


def logged(path="a.jsonl"):
    """The whole reports so far."""
    return [parse_report(line) for line in Path(path).read_text().split("\n")[:-1]]


def latest(path="a.jsonl"):
    if not os.path.getsize(path):
        return NO_REPORT
    with open(path, "rb") as log, mmap.mmap(log.fileno(), 0, prot=mmap.PROT_READ) as text:
        end = text.rfind(b"\n")
        return parse_report(text[text.rfind(b"\n", 0, end) + 1:end]) if end > 0 else NO_REPORT


def wait_for_reports(screen, count, path="a.jsonl"):
    for _ in range(count):
        last = latest(path).get("elapsed")
        screen.wait_for(lambda: latest(path).get("elapsed") != last)


def total_in(path):
    """Reads all of a log, which must be well formed, for the last total that va received."""
    if path.endswith(".csv"):
        with open(path) as log:
            rows = list(csv.DictReader(log, strict=True))
        assert all(None not in row and None not in row.values() for row in rows)
        wanted = {"device": "va", "source": "link", "name": "rx_packets"}.items()
        return int([row for row in rows if wanted <= row.items()][-1]["value"])
    if path.endswith(".prom"):
        pattern = r'^nicstat_link_\w*packets_total\{device="va"(?![^}]*"tx")[^}]*\} (\d+)$'
        return int(re.search(pattern, Path(path).read_text(), re.MULTILINE)[1])
    if path.endswith(".nicstat"):
        last = reports("--replay", path, "--summary", *LOGGED, binary=RELEASE)[-1]
    else:
        last = logged(path)[-1]
    return last.stat("rx_packets", device="va", source="link")["value"]


def assert_logs_hold(total, names=LOGS):
    totals = {name: total_in(name) for name in names}
    assert set(totals.values()) == {total}, totals
    assert not list(Path().rglob(".nicstat-draft*"))


def end_with_whole_logs(screen):
    """What is sent at the last moment must be in every log, and no frame may be missing."""
    screen.rests()
    send("vb", 77)
    screen.process.terminate()
    assert screen.ends() == ""
    assert_logs_hold(77)
    replayed = run("--replay", "a.nicstat", "-o", "json", *LOGGED, binary=RELEASE).stdout
    assert replayed.splitlines() == Path("a.jsonl").read_text().splitlines()


def wait_for_devices(screen, pattern, count):
    def names():
        return {stat["device"] for stat in latest().find("rx_packets", source="link")}

    screen.wait_for(lambda: sum(bool(re.fullmatch(pattern, name)) for name in names()) == count)


def churn_links(screen, count):
    """Makes, renames and deletes this many, some with qdiscs, with the cursor on one of them."""
    ends = [f"{side}{number}" for number in range(count // 2) for side in "pq"]
    ip(*(f"link add p{n} group {GROUP} type veth peer name q{n}" for n in range(count // 2)))
    qdiscs = "".join(f"qdisc add dev {end} root pfifo\n" for end in ends[:100])
    subprocess.run(["tc", "-batch", "-"], input=qdiscs, text=True, check=True)
    wait_for_devices(screen, r"[pq]\d+", count)
    screen.type("7Gkkk")
    ip(*(f"link set {end} name r{end}" for end in ends), *(f"link set r{end} up" for end in ends))
    wait_for_devices(screen, r"r[pq]\d+", count)
    screen.type("\n2G")
    ip(*(f"link del r{end}" for end in ends[-10::2]), f"link del group {GROUP}")
    wait_for_devices(screen, r"r?[pq]\d+", 0)


def overflow_netlink(screen, changes):
    screen.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, screen.process.pid, os.WSTOPPED)
    ip(*(f"link set vb mtu {1000 + n % 500}" for n in range(changes)), "link add late type bridge")
    screen.process.send_signal(signal.SIGCONT)
    wait_for_devices(screen, "late", 1)
    ip("link del late")
    wait_for_devices(screen, "late", 0)
    assert any("overflow" in report.event_types() for report in logged())


def random_size(chance):
    return (chance.choice([0, 1, 3, 63, 64, 65, 80, 141, 400, chance.randrange(250)]),
            chance.choice([0, 1, 2, 15, 16, 17, 24, 45, 150, chance.randrange(70)]))


def storm_of_sizes(screen, rounds, seed=1):
    """Each round is a burst of sizes, the last of which is drawn on some pane."""
    chance = random.Random(seed)
    for _ in range(rounds):
        for _ in range(20):
            screen.resize(*random_size(chance))
        screen.type(chance.choice("0123456789?P"))
        screen.wait_for(lambda: not screen.keys_waiting())
    screen.resize(80, 24)
    screen.paints("quit")


def random_input(chance):
    if chance.random() < 0.9:
        return chance.choice(KEYS).encode()
    if chance.random() < 0.1:
        return bytes([chance.randrange(128, 256)])
    # Further right, a click may hit "q quit".
    button, x, y = chance.choice([0, 0, 64, 65]), chance.randrange(50), chance.randrange(50)
    return f"\x1b[<{button};{x};{y}M\x1b[<{button};{x};{y}m".encode()


def storm_of_keys(screen, rounds, seed=1):
    """Fifty keys a round, of every kind but those that end it."""
    chance = random.Random(seed)
    for _ in range(rounds):
        screen.resize(*chance.choice([(80, 24), (200, 60), (64, 16), random_size(chance)]))
        screen.type(b"".join(random_input(chance) for _ in range(50)))
        screen.wait_for(lambda: not screen.keys_waiting())
    screen.resize(80, 24)
    screen.type("\x1b1\x1b1")
    screen.paints("quit")


def step_clock(screen, kernel, steps):
    """The labels must follow the clock, and nothing else may."""
    for step in steps:
        kernel.set("clock-step", step)

        def is_followed():
            label = datetime.fromisoformat(latest()["time"].replace("Z", "+00:00"))
            return abs(label.timestamp() - datetime.now().timestamp() - step) < 60

        screen.wait_for(lambda: latest()["stats"] and is_followed())
        wait_for_reports(screen, 1)
    times = [report["elapsed"] for report in logged()]
    assert all(0 < later - earlier < 60 for earlier, later in zip(times, times[1:]))

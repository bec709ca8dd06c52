"""Nothing grows, and no loss is miscounted, however long things come and go."""

import contextlib
import itertools
import os
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import network
from churn import Churn, PodChurn, losses_of
from container_host import ContainerHost
from program import RELEASE, Report, parse_json, wait_for

SECONDS = float(os.environ.get("SOAK_SECONDS", 3600))
STEP = 0.2
STEPS_FOR_A_POD = 5


class Sample(NamedTuple):
    time: float
    memory: int
    descriptors: int
    threads: int
    recorded: int
    metrics: int


class Run:
    """The program, with a recording and a .prom log, for as long as its `with` block lasts."""

    def __init__(self, name, *arguments, wrapper=()):
        self.name, self.samples = name, []
        self.recording, self.metrics = Path(f"{name}.nicstat"), Path(f"{name}.prom")
        self.events = Path(f"{name}.txt")
        logs = "-w", self.recording, "--log", self.metrics
        with open(self.events, "w") as events:
            command = [*wrapper, RELEASE, "-q", "-i", "100ms", *logs, *arguments]
            self.process = subprocess.Popen(command, stderr=events)
        wait_for(lambda: self.metrics.exists() and self.recording.exists(), self.events.read_text)
        pid = self.process.pid
        self.pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text()) if wrapper else pid

    def status(self, field):
        """The last number, which for NSpid is that in its own PID namespace."""
        text = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(rf"^{field}:.*\b(\d+)", text, re.MULTILINE)[1])

    def sample(self):
        assert self.process.poll() is None
        self.samples.append(
            Sample(
                time.monotonic(),
                self.status("VmRSS"),
                len(os.listdir(f"/proc/{self.pid}/fd")),
                self.status("Threads"),
                self.recording.stat().st_size,
                self.metrics.stat().st_size,
            )
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGTERM)
        assert self.process.wait() == 0, self.events.read_text()[-1000:]


def figures_of(run, quarter):
    part = run.samples[len(run.samples) * (quarter - 1) // 4:len(run.samples) * quarter // 4]
    minutes = (part[-1].time - part[0].time) / 60
    figures = {
        "memory_kib": max(s.memory for s in part),
        "descriptors": statistics.median(s.descriptors for s in part),
        "threads": statistics.median(s.threads for s in part),
        "recorded_kib_a_minute": round((part[-1].recorded - part[0].recorded) / 1024 / minutes),
        "prom_bytes": statistics.median(s.metrics for s in part),
    }
    print(f"{run.name}, quarter {quarter}: {figures}")
    return figures


def churn_for_a_while(churn, pods, runs):
    end = time.monotonic() + SECONDS
    for step in itertools.count():
        if (begun := time.monotonic()) >= end:
            return
        churn.pass_link()
        churn.replace_qdisc()
        for _ in range(5):
            churn.overflow_socket()
        if step % STEPS_FOR_A_POD == 0:
            pods.pass_pod()
        for run in runs:
            run.sample()
        time.sleep(max(0, begun + STEP - time.monotonic()))


def check_totals(run, lost):
    live = re.search(r'verdict_packets\{.*figure="harmful".*\} (\S+)', run.metrics.read_text())[1]
    print(f"{run.name} lost: {dict(lost)}; verdict: {live}")
    replay = [RELEASE, "-r", run.recording, "--summary", "-o", "json"]
    replayed = Report(parse_json(subprocess.check_output(replay, stderr=subprocess.DEVNULL)))
    assert losses_of(replayed) == lost
    assert float(live) == replayed["verdict"]["harmful"] == lost.total()


def check_level(early, late):
    assert late["memory_kib"] <= 1.1 * early["memory_kib"]
    assert late["descriptors"] <= early["descriptors"] + 2
    assert late["threads"] <= early["threads"]
    assert late["recorded_kib_a_minute"] <= 1.25 * early["recorded_kib_a_minute"]
    assert late["prom_bytes"] <= 1.25 * early["prom_bytes"]


def test_soak(tmp_path, monkeypatch):
    assert SECONDS >= 300, "in a shorter run, the program's bounded lists are still filling"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin:/sbin")
    network.enter_new_namespace()
    network.add_veth()
    with ContainerHost() as host, Churn() as churn, Run("plain") as plain:
        with Run("all-netns", "--all-netns", wrapper=host.wrapper) as everywhere:
            pods = PodChurn(host, everywhere.status("NSpid"))
            runs = plain, everywhere
            churn_for_a_while(churn, pods, runs)

    print(f"\n{pods.made} namespaces")
    figures = [[figures_of(run, quarter) for quarter in (1, 2, 3, 4)] for run in runs]
    check_totals(plain, churn.lost)
    check_totals(everywhere, churn.lost + pods.lost)
    assert everywhere.events.read_text().count("the namespace is gone") >= pods.made - 4
    for _, early, _, late in figures:
        check_level(early, late)

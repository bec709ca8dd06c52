"""Nothing grows, and no loss is miscounted, however long things come and go."""

import os
import signal
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import network
from churn import Churn, losses_of
from program import RELEASE, Report, parse_json, wait_for

SECONDS = float(os.environ.get("SOAK_SECONDS", 3600))
STEP = 0.2
RECORDING, METRICS = Path("soak.nicstat"), Path("soak.prom")


class Sample(NamedTuple):
    time: float
    memory: int
    descriptors: int
    recorded: int
    metrics: int


def sample(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return Sample(
        time.monotonic(),
        int(status.split("VmRSS:")[1].split()[0]),
        len(os.listdir(f"/proc/{pid}/fd")),
        RECORDING.stat().st_size,
        METRICS.stat().st_size,
    )


def figures_of(samples, quarter):
    part = samples[len(samples) * (quarter - 1) // 4:len(samples) * quarter // 4]
    minutes = (part[-1].time - part[0].time) / 60
    figures = {
        "memory_kib": max(s.memory for s in part),
        "descriptors": statistics.median(s.descriptors for s in part),
        "recorded_kib_a_minute": round((part[-1].recorded - part[0].recorded) / 1024 / minutes),
        "prom_bytes": statistics.median(s.metrics for s in part),
    }
    print(f"quarter {quarter}: {figures}")
    return figures


def churn_for_a_while(churn, process):
    samples = []
    end = time.monotonic() + SECONDS
    while (begun := time.monotonic()) < end:
        assert process.poll() is None
        churn.pass_link()
        churn.replace_qdisc()
        for _ in range(5):
            churn.overflow_socket()
        samples.append(sample(process.pid))
        time.sleep(max(0, begun + STEP - time.monotonic()))
    return samples


def test_soak(tmp_path, monkeypatch):
    assert SECONDS >= 300, "in a shorter run, the program's bounded lists are still filling"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin:/sbin")
    network.enter_new_namespace()
    network.add_veth()
    command = [RELEASE, "-q", "-i", "100ms", "-w", RECORDING, "--log", METRICS]
    events = open("events.txt", "w")
    with events, Churn() as churn, subprocess.Popen(command, stderr=events) as process:
        try:
            wait_for(lambda: METRICS.exists() and RECORDING.exists())
            samples = churn_for_a_while(churn, process)
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0, Path("events.txt").read_text()[-1000:]

    live = float(METRICS.read_text().split('verdict_packets{figure="harmful"}')[1].split()[0])
    print(f"\nlost: {dict(churn.lost)}; verdict: {live:.0f}")
    _, early, _, late = (figures_of(samples, quarter) for quarter in (1, 2, 3, 4))
    replay = [RELEASE, "-r", RECORDING, "--summary", "-o", "json"]
    replayed = Report(parse_json(subprocess.check_output(replay, stderr=subprocess.DEVNULL)))
    assert losses_of(replayed) == churn.lost
    assert live == replayed["verdict"]["harmful"] == churn.lost.total()
    assert late["memory_kib"] <= 1.1 * early["memory_kib"]
    assert late["descriptors"] <= early["descriptors"] + 2
    assert late["recorded_kib_a_minute"] <= 1.25 * early["recorded_kib_a_minute"]
    assert late["prom_bytes"] <= 1.25 * early["prom_bytes"]

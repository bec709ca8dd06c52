"""Each test has a network namespace of its own, so 127.0.0.1 is its own too. Nothing here skips."""

import os
import subprocess

import pytest

import network
from program import PATIENCE

os.environ["PATH"] += ":/usr/sbin:/sbin"
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"


@pytest.fixture(autouse=True)
def own_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network.enter_new_namespace()
    network.ip("link set lo up")
    network.add_veth(queues=4)


@pytest.fixture
def serve():
    """Starts a program that runs until the test ends."""
    started = []

    def start(*command):
        started.append(subprocess.Popen(command))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
    for process in started:
        process.wait(PATIENCE)

"""Each test has a network namespace and a runtime directory of its own. Nothing here skips."""

import os
import tempfile
from pathlib import Path

import pytest

import network
from pmd import Pmd

os.environ["PATH"] += ":/usr/sbin:/sbin"
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
os.environ["XDG_CONFIG_HOME"] = "/nonexistent"


@pytest.fixture
def start(monkeypatch):
    """Starts testpmd, by default with one port on va, whose peer is vb."""
    network.enter_new_namespace()
    network.add_veth()
    started = []

    def start_testpmd(**options):
        started.append(Pmd(Path(directory), **options))
        started[-1].command("")
        return started[-1]

    with tempfile.TemporaryDirectory(prefix="dpdk") as directory:
        monkeypatch.setenv("RUNTIME_DIRECTORY", directory)
        monkeypatch.setenv("HOME", directory)
        yield start_testpmd
        for pmd in started:
            pmd.kill()

"""Each test has a network namespace, a directory and XDG homes of its own. Nothing here skips."""

import os

import pytest

import network
import program

os.environ["PATH"] += ":/usr/sbin:/sbin"
for sanitizer in "ASAN", "UBSAN", "TSAN":
    os.environ[f"{sanitizer}_OPTIONS"] = "exitcode=99"
program.PATIENCE = 120


@pytest.fixture(autouse=True)
def own_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    network.enter_new_namespace()
    network.add_veth(queues=4)


@pytest.fixture
def kernel(tmp_path_factory):
    return program.FakeKernel(tmp_path_factory.mktemp("kernel"))

"""What the program tells a shell. The shells themselves are tried in tests/package."""

import os
import subprocess

import network
from program import run


def offered(*words):
    kind, *lines = run("--complete", *words).stdout.splitlines()
    assert kind == "words"
    return [line.split("\t")[0] for line in lines]


def test_values_come_from_the_tables_that_check_them():
    for option in "-o", "--sort", "--sources":
        known = run(option, "nonsense", status=2).stderr.split("there are")[1].split(")")[0]
        assert offered(option, "") == known.replace(" and", ",").replace(" ", "").split(",")
    assert offered("--sort", "rate:d") == ["rate:desc"]
    assert offered("-n", "") == offered("--nonsense=") == []


def test_saved_baselines(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    run("lo", "--mark", "before")
    assert offered("--since=b") == ["--since=before", "--since=boot"]
    assert offered("--unmark", "") == ["before"]


def test_interfaces_are_those_of_the_namespace_to_be_watched(namespace):
    subprocess.run(["ip", "link", "add", "a\x1bc", "type", "veth", "peer", "ab"], check=True)
    assert offered("a") == ["ab"]
    outer = os.open("/proc/self/ns/net", os.O_RDONLY)
    network.enter_new_namespace()
    assert offered("a") == offered("-N", "none-such", "l") == []
    assert offered(f"-aN/proc/{os.getpid()}/fd/{outer}", "-f", "dev:lo,a") == ["dev:lo,ab"]
    os.close(outer)

"""As root, nothing is written or deleted through a symbolic link of another user.

test_rotation.py has the links that are there when a log is opened, and test_settings.py those on
the way to the settings file.
"""

import os
import time
from pathlib import Path

import pytest

from bare_terminal import BareTerminal
from program import RELEASE, Stream, run

STRANGER = 54321
REFUSAL = f"symbolic link of user {STRANGER}"
LINK_ONLY = "va", "--sources", "link"

pytestmark = pytest.mark.usefixtures("as_root", "veth")


def plant(link, target):
    os.symlink(target, "draft")
    os.lchown("draft", STRANGER, STRANGER)
    os.rename("draft", link)


@pytest.fixture
def private(tmp_path):
    """A directory with the empty file `secret`, which the test must leave as it is."""
    secret = tmp_path / "private/secret"
    secret.parent.mkdir()
    secret.touch()
    secret.chmod(0o777)
    yield secret.parent
    assert os.listdir(secret.parent) == ["secret"] and secret.read_bytes() == b""


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state/nicstat-tui/marks"


def test_no_baseline_is_saved_through_one(store, private):
    for directory in store.parents[1], store.parent, store:
        plant(directory, private)
        assert REFUSAL in run(*LINK_ONLY, "--mark", "m", status=1).stderr
        directory.unlink()
        directory.mkdir()
    plant(store / "m.json", private / "secret")
    run(*LINK_ONLY, "--mark", "m")
    assert not (store / "m.json").is_symlink() and not (store / "m.json").stat().st_mode & 0o111


def test_no_baseline_is_removed_through_one(store):
    run(*LINK_ONLY, "--mark", "m")
    plant(store, store.rename(store.with_name("elsewhere")))
    assert REFUSAL in run("--unmark", "m", status=1).stderr
    assert (store / "m.json").exists()
    os.lchown(store, 0, 0)
    run("--unmark", "m")
    assert os.listdir(store) == []


def test_snapshots_and_the_log_key_take_no_name_that_is_one(private):
    with BareTerminal(*LINK_ONLY, binary=RELEASE) as screen:
        for second in range(60):
            name = time.strftime("nicstat-va-%Y%m%d-%H%M%S", time.localtime(time.time() + second))
            for end in ".txt", ".csv", "-2.nicstat":
                plant(name + end, private / "secret")
        screen.type("s")
        screen.paints("-2.txt")
        screen.type("L")
        screen.paints("Not logging")
        screen.type("q")
        screen.ends()


def test_those_that_appear_while_it_logs(private):
    def refusals():
        return [event for event in live.events("log") if REFUSAL in event["message"]]

    os.mkdir("logs")
    logs = "--log=a.prom", "--log=b.csv", "--log=logs/c.csv", "--log-limit=20k"
    live = Stream(*LINK_ONLY, *logs, interval="10ms")
    try:
        live.next()
        live.freeze()
        for name in [f"b.part{part}.csv" for part in range(2, 200)]:
            if not Path(name).exists():
                plant(name, private / "secret")
        for draft in (f".nicstat-draft-{live.process.pid}-{number}" for number in range(2)):
            if not Path(draft).exists():
                plant(draft, private / "secret")
        os.rename("logs", "old")
        plant("logs", private)
        live.thaw()
        live.until(lambda _: len(refusals()) == 2)
        # A report that is on its way replaces the link.
        live.until(lambda _: plant("a.prom", private / "secret") or len(refusals()) >= 3)
    finally:
        live.process.kill()
        live.process.wait()

"""Terminals of all kinds, and what can happen to them."""

import os
import pty
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from network import SteadyTraffic, send
from program import CHECKED, PATIENCE, wait_for

pytestmark = pytest.mark.usefixtures("veth")

PANES = dict(zip("12345678", "Receive DELTA QUEUE p50 backlog SQUEEZE STATE MESSAGE".split()))


def visit_panes(screen):
    """Yields each pane with its colours."""
    for key, landmark in PANES.items():
        screen.press(key)
        screen.shows(landmark)
        yield screen.styled()


def test_resizing(launch):
    screen = launch("va", variables={"LINES": "10", "COLUMNS": "40"})
    screen.resize(200, 60)
    lines = screen.shows("Latest events", "q quit").splitlines()
    assert len(lines[4]) == 200 and "q quit" in lines[59]
    screen.resize(50, 10)
    screen.shows("Window too small: 50x10")
    screen.resize(2, 2)
    screen.lacks("small")
    screen.resize(80, 24)
    screen.shows("Receive", "q quit")
    screen.quit()


def test_suspending_gives_the_terminal_back_and_misses_nothing(launch):
    screen = launch("va")
    screen.press("C-z")
    screen.shows("Stopped")
    assert "Receive" not in screen.text()
    send("vb", 64)
    screen.resize(100, 30)
    screen.type("clear; fg; echo status=$?\n")
    screen.matches(r"rx_dropped +64")
    screen.until(lambda text: len(text.splitlines()[4]) == 100)
    screen.quit()


def test_an_unknown_keys_sequence_does_nothing(launch):
    screen = launch("va", "-f", "bytes", "--all")
    screen.type("2r")
    screen.shows("baseline reset")
    screen.type("\x1b[47;3~\x1bOzx")
    screen.press("Down")
    screen.cursor_is_on("tx_bytes")
    screen.shows("baseline reset", "filter bytes", "DELTA")
    screen.quit()


def test_no_color(launch):
    with SteadyTraffic("vb", 500):
        screen = launch("va", variables={"NO_COLOR": "1"})
        for pane in visit_panes(screen):
            codes = set(";".join(re.findall(r"\x1b\[([0-9;]*)m", pane)).split(";"))
            assert codes <= {"", "0", "1", "7", "39", "49"}
    screen.press("2")
    screen.cursor_is_on("rx_packets")


@pytest.mark.parametrize("term", ["xterm-256color", "xterm"])
def test_only_highlights_have_a_background_or_white_text(launch, term):
    with SteadyTraffic("vb", 500):
        overview = launch("va", variables={"TERM": term}, ready="rx_dropped").styled()
    header, status, _tabs, *rest = overview.splitlines()
    colours = set(re.findall(r"\x1b\[(?:\d+;)*?((?:38;5;|48;5;)\d+|[34][0-7])m", "".join(rest)))
    assert len(colours) >= 3
    assert not {c for c in colours if c.startswith("4") or c in ("33", "37", "38;5;231")}


def test_a_c_locale_gets_ascii_and_names_stay_text(launch, kernel):
    kernel.counters("va", {"\x1b[2Jcafé": 1})
    with SteadyTraffic("vb", 500):
        variables = {"LC_ALL": "C", **kernel.variables}
        screen = launch("va", "--all", variables=variables, ready="##")
        assert all(pane.isascii() for pane in visit_panes(screen))
    screen.type("2/caf")
    screen.shows("\\x1b[2Jcaf\\xc3\\xa9")
    screen = launch("va", "--all", variables=kernel.variables)
    screen.type("2/é")
    screen.shows("\\x1b[2Jcafé")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_restores_the_terminal(launch, stop):
    screen = launch("va")
    os.kill(screen.pid, signal.SIGUSR1)
    screen.shows("baseline reset")
    os.kill(screen.pid, stop)
    screen.exits()


def test_a_terminal_that_cannot_be_drawn_on(launch):
    for term in ("dumb", "no-such-terminal"):
        screen = launch("va", variables={"TERM": term}, ready="status=1")
        assert f"terminal type '{term}'" in screen.errors.read_text()


def test_a_vanished_terminal_ends_it_even_if_sighup_is_ignored():
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["sh", "-c", 'trap "" HUP; exec "$@"', "sh", CHECKED, "va", "-i", "20ms", "-w", "a.jsonl"],
        stdin=theirs,
        stdout=theirs,
        env={**os.environ, "TERM": "xterm"},
    )
    os.close(theirs)
    wait_for(lambda: os.read(ours, 65536) and Path("a.jsonl").stat().st_size)
    os.close(ours)
    assert process.wait(PATIENCE) == 0


def test_random_keys_and_sizes(launch, kernel):
    kernel.counters("va", {f"tx_queue_{n}_packets": n for n in range(40)} | {"rx_64_bytes_phy": 1})
    choices = [*"123456789rm[] +-/<>Izvbeuwx?jkgG*!:\"é", "Enter", "Tab", "BTab", "PgUp", "PgDn"]
    chance = random.Random(1)
    with SteadyTraffic("vb", 500):
        screen = launch(variables=kernel.variables)
        for _ in range(12):
            screen.resize(chance.choice([3, 64, 65, 80, 141]), chance.choice([2, 16, 17, 24, 45]))
            screen.press("--", *chance.choices(choices, k=50), "C-u", "Enter")
    screen.resize(80, 24)
    screen.press("Enter", "C-u", "Enter", "1", "?")
    # tmux may tell the program of a resize late.
    screen.matches(r"^╭─ Help .{71}╮\n(.*\n){18}╰.* more below ─╯\n.*q quit")
    screen.press("End")
    screen.shows("the wheel scrolls")
    screen.quit()

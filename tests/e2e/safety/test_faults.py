"""Small storms, sudden ends and outputs that are stuck. tests/faults has the large ones."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

import storms
from bare_terminal import BareTerminal
from network import send
from program import CHECKED, PATIENCE, RELEASE, reports, run, wait_for

pytestmark = pytest.mark.usefixtures("veth")


def test_one_storm_after_another_loses_nothing(kernel):
    kernel.set("tiny-buffer")
    with storms.watch("--sources=link,ethtool,qdisc", interval="50ms",
                      env=storms.with_fake_host(kernel)) as screen:
        storms.churn_links(screen, 50)
        storms.overflow_netlink(screen, 100)
        storms.storm_of_sizes(screen, 10)
        storms.step_clock(screen, kernel, [-86400, 3600])
        storms.end_with_whole_logs(screen)


def test_the_files_of_a_run_replay_in_order_though_the_clock_went_back(kernel):
    with storms.watch("va", interval="10ms", logs=["a.jsonl", "%Y.nicstat"],
                      env=storms.with_fake_host(kernel), binary=RELEASE) as screen:
        storms.step_clock(screen, kernel, [-2 * storms.YEAR, -4 * storms.YEAR])
        screen.type("q")
        screen.ends()
    files = sorted(Path().glob("*.nicstat"))
    assert len(files) == 3 and reports("--replay", *files, *storms.LOGGED) == storms.logged()


def test_random_keys_live_and_then_in_the_recording():
    with storms.watch(interval="20ms") as screen:
        send("vb", 77)
        storms.wait_for_reports(screen, 3)
        storms.storm_of_keys(screen, 6)
        screen.type("q")
        screen.ends()
    with BareTerminal("--replay", "a.nicstat") as screen:
        storms.storm_of_keys(screen, 6)
        screen.type("q")
        screen.ends()


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGQUIT])
def test_a_hangup_or_quit_restores_the_terminal_and_ends_the_logs(stop):
    with storms.watch(interval="1h") as screen:
        send("vb", 77)
        screen.process.send_signal(stop)
        screen.ends()
    storms.assert_logs_hold(77)


@pytest.mark.parametrize("thread, fault", [(0, signal.SIGABRT), (2, signal.SIGSEGV)])
def test_a_crash_on_any_thread_restores_the_terminal(thread, fault):
    with BareTerminal(binary=RELEASE, wrapper=["prlimit", "--core=0"]) as screen:
        screen.signal_thread(screen.threads()[thread], fault)
        screen.ends(-fault)


def test_after_ctrl_s_the_logs_go_on_and_a_signal_still_ends_it():
    with storms.watch(interval="20ms") as screen:
        screen.stop_output()
        storms.wait_for_reports(screen, 10)
        storms.end_with_whole_logs(screen)


def test_in_the_background_the_logs_go_on(launch):
    screen = launch("va", "--log", "a.jsonl", interval="20ms")
    screen.press("C-z")
    screen.shows("Stopped")
    screen.type("clear; bg\n")
    send("vb", 9)
    wait_for(lambda: storms.latest().delta("rx_packets") == 9, screen.describe)
    assert "Receive" not in screen.text()
    screen.type("fg; echo status=$?\n")
    screen.matches(r"rx_dropped +9")
    screen.quit()


def test_a_dead_mount_holds_up_no_other_log_and_not_the_end(kernel):
    os.mkdir("mount")
    with storms.watch("--log=mount/b.csv", interval="20ms",
                      env=storms.with_fake_host(kernel)) as screen:
        kernel.set("dead-mount")
        screen.paints("LOG FAILING")
        send("vb", 77)
        screen.process.terminate()
        assert "mount/b.csv is not taking what is written to it; it lacks" in screen.ends(1)
    storms.assert_logs_hold(77)


def test_a_signal_is_seen_though_frames_never_run_out():
    """A replay always has its next frame ready, so only the limit on a turn lets a signal in."""
    run("va", "-q", "-i", "100us", "-n", "500", "--sources", "link", "--log", "a.nicstat",
        binary=RELEASE)
    command = [CHECKED, "--replay", "a.nicstat", "-o", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as replay:
        replay.stdout.readline()
        replay.terminate()
        count = 0
        for count, _ in enumerate(replay.stdout):
            time.sleep(0.002)  # A slow reader is the input here.
        assert replay.wait(PATIENCE) == 0 and count < 250

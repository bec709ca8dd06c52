"""Outputs that fill up, stop taking what is written, and recover."""

import contextlib
import ctypes
import os
import subprocess
import threading
from pathlib import Path

import pytest

import network
import storms
from bare_terminal import BareTerminal
from network import send
from program import CHECKED, PATIENCE, RELEASE, parse_json, run, wait_for
from test_storms import THREAD_CHECKED

CLONE_NEWNS = 0x20000
MNT_DETACH = 2
MOUNTED = [f"mount/{name}" for name in storms.LOGS]


def said(text):
    return sum(text in event["message"] for seen in storms.logged() for event in seen["events"])


@pytest.fixture
def small_disk():
    network.unshare(CLONE_NEWNS)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    os.mkdir("mount")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "small", "mount"], check=True)
    yield
    subprocess.run(["umount", "--lazy", "mount"], check=True)


@contextlib.contextmanager
def dead_mount():
    """Covers the small disk with a FUSE mount that has no server."""
    with open("/dev/fuse", "r+b", buffering=0) as fuse:
        options = f"fd={fuse.fileno()},rootmode=40000,user_id=0,group_id=0".encode()
        libc = ctypes.CDLL(None)
        assert libc.mount(b"dead", b"mount", b"fuse", 0, options) == 0
        yield
    assert libc.umount2(b"mount", MNT_DETACH) == 0


def test_logs_and_settings_on_a_mount_that_really_hangs(small_disk, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", os.path.abspath("mount"))
    logs = (f"--log={name}" for name in MOUNTED)
    # At exit, the leak checker would wait for the threads that hang.
    with BareTerminal("va", "-i", "50ms", *logs, binary=RELEASE) as screen, dead_mount():
        screen.paints("LOG FAILING")
        screen.type("W")
        screen.paints("Not saved")
        screen.type("q")
        assert screen.ends(1).count("is not taking") == len(MOUNTED)


def test_ctrl_c_ends_a_replay_whose_mount_hangs(small_disk):
    run("va", "-q", "-i", "20ms", "-n", "3", "-w", "mount/a.nicstat")
    with BareTerminal("-r", "mount/a.nicstat") as screen, dead_mount():
        screen.type(" ")
        state = Path(f"/proc/{screen.process.pid}/wchan")
        screen.wait_for(lambda: "fuse" in state.read_text())
        screen.type("\x03")
        assert "not answering" in screen.ends(1)


def test_a_disk_fills_and_is_cleared(small_disk):
    def fill():
        with contextlib.suppress(OSError), open("mount/filler", "ab", buffering=0) as filler:
            while filler.write(bytes(1 << 20)):
                pass

    in_mount = ["env", "--chdir=mount", f"XDG_CONFIG_HOME={Path.cwd()}/mount"]
    logs = [*(f"../{name}" for name in storms.LOGS), *storms.LOGS]
    with storms.watch(interval="20ms", logs=logs, wrapper=in_mount) as screen:
        screen.wait_for(lambda: fill() or said("No space left on device") >= len(MOUNTED))
        screen.paints("LOG FAILING")
        for key, refusal in ("s", "No snapshot"), ("W", "Not saved"):
            fill()
            screen.type(key)
            screen.paints(refusal)
        os.unlink("mount/filler")
        screen.wait_for(lambda: said("written again") == said("No space left on device"))
        send("vb", 77)
        screen.type("q")
        assert screen.ends(1).count("it lacks") == len(MOUNTED)
    storms.assert_logs_hold(77, [*storms.LOGS, *MOUNTED])


@pytest.mark.parametrize("recovers", [True, False])
def test_a_mount_dies(kernel, recovers):
    os.mkdir("mount")
    logs = [*MOUNTED, *storms.LOGS]
    with storms.watch(interval="20ms", logs=logs, env=storms.with_fake_host(kernel)) as screen:
        storms.wait_for_reports(screen, 2)
        kernel.set("dead-mount")
        screen.wait_for(lambda: said("is not taking") == len(MOUNTED))
        screen.type("LL")
        storms.storm_of_sizes(screen, 10)
        storms.wait_for_reports(screen, 5)
        screen.rests()
        if recovers:
            kernel.clear("dead-mount")
            screen.wait_for(lambda: said("written again") == len(MOUNTED))
        send("vb", 77)
        screen.process.terminate()
        assert screen.ends(1).count("it lacks") == len(MOUNTED)
    storms.assert_logs_hold(77, logs if recovers else storms.LOGS)


def test_q_closes_the_other_logs_and_gives_up_one_that_is_stuck(kernel):
    os.mkdir("mount")
    with storms.watch("--log=mount/b.csv", env=storms.with_fake_host(kernel)) as screen:
        kernel.set("dead-mount")
        screen.paints("LOG FAILING")
        send("vb", 77)
        screen.type("q")
        assert "mount/b.csv is not taking" in screen.ends(1)
    storms.assert_logs_hold(77)


def test_a_lone_log_on_a_dead_mount_does_not_outlast_a_signal(kernel):
    os.mkdir("mount")
    command = [CHECKED, "-q", "-i", "20ms", "--log=mount/a.jsonl"]
    with subprocess.Popen(command, env=storms.with_fake_host(kernel)) as process:
        try:
            wait_for(lambda: os.listdir("mount") and os.path.getsize("mount/a.jsonl"))
            kernel.set("dead-mount")
            wait_for((kernel.directory / "hanging").exists)
            process.terminate()
            assert process.wait(PATIENCE) == 1
        finally:
            process.kill()


@pytest.mark.parametrize("build", [{}, THREAD_CHECKED], ids=["address", "thread"])
def test_a_fifo_is_not_read_and_then_is(build):
    os.mkfifo("fifo.jsonl")
    with open(os.open("fifo.jsonl", os.O_RDONLY | os.O_NONBLOCK)) as fifo, \
            storms.watch("--log=fifo.jsonl", **build) as screen:
        screen.paints("LOG FAILING")
        storms.wait_for_reports(screen, 5)
        os.set_blocking(fifo.fileno(), True)
        copier = threading.Thread(target=lambda: Path("copy.jsonl").write_text(fifo.read()))
        copier.start()
        screen.wait_for(lambda: said("fifo.jsonl is being written again"))
        send("vb", 77)
        screen.type("q")
        assert "fifo.jsonl is not taking" in screen.ends(1)
        copier.join()
    storms.assert_logs_hold(77, [*storms.LOGS, "copy.jsonl"])
    assert len(storms.logged("copy.jsonl")) < len(storms.logged())


@pytest.mark.parametrize("recovers", [True, False])
def test_standard_output_and_error_are_not_read(recovers):
    command = [CHECKED, "-o", "json", "-i", "20ms", "-s", "1ms", *storms.log_options()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            wait_for(lambda: Path("a.prom").exists() and len(storms.logged()) > 20)
            network.ip("link add late type bridge")
            wait_for(lambda: storms.latest().find("rx_packets", device="late"))
            if recovers:
                next(line for line in process.stdout if parse_json(line)["events"] and
                     b'"type":"added"' in line)
            send("vb", 77)
            process.terminate()
            if recovers:
                assert b"standard output was not being read; it lacks" in process.stdout.read()
            assert process.wait(PATIENCE) == 1
        finally:
            process.kill()
    storms.assert_logs_hold(77)


@pytest.mark.parametrize("recovers", [True, False])
def test_the_terminal_stalls_as_behind_ssh(recovers):
    with storms.watch(interval="20ms") as screen:
        screen.resize(400, 150)
        screen.is_reading = False
        screen.wait_for(lambda: screen.type("\x0c") or screen.keys_waiting() > 100)
        storms.wait_for_reports(screen, 50)
        if recovers:
            screen.is_reading = True
            screen.paints("quit")
        storms.end_with_whole_logs(screen)

"""The storms at full size, with the screen on, fast sampling and a log of every format."""

import os
import signal
import subprocess

import pytest

import storms
from bare_terminal import BareTerminal
from network import SteadyTraffic, send
from program import CHECKED, PATIENCE, RELEASE, ROOT, reports
from storms import YEAR

# Older runtimes cannot cope with the address randomization of newer kernels.
THREAD_CHECKED = {"binary": ROOT / "build/thread-checked/nicstat-tui",
                  "wrapper": ["setarch", os.uname().machine, "-R"]}
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "1 2").split()]


def test_1000_links_come_and_go_and_leave_no_thread_or_descriptor():
    with storms.watch(interval="500ms") as screen:
        storms.churn_links(screen, 200)  # enough to open the sockets that only many links need
        before = screen.holdings()
        storms.churn_links(screen, 1000)
        screen.wait_for(lambda: all(now <= then for now, then in zip(screen.holdings(), before)))
        storms.end_with_whole_logs(screen)


def test_netlink_overflows_a_buffer_of_the_usual_size():
    with storms.watch() as screen:
        storms.overflow_netlink(screen, 20_000)
        storms.end_with_whole_logs(screen)


def test_10000_resizes():
    with storms.watch("va") as screen:
        storms.storm_of_sizes(screen, 500)
        storms.end_with_whole_logs(screen)


def test_the_wall_clock_is_stepped(kernel):
    dated = "--log=%Y.nicstat"
    with storms.watch(dated, env=storms.with_fake_host(kernel)) as screen, SteadyTraffic("va", 500):
        storms.step_clock(screen, kernel, [-50 * YEAR, 50 * YEAR, -3 * YEAR, 3 * YEAR])
        storms.step_clock(screen, kernel, [3 * YEAR - 3600, 3 * YEAR - 7200])
        storms.storm_of_sizes(screen, 30)
        storms.end_with_whole_logs(screen)
    files = sorted(name for name in os.listdir() if name[0].isdigit())
    whole = reports("--replay", *files, *storms.LOGGED)
    assert len(files) >= 5 and whole == storms.logged()
    for recording in ["a.nicstat"], files:
        with BareTerminal("--replay", *recording) as screen:
            storms.storm_of_keys(screen, 30)
            screen.type("q")
            screen.ends()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_keys_live_and_in_the_recording(kernel, seed):
    kernel.counters("va", {f"tx_queue_{n}_packets": n for n in range(40)} | {"rx_64_bytes_phy": 1})
    logs = storms.log_options()
    with BareTerminal("-i", "50ms", "-s", "1ms", *logs, env=kernel.env) as screen:
        with SteadyTraffic("vb", 500):
            for lap in range(4):
                send("va", 2000)
                storms.storm_of_keys(screen, 25, seed=f"{seed} {lap}")
        screen.rests()
        screen.type("q")
        assert screen.ends() == ""
    assert len({storms.total_in(log) for log in storms.LOGS}) == 1
    with BareTerminal("--replay", "a.nicstat") as screen:
        storms.storm_of_keys(screen, 100, seed)
        screen.rests()
        screen.type("q")
        screen.ends()


@pytest.mark.parametrize("wrapper", [[], ["env", "--ignore-signal=HUP"]], ids=["SIGHUP", "nohup"])
@pytest.mark.parametrize("is_stopped", [False, True], ids=["flowing", "stopped"])
def test_the_terminal_vanishes(wrapper, is_stopped):
    with storms.watch(interval="1h", wrapper=wrapper) as screen:
        if is_stopped:
            screen.stop_output()
            screen.wait_for(lambda: screen.type("?") or screen.keys_waiting() > 20)
        send("vb", 77)
        screen.vanish()
        assert screen.ends() == ""
    storms.assert_logs_hold(77)


def test_a_sanitizers_report_of_a_crash_is_kept():
    with storms.watch() as screen:
        screen.signal_thread(screen.threads()[-1], signal.SIGSEGV)
        assert "AddressSanitizer: SEGV" in screen.ends(99)


def test_every_ctrl_z_is_obeyed_while_it_paints():
    # Without a shell above it nothing stops, but the terminal is given back each time.
    with BareTerminal("-i", "1ms", binary=RELEASE) as screen:
        # The screen is entered twice at the start.
        for count in range(2, 202):
            screen.type("\x0c" * 20)
            screen.wait_for(lambda: not screen.keys_waiting())
            screen.process.send_signal(signal.SIGTSTP)
            screen.wait_for(lambda: screen.output.count(b"\x1b[?1049h") > count)
        screen.type("q")
        screen.ends()


def test_threads_do_not_race():
    with storms.watch(interval="200ms", **THREAD_CHECKED) as screen:
        with SteadyTraffic("vb", 2000):
            for keys in "rf", "PFr", "ffmone\n", "FFFP ", "r fL" + "L":
                screen.type(keys)
                screen.process.send_signal(signal.SIGUSR1)
                storms.churn_links(screen, 20)
            storms.storm_of_keys(screen, 40)
        screen.process.terminate()
        assert "ThreadSanitizer" not in screen.ends()


def test_a_closed_pipe_leaves_whole_logs():
    command = [CHECKED, "-o", "json", "-i", "20ms", "-s", "1ms", *storms.log_options()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"the logs go on" in process.stderr.readline()
        send("vb", 77)
        process.terminate()
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")
    storms.assert_logs_hold(77)

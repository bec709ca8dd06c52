"""Recordings on screen: the timeline, a pipe from elsewhere, and the L key."""

import csv
import os
import signal
import subprocess
from pathlib import Path

from network import send
from program import CHECKED, PATIENCE, Stream, reports


def counted(screen, delta):
    screen.matches(rf"rx_packets +\d+ +{delta} ")


def open_counters(launch, *arguments, **options):
    screen = launch("--replay", *arguments, "-a", "-f", "source:link rx_packets", **options)
    screen.press("2", "x")
    return screen


def test_the_timeline(veth, launch):
    with Stream("va", "--sample", "2ms", "--burst", "2k", "-w", "a.nicstat") as live:
        send("vb", 7)
        live.until_delta("rx_dropped", 7, source="link")
        live.next()
        live.signal(signal.SIGUSR1)
        live.until_event("mark")
        send("va", 500)
        live.until(lambda report: any(burst["dir"] == "tx" for burst in report["bursts"]))
        send("vb", 5)
        live.until_delta("rx_packets", 5, source="link")
    screen = open_counters(launch, "a.nicstat")
    screen.shows("paused 1x", f"from {os.uname().nodename[:20]}", "sample 2ms")
    counted(screen, 0)
    screen.press("n")
    screen.matches(r"rx_packets +[1-7] +[1-7] ")
    screen.press(",")
    counted(screen, 0)
    screen.press("r", "}", ",")
    counted(screen, 7)
    screen.press(".")
    screen.matches(r"rx_packets +7 +0 ")
    screen.press("}")
    screen.shows("There is no later mark.")
    screen.press(")", "0")
    screen.matches(r"va +tx")
    screen.press("2", "t")
    screen.type("noon\n")
    screen.shows("'noon' is no time")
    screen.press("C-u")
    screen.type("-1h\n")
    screen.shows("before the start", "baseline start")
    screen.press("L")
    screen.shows("for live devices, not recordings")
    screen.press("+", "+", "Space")
    screen.shows("end 5x", "baseline reset")
    counted(screen, 5)
    screen.press("[")
    counted(screen, 12)
    screen.click("━")
    screen.shows("paused")
    screen.quit()


def test_playing_follows_a_file_that_is_being_recorded(veth, launch):
    with Stream("va", "--log", "a.nicstat"):
        screen = open_counters(launch, "a.nicstat")
        screen.type("+++++ ")
        screen.shows("following")
        send("vb", 3)
        counted(screen, 3)
    screen.shows("end 60x")
    screen.quit()


def test_a_pipe_is_a_live_view_with_keys(veth, launch):
    os.mkfifo("pipe")
    command = ["sh", "-c", f"exec {CHECKED} va -i 50ms --log - >pipe"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as writer:
        screen = open_counters(launch, "pipe")
        # That is what makes ssh leave the keyboard alone.
        assert os.readlink(f"/proc/{writer.pid}/fd/0") == os.devnull
        send("vb", 4)
        counted(screen, 4)
        screen.press("r")
        screen.shows("baseline reset")
        send("vb", 2)
        counted(screen, 2)
        screen.press("t")
        screen.shows("for a recording in a file")
        writer.terminate()
        assert writer.wait(PATIENCE) == 0
    screen.shows("ENDED")
    screen.quit()


def test_the_log_key_records_and_closes_with_a_report(veth, launch):
    screen = launch("va", interval="5m")
    screen.press("L")
    table = Path(screen.matches(r"Logging to (\S+\.csv) and \.nicstat")[1])
    send("vb", 9)
    screen.press("L")
    screen.shows("log off")
    rows = [row for row in csv.DictReader(table.open()) if row["source"] == "link"]
    assert [row["delta"] for row in rows if row["name"] == "rx_packets"] == ["9"]
    [closing] = reports("--replay", table.with_suffix(".nicstat"))
    assert closing.delta("rx_packets", source="link") == 9
    assert closing["baseline"] == "start"
    screen.quit()

"""`-- COMMAND`, exit statuses and signals."""

import os
import re
import signal
import subprocess

import pytest

from network import send, send_command
from program import CHECKED, PATIENCE, Report, parse_json, run, wait_for

pytestmark = pytest.mark.usefixtures("veth")


def start(*arguments):
    return subprocess.Popen(
        [CHECKED, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -KILL $$", 137)])
def test_the_commands_failure_wins_and_the_summary_is_still_printed(script, status):
    assert "since baseline" in run("va", "--", "sh", "-c", script, status=status).stdout


def test_a_command_that_cannot_be_run():
    assert "cannot run 'no-such-thing'" in run("va", "--", "no-such-thing", status=127).stderr
    assert "Permission denied" in run("va", "--", os.devnull, status=126).stderr


def test_a_script_needs_no_first_line(tmp_path):
    script = tmp_path / "script"
    script.write_text("exit $1\n")
    script.chmod(0o755)
    assert "since baseline" in run("va", "--", script, "5", status=5).stdout


def test_a_glob_that_never_matched_is_a_failure():
    assert "no matching device" in run("x*", "--", "true", status=1).stderr


def test_a_device_removed_by_the_command_keeps_its_last_counts():
    text = run("va", "-a", "-f", "name:rx_packets", "--", "ip", "link", "del", "va").stdout
    assert re.search(r"rx_packets +- +0 ", text) and "va: removed" in text


def test_its_output_stays_out_of_a_machine_format():
    result = run("va", "-o", "json", "--", "echo", "-n", "hello")
    assert parse_json(result.stdout)["version"] == 1
    assert result.stderr == "hello"
    assert run("va", "--", "echo", "hello").stdout.startswith("hello\n# ")


def test_it_inherits_no_descriptors_and_no_signal_settings_of_ours():
    probe = ["sh", "-c", "ls /proc/$$/fd; grep -E 'SigBlk|SigIgn' /proc/self/status"]
    direct = subprocess.run(probe, capture_output=True, text=True).stdout
    ours = run("va", "-q", "--log", "out.csv", "--", *probe).stdout
    # The last 7 digits are the ordinary signals; posix_spawn ignores two of the C library's own.
    assert [line[-7:] for line in ours.splitlines()] == [line[-7:] for line in direct.splitlines()]


def test_the_text_summary_lists_only_what_moved():
    text = run("va", "--sources", "link", "--", *send_command("vb", 12345)).stdout
    rows = [line.split() for line in text.splitlines() if line.startswith("va")]
    assert [(row[2], row[4]) for row in rows] == [
        ("rx_packets", "12345"),
        ("rx_bytes", "740700"),
        ("rx_dropped", "12345"),
    ]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_summary_cleanly(stop, tmp_path):
    process = start("va", "--summary", "-o", "json", "-i", "1h", "--log", "out.jsonl")
    wait_for((tmp_path / "out.jsonl").exists)
    process.send_signal(stop)
    output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 0
    assert parse_json(output)["baseline"] == "start"
    assert (tmp_path / "out.jsonl").read_text() == output


def test_a_signal_is_passed_on_and_the_summary_covers_the_run():
    process = start("va", "-o", "json", "--", "sh", "-c", "echo ready; exec sleep 60")
    assert process.stderr.readline() == "ready\n"
    send("vb", 9)
    process.terminate()
    output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 128 + signal.SIGTERM
    assert Report(parse_json(output)).delta("rx_packets") == 9


def test_a_closed_pipe_ends_it_quietly():
    process = start("va", "-i", "10ms")
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(PATIENCE) == 0
    assert process.stderr.read() == ""


def test_a_reader_that_has_stopped_reading_does_not_keep_it_alive():
    # One such report is larger than a pipe holds.
    process = start("-o", "json", "-i", "10ms")
    process.stdout.read(1)
    process.terminate()
    assert process.wait(PATIENCE) == 1
    assert "cannot write to standard output" in process.stderr.read()

"""Recordings: replayed reports equal live ones, whatever has happened to the file."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from network import SteadyTraffic, add_veth, ethtool, ip, send, send_command
from program import CHECKED, PATIENCE, RELEASE, ROOT, Stream
from program import parse_json, report, reports, run, wait_for

FIXTURE = ROOT / "tests/fixtures/recording-v1.nicstat"
QUICK = "va", "--sources", "link", "-i", "2ms"


def replayed(*arguments, **options):
    return run("--replay", "-o", "json", *arguments, **options)


def record(name, count, *arguments, **options):
    """Returns the live reports, as text."""
    return run(*QUICK, "-n", str(count), "-o", "json", "--log", name, *arguments, **options).stdout


def test_replayed_reports_equal_live_ones(namespace):
    add_veth(queues=4)
    add_veth("vc", "vd")
    logs = [f"live.{extension}" for extension in ("jsonl", "csv", "txt", "prom", "nicstat")]
    options = [word for log in logs for word in ("--log", log)]
    watched = "va", "vc", "--sources", "link,ethtool", "--sample", "2ms", "--burst", "5k"
    with Stream(*watched, *options, binary=RELEASE) as live:
        with SteadyTraffic("vb", 2000):
            live.until(lambda report: report.delta("rx_packets", device="va", source="link"))
            live.signal(signal.SIGUSR1)
            live.until_event("mark")
            ethtool("-L va rx 2 tx 2")
            live.until_event("layout")
        send("vd", 3000)
        live.until(lambda report: any(burst["device"] == "vc" for burst in report["bursts"]))
        ip("link del vc")
        live.until_event("removed")
    again = [word.replace("live", "again") for word in options]
    assert run("--replay", "live.nicstat", "-q", *again).stderr == ""
    for log in logs[:-1]:
        assert Path(log.replace("live", "again")).read_text() == Path(log).read_text(), log
    for recording in "live.nicstat", "again.nicstat":
        assert reports("--replay", recording)[: len(live.seen)] == live.seen


@pytest.mark.parametrize("output", ["json", "text"])
def test_the_summary_of_a_command(veth, output):
    live = run("va", "-o", output, "-i", "10ms", "-w", "a.nicstat", "--", *send_command("vb", 77))
    assert "77" in live.stdout
    assert run("--replay", "a.nicstat", "--summary", "-o", output).stdout == live.stdout


def test_a_recording_since_boot_and_totals_from_any_other(veth):
    send("vb", 5)
    live = record("boot.nicstat", 2, "--since", "boot")
    assert replayed("boot.nicstat").stdout == live
    record("plain.nicstat", 2)
    totals = reports("--replay", "plain.nicstat", "--since", "boot")
    assert [report.delta("rx_packets") for report in totals] == [5, 5]


def test_a_range_is_as_it_was_live_and_its_summary_covers_only_itself(veth):
    with SteadyTraffic("vb", 5000):
        lines = record("a.nicstat", 300, binary=RELEASE).splitlines(keepends=True)
    live = [parse_json(line) for line in lines]
    limits = "--from", live[280]["time"], "--to", live[290]["time"]
    assert replayed("a.nicstat", *limits).stdout == "".join(lines[280:291])
    with open("a.nicstat", "rb") as file:
        cat = subprocess.Popen(["cat"], stdin=file, stdout=subprocess.PIPE)
    with cat:
        assert replayed("-", *limits, stdin=cat.stdout).stdout == "".join(lines[280:291])

    def received(report):
        return next(stat["delta"] for stat in report["stats"] if stat["name"] == "rx_packets")

    summary = report("--replay", "a.nicstat", "--summary", *limits)
    assert received(summary) == received(live[290]) - received(live[279]) > 0
    assert "the recording is from" in replayed("a.nicstat", "--from", "+1h", status=1).stderr


def test_a_killed_recording_replays_and_is_continued(veth):
    with subprocess.Popen([CHECKED, *QUICK, "-o", "json", "-w", "a.nicstat"], text=True,
                          stdout=subprocess.PIPE) as writer:
        seen = "".join(writer.stdout.readline() for _ in range(5))
        refusal = run("va", "-q", "--log", "a.nicstat", status=1).stderr
        writer.kill()
    assert "another process is recording" in refusal
    assert replayed("a.nicstat").stdout.startswith(seen)

    os.truncate("a.nicstat", os.path.getsize("a.nicstat") - 3)
    cut = replayed("a.nicstat")
    assert "a.nicstat is cut short or damaged at byte" in cut.stderr
    later = reports(*QUICK, "-n", "3", "--log", "a.nicstat")
    both = reports("--replay", "a.nicstat")
    assert "damaged at byte" in both[-3]["events"].pop(0)["message"]
    assert both == [parse_json(line) for line in cut.stdout.splitlines()] + later
    assert len(reports("--replay", "a.nicstat", "--summary")) == 2


def test_replay_resumes_after_damage(veth):
    live = record("a.nicstat", 40).splitlines()
    data = bytearray(Path("a.nicstat").read_bytes())
    data[len(data) // 2] ^= 0x40
    Path("a.nicstat").write_bytes(data)
    result = replayed("a.nicstat")
    lines = result.stdout.splitlines()
    assert "is damaged at byte" in result.stderr and "missing before" in result.stderr
    assert 30 <= len(lines) < 40 and (lines[0], lines[-1]) == (live[0], live[-1])


def test_a_full_disk_loses_only_what_did_not_fit(veth):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))

    command = [CHECKED, *QUICK, "-o", "json", "--log", "a.nicstat"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          preexec_fn=limit_files) as writer:
        next(line for line in writer.stdout if "cannot write to a.nicstat" in line)
        resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        next(line for line in writer.stdout if "is being written again" in line)
        writer.terminate()
        assert "it lacks" in writer.communicate(timeout=PATIENCE)[1]
    result = replayed("a.nicstat")
    assert "missing before" in result.stderr and "damaged" not in result.stderr
    assert "cannot write to a.nicstat" in result.stdout


@pytest.mark.parametrize(
    "contents, reason",
    [(b"my notes\n", "no recording"), (b"\x89NICSTAT\r\n\x02\x00....", "a later format")],
)
def test_a_file_that_is_not_ours_is_left_alone(veth, contents, reason):
    Path("a.nicstat").write_bytes(contents)
    assert reason in run("va", "-q", "--log", "a.nicstat", status=1).stderr
    assert reason in replayed("a.nicstat", status=1).stderr
    assert Path("a.nicstat").read_bytes() == contents


def test_a_file_cut_within_its_signature_is_continued(veth):
    Path("a.nicstat").write_bytes(b"\x89NIC")
    assert "no whole frame" in replayed("a.nicstat", status=1).stderr
    live = record("a.nicstat", 2)
    assert replayed("a.nicstat").stdout == live


def test_a_pipe_is_replayed_as_it_comes_and_its_writer_ends_with_its_reader(veth):
    command = [CHECKED, "va", "-i", "10ms", "--log", "-", "--log", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as writer:
        assert len(reports("--replay", "-", "-n", "3", stdin=writer.stdout)) == 3
        writer.stdout.close()
        assert (writer.wait(PATIENCE), writer.stderr.read()) == (0, b"")


def test_a_commands_output_stays_out_of_a_recording_on_stdout(veth):
    with open("a.nicstat", "wb") as file:
        assert run("va", "--log", "-", "--", "echo", "hello", stdout=file).stderr == "hello\n"
    assert replayed("a.nicstat", "--summary").stderr == ""


def test_a_recording_that_is_emptied_begins_again(veth):
    with Stream("va", "--log", "a.nicstat", interval="10ms") as live:
        live.freeze()
        os.truncate("a.nicstat", 0)
        live.thaw()
        wait_for(lambda: os.path.getsize("a.nicstat"))
        live.next()
    assert replayed("a.nicstat").stdout


def test_saved_text_can_be_recorded():
    Path("eth0.txt").write_text("".join(f"NIC statistics:\n     a: {n}\n" for n in (1, 5, 6)))
    live = replayed("eth0.txt", "--log", "a.nicstat").stdout
    assert replayed("a.nicstat").stdout == live
    assert "opened with --replay" in run("a.nicstat", status=2).stderr
    assert "not saved text" in replayed("eth0.txt", "--from", "03:00", status=1).stderr
    assert "has no dates" in replayed("a.nicstat", "--from", "03:00", status=1).stderr
    assert "this run reads" in replayed("a.nicstat", "--log", "a.nicstat", status=1).stderr


def test_version_1_stays_readable():
    """The log was written beside the recording. Later versions may add fields to reports."""
    logged = parse_json(FIXTURE.with_suffix(".json").read_text())

    def cut_to(model, value):
        if isinstance(model, dict):
            return {key: cut_to(model[key], value[key]) for key in model}
        if isinstance(model, list) and len(model) == len(value):
            return [cut_to(*pair) for pair in zip(model, value)]
        return value

    for limits in (), ("--from", logged["time"]):
        last = reports("--replay", FIXTURE, *limits)[-1]
        for part in "time", "baseline", "elapsed", "stats", "sampling":
            assert cut_to(logged[part], last[part]) == logged[part]

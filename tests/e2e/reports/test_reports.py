"""The report formats, and logs."""

import csv
import io
import itertools
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from network import ethtool, ip, send, send_command
from program import CHECKED, PATIENCE, RELEASE, Stream, parse_json, report, run, wait_for

pytestmark = pytest.mark.usefixtures("veth")

HEADER = (
    "time,device,source,name,value,delta,rate,peak,kind,unit,dir,queue,cpu,priority,instance,"
    "bucket,trouble"
)
BRIEF = ["va", "-i", "10ms", "-f", "name:rx_packets,rx_bytes"]
AWKWARD_NAMES = [
    "=cmd|' /c calc'!A0",
    "+1",
    "-1",
    "@SUM(A1)",
    'a,b "c";=d',
    "\x1b[2Jclear",
    "csi\u009b1m",
    "\udcff\udcfe",
    "  [hw] rx frames #1 ",
    "port.rx_dropped",
    "exactly_thirty_two_bytes_long_xx",
]


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_json_has_the_fields_of_the_contract():
    seen = report("va", "-i", "10ms", "-n", "1")
    assert seen["version"] == 1 and seen["baseline"] == "start"
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", seen["time"])
    queue = seen.stat("rx_queue_0_drops")
    expected = {"device": "va", "source": "ethtool", "kind": "counter", "unit": "packets"}
    expected |= {"dir": "rx", "queue": 0, "trouble": "drop", "value": 0, "delta": 0}
    assert expected.items() <= queue.items()
    gauge = seen.stat("peer_ifindex")
    assert (gauge["kind"], gauge["delta"], gauge["rate"]) == ("gauge", None, None)
    assert gauge["peak"] == gauge["value"] > 0
    assert seen.stat("TcpMaxConn")["value"] == -1
    labels = ("device", "source", "name", "dir", "queue", "cpu", "priority", "instance")
    identities = [tuple(stat.get(label) for label in labels) for stat in seen["stats"]]
    assert len(set(identities)) == len(identities)


def test_every_mix_of_sources_gives_valid_json():
    names = ["link", "ethtool", "softnet", "snmp"]
    for size in range(1, len(names) + 1):
        for chosen in itertools.combinations(names, size):
            seen = report("lo", "-l", "--sources", ",".join(reversed(chosen)), binary=RELEASE)
            assert [source["source"] for source in seen["sources"]] == list(chosen)
            assert {stat["source"] for stat in seen["stats"]} == set(chosen) - {"ethtool"}
    assert report("-l", "-f", "nothing_has_this_name")["stats"] == []


def test_csv_and_json_agree():
    output = run("va", "-o", "csv", "--log", "same.jsonl", "--", *send_command("vb", 5)).stdout
    stats = parse_json(Path("same.jsonl").read_text())["stats"]
    assert output.splitlines()[0] == HEADER + (
        ",lower_bound,verdict,harmful,unclear,intended,elsewhere,at_most,loss_share,losses,gaps"
        ",notes,unwatched")
    assert len(stats) > 100
    assert [row["name"] for row in table(output)[len(stats):]] == [
        "episode_packets", "episode_seconds", "episode_share"]
    for row, stat in zip(table(output), stats):
        for column in HEADER.split(",")[1:]:
            value = stat.get(column)
            if isinstance(value, float):
                assert float(row[column]) == value
            else:
                assert row[column] == ("" if value is None else str(value))


def test_text_hides_idle_stats_unless_all_are_asked_for():
    assert "No change seen in 2 stats" in run(*BRIEF, "-n", "1").stdout
    assert "rx_packets" in run(*BRIEF, "-n", "1", "--all").stdout
    assert re.search(r"va +link +rx_bytes +0 +Bytes of the", run("va", "--list").stdout)


def test_sort_and_repeated_filters():
    arguments = ["va", "-f", "delta>0", "-f", "source:link", "--sort", "delta"]
    seen = report(*arguments, "--", *send_command("vb", 5))
    assert [stat["name"] for stat in seen["stats"]] == ["rx_bytes", "rx_packets", "rx_dropped"]


def test_wire_rates_add_the_overhead_and_leave_the_rate_alone():
    arguments = ["va", "--wire", "--", *send_command("vb", 1000)]
    assert report(*arguments).stat("rx_bytes")["wire_estimate"]
    ethtool("-K va tso off gro off")
    seen = report(*arguments)
    octets = seen.stat("rx_bytes")
    assert octets["rate"] == pytest.approx(60_000 / seen["elapsed"], rel=1e-6)
    assert octets["wire_rate"] == pytest.approx(84_000 * 8 / seen["elapsed"], rel=1e-6)
    assert "wire_estimate" not in octets and "wire_rate" not in seen.stat("rx_packets")
    rows = table(run("-o", "csv", "-f", "name:rx_bytes", *arguments).stdout)
    assert float(rows[0]["wire_rate"]) == pytest.approx(float(rows[0]["rate"]) / 60 * 84 * 8)


def test_names_stay_text_in_every_format(kernel):
    ip("link set va down", "link set va name =\x1bc")
    kernel.counters("=\x1bc", {name: 2**64 - 1 for name in AWKWARD_NAMES})
    arguments = ["=*", "--list", "--sources", "ethtool"]
    outputs = {f: run(*arguments, "-o", f, env=kernel.env).stdout for f in ("text", "csv", "json")}
    for output in outputs.values():
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", output)
        assert "[hw] rx frames #1" in output and "port.rx_dropped" in output

    stats = parse_json(outputs["json"])["stats"]
    expected = [name.strip().replace("\udcff\udcfe", "\\xff\\xfe") for name in AWKWARD_NAMES]
    assert [stat["name"] for stat in stats] == expected
    assert {(stat["device"], stat["value"]) for stat in stats} == {("=\x1bc", 2**64 - 1)}

    assert len(table(outputs["csv"])) == len(AWKWARD_NAMES)
    for delimiter in ",;":
        for row in csv.reader(io.StringIO(outputs["csv"]), delimiter=delimiter):
            assert not any(cell.startswith(tuple("=+-@")) for cell in row)


def test_logs_are_appended_to_and_csv_has_one_header():
    logs = ["--log", "a.csv", "--log", "./a.csv", "--log", "a.jsonl", "-w", "a.txt"]
    for _ in range(2):
        assert run(*BRIEF, "-n", "2", "-q", *logs).stdout == ""
    names = [row["name"] for row in table(Path("a.csv").read_text())]
    assert names == ["rx_packets", "rx_bytes"] * 4
    assert len([parse_json(line) for line in Path("a.jsonl").read_text().splitlines()]) == 4
    assert Path("a.txt").read_text().count("since baseline") == 4


@pytest.mark.parametrize(
    "saved, columns",
    [
        (f"{HEADER}\ncut,off,in,mid", 17),
        (f"\ufeff{HEADER}\r\n", 17),
        (",".join(f'"{name}"' for name in HEADER.split(",")), 17),
        (f"{HEADER},wire_rate\n", 18),
    ],
    ids=["torn", "spreadsheet", "quoted", "wider"],
)
def test_appending_keeps_the_files_contents_and_columns(saved, columns):
    Path("a.csv").write_bytes(saved.encode())
    run(*BRIEF, "-n", "1", "-q", "--log", "a.csv")
    contents = Path("a.csv").read_bytes().decode()
    assert contents.startswith(saved)
    added = contents.splitlines()[len(saved.splitlines()):]
    assert [len(line.split(",")) for line in added] == [columns] * 2


def test_a_log_with_no_column_for_wire_rates_says_so():
    Path("a.csv").write_text(HEADER + "\n")
    assert "no wire_rate column" in run(*BRIEF, "-n", "1", "-q", "--wire", "-w", "a.csv").stderr
    assert len(Path("a.csv").read_text().splitlines()[1].split(",")) == 17


@pytest.mark.parametrize(
    "name, contents",
    [("a.csv", "name,age\n"), ("a.csv", HEADER + ",mine\n"), ("a.json", '{\n  "a": 1\n}\n')],
)
def test_a_foreign_file_is_refused_and_left_alone(name, contents):
    Path(name).write_text(contents)
    assert f"will not append to {name}" in run(*BRIEF, "--log", name, status=1).stderr
    assert Path(name).read_text() == contents


def test_a_log_that_cannot_be_opened_stops_everything_before_the_command_runs():
    errors = run("va", "--log", "missing/a.csv", "--", "touch", "ran", status=1).stderr
    assert "missing/a.csv: No such file or directory" in errors
    assert not Path("ran").exists()


def test_a_full_disk_is_reported_while_other_outputs_go_on():
    os.symlink("/dev/full", "full.csv")
    result = run(*BRIEF, "-n", "3", "--log", "full.csv", "--log", "a.jsonl", status=1)
    assert "No space left on device" in result.stderr and "lacks 3 reports" in result.stderr
    assert result.stdout.count("since baseline") == 3
    assert parse_json(Path("a.jsonl").read_text().splitlines()[1])["events"][0]["type"] == "log"
    assert "No space left" in run(*BRIEF, "-q", "-n", "3", "--log", "full.csv", status=1).stderr
    with open("/dev/full", "w") as full:
        assert "No space left" in run(*BRIEF, stdout=full, status=1).stderr


def test_a_write_that_fails_part_way_leaves_only_whole_reports():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (15000, 15000))

    result = run(*BRIEF, "-q", "-n", "20", "--log", "a.jsonl", status=1, preexec_fn=limit_files)
    assert "File too large" in result.stderr
    assert len([parse_json(line) for line in Path("a.jsonl").read_text().splitlines()]) > 1


def test_a_log_emptied_by_rotation_gets_its_header_again():
    log = Path("a.csv")
    with Stream("va", "-f", "name:rx_packets", "--log", "a.csv") as stream:
        wait_for(log.read_text)
        stream.freeze()
        os.truncate(log, 0)
        send("vb", 4)
        stream.thaw()
        stream.until_delta("rx_packets", 4)
    assert table(log.read_text())[-1]["delta"] == "4"


def test_a_log_gets_the_last_figures_of_each_baseline():
    log = Path("a.jsonl")
    arguments = ["va", "-q", "-i", "1h", "-f", "name:rx_packets", "--log", log]
    process = subprocess.Popen([CHECKED, *arguments])
    wait_for(log.exists)
    for count, frames in enumerate((600, 7), start=1):
        process.send_signal(signal.SIGUSR1)
        wait_for(lambda: log.read_text().count("\n") == count)
        send("vb", frames)
    process.terminate()
    assert process.wait(PATIENCE) == 0
    logged = [parse_json(line) for line in log.read_text().splitlines()]
    assert [seen["baseline"] for seen in logged] == ["start", "reset", "reset"]
    assert [seen["stats"][0]["delta"] for seen in logged] == [0, 600, 7]


def test_a_stream_of_marks_does_not_starve_the_reports():
    process = subprocess.Popen([CHECKED, "va", "-i", "300ms", "-n", "2"], stdout=subprocess.PIPE)
    assert b"since baseline 'start'" in process.stdout.readline()
    wait_for(lambda: process.send_signal(signal.SIGUSR1) or process.poll() is not None)
    assert process.returncode == 0
    assert process.stdout.read().count(b"since baseline") == 1

"""Logs that go to many files, and the links that root does not follow."""

import os
import time
from pathlib import Path

import pytest

from network import send
from program import ROOT, Report, Stream, parse_json, report, reports, run
from storms import with_fake_host

FIXTURE = ROOT / "tests/fixtures/recording-v1.nicstat"
QUICK = "va", "--sources", "link", "-i", "2ms"
EXTENSIONS = "nicstat", "csv", "jsonl", "txt"
STRANGER = 54321


def test_dated_files_replay_as_one_in_any_order_and_each_alone(veth, kernel):
    day = 86400
    to_noon = day // 2 - int(time.time()) % day
    kernel.set("clock-step", to_noon)
    in_utc = {**with_fake_host(kernel), "TZ": "UTC"}
    with Stream("va", "--log", "%F.nicstat", "--log", "%F.jsonl", env=in_utc) as live:
        today = live.next()["time"][:10]
        kernel.set("clock-step", to_noon + day)
        live.until(lambda seen: not seen["time"].startswith(today))
        live.next()
    logs = sorted(Path().glob("*.jsonl"))
    lines = [line for log in logs for line in log.read_text().splitlines()]
    files = [log.with_suffix(".nicstat") for log in logs]
    assert len(files) == 2
    assert run("--replay", "-o", "json", *reversed(files)).stdout.splitlines() == lines
    alone = [report["time"] for report in reports("--replay", files[-1])]
    assert alone == [parse_json(line)["time"] for line in logs[-1].read_text().splitlines()]


def test_a_replay_names_files_by_its_own_times():
    in_utc = {**os.environ, "TZ": "UTC"}
    run("--replay", FIXTURE, "-q", "-n", "1", "--log", "100%-%Y.csv", env=in_utc)
    year = reports("--replay", FIXTURE, "-n", "1")[0]["time"][:4]
    assert os.listdir() == [f"100%-{year}.csv"]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_limit_deletes_the_oldest_of_our_own_files_and_no_others(veth, extension):
    def old(name):
        return Path(f"{name}.{extension}")

    run(*QUICK, "-a", "-q", "-n", "1", "--log", old("log-2001"))
    ours = old("log-2001").read_bytes()
    for name in "log-2002", "log-2003-copy", "log-9999", "elsewhere":
        old(name).write_bytes(ours)
    old("log-2004").write_text("my notes\n" * 9)
    old("log-2005").symlink_to(old("elsewhere"))
    os.link(old("log-2002"), "kept")
    others = set(os.listdir()) - {old("log-2001").name}

    live = reports(*QUICK, "-a", "-n", "150", "--log", old("log-%Y"), "--log-limit", "20k")
    assert len(live) == 150
    assert others <= set(os.listdir()) and not old("log-2001").exists()
    new = set(os.listdir()) - others
    assert len(new) > 1 and all(name.startswith(f"log-{time.strftime('%Y')}") for name in new)
    assert 10_000 < sum(map(os.path.getsize, new)) <= 20_000
    if extension == "nicstat":
        result = run("--replay", "-o", "json", *new)
        assert result.stderr == ""
        assert parse_json(result.stdout.splitlines()[-1])["time"] == live[-1]["time"]


@pytest.mark.usefixtures("as_root")
@pytest.mark.parametrize("extension", [*EXTENSIONS, "prom"])
def test_root_follows_no_link_of_another_user(veth, extension):
    Path("private").mkdir()
    links = {f"a.{extension}": f"private/a.{extension}", "logs": "private"}
    for link, target in links.items():
        os.symlink(target, link)
        os.lchown(link, STRANGER, STRANGER)
    os.symlink(f"a.{extension}", f"ours.{extension}")
    for name in "a", "logs/a", "ours":
        result = run(*QUICK, "-q", "-n", "1", "--log", f"{name}.{extension}", status=1)
        assert f"symbolic link of user {STRANGER}" in result.stderr
    assert os.listdir("private") == []

    os.lchown(f"a.{extension}", 0, 0)
    run(*QUICK, "-q", "-n", "1", "--log", f"ours.{extension}")
    assert os.path.getsize(f"private/a.{extension}") and os.path.islink(f"a.{extension}")


def test_each_file_holds_the_saved_baseline_and_together_they_count_it_once(veth, kernel, tmp_path):
    def counts(seen):
        stats = seen.stat("tx_packets", source="link"), seen.stat("rx_packets", source="ethtool")
        return seen["baseline"], *((stat["delta"], "lower_bound" in stat) for stat in stats)

    env = {**with_fake_host(kernel), "TZ": "UTC", "XDG_STATE_HOME": str(tmp_path)}
    to_noon = 43200 - int(time.time()) % 86400
    kernel.set("clock-step", to_noon)
    kernel.counters("va", {"rx_packets": 100})
    nic = "va", "--sources", "link,ethtool"
    run(*nic, "--mark", "before", env=env)
    send("va", 7)
    kernel.counters("va", {"rx_packets": 50})
    logs = "--log", "%F.nicstat", "--log", "%F.jsonl"
    with Stream(*nic, "-a", "--since", "before", *logs, env=env) as live:
        for day in 1, 2:
            today = live.next()["time"][:10]
            kernel.set("clock-step", to_noon + day * 86400)
            live.until(lambda seen: not seen["time"].startswith(today))
            send("va", 1)
            live.until_delta("tx_packets", 7 + day, source="link")
    files = sorted(Path().glob("*.nicstat"))
    logged = [file.with_suffix(".jsonl").read_text().splitlines() for file in files]
    assert len(files) == 3
    together = run("--replay", "-a", "-o", "json", *reversed(files))
    assert (together.stdout.splitlines(), together.stderr) == (sum(logged, []), "")
    for file, lines in zip(files, logged):
        alone = reports("--replay", "-a", file)
        assert list(map(counts, alone)) == [counts(Report(parse_json(line))) for line in lines]
    for some in files[2:], files[1:], files[::2]:
        whole = report("--replay", "-a", "--summary", *some)
        assert counts(whole) == ("before", (9, False), (0, True))

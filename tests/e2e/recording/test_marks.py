"""Saved baselines. A reboot or a suspend is made by editing what the mark says of its time."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

import network
from blocks import plain_block, replace
from network import ip, send
from program import ROOT, Stream, report, reports, run

FIXTURE = ROOT / "tests/fixtures/mark-v1.json"
SECOND = 10**9
EARLIER_BOOT = {"boot_id": "earlier", "wall": SECOND}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state/nicstat-tui/marks"


@pytest.fixture
def edit(store):
    """Sets fields of the mark 'before', to a value or by a function of the old one."""

    def edit_fields(**fields):
        mark = json.loads((store / "before.json").read_text())
        for key, new in fields.items():
            mark[key] = new(mark[key]) if callable(new) else new
        (store / "before.json").write_text(json.dumps(mark))

    return edit_fields


@pytest.fixture
def marked(veth):
    """va sent 5 frames before the mark, and 7 after it."""
    send("va", 5)
    assert "saved baseline 'before'" in run("va", "--mark", "before").stdout
    send("va", 7)


def since(*arguments, name="before", **options):
    return report("--since", name, "--list", *arguments, **options)


def growth(seen, name="tx_packets", source="link", **fields):
    stat = seen.stat(name, source=source, **fields)
    return f"{'>=' if stat.get('lower_bound') else ''}{stat['delta']}"


def said(seen):
    return "\n".join(f"{event['device']}: {event['message']}" for event in seen["events"])


def test_reports_count_from_the_mark_until_reset(marked, edit):
    edit(uptime=1, monotonic=1)
    uptime = float(Path("/proc/uptime").read_text().split()[0])
    with Stream("va", "--since", "before", "--sources", "link", interval="250ms") as stream:
        first = stream.seen[0]
        assert (first["baseline"], growth(first)) == ("before", "7")
        assert first["elapsed"] == pytest.approx(uptime, abs=5)
        assert first["sampling"]["taken"] == 1
        assert (first.stat("tx_packets")["rate"], first.stat("tx_packets")["peak"]) == (0, 0)
        send("va", 3)
        assert growth(stream.until_delta("tx_packets", 10)) == "10"
        stream.signal(signal.SIGUSR1)
        assert growth(stream.until(lambda seen: seen["baseline"] == "reset")) == "0"


def test_an_undisturbed_gap_has_exact_counts_and_losses(marked):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        ip("link set lo up")
        udp.sendto(b"", ("127.0.0.1", 9))
    seen = report("va", "--since", "before", "--sources", "link,snmp", "--summary", "--", "true")
    assert (growth(seen), growth(seen, "UdpNoPorts", "snmp")) == ("7", "1")
    assert growth(seen, "IcmpMsgOutType3", "snmp") == "1"
    assert seen.stat("tx_packets")["rate"] == pytest.approx(7 / seen["elapsed"], rel=0.2)
    assert [(loss["cause"], loss["packets"]) for loss in seen["losses"]] == [("no_port", 1)]
    assert seen["events"] == []
    run("va", "-q", "--since", "before", "-l", "--fail-if", "tx_packets delta>6", status=3)


def test_a_recording_keeps_the_saved_baseline(marked, edit):
    for fields in {}, EARLIER_BOOT:
        edit(**fields)
        log = f"{len(fields)}.nicstat"
        live = reports("va", "--since", "before", "-n", "2", "-i", "20ms", "--log", log)
        assert reports("--replay", log) == live
        assert live[0]["baseline"] == "before"
    for name, count in ("boot", "12"), ("start", "0"):
        assert growth(report("--replay", "0.nicstat", "--summary", "--since", name)) == count


def test_a_rotated_recording_has_no_file_for_the_time_of_the_mark(marked):
    started = int(time.time())
    run("va", "--since", "boot", "-ql", "--log", "%s.nicstat")
    # A second may end between the opening of the log and the first frame.
    paths = sorted(Path().glob("*.nicstat"))
    assert int(paths[0].stem) >= started
    assert growth(report("--replay", paths[-1], "--list")) == "12"


def test_boot_shows_totals(marked):
    seen = since("va", name="boot")
    assert (seen["baseline"], growth(seen)) == ("boot", "12")


def test_boot_shows_the_totals_of_saved_dumps():
    Path("dump").write_text("NIC statistics:\n  rx_packets: 100\n  rx_crc_errors: 4\n")
    Path("later").write_text("NIC statistics:\n  rx_packets: 130\n  rx_crc_errors: 4\n")
    seen = report("--replay", "dump", "--since", "boot")
    assert (growth(seen, "rx_packets", "ethtool"), seen["elapsed"]) == ("100", None)
    seen = report("--replay", "dump", "later", "--since", "boot")
    assert growth(seen, "rx_packets", "ethtool") == "130"
    assert [loss["packets"] for loss in seen["losses"]] == [4]


@pytest.mark.parametrize(
    "fields, count, words",
    [
        (EARLIER_BOOT, ">=12", "rebooted since 'before'"),
        ({"boot_id": "a clone's"}, ">=0", "the clock puts the boot before that"),
        ({"boot_id": ""}, ">=0", "nothing tells if the machine has rebooted"),
        ({"time_namespace": 1}, "7", "its age is unknown"),
    ],
)
def test_another_boot_or_clock_has_no_age(marked, edit, fields, count, words):
    edit(**fields)
    seen = since("va")
    assert (growth(seen), seen["elapsed"]) == (count, None)
    assert words in said(seen)


def test_a_stepped_wall_clock_changes_no_figure(marked, edit):
    edit(wall=lambda wall: wall + 3600 * SECOND)
    seen = since("va")
    assert growth(seen) == "7" and 0 < seen["elapsed"] < 60
    assert "the clock was set back by" in said(seen)


def test_a_suspend_is_said_and_leaves_a_software_device_exact(marked, edit):
    edit(monotonic=lambda time: time + 630 * SECOND)
    seen = since("va")
    assert growth(seen) == "7"
    assert "was suspended for 10m" in said(seen)


def test_another_machine_is_refused(marked, edit):
    edit(machine="elsewhere", **EARLIER_BOOT)
    assert "saved on another machine" in run("--since", "before", "-l", status=1).stderr


def test_another_namespace_counts_from_now(marked):
    network.enter_new_namespace()
    network.add_veth()
    send("va", 50)
    seen = since("va")
    assert (growth(seen), growth(seen, "UdpNoPorts", "snmp")) == (">=0", ">=0")
    assert not seen.stat("dropped", source="softnet", cpu=None).get("lower_bound")
    assert "another network namespace" in said(seen)
    assert "other netns" in run("--marks").stdout


def test_a_renamed_device_keeps_its_counts(marked):
    ip("link set va down", "link set va name uplink")
    seen = since("uplink")
    assert growth(seen) == "7"
    assert "uplink: was called va" in said(seen)


def test_a_recreated_device_counts_from_zero_and_a_removed_one_is_named(marked):
    ip("link del va")
    assert "va: removed since 'before'" in said(since("lo"))
    network.add_veth()
    send("va", 50)
    seen = since("va", "vb")
    assert growth(seen, device="va") == ">=50"
    assert growth(seen, "rx_packets", device="vb") == "50"
    assert "va: recreated" in said(seen) and "vb: created since" in said(seen)


def test_a_device_that_moved_in_does_not_bring_old_counts(namespace):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as home:
        network.enter_new_namespace()
        ip("link add va index 50 type veth peer name vb", "link set va up", "link set vb up")
        send("va", 50)
        run("-N", str(home.pid), "--mark", "before")
        ip(f"link set va netns {home.pid}")
        seen = since("-N", str(home.pid), "va")
    assert growth(seen) == ">=0"
    assert "va: not saved in 'before'" in said(seen)


@pytest.mark.parametrize("own_sysfs", [False, True])
def test_a_new_device_at_the_old_index_is_noticed(namespace, own_sysfs):
    # --netns reads a /sys of the namespace, which tells links apart even at one address.
    where = ["-N", "/proc/self/ns/net"] if own_sysfs else []
    address = "address 02:00:00:00:00:07" if own_sysfs else ""
    create = f"link add va index 7 {address} type veth peer name vb"
    ip(create, "link set va up", "link set vb up")
    run("va", *where, "--mark", "before")
    ip("link del va", create, "link set va up", "link set vb up")
    seen = since("va", *where)
    assert growth(seen) == ">=0"
    assert "recreated" in said(seen)


def test_counters_that_fall_come_or_go_leave_lower_bounds(veth, kernel):
    kernel.counters("va", {"rx_packets": 100, "tx_packets": 100, "rx_queue_1_packets": 9})
    run("va", "--mark", "before", env=kernel.env)
    for counters, counts, words in [
        ({"rx_packets": 99, "rx_queue_1_packets": 9}, [">=0", ">=30"], "rx_packets fell"),
        ({"rx_packets": 110, "rx_queue_2_packets": 9}, [">=10", ">=30"], "1 counters are gone"),
    ]:
        kernel.counters("va", {"tx_packets": 130, **counters})
        seen = since("va", env=kernel.env)
        assert [growth(seen, name, "ethtool") for name in ("rx_packets", "tx_packets")] == counts
        assert words in said(seen) and growth(seen) == "0"
    assert growth(seen, "rx_queue_2_packets", "ethtool") == ">=0"


def test_a_source_that_failed_at_the_mark_counts_from_now(veth, kernel):
    kernel.counters("va", {"rx_packets": 100})
    kernel.set("va.errno", 5)
    assert "va ethtool is left out" in run("va", "--mark", "before", env=kernel.env).stderr
    kernel.clear("va.errno")
    seen = since("va", env=kernel.env)
    assert growth(seen, "rx_packets", "ethtool") == ">=0"
    assert "ethtool was not read for 'before'" in said(seen)


def test_a_new_qdisc_counts_from_zero_and_its_narrow_counters_may_wrap(marked, edit):
    subprocess.run("tc qdisc add dev va root pfifo limit 0".split(), check=True)
    with network.packet_socket("va") as sender, pytest.raises(OSError):
        sender.send(network.frame())
    assert growth(since("va"), "drops", "qdisc") == "1"
    edit(**{clock: lambda time: time - 30 * SECOND for clock in ("wall", "uptime", "monotonic")})
    seen = since("va")
    assert growth(seen, "drops", "qdisc") == ">=1"
    assert "qdisc: narrow counters may have wrapped" in said(seen)


def test_a_block_is_matched_by_its_path_and_may_have_a_new_writer():
    Path("other").mkdir()
    replace("block", plain_block({"sent": 10}))
    run("shm:block", "--mark", "before")
    for path, count in ("block", ">=15"), ("other/block", ">=0"):
        replace(path, plain_block({"sent": 25}))
        assert growth(since(f"shm:{path}"), "sent", "shm") == count


def test_version_1_is_still_read(namespace, kernel, store, edit):
    ip("link add va index 7 address 02:00:00:00:00:07 type veth peer name vb")
    run("va", "--mark", "before")
    edit(devices=json.loads(FIXTURE.read_text())["devices"], later_field=1)
    counters = {
        "rx_queue_1_packets": 2**64 - 2,
        "tx_prio3_packets": 32,
        "rx_65_to_127_bytes": 403,
        os.fsdecode(b"odd\xff\\"): 9,
    }
    kernel.counters("va", counters)
    seen = since("va", "--sources", "ethtool", env=kernel.env)
    assert [stat["delta"] for stat in seen["stats"]] == [614, 2, 3, 4]
    assert seen["events"] == []
    (store / "before.json").write_bytes(FIXTURE.read_bytes())
    assert json.loads(run("--marks", "-o", "json").stdout) == {
        "name": "before",
        "time": "2026-01-02T03:04:05.678901Z",
        "state": "other machine",
        "devices": ["va", "port0"],
    }


def test_marks_are_replaced_listed_and_removed(veth, store, monkeypatch):
    assert run("--marks").stdout == ""
    assert run("va", "-q", "--mark", "vor dem Ändern").stdout == ""
    assert "replaced baseline" in run("vb", "--mark", "vor dem Ändern").stdout
    assert run("--marks").stdout.splitlines()[1].split()[-2:] == ["current", "vb"]
    assert "vor dem Ändern" in run("--complete", "--since", "v").stdout
    run("--unmark", "vor dem Ändern")
    assert list(store.iterdir()) == []
    for flag in "--unmark", "--since":
        assert "no baseline 'gone' is saved in" in run(flag, "gone", status=1).stderr
    monkeypatch.setenv("XDG_STATE_HOME", "relative")
    monkeypatch.setenv("HOME", os.getcwd())
    run("va", "--mark", "x")
    assert Path(".local/state/nicstat-tui/marks/x.json").exists()


def test_a_mark_that_cannot_be_written_leaves_the_old_one(marked, store):
    limit = ["prlimit", "--fsize=100"]
    assert "File too large" in run("va", "--mark", "before", wrapper=limit, status=1).stderr
    assert [path.name for path in store.iterdir()] == ["before.json"]
    assert growth(since("va")) == "7"


def test_a_damaged_mark_is_refused_and_does_not_hide_the_others(store):
    store.mkdir(parents=True)
    good = FIXTURE.read_text()
    damaged = {
        good[:400]: "it is damaged",
        "[]": "it is no saved baseline",
        good.replace('"version":1', '"version":2'): "needs a later nicstat-tui",
        good.replace('"count":30', '"count":-30'): "'count' is missing or wrong",
        good.replace('"uptime"', '"upkeep"'): "'uptime' is missing or wrong",
    }
    for number, text in enumerate([*damaged, good]):
        (store / f"mark{number}.json").write_text(text)
    listed = run("--marks", status=1)
    assert "mark5" in listed.stdout
    for line, words in zip(listed.stderr.splitlines(), damaged.values()):
        assert words in line
    assert "mark0.json: it is damaged" in run("--since", "mark0", status=1).stderr


def test_wrong_usage_saves_nothing(store):
    for arguments, words in {
        "--mark ../up": "have no /",
        "--unmark a/b": "have no /",
        "--since \x1b[m": "'\\x1b[m' must be printable",
        "--mark boot": "built-in",
        f"--mark {'x' * 32}": "1 to 31 bytes",
        "--mark a --since b": "--mark cannot go with --since",
        "--mark a -- true": "cannot go with a command",
        "--mark a --take-counts": "would clear the counts",
        "--marks eth0": "take no target",
        "--replay dump --since a": "no saved baseline",
    }.items():
        assert words in run(*arguments.split(), status=2).stderr
    assert not store.exists()


def test_the_screen_opens_on_the_saved_mark_which_cannot_be_moved(marked, launch):
    terminal = launch("va", "--since", "before", ready="baseline before")
    terminal.press("2")
    terminal.matches(r"tx_packets +12 +7 ")
    terminal.press("]")
    terminal.shows("baseline start")
    terminal.press("m")
    terminal.type("before\n")
    terminal.shows("'before' cannot be moved")


def test_a_renamed_stat_lines_up_with_its_former_name(store):
    replace(Path("block"), plain_block({"phy-RxErrors": 5}))
    run("shm:block", "--mark", "before")
    run("shm:block", "-n", "1", "-i", "10ms", "--log", "old.nicstat")
    replace(Path("block"), plain_block({"phydev-RxErrors": 12}))
    assert since("shm:block").delta("phydev-RxErrors") == 7
    assert report("--replay", "old.nicstat", "--all").stat("phydev-RxErrors")["value"] == 5

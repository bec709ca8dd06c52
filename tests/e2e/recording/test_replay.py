"""Saved `ethtool -S` text, in the forms that people save it in."""

import csv
import os
import subprocess
from pathlib import Path

import pytest

import network
from program import report, reports, run

INFO = "driver: {}\nversion: 2\nfirmware-version: 1.5\nbus-info: {}\nsupports-test: no\n"


def dump(packets, header=True, indent="     ", **more):
    counters = {"rx_packets": packets, "rx_bytes": 100 * packets, "[0]: tx_bytes": 9, **more}
    lines = "".join(f"{indent}{name}: {value}\n" for name, value in counters.items())
    return ("NIC statistics:\n" if header else "") + lines


def save(*texts):
    paths = [f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts):
        Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return paths


def replay(*texts, options=(), **settings):
    return report("--replay", "--summary", *options, *save(*texts), **settings)


def deltas(seen):
    return {stat["device"]: stat["delta"] for stat in seen.find("rx_packets")}


def quoted(text, signs):
    return "".join(signs + line for line in text.splitlines(keepends=True))


def test_what_the_real_ethtool_printed_gives_the_frames_sent(veth):
    network.count_by_queue("vb", "va")
    script = "date -Ins; ethtool -i vb; ethtool -S vb"
    with open("loop.txt", "w") as out:
        for count in (0, 25, 50):
            network.send("va", count)
            subprocess.run(script, shell=True, stdout=out, check=True)
    first, second = reports("--replay", "loop.txt")
    name = "rx_queue_0_xdp_packets"
    assert (first.delta(name), second.delta(name)) == (25, 75)
    assert first.stat(name)["rate"] == pytest.approx(25 / first["elapsed"], rel=1e-4)
    assert second["devices"][0]["driver"] == "veth"


def test_without_times_there_are_deltas_and_no_rates():
    seen = replay(dump(10), dump(2**57))
    stat = seen.stat("rx_bytes")
    assert (stat["value"], stat["delta"]) == (100 * 2**57, 100 * 2**57 - 1000)
    assert (stat["rate"], stat["peak"], stat["ifindex"], stat["source"]) == (
        None, None, None, "ethtool")
    assert (seen["time"], seen["elapsed"], seen["netns"]) == (None, None, None)
    assert "driver" not in seen["devices"][0]
    rows = list(csv.DictReader(run("-r", "0.txt", "1.txt", "-o", "csv").stdout.splitlines()))
    assert [(row["time"], row["rate"]) for row in rows] == [("", "")] * 3
    assert "unknown time since baseline" in run("-r", "0.txt", "1.txt").stdout


def test_an_interval_gives_rates_and_each_later_dump_a_report():
    paths = save(dump(0) + dump(10) + dump(50))
    seen = reports("-r", "-i", "2", *paths)
    assert [(r["elapsed"], r.stat("rx_packets")["rate"]) for r in seen] == [(2, 5), (4, 20)]
    assert len(reports("-r", "-n", "1", *paths)) == 1
    run("-r", "-q", "--log", "out.jsonl", *paths)
    assert len(Path("out.jsonl").read_text().splitlines()) == 2


def test_one_dump_lists_its_values_from_standard_input():
    assert report("-r", "-", input=dump(7)).stat("rx_bytes")["value"] == 700
    assert "[0]: tx_bytes" in run("-r", "-", input=dump(7)).stdout


FORMS = {
    "no header": lambda n: dump(n, header=False, indent=""),
    "crlf": lambda n: dump(n).replace("\n", "\r\n"),
    "cr": lambda n: dump(n).replace("\n", "\r"),
    "bom": lambda n: dump(n).encode("utf-8-sig"),
    "utf-16": lambda n: dump(n).replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda n: ("\ufeff" + dump(n)).encode("utf-16-be"),
    "utf-16 unmarked": lambda n: dump(n).encode("utf-16-le"),
    "blank lines": lambda n: "\n" + dump(n).replace("\n", " \n\n"),
    "no-break spaces": lambda n: dump(n).replace(" ", "\u00a0"),
    "tabs": lambda n: dump(n, indent="\t"),
    "mail": lambda n: "On Monday, the reporter wrote:\n" + quoted(dump(n) + "\n", "> "),
    "mail twice": lambda n: quoted("$ ethtool -S eth0\n" + dump(n), ">> > "),
    "markdown": lambda n: f"```console\n{dump(n)}```\n",
    "prompts": lambda n: f"[root@db ~]# sudo /sbin/ethtool -S eth0\n{dump(n)}[root@db ~]# \n",
    "powershell": lambda n: f"PS C:\\Users> ssh db ethtool -S eth0\n{dump(n)}PS C:\\Users>\n",
    "terminal log": lambda n: "\x1b]0;me@db\a\x1b[32mme@db\x1b[0m:~$ ethtool -S eth0\r\r\n"
    + f"\x1b[?2004l\r{dump(n)}^C\n",
    "other commands": lambda n: f"# ethtool -g eth0\nRX:\t{n}\n# ethtool -S eth0\n{dump(n)}",
    "corrected typing": lambda n: f"db# ethtool -s\b\x1b[KS eth{n}\b\b0\n{dump(n)}",
    "a session": lambda n: f"Last login: Mon Jan 5 10:00:{n} 2026\n$ cat /proc/uptime\n1.5 {n}\n"
    + f"$ ethtool -g eth0; ethtool -S eth0\nRing parameters for eth0:\nRX: {n}\n{dump(n)}",
    "numbered rounds": lambda n: f"Iteration: {n}\n{dump(n)}",
    "coloured by grep": lambda n: dump(n, False).replace("x_", "\x1b[1m\x1b[Kx_\x1b[m\x1b[K"),
    "headings": lambda n: f"=== {'before' if n == 10 else 'after'} ===\n{dump(n)}",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_counters(form):
    before, after = FORMS[form](10), FORMS[form](25)
    for seen in replay(before, after), replay(before + after):
        found = [(stat["name"], stat["delta"]) for stat in seen["stats"]]
        assert found == [("rx_packets", 15), ("rx_bytes", 1500), ("[0]: tx_bytes", 0)]


@pytest.mark.parametrize(
    "first, second, time",
    [
        ("Thu Dec 31 23:59:58 UTC 2026", "Fri Jan  1 00:00:02 UTC 2027", "2027-01-01T00:00:02"),
        ("Thu 31 Dec 2026 12:59:58 PM EST", "Thu 31 Dec 2026 01:00:02 PM EST", "T18:00:02"),
        ("So 25. Okt 02:59:58 CEST 2026", "So 25. Okt 02:00:02 CET 2026", "10-25T01:00:02"),
        ("mar. 01 déc. 2026 10:00:00 CET", "mar. 01 déc. 2026 10:00:04 CET", "12-01T09:00:04"),
        ("Thu, 31 Dec 2026 10:00:00 +0530", "Thu, 31 Dec 2026 10:00:04 +0530", "T04:30:04"),
        ("2026-12-31T10:00:00,25-08:00", "2026-12-31T10:00:04,250-08:00", "T18:00:04.250000Z"),
        ("== 2026-12-31 10:00:00 ==", "== 2026-12-31 10:00:04 ==", "2026-12-31T08:00:04"),
        ("1800000000.5", "1800000004.500000000", "2027-01-15T08:00:04.5"),
        ("2026年 12月 31日 星期四 10:00:00 CST", "2026年 12月 31日 星期四 10:00:04 CST", None),
        ("2026. 12. 31. (목) 10:00:00 KST", "2026. 12. 31. (목) 10:00:04 KST", "12-31T01:00:04"),
        ("Dec 3 10:00:00 UTC 2026 outage 1", "Dec 3 10:00:04 UTC 2026 outage 2", "12-03T10:00:04"),
        ("20261231-100000", "time: 2026-12-31_10-00-04", "2026-12-31T08:00:04"),
        ("23:59:58", "00:00:02", None),
    ],
)
def test_dates_give_the_rate(first, second, time):
    env = {**os.environ, "TZ": "XXX-2"}
    leading = f"{first}\n{dump(0)}{second}\n{dump(100)}"
    for text in leading, f"{dump(0)}{first}\n{dump(100)}{second}\n":
        seen = replay(text, env=env)
        assert (seen["elapsed"], seen.stat("rx_packets")["rate"]) == (4, 25)
        assert time in seen["time"] if time else seen["time"] is None


def test_dated_files_are_put_in_order_and_their_dates_outrank_the_interval():
    seen = replay("1800000010\n" + dump(60), "1800000000\n" + dump(10), options=["-i", "1"])
    assert seen.stat("rx_packets")["rate"] == 5
    assert "not from --interval" in seen["events"][0]["message"]


@pytest.mark.parametrize(
    "second, reason",
    [
        ("", "no date of its own"),
        ("1799999999\n", "dated before"),
        ("1800000000\n", "the same date"),
        ("From: a reporter\nDate: Fri, 15 Jan 2027 09:00:00 +0000\n", "no date of its own"),
        ("Date: Fri, 15 Jan 2027 09:00:00 +0000\nSubject: drops\n", "no date of its own"),
        ("$ uname -v\n#1 SMP Fri Jan 15 09:00:00 UTC 2027\n", "no date of its own"),
    ],
)
def test_dates_that_cannot_be_trusted_give_no_rates_and_say_why(second, reason):
    seen = replay("1800000000\n" + dump(10) + second + dump(60))
    assert (seen.delta("rx_packets"), seen.stat("rx_packets")["rate"]) == (50, None)
    assert "0.txt:" in seen["events"][0]["message"] and reason in seen["events"][0]["message"]


@pytest.mark.parametrize(
    "sample, names",
    [
        ("$ ethtool -S eth0\n{}$ ethtool -S lan\n{}", ("eth0", "lan")),
        ("$ for i in eth0 lan; do ethtool -S $i; done\n{}{}", ("eth0", "lan")),
        ("$ ethtool -S lo; ethtool -S a; ethtool -S b\nno stats available\n{}{}", ("a", "b")),
        ("$ for i in lo a b; do ethtool -S $i 2>/dev/null; done\n{}{}", ("a", "b")),
        ("$ for i in 0 1; do ethtool -S eth$i; done\n{}{}", ("eth0", "eth1")),
        ("$ for i in $(ls); do ethtool -S $i; done\n{}{}", ("$i#1", "$i#2")),
        ("$ ethtool -S $A\n{}$ ethtool -S $B\n{}", ("$A", "$B")),
        ("$ ssh -p 22 me@a ethtool -S x\n{}$ ssh b.example ethtool -S x\n{}", ("x@a", "x@b")),
        ("# ethtool -S x\n{}# ip netns exec blue ethtool -S x\n{}", ("x", "blue/x")),
        ("a:~ # ethtool -S x\n{}b% ip a\n1: lo\nb% sudo ethtool -S x\n{}", ("x@a", "x@b")),
        ("== a ==\n$ ethtool -S x\n{}== b ==\n$ ethtool -S x\n{}", ("x@a", "x@b")),
        ("== db1 eth0 ==\n{}== db1 eth1 ==\n{}", ("db1 eth0", "db1 eth1")),
        ("== stats for port 1 ==\n{}== stats for port 2 ==\n{}", ("port 1", "port 2")),
        ("eth0\n{}lan\n{}", ("eth0", "lan")),
        ("=== eth0 ===\n{}# eth1\n{}", ("eth0", "eth1")),
        ("me@a:~$ ethtool -S eth0\n{}me@b:~$ ethtool -S eth0\n{}", ("eth0@a", "eth0@b")),
        (INFO.format("ice", "1") + "{}" + INFO.format("ice", "2") + "{}", ("dump1", "dump2")),
        ("{date}\n{}{}", ("dump1", "dump2")),
        ("{}{}", ("dump1", "dump2")),
    ],
)
def test_interfaces_in_one_file_are_never_mixed(sample, names):
    before = sample.format(dump(10), dump(5000), date=1800000000)
    after = sample.format(dump(11), dump(5002), date=1800000001)
    assert deltas(replay(before, after)) == dict(zip(names, (1, 2)))


@pytest.mark.parametrize(
    "paths, expected",
    [
        ("eth0-before.txt eth0-after.txt", {"eth0": 5}),
        ("ethtool_-S_ens3.before ethtool_-S_ens3_2.txt", {"ens3": 5}),
        ("sosreport-a-2026-01-01/ethtool_-S_x sosreport-a-2026-01-02/ethtool_-S_x", {"x": 5}),
        ("sosreport-a-2026/ethtool_-S_x sosreport-b-2026/ethtool_-S_x", {"x@a": 10, "x@b": 15}),
        ("ethtool_-S_x ip_netns_exec_blue_ethtool_-S_x", {"x": 10, "blue/x": 15}),
        ("eth0.txt eth0.10.txt", {"eth0": 10, "eth0.10": 15}),
    ],
)
def test_a_files_name_tells_its_interface_and_host(paths, expected):
    for path, packets in zip(paths.split(), (10, 15)):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(dump(packets))
    Path("ethtool_-S_lo").write_text("no stats available\n")
    assert deltas(report("-r", "--summary", "ethtool_-S_lo", *paths.split())) == expected


@pytest.mark.parametrize("remark", ["  # checked", " <--- was: 3", "\t← here", " // 2 more"])
def test_a_remark_after_a_count_is_passed_over(remark):
    seen = replay(dump(10), dump(25).replace(": 25\n", f": 25{remark}\n"))
    assert deltas(seen) == {"dump": 15}


def test_a_command_with_fewer_dumps_than_names_is_refused():
    paths = save("$ for i in br0 a b; do ethtool -S $i 2>/dev/null; done\n" + dump(1) + dump(9))
    assert "0.txt:1: the command names 3 interfaces" in run("-r", *paths, status=1).stderr


def test_a_number_that_may_have_been_cut_is_not_used():
    seen = replay(dump(1000)[: dump(1000).index("100000") + 2], dump(1001))
    assert (seen.delta("rx_packets"), seen.delta("rx_bytes")) == (1, 0)
    assert seen.stat("rx_bytes")["lower_bound"]
    assert "0.txt seems cut short" in seen["events"][0]["message"]
    assert replay(dump(1) + dump(2) + dump(4)[:-12]).delta("rx_packets") == 3
    assert replay(dump(1).rstrip(), dump(2).rstrip())["events"] == []


def test_uneven_whole_seconds_and_an_unknown_driver_are_remarked_on():
    text = "".join(f"180000000{second}\n{dump(second)}" for second in (0, 1, 3))
    messages = [event["message"] for event in replay(text, options=["--driver", "igbb"])["events"]]
    assert "whole seconds" in messages[0] and "a driver called 'igbb'" in messages[1]


def test_dumps_of_different_drivers_are_different_interfaces():
    ours, theirs = ({f"{prefix}_{letter}": 0 for letter in "abcdef"} for prefix in "xy")
    seen = replay(dump(10, **ours) + dump(500, **theirs) + dump(11, **ours) + dump(502, **theirs))
    assert deltas(seen) == {"dump1": 1, "dump2": 2}


def test_a_dump_without_its_prompt_joins_the_one_interface_it_can_be_of():
    named = "$ ethtool -S eth0\n" + dump(10)
    assert deltas(replay(named, dump(15))) == {"eth0": 5}
    paths = save(named + "$ ethtool -S eth1\n" + dump(90), dump(15))
    assert "1.txt:2: cannot tell which interface" in run("-r", *paths, status=1).stderr


def test_an_interface_missing_from_a_sample_keeps_its_last_values():
    seen = replay("eth0\n" + dump(1) + dump(2) + dump(4), "eth1\n" + dump(10) + dump(30))
    assert deltas(seen) == {"eth0": 3, "eth1": 20}
    assert seen.source("ethtool", "eth1")["state"] == "stale"


def test_the_driver_comes_from_the_flag_a_paste_or_a_sosreport():
    assert replay(dump(1), options=["--driver", "igb"])["devices"][0]["driver"] == "igb"
    pasted = replay(dump(1) + INFO.format("ice", "0000:01:00.0"))
    assert (pasted["devices"][0]["driver"], len(pasted["stats"])) == ("ice", 3)
    Path("ethtool_-S_ens3").write_text(dump(1))
    Path("ethtool_-i_ens3").write_text(INFO.format("ena", ""))
    [device] = report("-r", "ethtool_-i_ens3", "ethtool_-S_ens3")["devices"]
    assert (device["device"], device["driver"], device["firmware"]) == ("ens3", "ena", "1.5")


def test_a_reset_and_a_change_of_channels_invent_nothing():
    seen = replay(dump(900, rx_queue_1_packets=5), dump(1000, rx_queue_1_packets=8), dump(40))
    assert (seen.delta("rx_packets"), seen.stat("rx_packets")["lower_bound"]) == (100, True)
    assert (seen.delta("rx_queue_1_packets"), seen.stat("rx_queue_1_packets")["value"]) == (3, None)
    assert {"reset", "layout"} <= set(seen.event_types())


def test_a_drivers_facts_give_wraps_signs_and_absent_values():
    seen = replay("rx_missed: 65530\n", "rx_missed: 4\n", options=["--driver", "r8169"])
    assert seen.delta("rx_missed") == 10
    assert replay("rx_missed: 65530\n", "rx_missed: 4\n").delta("rx_missed") == 0
    seen = replay(f"signal: 0\nnoise: 161\nch_time: {2**64 - 1}\n", options=["--driver", "ath9k"])
    assert [stat["value"] for stat in seen["stats"]] == [None, -95, None]


def test_queue_blocks_with_the_same_names_stay_one_dump():
    blocks = "".join(f"Tx Queue#: {queue}\n  ucast pkts tx: {{0}}\n" for queue in (0, 1))
    seen = replay(blocks.format(1) + blocks.format(4))
    assert [(s["queue"], s["delta"]) for s in seen.find("ucast pkts tx")] == [(0, 3), (1, 3)]


@pytest.mark.parametrize(
    "line, fault",
    [
        (b"     rx_err", "0.txt:5: 'rx_err' is not a counter"),
        (b"rx_queue_0_errors:", "0.txt:5: 'rx_queue_0_errors:' is not a counter"),
        (b"     rx_errors: 1,234", "0.txt:5: 'rx_errors: 1,234' does not end in a whole number"),
        (b"     rx_errors: -1", "0.txt:5: 'rx_errors: -1' does not end in a whole number"),
        (b"     a: 18446744073709551616", "0.txt:5: 'a: 18446744073709551616' does not end in"),
        (b"01/02/2026 10:00:00", "0.txt:5: '01/02/2026 10:00:00' is no date that can be read"),
        (b"2026-02-30 10:00:00", "0.txt:5: '2026-02-30 10:00:00' is no date"),
        (b"\x7fELF\x00", "0.txt:5: this is binary data"),
        (b"x" * 5000, "0.txt:5: the line is over 4096 bytes"),
        (b"rx_\x1bc: -1", "0.txt:5: 'rx_\\x1bc: -1'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_counter_or_date_is_refused_with_its_file_and_line(line, fault):
    paths = save(dump(1).encode() + line + b"\n     tx_errors: 0\n")
    result = run("-r", *paths, "--log", "out.csv", status=1)
    assert fault in result.stderr
    assert result.stdout == "" and not Path("out.csv").exists()


def test_a_file_with_no_dump_is_refused():
    assert "0.txt holds no network counters" in run("-r", *save("\n"), status=1).stderr
    assert "0.txt:3: 'No way' is not" in run("-r", *save("\r\n\nNo way\r"), status=1).stderr
    assert "cannot open gone.txt" in run("-r", "gone.txt", status=1).stderr
    assert ". holds no file with network counters" in run("-r", ".", status=1).stderr
    cut = dump(1).encode("utf-16")[:-1]
    assert "0.txt:4: the file begins as UTF-16" in run("-r", *save(cut), status=1).stderr


def test_one_dump_shows_its_totals_and_sizes_on_screen(launch):
    paths = save(dump(40, rx_64_byte_packets=10, rx_65_to_127_byte_packets=30))
    screen = launch("-r", *paths, ready="baseline boot", interval=None)
    screen.shows("4.00 kB", "1 sample")
    screen.press("4")
    screen.matches(r"65-127 +30 +75\.0%")
    screen.press("r")
    screen.shows("not saved dumps")
    screen.quit()


def test_two_dumps_show_their_difference_and_their_totals_on_screen(launch):
    screen = launch("-r", *save(dump(10), dump(25)), interval=None)
    screen.press("2")
    screen.shows("2 samples, no times")
    screen.matches(r"rx_packets +25 +15 +- +-")
    screen.press("]")
    screen.matches(r"rx_packets +25 +25 +- +-")
    screen.quit()

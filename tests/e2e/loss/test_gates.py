"""--fail-on-loss and --fail-if: 3 for a loss, 4 where they cannot tell, and never a blind 0."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

import network
from blocks import plain_block
from faults import HEALTHY, LOSSY, UNREAD, closed_port, dumps, python
from network import ip
from program import CHECKED, PATIENCE, reports, run, wait_for

GATES = pytest.mark.parametrize(
    "gate", [("--fail-on-loss", "0"), ("--fail-if", "dev:va rx_errors delta>0")],
    ids=["loss", "if"])


@pytest.mark.parametrize("limit, status", [
    ("0", 3), ("219", 3), ("220", 0), ("1k", 0), ("0%", 3), ("21.9%", 3), ("22%", 0)])
def test_the_limit_is_a_count_or_a_percentage(limit, status):
    said = run(*dumps(LOSSY), "-q", "--fail-on-loss", limit, status=status).stderr
    assert (f"220 lost (22% of the traffic), which is above {limit}" in said) == (status == 3)
    assert ("lost 220: eth0 rx ring" in said) == (status == 3)


@pytest.mark.parametrize("limit", ["", "x", "-1", "1.5", "101%", "%", "1k%", "1.2.3%", "nan"])
def test_a_bad_limit_is_refused(limit):
    assert "no count of packets" in run("--fail-on-loss", limit, status=2).stderr


def test_a_percentage_of_unknown_traffic_cannot_be_told():
    replay = *dumps({"rx_missed_errors": 5}), "-q", "--fail-on-loss"
    assert "not out of how many" in run(*replay, "1%", status=4).stderr
    run(*replay, "0%", status=3)


def test_a_loss_at_a_socket_fails_a_command_and_its_recording(veth):
    command = closed_port(22, delivered=78)
    said = run("va", "-q", "-w", "a.nicstat", "--fail-on-loss", "21", "--", *command, status=3)
    assert "22 lost" in said.stderr and "reason no_socket" in said.stderr and not said.stdout
    run("-r", "a.nicstat", "-q", "--fail-on-loss", "21", status=3)
    assert run("-r", "a.nicstat", "-q", "--fail-on-loss", "22").stderr == ""
    run("va", "-q", "-w", "a.nicstat", "--", *closed_port(1))
    assert "23 lost" in run("-r", "a.nicstat", "-q", "--fail-on-loss", "22", status=3).stderr


def test_a_commands_own_failure_wins_and_the_loss_is_still_said(veth):
    command = closed_port(5)
    command[-1] += "raise SystemExit(7)"
    assert "5 lost" in run("va", "--fail-on-loss", "0", "--", *command, status=7).stderr
    assert run("va", "--fail-on-loss", "0", "--", *closed_port(0, delivered=50)).stderr == ""


def test_strict_counts_what_may_be_intended(veth):
    unhandled = "--", *network.send_command("vb", 5)
    run("va", "--fail-on-loss", "0", *unhandled)
    run("va", "--fail-on-loss", "4", "--strict", *unhandled, status=3)
    run("va", "--fail-on-loss", "5", "--strict", *unhandled)
    assert "only with --fail-on-loss" in run("va", "--strict", status=2).stderr


def test_a_gap_of_unknown_size_could_pass_any_limit_but_a_loss_wins():
    said = run(*dumps(HEALTHY, UNREAD), "-q", "--fail-on-loss", "1M", status=4).stderr
    assert "gap text_skipped" in said and "dumps.txt:6" in said
    run(*dumps(LOSSY, UNREAD), "-q", "--fail-on-loss", "10", status=3)


def test_a_gap_of_known_size_counts_only_if_it_could_pass_the_limit(veth):
    ip("link set lo up")
    first_fragments = python("""
raw = socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_RAW)
for number in range(1, 6):
    header = bytes([0x45, 0, 0, 0, 0, number, 0x20, 0, 64, 17, 0, 0, 127, 0, 0, 1, 127, 0, 0, 1])
    raw.sendto(header + bytes(16), ("127.0.0.1", 0))
""")
    said = run("-q", "--fail-on-loss", "4", "--", *first_fragments, status=4).stderr
    assert "gap fragments_waiting" in said
    first_fragments[-1] = first_fragments[-1].replace("1, 6", "6, 11")
    run("-q", "--fail-on-loss", "5", "--", *first_fragments)


def test_one_reading_is_judged_since_boot_and_shows_no_growth():
    Path("one.txt").write_text("NIC statistics:\n     rx_missed_errors: 9\n")
    run("-r", "one.txt", "-q", "--fail-on-loss", "0", status=3)
    said = run("-r", "one.txt", "-q", "--since", "start", "--fail-on-loss", "0", status=4).stderr
    assert "only one reading" in said


def start(*arguments, env=None):
    """It has its baseline when this returns."""
    process = subprocess.Popen([CHECKED, "-o", "json", "-i", "50ms", *arguments], text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=env)
    assert process.stdout.readline()
    return process


def stop(process):
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=PATIENCE)[1]
    return process.returncode, said


def test_a_live_run_is_judged_from_its_first_baseline_to_its_last_moment(veth):
    process = start("va", "--fail-on-loss", "6")
    subprocess.check_call(closed_port(4))
    process.send_signal(signal.SIGUSR1)
    wait_for(lambda: '"baseline":"reset"' in process.stdout.readline())
    subprocess.check_call(closed_port(3))
    status, said = stop(process)
    assert status == 3 and "7 lost" in said


def test_a_range_of_a_recording_is_judged_alone(veth):
    process = start("va", "-w", "a.nicstat")
    subprocess.check_call(closed_port(4))
    wait_for(lambda: '"harmful":4' in process.stdout.readline())
    for _ in range(3):
        process.stdout.readline()
    stop(process)
    after = [seen["time"] for seen in reports("-r", "a.nicstat") if seen["verdict"]["harmful"] == 4]
    replay = "-r", "a.nicstat", "-q", "--fail-on-loss", "0"
    run(*replay, "--from", after[1])
    run(*replay, "--to", after[1], status=3)


@GATES
def test_a_run_that_was_cut_short_does_not_pass(veth, gate):
    assert stop(start("va", *gate)) == (0, "")
    status, said = stop(start("va", "-n", "9999", *gate))
    assert status == 4 and "stopped before its end" in said
    with start("va", *gate) as process:
        process.stdout.close()
        assert process.wait(PATIENCE) == 4 and "output was closed" in process.stderr.read()
    run("va", "-q", "-i", "20ms", "-n", "2", *gate)


@GATES
def test_a_recording_that_was_cut_short_does_not_pass(veth, gate):
    run("va", "-q", "-w", "a.nicstat", "--", "true")
    run("va", "-q", "-w", "a.nicstat", "--", "true")
    run("-r", "a.nicstat", "-q", *gate, "-w", "whole.nicstat")
    run("-r", "whole.nicstat", "-q", *gate)
    os.truncate("a.nicstat", os.path.getsize("a.nicstat") - 3)
    run("-r", "a.nicstat", "-q", "-w", "copy.nicstat")
    for name in "a.nicstat", "copy.nicstat":
        assert "recording is missing" in run("-r", name, "-q", *gate, status=4).stderr


def test_a_recording_whose_writer_was_killed_does_not_pass(veth):
    gate = "-q", "--fail-on-loss", "0"
    with start("va", "--sources=link,qdisc,snmp,softnet", "-w", "a.nicstat") as process:
        try:
            assert run("-r", "a.nicstat", *gate).stderr == ""
        finally:
            process.kill()
    run("-r", "a.nicstat", "-q", "-w", "copy.nicstat")
    for name in "a.nicstat", "copy.nicstat":
        said = run("-r", name, "-q", "--fail-if", "rx_errors delta>0", status=4).stderr
        assert "the recording lacks its end" in said
    run("va", "-q", "-w", "a.nicstat", "--", "true")
    said = run("-r", "a.nicstat", *gate, "-w", "b.nicstat", status=4).stderr
    assert said.count("lacks its end") == 1 and "the run before" in said
    assert run("-r", "b.nicstat", *gate, status=4).stderr == said


def test_only_a_named_settings_file_may_hold_the_limit(config):
    config.parent.mkdir()
    config.write_text("[defaults]\nfail-on-loss = 10\n")
    run(*dumps(LOSSY), "--config", config, "-q", status=3)
    run(*dumps(LOSSY), "--config", config, "-q", "--fail-on-loss", "500")
    assert "a file that --config names" in run(*dumps(LOSSY), status=2).stderr


@pytest.mark.parametrize("filter", ["rx_mised delta>0", "dev:eth1 delta>0", "rx_missed rate>0"])
def test_a_filter_that_tested_nothing_cannot_tell(filter):
    assert "tested nothing" in run(*dumps(LOSSY), "-q", "--fail-if", filter, status=4).stderr


def test_a_counter_that_was_reset_cannot_tell():
    Path("a.txt").write_text("".join(
        f"NIC statistics:\n     rx_packets: {n}\n     rx_missed_errors: {m}\n"
        for n, m in [(900, 50), (5, 0), (9, 0)]))
    said = run("-r", "a.txt", "-q", "--fail-if", "rx_missed delta>0", status=4).stderr
    assert "may have grown more" in said


def test_a_failed_source_matters_only_to_a_filter_that_needs_it(veth, kernel):
    kernel.counters("va", {"rx_missed_errors": 0})
    for filter, expected in ("rx_missed_errors delta>0", 4), ("source:link rx_errors delta>0", 0):
        process = start("va", "--fail-if", filter, env=kernel.env)
        kernel.set("va.errno", 5)
        wait_for(lambda: '"state":"failed"' in process.stdout.readline())
        status, said = stop(process)
        assert status == expected and ("va ethtool is failed" in said) == (expected == 4)
        kernel.clear("va.errno")


def test_what_a_filter_missed_is_not_forgotten_later(veth, kernel):
    def fail_for_a_time():
        kernel.set("va.errno", 5)
        wait_for(lambda: '"state":"failed"' in process.stdout.readline())
        kernel.clear("va.errno")
        wait_for(lambda: '"state":"failed"' not in process.stdout.readline())

    def reset_and_mark():
        kernel.counters("va", {"rx_missed_errors": 0})
        wait_for(lambda: '"lower_bound":true' in process.stdout.readline())
        process.send_signal(signal.SIGUSR1)
        wait_for(lambda: '"baseline":"reset"' in process.stdout.readline())

    def rename():
        ip("link set va down", "link set va name vc")
        wait_for(lambda: '"renamed"' in process.stdout.readline())

    for figure, act, reason in [("rate", fail_for_a_time, "va ethtool failed for a time"),
                                ("delta", reset_and_mark, "may have grown more"),
                                ("delta", rename, "was renamed to vc")]:
        kernel.counters("va", {"rx_missed_errors": 50})
        gate = "--fail-if", f"dev:va source:ethtool rx_missed_errors {figure}>0"
        process = start("va", "-i", "20ms", "--sources=link,ethtool", *gate, env=kernel.env)
        act()
        status, said = stop(process)
        assert status == 4 and reason in said


def test_a_lossy_link_that_was_forgotten_cannot_tell(namespace):
    churn = python("""
import subprocess
def ip(lines):
    subprocess.run(["ip", "-b", "-"], input="\\n".join(lines), text=True, check=True)
ip(f"link add a{n} up group 9 type veth peer b{n}" for n in range(270))
for n in range(270):
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sender:
        sender.bind((f"a{n}", 0))
        try:
            sender.send(bytes(60))
        except OSError:
            pass
ip(["link del group 9"])
time.sleep(0.3)
""")
    said = run("a*", "-q", "-i", "100ms", "--sources", "link", "--fail-if", "tx_dropped delta>1",
               "--", *churn, status=4).stderr
    assert "too many to keep" in said.splitlines()[-1]


@pytest.mark.parametrize("name, target, word", [
    ("va", "uplink-of-the-first-rack", "dev:uplink-of-the-first-rack"),
    ("va", "uplink*", "dev:uplink*"),
    ("va", "v[a,c]", "dev:v[a,c]"),
    ("a,b", "a,b", "dev:a,b"),
    ("a[0]", "a[0]", "dev:a[0]"),
    ("a,", "a,", 'dev:"a,"'),
    ('a"b', 'a"b', r"dev:a\"b"),
])
def test_a_targets_name_works_in_a_filter(veth, name, target, word):
    ip("link property add dev va altname uplink-of-the-first-rack", "link set va down")
    subprocess.check_call(["ip", "link", "set", "va", "name", name, "up"])
    gate = "-q", "--fail-if", f"{word} source:link rx_dropped delta>0"
    run(target, *gate, "-w", "a.nicstat", "--", *network.send_command("vb", 5), status=3)
    run("-r", "a.nicstat", *gate, status=3)


def test_a_blocks_path_works_in_a_filter():
    Path("block").write_bytes(plain_block({"rx_missed": 7}))
    target = f"shm:{os.getcwd()}/block"
    gate = "-ql", "--fail-if", f"dev:{target} value>0"
    run(target, *gate, "-w", "a.nicstat", status=3)
    run("-r", "a.nicstat", *gate, status=3)

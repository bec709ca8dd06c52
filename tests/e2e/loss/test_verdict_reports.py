"""The verdict, and each loss's reason, share and advice, in every kind of report."""

import csv
import io
from pathlib import Path

import pytest

from faults import HEALTHY, LOSSY, UNREAD, closed_port, dumps, full_qdisc, python
from metrics import Metrics
from network import ip
from program import report, run


@pytest.mark.parametrize("kind", [[], ["--tree"], ["--summary"]])
def test_text_gives_the_answer_first(kind):
    lines = run(*dumps(LOSSY), *kind).stdout.splitlines()
    assert lines[1].startswith("# verdict: loss: 220 lost (22% of the traffic); not watched: ")
    assert lines[2].startswith("# lost 220: eth0 rx ring")
    assert [line[:9] for line in lines[3:6]] == ["#   why: ", "#   seen:", "#   try: "]
    assert lines[6] == "#   what: reason missed, 22% of the traffic, counted in frames"
    assert lines[-1] == "# in all: loss: 220 lost (22% of the traffic)"


def test_each_report_of_a_live_run_has_the_verdict(veth):
    text = run("va", "-o", "text", "-i", "20ms", "-n", "3").stdout
    assert text.count("# verdict: clean: 0 lost") == 3
    assert "# verdict" not in run("va", "--list").stdout


def test_counters_that_were_saved_only_once_leave_no_all_clear():
    replay = dumps(HEALTHY, "$ netstat -su\nUdp:\n    5 receive buffer errors\n")
    assert report(*replay)["verdict"]["state"] == "unsure"
    assert "no loss counted" not in run(*replay).stdout


@pytest.mark.parametrize("pasted, state", [
    (UNREAD, "unsure"),
    ("$ netstat -su\nUdp:\n    5 Empfangspufferfehler\n    9 Pakete empfangen\n", "unsure"),
    ("$ switchctl port 3\nin_discards 12 out_discards 40 crc_errors 7\n", "unsure"),
    ("$ uname -a\nLinux db1 6.1.0 x86_64 GNU/Linux\n", "clean"),
    ("$ ip addr\n2: eth0: <UP> mtu 1500\n", "clean"),
])
def test_counters_that_were_passed_over_leave_no_all_clear(pasted, state):
    replay = dumps(HEALTHY, pasted)
    assert report(*replay)["verdict"]["state"] == state
    text = run(*replay).stdout
    assert f"# verdict: {state}" in text
    assert ("no loss counted" in text) == (state == "clean") != ("# gap text_skipped: " in text)


@pytest.mark.parametrize("kind", [[], ["--tree"]])
def test_csv_has_the_verdict_in_further_columns(kind):
    text = run(*dumps(LOSSY, UNREAD), "-o", "csv", *kind).stdout
    first, *rest = csv.DictReader(io.StringIO(text))
    assert (first["verdict"], first["harmful"], float(first["loss_share"])) == ("loss", "220", 0.22)
    reason, packets, share, *more = first["losses"].split(":")
    assert (reason, packets, float(share)) == ("missed", "220", 0.22)
    assert more == ["frames", "harmful", "rx", "eth0"]
    assert first["gaps"] == "text_skipped::" and "stack" in first["unwatched"].split()
    assert rest and all((row["verdict"], row["harmful"]) == ("loss", "") for row in rest)


@pytest.mark.parametrize("kind", [[], ["--tree"]])
def test_a_csv_log_without_those_columns_keeps_its_own(kind):
    header = run(*dumps(LOSSY), "-o", "csv", *kind).stdout.split(",verdict")[0]
    Path("old.csv").write_text(header + "\n")
    run(*dumps(LOSSY), "-q", "-w", "old.csv", *kind)
    lines = Path("old.csv").read_text().splitlines()
    assert len(lines) > 1 and {line.count(",") for line in lines} == {header.count(",")}


def test_prometheus_has_the_state_the_gaps_and_the_reasons():
    seen = Metrics(run(*dumps(LOSSY, UNREAD), "-o", "prometheus").stdout)
    assert [seen.one("verdict", state=state) for state in ("clean", "unsure", "loss")] == [0, 0, 1]
    assert seen.one("verdict_packets", figure="harmful") == 220
    assert seen.one("verdict_gaps", kind="text_skipped") == 1
    assert seen.one("verdict_gaps", kind="source_failed") == 0
    assert seen.one("verdict_unwatched", place="stack") == 1
    assert seen.one("lost_by_reason_total", device="eth0", reason="missed", unit="frames") == 220
    assert seen.one("lost_packets_total", stage="ring", intended="no") == 220
    assert seen.one("loss_ratio", reason="missed") == seen.one("verdict_loss_ratio") == 0.22


def test_a_loss_of_the_namespace_has_its_reason_in_prometheus(veth):
    seen = Metrics(run("va", "-o", "prometheus", "--", *closed_port(7)).stdout)
    assert seen.one("lost_by_reason_total", reason="no_socket") == 7


@pytest.mark.parametrize("qdisc, values", [
    ("tbf rate 8kbit burst 2000 limit 3000",
     "tbf 7: root, with a rate of 8.00 kbit/s and a limit of 3000 bytes."),
    ("pfifo limit 0", "pfifo 7: root."),
])
def test_advice_has_the_qdiscs_own_values(veth, qdisc, values):
    assert values in report("va", "--", *full_qdisc(qdisc))["losses"][0]["advice"]


def test_advice_has_each_sockets_own_buffer_after_the_command_has_closed_them(namespace):
    ip("link set lo up")
    [loss] = report("lo", "--", *python("""
sockets = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(2)]
for own, port, size, count in zip(sockets, (9000, 9001), (4096, 8192), (200, 400)):
    own.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
    own.bind(("127.0.0.1", port))
    for _ in range(count):
        own.sendto(b"x", ("127.0.0.1", port))
time.sleep(0.5)
"""))["losses"]
    assert loss["advice"].startswith("Their buffers are 16384 bytes (127.0.0.1:9001 ")
    assert ", 8192 bytes (127.0.0.1:9000 " in loss["advice"]


def test_the_listener_that_overflowed_is_named_and_not_one_that_got_stray_packets(namespace):
    ip("link set lo up")
    seen = report("lo", "--", *python("""
import struct
full, other = (socket.create_server(("127.0.0.1", p), backlog=b) for p, b in [(9000, 1), (9001, 9)])
raw = socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_TCP)
words = [40000, 9001, 0, 1, 0, 0, 0x5004, 0]
total = sum(words) + 2 * (0x7f00 + 1) + 6 + 20
for _ in range(50):
    raw.sendto(struct.pack("!10H", *words, 0xffff - total % 0xffff, 0), ("127.0.0.1", 0))
clients = [socket.socket() for _ in range(6)]
for client in clients:
    client.setblocking(False)
    client.connect_ex(("127.0.0.1", 9000))
time.sleep(0.5)
"""))
    [loss] = [x for x in seen["losses"] if x["cause"] == "listen_full"]
    assert loss["detail"].startswith("socket 127.0.0.1:9000")
    assert "backlog is 1 " in loss["advice"] or "backlogs are 1 " in loss["advice"]


def test_advice_names_the_capture(veth):
    seen = report("va", "--", *python("""
capture = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3))
capture.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
capture.bind(("va", 3))
sender = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
sender.bind(("vb", 0))
for _ in range(100):
    sender.send(bytes(60))
time.sleep(0.5)
"""))
    [loss] = [x for x in seen["losses"] if x["reason"] == "capture_full"]
    assert loss["detail"].startswith("socket va python")
    assert "Its buffer is 8192 bytes." in loss["advice"]

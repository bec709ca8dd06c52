"""Episodes, stretches between marks, comparisons and documents, of real losses on a veth."""

import csv
import datetime
import html.parser
import io
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

import network
from program import CHECKED, ROOT, Stream, parse_json, report, run

OLD_RECORDING = ROOT / "tests/fixtures/recording-v1.nicstat"
LIMIT = 1000


def set_up(name="va", mtu=1500):
    """A link that passes small frames and drops those over LIMIT bytes."""
    network.add_veth(name, "vb")
    network.ip(f"link set dev {name} mtu {mtu}")
    shaper = f"root handle 1: tbf rate 10gbit burst {LIMIT} limit 1m"
    subprocess.run(["tc", "qdisc", "add", "dev", name, *shaper.split()], check=True)


def offer(name, lost, passed=0):
    with network.packet_socket(name) as sender:
        for number in range(lost + passed):
            try:
                sender.send(network.frame(LIMIT + 200 if number < lost else 60))
            except OSError:
                assert number < lost


def drop_harmlessly(count):
    """IP packets for another host, which va receives."""
    with network.packet_socket("vb") as sender:
        for _ in range(count):
            sender.send(bytes.fromhex("020000000099") + network.frame(flow=1)[6:])


def lose(stream, name, lost, passed=0):
    """All within one interval."""
    total = stream.seen[-1]["verdict"]["harmful"] + lost
    stream.freeze()
    offer(name, lost, passed)
    stream.thaw()
    stream.until(lambda seen: seen["verdict"]["harmful"] == total)


def record(path, lost, name="va", passed=0):
    with Stream("--log", path, name) as stream:
        lose(stream, name, lost, passed)
        stream.next()


def compare(*arguments):
    return parse_json(run("--compare", *arguments, "-o", "json").stdout)


def test_two_losses_six_seconds_apart_are_two_episodes_and_compare_with_a_later_run(
    namespace, launch
):
    set_up()
    command = [CHECKED, "--summary", "-o", "json", "-i", "200ms", "va"]
    with Stream("--log", "night.nicstat", "--log", "live.md", "va", interval="200ms") as stream:
        live = subprocess.Popen([*command, "--", "sh", "-c", "echo >&2; read line; true"],
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)
        live.stderr.readline()
        drop_harmlessly(40)
        stream.next()
        lose(stream, "va", 300, passed=700)
        lost_at = stream.seen[-1]["elapsed"]
        for second in range(1, 7):
            stream.until(lambda seen, later=lost_at + second: seen["elapsed"] >= later)
            drop_harmlessly(10)
        network.ethtool("-K va tso off")
        stream.until_event("setting")
        lose(stream, "va", 120, passed=120)
        stream.next()
    summary = report("--replay", "night.nicstat", "--summary")
    first, second = summary["episodes"]
    assert [(e["packets"], e["share"]) for e in (first, second)] == [(300, 0.3), (120, 0.5)]
    for episode in first, second:
        assert [episode[key] for key in ("device", "dir", "stage", "reason")] == [
            "va", "tx", "qdisc", "qdisc"]
    assert first["start"] < first["end"] < second["start"] < second["end"]
    assert {"type": "setting", "message": "tso changed from on to off"} in second["meanwhile"]
    assert [e["packets"] for e in parse_json(live.communicate()[0])["episodes"]] == [300, 120]

    def episodes_in(document):
        return document.split("## Episodes")[1].split("## ")[0]

    replayed = run("--replay", "night.nicstat", "-o", "markdown").stdout
    assert episodes_in(replayed) == episodes_in(Path("live.md").read_text())
    late = report("--replay", "night.nicstat", "--summary", "--from", "+3s")
    assert late["episodes"] == [second]

    screen = launch("--replay", "night.nicstat", interval=None)
    screen.press("E")
    screen.matches(r"(?s)300 +30% +va.*120 +50% +va")
    screen.press("n", "n", "E")
    screen.shows("420 lost", "2 episodes")
    screen.press("n")
    screen.shows("There is no later loss.")
    screen.press("D")
    screen.shows("Saved nicstat-va-")
    assert "420 lost" in next(Path().glob("*.html")).read_text()

    network.ip("link set dev va mtu 1400")
    record("after.nicstat", 50, passed=950)
    compared = compare("night.nicstat", "after.nicstat")
    loss = compared["losses"][0]
    assert (compared["change"], loss["reason"], loss["change"]) == ("better", "qdisc", "better")
    assert (loss["before"]["packets"], loss["after"]["packets"]) == (420, 50)
    assert loss["after"]["share"] == 0.05
    assert compared["settings"] == [{"device": "va", "name": "mtu", "before": 1500, "after": 1400}]
    assert compare("after.nicstat", "night.nicstat")["change"] == "worse"
    screen = launch("--compare", "night.nicstat", "after.nicstat", interval=None, ready="better:")
    screen.matches(r"va +mtu +1500 +1400")
    screen.matches(r"va +drops\[[^]…]+\]")
    screen.press("z", "G")
    screen.lacks("better:")
    screen.quit()


def test_marks_bound_stretches_and_ranges_but_do_not_part_an_episode(namespace, launch):
    set_up()
    screen = launch("--log", "tuning.nicstat", "va", size=(100, 30))
    screen.press("5")
    for lost, mtu, mark in (30, 1400, "small"), (20, 1300, "smaller"), (5, None, None):
        offer("va", lost, passed=lost)
        screen.shows(f"loss: {lost} lost")
        if mark:
            network.ip(f"link set dev va mtu {mtu}")
            screen.shows(f"to {mtu}")
            screen.press("m")
            screen.type(mark + "\n")
            screen.shows(f"baseline {mark}")
    screen.quit()
    summary = report("--replay", "tuning.nicstat", "--summary")
    assert [
        (s["from"], s["to"], s["harmful"], s["share"], s["settings"][0]["value"])
        for s in summary["stretches"]
    ] == [
        ("start", "small", 30, 0.5, 1500),
        ("small", "smaller", 20, 0.5, 1400),
        ("smaller", None, 5, 0.5, 1300),
    ]
    assert sum(episode["packets"] for episode in summary["episodes"]) == 55
    assert len(summary["episodes"]) < 3
    part = report("--replay", "tuning.nicstat", "--summary", "--from", "small", "--to", "smaller")
    assert part["verdict"]["harmful"] == 20 and [e["packets"] for e in part["episodes"]] == [20]
    refusal = run("--replay", "tuning.nicstat", "--summary", "--to", "big", status=1).stderr
    assert "'big'" in refusal and "start, small, smaller" in refusal
    table = run("--replay", "tuning.nicstat", "--summary", "-o", "csv").stdout
    rows = [row for row in csv.DictReader(io.StringIO(table)) if row["name"] == "stretch_harmful"]
    assert [(row["instance"], row["value"]) for row in rows][1] == ("small", "20")


def test_a_changed_qdisc_or_sysctl_is_an_event(veth):
    with Stream("va") as stream:
        subprocess.run("tc qdisc add dev va root pfifo limit 7".split(), check=True)
        stream.until_event("setting")
        Path("/proc/sys/net/ipv4/tcp_rmem").write_text("4096 8192 16384")
        stream.signal(signal.SIGUSR1)
        stream.until(lambda _: len(stream.events("setting")) == 2)
    qdisc, sysctl = [event["message"] for event in stream.events("setting")]
    assert re.fullmatch("qdisc changed from (none|noqueue) to pfifo", qdisc)
    assert re.fullmatch(r"net.ipv4.tcp_rmem changed from [\d ]+ to 4096 8192 16384", sysctl)


def test_a_loss_in_the_stack_has_an_episode_too(namespace):
    network.ip("link set lo up")
    with Stream("--log", "a.nicstat", "lo") as stream, socket.socket(type=socket.SOCK_DGRAM) as udp:
        for _ in range(9):
            udp.sendto(b"x", ("127.0.0.1", 9))
        stream.until(lambda seen: seen["verdict"]["harmful"] == 9)
    [episode] = report("--replay", "a.nicstat", "--summary")["episodes"]
    assert (episode["packets"], episode["device"], episode["reason"]) == (9, None, "no_socket")


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("name", ["<i>x", "a|b"])
def test_a_name_stays_text_in_documents_and_pairs_with_another(namespace, name):
    set_up(name)
    record("a.nicstat", 12, name, passed=3)
    network.ip(f"link set dev {name} down", f"link set dev {name} name va", "link set dev va up")
    record("b.nicstat", 4, passed=4)
    for arguments in ["--replay", "a.nicstat"], ["--compare", "b.nicstat", "a.nicstat"]:
        page = Page(run(*arguments, "-o", "html").stdout)
        assert name in page.texts and ("svg" in page.tags) == (arguments[0] == "--replay")
        assert not page.tags & {"i", "script", "link", "img"}
        assert not page.attributes & {"src", "href"}
        markdown = run(*arguments, "-o", "markdown").stdout
        assert name not in markdown and name in html.unescape(markdown).replace("\\", "")
        for table in re.findall(r"(?m)(?:^\|.*\n)+", markdown):
            assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1
    for pairing in [], ["--pair", f"{name}=va"]:
        loss = compare("a.nicstat", "b.nicstat", *pairing)["losses"][0]
        assert loss["device"] == "va"
        assert (loss["before"]["packets"], loss["after"]["packets"]) == (12, 4)
    refusal = run("--compare", "a.nicstat", "b.nicstat", "--pair", "va=va", status=1).stderr
    assert "give a device of a.nicstat" in refusal


def test_a_recording_of_the_first_release_gives_episodes_and_compares():
    summary = report("--replay", OLD_RECORDING, "--summary")
    verdict = summary["verdict"]
    assert sum(e["packets"] for e in summary["episodes"]) == verdict["harmful"] + verdict["unclear"]
    compared = compare(OLD_RECORDING, OLD_RECORDING)
    assert compared["stats"] and all(row["before"] == row["after"] for row in compared["stats"])
    assert compared["settings"] == []
    for form in "text", "csv", "prometheus":
        assert "before" in run("--compare", OLD_RECORDING, OLD_RECORDING, "-o", form).stdout


def test_saved_text_gives_a_document_that_claims_no_host():
    Path("stats.txt").write_text("NIC statistics:\n     rx_packets: 90\n     rx_crc_errors: 10\n")
    markdown = run("--replay", "stats.txt", "--since", "boot", "-o", "markdown").stdout
    assert "**loss: 10 lost" in markdown and "| host | not known | kernel | not known |" in markdown


def test_beyond_the_bound_the_smallest_episodes_go_and_that_is_said():
    start = datetime.datetime(2026, 1, 1)
    Path("many.txt").write_text("".join(
        f"{(start + datetime.timedelta(seconds=5 * step)).isoformat()}Z\nNIC statistics:\n"
        f"     rx_packets: {9000 * step}\n     rx_crc_errors: {step and 1000 + (step - 1) // 3}\n"
        for step in range(3 * 2100)
    ))
    summary = report("--replay", "many.txt", "--summary")
    assert summary["episodes_left_out"] == {"episodes": 512, "packets": 512}
    sizes = [episode["packets"] for episode in summary["episodes"]]
    assert sizes[0] == 1000 and sum(sizes) + 512 == summary["verdict"]["harmful"]


def test_a_document_is_not_appended_to_a_file_of_another_kind(veth):
    Path("README.md").write_text("# Mine\n")
    assert "not one of our documents" in run("-q", "-w", "README.md", "va", status=1).stderr
    assert Path("README.md").read_text() == "# Mine\n"


def test_sort_orders_a_tree(veth):
    def names(key):
        arguments = "--tree", "--sort", key, "va", "vb", "--", *network.send_command("va", 1)
        return [node["name"] for node in report(*arguments)["tree"] if node["name"][0] == "v"]

    assert (names("name"), names("name:desc")) == (["va", "vb"], ["vb", "va"])

"""What the panes show, and what the keys do."""

import csv
import os
import re
from pathlib import Path

import pytest

import network
from network import SteadyTraffic, ethtool, ip, send
from program import wait_for

pytestmark = pytest.mark.usefixtures("veth")

RED = "\x1b[38;5;197m"


def row(name, *figures):
    """A pattern for a row that has these figures straight after its name."""
    return rf"\b{name} +" + " +".join(figures) + r"\b"


def names_on(screen):
    return re.findall(r"(?:link|ethtool) +(\S+)", screen)


def test_the_first_frame_has_the_header_the_device_and_the_keys(launch):
    screen = launch("va", interval="1h")
    text = screen.shows("Receive", "Transmit", "q quit")
    assert re.search(r"va +veth +up +10 Gb/s nominal", text)
    assert "every 1h" in text and "filter none" in text and "log off" in text
    assert "0 pps" not in text, "no rate has been measured yet"
    screen.shows("Waiting for the next reading")
    screen.matches(r"start [1-9]\d*s ago")
    screen.quit()


def test_after_r_only_what_follows_counts_and_peaks_restart(launch, binary):
    screen = launch("va", binary=binary)
    screen.press("2")
    send("vb", 12345)
    screen.matches(row("rx_packets", "12,345", "12,345", "0 pps", r"[\d.]+ kpps"))
    screen.press("r")
    screen.shows("baseline reset")
    screen.lacks("rx_packets")
    send("vb", 7)
    peak = screen.matches(row("rx_packets", "12,352", "7", "0 pps", r"([\d.]+) pps"))[1]
    assert 0 < float(peak) <= 7 / 0.05
    screen.quit()


def test_baselines_live_side_by_side(launch):
    screen = launch("va", "-f", "name:rx_packets")
    send("vb", 100)
    screen.type("2mstart\n")
    screen.shows("cannot be moved")
    screen.press("C-u")
    screen.type("load test\n")
    screen.shows("baseline load test")
    send("vb", 20)
    screen.matches(row("rx_packets", "120", "20"))
    screen.press("[")
    screen.shows("baseline start")
    screen.matches(row("rx_packets", "120", "120"))
    screen.type("m\n")
    screen.shows("baseline mark1")
    screen.press("8")
    screen.shows("baseline 'load test' marked", "2 of 2")
    screen.quit()


def test_the_filter_works_as_it_is_typed(launch):
    screen = launch("va", "--all")
    screen.type("/queue_0_d")
    screen.until(lambda text: names_on(text) == ["rx_queue_0_drops"])
    screen.type(" /(/\n")
    assert "rx_queue_0_drops" in screen.shows("regular expression '/(/' is wrong")
    screen.press("C-w", "BSpace", "Enter")
    screen.shows("filter queue_0_d", "q quit")
    screen.press("/", "Escape")
    screen.shows("filter none", "rx_packets")
    screen.quit()


def test_sorting_keeps_the_cursor_on_its_row(launch):
    screen = launch("va", "--all")
    screen.press("2", "Down", "Down")
    screen.cursor_is_on("rx_bytes")
    for keys, heading in ((">", "NAME▲"), ("I", "NAME▼"), (">", "VALUE▼"), (">", "DELTA▼")):
        screen.press(keys)
        screen.shows(heading)
        assert "rx_bytes" in screen.cursor_row()
    send("va", 500)
    screen.press("z")
    screen.matches(row("tx_packets", "500"))
    screen.press("Home")
    screen.cursor_is_on("tx_bytes")
    send("vb", 1000)
    screen.until(lambda text: names_on(text)[:2] == ["rx_bytes", "tx_bytes"])
    assert "tx_bytes" in screen.cursor_row()
    screen.quit()


def test_the_mouse(launch):
    screen = launch("va", "--all")
    screen.click("Counters")
    screen.shows("DELTA")
    screen.click("rx_errors")
    screen.cursor_is_on("rx_errors")
    screen.click("rx_errors", button=65)
    screen.lacks("rx_packets")
    screen.click("NAME", button=64)
    screen.shows("rx_packets")
    screen.click("NAME")
    screen.shows("NAME▲")
    screen.click("NAME")
    screen.shows("NAME▼")
    screen.click("q quit")
    screen.exits()


def test_details_and_units(launch):
    screen = launch("va", "-f", "name:rx_bytes")
    send("vb", 1000, size=1500)
    screen.press("2")
    screen.matches(row("rx_bytes", "1.50 MB", "1.50 MB", "0 b/s"))
    screen.press("u", "x")
    screen.matches(row("rx_bytes", "1,500,000 B", "1,500,000 B", "0 B/s"))
    screen.press("w")
    screen.shows("WIRE")
    screen.press("Enter")
    screen.shows("without the FCS", "History", "p99", "delta 1,500,000 B")
    screen.press("Escape")
    screen.shows("DELTA")
    screen.quit()


def test_pausing_stops_neither_counting_nor_the_log(launch):
    screen = launch("va", "-f", "name:rx_packets", "--log", "a.csv", "--all")
    screen.type("2 ")
    screen.shows("PAUSED")
    send("vb", 1234)
    wait_for(lambda: ",1234,1234," in Path("a.csv").read_text())
    screen.press("x")
    assert "1,234" not in screen.text()
    screen.type(" ")
    screen.matches(row("rx_packets", "1,234", "1,234", "0 pps", r"[1-9][\d,.]* pps"))
    screen.quit()


def test_snapshots_and_logs_by_key(launch):
    screen = launch("va")
    send("vb", 42)
    screen.matches(r"rx_dropped +42")
    screen.press("s", "s")
    wait_for(lambda: len(os.listdir()) == 2)
    snapshot = Path(screen.matches(r"Saved (nicstat-va-\S+\.txt)")[1])
    assert re.search(row("rx_packets", "42", "42"), snapshot.read_text())

    screen.press("L")
    log = Path(screen.matches(r"Logging to (\S+\.csv)")[1])
    screen.shows("log on")
    wait_for(log.read_text)
    screen.press("L")
    screen.shows("log off")
    logged = log.read_text()
    send("vb", 1)
    screen.matches(r"rx_dropped +43")
    assert log.read_text() == logged
    screen.press("L")
    wait_for(lambda: log.read_text() != logged)
    screen.quit()
    deltas = [r["delta"] for r in csv.DictReader(log.open()) if r["name"] == "rx_packets"]
    assert (deltas[0], deltas[-1]) == ("42", "43")


def test_failed_writes_are_shown(launch, tmp_path):
    os.symlink("/dev/full", "full.csv")
    screen = launch("va", "--log", "full.csv")
    screen.shows("LOG FAILING", "No space left on device")
    os.unlink("full.csv")
    tmp_path.rmdir()
    screen.press("s")
    screen.shows("No snapshot. No such file or directory")
    screen.quit(status=1)


def test_the_interval_keys(launch):
    screen = launch("va", interval="5m")
    screen.type("-" * 9)
    screen.shows("every 100ms", "0 pps")
    screen.press("+")
    screen.shows("every 250ms")
    screen.quit()


def test_without_a_target_there_is_a_list_to_pick_from(launch):
    screen = launch()
    send("vb", 9)
    screen.cursor_is_on("lo")
    screen.type("/va\n")
    screen.shows("1 of 3")
    screen.press("Enter")
    screen.matches(r"nicstat-tui +va ")
    screen.matches(r"rx_dropped +9")
    screen.press("Escape")
    screen.cursor_is_on("va")
    screen.quit()


def test_a_removed_device_keeps_its_title_until_it_comes_back(launch):
    network.add_veth("wa", "wb")
    screen = launch("?a")
    screen.press("Enter")
    send("vb", 31)
    send("wb", 500)
    screen.matches(r"rx_dropped +31")
    ip("link del va")
    screen.matches(r"nicstat-tui +va +veth +removed")
    assert re.search(r"rx_dropped +31 +-", screen.shows("va: removed"))
    network.add_veth()
    send("vb", 4)
    screen.matches(r"rx_dropped +4 ")
    screen.matches(r"nicstat-tui +va +veth +up +appeared")
    screen.quit()


def test_the_smallest_window_still_has_every_figure(launch):
    with SteadyTraffic("vb", 2000, size=1000):
        screen = launch("va", size=(64, 16))
        screen.matches(r"([\d.]+ ?Mb/s +){2}[\d.]+ ?[kM]B")
        screen.press("4")
        screen.matches(r"(~[\d.]+k +){3}[\d.]+k")


def test_long_names_stay_apart_at_80_columns(launch, kernel):
    names = [f"rx_vport_rdma_{cast}cast_packets" for cast in ("uni", "multi")]
    ip("link add enp59s0f0np0 type bridge")
    kernel.counters("va", dict.fromkeys(names, 1))
    screen = launch("--all", variables=kernel.variables, ready="enp59s0f0np0")
    screen.shows("ERRS", "RX PKTS", "TX PKTS")
    screen.type("2/dev:va rdma")
    screen.shows(*names)


def test_interfaces_come_and_go_under_the_cursor(launch):
    screen = launch(interval="20ms")
    for _ in range(2):
        ip(*(f"link add p{n} group 5 type veth peer name q{n}" for n in range(25)))
        screen.shows("53 of 53")
        screen.press("End", "Up", "Up")
        screen.cursor_is_on("p23")
        ip("link del p0")
        screen.shows("51 of 51")
        assert "p23" in screen.cursor_row()
        ip("link del group 5")
        screen.shows("3 of 3")
        screen.cursor_is_on("va")
    screen.quit()


def test_histograms_fill_without_a_link_speed(launch, kernel):
    ip("link set lo up")
    sizes = {"rx_64_bytes_phy": 0, "rx_65_to_127_bytes_phy": 0, "rx_1519_to_max_octets": 0}
    kernel.counters("lo", sizes)
    screen = launch("lo", variables=kernel.variables)
    screen.shows("link speed unknown")
    screen.press("4")
    kernel.counters("lo", sizes | {"rx_64_bytes_phy": 30, "rx_1519_to_max_octets": 10})
    screen.matches(r"n=\d\d")
    screen.matches(r"64 +30 +75.0%")
    screen.matches(r"1519\+ +10 +25.0%")
    screen.quit()


def test_the_histogram_of_rates_has_their_median(launch):
    total, dumps = 0, ""
    for second, packets in enumerate([0] + [500, 50, 500, 9000] * 5):
        total += packets
        dumps += f"2024-05-01T12:00:{second:02}+00:00\nNIC statistics:\n rx_packets: {total}\n"
    Path("dumps.txt").write_text(dumps)
    screen = launch("--replay", "dumps.txt")
    screen.press("4")
    screen.shows("n=20")
    assert int(screen.matches(r"p50 .*\n\W+~(\d+) ")[1]) == pytest.approx(500, rel=0.1)
    screen.quit()


def test_only_a_real_speed_can_be_overloaded(launch, tap):
    def share_line(screen):
        screen.matches(r"\d{3}\.\d% of")
        return next(line for line in screen.styled().splitlines() if "Mb/s" in line and "%" in line)

    ethtool("-s tap0 speed 10 duplex full")
    with SteadyTraffic(network.attached_tap("tap0"), 3000, size=1500):
        assert RED not in share_line(launch("tap0", ready="of nominal 10 Mb/s"))
        assert RED in share_line(launch("tap0", "--speed", "10M", ready="of 10 Mb/s"))


def test_keys_work_while_a_source_blocks(launch, kernel):
    kernel.counters("va", {"frames": 0})
    kernel.set("va.block")
    screen = launch("va", variables=kernel.variables)
    screen.shows("ethtool stale: no answer for")
    screen.press("2", "r")
    screen.shows("baseline reset")
    send("vb", 3)
    screen.matches(row("rx_packets", "3", "3"))
    kernel.clear("va.block")
    screen.lacks("no answer for")
    screen.quit()

"""The Queues and CPUs panes."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import network
from network import send


def test_real_queues_add_up_to_the_link(launch, namespace):
    network.add_veth("ma", "mb", queues=4)
    network.count_by_queue("ma", "mb")
    screen = launch("ma")
    screen.press("3")
    send("mb", 1000, size=100, flows=100)
    size = screen.matches(r"rx sum +0 pps +0 b/s +1,000 +(\d+) B +0")[1]
    text = screen.matches(rf"rx mean +0 pps +0 b/s +250 +0.*\n.*link .* 1,000 +{size} B").string
    shares = [float(share) for share in re.findall(r"([\d.]+)%", text)]
    assert sum(shares) == pytest.approx(100, abs=0.3)
    imbalance = float(re.search(r"imbalance +rx ([\d.]+)x", text)[1])
    assert imbalance == pytest.approx(max(shares) / 25, abs=0.01)
    assert "rx counts only XDP and GRO traffic" in text
    screen.quit()


def test_qdiscs_give_the_transmit_queues_and_their_drops(launch, namespace, kernel):
    network.add_veth("ma", "mb", queues=2)
    batch = "qdisc add dev ma root handle 1: mq\n"
    batch += "".join(f"qdisc add dev ma parent 1:{n} bfifo limit 200\n" for n in (1, 2))
    subprocess.run(["tc", "-batch", "-"], input=batch, text=True, check=True)
    screen = launch("ma")
    screen.press("3")
    send("ma", 300, size=100, flows=50)
    with network.packet_socket("ma") as sender, pytest.raises(OSError):
        sender.send(network.frame(1000))
    screen.matches(r"tx sum +0 pps +0 b/s +300 +100 B +1 ")
    screen.shows("tx from qdisc")

    # The driver's own counters see the same packets, so they replace the qdisc's.
    kernel.counters("ma", {"tx0_packets": 0, "tx1_packets": 0, "tx0_dropped": 0})
    screen = launch("ma", variables=kernel.variables)
    screen.press("3")
    send("ma", 300, size=100, flows=50)
    with network.packet_socket("ma") as sender, pytest.raises(OSError):
        sender.send(network.frame(1000))
    kernel.counters("ma", {"tx0_packets": 100, "tx1_packets": 196, "tx0_dropped": 4})
    screen.matches(r"tx sum +0 pps +0 b/s +296 +- +5 ")
    screen.shows("tx from ethtool")


def test_an_idle_queue_appears_when_it_starts_and_missing_bytes_are_absent(launch, veth, kernel):
    packets = {f"rx{queue}_packets": 0 for queue in range(64)}
    kernel.counters("va", packets)
    screen = launch("va", variables=kernel.variables)
    screen.press("3", "v")
    kernel.counters("va", packets := packets | {f"rx{queue}_packets": 5 for queue in range(12)})
    screen.shows("12 of 64", "52 idle hidden")
    kernel.counters("va", packets | {"rx40_packets": 40})
    screen.shows("13 of 64")
    screen.press("End")
    screen.matches(r"rx 40 +0 pps +- +40 +- +- +40.0%")
    screen.matches(r"rx sum +0 pps +- +100 +- +-")
    screen.press("z", "End")
    screen.cursor_is_on("rx 63")
    screen.quit()


def test_a_heat_map_shows_128_queues_each_way_at_80_by_24(launch):
    counts = {f"{side}{queue}_packets": 10 for side in ("rx", "tx") for queue in range(128)}
    counts |= {"rx0_packets": 0, "rx70_packets": 700, "tx127_dropped": 1}
    Path("dump.txt").write_text("".join(f"{name}: {value}\n" for name, value in counts.items()))
    screen = launch("-r", "dump.txt", ready="baseline boot", interval=None)
    screen.press("3")
    lines = re.findall(r"([rt]x) +(?:0|64) ([^\d│]{67})", screen.shows("highest"))
    cells = {side: "".join(row for of, row in lines if of == side).replace(" ", "")
             for side in ("rx", "tx")}
    assert cells["rx"] == "·" + "▁" * 69 + "▇" + "▁" * 57
    assert cells["tx"] == "▇" * 128
    assert len(re.findall(r"48;5;160m[▁▇]", screen.styled())) == 2, "one cell, and the legend"
    screen.shows("rx 45.71x (queue 70 of 128)")


def test_the_cpu_that_took_the_packets_is_shown_as_host_wide(launch, veth):
    allowed = os.sched_getaffinity(0)
    screen = launch("va", size=(120, 30))
    screen.press("6")
    screen.shows("CPUs, host-wide", "NET_RX")
    os.sched_setaffinity(0, {max(allowed)})
    try:
        send("vb", 5000)
    finally:
        os.sched_setaffinity(0, allowed)
    screen.type(f"/cpu:{max(allowed)}\n")
    screen.shows(f"1 of {os.cpu_count()}")

    # Other namespaces may add to it.
    def has_counted_them(text):
        found = re.search(rf"│ {max(allowed)} +\S+ k?pps +([\d,]+)", text)
        return found and int(found[1].replace(",", "")) >= 5000

    screen.until(has_counted_them)
    screen.press("v")
    screen.matches(r"cpu +0 ")
    screen.press("Enter")
    screen.shows(f"processed[cpu={max(allowed)}]")
    screen.quit()

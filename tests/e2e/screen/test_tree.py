"""The device tree, on screen and in reports. Bonds and VLANs are met in tests/vm."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

import network
from network import ip, send
from program import Stream, report, run


@pytest.fixture
def bridge(namespace):
    """What `near` sends comes in on port0, which has four queues, and is flooded to `far`."""
    network.add_veth("port0", "near", queues=4)
    network.count_by_queue("port0", "near")
    network.add_veth("port1", "far")
    ip(
        "link add br0 type bridge mcast_snooping 0",
        "link set br0 addrgenmode none",
        "link set port0 master br0",
        "link set port1 master br0",
        "link set br0 up",
    )


def sending(count):
    code = f"import network; network.send('near', {count}, size=100, flows=50)"
    return ["--", "env", f"PYTHONPATH={Path(network.__file__).parent}", sys.executable, "-c", code]


def nodes(seen):
    return {node["name"]: node for node in seen["tree"]}


def test_a_packet_through_a_bridge_is_counted_once(bridge):
    seen = report("--tree", *sending(500))
    tree = nodes(seen)
    queues = [f"queue {number}" for number in range(4)]
    names = [node["name"] for node in seen["tree"]]
    assert names[names.index("br0"):] == ["br0", "port0", *queues, "port1", "all ports", "total"]
    assert [tree[name]["rx_packets"] for name in ("br0", "port0", "far")] == [500] * 3
    for name in "all ports", "total":
        assert (tree[name]["rx_packets"], tree[name]["tx_packets"]) == (500, 500)
    assert sum(tree[name]["rx_packets"] for name in queues) == 500
    assert (tree["port0"]["parent"], tree["port0"]["relation"]) == ("br0", "member")
    assert (tree["queue 2"]["device"], tree["queue 2"]["depth"]) == ("port0", 2)
    assert {name for name in tree if tree[name].get("counted")} == {"lo", "port0", "port1"}


def test_drops_count_towards_the_total_wherever_they_happen(bridge):
    subprocess.run("tc qdisc add dev port1 root bfifo limit 100".split(), check=True)
    with Stream("--tree") as stream:
        send("near", 5, size=200)
        stream.until(lambda seen: nodes(seen)["total"]["rx_drops"] == 5)
        seen = stream.until(lambda seen: nodes(seen)["total"]["tx_drops"] == 5)
    assert (nodes(seen)["br0"]["rx_drops"], nodes(seen)["port1"]["tx_drops"]) == (5, 5)


def test_the_total_is_of_what_is_watched_and_passes_the_filter(bridge):
    for choice in ["br0"], ["br0", "port0"], ["-f", "dev:br0"], ["-f", "dev:br0,port0 delta>0"]:
        assert nodes(report("--tree", *choice, *sending(70)))["total"]["rx_packets"] == 70


def test_groups_have_sums_of_their_own_and_do_not_add_to_the_total(bridge):
    tree = nodes(report("--group", "driver", *sending(70)))
    assert [tree[name]["rx_packets"] for name in ("veth", "bridge", "total")] == [70] * 3
    assert (tree["port0"]["parent"], tree["veth"]["type"]) == ("veth", "group")
    assert nodes(report("--group", "type", "--list"))["lo"]["parent"] == "loopback"


def test_text_and_csv_hold_the_same_tree(bridge):
    text = run("--tree", "--log", "tree.csv", "--log", "tree.jsonl", *sending(30)).stdout
    rows = list(csv.DictReader(Path("tree.csv").read_text().splitlines()))
    lines = [line for line in text.splitlines() if not line.startswith("#")][1:]
    assert [line.lstrip("|`- ").split("  ")[0] for line in lines] == [row["name"] for row in rows]
    assert "|  `- queue 3" in text and "total leaves out near, far, br0" in text
    assert lines[-1].split()[2] == rows[-1]["rx_packets"] == "30"

    run("--tree", "-q", "--list", "--log", "tree.csv")
    assert Path("tree.csv").read_text().count("time,type") == 1
    assert "holds the columns of --tree" in run("-l", "--log", "tree.csv", status=1).stderr
    run("-q", "--list", "--log", "stats.csv")
    assert "it holds stats" in run("--tree", "-l", "--log", "stats.csv", status=1).stderr


def test_the_tree_follows_changes_and_says_when_its_total_is_short(bridge):
    with Stream("--tree", "port*", "br0") as stream:
        send("far", 9)
        stream.until(lambda seen: nodes(seen)["total"]["rx_packets"] == 9)
        ip("link set port0 nomaster")
        stream.until(lambda seen: nodes(seen)["port0"]["parent"] is None)
        ip("link del port1")
        assert nodes(stream.until_event("removed"))["total"]["lower_bound"]


def test_the_pane_shows_the_tree_and_a_queue_opens_its_pane(launch, bridge):
    screen = launch(size=(100, 30))
    send("near", 400, size=100, flows=50)
    screen.shows("├ port0", "│ └ queue 3", "└ all ports", "total leaves out near, far and 1 more")
    screen.press("End", "Up", "Up")
    screen.cursor_is_on("queue 3")
    screen.press("Enter")
    screen.matches(r"nicstat-tui +port0(?s:.*)rx sum .* 400 ")
    screen.press("b")
    screen.shows("by driver", "└ br0")
    screen.quit()


def test_a_total_that_lacks_one_devices_bytes_says_so():
    text = "eth0:\nrx_packets: {0}\nrx_bytes: {0}00\neth1:\nrx_packets: {0}\n"
    Path("dump.txt").write_text(text.format(1) + text.format(3))
    total = nodes(report("-r", "dump.txt", "--tree", "-i", "1"))["total"]
    assert (total["rx_packets_rate"], total["rx_bytes"], total["rx_bytes_rate"]) == (4, 200, None)
    assert total["lower_bound"]


def test_many_queues_are_rolled_up_until_they_are_asked_for(launch):
    counts = "".join(f"rx{queue}_packets: {queue + 1}\n" for queue in range(10))
    Path("dump.txt").write_text(counts + "rx0_dropped: 1\n")
    screen = launch("-r", "dump.txt", "--tree", ready="baseline boot", interval=None)
    screen.matches(r"dump .* 55 .*\n.*queue 0 .*\n.*queue 8 .*\n.*queue 9 .*\n.*7 more +- +35 ")
    screen.press("e")
    screen.matches(r"queue 4 +- +5 ")
    screen.quit()

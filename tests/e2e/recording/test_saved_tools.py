"""What the real tools print around a known loss, by itself and in folders and archives."""

import os
import re
import shutil
import socket
import subprocess
import tarfile
from pathlib import Path

import pytest

import network
from program import report, run

GUIDE = Path(__file__).parents[3] / "docs/guides/read-saved-dumps.md"


def lose_on_link():
    network.send("va", 40)


def send_udp(address, count=40):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        for _ in range(count):
            sender.sendto(b"x", (address, 9))


def lose_at_port():
    send_udp("127.0.0.1")


def lose_in_qdisc():
    send_udp("192.0.2.2")


@pytest.fixture
def links(veth):
    network.ip("link set lo up", "address add 192.0.2.1/24 dev va",
               "neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev va")


def fill_qdisc():
    subprocess.run("tc qdisc add dev va root pfifo limit 0".split(), check=True)


def output_of(command):
    # /sys shows the links of the namespace that mounted it.
    script = f"mount -t sysfs none /sys && {command}"
    env = {**os.environ, "NSTAT_HISTORY": os.path.abspath("history")}
    return subprocess.run(["unshare", "-m", "sh", "-c", script], env=env, text=True, check=True,
                          stdout=subprocess.PIPE).stdout


def judge(*paths):
    seen = report("--replay", "--summary", *paths)
    return sum(loss["packets"] for loss in seen["losses"]), seen["verdict"]["gaps"]


@pytest.mark.parametrize(
    "lose, commands",
    [
        (lose_on_link, [
            "ip -s link", "ip -s -s -d link", "ip -s -s -j link", "ip -s -j -p link show vb",
            "ip -s -o link", "ip -s address", "ifconfig", "busybox ifconfig", "netstat -i",
            "cat /proc/net/dev", "grep . /sys/class/net/*/statistics/*"]),
        (lose_at_port, ["nstat -asz", "nstat -as", "nstat -asj", "netstat -s",
                        "cat /proc/net/snmp /proc/net/netstat"]),
        (lambda: send_udp("::1"), ["cat /proc/net/snmp6", "netstat -s6"]),
        (lose_in_qdisc, ["tc -s qdisc", "tc -s -j qdisc", "tc -s qdisc show dev va", "nstat -asz"]),
    ],
    ids=["link", "udp", "udp6", "qdisc"],
)
def test_each_tool_gives_the_forty_packets_that_were_lost(links, lose, commands):
    if lose is lose_in_qdisc:
        fill_qdisc()
    lose()
    before = [output_of(command) for command in commands]
    lose()
    after = [output_of(command) for command in commands]
    for command, first, second in zip(commands, before, after):
        Path("before").write_text(first)
        Path("after").write_text(second)
        assert judge("before", "after") == (40, []), command
    for path, outputs in ("before", before), ("after", after):
        Path(path).write_text(f"$ {commands[0]}\n{outputs[0]}$ {commands[-1]}\n{outputs[-1]}")
    assert judge("before", "after") == (40, [])


def test_the_guides_command_collects_every_loss(links):
    [command] = re.findall(r"^    (sh -xc '.*?' > \S+ 2>&1)$", GUIDE.read_text(), re.M | re.S)
    network.ip("link add never_up type veth peer name its_peer")
    for name in "before", "after":
        output_of(f"{command}; mv counters.txt {name}")
        if name == "before":
            lose_on_link()
            lose_at_port()
            fill_qdisc()
            lose_in_qdisc()
    seen = report("--replay", "--summary", "before", "after")
    assert seen["elapsed"] > 0 and seen["verdict"]["gaps"] == []
    assert [loss["packets"] for loss in seen["losses"] if loss["stage"] != "backlog"] == [40] * 3
    assert not {"nic", "qdisc"} & set(seen["verdict"]["unwatched"])


def ip_link(second, qdisc="noqueue", errors=None):
    text = (f"2026-01-02T03:04:0{second}Z\n2: eth0: <UP> mtu 1500 qdisc {qdisc}\n"
            "    RX: bytes packets errors dropped missed mcast\n    9000 90 0 0 0 0\n")
    if errors is not None:
        errors = {"length": 0, "crc": 0, "frame": 0, "fifo": 0, "overrun": 0, **errors}
        text += f"    RX errors: {' '.join(errors)}\n    {' '.join(map(str, errors.values()))}\n"
    return text


def test_a_link_that_comes_up_has_a_qdisc_to_watch():
    for later, is_unwatched in ("noop", False), ("mq", True):
        seen = report("--replay", "--summary", "-", input=ip_link(1, "noop") + ip_link(2, later))
        assert ("qdisc" in seen["verdict"]["unwatched"]) == is_unwatched


def test_a_column_that_ip_leaves_out_while_zero_counts_from_zero():
    after = ip_link(2, errors={"nohandler": 7})
    seen = report("--replay", "--summary", "-", input=ip_link(1, errors={}) + after)
    assert seen.delta("rx_nohandler") == 7 and "layout" not in seen.event_types()
    seen = report("--replay", "--summary", "-", input=ip_link(1) + after)
    assert not seen.delta("rx_nohandler"), "the first reading would not have shown it"


def sosreport(day, missed, no_ports):
    name = f"sosreport-db-2026-01-0{day}-abc"
    link = ("2: eth0: <UP> mtu 1500\n    RX: bytes packets errors dropped missed mcast\n"
            f"    9000 90 0 0 {missed} 0\n")
    files = {
        "sos_commands/date/date_--utc": f"Fri Jan  {day} 03:04:05 UTC 2026\n",
        "sos_commands/networking/ethtool_-S_eth0": f"     rx_missed_errors: {missed}\n",
        "sos_commands/networking/ethtool_-i_eth0": "driver: ixgbe\n",
        "sos_commands/networking/ethtool_-i_lo": "Cannot get driver information: No\n",
        "sos_commands/networking/ip_-s_-d_link": link,
        "sos_commands/networking/nstat_-zas": f"#kernel\nUdpNoPorts {no_ports} 0.0\n",
        "sos_commands/networking/ip_netns_exec_blue_nstat_-zas": "#kernel\nUdpNoPorts 1 0.0\n",
        "proc/net/snmp": f"Udp: NoPorts\nUdp: {no_ports}\n",
        "proc/net/dev": f"  eth0: 9000 90 0 {missed}" + " 0" * 12 + "\n",
        "sys/devices/pci0/net/eth0/statistics/rx_missed_errors": f"{missed}\n",
        "var/log/messages": "rx_crc_errors: 4711\n",
        "version.txt": "rx_crc_errors: 4711\n",
    }
    for path, text in files.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        Path(name, path).write_text(text)
    return name


@pytest.mark.parametrize("form", [None, "xztar", "gztar", "zip"])
def test_a_sosreport_is_one_reading_and_two_give_growth(form):
    paths = [sosreport(1, 14, 25), sosreport(2, 29, 50)]
    if form:
        paths = [shutil.make_archive(path, form, base_dir=path) for path in paths]
    before = sorted(Path().rglob("*"))
    assert judge(paths[0]) == judge(*reversed(paths)) == (40, [])
    assert report("--replay", *paths)["elapsed"] == 86400
    assert sorted(Path().rglob("*")) == before


def test_a_link_that_only_one_sosreport_has_spoils_no_other_count():
    first, second = sosreport(1, 14, 25), sosreport(2, 29, 50)
    Path(second, "sos_commands/networking/ethtool_-S_a").write_text("rx_missed_errors: 4711\n")
    count, [gap] = judge(second, first)
    assert (count, gap["device"]) == (40, "a")


def test_a_plain_folder_is_one_reading_and_no_link_is_followed():
    Path("case").mkdir()
    Path("case/eth0.txt").write_text("rx_missed_errors: 15\n")
    Path("case/udp.txt").write_text("UdpNoPorts 25 0.0\n")
    Path("case/capture.pcap").write_bytes(bytes(100))
    assert judge("case") == (40, [])
    Path("elsewhere").write_text("UdpInErrors 4711 0.0\n")
    Path("case/more.txt").symlink_to("../elsewhere")
    count, [gap] = judge("case")
    assert count == 40 and "case/more.txt is a link" in gap["message"]
    Path("case/eth0-after.txt").write_text("rx_missed_errors: 16\n")
    assert "no dates tell which came first" in run("--replay", "case", status=1).stderr


def test_a_damaged_or_huge_archive_is_refused():
    whole = Path(shutil.make_archive("whole", "gztar", base_dir=sosreport(1, 1, 1))).read_bytes()
    Path("cut.tgz").write_bytes(whole[: len(whole) // 2])
    assert "cannot read cut.tgz" in run("--replay", "cut.tgz", status=1).stderr
    entry = tarfile.TarInfo("var/log/big")
    entry.size = 33 << 30
    Path("huge.tar").write_bytes(entry.tobuf(tarfile.GNU_FORMAT) + bytes(1024))
    assert "expands to over 32 GiB" in run("--replay", "huge.tar", status=1).stderr

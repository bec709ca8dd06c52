"""Tickets and terminal sessions as people send them, with the loss that each one shows."""

import json
from pathlib import Path

import pytest

from program import report, run


def ip_link(name="eth0", dropped=0, missed=0, title="mtu 1500", flags="UP", sent_dropped=0):
    return (
        f"2: {name}: <BROADCAST,{flags}> {title} state UP\n"
        "    link/ether 52:54:00:12:34:56 brd ff:ff:ff:ff:ff:ff\n"
        "    RX:  bytes packets errors dropped  missed   mcast\n"
        f"    1700000000   90000      0 {dropped:7} {missed:7}       0\n"
        "    TX:  bytes packets errors dropped carrier collsns\n"
        f"        500000    4000      0 {sent_dropped:7}       0       0\n"
    )


def ifconfig(name="eth0", dropped=0, frame=0, flags="UP"):
    return (
        f"{name}: flags=4163<{flags},RUNNING>  mtu 1500\n"
        "        inet6 fe80::5054:ff:fe12:3456  prefixlen 64  scopeid 0x20<link>\n"
        "        ether 52:54:00:12:34:56  txqueuelen 1000  (Ethernet)\n"
        "        RX packets 90000  bytes 1700000000 (1.5 GiB)\n"
        f"        RX errors {frame}  dropped {dropped}  overruns 0  frame {frame}\n"
        "        TX packets 4000  bytes 500000 (488.2 KiB)\n"
        "        TX errors 0  dropped 0 overruns 0  carrier 0  collisions 0\n\n"
    )


def driver(missed, packets=900):
    return f"NIC statistics:\n     rx_packets: {packets}\n     rx_missed_errors: {missed}\n"


def qdisc(title, dropped):
    return (
        f"qdisc {title} limit 1000p\n"
        f" Sent 9000 bytes 60 pkt (dropped {dropped}, overlimits 0 requeues 0)\n"
        " backlog 0b 0p requeues 0\n"
        f"  maxpacket 1514 drop_overlimit {dropped} new_flow_count 3 ecn_mark 0\n"
    )


def nstat(**counters):
    return "#kernel\n" + "".join(f"{name:32}{value:<19}0.0\n" for name, value in counters.items())


def softnet(*drops):
    return "".join(f"0000a000 {lost:08x}" + " 00000000" * 9 + "\n" for lost in drops)


def each(prefix, text):
    lines = text.splitlines(keepends=True)
    return "".join(prefix.format(number) + line for number, line in enumerate(lines, 1))


def net_dev(name, dropped):
    return f"{name:>6}:1700000000 90000 0 {dropped} 0 0 0 0 500000 4000 0 0 0 0 0 0\n"


def paste(*texts):
    paths = [f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts):
        Path(path).write_text(text)
    return report("--replay", "--summary", *paths)


def lost(seen):
    return sum(loss["packets"] for loss in seen["losses"])


def gaps(seen):
    return [gap["message"] for gap in seen["verdict"]["gaps"]]


UDP = "Udp:\n    7 packets received\n    {0} packet receive errors\n    {0} receive buffer errors\n"
SYSFS = "/sys/class/net/eth0/statistics"
OLD_IFCONFIG = """eth0      Link encap:Ethernet  HWaddr 52:54:00:12:34:56
          inet addr:192.0.2.1  Bcast:192.0.2.255  Mask:255.255.255.0
          UP BROADCAST RUNNING MULTICAST  MTU:1500  Metric:1
          RX packets:9000 errors:0 dropped:40 overruns:0 frame:0
          TX packets:70 errors:0 dropped:0 overruns:0 carrier:0
          collisions:0 txqueuelen:1000
          RX bytes:900000 (878.9 KiB)  TX bytes:7000 (6.8 KiB)
          Interrupt:16 Memory:da000000-da012800
"""
OLD_IP = """3: em1: <BROADCAST,UP> mtu 1500 qdisc mq state UP qlen 1000
    RX: bytes  packets  errors  dropped overrun mcast
    900000     9000     15      0       0       0
    RX errors: length   crc     frame   fifo    missed
               0        15      0       0       25
"""
RINGS = "Ring parameters for eth0:\nPre-set maximums:\nRX:\t\t4096\nRX Mini:\tn/a\nTX:\t\t4096\n" \
    "Current hardware settings:\nRX:\t\t256\nRX Mini:\tn/a\nTX:\t\t512\n"

# Each shows 40 lost packets, and leaves no gap.
FORTY = {
    "a letter": "Hi,\n\nSince Monday 10:00 our server is slow. Here is what I get:\n\n"
    + f"{driver(40)}\nAny ideas?\n\nThanks\n",
    "prose within a dump": "rx_crc_errors: 15\nthis next one keeps growing\nrx_missed_errors: 25\n",
    "prose names the interfaces": f"On eth0 we have:\n{driver(15)}while eth1 shows\n{driver(25)}",
    "prose between bare dumps": "rx_missed_errors: 2\nand a minute later:\nrx_missed_errors: 42\n",
    "markdown headings": f"## Problem\nIt loses packets.\n### Before\n```\n{driver(2)}```\n"
    + f"### After\n```text\n{driver(42)}```\n",
    "bullets and code spans": "- `rx_crc_errors: 15`\n* **rx\\_missed\\_errors**: 25 (rising!)\n",
    "a table": "| counter | value |\n|---|---|\n| rx_missed_errors | 40 |\n",
    "html": "<pre>NIC statistics:<br>\n&nbsp;&nbsp;<b>rx_missed_errors: 40</b></pre>\n",
    "quoted mail": "The reporter wrote:\n" + each("> ", "# ip -s l\n" + ip_link(dropped=40)),
    "unified diff": "--- a\t2026-01-01 10:00:00\n+++ b\t2026-01-01 10:00:09\n@@ -1,3 +1,3 @@\n"
    " NIC statistics:\n-     rx_missed_errors: 2\n+     rx_missed_errors: 42\n      tx_errors: 9\n",
    "diff of nstat": "2c2 \n< UdpNoPorts   2   0.0\n--- \n> UdpNoPorts   42   0.0\n",
    "side by side": "NIC statistics:\t\tNIC statistics:\n     tx_errors: 9\t\t     tx_errors: 9\n"
    "     rx_missed_errors: 2\t|\t     rx_missed_errors: 42\n",
    "grep -n": each("{}:", driver(40)),
    "cat -n": each("{:6}\t", ip_link(dropped=40)),
    "grep of two readings": each("before.txt:", driver(2)) + each("after.txt:", driver(42)),
    "grep -rn": each("a/ethtool_-S_eth0:{}:", driver(15))
    + each("a/ethtool_-S_eth1:{}:", driver(25)),
    "parallel shell": each("web1: ", driver(15)) + each("web2: ", driver(25)),
    "ts": each("Jan 02 03:04:05 ", driver(2)) + each("Jan 02 03:04:09 ", driver(42)),
    "times before ip": each("[2026-01-02 03:04:05] ", ip_link(dropped=2))
    + each("[2026-01-02 03:04:09] ", ip_link(dropped=42)),
    "system log": each("Jan  2 03:04:05 db stats[71]: ", driver(40)),
    "columns": "Rx   Queue#:  1\npkts  rx  OOB:      40\ndrv   dropped  rx  total:  0\n",
    "two greps": "$ ethtool -S eth0 | grep crc\n     rx_crc_errors: 15\n"
    "$ ethtool -S eth0 | grep err\n     rx_crc_errors: 15\n     rx_missed_errors: 25\n",
    "awk without zeros": "".join(f"$ ethtool -S eth0 | awk '$2 > 0'\n{text}" for text in (
        "rx_packets: 1\n", "rx_packets: 9\nrx_missed_errors: 40\n")),
    "watch": "Every 1.0s: netstat -su     db: Fri Jan  2 03:04:05 2026\n\n" + UDP.format(40),
    "lost indents": "".join(line.lstrip() for line in ip_link(dropped=40).splitlines(True)),
    "old ip": OLD_IP,
    "old ifconfig": OLD_IFCONFIG,
    "ifconfig holds what was missed": ifconfig(dropped=40) + "driver: ixgbe\n" + driver(40),
    "ifconfig's frame holds CRC errors": ifconfig(frame=40) + "rx_crc_errors: 40\n",
    "five views": ip_link(missed=40) + ifconfig(dropped=40) + net_dev("eth0", 40)
    + f"eth0 1500 90000 0 40 0 4000 0 0 0 BMRU\n{SYSFS}/rx_missed_errors:40\n",
    "ifconfig without names": "$ ifconfig | grep 'RX err'\n"
    + "".join(f"   RX errors 0  dropped {n}  overruns 0  frame 0\n" for n in (15, 25)),
    "a bond": ip_link("eth0", 15, title="mtu 1500 master bond0")
    + ip_link("eth1", 25, title="mtu 1500 master bond0") + ip_link("bond0", 40, flags="MASTER"),
    "a bond in ifconfig": ifconfig("bond0", 40, flags="MASTER")
    + ifconfig("em1", 40, flags="SLAVE"),
    "a bond in /proc": net_dev("bond0", 40) + net_dev("eth0", 40) + net_dev("eth1", 0),
    "both ends of a veth": ip_link("va@vb", sent_dropped=40) + ip_link("vb@va", dropped=40),
    "files of sysfs": f"$ cat {SYSFS}/rx_dropped {SYSFS}/tx_dropped\n15\n25\n",
    "sysfs twice": f"$ cat {SYSFS}/rx_dropped\n2\n$ cat {SYSFS}/rx_dropped\n42\n",
    "head of sysfs": f"==> {SYSFS}/rx_bytes <==\n1700000000\n\n==> {SYSFS}/rx_dropped <==\n40\n",
    "each tool twice": ip_link(dropped=1) + ip_link(dropped=16) + nstat(UdpNoPorts=5)
    + nstat(UdpNoPorts=30),
    "nstat's increments": "$ nstat\n" + nstat(UdpNoPorts=90) + "$ nstat\n" + nstat(UdpNoPorts=40),
    "nstat without zeros": nstat(IpInReceives=9) + nstat(IpInReceives=900, UdpNoPorts=40),
    "three views of UDP": UDP.format(40) + nstat(UdpInErrors=40, UdpRcvbufErrors=40)
    + "Udp: InErrors RcvbufErrors\nUdp: 40 40\n",
    "grep of netstat": "# netstat -s | egrep -i 'drop|listen'\n    15 SYNs to LISTEN sockets "
    "dropped\n    TCPBacklogDrop: 25\n",
    "two hosts": "a@web1:~$ nstat -az\n" + nstat(UdpNoPorts=15) + "a@web2:~$ nstat -az\n"
    + nstat(UdpNoPorts=25),
    "softnet": "# cat /proc/net/softnet_stat\n" + softnet(15, 0, 25),
    "the backlog's drops are the link's": softnet(40) + ip_link(dropped=40),
    "a qdisc and its sender": qdisc("fq_codel 0: dev eth0 root", 40) + nstat(UdpSndbufErrors=40),
    "queues": qdisc("mq 0: dev eth0 root", 40) + qdisc("fq_codel 0: dev eth0 parent :2", 15)
    + qdisc("fq_codel 0: dev eth0 parent :1", 25),
    "a loop over tc": "$ for i in a b; do tc -s qdisc show dev $i; done\n"
    + qdisc("fq 1: root", 15) + qdisc("fq 1: root", 25),
    "settings": RINGS + "Channel parameters for eth0:\nPre-set maximums:\nRX: 0\n" + driver(40),
    "standard groups in JSON": json.dumps([{"ifname": "eth0", "eth-mac": {
        "FrameCheckSequenceErrors": 40},
        "rmon": {"rx-pktsNtoM": [{"low": 0, "high": 64, "val": 9}]},
    }], indent=4) + "\n$ ethtool -S eth0\n     rx_crc_errors: 40\n",
    "testpmd": "testpmd> show port stats 1\n  ###### NIC statistics for port 1  ######\n"
    "  RX-packets: 900  RX-missed: 40  RX-bytes:  54000\n  RX-errors: 0\n  RX-nombuf:  0\n"
    "  Rx-pps:  0   Rx-bps:  0\ntestpmd> show port xstats 1\n"
    "###### NIC extended statistics for port 1\nrx_good_packets: 900\nrx_missed_errors: 40\n",
    "a form above": "Ticket: 12345\nKernel: 5\n\n" + driver(2) + driver(42),
    "netstat twice under one prompt": "$ netstat -su\n" + UDP.format(2) + "\n\n" + UDP.format(42),
    "any prompt": "λ sudo ethtool -S lan\n" + driver(15) + "λ sudo ethtool -S wan\n" + driver(25),
    "commands in sentences": "Output of `ethtool -S lan`:\n" + driver(15)
    + "Output of `ethtool -S wan`:\n" + driver(25),
    "hosts in sentences": "Server A:\n" + driver(15) + "Server B:\n" + driver(25),
    "an equals sign": "rx_missed_errors = 40\n",
    "softnet twice": softnet(1, 1) + "\n" + softnet(21, 21),
    "nstat indented after tc": qdisc("fq_codel 0: dev eth0 root", 15) + "  UdpNoPorts 25 0.0\n",
    "names before each line": "eth0 rx_missed_errors: 15\neth1 rx_missed_errors: 25\n",
    "ansible": "db | CHANGED | rc=0 >>\n" + driver(15) + "web | CHANGED | rc=0 >>\n" + driver(25),
    "a log that names another link": "[12345.678901] ixgbe 0000:01:00.0 eth1: NIC Link is Up\n"
    + ifconfig(dropped=40) + "rx_missed_errors: 40\n",
    "words after a count": "rx_missed_errors: 40 and growing\n",
    "arrows": "  -> rx_crc_errors: 15\n==> rx_missed_errors: 25\n",
    "a line quoted again": "$ ethtool -S eth0\n" + driver(40)
    + "note this one:\n     rx_missed_errors: 40\n",
    "hosts in headings": "== web1 ==\n" + ifconfig(dropped=15) + "== web2 ==\n"
    + ifconfig(dropped=25),
    "a figure in a sentence": "We have about 500 drops per second.\n" + driver(40),
    "headings that name no link": "=== NIC stats ===\n" + driver(40) + "=== ifconfig ===\n"
    + ifconfig(dropped=40),
    "colours": ip_link("\x1b[36meth0\x1b[0m", 40) + "\x1b[1mrx_missed_errors\x1b[0m: 40\n",
    "other commands": "$ uptime\n 10:00:01 up 3 days,  1:02,  2 users,  load average: 0.1, 0.2, 0\n"
    "$ uname -r\n6.1.0\nand the counters are\n     rx_missed_errors: 40\n"
    f"$ ethtool -g eth0\n{RINGS}",
}


@pytest.mark.parametrize("name", FORTY)
def test_a_paste_gives_its_loss_once(name):
    seen = paste(FORTY[name])
    assert (lost(seen), gaps(seen)) == (40, [])


@pytest.mark.parametrize(
    "text",
    [
        "the switch says input drops 4711\n",
        "    RX: bytes packets errors dropped\n    1.2G 90k 0 4.1k\n",
        "Udp: 70 4711 0 9\n",
        "Udp:\n    4711 Paketempfangsfehler\n",
        qdisc("fq 0: dev eth0 parent :1", 4711),
        f"$ cat {SYSFS}/*\n4711\n",
        "$ conntrack -S\ncpu=0 found=0 insert_failed=4711\n",
        "rx_errors: 1 tx_errors: 4711\n",
        '{"port": {"drops": 4711}}\n',
    ],
)
def test_counters_that_are_passed_over_are_a_gap_with_their_line(text):
    seen = paste("$ ethtool -S eth0\n" + driver(0) + text)
    line = 5 + next(i for i, line in enumerate(text.splitlines()) if "4" in line)
    assert seen["verdict"]["state"] == "unsure"
    assert f"0.txt:{line} " in gaps(seen)[0]


def test_a_lone_reading_is_judged_since_boot_and_says_so():
    seen = paste(driver(40))
    assert (seen["baseline"], lost(seen)) == ("boot", 40)
    assert "totals since boot" in seen["events"][0]["message"]


def test_a_tool_that_ran_once_beside_growth_is_no_all_clear():
    seen = paste(ip_link(dropped=40) + driver(0), driver(0))
    assert (lost(seen), seen["verdict"]["state"]) == (0, "unsure")


def test_a_counter_that_only_the_later_excerpt_has_did_not_rise_from_zero():
    seen = paste(nstat(UdpNoPorts=0), nstat(UdpNoPorts=0, UdpInErrors=4711))
    assert (lost(seen), seen["verdict"]["state"]) == (0, "unsure")


def test_only_a_whole_reading_gives_a_remainder():
    zeros = "IpReasmOKs IpForwDatagrams IpReasmReqds IpInHdrErrors IpInAddrErrors " \
        "IpInUnknownProtos IpInDiscards IpExtInNoRoutes IpExtInTruncatedPkts " \
        "TcpExtIPReversePathFilter"
    rest = dict.fromkeys(zeros.split(), 0)
    [gap] = gaps(paste(nstat(IpInReceives=940, IpInDelivers=900, **rest)))
    assert gap.startswith("40 IPv4 packets came in")
    assert gaps(paste(nstat(IpInReceives=940, IpInDelivers=900))) == []
    assert gaps(paste(nstat(IpInDelivers=900, **rest) + "Ip:\n 940 total packets received\n")) == []


def test_the_advice_uses_the_rings_that_were_pasted():
    [loss] = paste(f"$ ethtool -S eth0\n     rx_out_of_buffer: 40\n{RINGS}")["losses"]
    assert "ethtool -G eth0 rx 4096" in json.dumps(loss)


@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_the_programs_own_reports_are_refused_with_what_to_do(form):
    own = run("--replay", "-", "-o", form, input=driver(40)).stdout
    assert "only a .nicstat recording" in run("--replay", "-", input=own, status=1).stderr

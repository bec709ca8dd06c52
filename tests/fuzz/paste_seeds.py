"""The output of each tool that --replay reads, alone and in archives."""

import io
import tarfile
import zipfile

PASTES = [
    "$ ip -s -s -d link\n2: eth0@eth1: <UP,MASTER> mtu 1500 master br0\n    veth addrgenmode none\n"
    "  RX: bytes packets errors dropped\n  9 8 7 6\n  RX errors: length crc\n  1 2\n",
    '[{"ifname":"a","link":"b","flags":["UP"],"stats64":{"rx":{"dropped":4},"tx":{"bytes":1}}}]\n',
    "eth0: flags=1<UP,SLAVE> mtu 1500\n RX errors 1  dropped 2  overruns 3  frame 4\n"
    "bond0 Link encap:Ethernet\n UP MASTER MTU:1500\n TX packets:1 errors:2 dropped:3\n",
    "eth0:" + " 1" * 16 + "\neth1 1500 1 2 3 4 5 6 7 8 BMRU\n",
    "$ cat /sys/class/net/a/statistics/rx_dropped\n4\n/sys/class/net/b/statistics/tx_errors:5\n",
    "$ nstat\n#kernel\nUdpNoPorts 4 0.0\n$ nstat\n#kernel\nUdpInErrors 4 0.0\n"
    '{"kernel":{"IpInReceives":9}}\nUdp: NoPorts InErrors\nUdp: 1 2\n',
    "Ip:\n    9 total packets received\nUdp:\n    4 packet receive errors\n    MemErrors: 1\n",
    ("0000000a " * 13 + "\n") * 2,
    "qdisc mq 0: dev a root\n Sent 1 bytes 2 pkt (dropped 3, overlimits 4 requeues 5)\n"
    " backlog 6b 7p\nqdisc fq 0: dev a parent :1\n Sent 1 bytes 2 pkt (dropped 3)\n"
    '[{"kind":"clsact","handle":"ffff:","parent":"ffff:fff1","drops":4}]\n',
    "Standard stats for a:\neth-mac-AlignmentErrors: 1\nrx-rmon-etherStatsPkts65to127Octets: 2\n"
    '[{"ifname":"a",\n"rmon":{"rx-pktsNtoM":[{"low":0,"high":64,"val":1}]}}]\n'
    "Ring parameters for a:\nPre-set maximums:\nRX: 9\nCurrent hardware settings:\nRX: 2\n",
    "###### NIC extended statistics for port 0\nrx_missed_errors: 5\nrx_q0_errors: 1\n",
    "1c1\n< rx_a: 1\n---\n> rx_a: 2\n@@ -1 +1 @@\n-  rx_b: 1\n+  rx_b: 2\nrx_c: 1 | rx_c: 2\n",
    "> - **rx_a**: 1 <--\nJan 2 03:04:05 db x[1]: a/eth0.txt:7:  rx_b: 2\n| rx_c | 3 |\non eth1:\n",
]


def archives():
    files = {
        "s/sos_commands/networking/ip_netns_exec_a_nstat_-zas": b"UdpNoPorts 4 0.0\n",
        "s/sys/net/a/statistics/rx_dropped": b"4\n",
        "s/sos_commands/date/date": b"Fri Jan  2 03:04:05 UTC 2026\n",
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text))
    yield packed.getvalue()[:4096]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a/eth0.txt"), "rx_dropped: 4\n")
    yield packed.getvalue()

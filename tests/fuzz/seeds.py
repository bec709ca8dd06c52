"""seeds.py DIRECTORY OPEN_RECORDING: writes each target's first inputs to DIRECTORY/TARGET/."""

import json
import random
import struct
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))

import kernel_seeds  # noqa: E402
import paste_seeds  # noqa: E402
from blocks import plain_block  # noqa: E402
from kernel_seeds import joined  # noqa: E402
from telemetry import Port, encode  # noqa: E402

DATES = [
    "2026-01-02T03:04:05,678901234+01:00",
    "Fri Jan  2 03:04:05 UTC 2026",
    "Fri, 02 Jan 2026 03:04:05 -0500",
    "Fri 02 Jan 2026 03:04:05 PM CST",
    "Fr 2. Jan 03:04:05 CET 2026",
    "2026年 1月 2日 金曜日 03:04:05 JST",
    "01/02/26 03:04:05",
    "1767323045.5",
    "03:04:05",
]
COMMANDS = [
    "root@web1:~# ethtool -S eth0 | grep -v ': 0'",
    "[ann@db ~]$ sudo ip netns exec blue ethtool --statistics ens1f0 --all-groups",
    "$ for i in eth0 eth{1..3}; do echo $i; ethtool -i $i; ethtool -S \"$i\"; done",
    "# while sleep 1; do date; ssh web2 'ethtool -S eth0'; done > log",
    "Every 2.0s: ethtool -S eth0      web1: Fri Jan  2 03:04:05 2026",
    "==> web1/eth0.txt <==",
    "> >      rx_packets: 5",
]
NAMES = {
    "mlx5_core": "rx_packets rx_bytes rx0_packets rx0_bytes rx_out_of_buffer rx_prio3_pause "
    "rx_65_to_127_bytes_phy ch0_events rx_discards_phy",
    "ice": "rx_queue_0_packets rx_queue_0_bytes rx_size_1522.nic rx_size_big.nic rx_dropped",
    "bnxt_en": "[0]:_rx_ucast_packets rx_64b_frames rx_1519b_2047b_frames tx_bytes_cos3",
    "sfc": "port_rx_lt64 port_rx_1024_to_15xx port_rx_gtjumbo rx-0.rx_packets",
    "": "Rx128Byte txq2.bytes queue_7_tx_cnt rxFrames64Octets tx_ge1024 dup dup",
}
VMXNET3 = ["Tx Queue#", "  TSO pkts tx", "  drv dropped tx total", "     too many frags"]


def dump(names, scale, header="NIC statistics:\n"):
    return header + "".join(f"     {name}: {i * scale}\n" for i, name in enumerate(names))


def dumps():
    for (driver, names), date, command in zip(NAMES.items(), DATES, COMMANDS):
        info = f"driver: {driver}\nversion: 1\nbus-info: 0000:3b:00.0\n" if driver else ""
        later = date.replace(":05", ":07")
        yield f"{command}\n{info}{date}\n{dump(names.split(), 9)}{later}\n{dump(names.split(), 20)}"
    yield joined(dump(VMXNET3 * 2, 1, ""), dump(VMXNET3, 3))
    yield ("eth0:\r\n" + dump(VMXNET3, 1) + "eth1:\r\nno stats available\r\n").encode("utf-16")
    yield f"From: a@b\nDate: {DATES[2]}\nSubject: drops\n\n> NIC statistics:\n>   rx_drops: 1\n"


def record(kind, numbers=(), *strings):
    body = struct.pack(f"<{len(numbers)}Q", *numbers) + b"".join(s + b"\0" for s in strings)
    body += bytes(-len(body) % 8)
    return struct.pack("<HHI", kind, len(numbers), 8 + len(body)) + body


def described_block(count, writer=1):
    records = [
        record(1, (1, 0), b"fwd", b"app"),
        record(2, (), b"driver", b"ring"),
        record(6, (), b"poll/rx"),
        record(7, (13,)),
        record(1, (2, 1), b"port0", b"port"),
        record(3, (1, 0x85, 0), b"rx.packets"),
        record(3, (2, 0, 3), b"rx.ring"),
        record(3, (5, 0, 0, 0, 0, 1, 12), b"rx.ring.peak"),
        record(3, (6, 4, 0, 64, 127), b"rx.size"),
        record(3, (3,), b"least"),
        record(5, (0,)),
        record(5, (6,)),
    ]
    words = (1, 72, 2 * count, len(b"".join(records)), writer, 100, 0, 0)
    values = plain_block([("", count * slot) for slot in range(16)], name_size=1)
    return values + b"\x89NICSTAT" + struct.pack("<8Q", *words) + b"".join(records)


def blocks():
    for order, size in (("little", 8), ("big", 4), ("little", 1)):
        names = ("rx_packets", "rx_bytes", "drops", "drops")
        yield joined(*(plain_block([(n, v) for n in names], order, size, 12) for v in (200, 7, 9)))
    yield described_block(1)
    yield joined(described_block(1), described_block(5), described_block(2, writer=2))


def telemetry():
    for name, has_arrays in (("0000:3b:00.0", True), ("net_bonding0", False)):
        port = Port(name, has_arrays=has_arrays)
        port.own = {"rx_size_64_packets": 3, "mac_local_errors": 1}
        replies = [{"version": "DPDK 22.11.0", "pid": 100, "max_output_len": 16384}]
        replies += [{"/ethdev/list": [0]}, {"/ethdev/list": [0, 1]}]
        replies += [{"/ethdev/info": port.info}, {"/ethdev/link_status": port.link}]
        parts = [encode(reply) for reply in replies]
        for packets in (5, 1000):
            port.count(packets)
            parts.append(encode({"/ethdev/stats": port.stats()}))
            parts.append(encode({"/ethdev/xstats": port.xstats()}))
        yield joined(*parts)


def marks():
    stats = [
        {"name": "rx_packets", "dir": "rx", "count": 1},
        {"name": "size", "instance": "1:", "queue": 0, "cpu": 1, "low": 1, "high": 2, "level": -3},
    ]
    sources = [{"source": "link", "delay": 5, "caveat": 1, "stats": stats}]
    device = {"name": "eth0", "ifindex": 1, "kind": "veth", "address": "02:00:00:00:00:01"}
    for boot in ("this", "another"):
        mark = {"format": "nicstat-tui mark", "version": 1, "boot_id": boot, "highest_ifindex": 1}
        mark |= {"wall": 10**18, "monotonic": 10**9, "uptime": 10**9}
        mark["devices"] = [{**device, "sources": sources}, {"sources": []}]
        yield joined(json.dumps(mark), *kernel_seeds.link_replies(), "")


def recordings(program):
    for frames in ("2", "7", "40"):
        yield subprocess.run([program, frames], stdout=subprocess.PIPE, check=True).stdout


SETTINGS = """[defaults]
interval = 500ms
wire = yes ; why
sources = link,ethtool
burst = 10k
[screen]
pane = counters
sort = rate:desc
filter = '!is:noise'
[columns]
counters = name, delta, rate, trend
devices = -driver, -speed
[colours]
bad = bold bright-red
cursor = black on 214
rx = 28, 34, 40
[filters]
noise = source:snmp,softnet /^t.*s$/
"""
FILTERS = [
    "rx !drop* \"a b\" queue:0-3,* dir:rx kind:counter rate>=1.5k",
    "is:lost,rx !is:lost dev:eth? source:ethtool trouble:* unit:bytes priority:3 peak!=0",
    r"/^(rx|tx)_[[:alpha:]]+(_[0-9]{1,3})?\b.*s$/ !/[^]a-z]\w{2,}\>/",
]
VALUES = ["250ms", "1.5", "10G", "100M", "03:10:05.5", "2026-03-29 02:30", "@1767323045", "-10m"]
VALUES += ["2026-01-02T03:04:05.678901+01:00", "rate:desc", "link,qdisc", "time,device,name,delta"]


def seeds(open_recording):
    return {
        "archive": paste_seeds.archives(),
        "block": blocks(),
        "dpdk": telemetry(),
        "dump": [*dumps(), *paste_seeds.PASTES],
        "filter": FILTERS,
        "frames": [random.Random(size).randbytes(size) for size in range(2000, 2013)],
        "hardware": kernel_seeds.hardware(),
        "container": [
            f"0::/kubepods/pod{'1-' * 18}/{'ab' * 32}\n",
            f"1:cpu:/\n0::/machine.slice/libpod-{'ab' * 32}.scope\n",
            "0::/machine.slice/machine-a\\x2db.scope/payload\n",
            "9 8 0:4 net:[4026532001] /run/netns/a\\040b rw - nsfs nsfs rw\n",
        ],
        "line": DATES + COMMANDS,
        "mark": marks(),
        "names": ["\n".join([driver, *names.split(), *VMXNET3]) for driver, names in NAMES.items()],
        "netfilter": kernel_seeds.netfilter(),
        "netlink": kernel_seeds.netlink(),
        "paste": paste_seeds.PASTES,
        "proc": kernel_seeds.proc(),
        "recording": recordings(open_recording),
        "settings": [SETTINGS],
        "value": VALUES,
    }


def write(directory, open_recording):
    for target, inputs in seeds(open_recording).items():
        (directory / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(inputs):
            (directory / target / f"seed-{number}").write_bytes(joined(seed))


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])

"""Losses of a known size, for the tests of what the user is told of them."""

import subprocess
import sys
from pathlib import Path

from network import ip


def python(script):
    return [sys.executable, "-Sc", "import socket, time\n" + script]


def closed_port(lost, delivered=0):
    """A command. It is silent about ICMP errors, so the datagrams are all that IP receives."""
    ip("link set lo up")
    Path("/proc/sys/net/ipv4/icmp_ratemask").write_text(str(1 << 3))
    return python(f"""
sender, receiver = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
receiver.bind(("127.0.0.1", 9001))
for _ in range({delivered}):
    sender.sendto(b"x", ("127.0.0.1", 9001))
    receiver.recv(1)
for _ in range({lost}):
    sender.sendto(b"x", ("127.0.0.1", 9000))
""")


def full_qdisc(qdisc="tbf rate 8kbit burst 2000 limit 3000"):
    """A command that overflows it on va."""
    ip("addr add 192.0.2.1/24 dev va", "neigh add 192.0.2.2 lladdr 02:00:00:00:00:09 dev va")
    subprocess.check_call(f"tc qdisc add dev va root handle 7: {qdisc}".split())
    return python("""
sender = socket.socket(type=socket.SOCK_DGRAM)
for _ in range(100):
    sender.sendto(bytes(1000), ("192.0.2.2", 9000))
""")


def dumps(growth, between=""):
    """The arguments that replay two dumps, between which each counter grows by its value."""
    def dump(factor):
        lines = (f"     {name}: {factor * value}\n" for name, value in growth.items())
        return "$ ethtool -S eth0\nNIC statistics:\n" + "".join(lines)

    Path("dumps.txt").write_text(dump(1) + between + dump(2))
    return "-r", "dumps.txt"


LOSSY = {"rx_packets": 780, "rx_missed_errors": 220}
HEALTHY = {"rx_packets": 780, "rx_missed_errors": 0}
UNREAD = "$ conntrack -S\ncpu=0 found=0 insert_failed=500\n"

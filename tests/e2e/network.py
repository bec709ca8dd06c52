"""Interfaces and traffic in the test's own network namespace.

As a program, `network.py INTERFACE COUNT` sends that many frames.
"""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
TUNSETIFF = 0x400454CA
TAP_WITHOUT_HEADER = 0x1002
UNKNOWN_ETHERTYPE = 0x88B5
BROADCAST = b"\xff" * 6
SENDER = b"\x02\x00\x00\x00\x00\x01"


def unshare(flags):
    if ctypes.CDLL(None, use_errno=True).unshare(flags) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def enter_new_namespace():
    """Moves this thread, and all that it starts, to an empty network namespace."""
    try:
        unshare(CLONE_NEWNET)
    except PermissionError:
        uid, gid = os.getuid(), os.getgid()
        unshare(CLONE_NEWUSER | CLONE_NEWNET)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {uid} 1")
        Path("/proc/self/gid_map").write_text(f"0 {gid} 1")
    # IPv6 would send packets of its own and spoil exact counts.
    switch = Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")
    if switch.exists() and os.access(switch, os.W_OK):
        switch.write_text("1")


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True,
                   stdout=subprocess.DEVNULL, check=True)


def ethtool(arguments):
    subprocess.run(["ethtool", *arguments.split()], check=True, stdout=subprocess.DEVNULL)


def add_veth(name="va", peer="vb", queues=1):
    sizes = f"numrxqueues {queues} numtxqueues {queues}"
    ip(
        f"link add name {name} {sizes} type veth peer name {peer} {sizes}",
        *(f"link set dev {end} addrgenmode none" for end in (name, peer)),
        *(f"link set dev {end} up" for end in (name, peer)),
        # Until the kernel has seen the carrier it drops what is sent; asking makes it look.
        *(f"link show dev {end}" for end in (name, peer)),
    )


def count_by_queue(name="va", peer="vb"):
    """A veth counts by queue only what passes through NAPI."""
    ethtool(f"-K {name} gro on")
    ethtool(f"-K {peer} tso off")


def frame(size=60, flow=None):
    """A frame that nothing handles, or with `flow` a UDP packet that hashes to some queue."""
    if flow is None:
        return (BROADCAST + SENDER + struct.pack("!H", UNKNOWN_ETHERTYPE)).ljust(size, b"\0")
    addresses = socket.inet_aton("192.0.2.1") + socket.inet_aton("192.0.2.2")
    header = struct.pack("!BBHIBBH", 0x45, 0, size - 14, 0, 64, socket.IPPROTO_UDP, 0) + addresses
    checksum = -sum(struct.unpack("!10H", header)) % 0xFFFF
    header = header[:10] + struct.pack("!H", checksum) + header[12:]
    udp = struct.pack("!HHHH", 1024 + flow, 9, size - 34, 0)
    return (BROADCAST + SENDER + b"\x08\x00" + header + udp).ljust(size, b"\0")


def packet_socket(interface):
    sender = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    sender.bind((interface, 0))
    return sender


def attached_tap(name):
    """What is written to this file, the tap receives."""
    tap = open("/dev/net/tun", "r+b", buffering=0)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITHOUT_HEADER))
    ip(f"link set {name} up")
    return tap


def send(interface, count, size=60, flows=0):
    """Returns the longest pause between two frames, in seconds."""
    frames = [frame(size, flow) for flow in range(flows)] or [frame(size)]
    longest_pause = 0
    with packet_socket(interface) as sender:
        before = time.monotonic()
        for number in range(count):
            sender.send(frames[number % len(frames)])
            now = time.monotonic()
            longest_pause, before = max(longest_pause, now - before), now
    return longest_pause


def send_command(interface, count):
    return [sys.executable, "-S", __file__, interface, str(count)]


class SteadyTraffic:
    """Sends at a fixed rate for as long as its `with` block lasts."""

    def __init__(self, interface, rate, size=60):
        """Takes an interface's name, or an attached tap."""
        self.sender = packet_socket(interface) if isinstance(interface, str) else interface
        self.stop = threading.Event()
        self.thread = threading.Thread(target=self.run, args=(rate, frame(size)))
        self.sent = 0
        self.longest_stall = 0

    def run(self, rate, data):
        start = time.monotonic()
        while not self.stop.wait(0.001):
            behind = time.monotonic() - start - self.sent / rate
            self.longest_stall = max(self.longest_stall, behind)
            while self.sent < (time.monotonic() - start) * rate:
                os.write(self.sender.fileno(), data)
                self.sent += 1

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stop.set()
        self.thread.join()
        self.sender.close()


if __name__ == "__main__":
    send(sys.argv[1], int(sys.argv[2]))

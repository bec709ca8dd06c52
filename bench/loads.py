"""What the monitors are given to watch: links, traffic and large sets of counters."""

import contextlib
import ctypes
import itertools
import os
import socket
import struct
import subprocess
from pathlib import Path
from typing import Iterator, List, Protocol, Sequence, Tuple

LIBC = ctypes.CDLL(None, use_errno=True)
CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
# To everyone, of a type that nothing handles.
FRAME = (b"\xff" * 6 + b"\x02\0\0\0\0\x01\x88\xb5").ljust(60, b"\0")

# A part of what mlx5 keeps for each channel.
QUEUE_COUNTERS = {
    "rx": """packets bytes csum_complete csum_unnecessary csum_none xdp_drop xdp_redirect
        lro_packets lro_bytes gro_packets gro_bytes ecn_mark removed_vlan_packets wqe_err
        mpwqe_filler_cqes oversize_pkts_sw_drop buff_alloc_err cqe_compress_blks
        cqe_compress_pkts congst_umr arfs_err recover pp_alloc_fast pp_alloc_slow
        pp_recycle_cached""",
    "tx": """packets bytes tso_packets tso_bytes csum_partial added_vlan_packets nop mpwqe_blks
        csum_none stopped dropped xmit_more recover cqes wake cqe_err""",
    "ch": "events poll arm aff_change force_irq eq_rearm",
}


class Load(Protocol):
    def keep_up(self, now: float) -> float:
        """Does what is due, and says when more will be."""

    def close(self) -> None:
        """Ends it."""


def enter_new_namespace() -> None:
    if LIBC.unshare(CLONE_NEWNET):
        uid, gid = os.getuid(), os.getgid()
        if LIBC.unshare(CLONE_NEWUSER | CLONE_NEWNET):
            raise SystemExit(f"no network namespace: {os.strerror(ctypes.get_errno())}")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {uid} 1")
        Path("/proc/self/gid_map").write_text(f"0 {gid} 1")
    # IPv6 would send packets of its own on idle links.
    switch = Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")
    if os.access(switch, os.W_OK):
        switch.write_text("1")


def make_links(count: int) -> None:
    """Moves to a new namespace that holds lo and the veth pairs a0-b0, a1-b1..."""
    enter_new_namespace()
    sizes = "numrxqueues 1 numtxqueues 1"
    commands = ["link set lo up"]
    for pair in range(count // 2):
        commands += [f"link add a{pair} {sizes} type veth peer name b{pair} {sizes}"]
        commands += [f"link set a{pair} up", f"link set b{pair} up"]
    # Asking makes the kernel notice each carrier now, rather than a hundred a second.
    commands += [f"link show {end}{pair}" for pair in range(count // 2) for end in "ab"]
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True,
                   stdout=subprocess.DEVNULL)


class Traffic:
    """A few frames on each link in every period, so that each reading finds something new."""

    def __init__(self, links: Sequence[str], period: float) -> None:
        self.senders = [socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) for _ in links]
        for sender, link in zip(self.senders, links):
            sender.bind((link, 0))
        self.period = period
        self.due = 0.0

    def keep_up(self, now: float) -> float:
        if now >= self.due:
            for sender in self.senders * 4:
                sender.send(FRAME)
            self.due = now + self.period
        return self.due

    def close(self) -> None:
        for sender in self.senders:
            sender.close()


def queue_counter_names() -> Iterator[str]:
    for queue in itertools.count():
        for prefix, names in QUEUE_COUNTERS.items():
            yield from (f"{prefix}{queue}_{name}" for name in names.split())


class Counters:
    """Counters that all rise, each at its own rate: a plain block, or text for fake_kernel.c."""

    NAME_SIZE = 32

    def __init__(self, path: Path, count: int) -> None:
        self.path = path
        self.names: List[str] = list(itertools.islice(queue_counter_names(), count))
        self.steps = [1 + number * 7919 % 10007 for number in range(count)]
        self.round = 0
        self.due = 0.0
        self.is_block = path.suffix != ".stats"
        if self.is_block:
            slots = b"".join(name.encode().ljust(self.NAME_SIZE, b"\0") for name in self.names)
            path.write_bytes(struct.pack("<BBHHH", 0, 8, self.NAME_SIZE, count, 0) + slots)
        self.advance()

    def advance(self) -> None:
        self.round += 1
        values = [step * self.round for step in self.steps]
        if self.is_block:
            with self.path.open("r+b") as block:
                block.seek(8 + self.NAME_SIZE * len(values))
                block.write(struct.pack(f"<{len(values)}Q", *values))
        else:
            draft = self.path.with_suffix(".draft")
            draft.write_text("".join(f"{v} {name}\n" for v, name in zip(values, self.names)))
            draft.rename(self.path)

    def keep_up(self, now: float) -> float:
        if now >= self.due:
            self.advance()
            self.due = now + 0.5
        return self.due

    def close(self) -> None:
        self.path.unlink()


class Connections:
    """Many open TCP connections on lo, a few of which lose a segment in every period."""

    PERIOD = 0.02
    # Other processes hold them, so many each, to stay below the usual limit on descriptors.
    BATCH = 450

    def __init__(self, count: int) -> None:
        """Both ends are in this namespace, and each counts as one."""
        self.holders = [self.hold() for _ in range(-(-count // (2 * self.BATCH)))]
        self.pairs = self.connect(100)
        rule = "meta length 1052 numgen inc mod 4 0 drop"
        subprocess.run(["nft", "add table ip t; add chain ip t c { type filter hook input priority"
                        f" 0; }}; add rule ip t c {rule}"], check=True)
        self.turns = itertools.cycle(self.pairs)
        self.due = 0.0

    @staticmethod
    def connect(count: int) -> List[Tuple[socket.socket, socket.socket]]:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return [(socket.create_connection(listener.getsockname()), listener.accept()[0])
                    for _ in range(count)]

    def hold(self) -> "subprocess.Popen[bytes]":
        ends = [end for pair in self.connect(self.BATCH) for end in pair]
        holder = subprocess.Popen(["cat"], stdin=subprocess.PIPE,
                                  pass_fds=[end.fileno() for end in ends])
        for end in ends:
            end.close()
        return holder

    def keep_up(self, now: float) -> float:
        if now >= self.due:
            for sender, receiver in itertools.islice(self.turns, 4):
                with contextlib.suppress(BlockingIOError):
                    receiver.recv(1 << 16, socket.MSG_DONTWAIT)
                sender.send(bytes(1000))
            self.due = now + self.PERIOD
        return self.due

    def close(self) -> None:
        for holder in self.holders:
            holder.communicate()
        for end in itertools.chain(*self.pairs):
            end.close()

"""Links, qdiscs, sockets and namespaces that come and go, each losing a known number of packets."""

import collections
import contextlib
import socket
import subprocess

import network

SOCKETS_OPEN = 20
PODS_ALIVE = 3


def offer(interface, count):
    with network.packet_socket(interface) as sender:
        for _ in range(count):
            with contextlib.suppress(OSError):
                sender.send(network.frame())


class Churn:
    """Needs the link va. `lost` holds the packets lost so far, by cause."""

    def __init__(self):
        network.ip("link set lo up")
        self.lost = collections.Counter()
        self.number = 0
        self.sockets = collections.deque()

    def next_number(self):
        self.number += 1
        return self.number

    def replace_qdisc(self):
        handle = self.next_number() % 0x7FFF + 1
        command = f"tc qdisc replace dev va root handle {handle:x}: pfifo limit 0"
        subprocess.run(command.split(), check=True)
        offer("va", 3)
        self.lost["qdisc"] += 3

    def pass_link(self):
        """It loses its packets in a qdisc, and is then removed."""
        name = f"c{self.next_number()}"
        network.add_veth(name, f"{name}p")
        subprocess.run(f"tc qdisc add dev {name} root pfifo limit 0".split(), check=True)
        offer(name, 2)
        self.lost["qdisc"] += 2
        # The kernel tells a qdisc's last counts only if it is deleted before its link.
        subprocess.run(f"tc qdisc del dev {name} root".split(), check=True)
        network.ip(f"link del {name}")

    def overflow_socket(self, packets=10):
        """It stays open until some more have overflowed. Returns its port and its drops."""
        receiver = socket.socket(type=socket.SOCK_DGRAM)
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        receiver.bind(("127.0.0.1", 10000 + self.next_number() % 20000))
        receiver.setblocking(False)
        for _ in range(packets):
            receiver.sendto(bytes(1000), receiver.getsockname())
        with contextlib.suppress(BlockingIOError):
            while receiver.recv(1):
                packets -= 1
        self.lost["socket_full"] += packets
        self.sockets.append(receiver)
        if len(self.sockets) > SOCKETS_OPEN:
            self.sockets.popleft().close()
        return receiver.getsockname()[1], packets

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for receiver in self.sockets:
            receiver.close()


class PodChurn:
    """Namespaces of a ContainerHost, in which the process `watcher` runs with --all-netns."""

    def __init__(self, host, watcher):
        self.host, self.watcher = host, watcher
        self.lost = collections.Counter()
        self.made = 0

    def pass_pod(self):
        """A new one loses packets at once, and the oldest loses more just before it goes."""
        self.made += 1
        new, old = self.made, self.made - PODS_ALIVE
        script = f"""
            pod pod{new} {new % 250}
            refuse_all pod{new}
            act_in pod{new} send 10.9.{new % 250}.1 4
        """
        self.lost["qdisc"] += 4
        if old > 0:
            script += f"""
                await_watched pod{old} {self.watcher}
                act_in pod{old} send 10.9.{old % 250}.1 3
                ip netns delete pod{old}
            """
            self.lost["qdisc"] += 3
        self.host.sh(script)


def losses_of(report):
    lost = collections.Counter()
    for loss in report["losses"]:
        lost[loss["reason"]] += loss["packets"]
    return lost

"""The guest's NICs. Each queue ends in a tap of its own, where the host sends and counts."""

import contextlib
import fcntl
import json
import struct
import subprocess

import network
from guest import CPUS
from program import wait_for

TAP_FOR_QEMU = network.TAP_WITHOUT_HEADER | 0x4000  # IFF_VNET_HDR
MULTI_QUEUE = 0x100
FCS = 4


def packets(frames):
    """Traffic is written as {size without FCS: count}."""
    return sum(frames.values())


def octets(frames, extra=0):
    return sum((size + extra) * count for size, count in frames.items())


def send_command(device, frames):
    return f"send-frames {device} " + " ".join(f"{size}:{count}" for size, count in frames.items())


def arrived_at(tap):
    [link] = json.loads(subprocess.check_output(["ip", "-j", "-s", "link", "show", "dev", tap]))
    return link["stats64"]["rx"]["packets"]


class Nic:
    def __init__(self, number, name, model, taps):
        self.name, self.model = name, model
        self.address = f"02:00:00:00:01:{number:02x}"
        self.tap_names = [f"{name}q{queue}" for queue in range(taps)]
        self.taps = [self.open_tap(tap) for tap in self.tap_names]
        self.queues = CPUS if model == "vmxnet3" else taps
        self.guest = None

    def open_tap(self, name):
        flags = TAP_FOR_QEMU | (MULTI_QUEUE if len(self.tap_names) > 1 else 0)
        tap = open("/dev/net/tun", "r+b", buffering=0)
        fcntl.ioctl(tap, network.TUNSETIFF, struct.pack("16sH22x", name.encode(), flags))
        network.ip(f"link set {name} addrgenmode none", f"link set {name} up")
        return tap

    def close(self):
        for tap in self.taps:
            tap.close()

    def qemu_options(self):
        descriptors = ":".join(str(tap.fileno()) for tap in self.taps)
        device = f"{self.model},netdev={self.name},mac={self.address},romfile="
        if len(self.taps) > 1:
            device += f",mq=on,vectors={2 * len(self.taps) + 2}"
        return ["-netdev", f"tap,id={self.name},fds={descriptors}", "-device", device]

    def set_up(self, guest):
        self.guest = guest
        [link] = [link for link in guest.json("ip -j link") if link["address"] == self.address]
        guest.run(f"ip link set {link['ifname']} name {self.name} up")
        if len(self.taps) > 1:
            guest.run(f"ethtool -L {self.name} combined {len(self.taps)}")

    def counter(self, name):
        return f"cat /sys/class/net/{self.name}/statistics/{name}"

    def receive(self, frames, queue=0, vlan=None):
        """Sends from the host, and waits until the driver has had it all. A tag adds 4 bytes."""
        before = int(self.guest.run(self.counter("rx_packets")))
        tag = struct.pack("!HH", 0x8100, vlan) if vlan else b""
        with network.packet_socket(self.tap_names[queue]) as sender:
            for size, count in frames.items():
                frame = network.frame(size)
                for _ in range(count):
                    sender.send(frame[:12] + tag + frame[12:])
        self.guest.wait_until(self.counter("rx_packets"), before + packets(frames))

    @contextlib.contextmanager
    def transmitting(self, count, queue=0):
        """Afterwards, waits until the host has that many more frames and the driver knows so."""
        # A model with one tap sends all its queues there.
        tap = self.tap_names[queue if len(self.taps) > 1 else 0]
        expected = arrived_at(tap) + count
        before = int(self.guest.run(self.counter("tx_packets")))
        yield
        wait_for(lambda: arrived_at(tap) == expected, lambda: f"{arrived_at(tap)} of {expected}")
        self.guest.wait_until(self.counter("tx_packets"), before + count)

    def transmit(self, frames, queue=0):
        if self.queues > 1:
            self.steer_to(queue)
        with self.transmitting(packets(frames), queue):
            self.guest.run(send_command(self.name, frames))

    def load_queues(self):
        """Gives each queue traffic of its own, and returns it by direction and queue."""
        traffic = {}
        for queue in range(self.queues):
            # With one tap, the NIC picks the RX queue, and QEMU's always pick the first.
            has_tap = queue < len(self.taps)
            traffic["rx", queue] = {60: 11 + 20 * queue, 1514: 5 + queue} if has_tap else {}
            traffic["tx", queue] = {100: 70 - 10 * queue, 900: 3 + queue}
            if has_tap:
                self.receive(traffic["rx", queue], queue)
            self.transmit(traffic["tx", queue], queue)
        return traffic

    def steer_to(self, queue):
        """Has XPS choose this queue on every CPU."""
        queues = f"/sys/class/net/{self.name}/queues"
        self.guest.run(
            f"for mask in {queues}/tx-*/xps_cpus; do echo 0 >$mask; done",
            f"echo {2 ** CPUS - 1:x} >{queues}/tx-{queue}/xps_cpus",
        )

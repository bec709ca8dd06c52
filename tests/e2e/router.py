"""A router in the test's namespace, whose links all end in one other namespace."""

import contextlib
import ctypes
import itertools
import os
import socket
import struct
import subprocess
from pathlib import Path

import network
from network import ip
from program import CHECKED, PATIENCE, Report, parse_json

FAMILY = {4: socket.AF_INET, 6: socket.AF_INET6}
ETHERTYPE = {4: 0x0800, 6: 0x86DD}
NEAR, FAR, NOBODY = 1, 2, 99


def shell(script):
    subprocess.run(["sh", "-ec", script], check=True)


def sysctl(name, value):
    Path("/proc/sys/net", name).write_text(str(value))


def address(version, net, host):
    return f"10.{net}.0.{host}" if version == 4 else f"fd00:{net}::{host}"


def mac(net, host):
    return f"02:00:00:00:{net:02x}:{host:02x}"


def complement_sum(data):
    return struct.pack("!H", -int.from_bytes(data, "big") % 0xFFFF or 0xFFFF)


def packet(source, target, port=9, size=40, ttl=64, tcp=False, spoil=None, fragment=0x4000):
    """A UDP datagram or a TCP reset. `spoil` is the layer, 3 or 4, with a wrong checksum."""
    family = FAMILY[6 if ":" in target else 4]
    ends = socket.inet_pton(family, source) + socket.inet_pton(family, target)
    protocol = socket.IPPROTO_TCP if tcp else socket.IPPROTO_UDP
    head = struct.pack("!HH", 5000, port)
    head += struct.pack("!QHH", 0, 0x5004, 0) if tcp else struct.pack("!H", size)
    pseudo = ends + struct.pack("!HH", protocol, size + (spoil == 4))
    body = (head + complement_sum(pseudo + head)).ljust(size, b"\0")
    if family == socket.AF_INET6:
        return struct.pack("!B3xHBB", 0x60, size, protocol, ttl) + ends + body
    head = struct.pack("!BxHHHBB", 0x45, 20 + size, port, fragment, ttl, protocol)
    return head + complement_sum(head + ends + bytes([0, spoil == 3])) + ends + body


def repeat(count, send, *arguments):
    """Some of these losses are errors to the sender."""
    for _ in range(count):
        with contextlib.suppress(OSError):
            send(*arguments)


def send_udp(count, target, size=32, port=9):
    with socket.socket(FAMILY[6 if ":" in target else 4], socket.SOCK_DGRAM) as sender:
        sender.setblocking(False)
        repeat(count, sender.sendto, bytes(size), (target, port))


def drain(receiver):
    count = 0
    with contextlib.suppress(BlockingIOError):
        while receiver.recv(2000, socket.MSG_DONTWAIT):
            count += 1
    return count


class Link:
    """The veth rN, with the addresses of network N. Its far end is fN."""

    def __init__(self, router, net):
        self.router, self.net, self.name, self.far_name = router, net, f"r{net}", f"f{net}"
        ip(f"link add {self.name} address {mac(net, NEAR)} up type veth peer name f{net} "
           f"address {mac(net, FAR)} netns {router.far_path}")
        with router.outside():
            ip(f"link set f{net} up", f"link show f{net}")
            self.wire = router.keep(network.packet_socket(self.far_name))
        router.configure(self.name, net)

    def near(self, version):
        return address(version, self.net, NEAR)

    def far(self, version):
        return address(version, self.net, FAR)

    def frame(self, payload, ethertype, to=None):
        macs = bytes.fromhex(((to or mac(self.net, NEAR)) + mac(self.net, FAR)).replace(":", ""))
        return macs + struct.pack("!H", ethertype) + payload

    def receive(self, count, target, source=None, to=None, **options):
        version = 6 if ":" in target else 4
        payload = packet(source or self.far(version), target, **options)
        repeat(count, self.wire.send, self.frame(payload, ETHERTYPE[version], to))


class Router(contextlib.ExitStack):
    """Nothing on it sends unasked, not even IPv6, so that counts are exact."""

    def __init__(self):
        super().__init__()
        self.far = self.new_namespace()
        self.far_path = f"/proc/{os.getpid()}/fd/{self.far}"
        self.near = self.new_namespace()
        self.nets = 0
        self.new_port = itertools.count(2000).__next__
        sysctl("ipv4/ip_forward", 1)
        sysctl("ipv4/conf/all/rp_filter", 0)
        sysctl("ipv4/conf/default/rp_filter", 0)
        sysctl("ipv6/conf/all/forwarding", 1)
        # A link that is marked as a router's joins groups, and reports them.
        sysctl("ipv6/conf/default/forwarding", 0)
        sysctl("ipv6/conf/default/addr_gen_mode", 1)
        sysctl("ipv6/conf/lo/disable_ipv6", 0)
        ip("link set lo up")
        self.inlet, self.outlet = self.link(), self.link()

    def new_namespace(self):
        network.enter_new_namespace()
        descriptor = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        self.callback(os.close, descriptor)
        return descriptor

    @contextlib.contextmanager
    def outside(self):
        setns = ctypes.CDLL(None).setns
        assert setns(self.far, network.CLONE_NEWNET) == 0
        try:
            yield
        finally:
            assert setns(self.near, network.CLONE_NEWNET) == 0

    def keep(self, resource):
        return self.enter_context(resource)

    def new_net(self):
        self.nets += 1
        return self.nets

    def link(self):
        return Link(self, self.new_net())

    def configure(self, name, net):
        # Without ARP, a link sends no multicast reports either.
        ip(f"link set {name} arp off up")
        sysctl(f"ipv6/conf/{name}/disable_ipv6", 0)
        commands = [f"link show {name}", f"addr add {address(4, net, NEAR)}/24 dev {name}",
                    f"addr add {address(6, net, NEAR)}/64 dev {name} nodad"]
        commands += [f"neigh add {address(version, net, FAR)} lladdr {mac(net, FAR)} dev {name}"
                     for version in FAMILY]
        ip(*commands)

    def stacked(self, kind):
        """Adds a link such as `type vxlan ...`, and returns its network."""
        net = self.new_net()
        ip(f"link add r{net} {kind}")
        self.configure(f"r{net}", net)
        return net

    def listen(self, version, port, room):
        receiver = self.keep(socket.socket(FAMILY[version], socket.SOCK_DGRAM))
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, room)
        receiver.bind((self.inlet.near(version), port))
        return receiver


def summary_of(action, *arguments, wrapper=(), binary=CHECKED):
    """The program's report on a command that lasts as long as `action`, and what that returns."""
    command = [*wrapper, binary, "-o", "json", *arguments, "--", "sh", "-c", "echo >&2; cat"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as program:
        assert program.stderr.readline() == "\n"
        result = action()
        output, errors = program.communicate(timeout=PATIENCE)
    assert program.returncode == 0, errors
    return Report(parse_json(output)), result


def found(seen):
    """Packets by reason. The host's backlog is shared with whatever else is running."""
    reasons = {}
    for loss in seen["losses"]:
        if loss["scope"] != "host":
            reasons[loss["reason"]] = reasons.get(loss["reason"], 0) + loss["packets"]
    return reasons


def gap_kinds(seen):
    return {gap["kind"] for gap in seen["verdict"]["gaps"]}

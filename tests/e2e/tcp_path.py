"""A TCP sender in the test's namespace, and its peer beyond a router."""

import contextlib
import ctypes
import json
import os
import socket
import subprocess
import threading

import network
from network import ip
from program import PATIENCE
from router import FAMILY, address, shell, sysctl

SMALL_QUEUE = "tbf rate 40mbit burst 2000 limit 15000"


class RoutedPath(contextlib.ExitStack):
    """The link `out` leads to the router, whose link `onward` leads to the peer's `in`."""

    def __init__(self):
        super().__init__()
        self.far, self.router, self.near = (self.new_namespace() for _ in range(3))
        files = f"/proc/{os.getpid()}/fd"
        ip(f"link add out type veth peer name back netns {files}/{self.router}")
        with self.inside(self.router):
            ip(f"link add onward type veth peer name in netns {files}/{self.far}")
            sysctl("ipv4/ip_forward", 1)
            sysctl("ipv6/conf/all/forwarding", 1)
            self.configure("back", 1, 2)
            self.configure("onward", 2, 1)
        with self.inside(self.far):
            self.configure("in", 2, 2, gateway=1)
        self.configure("out", 1, 1, gateway=2)

    def new_namespace(self):
        network.enter_new_namespace()
        ip("link set lo up")
        descriptor = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        self.callback(os.close, descriptor)
        return descriptor

    @contextlib.contextmanager
    def inside(self, namespace):
        setns = ctypes.CDLL(None).setns
        assert setns(namespace, network.CLONE_NEWNET) == 0
        try:
            yield
        finally:
            assert setns(self.near, network.CLONE_NEWNET) == 0

    @staticmethod
    def configure(name, net, host, gateway=None):
        """Both ends of a link have one MAC address, which is where a link without ARP sends."""
        sysctl(f"ipv6/conf/{name}/addr_gen_mode", 1)
        sysctl(f"ipv6/conf/{name}/disable_ipv6", 0)
        commands = [f"link set {name} address 02:00:00:00:00:0{net} arp off up"]
        for version, length in (4, 24), (6, 64):
            commands += [f"addr add {address(version, net, host)}/{length} dev {name}"]
            commands += [f"route add default via {address(version, net, gateway)}"] * bool(gateway)
        ip(*commands)

    def on_router(self, script):
        with self.inside(self.router):
            shell(script)

    def router_drops(self):
        with self.inside(self.router):
            output = subprocess.check_output("tc -s -j qdisc show dev onward root".split())
        return json.loads(output)[0]["drops"]

    def connect(self, version=4, room=None, to=None):
        """The near and the far socket. With a loopback address as `to`, both are near."""
        with self.inside(self.near if to == "127.0.0.1" else self.far):
            listener = socket.socket(FAMILY[version])
        with listener:
            if room:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, room)
            listener.bind((to or address(version, 2, 2), 0))
            listener.listen()
            near = socket.create_connection(listener.getsockname()[:2], PATIENCE)
            self.enter_context(near)
            # Whatever this machine's default, Reno fills any queue.
            near.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
            far = self.enter_context(listener.accept()[0])
            far.settimeout(PATIENCE)
        return near, far


def transfer(sender, receiver, size):
    thread = threading.Thread(target=sender.sendall, args=(bytes(size),))
    thread.start()
    while size:
        size -= len(receiver.recv(1 << 20))
    thread.join()


def fill(sender):
    """Writes until the socket takes no more."""
    sender.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            sender.send(bytes(65536))

"""Traffic that loses nothing must be clean in every report. HEALTHY_SECONDS makes the run long."""

import contextlib
import itertools
import os
import socket
import time

from network import ip
from program import PATIENCE, RELEASE, Stream
from router import FAMILY, FAR, NEAR, NOBODY, address, complement_sum, shell, summary_of, sysctl

SECONDS = float(os.environ.get("HEALTHY_SECONDS", 1.5))
BRIDGED = 9


def give_addresses(name, host):
    for setting, value in ("disable_ipv6", 0), ("accept_dad", 0), ("addr_gen_mode", 0):
        sysctl(f"ipv6/conf/{name}/{setting}", value)
    ip(f"addr add {address(4, BRIDGED, host)}/24 dev {name}",
       f"addr add {address(6, BRIDGED, host)}/64 dev {name} nodad")


def bridge_to_a_host(router):
    """Both sides find each other by ARP and neighbour discovery."""
    ip("link add br0 up type bridge", "link add idle master br0 up type veth peer name idle-end",
       f"link add port master br0 up type veth peer name host netns {router.far_path}",
       f"link set idle-end netns {router.far_path}")
    with router.outside():
        ip("link set host up", "link set idle-end up")
        give_addresses("host", FAR)
    give_addresses("br0", NEAR)
    shell("ip link show port >/dev/null; ip link show br0 >/dev/null")


@contextlib.contextmanager
def socket_pair(router, version, kind):
    with router.outside():
        far = socket.socket(FAMILY[version], kind)
    with far, socket.socket(FAMILY[version], kind) as near:
        for end, host in (near, NEAR), (far, FAR):
            end.settimeout(PATIENCE)
            end.bind((address(version, BRIDGED, host), 0))
        yield near, far


def transfer(router, version, turn):
    with socket_pair(router, version, socket.SOCK_STREAM) as ends:
        server, client = ends[::1 if turn % 2 else -1]
        server.listen()
        client.connect(server.getsockname())
        with server.accept()[0] as peer:
            client.sendall(bytes(30000))
            client.shutdown(socket.SHUT_WR)
            while peer.recv(65536):
                pass
        assert client.recv(1) == b""


def ask(router, version, turn):
    """A resolver first ranks addresses, with connects that send nothing. Some answers fragment."""
    with socket.socket(FAMILY[version], socket.SOCK_DGRAM) as probe:
        probe.connect_ex((address(version, 77, NOBODY), 53))
    with socket_pair(router, version, socket.SOCK_DGRAM) as (near, far):
        near.sendto(b"question", far.getsockname())
        far.sendto(bytes(3100 - turn % 4 * 1000), far.recvfrom(100)[1])
        near.recv(4000)


def ping(router, version, turn):
    if turn % 4 == 0:
        ip("neigh flush dev br0")
    protocol, request, reply, at = (1, 8, 0, 20) if version == 4 else (58, 128, 129, 0)
    head, body = bytes([request, 0]), b"ping" * 15
    with socket.socket(FAMILY[version], socket.SOCK_RAW, protocol) as sender:
        sender.settimeout(PATIENCE)
        echo = head + complement_sum(head + body) + body
        sender.sendto(echo, (address(version, BRIDGED, FAR), 0))
        while sender.recv(200)[at] != reply:
            pass


def forward(router, version, turn):
    router.inlet.receive(1 + turn % 20, router.outlet.far(version))


def complaints(seen):
    return [x for x in seen["losses"] if x["scope"] != "host"] + seen["verdict"]["gaps"]


def test_mixed_traffic_is_clean_in_every_report(router):
    bridge_to_a_host(router)
    interval = "50ms" if SECONDS < 60 else "500ms"
    with Stream(interval=interval, binary=RELEASE) as stream:
        end = time.monotonic() + SECONDS
        for turn in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            for action, version in itertools.product([transfer, ask, ping, forward], FAMILY):
                action(router, version, turn)
            while True:
                seen = stream.next()
                assert complaints(seen) == []
                assert seen["verdict"]["state"] == "clean" or seen["losses"]
                stream.seen.clear()
                if stream.lines.empty():
                    break
    for moved in "TcpPassiveOpens", "Udp6InDatagrams", "Icmp6OutNeighborSolicits", "IpReasmReqds":
        assert seen.delta(moved) > 0


def test_nat_a_tunnel_a_firewall_and_multicast_that_is_not_joined(router):
    shell("""nft 'add table inet t
        add chain inet t nat { type nat hook postrouting priority 100; }
        add rule inet t nat udp dport 9 masquerade
        add chain inet t in { type filter hook input priority 0; }
        add rule inet t in tcp dport 23 counter drop'""")
    tunnel = router.stacked(f"type vxlan id 1 remote {router.outlet.far(4)} dstport 4789")

    def traffic():
        for version in FAMILY:
            router.inlet.receive(50, router.outlet.far(version))
            router.inlet.receive(50, address(version, tunnel, FAR), port=10)
        router.inlet.receive(50, "224.0.0.251", to="01:00:5e:00:00:fb")
        router.inlet.receive(50, "ff02::fb", to="33:33:00:00:00:fb")

    seen, _ = summary_of(traffic)
    assert seen.delta("tx_packets", device=router.outlet.name, source="link") >= 200
    assert complaints(seen) == []

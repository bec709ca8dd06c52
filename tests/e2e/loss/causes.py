"""Ways to lose packets on a router. Each keeps to a port, address or link of its own, so they mix.

A cause's `prepare` takes the router and an IP version. It returns a function that takes a count
and loses that many packets, or returns how many it did lose.
"""

import socket
from typing import Callable, NamedTuple

import network
from network import ip
from router import FAR, NOBODY, address, drain, mac, repeat, send_udp, shell, sysctl


class Cause(NamedTuple):
    prepare: Callable
    reason: str  # of its finding; where no counter holds the packets, the kind of its gap
    dir: str  # empty for a gap
    versions: tuple


CAUSES = {}
FULL_QDISC = "tc qdisc add dev {} root pfifo limit 0"
TC_DROP = "tc qdisc add dev {0} clsact; tc filter add dev {0} {1} bpf da bytecode '1,6 0 0 2'"


def cause(reason, direction="", versions=(4, 6), **variants):
    """Each variant names the further arguments of one cause."""
    def register(prepare):
        for name, arguments in (variants or {"": ()}).items():
            CAUSES[f"{prepare.__name__}_{name}".rstrip("_")] = Cause(
                lambda router, version, more=arguments: prepare(router, version, *more),
                reason, direction, versions)
        return prepare
    return register


def arriving(router, target, **options):
    return lambda count: router.inlet.receive(count, target, **options)


def leaving(router, target, is_local, **options):
    if is_local:
        return lambda count: send_udp(count, target, **options)
    return arriving(router, target, **options)


BOTH_SENDERS = {"local": (True,), "forwarded": (False,)}


@cause("ttl", "rx")
def expired(router, version):
    return arriving(router, router.outlet.far(version), ttl=1)


@cause("no_route", "rx")
def unrouted(router, version):
    return arriving(router, address(version, router.new_net(), FAR))


@cause("unexplained")
def blackhole(router, version):
    target = address(version, router.new_net(), FAR)
    ip(f"route add blackhole {target}")
    return arriving(router, target)


@cause("reverse_path", "rx", versions=(4,))
def spoofed(router, version):
    link = router.link()
    sysctl(f"ipv4/conf/{link.name}/rp_filter", 1)
    return lambda count: link.receive(count, router.outlet.far(4), source=router.inlet.far(4))


@cause("mtu", "tx")
def too_big(router, version):
    link = router.link()
    ip(f"link set {link.name} mtu 1280")
    return arriving(router, link.far(version), size=1400)


@cause("mtu", "tx", **BOTH_SENDERS)
def narrow_peer(router, version, is_local):
    link = router.link()
    with router.outside():
        ip(f"link set {link.far_name} mtu 1280")
    return leaving(router, link.far(version), is_local, size=1400)


@cause("mtu", "rx", versions=(4,))
def wide_peer(router, version):
    link = router.link()
    ip(f"link set {link.name} mtu 1280")
    return lambda count: link.receive(count, router.outlet.far(version), size=1400)


@cause("mtu", "tx", versions=(4,))
def pair_that_came_and_went(router, version):
    def lose(count):
        network.add_veth("brief", "narrow")
        ip("link set narrow mtu 1280")
        with network.packet_socket("brief") as sender:
            repeat(count, sender.send, network.frame(1400))
        ip("link del brief")
    return lose


@cause("checksum", "rx", versions=(4,))
def bad_ip_checksum(router, version):
    return arriving(router, router.outlet.far(version), spoil=3)


@cause("checksum", "rx", udp=(False,), tcp=(True,))
def bad_checksum(router, version, tcp):
    return arriving(router, router.inlet.near(version), spoil=4, tcp=tcp)


@cause("no_socket", "rx")
def closed_port(router, version):
    return arriving(router, router.inlet.near(version))


@cause("socket_full", "rx")
def full_socket(router, version):
    port = router.new_port()
    receiver = router.listen(version, port, 1)

    def lose(count):
        router.inlet.receive(count, router.inlet.near(version), port=port)
        return count - drain(receiver)
    return lose


@cause("capture_full", "rx", versions=(4,))
def full_capture(router, version):
    link = router.link()
    capture = router.keep(socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0))
    capture.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
    capture.bind((link.name, 0x0800))

    def lose(count):
        link.receive(count, router.outlet.far(version))
        return count - drain(capture)
    return lose


@cause("rx_dropped", "rx", versions=(4,))
def unknown_ethertype(router, version):
    frame = router.inlet.frame(bytes(50), network.UNKNOWN_ETHERTYPE)
    return lambda count: repeat(count, router.inlet.wire.send, frame)


def rule(router, version, hook, verdict):
    port = router.new_port()
    link = {"ingress": router.inlet, "egress": router.outlet}.get(hook)
    table, device = (f"netdev t{port}", f"device {link.name}") if link else (f"inet t{port}", "")
    shell(f"""nft 'add table {table}
        add chain {table} c {{ type filter hook {hook} {device} priority 0; }}
        add rule {table} c udp dport {port} {verdict}'""")
    target = router.inlet.near(version) if hook == "input" else router.outlet.far(version)
    return leaving(router, target, hook == "output", port=port)


@cause("firewall", "rx", prerouting=("prerouting", "drop"), input=("input", "reject"),
       forward=("forward", "drop"), ingress=("ingress", "drop"))
@cause("firewall", "tx", output=("output", "drop"), postrouting=("postrouting", "drop"),
       egress=("egress", "drop"))
def counted_rule(router, version, hook, verdict):
    return rule(router, version, hook, f"counter {verdict}")


@cause("unexplained", **{h: (h,) for h in ("ingress", "input", "forward", "output", "egress")})
def uncounted_rule(router, version, hook):
    return rule(router, version, hook, "drop")


@cause("conntrack_insert", "tx", versions=(4,))
def one_nat_port(router, version):
    port = router.new_port()
    shell(f"""nft 'add table ip n{port}
        add chain ip n{port} c {{ type nat hook postrouting priority 100; }}
        add rule ip n{port} c udp dport {port} masquerade to :{port}'""")
    router.inlet.receive(1, router.outlet.far(4), port=port)
    source = address(4, router.inlet.net, NOBODY)
    return arriving(router, router.outlet.far(4), port=port, source=source)


@cause("ipsec", "tx", no_state=("tmpl proto esp mode transport",), blocked=("action block",))
def ipsec_out(router, version, policy):
    port, target = router.new_port(), router.outlet.far(version)
    ip(f"xfrm policy add dst {target} proto udp dport {port} dir out {policy}")
    return leaving(router, target, True, port=port)


@cause("ipsec", "rx")
def ipsec_in(router, version):
    port, target = router.new_port(), router.inlet.near(version)
    router.listen(version, port, 1)
    ip(f"xfrm policy add dst {target} proto udp dport {port} dir in action block")
    return arriving(router, target, port=port)


@cause("qdisc", "tx", **BOTH_SENDERS)
def full_qdisc(router, version, is_local):
    link = router.link()
    shell(FULL_QDISC.format(link.name))
    return leaving(router, link.far(version), is_local)


@cause("qdisc", "tx", versions=(4,))
def replaced_qdisc(router, version):
    link = router.link()
    shell(FULL_QDISC.format(link.name))

    def lose(count):
        router.inlet.receive(count // 2, link.far(version))
        shell(f"tc qdisc replace dev {link.name} root handle 2: bfifo limit 0")
        router.inlet.receive(count - count // 2, link.far(version))
    return lose


@cause("qdisc", "tx", macvlan=("link {name} type macvlan",),
       vxlan=("type vxlan id {net} remote {far} dstport 4789",))
def full_qdisc_below(router, version, kind):
    link = router.link()
    net = router.stacked(kind.format(name=link.name, net=link.net, far=link.far(version)))
    shell(FULL_QDISC.format(link.name))
    return leaving(router, address(4, net, FAR), True)


@cause("tc_filter", "rx")
def tc_ingress(router, version):
    link = router.link()
    shell(TC_DROP.format(link.name, "ingress"))
    return lambda count: link.receive(count, router.outlet.far(version))


@cause("tc_filter", "tx", **BOTH_SENDERS)
def tc_egress(router, version, is_local):
    link = router.link()
    shell(TC_DROP.format(link.name, "egress"))
    return leaving(router, link.far(version), is_local)


@cause("no_route", "tx", unrouted=("remote {}",), without_entry=("",))
def tunnel(router, version, remote):
    nowhere = router.new_net()
    remote = remote.format(address(version, nowhere, FAR))
    net = router.stacked(f"type vxlan id {nowhere} {remote} dstport 4789")
    return leaving(router, address(4, net, FAR), True)


@cause("neighbour")
def dead_neighbour(router, version):
    link = router.link()
    ip(f"link set {link.name} arp on multicast off")
    return arriving(router, address(version, link.net, NOBODY))


@cause("fragments_waiting", versions=(4,))
def missing_fragment(router, version):
    def lose(count):
        for number in range(count):
            router.inlet.receive(1, router.inlet.near(4), port=number, fragment=0x2000)
    return lose


@cause("bridge", versions=(4,), isolated=("bridge link set dev {} isolated on",),
       blocked=("bridge link set dev {} state 0",), narrow=("ip link set {} mtu 1280",))
def bridge_port(router, version, setting):
    ports = router.link(), router.link()
    bridge, to = f"br{ports[0].net}", mac(ports[1].net, FAR)
    ip(f"link add {bridge} up type bridge mcast_snooping 0",
       *(f"link set {port.name} master {bridge}" for port in ports))
    shell(f"bridge link set dev {ports[0].name} isolated on; {setting.format(ports[1].name)}")
    frame = ports[0].frame(bytes(1400), network.UNKNOWN_ETHERTYPE, to)
    return lambda count: repeat(count, ports[0].wire.send, frame)

"""The seeds that stand for /proc and netlink. rounds.h and world.h explain their parts."""

import struct

ROUND = b""
NOTIFICATION = 0
NEWLINK, DELLINK, GETLINK, SOCK_DIAG, NEWQDISC, GETQDISC = 16, 17, 18, 20, 36, 38
NEWROUTE, GETROUTE, NEWNEIGH, GETNEIGH, NEWRULE, GETRULE = 24, 26, 28, 30, 32, 34
NEWSTATS, GETSTATS, FAMILY = 92, 94, 99
DELQDISC, NEWTFILTER, GETTFILTER, TCP_DIAG = 37, 44, 46, 18
ROOT, INGRESS = 0xFFFFFFFF, 0xFFFFFFF1


def joined(*parts):
    return b"\n~~\n".join(part.encode() if isinstance(part, str) else part for part in parts)


def u32(*numbers):
    return struct.pack(f"={len(numbers)}I", *numbers)


def u64(*numbers):
    return struct.pack(f"={len(numbers)}Q", *numbers)


def attrs(*pairs):
    """Takes a type and a value in turn. A number takes four bytes."""
    result = b""
    for kind, value in zip(pairs[::2], pairs[1::2]):
        value = u32(value) if isinstance(value, int) else value
        result += struct.pack("=HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)
    return result


def reply(request, kind, *bodies):
    return b"".join(struct.pack("=IHHII", 16 + len(b), kind, 0, request, 0) + b for b in bodies)


def generic(command, *bodies):
    return reply(command, FAMILY, *(bytes(4) + body for body in bodies))


def link(index, kind, *more):
    address = bytes([2, 0, 0, 0, 0, index])
    header = struct.pack("=BBHiII", 0, 0, 1, index, 0x10001, 0)
    name = b"eth%d\0" % (index - 1)
    return header + attrs(3, name, 1, address, 4, 1500, 18, attrs(1, kind + b"\0"), *more)


def link_replies():
    first = link(1, b"veth", 5, 2, 10, 3, 35, 4, 52, attrs(53, b"uplink\0"))
    yield reply(GETLINK, NEWLINK, first, link(2, b"vlan", 5, 1), link(3, b"bond"), link(4, b"tun"))
    for scale in (1, 9):
        stats = attrs(1, u64(*range(scale, 26 * scale, scale)))
        yield reply(GETSTATS, NEWSTATS, u32(0, 1, 1) + stats, u32(0, 3, 1) + stats)


def tunnel_replies(count):
    # For the list of links, and for the tunnel alone.
    yield from [reply(GETLINK, NEWLINK, link(1, b"vxlan"))] * 2
    yield reply(GETSTATS, NEWSTATS, u32(0, 1, 1) + attrs(1, u64(*[count] * 25)))
    yield reply(GETNEIGH, NEWNEIGH, u32(7, 1, 0) + attrs(1, count))
    yield reply(GETROUTE, NEWROUTE, bytes(12) + attrs(4, 2, 9, u32(8, 3, 8, 4)))


def std_replies(count):
    header = attrs(1, 1)
    counters = attrs(2, 1, 4, attrs(0, u64(count)), 4, attrs(6, u64(64 * count)))
    buckets = attrs(2, 3, 5, attrs(7, 0, 8, 64, 9, u64(count)), 6, attrs(7, 65, 8, 0, 9, u64(1)))
    yield generic(32, attrs(2, header, 4, counters, 4, buckets))
    yield generic(21, attrs(1, header, 5, attrs(2, u64(count), 3, u64(1))))
    fec = attrs(2, u64(count, 1, 2), 5, attrs(2, 4, 3, 7, 4, count, 5, u64(2, 3)))
    yield generic(29, attrs(1, header, 5, fec))
    yield generic(6, attrs(1, header, 7, count))


def qstats_replies(count):
    yield generic(12, attrs(1, 1, 8, u64(count), 9, 64 * count, 13, 3, 14, 2))
    yield generic(12, *(attrs(1, 1, 2, way, 3, 5, 8 + 2 * way, count) for way in (0, 1)))


def pool_replies(count):
    yield generic(5, attrs(1, 11, 2, 1, 4, 16, 5, 65536), attrs(1, count, 2, 1, 4, 1))
    yield generic(9, attrs(1, attrs(1, 11, 2, 1), 8, count, 9, u64(count)))


def qdisc_replies(count):
    stats = attrs(1, u64(64 * count) + u32(count), 8, u64(count), 3, u32(1, 2, count, 4, 5))
    tree = ((b"mq\0", 0x10000, ROOT), (b"htb\0", 0x20000, 0x10003), (b"pfifo\0", 0, 0x20001))
    tree += ((b"clsact\0", 0xFFFF0000, INGRESS),)
    bodies = [u32(0, 1, *place, 0) + attrs(1, kind, 7, stats) for kind, *place in tree]
    yield reply(GETQDISC, NEWQDISC, *bodies)
    yield reply(NOTIFICATION, DELQDISC, bodies[1])
    action = attrs(1, b"mirred\0", 2, attrs(2, u32(4, 0, 4, 1, 1, 1, 2)), 4, stats)
    rule = u32(0, 1, 0x80000800, INGRESS + 1, 1 << 16)
    rule += attrs(1, b"u32\0", 2, attrs(7, attrs(1, action)))
    yield reply(GETTFILTER, NEWTFILTER, rule)
    yield reply(NOTIFICATION, NEWTFILTER, rule)


def socket_replies(count):
    for family in (2, 10):
        socket = bytes([family, 7, 0, 0, 0, 53]) + bytes(34) + u32(0, family, 0, 0, 0, 9, 0, 77)
        yield reply(SOCK_DIAG, SOCK_DIAG, socket + attrs(7, u32(0, 212992, *[0] * 6, count)))
    packet = bytes([17, 3, 0, 3]) + u32(78, 3, 0) + attrs(0, u32(1, *[0] * 5))
    yield reply(SOCK_DIAG, SOCK_DIAG, packet + attrs(6, u32(0, 212992, *[0] * 6, count)))
    yield "net/packet\nsk RefCnt\n0 3\n"


def tcp_replies(count):
    socket = bytes([2, 1, 0, 0, 0, 80, 1, 0, 10, 0, 0, 1]) + bytes(12) + bytes([10, 0, 0, 2])
    socket += bytes(12) + u32(0, 7, 0, 0, 9, 9000, 0, 77)
    info = bytes([1, 4, 3, 0, 0, 1, 0, 0]) + u32(*[count] * 24) + u64(*[1000 * count] * 17)
    yield reply(TCP_DIAG, TCP_DIAG, socket + attrs(2, info, 7, u32(count, 1000, *[0] * 7)))
    yield f"net/snmp\nIp: InReceives\nIp: 1\nTcp: CurrEstab RetransSegs\nTcp: 1 {count}\n"


def route_replies(count):
    def neighbour(state):
        header = struct.pack("=B3xiH2x", 2, 1, state)
        return header + attrs(1, count, 3, u32(0, 0, count // 9, 1), 4, 6)

    blackhole = bytes([2, 0, 0, 0, 254, 3, 0, 6]) + u32(0)
    yield reply(GETNEIGH, NEWNEIGH, neighbour(1))
    yield reply(GETRULE, NEWRULE, blackhole, bytes(12) + attrs(19, b"\1"))
    yield reply(GETROUTE, NEWROUTE, blackhole + attrs(6, count))
    yield reply(NOTIFICATION, NEWNEIGH, neighbour(0x20))
    yield f"net/sockstat\nFRAG: inuse {count} memory 0\n"
    yield f"net/stat/rt_cache\nentries\n0 0 0 0 0 0 {count:08x} ffffffff\n"


def interrupts(count):
    rows = [f" {40 + i}: {count} {i}  IR-PCI-MSI 5-edge  eth0-TxRx-{i}, b\n" for i in range(2)]
    return "".join(["interrupts\n   CPU0  CPU2\n", *rows, f"LOC: {count} 2 Local timer\nERR: 0\n"])


def irq_replies(count):
    yield generic(11, attrs(1, 1, 2, 8193, 3, 40), attrs(1, 1, 2, 8194, 3, 41))
    yield generic(10, attrs(1, 0, 2, 1, 3, 0, 4, 8193), attrs(1, 1, 2, 1, 3, 1, 4, 8194))
    yield interrupts(count)


def script(source, *parts):
    return bytes([source]) + joined(*parts)


def netlink():
    news = reply(NOTIFICATION, DELLINK, link(2, b"vlan", 23, u64(*range(25)), 6, b"mq\0"))
    yield script(0, *link_replies(), news, ROUND, ROUND)
    yield script(0, *tunnel_replies(5), ROUND, *tunnel_replies(900), ROUND)
    links = reply(GETLINK, NEWLINK, link(1, b""))
    kinds = (std_replies, qstats_replies, pool_replies, qdisc_replies, socket_replies, irq_replies)
    for source, replies in enumerate((*kinds, route_replies, tcp_replies), 1):
        yield script(source, links, *replies(5), ROUND, *replies(900), ROUND)


def module_replies(count):
    """An SFP, in the order that it is read."""
    limits = struct.pack(">4H", 900, 10, 800, 20)
    reads = [bytes(128), b"\x03", b"A" * 72 + b"\x68", *[limits] * 5]
    for data in reads + [struct.pack(">H", count)] * 5:
        yield generic(31, attrs(7, data))


def reporter_replies(count):
    place = attrs(1, b"pci\0", 2, b"0000:01:00.0\0", 3, 1)
    reporter = attrs(115, b"tx\0", 116, b"\1", 117, u64(count), 118, u64(1))
    yield generic(52, place + attrs(114, reporter))
    yield generic(5, place + attrs(6, 1))


def down_replies(count):
    yield generic(6, attrs(5, bytes([count % 11]), 6, b"\2"))


def xsk_replies(count):
    yield "module/xsk_diag\n"
    counters = attrs(1, u32(1, 2), 9, u64(*[count] * 6))
    yield reply(SOCK_DIAG, SOCK_DIAG, u32(44, 1, count, 0) + counters)


def vf_replies(count):
    yield from ("class/net/eth0/ifindex\n1\n", "class/net/eth0/device/sriov_numvfs\n2\n")
    vf = attrs(1, attrs(8, attrs(0, u64(count), 7, u64(count))))
    yield reply(GETLINK, NEWLINK, link(1, b"", 22, vf * 2))


def hardware():
    no_carrier = struct.pack("=BBHiII", 0, 0, 1, 1, 1, 0) + attrs(3, b"eth0\0")
    links = reply(GETLINK, NEWLINK, no_carrier)
    kinds = (module_replies, reporter_replies, down_replies, xsk_replies, vf_replies)
    for source, replies in enumerate(kinds):
        yield script(source, links, *replies(5), ROUND, links, *replies(900), ROUND)


def net_dev(count):
    rows = (f"  eth{i}:{count} {' '.join(map(str, range(15)))}\n" for i in range(2))
    yield "net/dev\nInter-|   Receive\n face |bytes packets\n" + "".join(rows)


def softnet(count):
    columns = 11 if count < 10 else 15
    numbers = (([count] * 12 + [cpu, 1, 1])[:columns] for cpu in (0, 2))
    rows = (" ".join(f"{number:08x}" for number in row) for row in numbers)
    yield "net/softnet_stat\n" + "\n".join(rows) + "\n"
    yield "devices/system/cpu/online\n0,2-3\n"


def snmp(count):
    yield f"net/snmp\nTcp: MaxConn InSegs\nTcp: -1 {count}\nUdp: RcvbufErrors\nUdp: {count}\n"
    yield f"net/snmp6\nUdp6InErrors   \t{count}\nIcmp6InType{count}\t1\n"
    yield f"net/netstat\nTcpExt: ListenDrops ListenOverflows\nTcpExt: {count} 1\n"


def device_irqs(count):
    yield from (*net_dev(count), *irq_replies(count))
    yield from ("class/net/eth0/ifindex\n1\n", "class/net/eth0/address\n\n")


def host_irqs(count):
    yield interrupts(count)
    yield f"softirqs\n   CPU0 CPU1 CPU2\n  HI: 0 0 0\n  NET_TX: 1 2 3\n  NET_RX: {count} 0 5\n"


def sysctl(count):
    yield f"sys/net/core/rmem_max\n{count}\n"


def proc():
    for source, files in enumerate((net_dev, softnet, snmp, device_irqs, host_irqs, sysctl)):
        yield script(source, *files(5), ROUND, *files(900), ROUND)


def conntrack(count):
    row = f"{count:08x} " * 5
    yield f"net/stat/nf_conntrack\nentries invalid insert_failed drop early_drop\n{row}\n{row}\n"
    yield f"net/netfilter/nfnetlink_queue\n0 77 3 2 64 {count} 1 {count} 1\n"
    yield "net/ip_vs\nIP Virtual Server\nProt\n  -> Remote\nTCP  0A000001:0050 rr\n"


def big(number, size=4):
    return number.to_bytes(size, "big", signed=True)


def nft_replies(count):
    def objects(request, *bodies):
        kind = 0xA00 + request
        return reply(kind, kind, *(u32(1) + attrs(1, b"t\0") + body for body in bodies))

    def rule(handle, *expressions):
        items = (attrs(1, attrs(1, name + b"\0", 2, data)) for name, data in expressions)
        return attrs(2, b"c\0", 3, big(handle, 8), 4, b"".join(items))

    packets = attrs(2, big(count, 8))
    drop = b"immediate", attrs(2, attrs(2, attrs(1, big(0))))
    jump = attrs(2, attrs(1, big(-3), 2, b"c\0"))
    # Once before the dump, and once after.
    yield from [reply(0xA10, 0xA10, bytes(4) + attrs(1, big(count)))] * 2
    yield objects(1, attrs(4, big(1, 8)))
    yield objects(4, attrs(3, b"c\0", 4, attrs(1, big(1)), 5, big(0), 8, packets))
    yield objects(19, attrs(2, b"n\0", 3, big(1), 4, packets, 5, big(1)))
    yield objects(10, attrs(2, b"m\0", 6, big(-256)))
    yield objects(13, attrs(2, b"m\0", 3, attrs(1, attrs(2, jump))))
    yield objects(
        7,
        rule(2, (b"counter", packets), drop),
        rule(3, (b"objref", attrs(1, big(1), 2, b"n\0")), (b"target", attrs(1, b"REJECT\0"))),
        rule(4, (b"lookup", attrs(1, b"m\0", 3, big(0)))),
    )


def firewall_replies(count):
    def entry(target, data):
        tail = struct.pack("=H30s", 32 + len(data), target) + data
        return struct.pack("=88xHH4xQQ", 112, 112 + len(tail), count, 0) + tail

    drop, chain = entry(b"", struct.pack("=i4x", -1)), entry(b"ERROR", b"mine".ljust(32, b"\0"))
    table = entry(b"", u32(2 * len(drop) + len(chain), 0)) + drop + chain + drop
    name = b"filter".ljust(32, b"\0")
    yield from nft_replies(count)
    yield "net/ip_tables_names\nfilter\n"
    yield reply(64, 0, name + u32(2, *[0] * 5, *[len(drop)] * 5, 4, len(table)))
    yield reply(65, 0, name + u32(len(table), 0) + table)


def netfilter():
    for source, parts in enumerate((conntrack, firewall_replies)):
        yield script(source, *parts(5), ROUND, *parts(900), ROUND)

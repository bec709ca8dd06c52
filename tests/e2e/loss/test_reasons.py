"""--reasons, on the running kernel. They skip without the right to load BPF programs."""

import functools
import os
import random
import re
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from causes import CAUSES
from network import ip
from program import CHECKED, RELEASE, Stream, reports, run, wait_for
from router import (
    FAR, NOBODY, address, found, gap_kinds, mac, packet, repeat, send_udp, shell, summary_of,
    sysctl,
)

UDP_SEGMENT = 103
SOL_PACKET, PACKET_RX_RING, PACKET_STATISTICS, ETH_P_ALL = 263, 5, 6, 3


@functools.lru_cache
def refusal():
    command = [RELEASE, "--reasons", "-o", "json", "--", "true"]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    return errors if re.search("reasons need|has no drop reasons|does not tell why", errors) else ""


@pytest.fixture
def allowed(namespace):
    if refusal():
        pytest.skip(refusal().strip())


@pytest.fixture
def host(allowed, router):
    return router


def with_reasons(action, *arguments, binary=RELEASE):
    return summary_of(action, "--reasons", *arguments, binary=binary)


def losses(seen):
    return [loss for loss in seen["losses"] if loss["scope"] != "host"]


def own_gaps(seen):
    """Drops in any namespace may go uncounted, if one interrupts another."""
    return gap_kinds(seen) - ({"events_missed"} if seen.delta("drops_skipped") else set())


def drop(hook, *rules):
    chain = f"chain {hook} {{ type filter hook {hook} priority 0; {'; '.join(rules)}; }}"
    shell(f"nft 'table inet filter {{ {chain}; }}'")


def to_two_ports(router, version):
    def send():
        router.inlet.receive(300, router.inlet.near(version), port=53)
        router.inlet.receive(20, router.inlet.near(version), port=123)
    return send


@pytest.mark.parametrize("version, rules", [
    (4, ["udp dport { 53, 123 } drop"]),
    (6, ["udp dport { 53, 123 } counter drop"]),
    (4, ["udp dport 123 counter drop", "udp dport 53 drop"]),
], ids=["no counter", "a counter", "both"])
def test_one_finding_has_both_flows_live_and_in_replay(host, version, rules):
    drop("input", *rules)
    live, _ = with_reasons(to_two_ports(host, version), "--log", "run.nicstat", binary=CHECKED)
    ends = {"protocol": "udp", "src": host.inlet.far(version), "sport": 5000,
            "dst": host.inlet.near(version)}
    for seen in live, reports("--replay", "run.nicstat", "--summary")[-1]:
        [loss] = losses(seen)
        assert (loss["reason"], loss["packets"], own_gaps(seen)) == ("firewall", 320, set())
        assert [(x["name"], x["packets"]) for x in loss["kernel_reasons"]] == [
            ("NETFILTER_DROP", 320)]
        assert loss["flows"] == [{**ends, "dport": 53, "packets": 300},
                                 {**ends, "dport": 123, "packets": 20}]
        assert not {"lower_bound", "flows_lower_bound", "flows_shared", "segments"} & set(loss)
    page = run("--replay", "run.nicstat", "-o", "markdown").stdout
    assert re.search(r"Flows:\*\* 300 udp \S+:5000 &gt; \S+:53, 20 udp", page)


def test_the_trace_that_is_advised_is_a_valid_ruleset(host):
    drop("input", "udp dport { 53, 123 } drop")
    [loss] = losses(with_reasons(to_two_ports(host, 4))[0])
    shell(re.search(r"nft '.*?'", loss["advice"])[0])
    assert b"dport 53" in subprocess.check_output(["nft", "list table inet trace"])


def check_mix(router, mix):
    ways = [(CAUSES[name].prepare(router, version), count) for name, version, count in mix]
    seen, lost = with_reasons(lambda: [lose(n) or n for lose, n in ways])
    story = f"{mix}: {lost} lost; {losses(seen)}; {seen['verdict']}"
    assert sum(found(seen).values()) == sum(lost), story
    if all(CAUSES[name].dir for name, *_ in mix) and len(mix) == 1:
        assert found(seen) == {CAUSES[mix[0][0]].reason: lost[0]}, story
    assert "unexplained" not in gap_kinds(seen), story


# The others wait on timers. REASONS_IN_FULL tries every cause, in each version of IP.
WAYS = [(name, version) for name, cause in CAUSES.items() for version in cause.versions
        if cause.dir or cause.reason in ("unexplained", "bridge")]
UNCOUNTED = [way for way in WAYS if not CAUSES[way[0]].dir]
IN_FULL = bool(os.environ.get("REASONS_IN_FULL"))


@pytest.mark.parametrize("name, version", WAYS if IN_FULL else UNCOUNTED[::3])
def test_each_packet_is_counted_once(host, name, version):
    check_mix(host, [(name, version, 40)])


@pytest.mark.parametrize("seed", range(20 if IN_FULL else 2))
def test_and_once_in_a_mix(host, seed):
    chance = random.Random(seed)
    ways = dict([chance.choice(UNCOUNTED), *chance.sample(WAYS, 2)])
    check_mix(host, [(*way, chance.randrange(10, 60)) for way in ways.items()])


def test_packets_that_waited_for_a_dead_neighbour_are_counted(host):
    name, target = host.outlet.name, address(4, host.outlet.net, NOBODY)
    ip(f"link set {name} arp on")
    sysctl(f"ipv4/neigh/{name}/retrans_time_ms", 10)

    def send():
        send_udp(7, target)
        wait_for(lambda: b"FAILED" in subprocess.check_output(["ip", "neigh", "show", target]))
    seen, _ = with_reasons(send)
    assert [(x["reason"], x["device"], x["packets"]) for x in losses(seen)] == [
        ("neighbour", name, 7)]
    assert own_gaps(seen) == set()


def test_the_kernel_gives_no_reason_for_a_full_capture_ring(host):
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as capture:
        capture.setsockopt(SOL_PACKET, PACKET_RX_RING, struct.pack("4I", 4096, 1, 2048, 2))
        capture.bind((host.inlet.name, ETH_P_ALL))
        seen, _ = with_reasons(lambda: host.inlet.receive(30, host.outlet.far(4)))
        assert struct.unpack("2I", capture.getsockopt(SOL_PACKET, PACKET_STATISTICS, 8)) == (30, 28)
    assert losses(seen) == [] and "capture" in seen["verdict"]["unwatched"]


def test_an_unknown_vlan_is_told_from_frames_for_another_host(host):
    link = host.inlet
    tagged = struct.pack("!HH", 7, 0x0800) + packet(link.far(4), link.near(4))

    def act():
        repeat(30, link.wire.send, link.frame(tagged, 0x8100))
        repeat(5, link.wire.send, link.frame(tagged, 0x8100, to=mac(link.net, NOBODY)))
        link.receive(15, link.near(4), to=mac(link.net, NOBODY))

    seen, _ = with_reasons(act)
    told = [(x["reason"], x["packets"], x["intended"], x["kernel_reasons"][0]["packets"])
            for x in losses(seen)]
    assert told == [("unknown_vlan", 30, False, 30), ("other_host", 20, True, 20)]


def test_a_bundle_is_one_packet_and_shows_its_segments(host):
    drop("output", "udp dport 9 drop")

    def send():
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, 100)
            for _ in range(3):
                with pytest.raises(PermissionError):
                    sender.sendto(bytes(1000), (host.outlet.far(4), 9))
    [loss] = losses(with_reasons(send)[0])
    assert (loss["dir"], loss["packets"], loss["segments"]) == ("tx", 3, 30)


def test_many_flows_keep_the_total_and_mark_the_list(host):
    drop("input", "meta l4proto udp drop")

    def send():
        host.inlet.receive(50, host.inlet.near(4), port=1)
        for port in range(2, 3002):
            host.inlet.receive(1, host.inlet.near(4), port=port)
    [loss] = losses(with_reasons(send, binary=CHECKED)[0])
    assert (loss["packets"], len(loss["flows"]), loss["flows_lower_bound"]) == (3050, 10, True)
    assert (loss["flows"][0]["dport"], loss["flows"][0]["packets"]) == (1, 50)


@pytest.mark.skipif(not IN_FULL, reason="its 2,200 links take seconds: set REASONS_IN_FULL")
def test_a_full_table_is_a_gap(host):
    drop("prerouting", "meta l4proto udp drop")
    links = [f"x{number}" for number in range(1100)]
    ip(*(f"link add {name} up type veth peer name {name}p" for name in links),
       *(f"link set {name}p up" for name in links))

    def send():
        frame = bytes([255] * 6 + [2] * 6 + [8, 0]) + packet("10.9.0.1", "10.9.0.2")
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sender:
            for name in links:
                sender.sendto(frame, (name, 0))
                sender.sendto(frame, (name + "p", 0))
    seen, _ = with_reasons(send, "lo", "--interval", "60")
    unlisted = seen.delta("drops_unlisted")
    assert unlisted > 0 and found(seen) == {"firewall": 2 * len(links) - unlisted}
    assert ("events_missed", unlisted) in [
        (gap["kind"], gap.get("packets")) for gap in seen["verdict"]["gaps"]]


def test_healthy_traffic_and_other_namespaces_are_no_loss(host):
    with host.outside():
        ip("link set lo up")

    def act():
        with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP) as ping:
            ping.sendto(bytes([8, 0, 0xF7, 0xFE, 0, 1, 0, 0]), ("127.0.0.1", 0))
        with socket.create_server(("127.0.0.1", 0)) as server:
            for _ in range(20):
                with socket.create_connection(server.getsockname()) as client, server.accept()[0]:
                    client.send(b"never read")
        for end in socket.socketpair():
            with end:
                end.close()
        host.inlet.receive(5, "239.1.1.1", to="01:00:5e:01:01:01")
        with host.outside():
            send_udp(30, "127.0.0.1")
    seen, _ = with_reasons(act)
    assert seen.find("NO_SOCKET", source="reasons")
    assert (losses(seen), own_gaps(seen)) == ([], set())


def test_a_question_about_a_route_is_no_loss(host):
    """The kernel routes a buffer to answer it, and drops that buffer if there is no route."""
    def ask():
        ip("route add unreachable 203.0.113.0/24")
        assert subprocess.run(["ip", "route", "get", "203.0.113.1"], capture_output=True).returncode
    seen, _ = with_reasons(ask)
    assert seen.find("NOT_SPECIFIED", source="reasons")
    assert [loss for loss in losses(seen) if loss["reason"] == "kernel_drop"] == []


def test_metrics_have_the_reason_and_no_address(host):
    drop("input", "udp dport { 53, 123 } drop")
    with_reasons(to_two_ports(host, 4), "--log", "run.prom")
    text = Path("run.prom").read_text()
    assert re.search(r'(?im)^\w*netfilter_drop_total\{.*site="\w+ udp r1".*\} 320$', text), text
    assert address(4, 1, FAR) not in text


def test_the_key_attaches_and_enter_shows_reasons_and_flows(host, launch):
    drop("input", "udp dport { 53, 123 } drop")
    screen = launch(host.inlet.name)
    assert "libbpf" not in Path(f"/proc/{screen.pid}/maps").read_text()
    screen.press("5", "y")
    screen.shows("now have reasons")
    screen.press("r")
    screen.shows("baseline reset")
    to_two_ports(host, 4)()
    screen.shows("320", "firewall rule")
    screen.press("Enter")
    screen.shows("300 udp 10.1.0.2:5000 > 10.1.0.1:53", "20 udp 10.1.0.2:5000 > 10.1.0.1:123",
                 "320 NETFILTER_DROP in", "nft -a monitor")
    screen.quit()


def test_nothing_stays_attached_after_a_kill(allowed):
    stream = Stream("--reasons", binary=RELEASE)
    stream.next()
    infos = [path.read_text() for path in Path(f"/proc/{stream.process.pid}/fdinfo").iterdir()]
    [program] = {int(number) for info in infos for number in re.findall(r"prog_id:\s*(\d+)", info)}

    def is_loaded():
        command = ["bpftool", "prog", "show", "id", str(program)]
        return subprocess.run(command, capture_output=True).returncode == 0
    assert is_loaded()
    stream.signal(signal.SIGKILL)
    stream.process.wait()
    wait_for(lambda: not is_loaded())


@pytest.mark.parametrize("dropped, lacking", [
    ("-bpf,-perfmon", "CAP_BPF and CAP_PERFMON:"), ("-perfmon", "need CAP_PERFMON:"),
])
def test_a_refusal_names_what_is_lacking(allowed, dropped, lacking):
    wrapper = ["setpriv", "--bounding-set", f"-sys_admin,{dropped}"]
    result = run("--reasons", "-o", "json", "--", "true", status=1, wrapper=wrapper)
    assert lacking in result.stderr and not result.stdout


def test_a_refusal_names_a_user_namespace_and_missing_btf(allowed):
    arguments = "--reasons", "-o", "json", "--", "true"
    assert "user namespace" in run(*arguments, status=1, wrapper=["unshare", "-Urn"]).stderr
    hide = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"', "sh"]
    assert "CONFIG_DEBUG_INFO_BTF" in run(*arguments, status=1, wrapper=hide).stderr

"""The netfilter and firewall sources, against real rules and real drops."""

import contextlib
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import network
from program import Stream, report, run

GAUGES = ("input", "forward", "output", "link")
NETLINK_NETFILTER = 12
QUEUE_CONFIG = 0x302
TABLE = "add table inet t; add chain inet t in { type filter hook input priority 0; };"


@pytest.fixture(autouse=True)
def loopback(namespace):
    network.ip("link set lo up")


def nft(commands):
    subprocess.run(["nft", "-f", "-"], input=commands + "\n", text=True, check=True)


def shell(command):
    subprocess.run(["sh", "-ec", command], check=True, stdout=subprocess.DEVNULL)


def send(count, port=9, address="127.0.0.1"):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        for _ in range(count):
            # A drop on the way out is told to the sender.
            with contextlib.suppress(OSError):
                sender.sendto(b"x", (address, port))


def watch(source="firewall"):
    return Stream("--sources", source, "lo", interval="20ms")


def once(*command, **options):
    return report("--sources", "firewall,netfilter", "lo", "--", *(command or ["true"]), **options)


def uncounted(reading):
    return [reading.stat(f"uncounted_{hooks}")["value"] for hooks in GAUGES]


def drops(reading):
    rules = (s for s in reading["stats"] if s["source"] == "firewall" and s.get("instance"))
    return {(s["name"], s["instance"]): s["delta"] for s in rules}


@contextlib.contextmanager
def paused(stream):
    """What is done in here falls between two readings."""
    stream.freeze()
    yield
    stream.thaw()


def test_an_empty_namespace_has_zeros_and_gains_no_table():
    reading = once()
    assert uncounted(reading) == [0, 0, 0, 0] and not drops(reading)
    for name in ("conntrack_drop", "nfqueue_dropped", "ipvs_services"):
        assert reading.stat(name)["value"] == 0
    for family in ("ip", "ip6"):
        names = Path(f"/proc/thread-self/net/{family}_tables_names")
        assert not names.exists() or names.read_text() == ""


def test_rules_are_named_by_the_hooks_that_lead_to_them():
    nft("""table inet t {
        chain in { type filter hook prerouting priority 0
            udp dport vmap { 1 : jump one }; jump both; }
        chain out { type filter hook output priority 0; udp dport 2 counter reject; jump both; }
        chain through { type filter hook forward priority 0; counter drop; }
        chain one { counter log level audit drop; }
        chain both { udp dport 3 counter drop; }
        chain unused { counter drop; drop; }
    }
    table netdev n {
        chain in { type filter hook ingress device lo priority 0; udp dport 4 counter drop; }
    }
    table bridge b { chain c { type filter hook forward priority 0; counter drop; }; }""")
    send(7, 1)
    with watch() as stream:
        for port in (1, 2, 3, 4):
            send(10 * port, port)
        stream.until_delta("ingress_drops", 40)
        reading = stream.next()
    found = {(name, rule.split(" handle ")[0]): n for (name, rule), n in drops(reading).items()}
    assert found == {
        ("input_drops", "inet t one"): 10,
        ("output_drops", "inet t out"): 20,
        ("mixed_drops", "inet t both"): 30,
        ("ingress_drops", "netdev n in"): 40,
        ("forward_drops", "inet t through"): 0,
        ("bridge_drops", "bridge b c"): 0,
    }
    assert uncounted(reading) == [0, 0, 0, 0]
    stat = reading.stat("input_drops")
    assert (stat["value"], stat["dir"], stat["trouble"]) == (17, "rx", "drop")


@pytest.mark.parametrize(
    "rules, listed, others",
    [
        ("add rule inet t in udp dport 9 drop", 0, 1),
        ("add rule inet t in counter udp dport 9 drop", 0, 1),
        ("add rule inet t in counter limit rate 1/second drop", 0, 1),
        ("add rule inet t in counter meta mark set 1 drop", 1, 0),
        ("add rule inet t in counter udp dport vmap { 9 : drop, 8 : accept }", 0, 1),
        ("add rule inet t in udp dport vmap { 8 : accept }", 0, 0),
        ("add rule inet t in tcp dport 9 counter synproxy", 0, 1),
        ("add chain inet t in { policy drop; }", 0, 1),
        ("add counter inet t c; add rule inet t in counter name c drop", 1, 0),
        ("add counter inet t c;" + "add rule inet t in counter name c drop;" * 2, 0, 2),
        ("add rule inet t in drop\nadd rule inet t in counter accept", 0, 1),
        ("add rule inet t in counter drop\n" * 515, 512, 3),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_only_exact_counters_are_listed(rules, listed, others):
    nft(TABLE + rules)
    reading = once()
    assert (len(drops(reading)), uncounted(reading)) == (listed, [others, 0, 0, 0])


def test_a_dormant_table_drops_nothing():
    nft(TABLE + "add rule inet t in drop")
    nft("add table inet t { flags dormant; }")
    assert uncounted(once()) == [0, 0, 0, 0]


def test_a_rule_that_came_and_went_raises_the_gauges_for_a_while():
    with watch() as stream:
        assert uncounted(stream.seen[0]) == [0, 0, 0, 0]
        with paused(stream):
            nft(TABLE + "add rule inet t in drop")
            nft("flush ruleset")
        stream.until(lambda reading: uncounted(reading) == [1, 1, 1, 1])
        stream.until(lambda reading: uncounted(reading) == [0, 0, 0, 0])


def test_a_large_ruleset_that_is_held_off_is_still_read_at_the_end():
    nft(TABLE + "".join(f"add rule inet t in tcp dport {n} counter accept\n" for n in range(3000)))
    sender = "import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', 9))"
    script = f'nft add rule inet t in counter drop; {sys.executable} -c "{sender}"'
    assert list(drops(once("sh", "-ec", script)).values()) == [1]


def test_a_new_rule_counts_from_zero_and_a_reload_adds_nothing():
    with watch() as stream:
        with paused(stream):
            nft(TABLE + "add rule inet t in udp dport 9 counter drop")
            send(30)
        stream.until_delta("input_drops", 30, instance="inet t in handle 2")
        with paused(stream):
            nft(
                f"flush ruleset; {TABLE} add rule inet t in udp dport 1 accept;"
                "add rule inet t in udp dport 9 counter packets 30 bytes 870 drop"
            )
            send(5)
        reading = stream.until_delta("input_drops", 5, instance="inet t in handle 3")
    assert sum(drops(reading).values()) == 35


@pytest.mark.parametrize("others", [1, 200])
def test_a_rule_that_comes_back_is_counted_once_even_if_its_stat_was_let_go(others):
    first = f"flush ruleset; {TABLE} add rule inet t in udp dport 9 counter drop"
    nft(first)
    with watch() as stream:
        send(30)
        stream.until_delta("input_drops", 30)
        for table in "uv":
            rules = "add rule inet t in udp dport 1 counter drop\n" * others
            nft(f"flush ruleset; {TABLE}{rules}".replace("inet t", f"inet {table}"))
            stream.until(lambda r: r.find("input_drops", instance=f"inet {table} in handle 2"))
        nft(first)
        send(5)
        reading = stream.until(lambda r: sum(drops(r).values()) >= 35)
    assert sum(drops(reading).values()) == 35


def test_a_named_counter_is_followed_through_a_reset():
    nft(TABLE + "add counter inet t c; add rule inet t in udp dport 9 counter name c drop")
    with watch() as stream:
        send(30)
        stream.until_delta("input_drops", 30)
        with paused(stream):
            shell("nft reset counters")
            send(4)
        assert stream.until_delta("input_drops", 34).stat("input_drops")["lower_bound"]
        assert len(stream.events("reset")) == 1


def test_the_longest_names_and_control_characters_stay_text():
    table, chain = "t" * 255, "c" * 255
    nft(
        f"add table ip {table};"
        f"add chain ip {table} {chain} {{ type filter hook input priority 0; }};"
        f"add rule ip {table} {chain} counter drop"
    )
    shell("iptables-legacy -N 'a\033[31m'; iptables-legacy -A 'a\033[31m' -j DROP")
    shell("iptables-legacy -A FORWARD -j 'a\033[31m'")
    with watch() as stream:
        send(3)
        stream.until_delta("input_drops", 3, instance=f"ip {table} {chain} handle 2")
    text = run("--sources", "firewall", "--list", "lo").stdout
    assert "[31m rule 1" in text and "\033" not in text


@pytest.mark.parametrize(
    "tool, rule, policy",
    [
        ("iptables-nft", "ip filter mine handle ", "ip filter INPUT policy"),
        ("iptables-legacy", "iptables filter mine rule 2", "iptables filter INPUT policy"),
        ("ip6tables-legacy", "ip6tables filter mine rule 2", "ip6tables filter INPUT policy"),
    ],
)
def test_iptables_rules_and_policies(tool, rule, policy):
    address = "::1" if "6" in tool else "127.0.0.1"
    Path("/proc/sys/net/ipv6/conf/lo/disable_ipv6").write_text("0")
    rules = """*filter
:INPUT DROP [0:0]
:mine - [0:0]
-A INPUT ! -p udp -j ACCEPT
-A INPUT -j mine
-A mine -j MARK --set-mark 1
-A mine -p udp --dport 1 -j REJECT
-A FORWARD -j NFQUEUE
COMMIT
"""
    subprocess.run([f"{tool}-restore"], input=rules, text=True, check=True)
    with watch() as stream:
        send(10, 1, address)
        send(20, 2, address)
        stream.until_delta("input_drops", 20, instance=policy)
        reading = stream.next()
        [rejecting] = [name for _, name in drops(reading) if name.startswith(rule)]
        assert drops(reading) == {("input_drops", rejecting): 10, ("input_drops", policy): 20}
        assert uncounted(reading) == [0, 1, 0, 0]
        with paused(stream):
            shell(f"{tool} -Z mine")
            send(3, 1, address)
        reading = stream.until(lambda reading: sum(drops(reading).values()) == 33)
    assert reading.stat("input_drops", instance=rejecting)["lower_bound"]


@pytest.mark.parametrize("tool", ["iptables-nft", "iptables-legacy"])
def test_what_a_policy_accepted_is_no_drop(tool):
    rules = "*filter\n:INPUT ACCEPT [500:50000]\nCOMMIT\n"
    subprocess.run([f"{tool}-restore", "-c"], input=rules, text=True, check=True)
    assert list(drops(once(tool, "-P", "INPUT", "DROP")).values()) == [0]


def test_a_renumbered_legacy_rule_brings_no_old_counts():
    shell("iptables-legacy -A INPUT -p udp -j DROP")
    send(100)
    with watch() as stream:
        with paused(stream):
            send(2)
            shell("iptables-legacy -I INPUT -p udp -j DROP")
            send(5)
        stream.until(lambda reading: len(drops(reading)) == 2)
        reading = stream.next()
    assert list(drops(reading).values()) == [5, 2]


def test_without_the_capability_the_firewall_is_unsupported():
    reading = once(wrapper=["setpriv", "--bounding-set=-net_admin", "--inh-caps=-net_admin"])
    source = reading.source("firewall")
    assert source["state"] == "unsupported" and "CAP_NET_ADMIN" in source["message"]
    assert not reading.find("uncounted_input") and reading.delta("conntrack_drop") == 0


def test_conntrack_counts_the_flows_that_nat_has_no_port_for():
    nft(
        "add table ip n; add chain ip n p { type nat hook postrouting priority 100; };"
        "add rule ip n p udp dport 9 snat to 127.0.0.1:40000"
    )
    with watch("netfilter") as stream, contextlib.ExitStack() as stack:
        for port in range(1000, 1020):
            sender = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            sender.bind(("127.0.0.1", port))
            with contextlib.suppress(PermissionError):
                sender.sendto(b"x", ("127.0.0.1", 9))
        stream.until_delta("conntrack_drop", 19)
        reading = stream.next()
    assert reading.delta("conntrack_insert_failed") == 19
    assert reading.stat("conntrack_count")["value"] == 1
    limit = Path("/proc/sys/net/netfilter/nf_conntrack_max").read_text()
    assert reading.stat("conntrack_max")["value"] == int(limit)


def bound_queue(number, length):
    reader = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_NETFILTER)
    settings = struct.pack("!BxH", 1, 2), struct.pack("!IB3x", 0, 1), struct.pack("!I", length)
    for kind, value in enumerate(settings, 1):
        body = struct.pack("!HH", 0, number) + struct.pack("=HH", 4 + len(value), kind) + value
        reader.send(struct.pack("=IHHII", 16 + len(body), QUEUE_CONFIG, 1, 0, 0) + body)
    return reader


def test_queue_drops_outlast_their_queue():
    shell("iptables-legacy -A INPUT -p udp -j NFQUEUE --queue-num 3")
    with watch("netfilter") as stream:
        with bound_queue(3, 10):
            send(50)
            reading = stream.until_delta("nfqueue_dropped", 40)
            assert reading.stat("nfqueue_waiting")["value"] == 10
            stream.freeze()
        with bound_queue(3, 2):
            send(60)
            stream.thaw()
            stream.until_delta("nfqueue_dropped", 98)
        reading = stream.until(lambda reading: reading.stat("nfqueue_waiting")["value"] == 0)
    assert reading.stat("nfqueue_dropped")["value"] == 98


def test_advice_names_the_rule_and_the_queue():
    def advice(reading):
        return {loss["reason"]: loss["advice"] for loss in reading["losses"]}

    nft(TABLE + "add rule inet t in udp dport 7 counter drop")
    shell("iptables-legacy -A INPUT -p udp --dport 9 -j NFQUEUE --queue-num 3")
    with Stream("lo") as stream, bound_queue(3, 10):
        send(5, port=7)
        send(50)
        reading = stream.until(lambda seen: {"firewall", "nfqueue"} <= set(advice(seen)))
    [(_, rule)] = drops(reading)
    assert rule in advice(reading)["firewall"] and "queue 3." in advice(reading)["nfqueue"]

"""The shipped unit, in a guest of its own whose first process is systemd."""

import contextlib
import os
import re
import textwrap

import pytest

from guest import Guest
from metrics import Metrics
from program import ROOT, Report, parse_json

COLLECTOR = "/var/lib/prometheus/node-exporter"
LINK = f"{COLLECTOR}/nicstat.prom"
METRICS = "/run/nicstat-tui/nicstat.prom"
DROP_INS = "/etc/systemd/system/nicstat-tui.service.d"
GUIDE = ROOT / "docs/guides/export-to-prometheus.md"
USER = "/usr/bin/setpriv --reuid 99 --regid 99 --clear-groups"
START, STOP = "systemctl start nicstat-tui", "systemctl stop nicstat-tui"


@pytest.fixture(scope="module", params=os.environ["VM_KERNELS"].split())
def booted(request):
    with contextlib.closing(Guest(request.param, [], manager="systemd")) as guest:
        guest.wait_for_boot()
        guest.run(
            f"mkdir -p {COLLECTOR} {DROP_INS} /etc/default",
            "ip link set lo up",
            "ip link add va up type veth peer vb",
            "ip link set vb up",
            # There is no journal.
            f"printf '[Service]\\nStandardOutput=append:/tmp/said\\n' >{DROP_INS}/output.conf",
        )
        yield guest


@pytest.fixture
def host(booted):
    yield booted
    print(booted.run(STOP, "cat /tmp/said"))
    booted.run(
        f"rm -f /tmp/said {DROP_INS}/guide.conf {LINK} /var/lib/nicstat-tui/*",
        "systemctl reset-failed",
    )


def start(host, *settings, options=""):
    lines = [f'NICSTAT_OPTIONS="-i 500ms {options}"', *settings]
    host.run(
        "printf '%s\\n' " + " ".join(f"'{line}'" for line in lines) + " >/etc/default/nicstat-tui",
        "systemctl daemon-reload",
        START,
    )
    host.wait_until(f"systemctl -q is-active nicstat-tui; grep -c ^nicstat_build {METRICS} || :", 1)


def add_drop_in(host, word):
    """The one in the guide that has this word."""
    shown = re.findall(r"    \[Service]\n(?:    .+\n)+", GUIDE.read_text())
    [text] = [text for text in shown if word in text]
    lines = "\\n".join(textwrap.dedent(text).splitlines())
    host.run(f"printf '{lines}\\n' >{DROP_INS}/guide.conf")


def recorded(host):
    host.run(STOP)
    assert host.run("systemctl show -P Result nicstat-tui") == "success\n"
    command = "nicstat-tui -o json --summary --all --replay /var/lib/nicstat-tui/*.nicstat"
    return Report(parse_json(host.run(command)))


def of_process(host, name):
    return host.run(f"cat /proc/$(systemctl show -P MainPID nicstat-tui)/{name}")


def test_it_exports_and_records_with_no_privileges(host):
    start(host)
    status = of_process(host, "status")
    assert re.search(r"CapEff:\s+0+\n", status) and re.search(r"Uid:\s+[1-9]", status)
    host.run("send-frames va 60:25")
    sent = "^nicstat_link_packets_total.*va.*tx.* 25$"
    host.wait_until(f"{USER} grep -c '{sent}' {LINK} || :", 1)
    seen = Metrics(host.run(f"cat {LINK}"))
    assert seen.one("source_up", source="route") == seen.one("source_up", source="netfilter") == 1
    assert recorded(host).delta("tx_packets", device="va", source="link") == 25


def test_its_confinement_hides_nothing_that_any_user_can_read(host):
    def readable(report):
        states = {(x["source"], x["device"], x["state"], x["message"]) for x in report["sources"]}
        stats = {(x["source"], x["device"], x["name"]) for x in report["stats"]}
        return {entry for entry in states | stats if entry[0] != "self"}

    free = parse_json(host.run(f"{USER} nicstat-tui -o json --summary --all -n 1"))
    start(host)
    assert readable(recorded(host)) == readable(free)


def test_it_counts_the_drops_of_a_packet_socket(host):
    start(host)
    host.run("idle-socket packet vb >pid", "send-frames va 1000:500")
    try:
        host.wait_until(f"grep -c 'lost_packets_total.*rx.*socket.* [1-9][0-9]*$' {LINK} || :", 1)
    finally:
        host.run("kill $(cat pid)")


@pytest.mark.parametrize("ending", [STOP, "systemctl kill -s KILL nicstat-tui"])
def test_the_collectors_link_goes_with_the_file(host, ending):
    start(host)
    assert host.run(f"readlink {LINK}") == METRICS + "\n"
    host.run(ending)
    host.wait_until(f"ls {COLLECTOR}; [ ! -e {METRICS} ] || echo there", "")


def test_a_link_made_by_hand_is_taken_over_and_another_file_is_left_alone(host):
    host.run(f"ln -s {METRICS} {LINK}")
    start(host)
    assert host.run(f"test -s {LINK}", STOP, f"ls {COLLECTOR}", f"echo mine >{LINK}") == ""
    start(host)
    assert host.run(STOP, f"cat {LINK}") == "mine\n"


def test_the_link_can_be_turned_off(host):
    start(host, "NICSTAT_LINK=")
    assert host.run(f"ls {COLLECTOR}") == ""


def test_dpdk_is_looked_for_in_its_usual_place_or_where_the_settings_say(host):
    start(host)
    assert "RUNTIME_DIRECTORY" not in of_process(host, "environ")
    host.run(STOP)
    start(host, "RUNTIME_DIRECTORY=/run/router")
    assert "RUNTIME_DIRECTORY=/run/router" in of_process(host, "environ").split("\0")


def test_the_guides_drop_in_reaches_roots_dpdk_directory(host):
    add_drop_in(host, "DynamicUser")
    host.run(
        "mkdir -p -m 700 /run/dpdk /run/dpdk/rte",
        "ln -sfn /run /var/run",
        "idle-socket unix /run/dpdk/rte/dpdk_telemetry.v2",
        "echo NICSTAT_OPTIONS=dpdk:rte >/etc/default/nicstat-tui",
        "systemctl daemon-reload",
        f"{START} || :",
    )
    # With no application here, this shows that it found the socket and was let in.
    host.wait_until("grep -c -m 1 'rte/dpdk_telemetry.v2 is a stale socket' /tmp/said || :", 1)


def test_the_guides_drop_in_adds_the_firewall(host):
    add_drop_in(host, "CAP_NET_ADMIN")
    chain = "chain input { type filter hook input priority 0; ip protocol icmp counter drop; }"
    host.run(f"nft 'table ip filter {{ {chain}; }}'", "ip6tables-legacy -A INPUT -j DROP")
    try:
        start(host)
        host.run("! ping -q -c 5 -i 0.01 -W 1 127.0.0.1")
        seen = recorded(host)
    finally:
        host.run("nft flush ruleset", "ip6tables-legacy -F")
    drops = {x["instance"]: x["delta"] for x in seen.find("input_drops") if x.get("instance")}
    assert drops == {"ip filter input handle 2": 5, "ip6tables filter INPUT rule 1": 0}
    assert seen.stat("uncounted_input")["value"] == 0
    assert seen.stat("nfqueue_dropped")["value"] == 0

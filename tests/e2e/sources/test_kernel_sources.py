"""The sources that read qdiscs, queues, page pools and interrupts, on the real kernel."""

import contextlib
import fcntl
import json
import os
import struct
import subprocess
from pathlib import Path

import pytest

from network import TAP_WITHOUT_HEADER, TUNSETIFF, add_veth, frame, ip, packet_socket, send
from program import Stream, report, run
from traffic_control import tc

pytestmark = pytest.mark.usefixtures("namespace")

RTM_GETQDISC = 38
TAP_MULTI_QUEUE = 0x100


def tc_shows(device):
    output = subprocess.check_output(["tc", "-s", "-j", "qdisc", "show", "dev", device])
    return json.loads(output)


def watch_qdiscs(device="va", **options):
    return Stream(device, "--sources", "qdisc", **options)


def test_children_of_mq_are_queues_and_agree_with_tc():
    add_veth(queues=4)
    tc("qdisc add dev va root mq")
    with watch_qdiscs() as stream:
        send("va", 200, size=100, flows=50)
        stream.until_delta("packets", 200, instance=f"mq {tc_shows('va')[0]['handle']} root")
        seen = stream.next()
    for qdisc in tc_shows("va"):
        place = f"parent {qdisc['parent']}" if "parent" in qdisc else "root"
        instance = f"{qdisc['kind']} {qdisc['handle']} {place}"
        queue = int(qdisc["parent"].split(":")[1], 16) - 1 if "parent" in qdisc else None
        for name in ("packets", "bytes", "drops", "overlimits", "requeues", "qlen", "backlog"):
            stat = seen.stat(name, instance=instance)
            assert (stat["value"], stat.get("queue"), stat["dir"]) == (qdisc[name], queue, "tx")
    assert sum(seen.delta("bytes", queue=queue) for queue in range(4)) == 200 * 100


def test_default_qdiscs_without_handles_are_told_apart(tap):
    request = struct.pack("16sH22x", b"many", TAP_WITHOUT_HEADER | TAP_MULTI_QUEUE)
    with contextlib.ExitStack() as queues:
        for _ in range(12):
            fcntl.ioctl(queues.enter_context(open("/dev/net/tun", "r+b", 0)), TUNSETIFF, request)
        ip("link set many up")
        seen = report("many", "-l", "--sources", "qdisc")
        child = tc_shows("many")[1]["kind"]
    assert "queue" not in seen.stat("packets", instance="mq 0: root")
    assert seen.stat("packets", queue=9)["instance"] == f"{child} 0: parent :a"
    assert len(seen.find("packets")) == 1 + 12


def test_a_shaper_that_appears_counts_from_zero_and_its_child_is_no_queue(veth):
    with watch_qdiscs() as stream:
        assert stream.seen[0].source("qdisc", "va")["state"] == "unsupported"
        assert stream.seen[0]["stats"] == []
        stream.freeze()
        tc(
            "qdisc add dev va root handle 1: tbf rate 8bit burst 1000 limit 1000",
            "qdisc add dev va parent 1:1 handle 10: pfifo limit 5",
        )
        with packet_socket("va") as sender:
            for _ in range(40):
                with contextlib.suppress(OSError):
                    sender.send(frame(300))
        stream.thaw()
        seen = stream.until(lambda seen: seen.find("drops"))
    root, child = "tbf 1: root", "pfifo 10: parent 1:1"
    sent = tc_shows("va")[0]["packets"]
    for instance in (root, child):
        assert seen.delta("packets", instance=instance) == sent
        assert seen.delta("drops", instance=instance) == 40 - 5 - sent
        assert seen.stat("qlen", instance=instance)["value"] == 5
        assert seen.stat("backlog", instance=instance)["value"] == 5 * 300
    assert not any("queue" in stat or stat.get("lower_bound") for stat in seen["stats"])


def test_a_qdisc_made_again_under_its_old_handle_counts_on(veth):
    tc("qdisc add dev va root handle 1: pfifo")
    with watch_qdiscs() as stream:
        send("va", 10)
        assert not stream.until_delta("packets", 10).stat("packets").get("lower_bound")
        stream.freeze()
        tc("qdisc del dev va root", "qdisc add dev va root handle 1: pfifo")
        send("va", 50)
        stream.thaw()
        packets = stream.until(lambda seen: seen.find("packets", value=50)).stat("packets")
    assert packets["delta"] == 60 and not packets.get("lower_bound")


@pytest.mark.parametrize("kind, direction", [("ingress", "rx"), ("clsact", None)])
def test_an_ingress_hook_is_no_transmit_queue(veth, kind, direction):
    drop_all = "bpf da bytecode '1,6 0 0 2'"
    tc(f"qdisc add dev va {kind}", f"filter add dev va ingress {drop_all}")
    with watch_qdiscs() as stream:
        send("vb", 7)
        seen = stream.until_delta("drops", 7, instance=f"{kind} ffff: ingress")
    assert [(s["name"], s.get("dir"), s.get("queue")) for s in seen["stats"]] == [
        *((name, direction, None) for name in ("packets", "bytes", "drops")),
        ("ingress_filters", "rx", None),
        ("egress_filters", "tx", None),
    ]


def test_qdiscs_are_not_dumped_again_while_none_counts(veth, kernel):
    kernel.set("requests")
    run("-i", "1ms", "-n", "20", "--sources", "qdisc", env=kernel.env)
    assert (kernel.directory / "requests").read_text().split().count(str(RTM_GETQDISC)) == 1


def test_what_a_veth_lacks_is_named_and_has_no_stats(veth):
    lacking = {
        "std": "no standard counters",
        "phy": "no PHY counters",
        "qstats": "no queue statistics",
        "pagepool": "no page pools",
        "qdisc": "no qdisc",
        "irq": "no interrupts",
    }
    seen = report("va", "-l", "--sources", ",".join(lacking))
    assert [stat for stat in seen["stats"] if stat.get("device")] == []
    for name, words in lacking.items():
        source = seen.source(name, "va")
        assert source["state"] == "unsupported"
        assert words in source["message"] or "the kernel has no" in source["message"]


def test_many_devices_are_surveyed_by_dumps_that_the_kernel_accepts(kernel):
    ip(*(f"link add p{n} type veth peer name q{n}" for n in range(50)))
    kernel.set("generic-requests")
    output = run("-o", "json", "-i", "1ms", "-n", "10", "--sources", "std,qstats", env=kernel.env)
    sources = json.loads(output.stdout.splitlines()[-1])["sources"]
    assert {source["state"] for source in sources} == {"unsupported"}
    # Before Linux 6.2 the dump of link statistics is refused, and each device is asked.
    assert len((kernel.directory / "generic-requests").read_text().split()) < 2 * 100


def softirqs(name):
    header, *rows = (line.split() for line in Path("/proc/softirqs").read_text().splitlines())
    [counts] = (row[1:] for row in rows if row[0] == f"{name}:")
    return {int(cpu[3:]): int(count) for cpu, count in zip(header, counts)}


def test_softirqs_are_counted_on_the_cpu_that_ran_them(veth):
    allowed = os.sched_getaffinity(0)
    cpu = max(allowed)
    before = softirqs("NET_RX")[cpu]
    with Stream("va", "--sources", "irq") as stream:
        os.sched_setaffinity(0, {cpu})
        try:
            send("va", 300)
        finally:
            os.sched_setaffinity(0, allowed)
        # One run may take several packets, and other namespaces add theirs.
        seen = stream.until(lambda seen: seen.delta("NET_RX", cpu=cpu) > 0)
    assert before < seen.stat("NET_RX", cpu=cpu)["value"] <= softirqs("NET_RX")[cpu]
    assert seen.source("irq")["scope"] == "host"
    for name in {stat["name"] for stat in seen["stats"]}:
        total, *shards = seen.find(name)
        assert len(shards) == os.sysconf("SC_NPROCESSORS_ONLN")
        assert total["delta"] == sum(shard["delta"] for shard in shards)


def test_both_scopes_of_irq_go_by_one_name():
    assert run("--help").stdout.count("\n  irq ") == 1
    assert run("--sources", "nothing", status=2).stderr.count("irq") == 1


def test_a_few_watched_links_among_many_get_their_own_qdiscs():
    for pair in range(4):
        add_veth(f"va{pair}", f"vb{pair}")
        tc(f"qdisc add dev va{pair} root handle {pair + 1}: pfifo")
        send(f"va{pair}", 10 + pair)
    seen = report("va1", "vb2", "va3", "-l", "--sources", "qdisc")
    found = [(stat["device"], stat["instance"], stat["value"]) for stat in seen.find("packets")]
    assert found == [("va1", "pfifo 2: root", 11), ("va3", "pfifo 4: root", 13)]

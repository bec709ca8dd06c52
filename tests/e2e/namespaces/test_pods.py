"""--all-netns and several --netns, on a host whose pods lose known numbers of packets."""

import json
import re
import shlex
from pathlib import Path

import pytest

from program import CHECKED, report, reports, run


def losses(seen):
    return {(x.get("netns"), x["device"], x["stage"]): x["packets"] for x in seen["losses"]}


def states(seen):
    return {netns["netns"]: netns["state"] for netns in seen["namespaces"]}


def summary(host, script, *arguments, watch=("-A",), **options):
    return report(*watch, *arguments, *host.command(script), wrapper=host.wrapper, **options)


def test_eight_pods_lose_exactly_and_a_dead_one_keeps_its_losses(host):
    host.sh(
        """
        for n in 1 2 3 4 5 6 7 8; do pod pod$n $n; done
        act_in pod3 stall slow-reader
        act send 10.9.3.2 10
        refuse_all pod5
        """
    )
    script = """
        act send 10.9.3.2 300
        act_in pod5 send 10.9.5.1 70
        ip netns delete pod5
        await_gone veth5
    """
    seen = summary(host, script, "-i", "60s", "-w", "run.nicstat")
    assert losses(seen) == {("pod3", None, "socket"): 300, ("pod5", "eth0", "qdisc"): 70}
    assert not any(loss.get("lower_bound") for loss in seen["losses"])
    assert (seen["verdict"]["harmful"], seen["verdict"]["gaps"]) == (370, [])
    assert f"slow-reader[{Path('slow-reader.pid').read_text()}]" in seen["losses"][0]["detail"]
    assert seen["losses"][1]["advice"].startswith("In the namespace pod5: ")
    assert seen["losses"][1]["advice"].endswith(": ip netns exec pod5 tc -s qdisc show dev eth0")
    assert "exec" not in seen["losses"][0]["advice"], "net.core.rmem_max is the host's"
    assert states(seen) == {f"pod{n}": "gone" if n == 5 else "present" for n in range(1, 9)}
    assert seen.delta("UdpRcvbufErrors", netns="pod3") == 300
    assert seen.delta("UdpRcvbufErrors", netns="pod4") == 0
    assert seen.delta("UdpRcvbufErrors", netns=None) == 0
    peers = {(d.get("netns"), d["device"]): d.get("peer") for d in seen["devices"]}
    assert peers[None, "veth2"] == {"netns": "pod2", "device": "eth0"}
    assert peers["pod2", "eth0"] == {"netns": seen["netns"], "device": "veth2"}

    replayed = report("--replay", "run.nicstat", "--summary", "-f", "netns:pod3")
    assert (losses(replayed), states(replayed)) == (losses(seen), states(seen))
    assert {stat["netns"] for stat in replayed["stats"]} == {"pod3"}
    text = run("--replay", "run.nicstat", "--summary").stdout
    assert "lost 70: pod5/eth0 tx qdisc" in text and "lost 300: pod3 rx socket" in text


def test_a_pod_that_comes_later_counts_from_zero_and_a_reused_name_is_new(host):
    script = """
        for n in 1 2; do
            pod web $n
            refuse_all web
            act_in web send 10.9.$n.1 ${n}0
            await_watched web
            ip netns delete web
            await_gone veth$n
        done
    """
    seen = summary(host, script, "-i", "50ms", "-f", "name:none")
    assert [(x["netns"], x["packets"]) for x in seen["losses"]] == [("web", 20), ("web", 10)]
    assert [netns["state"] for netns in seen["namespaces"]] == ["gone", "gone"]


def test_a_drop_between_two_ends_counts_once_and_so_does_traffic(host):
    host.sh("pod a 1; pod b 2; ip -n a link set eth0 mtu 500; act_in b stall reader")
    seen = summary(host, "act send 10.9.1.2 40; act send 10.9.2.2 1", "--tree")
    assert seen.delta("tx_dropped", device="veth1", source="link") == 40
    assert seen.delta("rx_dropped", device="eth0", netns="a", source="link") == 40
    assert losses(seen) == {(None, "veth1", "driver"): 40}
    total = seen["tree"][-1]
    assert (total["rx_packets"], total["tx_packets"]) == (0, 1)


def test_the_share_counts_each_packet_for_a_pod_once(host):
    host.sh("""
        pod full 1; act_in full stall reader; act send 10.9.1.2 10
        pod roomy 2; act_in roomy stall reader 200000
    """)
    to_both = "act send 10.9.1.2 30; act send 10.9.2.2 30"
    refused = "; tc qdisc add dev veth1 root pfifo limit 0; act send 10.9.1.2 20"
    for script, lost, sent in (to_both, 30, 60), (to_both + refused, 50, 80):
        verdict = summary(host, script, "-f", "name:none")["verdict"]
        assert (verdict["harmful"], verdict["share"]) == (lost, lost / sent)


def test_the_command_for_a_bridges_ports_enters_its_namespace(host):
    host.sh("pod a 1; ip -n a link add 'br;0' up type bridge; ip -n a link set eth0 master 'br;0'")
    [gap] = summary(host, "true", "br;0", watch=("-N", "a"))["verdict"]["gaps"]
    assert gap["message"].endswith(": ip netns exec a ip link show master 'br;0'")


def test_one_pods_loss_does_not_excuse_anothers(host):
    host.sh("pod a 1; pod b 2; refuse_all a; ip -n b route add blackhole 10.8.0.0/16")
    host.sh(
        """
        ip netns exec b nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }
                             add rule ip t c udp dport 5000 drop'
        ip netns exec a nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }
                             add rule ip t c udp dport 5000 counter drop'
        """
    )
    seen = summary(host, "act send 10.9.1.2 25; act send 10.9.2.2 25")
    assert [(x["netns"], x["packets"]) for x in seen["losses"]] == [("a", 25)]
    gaps = [(gap["kind"], gap["netns"], gap["packets"]) for gap in seen["verdict"]["gaps"]]
    assert gaps == [("unexplained", "b", 25)]


def test_names_and_globs_choose_namespaces(host):
    host.sh("pod web1 1; pod web2 2; pod db 3")
    for words, names in (["web*"], {"web1", "web2"}), (["web1", "db"], {"web1", "db"}):
        seen = report(*(f"-N{word}" for word in words), "eth0", "--list", wrapper=host.wrapper)
        assert {(d["netns"], d["device"]) for d in seen["devices"]} == {(n, "eth0") for n in names}
        assert {stat.get("netns") for stat in seen.find("UdpInErrors")} == names
    refused = run("-N", "db", "-N", "cache", "--list", wrapper=host.wrapper, status=1)
    assert "no network namespace, container or pod is called 'cache'" in refused.stderr


def test_a_single_namespace_is_let_go_too(host):
    host.sh("pod web 1; refuse_all web")
    script = "act_in web send 10.9.1.1 9; ip netns delete web; await_gone veth1"
    seen = summary(host, script, "-i", "50ms", "-w", "run.nicstat", watch=("-N", "web"))
    for each in seen, report("--replay", "run.nicstat", "--summary"):
        assert each["losses"][0]["advice"].endswith(": ip netns exec web tc -s qdisc show dev eth0")
    assert losses(seen) == {(None, "eth0", "qdisc"): 9}
    assert seen["verdict"]["gaps"] == [] and "namespaces" not in seen


def test_a_run_on_one_namespace_ends_with_it(host):
    host.sh("pod web 1; (await 'test -s run.jsonl'; ip netns delete web) >/dev/null 2>&1 &")
    seen = reports("-N", "web", "-i", "20ms", "-w", "run.jsonl", wrapper=host.wrapper)
    assert [event["message"] for event in seen[-1]["events"]] == ["the namespace is gone"]


def test_a_plain_run_tells_whose_end_a_veth_is(host):
    host.sh("pod web 1")
    [veth] = report("veth1", "--list", wrapper=host.wrapper)["devices"]
    assert veth["peer"] == {"netns": "web", "device": "eth0"}


def test_without_privileges_it_reads_the_stack_and_says_what_it_lacks(host):
    host.sh("pod a 1; pod b 2; act_in a stall reader; act send 10.9.1.2 10")
    wrapper = [*host.wrapper, "setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    seen = report("-A", *host.command("act send 10.9.1.2 33"), wrapper=wrapper)
    assert [loss["packets"] for loss in seen["losses"]] == [33]
    [gap] = seen["verdict"]["gaps"]
    assert gap["kind"] == "namespaces_unread"
    assert re.search(r"\b[23] namespaces could not be entered", gap["message"])


def test_a_saved_baseline_and_metrics_keep_namespaces_apart(host, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path.cwd()))
    host.sh("pod a 1; pod b 2; refuse_all a; refuse_all b; act_in a send 10.9.1.1 100")
    run("-A", "--mark", "before", wrapper=host.wrapper)
    host.sh("act_in a send 10.9.1.1 5; act_in b send 10.9.2.1 7")
    seen = report("-A", "--since", "before", "--list", "-w", "m.prom", wrapper=host.wrapper)
    assert losses(seen) == {("a", "eth0", "qdisc"): 5, ("b", "eth0", "qdisc"): 7}
    series = [line for line in Path("m.prom").read_text().splitlines() if line[:1].isalpha()]
    assert len({line.rpartition(" ")[0] for line in series}) == len(series)
    assert all(line.count("netns=") == 1 for line in series)
    lost = [line for line in series if "lost_packets_total" in line and not line.endswith(" 0")]
    assert [re.search(r'netns="(\w)",device="eth0".* (\d)', x).groups() for x in lost] == [
        ("a", "5"),
        ("b", "7"),
    ]


def test_pods_that_are_forgotten_keep_their_losses(host):
    # With 100 links each, the first has to give way to the last.
    script = """
        for n in 1 2 3 4; do
            pod pod$n $n
            seq -f 'link add v%g type veth' 50 | ip -n pod$n -batch -
            refuse_all pod$n
            act_in pod$n send 10.9.$n.1 10
            act send 10.9.$n.2 1
            await_watched pod$n
            ip netns delete pod$n
            await_gone veth$n
        done
    """
    arguments = "-i", "100ms", "-f", "name:none", "--sources=link,qdisc,snmp"
    seen = summary(host, script, *arguments)
    assert len(seen["namespaces"]) < 4
    # Each also fails to send the error for the one packet that it is sent.
    assert sum(x["packets"] for x in seen["losses"] if x["dir"] == "tx") == 44
    assert sum(x["packets"] for x in seen["losses"] if x["dir"] == "rx") == 4


def test_forgotten_links_of_the_host_explain_no_failed_send_in_a_pod(host):
    host.sh("pod web 1; refuse_all web")
    script = """
        act_in web send 10.9.1.1 70
        for n in $(seq 270); do
            echo "link add a$n up group 9 type veth peer b$n"
        done | ip -batch -
        $python -c 'if True:
            import contextlib, socket
            sender = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
            for n in range(1, 271):
                with contextlib.suppress(OSError):
                    sender.sendto(bytes(60), (f"a{n}", 0))'
        ip link delete group 9
    """
    script += f"await '{CHECKED} -r run.nicstat --summary -o json | grep have.been.removed'"
    arguments = "-i", "100ms", "-f", "name:none", "--sources=link,snmp", "-w", "run.nicstat"
    seen = summary(host, script, *arguments)
    assert [x["packets"] for x in seen["losses"] if x.get("netns") == "web"] == [70]
    assert [x["evidence"] for x in seen["losses"] if "have been removed" in x["detail"]] == [[]]


def test_a_rule_that_wakes_in_an_idle_pod_is_read_at_once(host):
    host.sh(
        """
        pod a 1
        ip netns exec a nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }
                             add rule ip t c udp dport 5000 counter drop'
        (await 'test $(wc -l <run.jsonl) -ge 3'; act send 10.9.1.2 25
         await 'grep unclear.:25 run.jsonl'; kill $(cat program.pid)) >/dev/null 2>&1 &
        """
    )
    wrapper = [*host.wrapper, "sh", "-c", 'echo $$ >program.pid; exec "$@"', "sh"]
    seen = reports("-A", "-i", "50ms", "-f", "name:none", "-w", "run.jsonl", wrapper=wrapper)
    assert seen[-1]["verdict"]["unclear"] == 25 and seen[-1]["elapsed"] < 9


def test_the_screen_leads_with_the_worst_pod_and_folds(host, launch):
    host.sh("pod calm 1; pod lossy 2; act_in lossy stall reader; act send 10.9.2.2 5")
    inside = Path("inside").absolute()
    inside.write_text(f'#!/bin/sh\nexec {shlex.join(host.wrapper)} {CHECKED} "$@"\n')
    inside.chmod(0o755)
    screen = launch("-A", binary=inside)
    screen.shows("+ calm", "+ lossy", "veth1 (calm)")
    host.sh("act send 10.9.2.2 44")
    screen.matches(r"NAME.*\n.*- lossy .* 44 .*\n.* lo .*\n.* eth0 ")
    screen.press("5")
    screen.shows("lossy/eth0", "reader[")
    screen.press("E")
    screen.matches(r"% +lossy +UDP buffer full +rx socket")
    screen.press("7", "Home")
    screen.cursor_is_on("lossy")
    screen.press("Enter")
    screen.shows("+ lossy")
    screen.lacks(" eth0 ")
    screen.quit()


ID = "0123456789abcdef" * 4
UID = "6f1c2d3e-aaaa-4bbb-8ccc-0123456789ab"
SLICE = f"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{UID.replace('-', '_')}"
LOGS = {f"/var/log/pods/shop_web-0_{UID}/app": ""}
CONTAINERD = {
    f"/run/containerd/io.containerd.runtime.v2.task/k8s.io/{ID}/config.json": {
        "annotations": {
            "io.kubernetes.cri.sandbox-namespace": "shop",
            "io.kubernetes.cri.sandbox-name": "web-1",
        }
    }
}
CRIO = {
    f"/run/containers/storage/overlay-containers/{ID}/userdata/config.json": {
        "annotations": {
            "io.kubernetes.cri-o.Namespace": "shop",
            "io.kubernetes.cri-o.KubeName": "web-2",
        }
    }
}
DOCKER = f"/var/lib/docker/containers/{ID}/config.v2.json"
PODMAN = "/var/lib/containers/storage/overlay-containers/volatile-containers.json"
RUNTIMES = [
    (f"{SLICE}.slice/cri-containerd-{ID}.scope", LOGS, "shop/web-0", "containerd"),
    (f"{SLICE}.slice/cri-containerd-{ID}.scope", CONTAINERD, "shop/web-1", "containerd"),
    (f"{SLICE}.slice/crio-{ID}.scope", CRIO, "shop/web-2", "cri-o"),
    (f"/kubepods/besteffort/pod{UID}/{ID}", LOGS, "shop/web-0", "kubernetes"),
    (f"/system.slice/docker-{ID}.scope", {DOCKER: {"Name": "/db"}}, "db", "docker"),
    (f"/docker/{ID}", {DOCKER: {"Name": ["/db"]}}, ID[:12], "docker"),
    (f"/machine.slice/libpod-{ID}.scope", {PODMAN: [{"id": ID, "names": ["x"]}]}, "x", "podman"),
    ("/lxc.payload.box/init.scope", {}, "box", "lxc"),
    ("/machine.slice/machine-my\\x2dbox.scope/payload", {}, "my-box", "nspawn"),
]


def start_container(host, cgroup, files):
    """A process in a namespace that is mounted as a runtime would, and in this cgroup."""
    Path("cgroup").write_text(f"0::{cgroup}\n")
    script = f"""
        pod cni-{UID} 1
        ip netns exec cni-{UID} sleep 100 >/dev/null 2>&1 &
        await "ip netns pids cni-{UID} | grep ."
        mount --bind cgroup /proc/$!/cgroup
    """
    for number, (path, contents) in enumerate(files.items()):
        Path(f"file{number}").write_text(json.dumps(contents))
        script += f"install -D file{number} {path}\n"
    host.sh(script)


@pytest.mark.parametrize("cgroup, files, name, runtime", RUNTIMES, ids=[r[3] for r in RUNTIMES])
def test_a_container_is_named_from_its_runtimes_files(host, cgroup, files, name, runtime):
    start_container(host, cgroup, files)
    [netns] = report("-A", "--list", "--sources=link", wrapper=host.wrapper)["namespaces"]
    assert netns == {"netns": name, "container": name, "runtime": runtime, "state": "present"}


def test_a_pod_is_entered_by_its_name(host):
    start_container(host, *RUNTIMES[0][:2])
    seen = report("-N", "web-0", "--list", "--sources=link", wrapper=host.wrapper)
    assert seen["netns"] == "shop/web-0"
    assert [device["device"] for device in seen["devices"]] == ["lo", "eth0"]


def test_a_containers_name_stays_text(host):
    start_container(host, f"/docker/{ID}", {DOCKER: {"Name": '/a\x1b[2J"\nb'}})
    for form in "text", "csv", "prometheus", "json":
        output = run("-A", "--list", "--sources=link", "-o", form, wrapper=host.wrapper).stdout
        assert "[2J" in output and "\x1b" not in output and "\nb" not in output

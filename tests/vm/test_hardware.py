"""RDMA, PCIe, devlink, optics, VFs and AF_XDP, in a guest of their own that has PCIe."""

import contextlib
import os
import re
import struct

import pytest

from guest import Guest
from test_screen import LEAVE_SCREEN, read_until

DEVICES = """
    -global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off
    -device pcie-root-port,id=riser,chassis=1 -device e1000e,bus=riser,romfile=
    -device virtio-net-pci,romfile=,mac=02:00:00:00:00:09
""".split()
PARAMETERS = "/sys/module/datacentre/parameters"
HARDWARE_SOURCES = {"rdma", "vf", "pcie", "devlink", "xsk", "linkdown", "optics"}


@pytest.fixture(scope="module", params=os.environ["VM_KERNELS"].split())
def guest(request):
    guest = Guest(request.param, [], machine="q35", devices=DEVICES, cpus=1)
    with contextlib.closing(guest):
        guest.wait_for_boot()
        guest.run(
            "for module in $(cat /modules/hardware) datacentre",
            "do insmod /modules/$module.ko",
            "done",
            "ip link set $(ls /sys/bus/pci/drivers/e1000e/*/net) name card",
            "ip link set $(ls /sys/bus/virtio/devices/*/net) name virtio",
            *(f"ip link set {name} up" for name in ("lo", "sfp", "qsfp", "cmis", "virtio")),
        )
        yield guest


def findings(report):
    both = report["losses"] + report["warnings"]
    return {(found["device"], found["cause"]): found for found in both}


def test_plain_links_get_no_thread_for_hardware(guest):
    guest.run("ip link add pa type veth peer name pb", "ip link set pa up")
    guest.wait_until("cat /sys/class/net/virtio/carrier", 1)
    with guest.stream("virtio pa") as fresh_report:
        sources = {source["source"] for source in fresh_report()["sources"]}
        threads = set(guest.run("cat /proc/$(cat pid)/task/*/comm").split())
    assert "link" in sources & threads
    assert not HARDWARE_SOURCES & (sources | threads)


@pytest.fixture(scope="module")
def rxe(guest):
    """Two ports on one veth pair. The rules keep their packets off the loopback."""
    guest.run(
        "ip link add ra address 02:00:00:00:01:01 type veth peer name rb address 02:00:00:00:01:02",
        "ip rule add pref 100 lookup local",
        "ip rule del pref 0",
    )
    for name, own, far in (("ra", 1, 2), ("rb", 2, 1)):
        guest.run(
            f"echo 1 >/proc/sys/net/ipv4/conf/{name}/accept_local",
            f"ip address add 10.9.0.{own}/24 dev {name}",
            f"ip link set {name} up",
            f"ip neigh add 10.9.0.{far} lladdr 02:00:00:00:01:0{far} dev {name}",
            f"ip route add 10.9.0.{far} dev {name} table {own}",
            f"rdma link add rxe_{name} type rxe netdev {name}",
        )
    for name, own, far in (("ra", 1, 2), ("rb", 2, 1)):
        guest.run(
            f"ip rule add pref 10 iif {name} lookup local",
            f"ip rule add pref 20 to 10.9.0.{far} lookup {own}",
        )


def ping_pong(guest, rounds):
    program = f"timeout 100 ibv_rc_pingpong -g 1 -s 64 -n {rounds} -e"
    guest.run(f"{program} -d rxe_rb >server 2>&1 & echo $! >server-pid")
    guest.wait_until("grep -c ':48.. 00000000:0000 0A' /proc/net/tcp || true", 1)
    guest.run(f"{program} -d rxe_ra 127.0.0.1")
    guest.wait_until("grep -c iters server || true", 1)


def kernel_count(guest, name):
    return int(guest.run(f"cat /sys/class/infiniband/rxe_ra/ports/1/hw_counters/{name}"))


def test_rdma_traffic_is_counted_exactly_and_once(guest, rxe):
    with guest.watch("--tree ra") as report:
        ping_pong(guest, 200)
    assert report.delta("rdma_sends", device="rxe_ra/1") == 200
    for name in ("sent_pkts", "rcvd_pkts"):
        assert report.delta(name, device="rxe_ra/1") == kernel_count(guest, name) >= 400
    assert not report.find("lifespan") and not report.find("sent_pkts", device="rxe_rb/1")
    nodes = {node["name"]: node for node in report["tree"]}
    assert nodes["rxe_ra/1"]["parent"] == "ra"
    sent = report.delta("tx_packets", device="ra", source="link")
    assert nodes["total"]["tx_packets"] == sent == kernel_count(guest, "sent_pkts")


def test_rdma_retries_under_netem_are_reported(guest, rxe):
    before = kernel_count(guest, "completer_retry_err")
    guest.run("tc qdisc add dev ra root netem loss 10%")
    with guest.watch("rdma:rxe_ra") as report:
        with contextlib.suppress(AssertionError):  # its very last acknowledgement may be lost
            ping_pong(guest, 100)
    retries = kernel_count(guest, "completer_retry_err") - before
    assert report.delta("completer_retry_err", device="rxe_ra/1") == retries > 0
    assert "completer_retry_err" in findings(report)["rxe_ra/1", "rdma_retransmits"]["evidence"]
    assert report["verdict"]["state"] != "clean"


def test_injected_pcie_errors_are_counted_and_warned_of(guest):
    address = guest.run("basename $(readlink /sys/class/net/card/device)").strip()
    bad_tlp = struct.pack("<BBBx8I", int(address[5:7], 16), 0, 0, 0, 0x40, 0, 0, 0, 0, 0, 0)[:32]
    escaped = "".join(f"\\{byte:03o}" for byte in bad_tlp)
    with guest.watch("card") as report:
        for count in (1, 2):
            guest.run(f"printf '{escaped}' >error", "cat error >/dev/aer_inject")
            total = "tail -n 1 /sys/class/net/card/device/aer_dev_correctable"
            guest.wait_until(total, f"TOTAL_ERR_COR {count}")
    assert report.delta("aer_correctable", instance="card") == 2
    assert report.delta("aer_correctable_BadTLP", instance="card") == 2
    assert report.delta("aer_fatal", instance="card") == 0
    levels = [report.stat(name)["value"] for name in ("link_speed_mts", "link_width")]
    assert (levels, report.stat("bandwidth_mbit")["value"]) == ([2500, 1], 2000)
    assert set(findings(report)) == {("card", "pcie_corrected")}


def by_ethtool(guest, device, label):
    """The number before the first unit, of each line with that label."""
    text = guest.run(f"ethtool -m {device}")
    return [float(value) for value in re.findall(rf"^\s*(?:{label})\s*: (-?[\d.]+)", text, re.M)]


@pytest.mark.parametrize("device, lanes", [("sfp", 1), ("qsfp", 4), ("cmis", 8)])
def test_optics_agree_with_ethtool_and_clear_no_flag(guest, device, lanes):
    guest.run(f"echo 0 >{PARAMETERS}/flag_reads")
    report = guest.report(f"--sources link --optics --all {device} -- true")
    assert guest.run(f"cat {PARAMETERS}/flag_reads") == "0\n"
    lane = r"(?: ?\(Channel \d\))?"
    for name, label, scale, count in [
        ("temperature_mdegc", "Module temperature", 1e3, 1),
        ("supply_uv", "Module voltage", 1e6, 1),
        ("bias_ua", f"Laser (?:tx )?bias current{lane}", 1e3, lanes),
        ("tx_power_nw", f"(?:Laser output|Transmit avg optical) power{lane}", 1e6, lanes),
        ("rx_power_nw", f"R(?:eceiver|cvr) signal av\\w+ optical power{lane}", 1e6, lanes),
        ("rx_power_nw_low_alarm", "Laser rx power low alarm threshold", 1e6, 1),
        ("tx_power_nw_high_warning", "Laser output power high warning threshold", 1e6, 1),
        ("bias_ua_high_alarm", "Laser bias current high alarm threshold", 1e3, 1),
        ("temperature_mdegc_low_alarm", "Module temperature low alarm threshold", 1e3, 1),
        ("supply_uv_low_warning", "Module voltage low warning threshold", 1e6, 1),
    ]:
        ours = [stat["value"] / scale for stat in report.find(name)]
        assert len(ours) == count and ours == pytest.approx(by_ethtool(guest, device, label)), name
    assert report.stat("rx_power_mdbm", instance=str(lanes))["value"] == -3010
    assert not findings(report)


def test_optics_need_the_flag_and_the_privilege(guest):
    assert not guest.report("--all sfp -- true").find("rx_power_nw")
    command = "setpriv --bounding-set -net_admin nicstat-tui -o json --optics sfp -- true"
    [source] = [s for s in guest.json(f"/usr/bin/{command}")["sources"] if s["source"] == "optics"]
    assert source["state"] == "unsupported" and "CAP_NET_ADMIN" in source["message"]


def test_vfs_that_send_only_zeros_have_no_figures_and_others_have_drops(guest):
    report = guest.report("--sources link,vf --all qsfp -- true")
    assert report.source("vf", "qsfp/vf255")["message"] == "the driver sends only zeros for it"
    assert {stat["value"] for stat in report.find("rx_dropped", source="vf")} <= {None}
    guest.run(f"echo 1 >{PARAMETERS}/vf_ticks")
    with guest.watch("--sources link,vf --tree qsfp") as report:
        guest.run(f"echo 3 >{PARAMETERS}/vf_ticks")
    guest.run(f"echo 0 >{PARAMETERS}/vf_ticks")
    assert report.delta("tx_bytes", device="qsfp/vf7") == 2 * 7 * 2000
    assert findings(report)["qsfp/vf255", "vf_rx_dropped"]["packets"] == 2 * 255
    assert report["verdict"]["harmful"] == 2 * 255
    assert sum(node["parent"] == "qsfp" for node in report["tree"]) == 256


def test_a_lost_carrier_has_its_reason(guest):
    with guest.watch("sfp") as report:
        guest.run("echo 0 >/sys/class/net/sfp/carrier")
        guest.wait_until("cat /sys/class/net/sfp/operstate", "down")
    guest.run("echo 1 >/sys/class/net/sfp/carrier")
    messages = [event["message"] for event in report["events"]]
    assert "no carrier: link training failed (remote fault)" in messages


def test_xdp_socket_drops_are_counted_once_or_said_to_be_unknown(guest):
    guest.run("ip link add xa type veth peer name xb", "ip link set xa up", "ip link set xb up")

    def flood(buffers):
        with guest.watch("xa") as report:
            guest.run("rm -f ready", f"xdp-socket xa {buffers} >ready 2>&1 & echo $! >xdp-pid")
            guest.wait_until("cat ready || true", "ready")
            guest.run("send-frames xb 60:100")
        guest.run("kill $(cat xdp-pid)")
        guest.wait_until("ip link show xa | grep -c xdp || true", 0)
        guest.wait_until("awk '/^XDP/ {print $3}' /proc/net/protocols", 0)
        return report

    assert "modprobe xsk_diag" in flood(64).source("xsk", "xa")["message"]
    if not guest.is_at_least(6, 12):
        return
    guest.run("insmod /modules/xsk_diag.ko")
    for buffers, cause, lost in ((64, "xsk_full", 84), (10, "xsk_no_buffer", 90)):
        report = flood(buffers)
        assert findings(report)["xa", cause]["packets"] == lost
        assert (report["verdict"]["harmful"], report["verdict"]["gaps"]) == (lost, [])


def test_a_health_reporter_and_weak_light_reach_the_verdict_and_the_screen(guest):
    with guest.watch("--optics cmis") as report:
        guest.run(f"echo 1 >{PARAMETERS}/fault", f"echo 300 >{PARAMETERS}/light")
    assert report.delta("health_errors", instance="fw") == 1
    assert report.stat("health_failed", instance="fw")["value"] == 1
    assert set(findings(report)) == {("cmis", "health_reporter"), ("cmis", "optics")}
    assert report["verdict"]["state"] == "unsure"

    program = "TERM=xterm-256color nicstat-tui --optics cmis <>/dev/ttyS2 >&0 2>errors"
    guest.run("rm -f ended", "mkfifo ended", f"(set +e; {program}; echo status $? >ended) &")
    drawn = bytearray()
    try:
        read_until(guest, drawn, b"NIC reported a fault")
        guest.terminal.sendall(b"H")
        read_until(guest, drawn, b"-15.23 dBm")
        read_until(guest, drawn, b"lane 7")
    finally:
        guest.terminal.sendall(b"q")
    # The screen is also left once at the start.
    read_until(guest, bytearray(), LEAVE_SCREEN)
    (guest.directory / "hardware.screen").write_bytes(drawn)
    assert guest.run("cat ended errors") == "status 0\n"

"""Where packets were lost: each once, at its own stage."""

import os
import shlex
import socket
import subprocess
import sys
from datetime import datetime, timezone
from pathlib import Path

import pytest

import network
from network import SteadyTraffic, ethtool, ip, send
from program import Stream, report, run, wait_for

PORT = 9000
FAR = {socket.AF_INET: "192.0.2.2", socket.AF_INET6: "2001:db8::2"}
FAMILIES = pytest.mark.parametrize("family", FAR, ids=["IPv4", "IPv6"])


def udp_in(family, address):
    receiver = socket.socket(family, socket.SOCK_DGRAM)
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    receiver.bind((address, PORT))
    receiver.setblocking(False)
    return receiver


def udp_out(family, address, count, size=100):
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        for _ in range(count):
            sender.sendto(bytes(size), (address, PORT))


def drain(receiver):
    count = 0
    try:
        while receiver.recv(2000):
            count += 1
    except BlockingIOError:
        return count


def losses(seen):
    return {(x["device"] or x["scope"], x["dir"], x["stage"]): x["packets"] for x in seen["losses"]}


def settled(stream):
    """A report that was read wholly after this call."""
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return stream.until(lambda seen: seen["time"] > now and all(
        source["state"] != "stale" for source in seen["sources"]))


@pytest.fixture
def loopback(namespace):
    Path("/proc/sys/net/ipv6/conf/lo/disable_ipv6").write_text("0")
    ip("link set lo up")
    return {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}


@pytest.fixture
def shaped(veth):
    """What is sent to FAR leaves by va, through a slow tbf, for a MAC address that is not vb's."""
    ip("addr add 192.0.2.1/24 dev va", "neigh add 192.0.2.2 lladdr 02:00:00:00:00:09 dev va")
    tc("qdisc add dev va root tbf rate 10mbit burst 5000 limit 10000")


def tc(command):
    return subprocess.check_output(["tc", *command.split()], text=True)


def wait_until_sent():
    wait_for(lambda: "backlog 0b 0p" in tc("-s qdisc show dev va"))


@FAMILIES
def test_a_full_udp_buffer_is_blamed_on_its_socket_alone(loopback, family):
    with udp_in(family, loopback[family]) as receiver, Stream("lo") as stream:
        udp_out(family, loopback[family], 5000)
        seen = settled(stream)
        assert losses(seen) == {("namespace", "rx", "socket"): 5000 - drain(receiver)}
    [loss] = seen["losses"]
    six = "6" if family == socket.AF_INET6 else ""
    assert set(loss["evidence"]) == {f"Udp{six}RcvbufErrors", f"Udp{six}InErrors"}
    assert loss["intended"] is False and "net.core.rmem_max" in loss["advice"]
    assert f":{PORT} " in loss["detail"] and f"[{os.getpid()}]" in loss["detail"]


@FAMILIES
def test_a_closed_port(loopback, family):
    with Stream() as stream:
        udp_out(family, loopback[family], 1000)
        seen = settled(stream)
    assert losses(seen) == {("namespace", "rx", "socket"): 1000}
    assert seen["losses"][0]["cause"] == "no_port"


def test_a_qdisc_is_blamed_and_not_the_counters_that_echo_it(shaped):
    with Stream("va", "vb") as stream:
        udp_out(socket.AF_INET, FAR[socket.AF_INET], 1000, size=1000)
        wait_until_sent()
        seen = settled(stream)
    received = seen.delta("rx_packets", device="vb", source="link")
    assert seen.delta("UdpSndbufErrors") == 1000 - received > 0
    assert losses(seen) == {("va", "tx", "qdisc"): 1000 - received, ("vb", "rx", "stack"): received}
    assert [loss["intended"] for loss in seen["losses"]] == [False, True]
    assert "UdpSndbufErrors" in seen["losses"][0]["evidence"]
    assert seen["losses"][0]["advice"].endswith("tc -s qdisc show dev va")


def test_a_qdisc_that_is_not_watched_is_a_candidate_and_not_the_socket(shaped):
    with Stream("vb") as stream:
        udp_out(socket.AF_INET, FAR[socket.AF_INET], 100, size=1000)
        worst = settled(stream)["losses"][0]
    assert (worst["stage"], worst["cause"]) == ("unknown", "send_unplaced")


def harmful(seen):
    return {x["cause"]: x["packets"] for x in seen["losses"] if x["intended"] is False}


def send_far(count, size, address=FAR[socket.AF_INET]):
    """A command, as a summary holds back no remainder."""
    return [sys.executable, "-c", "import socket; s = socket.socket(type=socket.SOCK_DGRAM); "
            f"[s.sendto(bytes({size}), ({address!r}, {PORT})) for _ in range({count})]"]


def test_a_dropped_fragment_is_the_qdiscs_alone(shaped):
    seen = report("--", *send_far(300, 4000))
    assert seen.delta("IpFragFails") > 0 and seen.delta("UdpSndbufErrors") > 0
    assert harmful(seen) == {"qdisc": seen.delta("drops", device="va", source="qdisc")}


def test_a_tunnel_repeats_the_qdisc_that_it_runs_over(shaped):
    ip("link add vx type vxlan id 1 remote 192.0.2.2 dstport 4789", "link set vx up",
       "addr add 198.51.100.1/24 dev vx", "neigh add 198.51.100.2 lladdr 02:00:00:00:00:09 dev vx")
    seen = report("--", *send_far(300, 1000, "198.51.100.2"))
    assert seen.delta("tx_dropped", device="vx", source="link") > 0
    assert harmful(seen) == {"qdisc": seen.delta("drops", device="va", source="qdisc")}


def test_links_stacked_on_each_other_repeat_one_drop(shaped):
    ip("link add mv link va up type macvlan",
       "addr add 203.0.113.1/24 dev mv", "neigh add 203.0.113.2 lladdr 02:00:00:00:00:09 dev mv",
       "link add vx up type vxlan id 1 remote 203.0.113.2 dstport 4789",
       "link add top link vx up type macvlan", "addr add 198.51.100.1/24 dev top",
       "neigh add 198.51.100.2 lladdr 02:00:00:00:00:09 dev top")
    seen = report("--", *send_far(300, 1000, "198.51.100.2"))
    assert seen.delta("tx_dropped", device="mv", source="link") > 0
    assert harmful(seen) == {"qdisc": seen.delta("drops", device="va", source="qdisc")}


def test_drops_of_a_deleted_qdisc_are_not_blamed_on_the_socket(shaped):
    script = shlex.join(send_far(300, 1000)) + "; tc qdisc del dev va root"
    assert set(harmful(report("-i", "60", "--", "sh", "-c", script))) == {"qdisc"}


def test_no_loss_is_qualified_when_a_source_is_left_out(veth):
    assert run("va", "--", "true").stdout.endswith("# no loss counted\n")
    assert "not every source was read" in run("va", "--sources", "link", "--", "true").stdout


def test_two_causes_at_once(shaped, loopback):
    with udp_in(socket.AF_INET, "127.0.0.1") as receiver, Stream("va", "lo") as stream:
        udp_out(socket.AF_INET, FAR[socket.AF_INET], 500, size=1000)
        udp_out(socket.AF_INET, "127.0.0.1", 700)
        wait_until_sent()
        seen = settled(stream)
        assert losses(seen) == {
            ("va", "tx", "qdisc"): 500 - seen.delta("tx_packets", device="va", source="link"),
            ("namespace", "rx", "socket"): 700 - drain(receiver),
        }


def test_a_listen_overflow_is_named(loopback):
    with socket.create_server(("127.0.0.1", PORT), backlog=1), Stream("lo") as stream:
        clients = [socket.socket() for _ in range(10)]
        for client in clients:
            client.setblocking(False)
            client.connect_ex(("127.0.0.1", PORT))
        seen = settled(stream)
        for client in clients:
            client.close()
    [loss] = seen["losses"]
    assert (loss["cause"], loss["stage"]) == ("listen_full", "socket")
    assert loss["packets"] == seen.delta("TcpExtListenOverflows") >= 8
    assert "retries" in loss["message"] and f"127.0.0.1:{PORT}" in loss["detail"]


def test_an_unknown_ethertype_is_counted_and_not_called_an_overflow(veth):
    [loss] = report("va", "--", *network.send_command("vb", 100))["losses"]
    assert (loss["device"], loss["stage"], loss["packets"]) == ("va", "unknown", 100)
    assert loss["intended"] is None and "unknown EtherType" in loss["message"]


def test_a_drop_that_both_ends_of_a_veth_count_is_one_loss(veth):
    ip("link set va mtu 500")
    with Stream("va", "vb") as stream, network.packet_socket("vb") as sender:
        for _ in range(20):
            with pytest.raises(OSError):
                sender.send(network.frame(1000))
        seen = settled(stream)
    assert seen.delta("tx_dropped", device="vb") == 20
    assert losses(seen) == {("vb", "tx", "driver"): 20}
    assert seen["losses"][0]["intended"] is False and "MTU" in seen["losses"][0]["message"]


def test_clean_udp_and_tcp_give_no_finding(loopback):
    with udp_in(socket.AF_INET, "127.0.0.1") as receiver, Stream("lo") as stream:
        for _ in range(200):
            udp_out(socket.AF_INET, "127.0.0.1", 1)
            assert drain(receiver) == 1
        with socket.create_server(("127.0.0.1", PORT)) as server:
            client = socket.create_connection(("127.0.0.1", PORT))
            with client, server.accept()[0] as peer:
                for _ in range(200):
                    client.sendall(bytes(10000))
                    assert len(peer.recv(10000, socket.MSG_WAITALL)) == 10000
        seen = settled(stream)
    assert seen.delta("rx_packets", source="link") > 400
    assert [x for x in seen["losses"] + seen["warnings"] if x["scope"] != "host"] == []


def save_pair(growth):
    """Each counter grows by its value."""
    for name, factor in ("before", 1), ("after", 2):
        lines = (f"     {counter}: {factor * value}\n" for counter, value in growth.items())
        Path(name).write_text("NIC statistics:\n" + "".join(lines))
    return "-r", "before", "after"


SPELLINGS = {
    "mlx5_core": {"rx_out_of_buffer": 500, "rx_crc_errors_phy": 7, "rx_symbol_err_phy": 2},
    "ixgbe": {"rx_no_dma_resources": 500, "rx_crc_errors": 7, "rx_errors": 7},
    "i40e": {"rx_dropped": 500, "port.rx_dropped": 0, "port.rx_crc_errors": 7, "rx_crc_errors": 7,
             "rx_errors": 7},
    "bnxt_en": {"[0]: rx_ucast_packets": 9, "[0]: rx_discards": 200, "[1]: rx_discards": 300,
                "rx_total_ring_discards": 500, "rx_fcs_err_frames": 7},
}


@pytest.mark.parametrize("driver", SPELLINGS)
def test_ring_overflow_and_crc_errors_in_each_drivers_spelling(driver):
    for told in [], ["--driver", driver]:
        seen = report(*save_pair(SPELLINGS[driver]), *told)
        assert losses(seen) == {("dump", "rx", "ring"): 500, ("dump", "rx", "wire"): 7}
    text = run(*save_pair(SPELLINGS[driver])).stdout.splitlines()
    assert text[2] == "# lost 500: dump rx ring: RX ring full"
    assert "ethtool -g INTERFACE" in text[5] and text[7].startswith("# lost 7: dump rx wire")


def test_what_no_rule_knows_is_unplaced_and_intended_drops_are_told_apart():
    growth = {"rx0_xdp_drop": 40, "rx_odd_drops": 9, "rx_csum_errors": 5, "tx_pause_frames": 3}
    seen = report(*save_pair(growth | {"pps_allowance_exceeded": 1}))
    assert [(x["stage"], x["packets"], x["intended"]) for x in seen["losses"]] == [
        ("unknown", 9, None), ("driver", 40, True)
    ]
    assert [warning["cause"] for warning in seen["warnings"]] == ["pause_sent", "allowance"]


def test_a_warning_that_may_be_a_loss_is_no_all_clear():
    verdict = report(*save_pair({"bw_in_allowance_exceeded": 4}))["verdict"]
    assert (verdict["state"], [gap["kind"] for gap in verdict["gaps"]]) == ("unsure", ["warning"])
    assert report(*save_pair({"tx_pause_frames": 4}))["verdict"]["state"] == "clean"


def test_counters_that_only_sound_like_a_loss():
    assert report(*save_pair({"rx_no_buffer_count": 5, "dropped_smbus": 2}))["losses"] == []


def test_uneven_queues_are_a_warning_only_under_load():
    for packets, expected in (1000, []), (1000000, ["rx_imbalance"]):
        growth = {f"rx{queue}_packets": 1 for queue in range(4)} | {"rx2_packets": packets}
        warnings = report(*save_pair(growth), "-i", "1")["warnings"]
        assert [warning["cause"] for warning in warnings] == expected
    assert warnings[0]["detail"] == "queue 2 has 4.0x the mean of 4"


def test_flaps_are_a_warning_and_so_is_load_but_only_against_a_real_speed(veth, tap):
    def causes(seen):
        return [warning["cause"] for warning in seen["warnings"] if warning["device"]]

    with Stream("va") as stream:
        ip("link set vb down")
        stream.until(lambda seen: causes(seen) == ["link_flaps"])
    ethtool("-s tap0 speed 10 duplex full")
    with SteadyTraffic(network.attached_tap("tap0"), 3000, size=1500):
        with Stream("tap0", "--speed", "10M") as stream:
            stream.until(lambda seen: "rx_saturated" in causes(seen))
        with Stream("tap0") as stream:
            busy = stream.until(lambda seen: seen.stat("rx_bytes", source="link")["rate"] > 2e6)
    assert causes(busy) == []


def test_advice_keeps_a_strange_name_one_word(namespace):
    network.add_veth("a;b", "vb")
    [loss] = report("a;b", "--", *network.send_command("vb", 1))["losses"]
    assert "tcpdump -eni 'a;b' not ip" in loss["advice"]


def test_fail_if_exits_3_and_names_the_stats(veth):
    lossy = ["--", *network.send_command("vb", 5)]
    result = run("va", "--fail-if", "dev:va trouble:drop delta>0", "-f", "tx_*", *lossy, status=3)
    assert "--fail-if matched va link rx_dropped value=5 delta=5" in result.stderr
    assert result.stdout.splitlines()[2].startswith("# lost 5: va rx unknown")
    assert run("va", "--fail-if", "dev:va trouble:error delta>0", *lossy).stderr == ""
    assert "tested nothing" in run("va", "--fail-if", "rx_droped delta>0", *lossy,
                                   status=4).stderr
    run("va", "--fail-if", "value>=0", "--", "sh", "-c", "exit 7", status=7)
    run(*save_pair({"rx_missed_errors": 1}), "-q", "--fail-if", "trouble:drop delta>0", status=3)


def test_the_pane_and_the_verdict(launch, veth, loopback):
    with udp_in(socket.AF_INET, "127.0.0.1") as receiver:
        screen = launch("va")
        screen.shows("No loss counted.")
        udp_out(socket.AF_INET, "127.0.0.1", 500)
        send("vb", 30)
        lost = 500 - drain(receiver)
        screen.shows(f"{lost} lost at rx socket: UDP buffer full (whole namespace)")
        screen.press("5")
        screen.matches(rf"wire.*NIC.*ring.*backlog.*stack.*socket +unknown.*\n.* {lost} +30 ")
        screen.matches(r"socket.*qdisc.*driver.*NIC.*wire.*path +unknown")
        screen.shows("did not read fast", "buffer is 8192", f"socket 127.0.0.1:{PORT}")
        screen.press("Down", "Enter")
        screen.shows("tcpdump -eni va", "may be intended")
        screen.press("Escape", "r")
        screen.shows("No loss counted since the baseline", "backlog")
        screen.quit()


def test_a_loss_on_another_device_is_pointed_to(launch, veth):
    screen = launch("va", "vb")
    screen.press("7")
    screen.shows("Devices", "No loss counted.")
    send("vb", 30)
    screen.shows("va: 30 rx: unhandled or dropped")
    screen.press("Home")
    screen.cursor_is_on("vb")
    screen.press("5")
    screen.shows("1 more in Devices", "No loss counted since the baseline")
    screen.quit()

"""RDMA from files that stand for /sys, and pauses from saved text."""

import shlex
from pathlib import Path

import pytest

from program import CHECKED, report, run

# It runs the program with the directory `sys` in place of /sys.
OWN_SYS = ["unshare", "--mount", "sh", "-c", 'mount --bind sys /sys && exec "$0" "$@"']
PORT = "class/infiniband/mlx5_0/ports/1"


def put(directory, **files):
    for name, contents in files.items():
        path = Path("sys", directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{contents}\n")


def change(directory, **files):
    return "; ".join(
        f"echo {shlex.quote(str(value))} >sys/{directory}/{name}" for name, value in files.items()
    )


def watch(*arguments, during="true"):
    return report(*arguments, "--", "sh", "-c", during, wrapper=OWN_SYS)


def causes(result, kind="warnings"):
    return {found["cause"]: found for found in result[kind]}


@pytest.fixture
def port(veth):
    put(PORT, state="4: ACTIVE", link_layer="Ethernet", rate="100 Gb/sec (4X EDR)")
    put(f"{PORT}/gid_attrs/ndevs", **{"0": "va"})
    put(f"{PORT}/counters", port_rcv_data=1000, port_rcv_packets=10, symbol_error=7)
    put(f"{PORT}/hw_counters", lifespan=12, out_of_buffer=2**32 - 10, np_cnp_sent=0)


def test_words_are_bytes_and_a_port_is_below_its_link(port):
    during = change(f"{PORT}/counters", port_rcv_data=1250, port_rcv_packets=14)
    result = watch("--all", "--tree", "va", during=during)
    data = result.stat("port_rcv_data", device="mlx5_0/1")
    assert (data["delta"], data["value"], data["unit"]) == (1000, 5000, "bytes")
    assert not result.find("lifespan")
    nodes = {node["name"]: node for node in result["tree"]}
    assert (nodes["mlx5_0/1"]["parent"], nodes["mlx5_0/1"]["rx_bytes"]) == ("va", 1000)
    assert nodes["va"]["rx_bytes"] == nodes["total"]["rx_bytes"] == 0
    assert not nodes["total"].get("lower_bound")
    assert result["verdict"]["state"] == "clean"


def test_drops_are_a_loss_across_a_wrap_and_congestion_is_none(port):
    during = change(f"{PORT}/hw_counters", out_of_buffer=20, np_cnp_sent=500)
    result = watch("--log", "run.nicstat", "va", during=during)
    for seen in (result, report("--replay", "--summary", "run.nicstat")):
        assert causes(seen, "losses")["rdma_no_buffer"]["packets"] == 30
        assert (seen["verdict"]["harmful"], set(causes(seen))) == (30, {"rdma_congestion"})


def test_a_total_that_leaves_out_the_drops_of_a_port_is_a_lower_bound(port):
    result = watch("--tree", "va", during=change(f"{PORT}/hw_counters", out_of_buffer=20))
    nodes = {node["name"]: node for node in result["tree"]}
    assert (nodes["mlx5_0/1"]["rx_drops"], nodes["total"]["rx_drops"]) == (30, 0)
    assert nodes["total"].get("lower_bound")


def test_a_counter_at_its_maximum_is_a_lower_bound_and_a_gap(port):
    put(f"{PORT}/counters", symbol_error=65535)
    result = watch("--all", "rdma:mlx5_0")
    assert result.stat("symbol_error")["lower_bound"]
    assert not result.stat("out_of_buffer").get("lower_bound")
    [gap] = result["verdict"]["gaps"]
    assert "symbol_error has stopped at its maximum" in gap["message"]
    assert result["verdict"]["state"] == "unsure"


def test_a_saved_baseline_holds_a_port(port, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    run("--mark", "before", "va", wrapper=OWN_SYS)
    put(f"{PORT}/counters", port_rcv_data=1250)
    assert watch("--since", "before", "va").delta("port_rcv_data") == 1000


@pytest.mark.parametrize(
    "targets, found",
    [([], 1), (["vb"], 0), (["va", "rdma:mlx5_0/1"], 1), (["rdma:mlx5_0/1", "rdma:mlx5_0"], 1)],
)
def test_a_port_is_found_once_where_it_is_wanted(port, targets, found):
    assert len(watch("--all", *targets).find("out_of_buffer")) == found


def test_a_port_is_kept_apart_from_other_namespaces(port):
    pod = "mount -t tmpfs none /run && ip netns add pod && " + OWN_SYS[-1]
    wrapper = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", pod]
    during = change(f"{PORT}/hw_counters", out_of_buffer=20)
    result = report("--all-netns", "--all", "--", "sh", "-c", during, wrapper=wrapper)
    assert [(loss["device"], loss["packets"]) for loss in result["losses"]] == [("mlx5_0/1", 30)]
    assert result.delta("rx_packets", netns="pod", device="lo", source="link") == 0


def test_a_port_that_does_not_exist_is_an_error(port):
    result = run("-o", "json", "rdma:mlx5_0/2", status=1, wrapper=OWN_SYS)
    assert "no RDMA device or port 'mlx5_0/2'" in result.stderr


def test_a_counter_that_can_no_longer_be_read_is_a_gap(port):
    result = watch("va", during=change(f"{PORT}/hw_counters", out_of_buffer="N/A"))
    assert "cannot read out_of_buffer" in result["verdict"]["gaps"][0]["message"]


def test_irdma_has_totals_of_both_kinds_of_ip(namespace):
    counters = "class/infiniband/irdma0/ports/1/hw_counters"
    put(counters, ip4InOctets=0, ip6InOctets=0, ip4InMcastOctets=0)
    during = change(counters, ip4InOctets=300, ip6InOctets=50, ip4InMcastOctets=9)
    assert watch("rdma:irdma0", during=during).delta("ipInOctets") == 350


def test_the_screen_shows_a_port_beside_its_link(port, launch, tmp_path):
    script = tmp_path / "program"
    command = shlex.join([*OWN_SYS, str(CHECKED)])
    script.write_text(f'#!/bin/sh\ncd {tmp_path}\nexec {command} "$@"\n')
    script.chmod(0o755)
    screen = launch("va", binary=script)
    screen.shows("H Hardware")
    screen.press("1")
    put(f"{PORT}/hw_counters", out_of_buffer=2**32 - 3)
    screen.shows("no RDMA receive buffer")
    screen.press("H")
    screen.matches(r"LOSS +mlx5_0/1 +no RDMA receive buffer: 7")
    screen.press("7")
    screen.shows("└ mlx5_0/1 ")


def replay_of(driver, **counters):
    for name, share in (("before", 0), ("after", 1)):
        rows = "".join(f"     {key}: {value * share}\n" for key, value in counters.items())
        Path(name).write_text(f"NIC statistics:\n{rows}")
    return report("--replay", "--driver", driver, "-i", "10s", "before", "after")


@pytest.mark.parametrize(
    "driver, name",
    [
        ("mlx5_core", "rx_prio3_pause"),
        ("ice", "rx_priority_3_xoff.nic"),
        ("i40e", "port.rx_priority_3_xoff_rx"),
        ("ixgbe", "rx_pb_3_pxoff"),
        ("mlx4_en", "rx_pause_prio_3"),
    ],
)
def test_priority_pause_warns(driver, name):
    assert set(causes(replay_of(driver, **{name: 40}))) == {"pause_received"}


@pytest.mark.parametrize(
    "driver, frames, duration",
    [
        ("mlx5_core", "rx_prio3_pause", "rx_prio3_pause_duration"),
        ("bnxt_en", "rx_pfc_ena_frames_pri3", "pfc_pri3_rx_duration_us"),
    ],
)
def test_a_pause_has_its_share_of_the_time(driver, frames, duration):
    result = replay_of(driver, **{frames: 40, duration: 2_500_000})
    assert "priority 3 paused 25% of the time" in str(causes(result)["pause_received"])

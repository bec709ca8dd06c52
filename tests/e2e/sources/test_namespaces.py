"""--netns, between two namespaces that each have an interface called va."""

import os
import socket
import subprocess

import pytest

import network
from program import report, run


@pytest.fixture
def other(namespace):
    """The PID of a process in a namespace that the test has since left."""
    network.add_veth("va", "far")
    network.ip("link set lo up")
    network.send("va", 7)
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.sendto(b"", ("127.0.0.1", 9))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as keeper:
        network.enter_new_namespace()
        network.add_veth("va", "near")
        network.send("va", 100)
        yield keeper.pid


@pytest.mark.parametrize("form", ["{}", "/proc/{}/ns/net"])
def test_every_source_reads_the_other_namespace(other, form):
    seen = report("--netns", form.format(other), "--list")
    assert {device["device"] for device in seen["devices"]} == {"lo", "va", "far"}
    assert seen.stat("tx_packets", device="va", source="link")["value"] == 7
    assert seen.stat("UdpOutDatagrams")["value"] == 1
    assert seen["netns"] == os.readlink(f"/proc/{other}/ns/net")
    assert "no interface is called 'near'" in run("-N", str(other), "near", status=1).stderr


def test_a_name_is_looked_up_where_ip_netns_keeps_them(other):
    script = f'mount -t tmpfs none /run && ip netns attach blue {other} && exec "$@"'
    wrapper = ["unshare", "--mount", "sh", "-c", script, "sh"]
    seen = report("-N", "blue", "va", "--list", wrapper=wrapper)
    assert seen["netns"] == "blue"
    assert seen.stat("tx_packets", source="link")["value"] == 7


def test_a_command_stays_where_it_was_typed(other):
    seen = report("-N", str(other), "va", "--", *network.send_command("near", 5))
    assert seen.delta("rx_packets", source="link") == 0
    assert report("va", "--list").stat("rx_packets", source="link")["value"] == 5


@pytest.mark.parametrize(
    "wanted, fault",
    [
        ("no-such-name", "no network namespace is called 'no-such-name'"),
        ("99999999", "no process has that PID"),
        ("/proc/self/ns/mnt", "is not a network namespace"),
        ("/dev/null", "is not a network namespace"),
        ("./missing", "cannot open network namespace ./missing"),
    ],
)
def test_a_wrong_namespace_is_refused(wanted, fault):
    result = run("--netns", wanted, "--list", status=1)
    assert fault in result.stderr
    assert result.stdout == ""

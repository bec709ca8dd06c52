"""One boot serves all the tests of a kernel. Nothing here skips: what cannot run, fails."""

import contextlib
import os

import pytest

import network
from guest import Guest
from nics import Nic

os.environ["PATH"] += ":/usr/sbin:/sbin"

# The name in the guest, QEMU's model, and queues.
NICS = [
    ("e1000", "e1000", 1),
    ("e1000e", "e1000e", 1),
    ("vmxnet3", "vmxnet3", 1),
    ("virtio", "virtio-net-pci", 4),
    ("left", "virtio-net-pci", 1),
    ("right", "virtio-net-pci", 1),
]


@pytest.fixture(scope="session", params=os.environ["VM_KERNELS"].split())
def guest(request):
    network.enter_new_namespace()
    with contextlib.ExitStack() as stack:

        def closing(thing):
            return stack.enter_context(contextlib.closing(thing))

        nics = [closing(Nic(number, *settings)) for number, settings in enumerate(NICS)]
        guest = closing(Guest(request.param, nics))
        guest.wait_for_boot()
        for nic in nics:
            nic.set_up(guest)
        guest.run(
            "ip link add bond type bond mode balance-rr",
            "for nic in left right; do ip link set $nic down; ip link set $nic master bond; done",
            "ip link add vlan link bond type vlan id 7",
            "for device in bond vlan full sparse; do ip link set $device up; done",
        )
        for device in [*guest.nics, "bond", "vlan"]:
            guest.wait_until(f"cat /sys/class/net/{device}/operstate", "up")
        yield guest

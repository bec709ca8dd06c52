"""One boot serves all the tests of a kernel. Nothing here skips: what cannot run, fails."""

import contextlib
import os

import pytest

import network
import stack
from guest import Guest
from nics import Nic

os.environ["PATH"] += ":/usr/sbin:/sbin"

# The name in the guest, QEMU's model, and taps.
NICS = [
    ("e1000", "e1000", 1),
    ("e1000e", "e1000e", 1),
    ("vmxnet3", "vmxnet3", 1),
    ("virtio", "virtio-net-pci", 4),
    ("left", "virtio-net-pci", 1),
    ("right", "virtio-net-pci", 1),
    # For test_pci: once an e1000 has missed frames, its driver counts them again at every read.
    ("spare", "e1000", 1),
]


@pytest.fixture(scope="session", params=os.environ["VM_KERNELS"].split())
def guest(request):
    network.enter_new_namespace()
    with contextlib.ExitStack() as cleanup:

        def closing(thing):
            return cleanup.enter_context(contextlib.closing(thing))

        nics = [closing(Nic(number, *settings)) for number, settings in enumerate(NICS)]
        guest = closing(Guest(request.param, nics))
        guest.wait_for_boot()
        for nic in nics:
            nic.set_up(guest)
        stack.build(guest)
        guest.run("ip link set full up", "ip link set sparse up")
        for device in [*guest.nics, "bond", "vlan"]:
            guest.wait_for_link(device)
        yield guest

"""The screen on the guest's third serial port. What it drew is kept for `cat` at 80x24."""

import time

import pytest

from guest import PATIENCE

LEAVE_SCREEN = b"\x1b[?1049l"


def read_until(guest, drawn, text):
    deadline = time.monotonic() + PATIENCE
    while text not in drawn:
        assert time.monotonic() < deadline, f"the screen never showed {text}"
        chunk = guest.terminal.recv(65536)
        assert chunk, "the guest is gone"
        drawn += chunk


@pytest.mark.parametrize("name, driver", [("virtio", "virtio_net"), ("vmxnet3", "vmxnet3")])
def test_the_queues_pane_opens_on_a_serial_terminal(guest, name, driver):
    program = f"TERM=xterm-256color nicstat-tui -i 250ms {name} <>/dev/ttyS2 >&0 2>errors"
    guest.run("rm -f ended", "mkfifo ended", f"(set +e; {program}; echo status $? >ended) &")
    drawn = bytearray()
    try:
        read_until(guest, drawn, driver.encode())
        guest.nics[name].load_queues()
        guest.terminal.sendall(b"3")
        read_until(guest, drawn, b"SHARE")
    finally:
        guest.terminal.sendall(b"q")
    # The screen is also left once at the start.
    read_until(guest, bytearray(), LEAVE_SCREEN)
    (guest.directory / f"{name}.screen").write_bytes(drawn)
    assert guest.run("cat ended errors") == "status 0\n"

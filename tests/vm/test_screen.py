"""The screen on the guest's third serial port. What it drew is kept for `cat` at 100x30."""

import pytest

LEAVE_SCREEN = "\x1b[?1049l"


def read_until(guest, drawn, text):
    start = len(drawn)
    while text.encode() not in drawn[start:]:
        chunk = guest.terminal.recv(65536)
        assert chunk, "the guest is gone"
        drawn += chunk


@pytest.mark.parametrize("name, driver", [("virtio", "virtio_net"), ("vmxnet3", "vmxnet3")])
def test_the_queues_pane_opens_on_a_serial_terminal(guest, name, driver):
    program = f"TERM=xterm-256color nicstat-tui {name} <>/dev/ttyS2 >&0 2>errors"
    guest.run(
        "rm -f ended",
        "mkfifo ended",
        "stty -F /dev/ttyS2 rows 30 cols 100",
        f"(set +e; {program}; echo status $? >ended) &",
    )
    drawn = bytearray()
    try:
        read_until(guest, drawn, driver)
        guest.nics[name].load_queues()
        guest.terminal.sendall(b"3")
        read_until(guest, drawn, "SHARE")
    finally:
        (guest.directory / f"{name}.screen").write_bytes(drawn)
        guest.terminal.sendall(b"q")
    read_until(guest, drawn, LEAVE_SCREEN)
    assert guest.run("cat ended errors") == "status 0\n"

"""The screen leads to the worst loss, and gives no all-clear while it is unsure."""

import subprocess

import pytest

from faults import HEALTHY, LOSSY, UNREAD, dumps, full_qdisc
from network import ip, send


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
def test_the_pane_opens_on_the_device_and_the_advice_of_the_worst_loss(launch, veth, size):
    ip("link set lo up")
    overflow = full_qdisc()
    screen = launch(size=size)
    send("vb", 500)
    subprocess.check_call(overflow)
    screen.matches(r"va: \d+ lost at tx qdisc: qdisc dropped, \d+% .*more in Loss")
    screen.press("5")
    screen.shows("tbf 7: root", "limit of 3000", "dev va", "reason qdisc", "counted in buffers")
    screen.matches(r"loss: \d+ lost \(\d+% of the traffic\)")
    screen.quit()


def test_the_cursor_goes_to_a_worse_loss_until_the_user_moves_it(launch, veth):
    overflow = full_qdisc()
    screen = launch("va")
    screen.press("5")
    send("vb", 5)
    screen.shows("tcpdump -eni va")
    subprocess.check_call(overflow)
    screen.shows("tbf 7: root")
    screen.press("Down")
    screen.shows("tcpdump -eni va")
    screen.quit()


def colour_before(screen, text):
    return screen.styled().split(text)[0].rsplit("\x1b[", 1)[1]


def test_a_gap_is_not_green_and_is_explained(launch):
    clean = launch(*dumps(HEALTHY), ready="baseline")
    clean.press("1")
    clean.shows("No loss counted.")
    green = colour_before(clean, "No loss counted.")
    screen = launch(*dumps(HEALTHY, UNREAD), ready="baseline")
    screen.press("1")
    screen.shows("Cannot tell: ")
    assert colour_before(screen, "Cannot tell") != green
    assert "No loss" not in screen.text() and "None counted" not in screen.text()
    screen.press("5")
    screen.shows("unsure: packets may have been lost", "text_skipped", "looks like counters")
    screen.press("Down")
    screen.shows("not watched", "No source covers", "firewall")
    screen.quit()


def test_the_screen_exits_with_the_gates_status(launch):
    launch(*dumps(LOSSY), "--fail-on-loss", "0", ready="baseline").quit(status=3)


def test_each_place_that_is_not_watched_is_explained_whole(launch, tmp_path):
    (tmp_path / "eth0.txt").write_text("NIC statistics:\n     rx_packets: 5\n")
    screen = launch("--replay", "eth0.txt", size=(80, 40), interval=None, ready="baseline boot")
    screen.press("5", "End")
    assert "…" not in screen.shows("output_balance  uncounted outgoing", "tcpdump's")
    screen.quit()

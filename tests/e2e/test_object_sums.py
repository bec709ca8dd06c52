"""The tree and the total of a program's objects."""

from pathlib import Path

import pytest

from blocks import Writer
from program import Stream, report, run

BLOCK = Path("block")


@pytest.mark.parametrize("other", ["./block", "link"])
def test_a_block_by_two_paths_is_watched_once(other):
    Path("link").symlink_to(BLOCK)
    with Writer(BLOCK, "register p x"):
        seen = report("--list", "shm:block", f"shm:{other}")
    assert [source["device"] for source in seen["sources"]] == ["p"]


def test_so_is_one_that_a_command_is_yet_to_make():
    orders = "register p x\nadd p rx.packets 5\n"
    command = ["sh", "-c", '"$0" block >/dev/null', Writer.PROGRAM]
    seen = report("--tree", "shm:block", "shm:./block", "--", *command, input=orders)
    assert seen["tree"][-1]["rx_packets"] == 5

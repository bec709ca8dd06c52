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


def watch():
    return Stream("shm:block", "--tree", interval="20ms")


def node(seen, name="total"):
    return next((node for node in seen["tree"] if node["name"] == name), {})


def figure(seen, field, name="total"):
    return node(seen, name)[field], bool(node(seen, name).get("lower_bound"))


def test_a_parents_drops_do_not_hide_its_childs():
    with Writer(BLOCK, "register p x", "register p/c x") as writer, watch() as stream:
        writer.do("add p/c rx.dropped 30", "thread-add p/c rx.dropped 10")
        seen = stream.until(lambda seen: node(seen, "p/c")["rx_drops"] == 40)
        assert figure(seen, "rx_drops", "p/c") == figure(seen, "rx_drops") == (40, False)
        writer.do("shared-add p rx.dropped 3")
        seen = stream.until_delta("rx.dropped", 3, device="p")
        assert figure(seen, "rx_drops", "p") == figure(seen, "rx_drops") == (40, True)


def test_what_unregistered_objects_counted_stays_in_the_sums_once():
    with Writer(BLOCK, "group g", "register g/a x", "register g/a/part x", "register g/b x",
                "register top x") as writer, watch() as stream:
        writer.do("add g/a/part rx.packets 600", "add g/a rx.packets 1000", "add g/b rx.packets 1",
                  "add top rx.packets 20")
        stream.until(lambda seen: node(seen)["rx_packets"] == 1021)
        writer.do("unregister g/a/part", "unregister g/a", "unregister top")
        seen = stream.until(lambda seen: not node(seen, "top"))
        assert figure(seen, "rx_packets", "g") == (1001, True)
        assert figure(seen, "rx_packets") == (1021, True)
        stream.until(lambda seen: node(seen).get("rx_packets_rate") == 0)


def test_a_new_object_that_has_not_counted_has_a_rate_to_add():
    with Writer(BLOCK, "group g") as writer, watch() as stream:
        writer.do("register g/a x", "add g/a rx.packets 0")
        seen = stream.until(lambda seen: node(seen, "g/a").get("rx_packets") == 0)
        assert node(seen, "g")["rx_packets_rate"] == node(seen)["rx_packets_rate"] == 0


def test_a_category_is_not_shown_as_a_driver():
    with Writer(BLOCK, "register p port"):
        text = run("shm:block", "--tree", "--", "true").stdout
    assert ["p", "-"] in [line.split()[:2] for line in text.splitlines()]

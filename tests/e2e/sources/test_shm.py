"""The shm source on plain blocks and trailers from other writers."""

import fcntl
import os
import signal
import struct
from pathlib import Path

import pytest

from blocks import Writer, overwrite, plain_block, replace
from program import Stream, report, run

BLOCK = Path("block")
GOOD = plain_block({"rx_packets": 100, "tx_packets": 200, "resets": 3})
OBJECT, PROPERTY, STAT, SHARED, SHARD, SPAN = range(1, 7)
COUNTER, HIWMARK = 1, 5


def record(kind, *fields):
    body = b"".join(struct.pack("<Q", field) if isinstance(field, int) else field.encode() + b"\0"
                    for field in fields)
    body += bytes(-len(body) % 8)
    numbers = sum(isinstance(field, int) for field in fields)
    return struct.pack("<HHI", kind, numbers, 8 + len(body)) + body


def write_described(*records):
    """Each of its 64 slots holds its own number."""
    body = b"".join(records)
    words = struct.pack("<8Q", 1, 72, 2, len(body), 7, 1, 1, 0)
    BLOCK.write_bytes(plain_block(("", n) for n in range(64)) + b"\x89NICSTAT" + words + body)


def refusal():
    return run("--list", "shm:block", status=1).stderr


def until_state(stream, state):
    return stream.until(lambda seen: seen.source("shm", "shm:block")["state"] == state)


def until_value(stream, name, value):
    return stream.until(lambda seen: seen.find(name, value=value)).stat(name)


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("size", [1, 2, 4, 8])
def test_every_byte_order_and_width_is_read_and_wraps(order, size):
    top = 256**size - 2
    BLOCK.write_bytes(plain_block({"rx_packets": top, "": 9, "b": 1}, order, size))
    with Stream("shm:block") as stream:
        stats = [(s["device"], s["source"], s["name"], s["value"]) for s in stream.next()["stats"]]
        assert stats == [("shm:block", "shm", "rx_packets", top), ("shm:block", "shm", "b", 1)]
        overwrite(BLOCK, plain_block({"rx_packets": 3, "": 9, "b": 1}, order, size))
        assert until_value(stream, "rx_packets", 3)["delta"] == (5 if size < 8 else 0)


def test_names_are_kept_whatever_they_hold():
    names = ["rx_q3_bytes", "twice", "twice", "unterminated", b"\xff\x1b[2J"]
    BLOCK.write_bytes(plain_block(zip(names, range(5)), name_size=12))
    seen = report("--list", "shm:block")
    assert [(stat["name"], stat["value"]) for stat in seen["stats"]][:4] == [
        ("rx_q3_bytes", 0), ("twice", 1), ("twice#2", 2), ("unterminated", 3)]
    assert seen["stats"][4]["value"] == 4
    assert seen.stat("rx_q3_bytes", dir="rx", queue=3, unit="bytes")
    assert "\x1b" not in run("--list", "-o", "text", "shm:block").stdout


@pytest.mark.parametrize("count, name_size, value_size, length", [
    (3, 29, 8, 4096), (2, 24, 8, 96), (63, 56, 8, 4096), (2, 24, 8, 104), (2, 24, 4, 72)])
def test_padding_is_ignored_and_said(count, name_size, value_size, length):
    counters = {f"c{n}": 1000 + n for n in range(count)}
    BLOCK.write_bytes(plain_block(counters, "little", value_size, name_size).ljust(length, b"\0"))
    seen = report("--list", "shm:block")
    assert {stat["name"]: stat["value"] for stat in seen["stats"]} == counters
    assert "ignored" in seen.source("shm", "shm:block")["message"]


@pytest.mark.parametrize("make, message", [
    (lambda: None, "No such file"),
    (BLOCK.touch, "too short"),
    (lambda: BLOCK.write_bytes(GOOD[:-1]), "short or truncated"),
    (lambda: BLOCK.write_bytes(GOOD[:2] + b"\xff" * 4 + GOOD[6:]), "short or truncated"),
    (lambda: BLOCK.write_bytes(GOOD[:4] + b"\2" + GOOD[5:]), "larger block"),
    (lambda: BLOCK.write_bytes(b"\0\4" + GOOD[2:]), "larger block"),
    (lambda: BLOCK.write_bytes(plain_block({"a": 1}, title=b"a title")), "with a title"),
    (lambda: BLOCK.write_bytes(b"\0\3" + GOOD[2:]), "value size is 3"),
    (lambda: BLOCK.write_bytes(GOOD[:2] + b"\0" + GOOD[3:]), "name size is 0"),
    (BLOCK.mkdir, "a directory"),
    (lambda: os.mkfifo(BLOCK), "a pipe"),
    (lambda: BLOCK.symlink_to("/dev/zero"), "a device"),
])
def test_what_is_no_block_is_refused_at_the_start(make, message):
    make()
    assert message in run("--list", "shm:block", status=1).stderr


@pytest.mark.parametrize("damage, message", [
    (lambda: os.truncate(BLOCK, 20), "truncated"),
    (BLOCK.unlink, "No such file"),
    (lambda: (os.mkfifo("pipe"), os.rename("pipe", BLOCK)), "a pipe"),
])
def test_a_damaged_block_fails_and_recovers_without_invented_growth(damage, message):
    BLOCK.write_bytes(GOOD)
    with Stream("shm:block") as stream:
        overwrite(BLOCK, plain_block({"rx_packets": 110, "tx_packets": 200, "resets": 3}))
        stream.until_delta("rx_packets", 10)
        damage()
        failed = until_state(stream, "failed")
        assert message in failed.source("shm", "shm:block")["message"]
        assert failed.stat("rx_packets").get("value") is None
        replace(BLOCK, plain_block({"rx_packets": 5000}))
        assert until_value(stream, "rx_packets", 5000)["delta"] == 10
        overwrite(BLOCK, plain_block({"rx_packets": 5001}))
        assert until_value(stream, "rx_packets", 5001)["delta"] == 11


def test_one_replacement_is_a_new_writer_and_a_run_of_them_is_publishing():
    BLOCK.write_bytes(plain_block({"sent": 1}))
    with Stream("shm:block") as stream:
        for value, delta in [(1000, 0), (1010, 10), (1030, 30)]:
            replace(BLOCK, plain_block({"sent": value}))
            stat = until_value(stream, "sent", value)
            assert (stat["delta"], stat["lower_bound"]) == (delta, True)
        assert stat["peak"] > 0
        [event] = stream.events("reset")
        assert "replaced" in event["message"]


def test_counts_follow_names_as_slots_come_and_go():
    BLOCK.write_bytes(plain_block([("", 0), ("a", 10), ("same", 1), ("same", 900)]))
    with Stream("shm:block") as stream:
        overwrite(BLOCK, plain_block([("new", 500), ("a", 12), ("same", 1), ("same", 900)]))
        assert until_value(stream, "new", 500)["delta"] == 0
        assert stream.next().delta("a") == 2
        overwrite(BLOCK, plain_block([("new", 500), ("a", 12), ("", 1), ("same", 900)]))
        assert until_value(stream, "same", 900)["delta"] == 0


def test_an_object_listed_twice_is_refused():
    write_described(record(OBJECT, 1, 0, "a"), record(STAT, COUNTER, "x"), record(SHARED, 0),
                    record(OBJECT, 2, 0, "b"), record(OBJECT, 3, 0, "a"),
                    *(record(STAT, COUNTER, f"x{n}") for n in range(20)), record(SHARED, 16))
    assert "object a twice" in refusal()


ONE_STAT = [record(OBJECT, 1, 0, "a"), record(STAT, COUNTER, "x")]


def test_what_is_unknown_is_skipped_unless_it_must_be_understood():
    known = [*ONE_STAT, record(STAT, 77, "new"), record(STAT, HIWMARK, 0, 0, 0, 0, 1, 20, "peak"),
             record(STAT, COUNTER, "y"), record(0x8000 | SHARED, 5)]
    write_described(*known, record(99, 1))
    assert [(s["name"], s["value"]) for s in report("--list", "shm:block")["stats"]] == [
        ("x", 5), ("y", 8)]
    write_described(*known, record(0x8000 | 99, 1))
    assert "newer reader, one that knows records of type 99" in refusal()


@pytest.mark.parametrize("records, message", [
    (lambda: [record(STAT, COUNTER, "n" * 256)], "more than 255 bytes"),
    (lambda: [record(SPAN, "n" * 256)], "more than 255 bytes"),
    (lambda: [record(OBJECT, 2, 1, "n" * 254)], "more than 255 bytes"),
    (lambda: [record(SHARD, 0)] * 65, "more values than it has slots"),
    (lambda: [record(SPAN, str(n)) for n in range(44000)], "more than 131072 rows"),
    (lambda: [record(OBJECT, n + 2, 0, str(n)) for n in range(4096)], "more than 4096 objects"),
])
def test_a_trailer_past_a_limit_is_refused(records, message):
    write_described(*ONE_STAT, *records())
    assert message in refusal()


def test_a_property_past_the_limit_costs_no_counters():
    write_described(*ONE_STAT, record(PROPERTY, "key", "v" * 16384), record(SHARED, 5))
    with open(BLOCK, "r+b") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        seen = report("--list", "shm:block")
    assert seen.stat("x")["value"] == 5
    assert "left out" in seen.source("shm", "a")["message"]


@pytest.mark.parametrize("add", ["add", "shared-add"])
def test_a_stat_is_absent_until_it_has_a_slot_and_then_counts_from_zero(add):
    with Writer(BLOCK, "register p x") as writer, Stream("shm:block") as stream:
        stream.signal(signal.SIGUSR1)
        assert not stream.until(lambda seen: seen["baseline"] == "reset")["stats"]
        writer.do(f"{add} p rx.packets 5")
        stat = stream.until_delta("rx.packets", 5, instance=None).stat("rx.packets", instance=None)
        assert not stat.get("lower_bound")


@pytest.mark.parametrize("before", [0, 1, 2])
def test_the_first_record_of_a_hiwmark_counts(before):
    orders = ["register p x", "add p level 1", "spike p level 998"]
    with Writer(BLOCK, *orders[:before]) as writer, Stream("shm:block") as stream:
        stream.freeze()
        writer.do(*orders[before:])
        stream.thaw()
        assert until_value(stream, "peak", 999)["device"] == "p"


def shown_levels(*arguments, **options):
    words = run("-o", "text", "shm:block", *arguments, **options).stdout.split()
    return {"level", "peak", "fastest", "slowest"} & set(words)


def test_levels_born_during_a_command_have_changed_and_older_ones_have_not():
    orders = "register p x\nadd p level 4\nobserve p fastest 3\nobserve p slowest 9\n"
    assert len(shown_levels("--", Writer.PROGRAM, BLOCK, input=orders)) == 4
    with Writer(BLOCK, *orders.splitlines()):
        assert not shown_levels("--", "true")
    BLOCK.rename("older")
    assert not shown_levels("--", "mv", "older", BLOCK)
    BLOCK.unlink()
    assert not shown_levels("--", Writer.PROGRAM, BLOCK, input="register p x\nadd p level 0\n")


def test_a_restart_in_place_is_no_wrap_but_a_falling_level_vetoes_none():
    def block(*values):
        return plain_block(zip(["rx_packets", "tx_packets", "max_latency"], values), value_size=4)

    BLOCK.write_bytes(block(2**32 - 1, 600, 90))
    with Stream("shm:block") as stream:
        for values, delta in [((9, 600, 5), 10), ((3000000100, 600, 5), 3000000101),
                              ((0, 0, 0), 3000000101), ((100, 100, 0), 3000000201)]:
            overwrite(BLOCK, block(*values))
            stat = until_value(stream, "rx_packets", values[0])
            assert stat["delta"] == delta
        assert stat["lower_bound"]


def test_extremes_are_no_counters():
    kinds = {"max_latency": "max", "min_x": "min", "rtt_max": "max", "admin_calls": "counter",
             "max_retries_reached": "counter", "rx_size_1519_max": "counter"}
    BLOCK.write_bytes(plain_block(dict.fromkeys(kinds, 1)))
    assert {s["name"]: s["kind"] for s in report("--list", "shm:block")["stats"]} == kinds


def test_shards_are_listed_from_the_second_on_and_all_stay_exact():
    def rows(seen):
        return [(s.get("instance"), s["value"], s["delta"], bool(s.get("lower_bound")))
                for s in seen.find("rx.packets")]

    with Writer(BLOCK, "register p x", "add p rx.packets 100") as writer, \
            Stream("shm:block") as stream:
        writer.do("add p rx.packets 5")
        assert rows(stream.until_delta("rx.packets", 5)) == [(None, 105, 5, False)]
        stream.freeze()
        writer.do("add p rx.packets 1", "thread-add p rx.packets 20")
        stream.thaw()
        assert rows(stream.until_delta("rx.packets", 26)) == [
            (None, 126, 26, False), ("shard0", 106, 6, False), ("shard1", 20, 20, False)]

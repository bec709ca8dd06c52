"""libnicstat as programs use it, and as the monitor and plain readers then see it."""

import json
import os
import random
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest

import network
from blocks import Talker, Writer, overwrite, read_plain, trailer_offset
from conftest import give_up
from program import CHECKED, PATIENCE, ROOT, Stream, report, run, wait_for

BLOCK = Path("block")
TOTAL = {"instance": None}


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_the_monitor_sees_kinds_labels_shards_and_spans():
    with Writer(BLOCK, "register app group", "register app/port0 port",
                "add app/port0 rx.packets 5", "thread-add app/port0 rx.packets 2",
                "add app/port0 level 4", "thread-add app/port0 level -7",
                "observe app/port0 slowest -9", "observe app/port0 rx.size 65",
                "add app/port0 queue[1].tx.packets 3", "shared-add app rx.bytes 11",
                "span app/port0 poll rx", "span app/port0 idle nap", "span app/port0 poll tx"):
        seen = report("--list", "shm:block")

    def port(name, **fields):
        return seen.stat(name, device="app/port0", source="shm", **{**TOTAL, **fields})

    assert [(s.get("instance"), s["value"]) for s in seen.find("rx.packets", device="app/port0")] \
        == [(None, 7), ("shard0", 5), ("shard1", 2)]
    assert seen.stat("rx.bytes", device="app")["value"] == 11
    assert port("rx.dropped", dir="rx", unit="packets", trouble="drop")
    assert port("pending", kind="counter", dir="tx", unit="bytes", trouble="error")
    assert port("level", kind="gauge")["value"] == -3
    assert not [stat for stat in seen.find("fastest") if stat.get("value") is not None]
    assert port("slowest", kind="max")["value"] == -9
    assert port("rx.size", bucket=[65, 127], unit="packets")["value"] == 1
    assert port("rx.packets.per_poll", bucket=[65, None])["unit"] != "packets"
    assert port("queue[1].tx.packets", queue=1, dir="tx")["value"] == 3
    assert [(s["instance"], s["value"]) for s in seen.find("span.count")] == [
        ("poll", 2), ("poll/rx", 1), ("poll/tx", 1), ("idle", 1), ("idle/nap", 1)]
    assert port("span.max_ns", instance="idle", kind="max")["value"] == \
        port("span.ns", instance="idle", kind="counter")["value"] > 0


def test_a_plain_reader_sees_live_values_and_nothing_that_has_none():
    with Writer(BLOCK, "register a x", "register a/b x", "shared-add a rx.packets 3",
                "add a/b rx.packets 5", "observe a/b slowest -2", "span a/b poll rx") as writer:
        for _ in range(20):
            writer.do("thread-add a/b rx.packets 1")
        size = BLOCK.stat().st_size
        writer.do("thread-add a/b rx.packets 1")
        assert BLOCK.stat().st_size == size
        values = read_plain(BLOCK)
        assert {name: value for name, value in values.items() if value and ".ns" not in name
                and "_ns" not in name} == {
            "a/rx.packets": 3, "a/b/rx.packets@0": 5, "a/b/rx.packets@1": 21, "a/b/slowest@0": -2,
            "a/b/span.count[poll]@0": 1, "a/b/span.count[poll/rx]@0": 1}
        assert values["a/rx.size[65-127]"] == 0
        writer.do("unregister a/b")
        assert not [name for name in read_plain(BLOCK) if name.startswith("a/b/")]


def test_a_reset_leaves_a_plain_reader_the_name_of_a_min_or_max():
    with Writer(BLOCK, "register p x", "observe p fastest 1", "observe p slowest 9",
                "span p poll rx", "reset p"):
        values = read_plain(BLOCK)
    assert values["p/fastest@0"] == 2**63 - 1
    assert values["p/slowest@0"] == values["p/span.max_ns[poll]@0"] == -2**63


def test_new_shards_count_from_zero_and_a_reset_takes_nothing_from_a_viewer():
    with Writer(BLOCK, "register p x") as writer, Stream("shm:block") as stream:
        writer.do("add p rx.packets 5", "thread-add p rx.packets 2", "observe p slowest 9")
        stream.until(lambda seen: seen.find("slowest", value=9))
        writer.do("reset p", "add p rx.packets 1")
        seen = stream.until_delta("rx.packets", 8, **TOTAL)
        assert not seen.stat("rx.packets", **TOTAL).get("lower_bound")
        assert not [stat for stat in seen.find("slowest") if stat.get("value") is not None]
        assert not stream.events("reset")


def test_a_hiwmark_takes_the_writers_samples_since_the_viewers_mark():
    with Writer(BLOCK, "register p x", "add p level 2", "spike p level 50") as writer, \
            Stream("shm:block") as stream:
        assert stream.next().stat("peak")["value"] == 2
        writer.do("spike p level 70")
        stream.until(lambda seen: seen.stat("peak")["value"] == 72)
        stream.signal(signal.SIGUSR1)
        assert stream.until(lambda seen: seen["baseline"] == "reset").stat("peak")["value"] == 2


def test_an_object_that_takes_anothers_slots_or_name_does_not_take_its_counts():
    with Writer(BLOCK, "register a x", "add a rx.packets 100") as writer, \
            Stream("shm:block") as stream:
        stream.freeze()
        writer.do("unregister a", "register b x", "add b rx.packets 500", "register a x",
                  "add a rx.packets 130")
        stream.thaw()
        seen = stream.until_delta("rx.packets", 500, device="b", **TOTAL)
        assert seen.delta("rx.packets", device="a", **TOTAL) == 130


def test_objects_stay_whole_when_those_before_them_grow_shrink_or_go():
    with Writer(BLOCK, "register a x", "register b x", "register c x", "add c rx.packets 3",
                "add b rx.packets 2") as writer:
        for order in ["property a key a-rather-long-value", "property a key short",
                      "property a key other", "register a/d x", "span a/d poll rx",
                      "unregister a/d", "register e x", "unregister e", "unregister a"]:
            writer.do(order)
            seen = report("--list", "shm:block")
            assert [seen.stat("rx.packets", device=name, **TOTAL)["value"] for name in "bc"] \
                == [2, 3], order
        assert {stat["device"] for stat in seen.find("rx.packets")} == {"b", "c"}


def test_a_change_that_cannot_be_written_is_undone():
    with Writer(BLOCK, "register a x", "register b x", "add b rx.packets 2") as writer:
        limit = BLOCK.stat().st_size
        resource.prlimit(writer.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
        for order in ["register a/c x", "property a key value"]:
            writer.tell(order)
            assert "too large" in writer.listen()
            seen = report("--list", "shm:block")
            assert seen.stat("rx.packets", device="b", **TOTAL)["value"] == 2
            assert not seen.find("rx.packets", device="a/c")


def test_a_layout_is_never_seen_half_changed():
    with Writer(BLOCK, "register p x") as writer, Stream("shm:block", interval="2ms") as stream:
        writer.tell("churn p - 2000000000")
        for _ in range(50):
            stream.until(lambda seen: seen.find("rx.packets", value=7))
        writer.kill()
    for seen in stream.seen:
        assert not seen.find("rx.bytes", device="packets", value=7)
        assert not seen.find("rx.packets", device="bytes", value=7)
        assert not any("damaged" in (source.get("message") or "") for source in seen["sources"])


def test_nothing_is_read_while_the_generation_is_odd():
    with Writer(BLOCK, "register p x"):
        overwrite(BLOCK, struct.pack("=Q", 3), trailer_offset(BLOCK.read_bytes()) + 24)
        assert "not finished changing" in run("--list", "shm:block", status=1).stderr


def test_a_dead_writer_is_said_and_its_successor_counts_from_zero():
    with Writer(BLOCK, "register p x", "add p rx.packets 100", "thread-add p rx.packets 100") \
            as first, Stream("shm:block") as stream:
        stream.freeze()
        first.do("add p rx.packets 1")
        first.kill()
        stream.thaw()
        seen = stream.until(lambda seen: seen.source("shm", "p")["state"] == "failed")
        assert f"PID {first.process.pid}) has died" in seen.source("shm", "p")["message"]
        assert seen.delta("rx.packets", **TOTAL) == 1
        # A block that is read before it has registered p says that p was removed.
        stream.freeze()
        with Writer(BLOCK, "register p x", "add p rx.packets 150") as second:
            stream.thaw()
            stream.until_delta("rx.packets", 151, **TOTAL)
            second.do("thread-add p rx.packets 120")
            stream.until_delta("rx.packets", 271, **TOTAL)
        stream.until(lambda seen: "closed" in (seen.source("shm", "p").get("message") or ""))


def test_an_older_file_moved_into_place_is_not_growth():
    with Writer("other", "register p x", "add p rx.packets 9000"), \
            Writer(BLOCK, "register p x", "add p rx.packets 1"), Stream("shm:block") as stream:
        os.rename("other", BLOCK)
        seen = stream.until(lambda seen: seen.find("rx.packets", value=9000))
        assert seen.delta("rx.packets", **TOTAL) == 0


def test_a_command_may_be_the_writer():
    orders = "register p x\nadd p rx.packets 42\n"
    for _ in ("no file yet", "the last run's file"):
        seen = report("shm:block", "--", Writer.PROGRAM, BLOCK, input=orders)
        assert seen.delta("rx.packets", **TOTAL) == 42


def test_a_writer_replaces_only_a_dead_writers_file():
    Path("precious").write_text("keep me")
    Path("link").symlink_to("absent")
    os.mkfifo("pipe")
    with Writer(BLOCK, "register p x"):
        for path, error in [(BLOCK, "busy"), ("precious", "exists"), ("pipe", "exists"),
                            ("link", "ymbolic link")]:
            with Writer(path) as refused:
                assert error in refused.greeting
    assert Path("precious").read_text() == "keep me"
    assert sorted(os.listdir()) == ["block", "link", "pipe", "precious"]


def test_a_writer_replaces_an_empty_file():
    BLOCK.touch()
    with Writer(BLOCK, "register p x", "add p rx.packets 5"):
        assert read_plain(BLOCK)["p/rx.packets@0"] == 5


def test_later_additions_are_skipped_and_damage_is_refused():
    with Writer(BLOCK, "register a x", "register a/b x", "property a key value",
                "add a/b rx.packets 5", "span a/b poll rx"):
        pass
    good = BLOCK.read_bytes()
    trailer = trailer_offset(good)
    header_size, _, records_size = struct.unpack_from("=3Q", good, trailer + 16)

    BLOCK.write_bytes(good + struct.pack("=HHIQ", 999, 1, 16, 0))
    overwrite(BLOCK, struct.pack("=Q", records_size + 16), trailer + 32)
    assert report("--list", "shm:block").stat("rx.packets", device="a/b", **TOTAL)["value"] == 5
    for offset, word, message in [(8, 2, "version 2"), (24, 1, "died while changing"),
                                  (32, 1 << 40, "truncated"), (header_size, 0, "damaged")]:
        BLOCK.write_bytes(good)
        overwrite(BLOCK, struct.pack("=Q", word), trailer + offset)
        assert message in run("--list", "shm:block", status=1).stderr

    dice = random.Random(1)
    for _ in range(30):
        BLOCK.write_bytes(good)
        for _ in range(4):
            byte = bytes([dice.choice([0, 1, 2, 5, 7, 255])])
            overwrite(BLOCK, byte, trailer + header_size + dice.randrange(0, records_size, 8))
        result = subprocess.run([CHECKED, "--list", "shm:block"], capture_output=True)
        assert result.returncode in (0, 1), result.stderr


def test_two_viewers_of_a_clear_on_read_device_both_see_everything():
    with Talker(ROOT / "build/examples/ixy_mock", BLOCK) as owner, \
            Stream("shm:block") as first, Stream("shm:block") as second:
        for packets in (60, 40):
            owner.tell(packets)
            assert owner.listen() == "0 in the register"
        for viewer in (first, second):
            seen = viewer.until_delta("rx.bytes", 6000, device="ixy0")
            assert seen.stat("rx.packets", value=100, delta=100)


def test_the_monitors_counts_equal_the_frames_forwarded(namespace):
    network.add_veth("left", "in0")
    network.add_veth("right", "in1")
    command = [ROOT / "build/examples/forwarder", "in0", "in1", BLOCK, "--spans"]
    with Talker(*command) as forwarder, Stream("shm:block", "left", "right", "--sources",
                                               "shm,link") as stream:
        # Less than a ring at a time, so that none is lost however the forwarder is scheduled.
        for sent in range(900, 3000, 900):
            network.send("left", 900, size=100)
            wait_for(lambda: sum(v for k, v in read_plain(BLOCK).items()
                                 if k.startswith("fwd/port1/tx.packets")) == sent)
        network.send("right", 123)
        stream.until_delta("tx.packets", 123, device="fwd/port0", **TOTAL)
        stream.until_delta("rx_packets", 123, device="left")
        stream.next()
        seen = stream.next()
        ways = [(0, 1, "right", 2700, 100), (1, 0, "left", 123, 60)]
        for source, sink, end, packets, size in ways:
            for port, way in [(source, "rx"), (sink, "tx")]:
                fields = {"device": f"fwd/port{port}", **TOTAL}
                assert seen.delta(f"{way}.packets", **fields) == packets
                assert seen.delta(f"{way}.bytes", **fields) == packets * size
            assert seen.delta("rx_packets", device=end) == packets
        batches = sum(stat["delta"] for stat in seen.find("rx.batch", **TOTAL))
        assert seen.delta("span.count", instance="poll/rx") == batches

        forwarder.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, forwarder.process.pid, os.WSTOPPED)
        network.send("left", 1500)
        forwarder.process.send_signal(signal.SIGCONT)
        port0 = {"device": "fwd/port0", **TOTAL}
        seen = stream.until_delta("rx.packets", 2700 + 1024, **port0)
        assert seen.stat("rx.ring.peak", **port0)["value"] == 1024
        assert seen.stat("rx.ring.full", trouble="drop", **port0)["delta"] == 1500 - 1024
        forwarder.process.terminate()
        lines = [json.loads(forwarder.listen()) for _ in range(2)]
        assert {line["port"]: line["stats"]["rx.packets"] for line in lines} == {
            "port0": 2700 + 1024, "port1": 123}


def test_threads_do_not_race():
    program = ROOT / "build/tsan/library_threads"
    if not program.exists():
        give_up("the compiler has no ThreadSanitizer")
    # Older runtimes cannot cope with the address randomization of newer kernels.
    for wrapper in ([], ["setarch", os.uname().machine, "-R"]):
        results = [subprocess.run([*wrapper, program, argument], capture_output=True, text=True,
                                  timeout=3 * PATIENCE) for argument in ("race", BLOCK)]
        if all(r.returncode >= 0 and "FATAL" not in r.stderr for r in results) and \
                "data race" in results[0].stderr:
            break
    if "data race" not in results[0].stderr:
        give_up(f"ThreadSanitizer does not run here: {results[0].stderr}")
    assert (results[1].returncode, results[1].stderr) == (0, "")


PLUGIN = """
#include <nicstat.h>
int use(void)
{
    struct nicstat_object *root = nicstat_open(NULL, 0);
    int worked = nicstat_thread_shard(nicstat_register(root, "p", NULL, NULL)) != NULL;
    nicstat_close(root);
    return worked;
}
"""
HOST = """
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
static void *visit(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    printf("%d", ((int (*)(void))dlsym(plugin, "use"))());
    dlclose(plugin);
    return NULL;
}
int main(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, visit, "./plugin.so") || pthread_join(thread, NULL);
}
"""


def test_a_thread_outlives_a_plugin_that_holds_the_library():
    Path("plugin.c").write_text(PLUGIN)
    Path("host.c").write_text(HOST)
    output_of("cc", "-shared", "-fPIC", f"-I{ROOT}/src/lib", "-o", "plugin.so", "plugin.c",
              ROOT / "build/libnicstat.a", "-pthread")
    output_of("cc", "-o", "host", "host.c", "-pthread", "-ldl")
    assert output_of("./host") == "1"


CLIENT = """
#include <nicstat.h>
int main(void)
{
    struct nicstat_schema *schema = nicstat_schema_new();
    int id = nicstat_declare(schema, "sent", NICSTAT_COUNTER, NICSTAT_TX | NICSTAT_PACKETS);
    struct nicstat_object *port = nicstat_register(nicstat_open(NULL, 0), "p", NULL, schema);
    nicstat_add(nicstat_thread_shard(port), id, 3);
    return nicstat_print(nicstat_read(port, NICSTAT_TOTAL), NICSTAT_TEXT, stdout);
}
"""


@pytest.fixture
def make(tmp_path):
    env = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    variables = [f"DESTDIR={tmp_path}/stage", "PREFIX=/opt/n"]
    # What is built already is what is tested.
    return lambda goal: output_of("make", "-C", ROOT, "-o", "all", goal, *variables, env=env)


def test_the_installed_library_serves_c_and_cxx_and_uninstalls(make, tmp_path):
    make("install")
    prefix = tmp_path / "stage/opt/n"
    env = {**os.environ, "PKG_CONFIG_LIBDIR": f"{prefix}/lib/pkgconfig",
           "PKG_CONFIG_SYSROOT_DIR": f"{tmp_path}/stage", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    flags = output_of("pkg-config", "--cflags", "--libs", "nicstat", env=env).split()
    strict = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror", "-o", "client"]
    for compiler, source, libraries in [
        (["c++", "-std=c++11", "-Wold-style-cast"], "client.cc", flags),
        (["cc", "-std=c99"], "client.c", [flags[0], prefix / "lib/libnicstat.a", "-pthread"]),
    ]:
        Path(source).write_text(CLIENT)
        output_of(*compiler, *strict, source, *libraries)
        assert output_of("./client", env=env) == "sent 3\n"

    manual = (prefix / "share/man/man3/nicstat.3").read_text()
    for which, library in [("-g", "libnicstat.a"), ("-D", "libnicstat.so.1")]:
        lines = output_of("nm", which, "--defined-only", prefix / "lib" / library).splitlines()
        names = {line.split()[2].split("@")[0] for line in lines if len(line.split()) == 3}
        assert "nicstat_open" in names
        for name in names - {"NICSTAT_1"}:
            assert name.startswith(("nicstat_", "__x86.")) and name.rstrip("_") in manual
    assert output_of(prefix / "bin/nicstat-tui", "--version").startswith("nicstat-tui")
    make("uninstall")
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == []

"""Past each limit in docs/reference/limits.md, the program refuses within memory and CPU caps."""

import os
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from blocks import plain_block
from program import RELEASE, ROOT, report, run
from telemetry import Application, Port, encode

MIB = 1 << 20
RECORDING = (ROOT / "tests/fixtures/recording-v1.nicstat").read_bytes()
SIGNATURE = RECORDING[:12]
SEGMENT, FRAME = 1, 2


def capped(mib=256):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (mib * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    return {"binary": RELEASE, "preexec_fn": cap}


def refusal(*arguments, status=1, **options):
    return run("-o", "text", *arguments, status=status, **capped(), **options).stderr


def refusal_of_endless(line, *arguments, **options):
    with subprocess.Popen(["yes", line], stdout=subprocess.PIPE) as writer:
        try:
            return refusal(*arguments, stdin=writer.stdout, **options)
        finally:
            writer.kill()


def sparse(name, start=b""):
    Path(name).write_bytes(start)
    os.truncate(name, 1 << 40)
    return name


@pytest.fixture
def mark(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path.cwd()))
    Path("nicstat-tui/marks").mkdir(parents=True)
    return Path("nicstat-tui/marks/big.json")


def test_dumps():
    assert "over 4096 bytes long" in refusal("--replay", "-", input="a" * 4097)
    assert "over 1048576 counters" in refusal_of_endless("a: 1", "--replay", "-")
    assert "over 64 MiB of names" in refusal_of_endless("a" * 4000 + ": 1", "--replay", "-")
    many = "".join(f"$ ethtool -S eth{i}\nrx_packets: 1\n" for i in range(4097))
    assert "over 4096 interfaces" in refusal("--replay", "-", input=many)


def test_settings():
    assert "2000 lines at most" in refusal_of_endless("", "--config", "/dev/stdin", status=2)
    long = "filter = " + "a" * 4000
    assert "bytes long at most" in refusal("--config", "/dev/stdin", input=long, status=2)


@pytest.mark.parametrize("flag, status", [("--replay", 1), ("--config", 2)])
def test_what_is_no_text_file(flag, status):
    assert "binary data" in refusal(flag, "/dev/zero", status=status)
    assert "binary data" in refusal(flag, sparse("hole", b"# text\n"), status=status)
    cause = "hole is too long" if flag == "--replay" else "Is a directory"
    assert cause in refusal(flag, ".", status=status)


def test_counter_blocks():
    os.mkfifo("pipe")
    for path, what in (("pipe", "a pipe"), (".", "a directory"), ("/dev/zero", "a device")):
        assert f"it is {what}" in refusal(f"shm:{path}")
    assert "no counter block" in refusal("shm:" + sparse("hole"))
    largest = struct.pack("<BBHHH", 0, 8, 65535, 65535, 0)
    assert "more than 64 MiB" in refusal("shm:" + sparse("names", largest))

    def described(records, size=None):
        words = struct.pack("<8Q", 1, 72, 0, size or len(records), 1, 1, 0, 0)
        return "shm:" + sparse("block", plain_block({"a": 0}) + b"\x89NICSTAT" + words + records)

    assert "trailer is truncated or damaged" in refusal(described(b"", 64 * MIB + 1))
    objects = (struct.pack("<HHIQQ8s", 1, 2, 32, i + 1, 0, b"o%d" % i) for i in range(4097))
    assert "more than 4096 objects" in refusal(described(b"".join(objects)))


def test_saved_baselines(mark):
    os.mkfifo(mark)
    assert "no regular file" in refusal("--since", "big")
    mark.unlink()
    sparse(mark)
    assert "over 128 MiB" in refusal("--since", "big")
    for text in ("{}," * (MIB + 1), "1," * (8 * MIB + 1)):
        mark.write_text(f"[{text}1]")
        assert "over 1048576 objects or 8388608 members" in refusal("--since", "big")


@pytest.mark.parametrize(
    "ports, reason",
    [([0] * 70000, "131072 is the most"), ([1024], "below 1024")],
    ids=["size", "port"],
)
def test_dpdk_replies(ports, reason, monkeypatch):
    monkeypatch.setenv("RUNTIME_DIRECTORY", ".")
    application = Application(Path("dpdk/rte"), {0: Port()})
    application.replies["/ethdev/list"] = encode({"/ethdev/list": ports})
    try:
        result = run("-o", "text", "--list", "dpdk:rte", **capped())
    finally:
        application.kill()
    assert reason in result.stdout + result.stderr


def record(kind, payload):
    header = struct.pack("<2sBI", b"\xf5\x9e", kind, len(payload))
    body = header + struct.pack("<H", zlib.crc32(header) & 0xFFFF) + payload
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize("window_bits, blocks", [(17, 80000), (30, 1)], ids=["10 GB", "window"])
def test_a_recording_that_unpacks_to_too_much(window_bits, blocks):
    zeros = ((128 << 10) << 3 | 2).to_bytes(3, "little") + b"\0"
    packed = b"\x28\xb5\x2f\xfd\0" + bytes([(window_bits - 10) << 3]) + zeros * blocks
    no_fields = b"\0"
    records = record(SEGMENT, no_fields) + record(FRAME, no_fields + packed)
    Path("r.nicstat").write_bytes(SIGNATURE + records)
    assert "past the limits of the format" in refusal("--replay", "r.nicstat")


def test_a_recording_is_not_searched_for_ever():
    os.symlink("/dev/zero", "endless.nicstat")
    assert "holds no whole frame" in refusal("--replay", "endless.nicstat")
    os.mkdir("directory.nicstat")
    assert "Is a directory" in refusal("--replay", "directory.nicstat")
    played = run("-o", "text", "--summary", "--replay", sparse("r.nicstat", RECORDING), **capped())
    assert f"cut short or damaged at byte {len(RECORDING)}" in played.stderr
    assert "rx_packets" in played.stdout


def test_an_endless_file_in_proc_fails_only_its_source(namespace):
    cover = 'mount --bind /dev/zero /proc/interrupts && exec "$@"'
    wrapper = ("unshare", "--mount", "sh", "-c", cover, "sh")
    seen = report("--list", "--sources", "link,irq", "lo", wrapper=wrapper, **capped(2048))
    assert "File too large" in seen.source("irq")["message"]
    assert seen.source("link", "lo")["state"] == "ok"


@pytest.mark.parametrize(
    "text, reason",
    [
        ("/((a{99}){99}){99}/", "more than 500 steps"),
        (r"/(.*)(.*)\1\2z/", "back-reference"),
        ("/" + "(" * 5000 + "/", "more than 32 deep"),
        ("/a/ " * 17, "16 regular expressions at most"),
        ("a " * 8193, "16384 bytes at most"),
    ],
    ids=lambda value: value[:12],
)
def test_filters(text, reason):
    assert reason in refusal("-f", text, status=2)


def test_the_costliest_regular_expressions_need_little():
    """regexec() would not finish within the cap."""
    dump = "".join(f"rx{i}_csum_unnecessary_inner: 1\n" for i in range(2000)) + "lazy: 1\n"
    seen = report("--replay", "-", "-f", "/(.?){240}z/", input=dump, **capped())
    assert [stat["name"] for stat in seen["stats"]] == ["lazy"]

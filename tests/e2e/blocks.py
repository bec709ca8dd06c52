"""Writing and reading counter blocks, and driving programs that use libnicstat."""

import select
import struct
import subprocess
from pathlib import Path

from program import PATIENCE, ROOT


def plain_block(counters, order="little", value_size=8, name_size=29, title=b""):
    """Takes a dictionary, or pairs where names repeat."""
    pairs = list(counters.items() if isinstance(counters, dict) else counters)
    sizes = b"".join(size.to_bytes(2, order) for size in (name_size, len(pairs), 0))
    names = [name if isinstance(name, bytes) else name.encode() for name, _ in pairs]
    slots = b"".join(name.ljust(name_size, b"\0") for name in ([title] if title else []) + names)
    values = b"".join(value.to_bytes(value_size, order) for _, value in pairs)
    return bytes([7 * (order == "big"), value_size]) + sizes + slots + values


def overwrite(path, data, offset=0):
    with open(path, "r+b", buffering=0) as file:
        file.seek(offset)
        file.write(data)


def replace(path, data):
    Path("draft").write_bytes(data)
    Path("draft").rename(path)


def read_plain(path):
    """What a reader sees that knows nothing of the trailer."""
    data = Path(path).read_bytes()
    order = ">" if data[0] else "<"
    name_size, count = struct.unpack_from(order + "HH", data, 2)
    values = struct.unpack_from(f"{order}{count}q", data, 8 + count * name_size)
    names = (data[8 + i * name_size:][:name_size].split(b"\0")[0].decode() for i in range(count))
    return {name: value for name, value in zip(names, values) if name}


def trailer_offset(data):
    name_size, count = struct.unpack_from("=HH", data, 2)
    return 8 + count * (name_size + 8)


class Talker:
    """A program that prints a line when it is ready, and one for each that it is given."""

    def __init__(self, *command):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0)
        self.greeting = self.listen()

    def tell(self, line):
        self.process.stdin.write(f"{line}\n".encode())

    def listen(self):
        assert select.select([self.process.stdout], [], [], PATIENCE)[0]
        return self.process.stdout.readline().decode().strip()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.kill()
        try:
            self.process.communicate(timeout=PATIENCE)
        finally:
            self.kill()
        assert self.process.returncode in (0, -9)


class Writer(Talker):
    """library_writer.c, which explains the orders."""

    PROGRAM = ROOT / "build/checked/library_writer"

    def __init__(self, path, *orders):
        super().__init__(self.PROGRAM, path)
        self.do(*orders)

    def do(self, *orders):
        for order in orders:
            self.tell(order)
            assert self.listen() == "ok", order

"""The program on a bare pseudo-terminal, which can be flooded, stalled or taken away."""

import contextlib
import ctypes
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import threading
from pathlib import Path

from program import CHECKED, PATIENCE, wait_for

# What switches each mode on, and off.
MODES = {
    b"\x1b[?1049h": b"\x1b[?1049l",
    b"\x1b[?25l": b"\x1b[?25h",
    b"1000h": b"1000l",
    b"\x1b[?1h": b"\x1b[?1l",
}


class BareTerminal:
    def __init__(self, *arguments, binary=CHECKED, wrapper=(), env=None):
        self.ours, self.theirs = pty.openpty()
        self.modes = termios.tcgetattr(self.theirs)
        self.resize(80, 24)
        self.output = bytearray()
        self.is_reading = self.is_open = True
        self.errors = Path("errors")
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                ["setsid", "--ctty", *wrapper, binary, *arguments],
                stdin=self.theirs,
                stdout=self.theirs,
                stderr=errors,
                env={**(env or os.environ), "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"},
            )
        self.reader = threading.Thread(target=self.keep_reading, daemon=True)
        self.reader.start()

    def read(self, timeout):
        with contextlib.suppress(OSError):
            if select.select([self.ours] if self.is_reading else [], [], [], timeout)[0]:
                self.output += os.read(self.ours, 65536)

    def keep_reading(self):
        while self.is_open:
            self.read(0.01)

    def describe(self):
        return f"status {self.process.poll()}\n{self.errors.read_text()}{self.output[-2000:]}"

    def wait_for(self, condition):
        def holds():
            assert self.process.poll() is None, self.describe()
            return condition()

        return wait_for(holds, self.describe)

    def paints(self, text):
        """Has all of the screen repainted until the text is on it."""
        start = len(self.output)

        def is_there():
            self.process.send_signal(signal.SIGWINCH)
            return text.encode() in self.output[start:]

        self.wait_for(is_there)

    def type(self, keys):
        os.write(self.ours, keys if isinstance(keys, bytes) else keys.encode())

    def keys_waiting(self):
        select.select([self.theirs], [], [], 0)  # The kernel then passes on those that it holds.
        return struct.unpack("i", fcntl.ioctl(self.theirs, termios.FIONREAD, bytes(4)))[0]

    def stop_output(self):
        """Ctrl-S, and then a reason to paint."""
        self.type("\x13")
        self.wait_for(lambda: not select.select([], [self.theirs], [], 0)[1])
        self.process.send_signal(signal.SIGWINCH)

    def resize(self, width, height):
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))

    def vanish(self):
        if self.is_open:
            self.is_open = False
            self.reader.join()
            os.close(self.ours)
            os.close(self.theirs)

    def threads(self):
        return sorted(map(int, os.listdir(f"/proc/{self.process.pid}/task")))

    def signal_thread(self, thread, number):
        assert ctypes.CDLL(None).tgkill(self.process.pid, thread, number) == 0

    def holdings(self):
        return len(self.threads()), len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def rests(self):
        """A thread that spins is never seen asleep, however busy the machine is."""
        for thread in self.threads():
            status = Path(f"/proc/{thread}/status")
            self.wait_for(lambda: "S (sleeping)" in status.read_text())

    def ends(self, status=0):
        assert self.process.wait(PATIENCE) == status, self.describe()
        if self.is_open:
            assert termios.tcgetattr(self.theirs) == self.modes, "its modes were not restored"
        if self.is_open and self.is_reading:
            wait_for(self.is_restored, self.describe)
        return self.errors.read_text()

    def is_restored(self):
        return all(0 <= self.output.rfind(on) < self.output.rfind(off) for on, off in MODES.items())

    def __enter__(self):
        try:
            self.wait_for(lambda: b"baseline" in self.output)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.vanish()

"""Runs programs in pseudo-terminals, under a load, and reads what they cost."""

import ctypes
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path
from typing import Callable, Dict, List, Optional, Sequence

from loads import LIBC, Load

COLUMNS, LINES = 120, 40
PATIENCE = 20.0
# A repaint has ended when nothing more comes for this long.
QUIET = 0.008


def peak_mebibytes(command: Sequence[str]) -> float:
    """Of a program that ends by itself. A child of this large process would inherit its peak."""
    subprocess.run(["time", "--format=%M", "--output=peak", *command], check=True,
                   stdout=subprocess.DEVNULL, env={"PATH": os.environ["PATH"], "HOME": os.getcwd()})
    return int(Path("peak").read_text()) / 1024


class Screen:
    """One program in a terminal of its own."""

    def __init__(self, command: Sequence[str], variables: Dict[str, str]) -> None:
        self.name = Path(command[0]).name
        self.terminal, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        settings = {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "HOME": os.getcwd()}
        self.output = b""
        self.started_at = self.heard_at = time.monotonic()
        self.process = subprocess.Popen(
            command, stdin=inner, stdout=inner, stderr=inner, start_new_session=True,
            env={"PATH": os.environ["PATH"], **settings, **variables},
        )
        os.close(inner)

    def fileno(self) -> int:
        return self.terminal

    def listen(self) -> None:
        try:
            self.output = self.output[-(1 << 16):] + os.read(self.terminal, 1 << 16)
        except OSError:
            last_words = self.output[-500:].decode(errors="replace")
            raise SystemExit(f"{self.name} ended early: {last_words}") from None
        self.heard_at = time.monotonic()

    def cpu_seconds(self) -> float:
        """Of all its threads, from the scheduler's own nanosecond count."""
        clock = ctypes.c_int()
        if LIBC.clock_getcpuclockid(self.process.pid, ctypes.byref(clock)):
            raise SystemExit(f"{self.name} has no CPU clock")
        return time.clock_gettime(clock.value)

    def mebibytes(self, field: str = "VmHWM") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"^{field}:\s*(\d+)", status, re.MULTILINE)[0]) / 1024

    def type(self, keys: str) -> None:
        os.write(self.terminal, keys.encode())

    def close(self) -> None:
        """Leaves all that it said in `output`."""
        self.process.terminate()
        try:
            while select.select([self], [], [], PATIENCE)[0]:
                self.output += os.read(self.terminal, 1 << 16)
        except OSError:
            pass
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


class Rig:
    """Keeps the loads going and the terminals drained for as long as it is asked to wait."""

    def __init__(self, *loads: Load) -> None:
        self.loads = loads
        self.screens: List[Screen] = []

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *_: object) -> None:
        while self.screens:
            self.stop(self.screens[-1])
        for load in self.loads:
            load.close()

    def start(self, command: Sequence[str], variables: Optional[Dict[str, str]] = None) -> Screen:
        self.screens.append(Screen(command, variables or {}))
        return self.screens[-1]

    def stop(self, screen: Screen) -> None:
        self.screens.remove(screen)
        screen.close()

    def wait(self, seconds: float, done: Callable[[], bool] = lambda: False) -> bool:
        deadline = time.monotonic() + seconds
        while not done():
            now = time.monotonic()
            if now >= deadline:
                return False
            until = min([deadline, *(load.keep_up(now) for load in self.loads)])
            for screen in select.select(self.screens, [], [], max(until - time.monotonic(), 0))[0]:
                screen.listen()
        return True

    def until(self, done: Callable[[], bool], what: str) -> None:
        if not self.wait(PATIENCE, done):
            raise SystemExit(f"gave up waiting for {what}")

    def first_frame(self, screen: Screen) -> float:
        """Seconds from its start."""
        self.until(lambda: b"quit" in screen.output, "the first frame")
        return screen.heard_at - screen.started_at

    def repaint(self, screen: Screen, key: str) -> Optional[float]:
        """Seconds from the key to the last byte of its repaint; None if it changed nothing."""
        pressed_at = time.monotonic()
        spent = screen.cpu_seconds()
        screen.type(key)
        while not self.wait(2 * QUIET, lambda: screen.heard_at > pressed_at):
            before, spent = spent, screen.cpu_seconds()
            if spent == before:
                return None
        heard_at = pressed_at
        while screen.heard_at > heard_at:
            heard_at = screen.heard_at
            self.wait(QUIET)
        return heard_at - pressed_at

    def shares(self, screens: Sequence[Screen], seconds: float) -> List[float]:
        """The percentage of a core that each uses."""
        began = time.monotonic()
        before = [screen.cpu_seconds() for screen in screens]
        self.wait(seconds)
        spent = [screen.cpu_seconds() - earlier for screen, earlier in zip(screens, before)]
        return [100 * cpu / (time.monotonic() - began) for cpu in spent]

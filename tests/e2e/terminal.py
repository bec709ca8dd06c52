"""The program's screen in a real terminal, which tmux provides."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from program import CHECKED, wait_for

# Whatever the colours, the cursor row has a background or is in reverse video.
HIGHLIGHT = re.compile(r"\x1b\[(?:[0-9]+;)*(?:7|46|48;5;24)m")
ESCAPE = re.compile(r"\x1b\[[0-9;]*m")
TOP_OF_PANE = 3


class Terminal:
    """An interactive shell that runs the program and then prints its exit status."""

    def __init__(self, *arguments, size=(80, 24), binary=CHECKED, variables=None, interval="100ms"):
        self.home = tempfile.TemporaryDirectory(prefix="tmux")
        self.errors = Path(self.home.name) / "errors"
        settings = {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", **(variables or {})}
        command = ["env", *(f"{name}={value}" for name, value in settings.items())]
        command += [str(binary), *(["-i", interval] if interval else []), *arguments]
        script = Path(self.home.name) / "run"
        script.write_text(f"echo $$ >{self.home.name}/pid\nexec {shlex.join(command)}\n")
        window = "-x", size[0], "-y", size[1], "env PS1='$ ' sh -i"
        self.session = int(self.tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", *window))
        self.shows("$")
        self.type(f"sh {script} 2>{self.errors}; echo status=$?\n")

    def tmux(self, *arguments, check=True):
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"{self.home.name}/socket"]
        return subprocess.run(
            [*command, *map(str, arguments)], check=check, capture_output=True, text=True
        ).stdout

    @property
    def pid(self):
        return int((Path(self.home.name) / "pid").read_text())

    def text(self):
        return self.tmux("capture-pane", "-p")

    def styled(self):
        return self.tmux("capture-pane", "-p", "-e")

    def describe(self):
        return self.text() + (self.errors.read_text() if self.errors.exists() else "")

    def until(self, condition):
        """Returns the first screen for which the condition holds."""
        return wait_for(lambda: condition(text := self.text()) and text, self.describe)

    def shows(self, *texts):
        return self.until(lambda screen: all(text in screen for text in texts))

    def lacks(self, text):
        return self.until(lambda screen: text not in screen)

    def matches(self, pattern):
        return wait_for(lambda: re.search(pattern, self.text(), re.MULTILINE), self.describe)

    def cursor_row(self):
        rows = self.styled().splitlines()[TOP_OF_PANE:-1]
        return next((ESCAPE.sub("", row) for row in rows if HIGHLIGHT.search(row)), "")

    def cursor_is_on(self, text):
        wait_for(lambda: text in self.cursor_row(), self.describe)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def click(self, text, button=0):
        """Clicks where the text is; buttons 64 and 65 are the wheel."""
        lines = self.shows(text).splitlines()
        row = next(number for number, line in enumerate(lines) if text in line)
        place = f"\x1b[<{button};{lines[row].index(text) + 1};{row + 1}"
        self.type(f"{place}M" + ("" if button else f"{place}m"))

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def exits(self, status=0):
        assert int(self.matches(r"status=(\d+)")[1]) == status, self.describe()
        modes = self.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}")
        assert modes == "0 0 1\n", "the terminal was not restored"

    def quit(self, status=0):
        self.press("q")
        self.exits(status)

    def kill_program(self):
        """A program that hangs would outlive its terminal."""
        with contextlib.suppress(OSError, ValueError):
            if os.getsid(self.pid) == self.session:
                os.kill(self.pid, signal.SIGKILL)

    def close(self):
        self.kill_program()
        self.tmux("kill-server", check=False)
        self.home.cleanup()

"""Each packaged completion script, with a real Tab in its real shell."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

import network
from program import wait_for
from shipped import STAGE
from terminal import Terminal

SHARE = STAGE / "usr/share"
# How each shell starts, and finds the script where the package has it.
SHELLS = {
    "bash": (
        "bash --norc",
        f"XDG_DATA_DIRS={SHARE}; . /usr/share/bash-completion/bash_completion",
    ),
    "zsh": ("zsh -f", f"fpath+={SHARE}/zsh/vendor-completions; autoload compinit; compinit -uD"),
    "fish": (
        "fish --no-config --private",
        f"set fish_autosuggestion_enabled 0; set fish_complete_path {SHARE}/fish/vendor_*",
    ),
}
# Answers as the program does, and otherwise shows the words that the shell has made.
WRAPPER = f"""#!/bin/sh
[ "$1" = --complete ] && exec {STAGE}/usr/bin/nicstat-tui "$@"
IFS='|'
echo "$*" >>given
"""
# What is typed, and the words that it comes to.
LINES = [
    ("wa\t", "wan0"),
    ("upl\t", "uplink"),
    ("x\t", "x$(y);`z`"),
    ("--summ\t-ao js\t", "--summary|-ao|json"),
    ("--no-wi\t--output=cs\t", "--no-wire|--output=csv"),
    ("--sources link,qd\t", "--sources|link,qdisc"),
    ("-f tro\tdr\t", "-f|trouble:drop"),
    ("-f 'rx is:lo\t", "-f|rx is:lost"),
    ("--log=sav\t", "--log=saved.txt"),
    ("-r sav\t", "-r|saved.txt"),
    ("sh\tsav\t", "shm:saved.txt"),
    ("-f dev:lo -- nicstat-t\twa\t", "-f|dev:lo|--|nicstat-tui|wan0"),
]


class Shell(Terminal):
    def __init__(self, command):
        self.home = tempfile.TemporaryDirectory(prefix="tmux")
        self.errors = Path(self.home.name) / "errors"
        # A shell writes its history as it ends, which may be after close() has tidied up.
        home = Path("home").absolute()
        # With this directory, fish does not start indexing every manual page.
        (home / "fish/generated_completions").mkdir(parents=True)
        homes = (f"{name}={home}" for name in ["HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"])
        path = f"PATH={os.getcwd()}/bin:/usr/bin:/bin"
        self.tmux("new-session", "-d", "-x", 200, "env", *homes, path, *command.split())


@pytest.mark.parametrize("name", SHELLS)
def test_tab_in_the_shell(name, tmp_path):
    network.enter_new_namespace()
    subprocess.run(["ip", "link", "add", "wan0", "type", "veth", "peer", "x$(y);`z`"], check=True)
    network.ip("link property add dev wan0 altname uplink")
    (tmp_path / "config/nicstat-tui").mkdir(parents=True)
    (tmp_path / "config/nicstat-tui/config").write_text("[filters]\nlost = trouble:drop\n")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/nicstat-tui").write_text(WRAPPER)
    (tmp_path / "bin/nicstat-tui").chmod(0o755)
    (tmp_path / "saved.txt").touch()
    given = tmp_path / "given"
    given.touch()

    start, setup = SHELLS[name]
    shell = Shell(start)
    try:
        shell.type(f"{setup}\n")
        for count, (typed, words) in enumerate(LINES, 1):
            shell.type(f"nicstat-tui {typed}\n")
            wait_for(lambda: given.read_text().count("\n") == count, shell.describe)
            assert given.read_text().splitlines()[-1] == words, shell.describe()
    finally:
        shell.close()

"""scripts/check-layers, on small made-up trees."""

import subprocess
import sys
from pathlib import Path

import pytest

from program import ROOT

# Each file with what it includes.
SOUND = {
    "src/main.c": ['"ui/screen.h"'],
    "src/ui/screen.h": ['"util/text.h"', "<curses.h>"],
    "src/util/text.c": ['"util/text.h"'],
    "src/util/text.h": [],
    "src/sources/link.h": ['"util/text.h"'],
}


def check(files):
    for name, headers in (SOUND | files).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("".join(f"#include {header}\n" for header in headers))
    command = [sys.executable, "-S", ROOT / "scripts/check-layers", "."]
    return subprocess.run(command, capture_output=True, text=True)


def filled(folder, count):
    return {f"{folder}/file{number}.h": [] for number in range(count)}


def test_a_sound_tree_with_a_full_folder_passes():
    result = check(filled("src/stats", 48))
    assert (result.returncode, result.stderr) == (0, "")


FAULTS = {
    "upward": (
        {"src/util/time.c": ['"ui/screen.h"'], "src/ui/screen.h": []},
        "util/time.c: util may not include ui/screen.h",
    ),
    "downward but not allowed": (
        {"src/query/row.c": ['"sources/link.h"']},
        "query/row.c: query may not include sources/link.h",
    ),
    "library": ({"src/util/time.c": ["<curses.h>"]}, "util may not include <curses.h>"),
    "no such header": ({"src/util/time.c": ['"text.h"']}, "text.h is not a path from src"),
    "unknown folder": ({"src/extra/thing.c": []}, "extra is in no layer"),
    "loose file": ({"src/loose.c": []}, "loose.c is in no layer"),
    "circle of files": (
        {"src/util/text.c": ['"util/time.h"'], "src/util/time.h": ['"util/text.h"']},
        "a circle of files: util/t",
    ),
    "circle of folders": (
        {
            "src/ui/a/one.c": ['"ui/b/two.h"'],
            "src/ui/b/two.h": [],
            "src/ui/b/three.c": ['"ui/a/four.h"'],
            "src/ui/a/four.h": [],
        },
        "a circle of folders: ui/",
    ),
    "49 sources": (filled("src/stats", 49), "src/stats has more than 48 files"),
    "49 tests": (filled("tests/e2e/screen", 49), "tests/e2e/screen has more than 48 files"),
}


@pytest.mark.parametrize("files, message", FAULTS.values(), ids=FAULTS)
def test_each_fault_is_named_and_nothing_else(files, message):
    result = check(files)
    [fault, _] = result.stderr.splitlines()
    assert result.returncode == 1 and message in fault

"""Gives each fuzz target its seeds, and the inputs in tests/fuzz/finds that once broke it."""

import re
import sys

import pytest

from program import ROOT, run

FUZZ = ROOT / "tests/fuzz"
TARGETS = re.findall(r"^ +X\((\w+)\)", (FUZZ / "target.h").read_text(), re.MULTILINE)
WITHOUT_FRAMES = {"container", "line", "names", "paste", "value"}


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    directory = tmp_path_factory.mktemp("seeds")
    run("-B", FUZZ / "seeds.py", directory, ROOT / "build/checked/open_recording",
        binary=sys.executable)
    return directory


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_get_past_the_parser_and_old_finds_do_no_harm(target, seeds):
    inputs = [*(seeds / target).iterdir(), *FUZZ.glob(f"finds/{target}-*")]
    said = run(target, *inputs, binary=ROOT / "build/checked/fuzz_rerun").stderr
    stats = int(re.search(r"(\d+) stats were seen", said)[1])
    assert stats > 0 or target in WITHOUT_FRAMES

"""Losses of a known size, alone and mixed. MIXES and FIRST_SEED choose other mixes."""

import os
import random
from collections import Counter

import pytest

from causes import CAUSES
from program import RELEASE
from router import found, gap_kinds, summary_of

FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("MIXES", 12)))


@pytest.mark.parametrize("name", CAUSES)
def test_a_cause_is_counted_and_named(router, name):
    cause = CAUSES[name]
    ways = [cause.prepare(router, version) for version in cause.versions]
    seen, lost = summary_of(lambda: sum(lose(n) or n for lose, n in zip(ways, (40, 25))))
    if cause.dir:
        assert (found(seen), gap_kinds(seen)) == ({cause.reason: lost}, set())
        assert {x["dir"] for x in seen["losses"] if x["scope"] != "host"} == {cause.dir}
    else:
        assert (found(seen), gap_kinds(seen)) == ({}, {cause.reason})
        assert seen["verdict"]["state"] != "clean"


@pytest.mark.parametrize("seed", SEEDS)
def test_mixed_causes_add_up_or_a_gap_is_declared(router, seed, record_property):
    choices = random.Random(seed)
    mix = [(name, choices.choice(CAUSES[name].versions), choices.randint(10, 120))
           for name in choices.sample(sorted(CAUSES), choices.randint(2, 4))]
    ways = [(CAUSES[name].prepare(router, version), count) for name, version, count in mix]
    seen, lost = summary_of(lambda: [lose(n) or n for lose, n in ways], binary=RELEASE)
    total, story = sum(found(seen).values()), (mix, lost, found(seen), seen["verdict"])
    assert total <= sum(lost), story
    if total == sum(lost):
        record_property("outcome", "exact")
        truth = Counter()
        for (name, *_), count in zip(mix, lost):
            truth[CAUSES[name].reason] += count
        assert (found(seen), gap_kinds(seen)) == (truth, set()), story
    elif gap_kinds(seen):
        record_property("outcome", "gap")
    else:
        record_property("outcome", "range")
        assert any(loss.get("lower_bound") for loss in seen["losses"]), story
        assert seen["verdict"]["at_most"] >= sum(lost), story

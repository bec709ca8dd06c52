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


def check_mix(router, mix):
    """Takes the name, IP version and count of each cause. Returns how the report was right."""
    ways = [(CAUSES[name].prepare(router, version), count) for name, version, count in mix]
    seen, lost = summary_of(lambda: [lose(n) or n for lose, n in ways], binary=RELEASE)
    counted = Counter()
    for (name, *_), count in zip(mix, lost):
        counted[CAUSES[name].reason] += count if CAUSES[name].dir else 0
    counted = +counted
    if ("blackhole", 6) in [way[:2] for way in mix] and "route_rejected" in found(seen):
        # IPv6 has one counter for a rejecting route and for none.
        counted += Counter(route_rejected=found(seen)["route_rejected"])
        counted -= Counter(no_route=found(seen)["route_rejected"])
    story = f"{mix}: {lost} lost; found {found(seen)}; {seen['verdict']}"
    if found(seen) != counted:
        assert not Counter(found(seen)) - counted, story
        assert any(loss.get("lower_bound") for loss in seen["losses"]), story
        assert seen["verdict"]["at_most"] >= sum(counted.values()), story
    is_all_counted = sum(counted.values()) == sum(lost)
    assert bool(gap_kinds(seen)) != is_all_counted, story
    return "range" if found(seen) != counted else "exact" if is_all_counted else "gap"


@pytest.mark.parametrize("seed", SEEDS)
def test_mixed_causes_add_up_or_a_gap_is_declared(router, seed, record_property):
    choices = random.Random(seed)
    mix = [(name, choices.choice(CAUSES[name].versions), choices.randint(10, 120))
           for name in choices.sample(sorted(CAUSES), choices.randint(2, 4))]
    record_property("outcome", check_mix(router, mix))


@pytest.mark.parametrize("counted, uncounted", [
    ("one_nat_port", "blackhole"),
    ("counted_rule_postrouting", "bridge_port_narrow"),
    ("ipsec_out_blocked", "uncounted_rule_input"),
    ("too_big", "bridge_port_blocked"),
])
def test_a_counted_loss_does_not_excuse_an_uncounted_one(router, counted, uncounted):
    assert check_mix(router, [(counted, 4, 50), (uncounted, 4, 40)]) == "gap"


def test_a_tunnel_over_ipv6_does_not_hide_a_rule_without_a_counter(router):
    mix = [("full_qdisc_below_vxlan", 6, 50), ("uncounted_rule_output", 6, 30)]
    assert check_mix(router, mix) == "gap"

"""What is too many combinations for `make test`."""

import itertools

from program import RELEASE, report


def test_every_combination_of_sources_gives_valid_json():
    names = sorted({source["source"] for source in report("va", "--list")["sources"]})
    assert len(names) >= 12
    for size in range(1, len(names) + 1):
        for chosen in itertools.combinations(names, size):
            seen = report("va", "--list", "--sources", ",".join(chosen), binary=RELEASE)
            assert {source["source"] for source in seen["sources"]} == set(chosen)

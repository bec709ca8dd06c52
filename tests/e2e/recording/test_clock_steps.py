"""--from and --to in a recording during which the wall clock was set."""

import subprocess
from datetime import datetime

import pytest

from program import Stream, reports
from storms import with_fake_host


def wall(seen):
    return datetime.fromisoformat(seen["time"]).timestamp()


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_range_leaves_the_step_out(veth, kernel, step):
    env = with_fake_host(kernel)
    with Stream("va", "--sources", "link", "--log", "run.nicstat", env=env) as live:
        before = wall(live.until(lambda seen: seen["elapsed"] > 0.5))
        kernel.set("clock-step", step)
        stepped = live.until(lambda seen: abs(wall(seen) - before) > 1800)
        later = live.until(lambda seen: seen["elapsed"] > stepped["elapsed"] + 0.1)
    everything = [seen["elapsed"] for seen in reports("--replay", "run.nicstat")]

    def replayed(*arguments, file="run.nicstat", **options):
        return [seen["elapsed"] for seen in reports("--replay", file, *arguments, **options)]

    def midway_after(elapsed):
        return (elapsed + everything[everything.index(elapsed) + 1]) / 2

    back = everything[-1] - midway_after(everything[3])
    assert replayed("--from", f"-{back:.4f}s") == everything[4:]
    to = f"+{midway_after(stepped['elapsed']):.4f}s"
    up_to_the_step = everything[: everything.index(stepped["elapsed"]) + 1]
    assert replayed("--to", to) == up_to_the_step
    with subprocess.Popen(["cat", "run.nicstat"], stdout=subprocess.PIPE) as pipe:
        assert replayed("--to", to, file="-", stdin=pipe.stdout) == up_to_the_step
    assert replayed("--from", later["time"]) == [at for at in everything if at >= later["elapsed"]]

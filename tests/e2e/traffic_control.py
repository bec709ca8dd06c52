"""Runs tc, and gives up on a test whose qdisc or filter this kernel lacks."""

import subprocess

from conftest import give_up


def tc(*commands):
    result = subprocess.run(
        ["tc", "-batch", "-"], input="\n".join(commands) + "\n", text=True, stderr=subprocess.PIPE
    )
    if "unknown" in result.stderr or "not found" in result.stderr:
        give_up(f"this kernel lacks it: {result.stderr}")
    assert result.returncode == 0, result.stderr

"""Refusals of pci: targets. No real device is ever named here; tests/vm has those."""

from pathlib import Path

import pytest

from program import run

NOWHERE = "fedcba98:ff:1f.7"


@pytest.mark.parametrize("address", ["", "eth0", "zz:00.0", f"{NOWHERE}/.."])
def test_a_malformed_address_is_refused_with_an_example(address):
    result = run(f"pci:{address}", "--take-counts", "-n", "1", status=1)
    assert f"pci:{address}: an address is written like 0000:03:00.1" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("flags", [[], ["--take-counts"]])
def test_an_absent_device_is_refused_before_the_command_runs(flags, tmp_path):
    assert not Path("/sys/bus/pci/devices", NOWHERE).exists()
    result = run(f"pci:{NOWHERE.upper()}", *flags, "--", "touch", tmp_path / "ran", status=1)
    assert f"pci:{NOWHERE}: there is no such PCI device" in result.stderr
    assert not (tmp_path / "ran").exists()

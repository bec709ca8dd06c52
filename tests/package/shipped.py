"""Where `make deb` leaves its work."""

import subprocess

from program import ROOT

DEBS = ROOT / "build/deb"
[SOURCE] = DEBS.glob("nicstat-tui-*/")
STAGE = SOURCE / "debian/nicstat-tui"


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout

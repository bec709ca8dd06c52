"""The packages, the tarball and a clone: each gives a program that needs nothing beside it."""

import os
import re
import shutil
from pathlib import Path

import pytest

from program import ROOT, report
from shipped import DEBS, SOURCE, output_of

TARBALL = ROOT / f"build/{SOURCE.name}.tar.gz"
UNIT = "lib/systemd/system/nicstat-tui.service"
[PACKAGE] = DEBS.glob("nicstat-tui_*.deb")


def works_alone(program):
    assert report("lo", "-n", "1", "-i", "10ms", binary=program).find("rx_packets", source="link")
    Path("dump.txt").write_text("NIC statistics:\n rx_missed_errors: 7\n")
    listing = output_of(program, "--replay", "dump.txt", "--driver", "ixgbe", "--list")
    assert re.search(r"rx_missed_errors +7 .*\w+ \w+ \w+", listing)


def files_in(directory):
    return {str(p.relative_to(directory)) for p in Path(directory).rglob("*") if not p.is_dir()}


def test_lintian_has_no_error_or_warning():
    [changes] = DEBS.glob("*.changes")
    output_of("lintian", "--fail-on", "error,warning", changes)


def test_the_package_runs_and_starts_nothing():
    output_of("dpkg-deb", "--raw-extract", PACKAGE, "root")
    works_alone("root/usr/bin/nicstat-tui")
    assert not Path("root/etc").exists()
    assert "ExecStart=/usr/bin/nicstat-tui " in Path("root", UNIT).read_text()
    actions = re.findall(r"deb-systemd-invoke (\S+)", Path("root/DEBIAN/postinst").read_text())
    assert actions == ["try-restart"]


def test_the_tarball_is_the_same_when_made_from_itself():
    output_of("tar", "-xf", TARBALL)
    output_of("make", "-C", SOURCE.name, "dist")
    assert Path(SOURCE.name, "build", TARBALL.name).read_bytes() == TARBALL.read_bytes()


@pytest.mark.parametrize("origin, compiler", [("tarball", "clang"), ("clone", "gcc")])
def test_installing_from_source(origin, compiler, tmp_path):
    if origin == "tarball":
        output_of("tar", "-xf", TARBALL, "--one-top-level=source", "--strip-components", "1")
    elif (ROOT / ".git").exists():
        output_of("git", "clone", ROOT, "source")
    else:
        pytest.skip("this is no git checkout")
    script = f'#!/bin/sh\necho "$*" >>{tmp_path}/commands\nexec {compiler} "$@"\n'
    Path("compiler").write_text(script)
    Path("compiler").chmod(0o755)
    flags = {"CC": f"{tmp_path}/compiler", "CFLAGS": "-O0", "CPPFLAGS": "-DOURS", "LDFLAGS": "-s"}
    make = ["make", "-C", "source", f"DESTDIR={tmp_path}/a stage", "PREFIX=/opt/n", "WERROR=1"]
    sources = files_in("source")
    output_of(*make, f"-j{os.cpu_count()}", "install", env={**os.environ, **flags}, umask=0o077)

    assert all(name.startswith("build/") for name in files_in("source") - sources)
    commands = [set(line.split()) for line in Path("commands").read_text().splitlines()]
    compiles = [words for words in commands if "-c" in words]
    links = [words for words in commands if words & {"build/nicstat-tui", "-shared"}]
    assert len(compiles) > 100 and all({"-O0", "-DOURS"} <= words for words in compiles)
    assert len(links) == 2 and all({"-O0", "-s"} <= words for words in links)
    prefix = Path("a stage/opt/n")
    assert all(path.stat().st_mode & 0o026 == 0o004 for path in prefix.rglob("*"))
    assert {
        "share/bash-completion/completions/nicstat-tui",
        "share/zsh/site-functions/_nicstat-tui",
        "share/fish/vendor_completions.d/nicstat-tui.fish",
        "share/man/man1/nicstat-tui.1",
        "share/doc/nicstat-tui/docs/reference/settings.md",
        "share/doc/nicstat-tui/packaging/prometheus/alerts.yml",
    } <= files_in(prefix)
    assert "ExecStart=/opt/n/bin/nicstat-tui " in (prefix / UNIT).read_text()

    shutil.copy(prefix / "bin/nicstat-tui", "alone")
    output_of(*make, "uninstall")
    assert files_in("a stage") == set() and not (prefix / "share/doc/nicstat-tui").exists()
    shutil.rmtree("source")
    works_alone("./alone")

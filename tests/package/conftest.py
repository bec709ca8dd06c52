"""Tests of what is shipped. They need `make deb` to have run, and nothing here skips."""

import os

import pytest

os.environ["PATH"] += ":/usr/sbin:/sbin"
for variable in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "TMUX"):
    os.environ.pop(variable, None)


@pytest.fixture(autouse=True)
def own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))

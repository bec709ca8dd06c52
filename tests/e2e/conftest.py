import gc
import itertools
import os
import re

import pytest

import network
from container_host import ContainerHost
from program import CHECKED, RELEASE, FakeKernel
from router import Router
from terminal import Terminal

os.environ["PATH"] += ":/usr/sbin:/sbin"
# A status of its own, so that a sanitizer's finding is never taken for an expected failure.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
for variable in ("NO_COLOR", "TMUX", "LINES", "COLUMNS", "ENV"):
    os.environ.pop(variable, None)
# Asked now, because anyone is root in the user namespace that a test may enter.
IS_ROOT = os.geteuid() == 0


def pytest_collection_modifyitems(items):
    """TEST_PART=0/2 runs every other test. Much of their time is waiting, so parts run at once."""
    part, parts = map(int, os.environ.get("TEST_PART", "0/1").split("/"))
    items[:] = items[part::parts]
    # Or else the objects of each large report make the collector go through all of pytest's too.
    gc.freeze()


def give_up(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def new_directory(tmp_path_factory):
    """To find the next number, pytest would list every directory that it has made."""
    numbers = itertools.count()
    return lambda name: tmp_path_factory.mktemp(f"{name}-{next(numbers)}", numbered=False)


@pytest.fixture
def tmp_path(request, new_directory):
    return new_directory(re.sub(r"\W", "_", request.node.name)[:26])


@pytest.fixture(autouse=True)
def own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def config(new_directory, monkeypatch):
    """The settings file, which does not exist yet. No test sees the user's own."""
    home = new_directory("settings")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    return home / "nicstat-tui/config"


@pytest.fixture
def as_root():
    if not IS_ROOT:
        give_up("only root can give a file to another user")


@pytest.fixture
def namespace():
    """Every test that makes an interface or sends a packet does so in here."""
    try:
        network.enter_new_namespace()
    except OSError as error:
        give_up(f"network namespaces are not allowed here: {error}")


@pytest.fixture
def veth(namespace):
    """The pair va and vb."""
    network.add_veth()


@pytest.fixture
def router(namespace):
    with Router() as made:
        yield made


@pytest.fixture
def host(namespace):
    with ContainerHost() as made:
        yield made


@pytest.fixture
def tap(namespace):
    """tap0, the one software device whose speed can be set."""
    if not os.access("/dev/net/tun", os.W_OK):
        give_up("/dev/net/tun cannot be opened here")
    network.ip("tuntap add tap0 mode tap")


@pytest.fixture(params=[RELEASE, CHECKED], ids=["release", "sanitized"])
def binary(request):
    return request.param


@pytest.fixture
def kernel(new_directory):
    return FakeKernel(new_directory("kernel"))


@pytest.fixture
def launch():
    """Opens the screen and waits for its first frame."""
    terminals = []

    def open_terminal(*arguments, ready="baseline start", **options):
        terminals.append(Terminal(*arguments, **options))
        terminals[-1].shows(ready)
        return terminals[-1]

    yield open_terminal
    for terminal in terminals:
        terminal.close()

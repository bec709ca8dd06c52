"""Running the real binary and reading its reports."""

import json
import os
import queue
import signal
import subprocess
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build/nicstat-tui"
CHECKED = ROOT / "build/checked/nicstat-tui"
PATIENCE = 20


def wait_for(condition, describe=lambda: ""):
    """Returns the condition's first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain\n{describe()}"
        time.sleep(0.01)
    return result


def parse_json(line):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(line, parse_constant=refuse)


def run(*arguments, status=0, binary=CHECKED, wrapper=(), **options):
    options.setdefault("stdout", subprocess.PIPE)
    command = [*wrapper, binary, *arguments]
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=PATIENCE, **options)
    assert result.returncode == status, result.stderr
    return result


class Report(dict):
    def __init__(self, fields=()):
        """Whether a source slows down depends on the machine, so those events are kept apart."""
        super().__init__(fields)
        self.pace = [event for event in self.get("events", []) if event["type"] == "pace"]
        if self.pace:
            self["events"] = [event for event in self["events"] if event not in self.pace]

    def find(self, name, **fields):
        named = (stat for stat in self["stats"] if stat.get("name") == name)
        return [stat for stat in named if all(stat.get(k) == v for k, v in fields.items())]

    def stat(self, name, **fields):
        [stat] = self.find(name, **fields)
        return stat

    def delta(self, name, **fields):
        """None while there is no such stat."""
        found = self.find(name, **fields)
        return found[0]["delta"] if found else None

    def source(self, name, device=None):
        [source] = [s for s in self["sources"] if (s["source"], s["device"]) == (name, device)]
        return source

    def event_types(self):
        return [event["type"] for event in self["events"]]


def reports(*arguments, **options):
    output = run("-o", "json", *arguments, **options).stdout
    return [Report(parse_json(line)) for line in output.splitlines()]


def report(*arguments, **options):
    [only] = reports(*arguments, **options)
    return only


class Stream:
    """The program running with `-o json`, from its first report on."""

    def __init__(self, *arguments, binary=CHECKED, interval="50ms", env=None):
        self.process = subprocess.Popen(
            [binary, "-o", "json", "-i", interval, *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=env,
        )
        self.lines = queue.Queue()
        self.seen = []
        self.reader = threading.Thread(target=self.read_lines, daemon=True)
        self.reader.start()

    def read_lines(self):
        for line in self.process.stdout:
            self.lines.put(line)
        self.lines.put(None)

    def next(self):
        line = self.lines.get(timeout=PATIENCE)
        assert line is not None, self.process.stderr.read()
        self.seen.append(Report(parse_json(line)))
        return self.seen[-1]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition(self.next()):
            assert time.monotonic() < deadline, self.seen[-1]
        return self.seen[-1]

    def until_delta(self, name, delta, **fields):
        return self.until(lambda report: report.delta(name, **fields) == delta)

    def until_event(self, event_type):
        return self.until(lambda report: event_type in report.event_types())

    def events(self, event_type):
        return [e for report in self.seen for e in report["events"] if e["type"] == event_type]

    def signal(self, number):
        self.process.send_signal(number)

    def freeze(self):
        self.signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def thaw(self):
        self.signal(signal.SIGCONT)

    def __enter__(self):
        self.next()
        return self

    def __exit__(self, failure, *_):
        self.signal(signal.SIGKILL if failure else signal.SIGTERM)
        status = self.process.wait(PATIENCE)
        self.reader.join()
        errors = self.process.stderr.read()
        self.process.stdout.close()
        self.process.stderr.close()
        assert failure or status == 0, errors


class FakeKernel:
    """Steers fake_kernel.c, which explains the files."""

    def __init__(self, directory):
        self.directory = directory
        self.variables = {
            "FAKE_KERNEL": str(directory),
            "LD_PRELOAD": str(ROOT / "build/fake_kernel.so"),
            "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        }
        self.env = {**os.environ, **self.variables}

    def set(self, name, contents=b""):
        draft = self.directory / f"draft-of-{name}"
        draft.write_bytes(contents if isinstance(contents, bytes) else str(contents).encode())
        draft.rename(self.directory / name)

    def hardware(self, interface, driver):
        self.env["FAKE_HARDWARE"] = "1"
        self.set(f"{interface}.driver", driver)

    def clear(self, name):
        (self.directory / name).unlink()

    def counters(self, interface, counters, suffix="stats"):
        """Takes a dictionary, or pairs where names repeat."""
        pairs = counters.items() if isinstance(counters, dict) else counters
        lines = (b"%d %s\n" % (value, os.fsencode(name)) for name, value in pairs)
        self.set(f"{interface}.{suffix}", b"".join(lines))

"""Logs that are left running: moved, on a full disk or a dead mount, shared, and read by others."""

import contextlib
import csv
import os
import resource
import subprocess
from pathlib import Path

import pytest

import storms
from bare_terminal import BareTerminal
from metrics import Metrics
from network import ip, send
from program import CHECKED, PATIENCE, parse_json, reports, run, wait_for

pytestmark = pytest.mark.usefixtures("veth")

APPENDED = ["a.csv", "a.jsonl", "a.txt", "a.nicstat"]
BRIEF = ["va", "-i", "20ms", "--sources", "link"]
CALLER = (1234, 4321)
SUDO = {"SUDO_UID": "1234", "SUDO_GID": "4321"}
DUMP = "NIC statistics:\n     rx_packets: 5\n"


def logging_to(names):
    return [f"--log={name}" for name in names]


def text_of(name):
    with contextlib.suppress(FileNotFoundError):
        return Path(name).read_text(errors="replace")
    return ""


def wait_until_written(names):
    wait_for(lambda: all(text_of(name) for name in names))


@contextlib.contextmanager
def running(*arguments, status=0, **options):
    """Its messages are in the file `errors`."""
    with open("errors", "w") as errors, \
            subprocess.Popen([CHECKED, *arguments], stderr=errors, **options) as process:
        try:
            yield process
            assert process.poll() is None, text_of("errors")
            process.terminate()
            assert process.wait(PATIENCE) == status, text_of("errors")
        finally:
            process.kill()


def says(words, times=1):
    wait_for(lambda: text_of("errors").count(words) >= times, lambda: text_of("errors"))


def csv_rows(name):
    return [row for row in csv.DictReader(text_of("a.csv").splitlines()) if row["name"] == name]


def json_reports():
    return [parse_json(line) for line in text_of("a.jsonl").splitlines()]


def assert_all_hold(packets):
    assert csv_rows("rx_packets")[-1]["value"] == str(packets)
    for last in json_reports()[-1], reports("--replay", "a.nicstat")[-1]:
        assert [s["value"] for s in last["stats"] if s["name"] == "rx_packets"] == [packets]
    assert text_of("a.txt").startswith("#") and "rx_packets" in text_of("a.txt")


def access_of(name):
    status = os.stat(name)
    return status.st_mode & 0o777, status.st_uid, status.st_gid


def replace_with_empty(name):
    Path("empty").touch()
    os.rename("empty", name)


@pytest.mark.parametrize("move", [os.unlink, lambda name: os.rename(name, f"{name}.1"),
                                  replace_with_empty], ids=["deleted", "renamed", "replaced"])
def test_a_log_that_is_moved_away_begins_again_under_its_name(move):
    with running(*BRIEF, "-q", *logging_to(APPENDED)):
        wait_until_written(APPENDED)
        for name in APPENDED:
            move(name)
        says("opened anew", len(APPENDED))
        send("vb", 77)
    assert_all_hold(77)


def test_a_log_comes_back_with_its_directory_and_a_prom_is_still_held():
    os.mkdir("logs")
    names = ["logs/a.csv", "logs/a.prom"]
    with running(*BRIEF, "-q", *logging_to(names), status=1):
        wait_until_written(names)
        os.rename("logs", "old")
        says("No such file or directory", 2)
        os.mkdir("logs")
        wait_until_written(names)
        assert "already being written" in run(*BRIEF, "-ql", "-w", names[1], status=1).stderr
    assert text_of(names[0]).startswith("time,")


def test_a_full_disk_is_tried_again_and_each_log_says_what_it_missed():
    def limit_files(size):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def read_until(words, times):
        for _ in range(times):
            assert any(words in line for line in process.stderr), words

    names = [*APPENDED, "a.prom"]
    with subprocess.Popen([CHECKED, *BRIEF, "-q", *logging_to(names)], stderr=subprocess.PIPE,
                          text=True) as process:
        try:
            wait_until_written(names)
            limit_files(1)
            read_until("File too large", len(names))
            ip("link set vb down")
            read_until("va: carrier lost", 1)
            ip("link set vb up")
            read_until("va: carrier up", 1)
            limit_files(resource.RLIM_INFINITY)
            read_until("is being written again, and missed", len(names))
            send("vb", 77)
            process.terminate()
            errors = process.communicate(timeout=PATIENCE)[1]
        finally:
            process.kill()
    assert process.returncode == 1 and errors.count("it lacks") == len(names)
    assert_all_hold(77)
    [missed] = csv_rows("missed_reports")
    assert f"a.csv; it lacks {missed['value']} report" in errors
    unwritten = Metrics.of_file("a.prom").one("reports_missed_total")
    assert f"a.prom; it lacks {unwritten} report" in errors
    assert "this log lacks" in text_of("a.txt") and "carrier lost" in text_of("a.txt")
    for seen in json_reports(), reports("--replay", "a.nicstat"):
        messages = " ".join(event["message"] for each in seen for event in each["events"])
        assert messages.count("this log lacks") == messages.count("carrier lost") == 1


def test_a_tree_says_what_it_missed_and_a_recording_that_it_lacks_its_end():
    def limit_files(size, words):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        for _ in names:
            assert any(words in line for line in process.stderr), words

    names = ["a.csv", "a.nicstat"]
    with subprocess.Popen([CHECKED, *BRIEF, "-q", "--tree", *logging_to(names)],
                          stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until_written(names)
            limit_files(1, "File too large")
            limit_files(resource.RLIM_INFINITY, "is being written again")
            # There is room for the record that ends a recording, but not for a frame.
            limit_files(1, "File too large")
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE,
                             (os.path.getsize("a.nicstat") + 16, resource.RLIM_INFINITY))
        finally:
            process.terminate()
    rows = list(csv.DictReader(text_of("a.csv").splitlines()))
    note = next(row for row in rows if row["type"] == "log")
    assert int(note["name"].removeprefix("missed_reports=")) > 0
    assert list(note.values())[3:] == [""] * (len(rows[0]) - 3)
    assert "lacks its end" in run("-r", "a.nicstat", "--summary").stderr


def test_the_logs_outlast_the_reader_of_standard_output():
    with running(*BRIEF, *logging_to(APPENDED), stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        says("the logs go on")
        send("vb", 77)
        ip("link set vb down")
        says("va: carrier lost")
    assert_all_hold(77)


def test_a_quiet_run_tells_of_a_failed_source_and_of_a_flap(kernel):
    kernel.counters("va", {"rx_missed": 1})
    with running("va", "-q", "-i", "20ms", "--log", "a.csv", env=kernel.env):
        wait_until_written(["a.csv"])
        kernel.set("va.errno", 5)
        says("va: ethtool failed")
        ip("link set vb down", "link set vb up")
        says("va: carrier")


def test_a_prom_has_one_writer_from_the_start_until_that_is_killed():
    os.symlink(".", "here")
    with subprocess.Popen([CHECKED, "va", "-q", "-i1h", "-w", "a.prom", "-w", "a.csv"]) as first:
        try:
            wait_for(Path("a.csv").exists)
            for name in "a.prom", "here/a.prom":
                assert "already being written" in run(*BRIEF, "-ql", "-w", name, status=1).stderr
            run(*BRIEF, "-ql", "-w", "b.prom")
        finally:
            first.kill()
    run(*BRIEF, "-ql", "-w", "a.prom")
    assert sorted(os.listdir()) == ["a.csv", "a.prom", "b.prom", "here"]


@pytest.mark.parametrize("arguments", [
    "-r 2020.txt -w 2020.txt", "-r 2020.txt -w link.txt", "-r other.txt hard.txt -w 2020.txt",
    "-r - -w 2020.txt", "-r 2020.txt -w %Y.txt", "-r a.part2.txt -w a.txt --log-limit 1M",
    "-r a.nicstat -w a.nicstat", "va -n 1 --config settings.txt -w settings.txt",
    "va -n 1 --since before -w nicstat-tui/marks/before.json"])
def test_no_log_is_an_input(arguments, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", os.getcwd())
    for name in "2020.txt", "other.txt", "a.part2.txt":
        Path(name).write_text(DUMP)
    Path("settings.txt").write_text("[defaults]\n")
    os.symlink("2020.txt", "link.txt")
    os.link("2020.txt", "hard.txt")
    if "a.nicstat" in arguments:
        run(*BRIEF, "-n", "1", "-w", "a.nicstat")
    if "--since" in arguments:
        run("va", "--mark", "before")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    with open("2020.txt") as dump:
        assert "which this run reads" in run(*arguments.split(), stdin=dump, status=1).stderr
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_standard_output_is_no_input():
    Path("a.txt").write_text(DUMP)
    with open("a.txt", "a") as output:
        assert "which this run reads" in run("-r", "a.txt", stdout=output, status=1).stderr
    assert text_of("a.txt") == DUMP


@pytest.mark.parametrize("umask", [0, 0o077])
def test_logs_and_baselines_are_private_and_metrics_are_not(umask, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", os.getcwd())
    run(*BRIEF, "-n", "2", *logging_to([*APPENDED, "a.prom"]), umask=umask)
    run("va", "--mark", "x", umask=umask)
    assert {access_of(name)[0] for name in [*APPENDED, "nicstat-tui/marks/x.json"]} == {0o600}
    assert access_of("a.prom")[0] == 0o644


def test_under_sudo_they_belong_to_the_caller(as_root):
    os.mkdir("home")
    os.chown("home", *CALLER)
    env = {**os.environ, **SUDO, "XDG_STATE_HOME": f"{os.getcwd()}/home"}
    for _ in range(2):
        run(*BRIEF, "-n", "1", *logging_to(APPENDED), env=env)
        run("va", "--mark", "x", env=env)
    with BareTerminal(*BRIEF, env=env) as screen:
        screen.paints("quit")
        screen.type("sLq")
        screen.ends()
    made = [*APPENDED, "home/nicstat-tui/marks/x.json", *Path().glob("nicstat-va-*")]
    assert [access_of(name) for name in made] == [(0o600, *CALLER)] * 8
    assert access_of("home/nicstat-tui") == (0o700, *CALLER)
    run("va", "--mark", "x", env={**env, "XDG_STATE_HOME": os.getcwd()})
    assert access_of("nicstat-tui/marks/x.json")[:2] == (0o600, 0)


def test_mode_and_owner_pass_from_file_to_file(as_root):
    for name in "a.csv", "a.prom":
        Path(name).touch()
        os.chown(name, *CALLER)
        os.chmod(name, 0o640)
    with running(*BRIEF, "-q", "-w", "a.csv", "-w", "a.prom", "--log-limit", "64K"):
        wait_until_written(["a.csv", "a.prom"])
        os.unlink("a.prom")
        wait_for(lambda: not Path("a.csv").exists())
    assert {access_of(name) for name in ["a.prom", *Path().glob("a.part*")]} == {(0o640, *CALLER)}


def test_a_log_that_is_begun_again_keeps_its_mode():
    with running(*BRIEF, "-q", "-w", "a.csv"):
        wait_until_written(["a.csv"])
        os.chmod("a.csv", 0o640)
        os.rename("a.csv", "a.csv.1")
        wait_until_written(["a.csv"])
    assert access_of("a.csv")[0] == 0o640


def test_metrics_name_no_address_and_no_process():
    overflow = """if True:
        import socket
        receiver, sender = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        receiver.bind(("127.0.0.1", 45678))
        for _ in range(50):
            sender.sendto(b"x", receiver.getsockname())
        while "127.0.0.1:45678" not in open("a.jsonl").read():
            pass
    """
    ip("link set lo up")
    with running("-q", "-i", "50ms", "-w", "a.prom", "-w", "a.jsonl"):
        wait_until_written(["a.prom", "a.jsonl"])
        subprocess.run(["/usr/bin/python3", "-c", overflow], check=True, timeout=PATIENCE)
    assert "127.0.0.1" not in text_of("a.prom") and "python" not in text_of("a.prom")
    assert sum(Metrics.of_file("a.prom").find("lost_packets_total", stage="socket")) > 0


@pytest.fixture
def mount(kernel):
    """The environment in which the directory `mount` can stop answering."""
    os.mkdir("mount")
    homes = dict.fromkeys(["XDG_STATE_HOME", "XDG_CONFIG_HOME"], f"{os.getcwd()}/mount")
    return {**storms.with_fake_host(kernel), **homes}


def test_the_screen_goes_on_and_q_ends_it_with_logs_on_a_dead_mount(kernel, mount):
    # One after another, their waits would be longer than the test's.
    names = ["mount/a.prom", "mount/a.nicstat", *(f"mount/{n}.csv" for n in range(PATIENCE))]
    with BareTerminal(*BRIEF, *logging_to(names), env=mount) as screen:
        wait_until_written(names)
        kernel.set("dead-mount")
        screen.paints("LOG FAILING")
        send("vb", 777)
        screen.paints("777")
        screen.type("q")
        assert screen.ends(1).count("is not taking") == len(names)


@pytest.mark.parametrize("key, refusal", [("s", "No snapshot"), ("L", "Not logging"),
                                          ("W", "Not saved")])
def test_a_key_that_writes_to_a_dead_mount_is_refused(kernel, mount, key, refusal):
    with BareTerminal(*BRIEF, env=mount, wrapper=["env", "--chdir=mount"]) as screen:
        screen.paints("quit")
        kernel.set("dead-mount")
        screen.type(key)
        screen.paints(refusal)
        screen.type("q")
        screen.ends()


@pytest.mark.parametrize("arguments", ["va -q -w mount/a.csv", "va --mark x",
                                       "-r dump.txt -q -w mount/%Y.csv"])
def test_a_signal_ends_the_wait_for_a_dead_mount(kernel, mount, arguments):
    Path("dump.txt").write_text(DUMP)
    kernel.set("dead-mount")
    with running(*arguments.split(), env=mount, status=1):
        wait_for((kernel.directory / "hanging").exists)
    assert "is not answering" in text_of("errors") or "is not taking" in text_of("errors")

"""The settings file: what it holds, which runs take it, and saving the view in it."""

import os
import re
import stat

import pytest

from program import RELEASE, report, run

DUMP = "NIC statistics:\n rx_packets: 5\n rx_dropped: 2\n tx_errors: 1\n tx_packets: 9\n"
EVERY_STAT = ["rx_packets", "rx_dropped", "tx_errors", "tx_packets"]


@pytest.fixture
def settle(config, tmp_path):
    """Writes the settings, and a dump to try them on."""
    (tmp_path / "dump.txt").write_text(DUMP)

    def write(text, encoding="utf-8"):
        config.parent.mkdir(exist_ok=True)
        config.write_bytes(text.encode(encoding))

    return write


def shown(*arguments, **options):
    table = re.sub(r"(?m)^#.*", "", run("-r", "dump.txt", *arguments, **options).stdout)
    return re.findall(r"\b[rt]x_[a-z]+", table)


def test_flags_win_over_defaults(settle):
    settle("[defaults]\nfilter = packets\nsort = value\n")
    assert shown() == ["tx_packets", "rx_packets"]
    assert shown("--sort", "name") == shown("--no-sort") == ["rx_packets", "tx_packets"]
    assert shown("-f", "rx") == ["rx_packets", "rx_dropped"]
    assert shown("-f", "rx", "--no-filter", "-f", "tx") == ["tx_packets", "tx_errors"]
    assert shown("--no-config") == EVERY_STAT


def test_a_switch_can_be_turned_off(settle):
    settle("wire = yes\ngroup = driver\n")
    assert shown() == [] and shown("--no-tree") == shown("--no-group") == EVERY_STAT
    assert "WIRE" in run("-r", "dump.txt", "--no-tree").stdout
    assert "WIRE" not in run("-r", "dump.txt", "--no-tree", "--wire", "--no-wire").stdout


def test_scripts_get_the_same_whatever_the_file_says(settle, tmp_path):
    def outputs():
        run("-r", "dump.txt", "-w", "log.csv")
        log = (tmp_path / "log.csv").read_text()
        (tmp_path / "log.csv").unlink()
        checked = run("-r", "dump.txt", "--fail-if", "value=1", status=3).stdout
        return log, checked, [run("-r", "dump.txt", "-o", form).stdout for form in ("json", "csv")]

    without = outputs()
    settle("filter = packets\nwire = yes\n[screen]\nsort = value\n")
    assert outputs() == without
    settle("not a setting\n")
    assert outputs() == without
    run("--help")


def test_a_file_that_is_named_applies_to_any_format(settle, tmp_path):
    settle("filter = rx\n")
    (tmp_path / "other").write_text("filter = errors\n")
    stats = report("-r", "dump.txt", "--config", "other")["stats"]
    assert [stat["name"] for stat in stats] == ["tx_errors"]
    assert "cannot open none: No such file" in run("--config", "none", status=2).stderr


@pytest.mark.parametrize("base", ["", "relative"])
def test_the_file_is_under_home_without_an_absolute_xdg_config_home(settle, tmp_path, base):
    (tmp_path / ".config/nicstat-tui").mkdir(parents=True)
    (tmp_path / ".config/nicstat-tui/config").write_text("filter = errors")
    env = {**os.environ, "HOME": str(tmp_path), "XDG_CONFIG_HOME": base}
    assert shown(env=env) == ["tx_errors"]


def test_a_replay_takes_no_default_about_reading(settle):
    without = run("-r", "dump.txt", "dump.txt", "-a").stdout
    settle("interval = 5\nsources = link\n")
    assert run("-r", "dump.txt", "dump.txt", "-a").stdout == without


def test_defaults_for_reading_apply_until_a_flag_conflicts(settle, namespace, config):
    settle("interval = 20ms\nsources = link, sysctl\n")
    live = report("lo", "-n", "1", "--config", config)
    assert live["elapsed"] < 1 and {stat["source"] for stat in live["stats"]} >= {"link"}
    assert {source["source"] for source in live["sources"]} == {"link", "sysctl"}
    assert "dump.txt" in run("shm:dump.txt", "-n", "1", status=1).stderr


def test_sampling_can_be_a_default_and_gives_way_to_a_shorter_interval(settle, namespace, config):
    def samples(*arguments):
        sampling = report("lo", "-n", "1", "--config", config, *arguments)["sampling"]
        return sampling["taken"] + sampling["missed"]

    settle("interval = 100ms\nsample = 5ms\nsample-sources = softnet\nburst = 50k\n")
    assert samples() >= 15
    assert samples("--no-sample") < 5
    samples("-i", "1ms", "--sources", "link")


def test_named_filters(settle):
    settle("[filters]\nlost = trouble:drop\nBig = packets value>5 # a comment\n")
    assert shown("-f", "is:lost") == ["rx_dropped"]
    assert shown("-f", "is:lost,big") == ["rx_dropped", "tx_packets"]
    assert shown("-f", "!is:BIG tx") == ["tx_errors"]
    assert len(report("-r", "dump.txt", "-f", "is:lost")["stats"]) == 1
    assert "rx_dropped" in run("-r", "dump.txt", "-q", "--fail-if", "is:lost", status=3).stderr
    assert "no filter is named 'x' (there are lost, big)" in run("-f", "is:x", status=2).stderr


@pytest.mark.parametrize(
    "text, encoding",
    [
        ("[defaults]\r\n\r\nfilter = tx packets\r\n", "utf-8-sig"),
        ("[defaults]\r\nfilter = tx packets", "utf-16"),
        (" [ Defaults ] ; mine\n  sort=name\n\tFILTER: tx packets  #why\n", "utf-8"),
        (f"# {'é' * 500}\nsort = \"name\"\nfilter = 'tx packets'\n", "latin-1"),
    ],
    ids=["windows", "utf-16", "loose", "quotes"],
)
def test_the_file_as_people_write_it(settle, text, encoding):
    settle(text, encoding)
    assert shown() == ["tx_packets"]


@pytest.mark.parametrize(
    "text, fault",
    [
        ("\nwire", "neither NAME = VALUE"),
        ("\n[screen", "neither NAME = VALUE"),
        ("\n[screen] all = yes", "a line to itself"),
        ("[view]\nall = yes", "no section [view]"),
        ("\nintervall = 1", "intervall: [defaults] has no such setting (there are interval,"),
        ("\ninterval = fast", "interval: 'fast' is no time"),
        ("interval = 1\nsample = 2", "sample: --sample cannot be longer than the interval"),
        ("\nall = maybe", "all: 'maybe' is neither yes nor no"),
        ("\ntake-counts = yes", "only as a flag, --take-counts"),
        ("all = yes\nALL = no", "set already, in line 2"),
        ("\nfilter = " + "x" * 300, "bytes long at most"),
        ('\nfilter = "trouble:drop delta>0"', "double quotes mean plain text"),
        ("\nfilter = “drop”", "a word processor's quotes"),
        ("\nall = \0", "binary data"),
        ("[filters]\nmy filter = rx", "letters, digits"),
        ("[filters]\na = is:a", "a named filter cannot be used here"),
        ("[filters]\na = source:ethtol", "no source 'ethtol'"),
        ("[screen]\npane = graphs", "no pane 'graphs' (there are overview,"),
        ("[screen]\ntree = yes", "[screen] has no such setting"),
        ("[screen]\ncpus-sort = bar", "no column 'bar' to sort by"),
        ("[columns]\ncounters = name, size", "no column 'size' (there are device,"),
        ("[columns]\ncounters = -name", "cannot be hidden"),
        ("[columns]\ncounters = rate, -peak", "but not both"),
        ("[columns]\ncounters = rate, rate", "listed twice"),
        ("[colours]\nrx = 256", "no colour '256'"),
        ("[colours]\nrx = red, blue", "or 3 with commas"),
        ("[colours]\nbad = #ff0000", "a colour is missing"),
        ("[colors]\nbad = red on", "a colour is missing"),
        ("[colours]\n\x1bc = red", "\\x1bc: [colours] has no such setting"),
    ],
    ids=lambda text: ascii(text)[:30],
)
def test_a_fault_is_named_by_file_and_line(settle, config, text, fault):
    settle(f"# mine\n{text}\n")
    result = run("-r", "dump.txt", status=2)
    assert f"{config}:3: " in result.stderr and fault in result.stderr
    assert result.stdout == ""


def headings(screen):
    return re.findall(r"[A-Z]+", screen.matches(r"^.*NAME.*$")[0])


def test_columns_and_colours(settle, launch):
    start = "[screen]\npane = counters\n[columns]\n"
    settle(start + "counters = delta value\n[colours]\nbad = 93 on 17")
    screen = launch("-r", "dump.txt", ready="rx_dropped")
    assert headings(screen) == ["NAME", "DELTA", "VALUE"]
    assert re.search(r"38;5;93m\x1b\[48;5;17mtx_errors", screen.styled())
    for heading in "NAME▲", "DELTA▼", "VALUE▼", "NAME▲":
        screen.press(">")
        screen.shows(heading)
    screen.quit()
    settle(start + "counters = -value -source -trend -peak -queue")
    assert headings(launch("-r", "dump.txt", ready="rx_dropped")) == ["NAME", "DELTA", "RATE"]


def test_w_saves_the_view_and_keeps_everything_else(settle, config, launch, namespace):
    before = "# Mine.\nall = true\n\n[screen]\n  exact = no  ; for now\n\n# Names.\n"
    after = "[filters]\ncounts = packets\n"
    settle(before + after)
    config.chmod(0o640)
    screen = launch("lo", "-f", "rx", size=(120, 24))
    screen.type("2xufB50k\n>/ is:counts\n")
    screen.shows("filter rx is:counts", "NAME▲")
    with config.open("a") as meanwhile:
        meanwhile.write("late = tx\n")
    screen.press("W")
    screen.shows("Saved the view")
    screen.quit()
    saved = "exact = yes  ; for now\npane = counters\ninterval = 100ms\nsample = 10ms\n"
    saved += "burst = 50000\nfilter = rx is:counts\nsort = name:asc\nbytes = yes\n"
    expected = before.replace("exact = no  ; for now\n", saved) + after + "late = tx\n"
    assert config.read_text() == expected
    assert stat.S_IMODE(config.stat().st_mode) == 0o640 and os.listdir(config.parent) == ["config"]

    screen = launch("lo", "-w", "log.csv", interval=None, size=(120, 24))
    screen.shows("every 100ms, sample 10ms", "filter rx is:counts", "NAME▲")
    screen.quit()
    assert "tx_bytes" in open("log.csv").read()
    launch("lo", "--no-filter", interval="200ms").shows("every 200ms", "filter none", "NAME▲")


def test_w_makes_the_file_and_follows_our_own_link(settle, config, launch, tmp_path):
    screen = launch("-r", "dump.txt", ready="baseline")
    screen.type('2/"a b"\nW')
    screen.shows("Saved the view")
    assert config.read_text() == "[screen]\npane = counters\nfilter = '\"a b\"'\n"
    config.rename(tmp_path / "dotfile")
    config.symlink_to(tmp_path / "dotfile")
    screen.press("Escape")
    screen.shows("filter none")
    screen.press("W")
    screen.shows("Saved the view")
    assert config.is_symlink() and config.read_text() == "[screen]\npane = counters\nfilter =\n"


def test_w_refuses_rather_than_lose_anything(settle, config, launch):
    screen = launch("-r", "dump.txt", ready="baseline")

    def refuses(text, keys, reason):
        screen.type(keys)
        screen.shows("Not saved", reason)
        assert config.read_text() == text and os.listdir(config.parent) == ["config"]

    settle("half an edit\n")
    refuses("half an edit\n", "W", "/")
    settle("# Mine.\n")
    refuses("# Mine.\n", "2/a #2\nW", "has a # or ;")
    config.chmod(0o444)
    refuses("# Mine.\n", "/\x15\nW", "read-only")


@pytest.mark.usefixtures("as_root")
@pytest.mark.parametrize("planted", ["file", "directory", "link"])
def test_w_leaves_another_users_files_alone(settle, config, launch, tmp_path, planted):
    ours = tmp_path / "ours"
    ours.mkdir()
    if planted == "link":
        config.parent.symlink_to(ours)
    elif planted == "file":
        settle("")
    os.lchown({"file": config, "link": config.parent}.get(planted, config.parents[1]), 1, 1)
    screen = launch("-r", "dump.txt", ready="baseline", binary=RELEASE)
    screen.press("W")
    screen.shows("Not saved", "another user")
    assert os.listdir(ours) == []
    assert config.read_text() == "" if planted == "file" else not config.exists()

"""The manual page agrees with the tables behind help, completion, the keys and the settings."""

import re

from program import ROOT, run

MANUAL = (ROOT / "man/nicstat-tui.1").read_text().replace("\\-", "-")


def entries(section):
    """The words of each heading in a section, with its text."""
    body = MANUAL.split(f"\n.SH {section}\n")[1].split("\n.SH ")[0]
    found = [entry.split("\n", 1) for entry in body.split(".TP\n")[1:]]
    return [(head.replace('"', "").split()[1:], text) for head, text in found]


def help_part(title):
    part = run("--help").stdout.split(f"\n{title}:\n")[1].split("\n\n")[0]
    return re.sub(r"\n {8,}", "  ", part).splitlines()


def completions(*words):
    return [line.split("\t")[0] for line in run("--complete", *words).stdout.splitlines()[1:]]


def choices(config, text):
    """What the program says there is, when a setting names something else."""
    config.parent.mkdir(exist_ok=True)
    config.write_text(text)
    message = run("--list", status=2).stderr
    return set(re.search(r"there are ([^)]*)", message)[1].replace(" and", ",").split(", "))


def test_options_with_their_letters_and_values():
    in_help = [line.strip().split("  ")[0].split() for line in help_part("Options")]
    assert len(in_help) > 20
    assert sorted(head for head, _ in entries("OPTIONS")) == sorted(in_help)
    assert completions("-") == [word for line in in_help for word in line if word[:2] == "--"]


def test_help_fits_80_columns():
    assert [line for line in run("--help").stdout.splitlines() if len(line) > 80] == []


def test_sources():
    in_help = [line.split()[0] for line in help_part("Sources")]
    assert sorted(head[0] for head, _ in entries("SOURCES")) == sorted(in_help)


def spelt_as_in_manual(key):
    """Curses' KEY_LEFT is Left, and its KEY_F(4) is F4."""
    return re.sub(r"KEY_|[()]", "", key).title() if key.startswith("KEY_") else key


def test_keys():
    table = [line.split("\t") for line in run("--key-table").stdout.splitlines()]
    keys = {key for in_help, *_ in table for key in in_help.split()}
    assert len(keys) > 25
    # Help leaves out second keys, and the manual may give them.
    seconds = {spelt_as_in_manual(key) for _, *bound in table for key in bound}
    heads = " ".join(" ".join(head) for head, _ in entries("KEYS"))
    documented = set(re.sub(r"(?<=\S), ", " ", heads).split())
    assert keys <= documented <= keys | seconds


def test_settings(config):
    documented = {
        head[0]: set(re.findall(r"^\.BR? (\S+)", text, re.MULTILINE)) - {"--config"}
        for head, text in entries("SETTINGS")
    }
    defaults = choices(config, "x = 1")
    assert documented["[defaults]"] == defaults
    assert documented["[screen]"] == choices(config, "[screen]\nx = 1") - defaults
    for section in "[columns]", "[colours]":
        assert documented[section] == choices(config, f"{section}\nx = 1")
    assert set(documented) == {f"[{name}]" for name in choices(config, "[x]\nx = 1")}
    assert set(completions("--no-")) == {f"--no-{name}" for name in defaults | {"config"}}


def test_the_example_settings_are_accepted(config):
    config.parent.mkdir()
    page = (ROOT / "docs/reference/settings.md").read_text()
    config.write_text(page.split("```ini")[1].split("```")[0])
    assert "rx_errors" in run("lo", "--list", "-f", "!is:noise,lost").stdout

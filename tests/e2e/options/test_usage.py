"""The command line."""

import re

import pytest

from program import run


@pytest.mark.parametrize(
    "arguments, fault",
    [
        ("--colour", "unknown option '--colour'"),
        ("--summ", "unknown option '--summ'"),
        ("-aZ", "unknown option '-Z'"),
        ("-i", "--interval needs a value"),
        ("--all=1", "--all takes no value"),
        ("-i 0", "not between 100us and 24h"),
        ("-i fast", "'fast' is no time"),
        ("-n 0", "'0' is not a whole number"),
        ("-n -1", "'-1' is not a whole number"),
        ("-n 99999999999999999999", "not a whole number"),
        ("-o xml", "no format 'xml' (there are text, json, csv, prometheus, raw, markdown, html)"),
        ("-f /a(/", "--filter: the regular expression '/a(/' is wrong"),
        ("-f rate>fast", "'rate>fast' must end in a number"),
        ("-f source:ethtol", "no source 'ethtol'"),
        ("--sort size", "no key 'size'"),
        ("--sources link,,snmp", "no source ''"),
        ("--log out.xlsx", "'out.xlsx' must end in one of"),
        ("--speed 10", "not whole megabits"),
        ("-q", "--quiet needs --log"),
        ("-n 1 -- true", "--count cannot go with a command"),
        ("--replay", "--replay needs a file"),
        ("-r a.txt -- true", "--replay cannot go with a command"),
        ("-r a.txt -N blue", "--replay cannot go with --netns"),
        ("-r a.txt --sources link", "--sources leaves out ethtool"),
        ("lo --driver igb", "--driver goes only with --replay"),
        ("-A -N b", "--all-netns cannot go with --netns"),
        ("--group colour", "'colour' is neither driver nor type"),
        ("--fail-if rate>x", "--fail-if: 'rate>x' must end in a number"),
        ("--fail-if a --fail-if b", "give one filter"),
        ("lo --", "must be followed by a command"),
    ],
)
def test_wrong_usage_exits_2_and_names_the_fault(arguments, fault, tmp_path):
    result = run(*arguments.split(), status=2)
    assert fault in result.stderr
    assert result.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_interface_exits_1_and_lists_those_that_exist(veth, tmp_path):
    errors = run("va", "eth\x1bc", "--log", "out.csv", status=1).stderr
    assert "no interface is called 'eth\\x1bc'" in errors
    assert "lo, vb, va" in errors
    assert list(tmp_path.iterdir()) == []
    assert "no interface matches 'x*'" in run("x*", status=1).stderr


def test_version():
    assert re.fullmatch(r"nicstat-tui \d+\.\d+\.\d+\n", run("--version").stdout)

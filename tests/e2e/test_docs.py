"""The docs' links, and the paths that the docs and the code name, lead somewhere."""

import re
import subprocess

import pytest

from program import ROOT

CONTENTS = ROOT / "docs/README.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
CODE = ["src", "tests", "bench", "examples", "mk", "scripts", "man", "packaging", "tools"]
TREE_PATH = re.compile(rf"(?<![\w/.-])(?:{'|'.join(CODE)})/[\w./*-]*[\w*]")


def prose(text):
    """The text without its code blocks, where # and [] mean other things."""
    return re.sub(r"^```.*?^```|^    [^\n]*", "", text, flags=re.M | re.S)


def anchors(text):
    """As GitHub makes them: without punctuation, and with a number on a repeat."""
    titles = re.findall(r"^#+ (.*)", prose(text), re.M)
    slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    repeats = [slugs[:place].count(slug) for place, slug in enumerate(slugs)]
    return {f"{slug}-{repeat}" if repeat else slug for slug, repeat in zip(slugs, repeats)}


def links(page):
    """The file and the anchor of each relative link."""
    text = re.sub(r"`[^`\n]*`", "", prose(page.read_text()))
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", text):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file.read_text()))
    ]


def missing_paths(text):
    """A capital stands for a name of the reader's choice, as in tests/fuzz/finds/TARGET-x."""
    named = [path for path in TREE_PATH.findall(text) if not re.search("[A-Z]{2}", path)]
    return [path for path in named if not any(ROOT.glob(path))]


def faults(check):
    return {str(page.relative_to(ROOT)): found for page in PAGES if (found := check(page))}


def test_the_checks_find_faults(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b`, c\n## Twice\n## Twice\n```\n# Code\n[x](in-code.md)\n```\n"
        "[1](#a-b-c) [2](page.md#twice-1) [`3`](gone.md) [4](#code) [5](https://example.org)\n"
    )
    assert broken_links(page) == ["gone.md#", "page.md#code"]
    assert missing_paths("`src/main.c`, src/*.c, `src/gone.c` and src/gone.") == [
        "src/gone.c",
        "src/gone",
    ]


def test_every_link_and_anchor_exists():
    assert faults(broken_links) == {}


def test_every_path_that_a_page_names_exists():
    assert faults(lambda page: missing_paths(page.read_text())) == {}


def test_the_contents_list_every_page():
    listed = {file for file, _ in links(CONTENTS)}
    assert set(ROOT.glob("docs/**/*.md")) - listed == {CONTENTS}


def test_all_that_the_pages_link_to_is_installed_in_the_same_place():
    recipe = subprocess.run(
        ["make", "-C", ROOT, "--dry-run", "--assume-old=all", "install", "DOCDIR=/doc", "DESTDIR="],
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    installed = {ROOT / path for path in re.findall(r"INSTALL '/doc/([^']+)'", recipe)}
    linked = {file for page in PAGES for file, _ in links(page)}
    assert {*PAGES, *linked} - installed == set()


@pytest.mark.parametrize("folder", CODE)
def test_every_page_that_the_code_names_exists(folder):
    files = [f for f in (ROOT / folder).rglob("*") if f.is_file() and f.suffix != ".pyc"]
    named = {
        (file.name, page.decode())
        for file in files
        for page in re.findall(rb"\bdocs/[\w/-]+\.md", file.read_bytes())
    }
    assert {(name, page) for name, page in named if not (ROOT / page).exists()} == set()

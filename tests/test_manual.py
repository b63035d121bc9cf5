"""Runs the examples of the manual, each page from top to bottom in a folder of its own.

A `pycon` block is a doctest. In a `console` block, `$ cat NAME` makes that file, and `$ amble ...` must print
what follows it: first its notes, then its result. `...` stands for any text.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from amble.base import limits

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples(page):
    return re.findall(r"^```(pycon|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def check_console(block, run):
    for line, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(line)
        if program == "cat":
            Path(*arguments).write_text(expected, encoding="utf-8")
        else:
            assert program == "amble"
            fails = "Error: " in expected
            output = run(*arguments, status=2 if fails else 0)
            printed = run.notes + ("" if fails else output)
            assert doctest.OutputChecker().check_output(expected, printed, FLAGS), f"{line}\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_print_what_they_show(page, tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, block in examples(page):
        if kind == "console":
            check_console(block, run)
        else:
            report, test = [], doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            result = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
            assert result.attempted and not result.failed, "".join(report)
            names = test.globs
            run("--version")  # drops the notes that the library wrote


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_limit_is_explained():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    assert [name for name in vars(limits) if name.isupper() and f"`{name}`" not in page] == []

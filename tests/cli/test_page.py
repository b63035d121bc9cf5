"""The HTML report, as a real browser builds it."""

import os
import shutil
import subprocess
from collections import defaultdict
from html.parser import HTMLParser

import pytest

LABELS = ["<script>document.title='run'</script>", '"', "猫", "</svg><img src=x>", "&amp;"]
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.attributes, self._tag = defaultdict(list), set(), None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self.texts[tag].append("")
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        if self._tag:
            self.texts[self._tag][-1] += text.strip()


def in_browser(path):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [BROWSER, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={path.parent / 'profile'}"]
    return Page(subprocess.run([*command, path.as_uri()], capture_output=True, timeout=120, check=True).stdout.decode())


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_the_page_is_whole_and_labels_stay_text(run, write, tmp_path):
    rows = "".join('"' + label.replace('"', '""') + '"\n' for label in LABELS * 4)
    run("analyze", write(f"state\n{rows}", "<i>days.csv"), "--html", report := tmp_path / "report.html")
    page = in_browser(report)
    assert page.texts["title"][0] == "Markov chain of <i>days.csv"
    assert not page.texts.keys() & {"script", "img", "i", "link"} and not page.attributes & {"src", "href"}
    assert set(LABELS) <= set(page.texts["text"]) & set(page.texts["th"]) and len(page.texts["svg"]) == 1
    assert page.texts["h2"] == ["How the data was read", "Diagram", "Long run", "Transitions", "Structure"]
    assert {"4", "51.0–100.0%"} <= set(page.texts["small"]) and "20.0%" in page.texts["td"]
    assert str(tmp_path) not in report.read_text(encoding="utf-8")

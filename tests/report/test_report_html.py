import base64
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

import acc_kernel
from acc_kernel.diagnostics import Cure, Diagnostic, Edit, Pos, Related, Touch, Witness
from acc_kernel.report.html import page, portable
from acc_kernel.report.model import DeviceInfo, Event, Kernel, Report, Transfer

SAMPLE = Path(__file__).with_name("format1.json")
MARKUP = '"><evil a="`</script><evil>`</style>&amp;\x01'


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, name, attributes):
        self.tags.append(name)

    def handle_data(self, data):
        self.text += data


def test_every_text_of_the_users_stays_text():
    pos = Pos(MARKUP, 1, 2)
    touch = Touch(pos, True, ((MARKUP, 1),))
    cure = Cure(MARKUP, (Edit(MARKUP, 1, 1, (MARKUP,)),), MARKUP)
    related, witness = (Related(pos, MARKUP),), Witness(MARKUP, touch, touch)
    report = Report(
        DeviceInfo("gpu", MARKUP),
        0,
        [Diagnostic(MARKUP, "warning", pos, MARKUP, MARKUP, related, (cure,), witness)],
        [Kernel(MARKUP, MARKUP, 1, 1, MARKUP, (MARKUP,), MARKUP, 1, 0.5)],
        [Transfer(MARKUP, 1, MARKUP, "to-host", 1, 8, 0.1, MARKUP, False, MARKUP)],
        [Event("range", 0, 1, MARKUP, MARKUP, 1)],
        seconds=1,
        sources={MARKUP: MARKUP, "other": ""},
        **dict.fromkeys(("stdout", "stderr", "label", "cuda", "ptx"), MARKUP),
    )
    pair = [report, replace(report, stdout="<evil>")]
    pages = page.page(report), page.summary(report, {MARKUP: MARKUP}), page.comparison(pair, True)
    pages += portable.summary(report, "id"), portable.reduced(pages[-1])
    for text in pages:
        parsed = Parsed(text)
        assert "evil" not in parsed.tags
        assert MARKUP.removesuffix("\x01") in parsed.text
        for data in re.findall(r"base64,([\w+/=]+)", text):
            assert not ElementTree.fromstring(base64.b64decode(data)).findall(".//{*}evil")


def test_portable_html_passes_nbconverts_sanitizer_with_all_its_text():
    clean_html = pytest.importorskip("nbconvert.filters").clean_html
    report = Report.load(SAMPLE)
    chart = page.comparison([report, replace(report, stdout="other")], sweep=True)
    for shown in (portable.summary(report, "id"), portable.reduced(chart)):
        assert Parsed(clean_html(shown)).text == Parsed(shown).text


def test_a_race_shows_its_lines_its_picture_and_its_cure():
    shown = page.summary(Report.load(SAMPLE))
    assert 'alt="A race on tally[1]: v=1 writes it, and v=5 writes it."' in shown
    text = Parsed(shown).text
    assert "Fix next: race, line 7" in text
    assert "The loop is parallel here." in text and "+#pragma acc atomic update" in text


def test_a_million_events_make_a_small_report():
    source = """
int a[1] = {0};
#pragma acc data copy(a)
for (int step = 0; step < 500000; step++) {
#pragma acc serial
  a[0]++;
#pragma acc update self(a)
}
printf("%d", a[0]);
"""
    report = acc_kernel.run(source, device="cpu")
    assert report.stdout == "500000"
    explorer = page.explorer_page(report)
    assert "500,000 launches" in explorer and "2.00 MB in 500,000 copies" in explorer
    assert len(explorer) + len(page.summary(report)) < 400_000


def test_pandas_takes_the_tables():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(Report.load(SAMPLE).records("transfers"))
    assert frame["bytes"].sum() == 16024

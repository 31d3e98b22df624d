"""format1.json is a stored report. It is never rewritten: every later version must open it."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from acc_kernel.diagnostics import Pos
from acc_kernel.report import perfetto, storage
from acc_kernel.report.model import Report

SAMPLE = Path(__file__).with_name("format1.json")


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_the_stored_sample_opens_whole():
    report = Report.load(SAMPLE)
    (race,) = report.warnings
    assert race.pos == Pos("vote.c", 7, 5)
    assert race.witness.second.iteration == (("v", 5),)
    assert race.cures[0].edits[0].lines == ("#pragma acc atomic update",)
    assert report.kernels[0].grid == (32, 1, 1)
    assert report.cuda_origins == [Pos("vote.c", 5), None]
    assert report.ranks[0].exit_code == 3
    assert holds(json.loads(storage.dumps(report)), json.loads(SAMPLE.read_bytes()))
    assert storage.loads(storage.dumps(report)) == report


def test_the_least_report_opens_and_unknown_fields_are_passed_over():
    place = {"file": "a.c", "line": 8}
    report = storage.loads(
        json.dumps(
            {
                "format": 1,
                "device": {"kind": "gpu", "name": "A card", "colour": "green"},
                "exit_code": None,
                "diagnostics": [{"code": "race", "severity": "warning", "message": "m", **place}],
                "kernels": [{"launches": 3, "seconds": 1, **place}],
            }
        )
    )
    assert report.warnings[0].pos == Pos("a.c", 8)
    assert report.kernels[0].seconds == 1.0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_saved_again_on_windows_opens(encoding):
    text = SAMPLE.read_text().replace("\n", "\r\n")
    assert storage.loads(text.encode(encoding)) == Report.load(SAMPLE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "no `format`"),
        ('{"format": 2}', "later acc-kernel"),
        ('{"format": 1}', "damaged"),
        ('{"format": 1, "device": {"kind": "cpu", "name": 3}}', "damaged"),
    ],
)
def test_what_is_not_a_report_is_refused(text, cause):
    with pytest.raises(storage.ReportError, match=cause):
        storage.loads(text)


def test_records_are_the_tables_of_the_json():
    report = Report.load(SAMPLE)
    assert [row["bytes"] for row in report.records("transfers")] == [16000, 24]
    assert report.records("diagnostics")[1]["line"] == 7
    with pytest.raises(ValueError, match="kernels, transfers"):
        report.records("kernel")


def test_the_perfetto_trace_has_each_event_in_microseconds_on_a_named_track():
    report = replace(Report.load(SAMPLE), ranks=[])
    events = json.loads(perfetto.dumps(report))["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    bars = [e for e in events if e["ph"] == "X" and e["cat"] != "host"]
    assert sorted(bar["ts"] for bar in bars) == sorted(e.start * 1e6 for e in report.events)
    assert bars and all(bar["tid"] in tracks for bar in bars)

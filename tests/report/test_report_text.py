from pathlib import Path

import pytest

from acc_kernel.diagnostics import Cure, Diagnostic, Edit, Pos
from acc_kernel.report import edits, profile, text, units
from acc_kernel.report.model import DeviceInfo, Event, Kernel, Report, Transfer

SAMPLE = Path(__file__).with_name("format1.json")


def test_a_warning_has_its_line_its_caret_and_its_cures():
    shown = text.render(Report.load(SAMPLE))
    assert shown.startswith(
        "vote.c:7:5: warning: `tally[1]` is written by iteration v=1 and by v=5. [race]\n"
        "    7 |     tally[choice[v]] += 1;\n"
        "      |     ^~~~~\n"
        "  vote.c:5: note: The loop is parallel here.\n"
        "    5 | #pragma acc parallel loop copyin(choice) copy(tally)\n"
        "  cure: Make the update atomic\n"
        "    6 |   for (int v = 0; v < 4000; v++) {\n"
        "      + #pragma acc atomic update\n"
        "    7 |     tally[choice[v]] += 1;\n"
    )
    assert "One kernel" not in shown
    assert "One kernel" in text.render(Report.load(SAMPLE), feedback=True)


def test_the_caret_allows_for_tabs_and_wide_letters_and_escapes_stay_text():
    error = Diagnostic("syntax", "error", Pos("a.c", 1, 8), "No \x1b[2J.")
    _, line, caret = text.render_diagnostics([error], {"a.c": "\t/*漢*/ oops;"}).splitlines()
    assert caret.index("^~~~") == line.index("oops") + 1
    assert "\x1b" not in text.render_diagnostics([error], {})


def test_edits_at_one_line_keep_their_order():
    changes = [Edit("a", 2, 0, ("x",)), Edit("a", 2, 1, ("y",)), Edit("a", 6, 0, ("z",))]
    cure, source = Cure("", tuple(changes)), "1\n2\n3\n4\n5\n"
    assert edits.apply(cure, source) == "1\nx\ny\n3\n4\n5\nz\n"
    shown = [row.mark + row.text for row in edits.rows(cure, {"a": source})]
    assert shown == [" 1", "+x", "-2", "+y", "gap", " 5", "+z"]


def test_overlapping_queues_leave_the_host_its_own_time():
    report = Report(DeviceInfo("gpu", ""), 0, seconds=10.0)
    report.kernels = [Kernel("k", "a", 1, seconds=4.0)]
    report.transfers = [Transfer("a", 1, "u", "to-device", 1, 8, 4.0)]
    report.events = [Event("to-device", 1.0, 5.0), Event("kernel", 2.0, 6.0)]
    assert profile.breakdown(report) == {"host": 5, "to-device": 4, "kernel": 4, "to-host": 0}


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(0, "0 s"), (0.99999, "1.00 s"), (0.012345, "12.3 ms"), (1234, "1,234 s")],
)
def test_durations(seconds, shown):
    assert units.duration(seconds) == shown


def test_the_costliest_rows_come_first_and_the_rest_are_one_line():
    report = Report(DeviceInfo("gpu", ""), 0, seconds=1000.0)
    report.kernels = [Kernel("k", "a", n, launches=1, seconds=n / 10) for n in range(1, 81)]
    report.transfers = [Transfer("a", 99, "u", "to-device", 1, 8, 500.0)]
    _, *rows, rest = text.render(report).splitlines()
    assert [row.split()[0] for row in rows] == [f"a:{n}" for n in (99, *range(80, 69, -1))]
    assert "50%" in rows[0] and "69 more, 242 s in all" in rest
    assert len(text.render(report, feedback=True).splitlines()) == 82

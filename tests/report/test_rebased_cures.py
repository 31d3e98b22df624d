"""A cure applies to the cell as it is now, after other cures and the user's own changes."""

import itertools

import pytest

from acc_kernel.diagnostics import Cure, Edit
from acc_kernel.report import edits

RAN = """\
for (t = 0; t < 9; t++) {
#pragma acc parallel loop copy(a)
  for (i = 0; i < n; i++)
    h[k[i]]++;
}"""


def cure(line, remove, text):
    return Cure("", (Edit("cell.c", line, remove, (text,)),))


CURES = [
    cure(1, 0, "#pragma acc data copy(h)"),
    cure(1, 0, "#pragma acc update device(k)"),
    cure(2, 1, "#pragma acc parallel loop copyin(a)"),
    cure(2, 1, "#pragma acc parallel loop copy(a) private(w)"),
    cure(4, 0, "#pragma acc atomic update"),
]


def test_cures_compose_in_any_order():
    for order in itertools.permutations(CURES):
        now = "// a remark\n" + RAN + "\nreturn 0;"
        for each in order:
            now = edits.apply(edits.rebased(each, RAN, now), now)
        assert now.replace("private(w) copyin(a)", "copyin(a) private(w)").split("\n") == [
            "// a remark",
            "#pragma acc update device(k)",
            "#pragma acc data copy(h)",
            "for (t = 0; t < 9; t++) {",
            "#pragma acc parallel loop copyin(a) private(w)",
            "  for (i = 0; i < n; i++)",
            "#pragma acc atomic update",
            "    h[k[i]]++;",
            "}",
            "return 0;",
        ]


@pytest.mark.parametrize("each", CURES)
def test_a_cure_applies_once(each):
    assert edits.rebased(each, RAN, RAN) == each
    assert edits.rebased(each, RAN, edits.apply(each, RAN)) is None


def test_a_cure_yields_to_a_change_of_its_own_lines():
    assert edits.rebased(CURES[2], RAN, RAN.replace("copy(a)", "present(a)")) is None
    assert edits.rebased(CURES[4], RAN, "int other;") is None

"""Which loops get the lanes, refills and shared memory. tests/programs/schedule runs such code."""

from pathlib import Path

import pytest

SOURCE = """
#include <math.h>
void f(double *a, double *b, int n, int m, int few) {
#pragma acc parallel loop present(a, b)
  for (int i = 0; i < n; i++) {
    %s
  }
}
"""
FILL = "for (int j = 0; j < m; j++) a[i*m+j] = j;"
SCAN = "for (int j = 1; j < %s; j++) a[i*m+j] += a[i*m+j-1];"
COPY = "for (int j = 1; j < m; j++) a[i*m+j] = b[i*m+j-1];"
TRIANGLE = "for (int j = 1; j < 8; j++) for (int k = 0; k < j; k++) a[i*8+k] += a[i*8+j];"
DECAY = "double x = b[i]; while (x > 1) { x = %s; } b[i] = x;"
COUNTED = """double x = b[i]; int most = m, other = m, *left = &%s;
for (int j = 0; j < most; j++) { x = log(x); if (x < 1) break; *left -= 1; } b[i] = x + *left;"""
MOST = "double t = 0; for (int j = 0; j < m; j++) { double x = %s; t = t > x ? t : x; } b[i] = t;"
LOCK = "int old;\n#pragma acc atomic read\nold = *(int *)a;\n x += old"
ROW = "double row[%d]; for (int j = 0; j < m; j++) row[j] = j ? 2 * row[j-1] : 1; b[i] = row[few];"


@pytest.mark.parametrize(
    ("body", "words", "is_said"),
    [
        ("b[i] = 0;" + FILL, "`j`: vector", True),
        (FILL + SCAN % "few", "`j`: vector", True),
        (FILL + SCAN % "m", "`j`: vector", False),
        ("\n#pragma acc loop\n" + FILL + SCAN % "m", "`j`: vector", True),
        ("b[i] = 0;" + COPY, "`j`: vector", True),
        (MOST % "a[i*m+j]", "`j`: vector", True),
        (MOST % "a[i*m+j]", "runs again", True),
        (MOST % "a[j*n+i]", "runs again", False),
        (TRIANGLE, "`k`: vector", False),
        (DECAY % "log(x)", "take new iterations", True),
        (DECAY % "x / 2", "take new iterations", False),
        (DECAY % "log(x) + a[i]", "take new iterations", False),
        (DECAY % f"log(x); {LOCK}", "take new iterations", False),
        (COUNTED % "other", "take new iterations", True),
        (COUNTED % "most", "take new iterations", False),
        (ROW % 32, "`row` in shared memory", True),
        (ROW % 33, "`row` in shared memory", False),
    ],
)
def test_the_feedback_tells_the_choice(body, words, is_said, gpu_feedback):
    assert any(words in note.message for note in gpu_feedback(SOURCE % body)) == is_said


def test_a_tile_along_a_table_row_keeps_its_tests_of_the_edges(gpu_feedback):
    program = Path(__file__).parents[1] / "programs/schedule/row_tally_of_windows.c"
    told = " ".join(note.message for note in gpu_feedback(program.read_text()))
    assert "keeps one row" in told and "no wrapping or clamping" not in told

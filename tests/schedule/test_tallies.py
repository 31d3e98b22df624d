"""Which tables under `atomic` get a copy in each gang. tests/programs/schedule runs them."""

import pytest

SOURCE = """
void f(int *t, int *other, int **rows, float *reals, int *given, int n) {
  int large[5000], seen;
#pragma acc parallel loop present(t, other, rows, reals, large) deviceptr(given) private(seen)
  for (int i = 0; i < n; i++) {
    %s
  }
}
"""
UPDATE = "\n#pragma acc atomic update\n"


@pytest.mark.parametrize(
    ("body", "level", "copied"),
    [
        (f"{UPDATE} t[other[i]]++; {UPDATE} t[0] -= 2;", "-O2", ["t"]),
        (f"{UPDATE} t[other[i]]++;", "-O1", []),
        (f"{UPDATE} t[i % 4]++; {UPDATE} t[0] |= 2;", "-O2", []),
        (f"{UPDATE} t[i % 4]++; other[i] = t[5];", "-O2", []),
        (f"{UPDATE} t[i % 4]++; int *p = t + 5; other[i] = *p;", "-O2", []),
        (f"{UPDATE} t[rows[0][i]]++;", "-O2", []),
        (f"{UPDATE} t[given[i]]++;", "-O2", []),
        (f"{UPDATE} reals[i % 4] += 1;", "-O2", []),
        (f"{UPDATE} reals[i % 4] += 1;", "-gpu=fastmath", ["reals"]),
        (f"{UPDATE} large[i % 5000]++;", "-O2", []),
        ("\n#pragma acc atomic capture\n seen = t[i % 4]++; other[i] = seen;", "-O2", []),
    ],
)
def test_the_feedback_names_the_tables_with_copies(body, level, copied, gpu_feedback):
    notes = gpu_feedback(SOURCE % body, level)
    assert [note.variable for note in notes if "in shared memory" in note.message] == copied

"""What cannot be obeyed is refused, or named in the feedback."""

import pytest

import acc_kernel

TILED = """int a[8][8][8];
#pragma acc parallel loop copyout(a) %s
for (int i = 0; i < 8; i++)
#pragma acc loop %s
  for (int j = 0; j < 8; j++)
    for (int k = 0; k < 8; k++) a[i][j][k] = i + j + k;
printf("%%d", a[7][6][5]);
"""


@pytest.mark.parametrize(
    ("outer", "inner", "lines"),
    [
        ("tile(2, 4)", "", []),
        ("tile(2, 4, 2)", "", [2]),
        ("tile(2, 4) num_gangs(3)", "", [2]),
        ("gang", "tile(2, 4)", [4]),
    ],
)
def test_tile_sizes_that_are_not_used_get_a_note(outer, inner, lines):
    source = TILED % (outer, inner)
    report = acc_kernel.run(source.replace("#pragma acc loop \n", "\n"), device="cpu")
    assert report.stdout == "18"
    assert [d.pos.line for d in report.diagnostics if "sizes in `tile`" in d.message] == lines

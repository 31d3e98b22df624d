"""What pointers lead to is mapped without a clause, where the subscripts tell its extent."""

import pytest

import acc_kernel

PROGRAM = """#include <stdio.h>
#include <stdlib.h>
typedef struct { int n; double *x; } Vector;
struct Model { Vector *outer, inner; };
static int **matrix(int n, int m) {
  int **rows = malloc(n * sizeof *rows);
  for (int i = 0; i < n; i++) rows[i] = calloc(m, sizeof **rows), rows[i][0] = i;
  return rows;
}
int main(void) {
  int n = 6, m = 5, **from = matrix(n, m), **to = matrix(n, m), order[] = {3, 1};
#pragma acc kernels
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m; j++) to[i][j] = from[i - 1][j - 1] + from[i + 1][0];
  Vector v = {10, calloc(10, sizeof(double))}, kept = {4, calloc(4, sizeof(double))};
  struct Model whole = {&v, {10, calloc(10, sizeof(double))}}, *model = &whole;
  float *flat = calloc(10, sizeof *flat);
#pragma acc parallel loop
  for (int i = 0; i < model->outer->n; i++) model->outer->x[i] = flat[i] = i + model->inner.x[i];
#pragma acc data copy(kept.x[0:4])
#pragma acc parallel loop
  for (int i = 0; i < 2; i++) kept.x[order[i]] = 7;
  static int grid[6][6];
#pragma acc parallel loop collapse(2) copy(grid[1:4][1:4])
  for (int i = 1; i < 5; i++)
    for (int j = 1; j < 5; j++) grid[i][j] = i * j;
  printf("%d %g %g %g %d\\n", to[4][1], v.x[9], flat[8], kept.x[3], grid[4][4]);
}
"""


def test_rows_and_members_move_with_their_extents(device):
    report = acc_kernel.run(PROGRAM, device=device)
    assert [d for d in report.diagnostics if d.severity in ("warning", "error")] == []
    assert report.stdout == "8 9 8 7 16\n"
    moved = {(t.variable, t.direction): t.bytes for t in report.transfers}
    assert moved["from", "to-device"] == 6 * 4 * 4
    assert moved["to", "to-host"] == 4 * 4 * 4
    assert moved["model->outer->x", "to-host"] == moved["model->inner.x", "to-device"] == 80
    assert moved["flat", "to-host"] == 40
    assert not {("from", "to-host"), ("model->inner.x", "to-host")} & moved.keys()
    notes = " ".join(d.message for d in report.diagnostics if d.code == "implicit-data")
    assert "`copy(to[1:n-2][1:m-1])`" in notes
    assert "`copy(flat[0:model->outer->n])`" in notes


def test_strict_infers_none_of_it(device):
    report = acc_kernel.run(PROGRAM, device=device, strict=True)
    assert [(d.code, d.variable) for d in report.diagnostics if d.severity == "error"] in (
        [("unknown-size", "to")],
        [("unknown-size", "from")],
    )


@pytest.mark.parametrize(
    ("declaration", "element"), [("int *a[4]", "a[i]"), ("struct { int *x; } a[4]", "a[i].x")]
)
def test_pointers_that_were_copied_without_their_targets_are_named(device, declaration, element):
    text = f"""#include <stdlib.h>
int main(void) {{
  {declaration};
  for (int i = 0; i < 4; i++) {element} = calloc(4, sizeof(int));
#pragma acc parallel loop copy(a[1:3])
  for (int i = 1; i < 4; i++)
    for (int j = 0; j < 4; j++) {element}[j] = 1;
}}"""
    errors = [d for d in acc_kernel.run(text, device=device).diagnostics if d.severity == "error"]
    assert [(d.code, d.pos.line, f"`{element}`" in d.message) for d in errors] == [
        ("not-present", 7, True)
    ]

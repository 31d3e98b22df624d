"""What a GPU cannot hold or print is refused on its line. Building for one needs none."""

import os

import pytest

import acc_kernel

MANY = range(4200)
LIMITS = {
    "512 KiB": """
double f(int k) { double t[70000]; for (int j = 0; j < 70000; j++) t[j] = j * k; return t[k]; }
void g(double *o) {
#pragma acc parallel loop copyout(o[0:4])
  for (int i = 0; i < 4; i++) o[i] = f(i);
}""",
    "48 KiB": """
struct sums { double a[400]; } s;
void g(void) {
#pragma acc parallel loop reduction(+:s)
  for (int i = 0; i < 4000; i++) s.a[i % 400] += 1;
}""",
    "more variables": f"""
void g(double *o) {{
  double {", ".join(f"v{k} = {k}" for k in MANY)};
#pragma acc serial copy(o[0:1])
  {{ {" ".join(f"*o += v{k};" for k in MANY)} }}
}}""",
}


@pytest.mark.parametrize("words", LIMITS)
def test_a_kernel_that_does_not_fit_is_refused(words, acc, tmp_path):
    (tmp_path / "big.c").write_text(LIMITS[words] + "\nint main(void) {}\n")
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = acc("cc", "--device=gpu", "-gpu=cc90", "big.c", cwd=tmp_path, env=hidden)
    assert done.returncode == 1
    assert "big.c:4:" in done.stderr and words in done.stderr and "[limit]" in done.stderr


def printing(arguments, device):
    source = f"int n = 2;\n#pragma acc serial\nprintf({arguments});\n"
    return acc_kernel.run(source, device=device)


def test_every_size_of_value_is_printed(device):
    arguments = r""""%*d|%.*f|%zu %td %jd|%hhd %hhx|%.1Lf %c %s 100%%", 4, n, 2, 1.5,
        (size_t)1 << 40, -((long)1 << 40), (long)n, 255, 511, 2.5L, 65, "x" """
    expected = "   2|1.50|1099511627776 -1099511627776 2|-1 ff|2.5 A x 100%"
    assert printing(arguments, device).stdout == expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (f'"{"%d" * 33}"{", n" * 33}', "at most 32"),
        ('"%.*f", n, 1.5', "`%.*f`"),
        ('"%n", &n', "`%n`"),
        ('"%d %d", n', "fewer values"),
    ],
)
def test_what_a_gpu_cannot_print_is_refused(arguments, words):
    [error] = printing(arguments, "cpu").errors
    assert (error.pos.line, words in error.message) == (3, True)

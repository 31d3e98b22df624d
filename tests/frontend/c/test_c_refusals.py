"""What C cannot do on a device is refused by name, on the line marked `// here`."""

import pytest

from acc_kernel.diagnostics import BuildError

PROGRAM = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
{outside}
int main(void) {{
  int a[8], n = 8, i = 0;
{inside}
  return 0;
}}
"""


def region(body, outside=""):
    return outside, f"#pragma acc parallel loop\nfor (i = 0; i < n; i++) {{\n{body}\n}}"


def host(inside, outside=""):
    return outside, inside


def loop(head):
    return host(f"#pragma acc parallel loop\nfor ({head}) // here\n  a[0] = 1;")


CASES = {
    "`rand` exists only on the host": region("a[i] = rand(); // here"),
    "Use `printf`": region('fprintf(stderr, "x"); // here'),
    "`fopen`": region('fopen("x", "r"); // here'),
    "through a pointer": region("a[i] = f(i); // here", "int (*f)(int);"),
    "address of the function `f`": region("void *p = f; // here", "int f(int);"),
    "`asm`": region('__asm__("nop"); // here'),
    "`static` variable `calls`": region(
        "a[i] = f();", "int f(void) {\nstatic int calls; // here\nreturn calls++; }"
    ),
    "vary in number": region("a[i] = f(1, 2);", "int f(int n, ...) // here\n{ return n; }"),
    "`__int128`": region("a[i] = big; // here", "__int128 big;"),
    "it is packed": region(
        "a[i] = p.y; // here", "struct __attribute__((packed)) { char x; int y; } p;"
    ),
    "`s`: it is packed": region(
        "a[i] = p->y; // here", "#pragma pack(1)\nstruct s { char x; int y; } *p;"
    ),
    "`vector_size`": region(
        "v = v + v; // here", "typedef int four __attribute__((vector_size(16))); four v;"
    ),
    "members are not known": region("a[i] = sizeof *p; // here", "struct later *p;"),
    "wide": region("a[i] = L'x'; // here"),
    "Make this one a function": region("a[i] = ({ int k = 0;\nwhile (k < i) k++; // here\nk; });"),
    "directly in its `switch`": region(
        "switch (i) { case 0: if (n) {\ncase 1: // here\na[i] = 0; } }"
    ),
    "`return` would leave the `parallel`": region("if (a[i]) return 1; // here"),
    "`goto` would leave": host("#pragma acc serial\n{\ngoto out; // here\n}\nout:;"),
    "`break` would leave the `kernels`": host(
        "while (n)\n#pragma acc kernels\n{\nbreak; // here\n}"
    ),
    "`goto` would enter the `data`": host("goto in; // here\n#pragma acc data copy(a)\n{ in:; }"),
    "Use `loop` for an inner loop": region(
        "#pragma acc parallel loop // here\nfor (int j = 0; j < n; j++);"
    ),
    "`update` cannot stand inside a compute": region("#pragma acc update self(a) // here"),
    "followed by a `for` loop": host(
        "#pragma acc parallel loop // here\nwhile (i < n) a[i++] = 0;"
    ),
    "not by a declaration": host("#pragma acc data copy(a) // here\nint b = 0;"),
    "statement that it applies to": host("{\n#pragma acc parallel // here\n}"),
    "Put braces": host("if (n)\n#pragma acc wait // here\nn = 0;"),
    "inside a statement": host("n = 1 +\n#pragma acc wait // here\n2;"),
    "only inside a function": host("", "#pragma acc wait // here"),
    "`b` is not declared": host("#pragma acc enter data copyin(b) // here"),
    "`main` is not a variable": host("#pragma acc enter data copyin(main) // here"),
    "followed by a function": host("", "#pragma acc routine seq // here\nint x;"),
    "`g` is not a function": host("", "#pragma acc routine(g) seq // here"),
    "never closed": host("#pragma acc enter data copyin(F(a // here", "#define F(x) x"),
    "`x` is not an integer": loop("float x = 0; x < 1; x += 0.1f"),
    "just add to one variable": loop("i = 1; i < n; i *= 2"),
    "just compare `i`": loop("i = 0; i < n && a[i]; i++"),
    "towards its bound": loop("i = 0; i < n; i--"),
    "`i` wraps round": loop("i = -2; i < sizeof a; i++"),
    "`c` wraps round": loop("unsigned char c = 250; c != 4; c++"),
    "side effect": loop("i = 0; i < n--; i++"),
    "may change `i`": host(
        "#pragma acc parallel loop\nfor (i = 0; i < n; i++) // here\n  a[i++] = 0;"
    ),
    "a local variable hides": host(
        "#pragma acc serial // here\n{ extern int n; a[0] = n; }", "int n;"
    ),
    "`_Atomic`": region("count++; // here", "_Atomic int count;"),
    "under `#pragma acc atomic`": region("p->n++; // here", "struct { _Atomic(int) n; } *p;"),
    "flexible array member": host(
        "#pragma acc enter data copyin(p[0:1], p->x[0:n]) // here", "struct { int n, x[]; } *p;"
    ),
    "missing.h": host("", '#include "missing.h" // here'),
}


@pytest.mark.parametrize("words", CASES)
def test_refused(translate_c, words):
    outside, inside = CASES[words]
    text = PROGRAM.format(outside=outside, inside=inside)
    with pytest.raises(BuildError) as caught:
        translate_c(text)
    (error,) = caught.value.diagnostics
    assert words in error.message
    assert error.pos[:2] == ("a.c", text[: text.index("// here")].count("\n") + 1)


def test_each_faulty_region_is_reported(translate_c):
    inside = region("a[i] = rand();")[1]
    with pytest.raises(BuildError) as caught:
        translate_c(PROGRAM.format(outside="", inside=f"{inside}\n{inside}"))
    assert [error.pos.line for error in caught.value.diagnostics] == [9, 13]


def test_an_error_in_an_inferred_routine_points_to_the_call(translate_c, tmp_path):
    (tmp_path / "noise.h").write_text("\nstatic int noise(void) { return rand(); }\n")
    outside, inside = region("a[i] = noise();", '#include "noise.h"')
    with pytest.raises(BuildError) as caught:
        translate_c(PROGRAM.format(outside=outside, inside=inside))
    (error,) = caught.value.diagnostics
    assert (error.pos[:2], error.related[0].pos[:2]) == (("noise.h", 2), ("a.c", 9))


@pytest.mark.parametrize(
    "line", ["#pragma acc loop", "#pragma ac parallel loop", "#pragma openacc kernels"]
)
def test_a_directive_without_effect_gets_a_warning(translate_c, line):
    unit = translate_c(PROGRAM.format(outside="", inside=f"{line}\nfor (i = 0; i < n; i++);"))
    assert [(d.code, d.severity, d.pos.line) for d in unit.diagnostics] == [
        ("ignored-directive", "warning", 7)
    ]


@pytest.mark.parametrize(
    ("directive", "advised"),
    [
        ("enter data copyin(p)", True),
        ("update self(p)", True),
        ("enter data copyin(p, p[0:n], a)", False),
        ("exit data delete(p)", False),
    ],
)
def test_a_pointer_without_a_section_gets_advice(translate_c, directive, advised):
    unit = translate_c(PROGRAM.format(outside="int *p;", inside=f"#pragma acc {directive}"))
    assert [(d.code, d.variable) for d in unit.diagnostics] == [("loose-directive", "p")] * advised


def test_deep_nesting_is_a_limit(translate_c):
    outside, inside = region("a[i] = " + "(" * 5000 + "1" + ")" * 5000 + ";")
    with pytest.raises(BuildError) as caught:
        translate_c(PROGRAM.format(outside=outside, inside=inside))
    assert [(d.code, d.pos.line) for d in caught.value.diagnostics] == [("limit", 5)]

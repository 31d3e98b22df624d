"""What C++ cannot do on a device is refused by name, on the line marked `// here`."""

import pytest

from acc_kernel.diagnostics import BuildError

HEADERS = "algorithm functional iostream map string vector".split()


def host(inside, outside=""):
    includes = "".join(f"#include <{header}>\n" for header in HEADERS)
    return f"{includes}{outside}\nint main() {{\nint a[8], n = 8;\n{inside}\n}}\n"


def region(body, before="", outside=""):
    loop = f"#pragma acc parallel loop\nfor (int i = 0; i < n; i++) {{\n{body}\n}}"
    return host(f"{before}\n{loop}", outside)


CASES = {
    "`std::cout`": region("std::cout << i; // here"),
    "`throw`": region("if (i) throw 1; // here"),
    "`try`": region("try { a[i] = 1; } catch (...) {} // here"),
    "a declaration as a loop's condition": region("while (int k = a[i]) a[i] = k - 1; // here"),
    "`std::vector::push_back`": region("v.push_back(i); // here", "std::vector<int> v;"),
    "which has a destructor": region("std::vector<int> own(3); // here"),
    "`std::string::find`": region("a[i] = s.find('a'); // here", "std::string s;"),
    "`std::map`": region("a[i] = m[i]; // here", "std::map<int, int> m;"),
    "`std::function`": region("a[i] = f(i); // here", "std::function<int(int)> f;"),
    "`std::vector<bool>`": region("a[i] = v[i]; // here", "std::vector<bool> v(8);"),
    "--managed": region("a[i] = v[i][0]; // here", "std::vector<std::vector<int>> v;"),
    "passed to `far`": region(
        "a[i] = far(v); // here", "std::vector<int> v;", "int far(const std::vector<int> &);"
    ),
    "virtual function `S::f`": region(
        "a[i] = s->f(); // here", "S *s = new S;", "struct S { virtual int f() { return 1; } };"
    ),
    "`dynamic_cast`": region(
        "a[i] = !dynamic_cast<D *>(b); // here",
        "B *b = new D;",
        "struct B { virtual ~B() {} }; struct D : B {};",
    ),
    "through a pointer": region("a[i] = f(i); // here", "int (*f)(int) = 0;"),
    "construct the objects of an array of variable length": region(
        "S row[i + 1]; // here", outside="struct S { int count = 1; };"
    ),
    "form of `new`": region("int *p = new int(i); // here"),
    "`static` variable `calls`": region("static int calls; // here"),
    "initialiser of this `switch`": region("switch (a[i] = 1; i) { default:; } // here"),
    "lambda that copies `a`": region("auto f = [=] { return a[0]; }; // here"),
    "structured binding": region(
        "auto [x, y] = S(); // here", "", "struct S { int x, y; int get() { return x; } };"
    ),
    "points into itself": region(
        "S s(i);", "", "struct S { int own[2], *p; S(int) : p(own + 1) {} }; // here"
    ),
    "has twice": region(
        "a[i] = d.L::x; // here",
        "D d;",
        "struct A { int x; }; struct L : A {}; struct R : A {}; struct D : L, R {};",
    ),
    "return a lambda": region("auto f = [&] { return [=] { return n; }; }; f(); // here"),
    "array of variable length": region("int own[n] = {1}; // here"),
    "this range": region("for (auto &x : m) a[i]++; // here", "std::map<int, int> m;"),
    "virtual function `S::g`": region(
        "a[i] = r.g(); // here", "S s, &r = s;", "struct S { virtual int g() { return 1; } };"
    ),
    "declared inside a function": host(
        "struct L { void f(int *a) {\n#pragma acc serial // here\na[0] = 1; } };"
    ),
    "declared outside any function": host(
        "struct A {}; struct B {}; f(A()); f(B());",
        "template <class T> void f(T) {\n#pragma acc wait // here\n}",
    ),
    "container in only some instances": host(
        "std::vector<int> v(8); f(v); f(a);",
        "template <class T> void f(T &x) {\n#pragma acc update self(x[0:8]) // here\n}",
    ),
    "`v.data()`": host("std::vector<int> v;\n#pragma acc host_data use_device(v) // here\n{}"),
    "starts from itself": host("#pragma acc parallel loop\nfor (int i = i; i < n; i++) {} // here"),
    "undeclared identifier `m`": host("#pragma acc update self(a[0:m]) // here"),
    "not by a declaration": host("#pragma acc data copy(a) // here\nint b;"),
}


@pytest.mark.parametrize("words", CASES)
def test_is_refused(front_end, words):
    text = CASES[words]
    with pytest.raises(BuildError) as refusal:
        front_end(text)
    first = refusal.value.diagnostics[0]
    assert words in first.message
    assert first.pos.line == text[: text.index("// here")].count("\n") + 1


def test_deep_nesting_is_a_limit(front_end):
    with pytest.raises(BuildError) as refusal:
        front_end(host("#pragma acc serial\na[0] = n" + " + n" * 5000 + ";"))
    assert [d.code for d in refusal.value.diagnostics] == ["limit"]

"""Loops and what analysis must say of them. Each table is translated as one file."""

import functools

import pytest
from analysed import regions, translated, value_of

from acc_kernel import ir

PRELUDE = """
double fmax(double, double), fmin(double, double), fabs(double);
int printf(const char *, ...);
typedef struct { double x, y; int n; double *restrict v; double *w; } Cell;
double g[100][100], h[100][100], total;
static int at(int i, int j, int m) { return i * m + j; }
static void set(double *p, int k) { p[k] = k; }
static void fill(double *row, int m) { for (int k = 0; k < m; k++) row[k] = k; }
static void twice(double x, double *out) { *out = 2 * x; }
static void tally(double x) { total += x; }
static int fact(int k) { return k < 2 ? 1 : k * fact(k - 1); }
static void wipe(double *p, int k) { if (k) { p[k] = 0; wipe(p, k - 1); } }
"""
PARAMETERS = """int n, int m, int k, double *restrict a, double *restrict b, double *p, double *q,
    int *restrict idx, double **rows, Cell *restrict c, double s, double t, int u, int v"""
EACH = "for (int i = 0; i < n; i++) "
NEST = EACH + "for (int j = 0; j < m; j++) "


@functools.cache
def analysed(bodies):
    text = PRELUDE + "".join(
        f"void f{k}({PARAMETERS}) {{\n#pragma acc kernels\n{{ {body} }}\n}}\n"
        for k, body in enumerate(bodies)
    )
    found = regions(translated(text))
    return {body: found[f"f{k}"] for k, body in enumerate(bodies)}


def loops_of(table, body):
    site, facts = analysed(tuple(table))[body]
    return [facts.loops[loop] for loop in ir.find(site.body, ir.Loop)]


# One letter a loop, in source order: independent, dependent, unknown, or guarded.
VERDICTS = {
    EACH + "a[i] = b[i] + 1;": "i",
    EACH + "a[i] = a[i - 1];": "d",
    EACH + "a[i] = a[i + 1];": "d",
    EACH + "a[2 * i] = a[2 * i + 1];": "i",
    EACH + "a[2 * i] = a[i];": "d",
    EACH + "a[i] = a[i + n];": "i",
    EACH + "a[i] = a[i + k];": "u",
    EACH + "a[i] = a[n - 1 - i];": "d",
    "for (int i = 0; i < n / 2; i++) { t = a[i]; a[i] = a[n - 1 - i]; a[n - 1 - i] = t; }": "i",
    "for (int i = 0; i < n; i += 2) a[i] = a[i + 1];": "i",
    "for (int i = n; i > 0; i -= 3) a[i] = a[i - 3];": "d",
    "for (int i = 0; i < 4; i++) a[i] = a[i + 4];": "i",
    "for (int i = 0; i < 1; i++) a[0] += 1;": "i",
    "for (int i = 1; i < n; i++) a[i] = a[0];": "i",
    EACH + "a[i] = a[0];": "d",
    EACH + "a[0] += b[i];": "d",
    EACH + "if (i == 0) a[0] = 1;": "i",
    EACH + "{ if (i == 0) continue; a[i] = a[0]; }": "i",
    EACH + "if (i % 2 == 0) a[i] = a[i + 1];": "i",
    EACH + "a[i / 2] = b[i];": "d",
    EACH + "a[i % 8] += 1;": "d",
    EACH + "a[i & 3] += 1;": "d",
    EACH + "a[(i + 1) % n] = b[i];": "i",
    EACH + "a[(unsigned char)i] = b[i];": "u",
    "for (unsigned i = 1; i < 99; i++) a[i] = a[i + 4294967295u];": "u",
    "for (unsigned i = 0; i < 2; i++) a[(i - 1) % 8] = a[7 * i];": "u",
    "for (long i = 0; i < 9; i++) a[(int)(i * 4294967296)] = i;": "u",
    EACH + "a[i * i] = 1 + b[i];": "u",
    EACH + "a[i * k] = b[i];": "g",
    EACH + "a[idx[i]] = b[i];": "u",
    EACH + "a[i] = b[idx[i]];": "i",
    EACH + "a[i + idx[0]] = b[i];": "i",
    EACH + "{ a[i + idx[0]] = b[i]; idx[0]--; }": "d",
    EACH + "{ int j = i + 1; a[j] = a[j] * 2; }": "i",
    EACH + "{ int j = i; if (b[i] > 0) j = 0; a[j] = i; }": "u",
    EACH + "{ u = 2 * i; v = u + 1; a[u] = a[v]; }": "i",
    # Pointers
    EACH + "p[i] = q[i];": "u",
    EACH + "p[i] = a[i];": "i",
    EACH + "p[i] = p[i] * idx[i];": "i",
    EACH + "p[i] = g[0][i];": "u",
    EACH + "{ double *r = a + i; *r = r[0] + 1; }": "i",
    EACH + "{ double *r = a + i; *r = r[1]; }": "d",
    EACH + "{ double *r = b[i] > 0 ? a : b; r[i + 1] = 0; }": "u",
    EACH + "{ char *r = (char *)a; r[i] = a[i]; }": "u",
    NEST + "rows[i][j] = 0;": "ui",
    EACH + "c[i].x = c[i + 1].y;": "i",
    EACH + "c[i].x = c[i + 1].x;": "d",
    EACH + "c[i] = c[i + 1];": "d",
    "for (int i = 0; i < c->n; i++) c->v[i] = c->x * c->w[i];": "i",
    EACH + "c[i].w[0] = i;": "u",
    # Nests
    NEST + "g[i][j] = h[j][i];": "ii",
    NEST + "g[i][j] = g[i - 1][j];": "di",
    NEST + "g[i][j] = g[i][j - 1];": "id",
    NEST + "g[i][j] = g[i - 1][j + 1];": "di",
    EACH + "for (int j = 0; j < i; j++) g[i][j] = g[j][i];": "ii",
    NEST + "a[i] += b[j];": "id",
    NEST + "a[j] += b[i];": "di",
    NEST + "a[i + j] = b[j];": "di",
    NEST + "a[idx[j]] *= s;": "du",
    NEST + "a[i * m + j] = 0;": "ii",
    NEST + "a[j * n + i] += 1;": "ii",
    NEST + "a[i * k + j] = 0;": "gi",
    NEST + "a[i * 100 + j] = 0;": "gi",
    NEST + "a[(i + 1) * (m + 2) + j + 1] = 0;": "ii",
    NEST + "a[i * m + j] = a[(i - 1) * m + j];": "di",
    NEST + "a[i * m + j] = a[i * m + (m - 1 - j)];": "id",
    NEST + "a[i * m + j] = a[i * m + j + 1];": "ud",
    EACH + "for (int j = 0; j <= m; j++) a[i * m + j] = i;": "ui",
    NEST + "for (int l = 0; l < k; l++) a[(i * m + j) * k + l] = 0;": "iii",
    NEST + "for (int l = 0; l < k; l++) a[i * u + j * k + l] = 0;": "gii",
    "for (int i = 0; i < n * m; i++) g[i / m][i % m] = 0;": "i",
    "for (u = 0; u < n; u += k) for (v = u; v < (u + k < n ? u + k : n); v++) a[v]++;": "ii",
    EACH + "{ double *r = &g[i][0]; for (int j = 0; j < 100; j++) r[j] = g[i][j]; }": "ii",
    EACH + "{ double *r = &g[0][0]; r[100 + i] = g[1][i + 1]; }": "d",
    EACH + "for (int e = idx[i]; e < idx[i + 1]; e++) a[e] = i;": "ui",
    EACH + "{ double w[4]; for (int j = 0; j < 4; j++) w[j] = i; a[i] = w[3]; }": "ii",
    # Calls
    NEST + "a[at(i, j, m)] = 0;": "ii",
    EACH + "set(a, i);": "i",
    EACH + "set(a, i / 2);": "d",
    EACH + "fill(a + i * m, m);": "i",
    EACH + "fill(a + i, 2);": "d",
    EACH + "{ twice(b[i], &t); a[i] = t; }": "i",
    EACH + "tally(b[i]);": "d",
    EACH + "a[i] = fact(i);": "i",
    EACH + "wipe(a + i, 1);": "u",
    EACH + 'printf("%d", i);': "u",
    # Control and scalars
    EACH + "{ if (a[i] < 0) break; a[i] = 1; }": "d",
    EACH + "{ switch (idx[i]) { case 1: t = 1; break; default: t = 2; } a[i] = t; }": "i",
    EACH + "{ switch (idx[i]) { case 1: t = 1; break; case 2: t = 2; } a[i] = t; }": "d",
    EACH + "{ if (b[i] > 0) goto skip; t = 1; skip: a[i] = t; }": "d",
    EACH + "{ t = 0; if (b[i] > 0) goto skip; t = 1; skip: a[i] = t; }": "i",
    EACH + "{ u = i; again: a[u] = 1; u++; if (b[u] > 0) goto again; }": "u",
    EACH + "{ u = i; while (b[u] > 0) a[u++] = 1; }": "u",
    EACH + "{ a[i] = t; t = b[i]; }": "d",
    EACH + "{ if (b[i] > 0) t = b[i]; a[i] = t; }": "d",
    EACH + "{ if (b[i] > 0) t = 1; else t = 2; a[i] = t; }": "i",
    EACH + "{ s += b[i]; a[i] = s; }": "d",
    EACH + "if (b[i] > 0) a[u++] = b[i];": "d",
    EACH + "if (b[i] > 0) u = i;": "d",
    "u = 1; " + EACH + "u = u && a[i] > 0;": "i",
    "u = 0; " + EACH + "if (b[i] > 0) u = idx[i] || u;": "i",
    EACH + "if (b[i] > 0) u = idx[i] || u;": "u",
    "u = 1; " + EACH + "u = u && k / idx[i];": "u",
    "u = 1; " + EACH + "u = k / idx[i] && u;": "i",
    "u = 1; " + EACH + "u = u && a[idx[i]] > 0;": "u",
    EACH + "s = s > a[i] ? s : a[i];": "u",
    EACH + "total += c->x * p[i];": "i",
    EACH + "total += *p;": "d",
    EACH + "s += *p;": "i",
    EACH + "if (b[i] > 0) n = i;": "d",
    EACH + "{ if (b[i] > s) { s = b[i]; u = i; } }": "d",
    "for (int i = 0; i < idx[0]; i++) idx[i] = 1;": "d",
    EACH + "{\n#pragma acc atomic\n a[idx[i]] += 1; }": "i",
    EACH + "{\n#pragma acc atomic write\n a[idx[i]] = i; }": "u",
}


@pytest.mark.parametrize("body", VERDICTS)
def test_verdict(body):
    found = loops_of(VERDICTS, body)
    assert "".join("g" if f.guards else f.verdict[0] for f in found) == VERDICTS[body]
    assert all(bool(f.causes) == (f.verdict != "independent") for f in found)


REDUCTIONS = {
    "s += a[i];": "+",
    "s -= a[i];": "+",
    "s = a[i] + s - b[i];": "+",
    "u++;": "+",
    "if (a[i] > 0) u++; else u += 2;": "+",
    "s *= a[i];": "*",
    "s = fmax(s, fabs(a[i]));": "max",
    "s = fmin(fmin(a[i], s), b[i]);": "min",
    "s = a[i] > s ? a[i] : s;": "max",
    "s = s > a[i] ? a[i] : s;": "min",
    "if (a[i] >= s) s = a[i];": "max",
    "if (u > idx[i]) { u = idx[i]; }": "min",
    "u |= idx[i];": "|",
    "u = u & idx[i];": "&",
    "u ^= i;": "^",
    "u = u > i ? u : i;": "max",
    "if ((unsigned)idx[i] > (unsigned)u) u = idx[i];": None,
    "for (int j = 0; j < m; j++) s += a[j];": "+",
    "s = a[i] - s;": None,
    "s = 2 * s + a[i];": None,
    "s += s * a[i];": None,
    "s /= a[i];": None,
    "u += a[i];": None,
    "{ s += a[i]; s *= 2; }": None,
    "if (s < 10) s += a[i];": None,
    "if (a[i] > s) s = b[i];": None,
    "a[i] = (s += 1);": None,
    "u = u || (idx[i] = 1);": None,
}


@pytest.mark.parametrize("body", REDUCTIONS)
def test_reduction(body):
    facts = loops_of([EACH + b for b in REDUCTIONS], EACH + body)[0]
    op = REDUCTIONS[body]
    assert list(facts.reductions.values()) == ([op] if op else [])
    assert facts.verdict == ("independent" if op else "dependent")


# The first loop's privates, those that are conditional, and what is live after it.
SCALARS = {
    EACH + "{ t = b[i]; a[i] = t; }": ("t", "", ""),
    EACH + "{ t = b[i]; a[i] = t; } a[0] = t;": ("t", "", "t"),
    EACH + "{ t = b[i]; a[i] = t; } t = 1; a[0] = t;": ("t", "", ""),
    EACH + "if (b[i] > 0) { t = b[i]; a[i] = t; }": ("t", "t", ""),
    "for (u = 0; u < n; u++) for (v = 0; v < m; v++) g[u][v] = 0; idx[0] = u;": ("uv", "", "u"),
    "while (k--) { a[0] = t; " + EACH + "{ t = b[i]; b[i] = t * t; } }": ("t", "", "t"),
    EACH + "s += a[i]; b[0] = s;": ("", "", "s"),
}


@pytest.mark.parametrize("body", SCALARS)
def test_scalars(body):
    facts = loops_of(SCALARS, body)[0]
    found = (facts.privates, facts.conditional, facts.live_after)
    assert tuple("".join(sorted(v.name for v in part)) for part in found) == SCALARS[body]


CAUSES = {
    EACH + "p[i] = q[i];": ("p", "`p` and `q` may overlap"),
    EACH + "a[i] = a[i - 1];": ("a", "writes `a[i]`, which another reads as `a[i-1]`"),
    EACH + "a[idx[i]] = i;": ("a", "index array `idx`"),
    EACH + "{ a[i] = t; t = b[i]; }": ("t", "an earlier iteration wrote"),
    EACH + "tally(a[i]);": ("total", "`tally` uses"),
}


@pytest.mark.parametrize("body", CAUSES)
def test_cause_names_the_variable(body):
    (cause,) = loops_of(CAUSES, body)[0].causes
    variable, phrase = CAUSES[body]
    assert cause.variable == variable
    assert phrase in cause.message


STRIDES = {
    NEST + "a[i * m + j] = b[j];": [(0, 1), (2, 0)],
    NEST + "g[j][i] = h[i][j];": [(1, 1), (1, 1)],
    EACH + "a[i] = b[idx[i]];": [(2, 1)],
}


@pytest.mark.parametrize("body", STRIDES)
def test_strides(body):
    assert [(f.unit_strides, f.long_strides) for f in loops_of(STRIDES, body)] == STRIDES[body]


# The elements of `a` when n is 10, m is 4 and k is 0, and whether both ends are surely touched.
EXTENTS = {
    EACH + "a[i] = 0;": (range(10), True),
    "for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1];": (range(10), True),
    "for (int i = n; i > 2; i -= 3) a[i] = 0;": (range(4, 11), True),
    "for (int i = m; i > 4; i -= 2) a[i] = 0;": (range(0), True),
    "for (int i = 0; i < n; i += m) a[i] = 0;": (range(10), False),
    NEST + "a[i * m + j] = 0;": (range(40), True),
    EACH + "if (i > 0) b[i] = a[i - 1];": (range(9), True),
    EACH + "if (i != 0) b[i] = a[i - 1];": (range(9), True),
    EACH + "if (b[i] > 0) a[i + 2] = 0;": (range(2, 12), False),
    EACH + "b[i] = a[(i + 1) % n];": (range(10), False),
    EACH + "set(a + 1, i);": (range(1, 11), True),
    "for (int i = 0; i < k; i++) a[i + 1] = a[i - 1];": (range(0), True),
    "for (int i = 0; i < k; i++) a[50 + i] = 0; a[3] = 1;": (range(3, 4), True),
    EACH + "a[idx[i]] = 0;": None,
    EACH + "wipe(a, i);": None,
    "n = idx[0]; " + EACH + "a[i] = 0;": None,
}


@pytest.mark.parametrize("body", EXTENTS)
def test_extent(body):
    site, facts = analysed(tuple(EXTENTS))[body]
    extent = facts.extent(next(c.var for c in site.captures if c.var.name == "a"))
    if extent is not None:
        first, last = (value_of(end, n=10, m=4, k=0) for end in (extent.first, extent.last))
        extent = range(first, last + 1), extent.exact
    assert extent == EXTENTS[body]

"""Right and wrong answers to each exercise, by its label, as edits of its solution.

`@` stands for a directive's sentinel, and `<<C||Fortran>>` is as in the tutorials' source. A wrong
answer has the words that its verdict must contain.
"""

from typing import NamedTuple


class Answer(NamedTuple):
    name: str
    edits: dict[str, str]  # every occurrence is replaced
    refusal: str = ""


def right(name, edits):
    return Answer(name, edits)


def wrong(name, refusal, edits):
    return Answer(name, edits, refusal)


def options(words):
    return {"%%acc": f"%%acc {words}"}


NOT_PARALLEL, WARNED, MOVED = "must run in parallel", "must get no warning", "must move at most"
NOT_COMPUTED, OTHER_INPUT = "must come from the parallel loops", "✗ With `"
IN_A_KERNEL = "in a parallel kernel"

CIRCLE = "parallel loop collapse(2) reduction(+:inside)"
ROW_ROUTINE = {
    " collapse(2)": "",
    "<<for (long x = -radius; x <= radius; x++)\n      if (x * x + y * y <= radius * radius) "
    "inside++;||do x = -radius, radius\n      if (x * x + y * y <= radius * radius) "
    "inside = inside + 1\n    end do>>": "inside = inside + row(y, radius)<<;||>>",
    "<<int main||end program>>": (
        "<<@ routine seq\nlong row(long y, long radius) {\nlong n = 0;\n"
        "for (long x = -radius; x <= radius; x++) n += x * x + y * y <= radius * radius;\n"
        "return n;\n}\nint main"
        "||contains\ninteger(8) function row(y, radius)\n@ routine seq\n"
        "integer(8), value :: y, radius\ninteger(8) :: x\nrow = 0\ndo x = -radius, radius\n"
        "if (x * x + y * y <= radius * radius) row = row + 1\nend do\nend function\nend program>>"
    ),
}
LONGEST_IN_TWO_STEPS = {
    "reduction(max:longest)": "copy(longest)",
    "<<if (steps > longest) longest = steps;||longest = max(longest, steps)>>": (
        "<<int seen;\n@ atomic read\nseen = longest;\n"
        "if (steps > seen) {\n@ atomic write\nlongest = steps;\n}"
        "||@ atomic read\nn = longest\n"
        "if (steps > n) then\n@ atomic write\nlongest = steps\nend if>>"
    ),
}
PRIMES = "parallel loop copy(found, list)"
CAPTURE = (
    "<<@ atomic capture\n      slot = found++;"
    "||@ atomic capture\n      found = found + 1\n      slot = found\n      @ end atomic>>"
)
IN_TWO_STEPS = (
    "<<@ atomic read\nslot = found;\n@ atomic update\nfound++;"
    "||@ atomic read\nslot = found\n@ atomic update\nfound = found + 1\nslot = slot + 1>>"
)
PRINTED_PRIMES = {
    "<<found, sum);||found, ' primes, which add up to ', sum(int(list(:found), 8))>>": (
        "<<17984, 1709600813L);||17984, ' primes, which add up to ', 1709600813>>"
    )
}
ROD = "copy(t) copyin(heater) create(flow)"
NO_ROD_REGION = {f"@ data {ROD}": "", "<<||@ end data>>": ""}
PROBE = "update self(<<t[5*n + n/2 : 1]||t(n/2, 6)>>)"
PEAK = "update device(<<price[2:1]||price(3:3)>>)"
STIFFNESS = "enter data copyin(<<s->stiffness[0:n]||s%stiffness>>)"
DROP_STIFFNESS = "@ exit data delete(<<s->stiffness[0:s->n]||s%stiffness>>)"
COLOURS = "gang vector collapse(2)"
PIXELS = "<<for (int p||do p>>"
QUEUE = "async(<<top / BAND % 2||mod(top / band, 2)>>)"
BAND = "update self(<<image[top:BAND]||image(:, top:top+band-1)>>)"
CROWDED = (
    "<<@ parallel loop reduction(+:crowded)\nfor (int i = 0; i < n; i++) crowded += gap[i] < limit;"
    "||@ kernels\ncrowded = count(gap < limit)\n@ end kernels>>"
)
POND = "copyin(hill_x, hill_y, height, speed) create(depth)"
GAUGE = "update self(<<water[n-1:1]||water(n:n)>>)"
SWING = "<<first : last - first + 1||first:last>>"


def counting_loop(clauses=""):
    """A loop that adds up ones, with these clauses."""
    return (
        f"<<@ parallel loop {clauses}\nfor (int i = 0; i < n; i++) if (gap[i] < limit) crowded++;"
        f"||block\ninteger :: i\n@ parallel loop {clauses}\ndo i = 1, n\n"
        "if (gap(i) < limit) crowded = crowded + 1\nend do\nend block>>"
    )


ANSWERS = {
    "circle": [
        right("outer loop only", {" collapse(2)": ""}),
        right("kernels", {"parallel loop": "kernels loop"}),
        right("retyped", {"x = -radius": "<<x=-radius||X=-RADIUS>>"}),
        right("a routine for each row", ROW_ROUTINE),
        wrong("serial", NOT_PARALLEL, {"parallel loop": "serial loop"}),
        wrong(
            "parallel with no loop",
            NOT_PARALLEL,
            {
                CIRCLE: "parallel reduction(+:inside)",
                "<<||\n\n  print '(a, i0)'>>": "\n@ end parallel\nprint '(a, i0)'",
            },
        ),
        wrong("one gang", "at least 2 gangs", {CIRCLE: f"{CIRCLE} num_gangs(1) vector_length(1)"}),
        wrong("inferred reduction", "implicit-reduction", {" reduction(+:inside)": ""}),
        wrong(
            "counted on the host, and passed through a kernel",
            IN_A_KERNEL,
            {
                f"@ {CIRCLE}": "",
                "<<  printf(\"points||  print '(a, i0)'>>": (
                    "<<long counted = inside; inside = 0;||y = inside; inside = 0>>\n"
                    "@ parallel loop reduction(max:inside)\n"
                    "<<for (int i = 0; i < 99999; i++) if (counted > inside) inside = counted;"
                    '\nprintf("points'
                    "||do x = 1, 99999\ninside = max(inside, y)\nend do\nprint '(a, i0)'>>"
                ),
            },
        ),
        wrong(
            "printed",
            OTHER_INPUT,
            {"<<\", inside);||'points: ', inside>>": "<<\", 78539677L);||'points: ', 78539677>>"},
        ),
    ],
    "walks": [
        right(
            "atomic sum",
            {
                "reduction(+:all_steps)": "copy(all_steps)",
                "<<all_steps +=||all_steps = all_steps>>": (
                    "@ atomic update\n<<all_steps +=||all_steps = all_steps>>"
                ),
            },
        ),
        right("kernels", {"parallel loop": "kernels loop independent"}),
        wrong("read, then write", WARNED, LONGEST_IN_TWO_STEPS),
        wrong("one race left", WARNED, {"reduction(max:longest)": "copy(longest)"}),
        wrong("seq", NOT_PARALLEL, {"parallel loop": "parallel loop seq"}),
        wrong("wrong operator", "must print", {"max:longest": "+:longest"}),
    ],
    "rod": [
        right("zeroed on the device", {ROD: "copyout(zero: t) copyin(heater) create(flow)"}),
        right(
            "enter and exit",
            {
                f"data {ROD}": "enter data copyin(t, heater) create(flow)",
                "<<  printf(||@ end data>>": (
                    "@ exit data copyout(t) delete(heater, flow)\n<<printf(||>>"
                ),
            },
        ),
        wrong("managed", "`--managed`", NO_ROD_REGION | options("--managed")),
        wrong("multicore", "`--device multicore`", NO_ROD_REGION | options("--device multicore")),
        wrong("copy for all", MOVED, {ROD: "copy(t, heater, flow)"}),
        wrong("never copied back", "must print", {"copy(t)": "copyin(t)"}),
    ],
    "probe": [
        right("one row", {PROBE: "update self(<<t[5*n:n]||t(:, 6)>>)"}),
        right("host for self", {"update self": "update host"}),
        wrong("whole plate", MOVED, {PROBE: "update self(<<t[0:n*n]||t>>)"}),
        wrong("wrong way", "must print", {"update self": "update device"}),
        wrong(
            "multicore", "`--device multicore`", {f"@ {PROBE}": ""} | options("--device multicore")
        ),
    ],
    "primes": [
        right("unchecked but right", options("--no-check")),
        right("kernels", {PRIMES: "kernels loop independent copy(found, list)"}),
        wrong("seq", NOT_PARALLEL, {PRIMES: f"{PRIMES} seq"}),
        wrong(
            "kernels that stays sequential",
            NOT_PARALLEL,
            {"parallel loop": "kernels loop", "@ atomic capture": "", "<<||@ end atomic>>": ""},
        ),
        wrong("read, then update", WARNED, {CAPTURE: IN_TWO_STEPS}),
        wrong("printed", OTHER_INPUT, PRINTED_PRIMES),
        wrong(
            "searched on the host",
            IN_A_KERNEL,
            {
                f"@ {PRIMES}": "",
                "@ atomic capture": "",
                "<<||@ end atomic>>": "",
                "<<  for (int i = 0; i < found;||  print '(i0, a>>": (
                    "<<@ parallel loop reduction(+:sum)\nfor (int i = 0; i < found;"
                    "||@ kernels\nd = maxval(list)\n@ end kernels\nprint '(i0, a>>"
                ),
            },
        ),
    ],
    "gaps": [
        right("second array copied too", {"copy(a) create(old)": "copy(a, old)"}),
        right(
            "temporaries",
            {
                "<<a[i] = old[i + 1] - old[i];||a(i) = old(i + 1) - old(i)>>": (
                    "<<{ long right = old[i + 1], left = old[i]; a[i] = right - left; }"
                    "||block\ninteger(8) :: right\nright = old(i + 1)\n"
                    "a(i) = right - old(i)\nend block>>"
                )
            },
        ),
        right(
            "copied on the host",
            {
                "@ data copy(a) create(old)": (
                    "<<for (int i = 0; i < N; i++) old[i] = a[i];||old = a>>\n"
                    "@ data copy(a) copyin(old)"
                ),
                "<<@ parallel loop\n    for (int i = 0; i < N; i++) old[i] = a[i];"
                "||@ kernels\n  old = a\n  @ end kernels>>": "",
            },
        ),
        wrong(
            "second loop in sequence",
            NOT_PARALLEL,
            {
                "@ parallel loop\n<<    for (int i = 0; i < N - 1||  do i>>": (
                    "@ serial loop\n<<for (int i = 0; i < N - 1||do i>>"
                ),
            },
        ),
        wrong(
            "the formula",
            IN_A_KERNEL,
            {"<<old[i + 1] - old[i]||old(i + 1) - old(i)>>": "2 * i + 1"},
        ),
        wrong(
            "subtracted on the host",
            IN_A_KERNEL,
            {
                "copy(a)": "copyin(a)",
                "@ parallel loop\n<<    for (int i = 0; i < N - 1||  do i>>": (
                    "@ update self(old)\n<<for (int i = 0; i < N - 1||do i>>"
                ),
            },
        ),
        wrong(
            "still reads the neighbour",
            WARNED,
            {"<<old[i + 1]||old(i + 1)>>": "<<a[i + 1]||a(i + 1)>>"},
        ),
    ],
    "tariff": [
        right("queued", {PEAK: f"{PEAK} async\n@ wait"}),
        right("if present", {PEAK: f"{PEAK} if_present"}),
        wrong("all prices", MOVED, {PEAK: "update device(price)"}),
        wrong("another price", "must print", {PEAK: "update device(<<price[1:1]||price(2:2)>>)"}),
        wrong(
            "multicore", "`--device multicore`", {f"@ {PEAK}": ""} | options("--device multicore")
        ),
    ],
    "springs": [
        right(
            "create and update",
            {
                STIFFNESS: STIFFNESS.replace("copyin", "create")
                + "\n@ "
                + STIFFNESS.replace("enter data copyin", "update device")
            },
        ),
        right("finalize", {DROP_STIFFNESS: f"{DROP_STIFFNESS} finalize"}),
        wrong("left behind", "freed-while-mapped", {DROP_STIFFNESS: ""}),
        wrong("never filled", "must print", {STIFFNESS: STIFFNESS.replace("copyin", "create")}),
        wrong("managed", "`--managed`", options("--managed")),
    ],
    "product": [
        right("collapsed", {"loop gang": "loop gang vector collapse(2)", "@ loop vector": ""}),
        right("workers, to which lanes are added", {"loop vector": "loop worker"}),
        right("workers too", {"loop gang": "loop gang worker"}),
        wrong(
            "advice silenced",
            "uncoalesced",
            {
                "loop gang": "loop gang vector",
                "@ loop vector": "@ loop seq",
                "<<* y[j];||* y(j)>>": "<<* y[j]; //||* y(j) !>> acc-ignore: uncoalesced",
            },
        ),
        wrong("no lanes", "✗", {"loop vector": "loop seq"}),
        wrong("serial", NOT_PARALLEL, {"parallel loop": "serial loop"}),
    ],
    "colours": [
        right("inner loop", {COLOURS: "seq", PIXELS: f"@ loop gang vector\n{PIXELS}"}),
        right("left to the compiler", {COLOURS: "collapse(2)"}),
        wrong(
            "only `num_gangs` removed",
            "at least 100 gangs",
            {COLOURS: "gang", PIXELS: f"@ loop vector\n{PIXELS}"},
        ),
        wrong("only collapsed", "at least 100 gangs", {COLOURS: f"{COLOURS} num_gangs(1)"}),
        wrong(
            "many gangs with no work",
            "only 3 get any",
            {COLOURS: "gang num_gangs(200)", PIXELS: f"@ loop vector\n{PIXELS}"},
        ),
        right("many gangs with work", {COLOURS: f"{COLOURS} num_gangs(200)"}),
        wrong("a few gangs", "at least 100 gangs", {COLOURS: f"{COLOURS} num_gangs(8)"}),
    ],
    "bands": [
        right(
            "kernels and copies apart",
            {f"{BAND} {QUEUE}": f"{BAND} async(2) wait(1)", QUEUE: "async(1)"},
        ),
        right(
            "waits before it reuses a queue",
            {"@ parallel loop": f"@ {QUEUE.replace('async', 'wait')}\n@ parallel loop"},
        ),
        right("a queue for each band", {QUEUE: "async(top)"}),
        wrong("wait inside", "free to overlap", {f"{BAND} {QUEUE}": f"{BAND} {QUEUE}\n@ wait"}),
        wrong("one queue", "free to overlap", {QUEUE: "async(1)"}),
        wrong(
            "queues that wait for each other",
            "free to overlap",
            {f"{BAND} {QUEUE}": f"{BAND} async(2) wait(1)", QUEUE: "async(1) wait(2)"},
        ),
        wrong(
            "copy does not wait", WARNED, {f"{BAND} {QUEUE}": f"{BAND} async(2)", QUEUE: "async(1)"}
        ),
    ],
    "join": [
        right("the host waits", {"@ parallel loop async(1) wait(2)": "@ wait\n@ parallel loop"}),
        right("a third queue", {"async(1) wait(2)": "async(3) wait(1, 2)"}),
        right("cosines with no queue", {" async(2)": "", " wait(2)": ""}),
        wrong("one queue", "take turns", {"async(2)": "async(1)"}),
        wrong("in turn", "take turns", {"async(2)": "async(2) wait(1)"}),
        wrong(
            "unchecked",
            "✗",
            {" wait(2)": "", "async(1)": "async(3)", "async(2)": "async(1)"}
            | options("--no-check"),
        ),
        wrong(
            "just ones",
            OTHER_INPUT,
            {"<<sines[i] * sines[i] + cosines[i] * cosines[i]||sines(i)**2 + cosines(i)**2>>": "1"},
        ),
    ],
    "crowded": [
        right("a loop", {CROWDED: counting_loop("reduction(+:crowded)")}),
        right("with a data clause", {CROWDED: counting_loop("reduction(+:crowded) copyin(gap)")}),
        wrong("seq", NOT_PARALLEL, {CROWDED: counting_loop("seq copy(crowded)")}),
        wrong("its own limit", OTHER_INPUT, {"< limit": "< <<0.01||0.01d0>>"}),
        wrong("the others", "must leave `crowded`", {"< limit": ">= limit"}),
    ],
    "decay": [
        right("no inner map", {"<<for||do>> map(tofrom: mass)": "<<for||do>>"}),
        right(
            "enter and exit",
            {
                "target data map(tofrom: mass)": "target enter data map(to: mass)",
                "<<  printf(||!$omp end target data>>": (
                    "<<#pragma ||!$>>omp target exit data map(from: mass)\n<<printf(||>>"
                ),
            },
        ),
        wrong(
            "always",
            "at most 2 copies",
            {"<<for||do>> map(tofrom": "<<for||do>> map(always, tofrom"},
        ),
        wrong("never copied back", "must print", {"data map(tofrom": "data map(to"}),
    ],
    "loops": [
        right("outer loops", {" collapse(2)": ""}),
        right("kernels", {"parallel loop": "kernels loop"}),
        wrong(
            "one left on the host",
            "at least 4 kernels",
            {"@ parallel loop collapse(2) reduction(max:highest)": ""},
        ),
        wrong(
            "the stone in place of the bed",
            IN_A_KERNEL,
            {
                "<<(void) {\n@ parallel loop collapse(2)\n  for (int y = 0"
                "||:: bed\n    @ parallel loop collapse(2)>>": (
                    "<<(void) {\nfor (int y = 0||:: bed>>"
                ),
                "<<for (int y = N / 2||do y = n / 2>>": (
                    "@ parallel loop\n<<for (int y = N / 2||do y = n / 2>>"
                ),
            },
        ),
        wrong("inferred reduction", "implicit-reduction", {" reduction(max:highest)": ""}),
    ],
    "placed": [
        right(
            "speed made there",
            {POND: "copyin(hill_x, hill_y, height) create(depth) create(zero: speed)"},
        ),
        right("hills left to their loop", {"hill_x, hill_y, height": "height"}),
        wrong("copy for all", MOVED, {POND: "copy(hill_x, hill_y, height, speed, depth)"}),
        wrong(
            "no stone",
            "must print",
            {POND: "copyin(hill_x, hill_y, speed) create(zero: depth, height)"},
        ),
    ],
    "valley": [
        right("array reduction", {"copy(fields)": "reduction(+:fields)", "@ atomic update": ""}),
        right("water only goes in", {"data copy(water": "data copyin(water"}),
        wrong("whole array for the gauge", MOVED, {GAUGE: "update self(<<water[0:n]||water>>)"}),
        wrong("race made sequential", NOT_PARALLEL, {"copy(fields)": "copy(fields) seq"}),
        wrong("race left", WARNED, {"@ atomic update": ""}),
    ],
    "tide": [
        right("one more than needed", {SWING: "<<first : last - first + 2||first:last+1>>"}),
        right("host for self", {"update self": "update host"}),
        wrong("whole array", MOVED, {SWING: "<<0:N||:>>"}),
        wrong(
            "unchecked",
            WARNED,
            {SWING: "<<first : last - first||first:last-1>>"} | options("--no-check"),
        ),
        wrong(
            "silenced",
            WARNED,
            {
                SWING: "<<first : last - first||first:last-1>>",
                "<<fabs(smooth[i]));||abs(smooth(i)))>>": (
                    "<<fabs(smooth[i])); //||abs(smooth(i))) !>> acc-ignore: stale-host"
                ),
            },
        ),
        wrong(
            "the last reading left out",
            OTHER_INPUT,
            {
                SWING: "<<first : last - first||first:last-1>>",
                "<<i <= last||i = first, last>>": "<<i < last||i = first, last - 1>>",
            },
        ),
        wrong("this section only", OTHER_INPUT, {SWING: "<<999:402||999:1401>>"}),
    ],
}

# One answer for each way of being right or wrong. test_tutorials.py tries every solution.
IN_CI = {
    "circle": ["parallel with no loop", "one gang", "printed"],
    "walks": ["seq"],
    "rod": ["managed", "multicore"],
    "primes": ["unchecked but right", "kernels that stays sequential", "read, then update"],
    "gaps": ["second array copied too", "the formula"],
    "colours": ["only `num_gangs` removed", "many gangs with no work"],
    "bands": ["kernels and copies apart", "waits before it reuses a queue", "wait inside"],
    "join": ["in turn"],
    "crowded": ["its own limit"],
    "tide": ["unchecked", "silenced"],
}

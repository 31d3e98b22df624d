"""In a notebook the second look follows the report, and changes it in place."""

from notebook_kernel import started

CELL = """%%acc --device cpu --label stale
int n = 4000;
double *a = calloc(n, 8), *b = calloc(n, 8), *names[2] = {a, b};
#pragma acc data copyin(a[0:n]) copyout(b[0:n])
for (int step = 0; step < 2; step++) {
  names[n % 2][1234] += 1;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) b[i] = a[i] + 1;
}
printf("%g\\n", b[1234]);
"""


def test_the_report_comes_first_and_an_exercise_waits(tmp_path, second_look):
    with started(tmp_path) as kernel:
        outcome = kernel.run(CELL)
        assert outcome.stdout == "1\n"
        assert "is to follow" in outcome.shown("text/plain")
        while "stale-device" not in str(message := kernel.client.get_iopub_msg(timeout=120)):
            assert message["msg_type"] != "stream"
        assert message["msg_type"] in ("update_display_data", "comm_msg")

        kernel.run(CELL.replace("1234", "77"))
        verdict = kernel.run("from acc_magics.exercises import check; print(check('stale'))")
        assert "Not yet." in verdict.stdout and "a[77]" in verdict.stdout

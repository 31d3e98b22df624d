"""wording.py and the runtime each fill the templates of codes.py, and must do so alike."""

import re
import subprocess

# Its finding has fields, an optional part, a related line and two cures that are sentences.
PARTLY_PRESENT = """int main(int argc, char **argv) {
  int store[64], *a = store;
#pragma acc enter data copyin(a[0:8 * argc])
#pragma acc update self(a[4:8 * argc])
}
"""


def test_an_executable_words_a_finding_as_a_report_does(run, acc, tmp_path):
    source, executable = tmp_path / "partly.c", tmp_path / "partly"
    source.write_text(PARTLY_PRESENT)
    [found] = [d for d in run(None, "--device cpu", source).diagnostics if d.severity == "error"]
    assert found.code == "partly-present" and found.related and len(found.cures) == 2

    built = acc("cc", "--device", "cpu", source, "-o", executable)
    assert built.returncode == 0, built.stderr
    said = subprocess.run([executable], capture_output=True, text=True).stderr
    assert re.sub(r"\S*partly\.c:", "", said).splitlines() == [
        f"{found.pos.line}: error: {found.message} [{found.code}]",
        *(f"{related.pos.line}: note: {related.message}" for related in found.related),
        *(f"  cure: {cure.title}" for cure in found.cures),
    ]

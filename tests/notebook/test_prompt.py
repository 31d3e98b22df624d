"""Typing a program's input in a real JupyterLab."""

import pytest

pytestmark = pytest.mark.slow
lab_server = pytest.importorskip("lab_server")  # a GPU machine may have no browser

SUM = """%%acc --device serial
int n, sum = 0;
for (printf("next? "); scanf("%d", &n) == 1; printf("so far %d, next? ", sum)) sum += n;
printf("total %d\\n", sum);"""

# An answered prompt keeps the focus while it fades.
NEW_PROMPT = ".jp-OutputArea-stdin-item:not(.jp-OutputArea-stdin-hiding) input:focus"


def test_scanf_prompts_until_the_input_is_ended(tmp_path):
    with lab_server.chromium() as browser, lab_server.lab(tmp_path, browser) as lab:
        lab.create("sum.ipynb", SUM)
        cell = lab.cell(0)
        cell.locator(".cm-line").first.click()
        lab.page.keyboard.press("Control+Enter")
        output = cell.locator(".jp-OutputArea")
        for question, answer in (("next?", "3"), ("so far 3", "4"), ("so far 7", "^D")):
            lab_server.expect(output).to_contain_text(question)
            output.locator(NEW_PROMPT).fill(answer)
            lab.page.keyboard.press("Enter")
        lab_server.expect(output).to_contain_text("total 7")

"""A learner's way from the welcome page to a solved exercise, in a real JupyterLab."""

import pytest
from acc_magics.exercises import on_gpu

from acc_kernel.course import WELCOME, lessons, welcome

pytestmark = pytest.mark.slow
lab_server = pytest.importorskip("lab_server")  # a GPU machine may have no browser
expect = lab_server.expect


def test_from_the_welcome_page_to_a_solved_exercise(tmp_path):
    with lab_server.chromium() as browser, lab_server.lab(tmp_path, browser) as lab:
        lessons.copy_missing(lab.folder)
        welcome.write(lab.folder)
        lab.open(WELCOME)
        page = lab.page
        row = page.locator("tr", has_text="computing π")
        expect(row).to_contain_text("0 of 2 solved")
        row.get_by_role("link", name="C", exact=True).click()
        notebook = page.get_by_role("tabpanel", name="01-pi.ipynb")
        expect(notebook.locator("h1")).to_contain_text("computing π")
        idle = "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus === 'idle'"
        page.wait_for_function(idle)
        cells = lessons.read(lab.folder / "c/01-pi.ipynb").cells

        def run(words, text=None):
            index = next(n for n, cell in enumerate(cells) if cell.source.startswith(words))
            script = """([index, text]) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.activeCellIndex = index;
                if (text) notebook.activeCell.model.sharedModel.setSource(text);
                return notebook.scrollToItem(index);
            }"""
            page.evaluate(script, [index, text])
            lab.command("notebook:run-cell")
            return notebook.locator(".jp-Cell.jp-mod-active")

        cell = run("%%acc --label parallel")
        expect(cell.locator(".cm-lineNumbers")).to_be_visible()
        if not on_gpu():
            expect(cell.locator(".acc-recorded")).to_contain_text("Recorded, not your run")
            cell.get_by_text("Explore the recording").click()
            frame = cell.frame_locator(".acc-recording iframe")
            expect(frame.get_by_role("tab", name="CUDA")).to_be_visible()

        solution = next(c.metadata.solution for c in cells if "solution" in c.metadata)
        run("%%acc --label circle", solution)
        expect(run('check("circle"')).to_contain_text("Solved.")
        run("%%acc --label circle", solution.replace("circle", "circel"))
        expect(run('check("circle"')).to_contain_text("has been run again")

        page.locator(".lm-DockPanel-tabBar").get_by_text(WELCOME).click()
        lab.command("notebook:run-all-cells")
        expect(row).to_contain_text("1 of 2 solved")

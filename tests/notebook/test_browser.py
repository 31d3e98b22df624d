"""Reports in a real JupyterLab and as pages, in Chromium."""

import re
import shutil
from pathlib import Path

import pytest

import acc_kernel

pytestmark = pytest.mark.slow
lab_server = pytest.importorskip("lab_server")  # a GPU machine may have no browser
nbconvert = pytest.importorskip("nbconvert")
expect = lab_server.expect

HEAT = """%%acc --device cpu
#include <stdio.h>
double u[200000], v[200000]; // </script></iframe><img src=x onerror="top.broken=1"> $a$
int main(void) {
  u[0] = 1;
  for (int step = 0; step < 12; step++) {
#pragma acc parallel loop
    for (int i = 1; i < 199999; i++) v[i] = (u[i - 1] + u[i + 1]) / 2;
#pragma acc parallel loop
    for (int i = 1; i < 199999; i++) u[i] = v[i];
  }
  printf("<b>%.4f</b>\\n", u[2]);
}"""
RACE = """%%acc --device cpu
program shift
  integer :: i, a(100) = 1
  !$acc parallel loop
  do i = 2, 100
    a(i) = a(i - 1) + 1
  end do
  !$acc end parallel loop
end program"""
# Two races, and a line of only spaces, as Enter leaves. It is too long to be stored in each button.
TWO_RACES = f"""%%acc --device cpu
/*
Program to add up numbers. {"And so on. " * 1200}
*/
int main(void) {{
  int sum = 0, product = 1;
{"  "}
#pragma acc parallel loop copy(sum)
  for (int i = 0; i < 9; i++) sum += i;
#pragma acc parallel loop copy(product)
  for (int i = 1; i < 9; i++) product *= i;
}}"""
SWEEP = f"""%%acc --device serial --sweep N=1,2 --label {"a_very_long_label" * 6}
printf("%d", N);"""
RELEASED = Path(__file__).with_name("released.ipynb")  # outputs that version 0.1.0 saved


@pytest.fixture(scope="module")
def browser():
    with lab_server.chromium() as started:
        yield started


def explore(frame, page):
    """Zoom, pan, and go from an event to its line and back, by mouse and by keyboard."""
    canvas = frame.locator("canvas")

    def view():
        return [float(canvas.get_attribute(f"data-{end}")) for end in ("from", "to")]

    expect(canvas).to_have_attribute("data-from", "0")
    _, end = view()
    canvas.focus()
    page.keyboard.press("ArrowRight")
    status = frame.locator("#timeline [role=status]")
    for _ in range(4):
        if not status.inner_text().startswith("kernel"):
            page.keyboard.press("ArrowDown")
    expect(status).to_contain_text("kernel, line 7")
    page.keyboard.press("ArrowRight")
    expect(frame.locator("#source .selected .acc-number")).to_have_text("9")
    for _ in range(3):
        frame.get_by_label("Zoom in").click()
    start, stop = view()
    assert stop - start == pytest.approx(end * 0.4**3)

    middle = "() => [timeline.x((timeline.chosen.start + timeline.chosen.end) / 2), "
    x, y = canvas.evaluate(middle + "timeline.chosen.row.y + 8]")
    canvas.press("Escape")
    expect(frame.locator("#source .selected")).to_have_count(0)
    position = {"x": min(max(x, 100), 700), "y": y}
    canvas.hover(position=position)
    expect(frame.locator(".tip")).to_contain_text("kernel, line 9")
    canvas.click(position=position)
    expect(frame.locator("#source .selected .acc-number")).to_have_text("9")
    canvas.drag_to(canvas, source_position={"x": 400, "y": 8}, target_position={"x": 300, "y": 8})
    assert view()[0] > start

    frame.locator("#source tr[data-line='0:7']").click()
    expect(canvas).to_have_attribute("data-line", "0:7")
    frame.locator("#source tr[data-line='0:10']").click()
    expect(canvas).to_have_attribute("data-line", "0:9")
    frame.locator("#source tr[data-line='0:8']").click()
    frame.get_by_role("tab", name="Generated code").click()
    expect(frame.locator("[data-generated] .selected", has_text="v[").first).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(frame.get_by_role("tabpanel")).to_contain_text("to device")


def expect_the_saved_report(root):
    expect(root.get_by_text("repeated-transfer").first).to_be_visible()
    expect(root.get_by_text("#pragma acc data copy(u, v)").first).to_be_visible()
    picture = root.locator("img[alt^='Timeline']").first
    expect(picture).to_be_visible()
    expect(picture).to_have_js_property("naturalWidth", 860)
    expect(root.locator("img[alt^='A race on a(']")).to_be_visible()
    expect(root.get_by_text("model not found").filter(visible=True)).to_have_count(0)


def test_a_notebook_is_run_explored_saved_and_reopened(browser, tmp_path):
    with lab_server.lab(tmp_path, browser) as lab:
        page, requests = lab.page, []
        page.on("request", lambda request: requests.append(request.url))
        lab.create("heat.ipynb", HEAT, RACE, "x = 1")
        types = "[...jupyterapp.shell.currentWidget.model.cells].map((cell) => cell.mimeType)"
        assert page.evaluate(types)[:2] == ["text/x-c++src", "text/x-acc-fortran"]
        assert "python" in page.evaluate(types)[2]
        expect(lab.cell(0).locator(".cm-line span", has_text="double")).to_have_text("double")

        cell = lab.run(0)
        frame = cell.frame_locator("iframe")
        expect(cell.get_by_text("<b>0.")).to_be_visible()
        explore(frame, page)
        expect(cell.locator(".acc-still")).to_be_hidden()
        lab.theme("Dark")
        expect(frame.locator("html")).to_have_css("color-scheme", "dark")
        expect(lab.run(1).locator(".acc-card").first).to_contain_text("race")
        lab.command("docmanager:save")
        shutil.copy(lab.folder / "heat.ipynb", lab.folder / "trusted.ipynb")

        frame.get_by_role("tab").first.click()
        frame.locator("canvas").click()
        count = cell.locator(".jp-InputPrompt").inner_text()
        page.keyboard.press("Shift+Enter")
        expect(cell.locator(".jp-InputPrompt")).not_to_have_text(count)
        assert page.evaluate("window.broken") is None

        saved = (lab.folder / "trusted.ipynb").read_text()
        (lab.folder / "foreign.ipynb").write_text(saved.replace("x = 1", "x = 2"))
        for name, styles in (("trusted.ipynb", 1), ("foreign.ipynb", 0)):
            lab.open(name)
            expect_the_saved_report(page)
            expect(lab.cell(0).locator(".acc style")).to_have_count(styles)
        assert all(url.startswith((lab.url, "data:", "blob:")) for url in requests)

        shutil.copy(RELEASED, lab.folder)
        lab.open(RELEASED.name)
        expect(page.get_by_text("repeated-transfer").first).to_be_visible()
        expect(page.locator("img[alt^='Timeline']")).to_have_js_property("naturalWidth", 860)
        expect(page.locator(".acc-listing")).to_have_count(1)

        for sanitize in (False, True):
            exporter = nbconvert.HTMLExporter(sanitize_html=sanitize, exclude_input=True)
            (lab.folder / "out.html").write_text(
                exporter.from_filename(lab.folder / "trusted.ipynb")[0]
            )
            page.route("http*://**", lambda route: route.abort())  # MathJax and the like
            page.goto((lab.folder / "out.html").as_uri())
            shown = page.locator("body").inner_text()
            assert "#pragma acc data copy(u, v)" in shown and "race" in shown
            assert re.search("to device [\u00b7\u2591\u2592\u2588]{72}", shown)
            assert not re.search(r"</?(style|details|summary|img src=.data)|\.acc", shown)
            assert page.evaluate("window.broken") is None


def test_cures_comments_and_highlighting_in_the_editor(browser, tmp_path):
    with lab_server.lab(tmp_path, browser) as lab:
        page = lab.page
        lab.create("edit.ipynb", TWO_RACES, RACE)

        def model(index, what):
            return page.evaluate(f"jupyterapp.shell.currentWidget.model.cells.get({index}).{what}")

        assert model(0, "mimeType") == "text/x-c++src"
        first, second = (
            lab.run(0).locator(".acc-card").nth(0),
            lab.cell(0).locator(".acc-card").nth(1),
        )
        first, second = (card.get_by_role("button").first for card in (first, second))
        for button in (first, second):
            button.click()
            expect(button).to_contain_text("Applied")
        cured = model(0, "sharedModel.source")
        assert "reduction(+:sum)" in cured and "reduction(*:product)" in cured
        assert "\n  \n" in cured
        page.keyboard.press("Control+z")
        expect(second).to_contain_text("Apply to the cell")
        expect(first).to_contain_text("Applied")
        model(0, "sharedModel.setSource('%%acc')")
        second.click()
        expect(second).to_contain_text("the cell has changed")

        line = lab.cell(1).locator(".cm-line", has_text="acc parallel loop").first
        expect(line.locator("span")).to_have_text("!$acc parallel loop")
        colour = "span => getComputedStyle(span).color"
        as_directive = line.locator("span").evaluate(colour)
        line.click()
        page.keyboard.press("Control+/")
        expect(line).to_have_text("! !$acc parallel loop")
        assert line.locator("span").evaluate(colour) != as_directive
        page.keyboard.press("Control+/")
        assert model(1, "sharedModel.source") == RACE
        page.keyboard.press("End")
        page.keyboard.type(" redu")
        page.keyboard.press("Tab")
        expect(page.locator(".jp-Completer-item")).to_have_text(["reduction"])
        page.keyboard.press("Enter")
        expect(line).to_have_text("!$acc parallel loop reduction")
        page.keyboard.press("Shift+Tab")
        expect(page.locator(".jp-Tooltip")).to_contain_text("each thread has its own copy")


def test_a_narrow_dark_window(browser, tmp_path):
    with lab_server.lab(tmp_path, browser, viewport={"width": 720, "height": 2000}) as lab:
        lab.create("narrow.ipynb", HEAT, SWEEP)
        lab.page.evaluate("jupyterapp.shell.expandLeft()")
        lab.theme("Dark")
        frame = lab.run(0).frame_locator("iframe")
        source = frame.locator("#source")
        expect(source).to_be_visible()
        chart = lab.run(1).locator(".acc-scroll").first
        for box in (source, chart):
            assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
        code = frame.locator("tr[data-line='0:8'] .acc-code")
        assert code.bounding_box()["width"] > 0.75 * source.bounding_box()["width"]
        assert min(bar.bounding_box()["width"] for bar in chart.locator(".acc-bar div").all()) >= 2


def test_the_report_is_whole_where_our_extension_does_not_load(browser, tmp_path):
    clipboard = ["clipboard-read", "clipboard-write"]
    with lab_server.lab(tmp_path, browser, disabled=["acc-kernel"], permissions=clipboard) as lab:
        lab.create("bare.ipynb", HEAT)
        cell = lab.run(0)
        expect(lab.page.locator(".acc-edits-cells")).to_have_count(0)
        expect(cell.locator("blockquote")).to_have_count(1)
        expect(cell.locator("blockquote", has_text="repeated-transfer")).to_be_hidden()
        explore(cell.frame_locator("iframe"), lab.page)
        cell.get_by_role("button", name="Copy the cured cell").click()
        expect(cell.get_by_role("button", name="Copied")).to_be_visible()
        copied = lab.page.evaluate("navigator.clipboard.readText()")
        assert copied == HEAT.replace(
            "  for (int step", "#pragma acc data copy(u, v)\n  for (int step"
        )


def test_a_page_stands_alone(browser, tmp_path):
    acc_kernel.run(HEAT.replace("%%acc --device cpu", ""), device="cpu", html=tmp_path / "r.html")
    page, seen = browser.new_page(viewport={"width": 900, "height": 1200}), []
    page.on("request", lambda request: seen.append(request.url))
    page.on("pageerror", lambda error: seen.append(str(error)))
    page.goto((tmp_path / "r.html").as_uri())
    page.get_by_label("Whole source").check()
    expect(page.get_by_text("</script></iframe><img")).to_be_visible()
    expect(page.locator(".acc-output")).to_contain_text("<b>0.")
    explore(page, page)
    assert [url for url in seen if not url.startswith("data:")] == [(tmp_path / "r.html").as_uri()]

    with browser.new_context(java_script_enabled=False) as untrusted:
        page = untrusted.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        expect(page.locator("img[alt^='Timeline']")).to_be_visible()
        expect(page.get_by_label("Transfers")).to_be_visible()

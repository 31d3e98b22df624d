"""Reports in a real JupyterLab and as pages, in Chromium."""

import shutil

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
        assert page.evaluate(types)[:2] == ["text/x-c++src", "text/x-fortran"]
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

        cell.get_by_role("button", name="Apply to the cell").click()
        expect(cell.locator(".cm-content")).to_contain_text("#pragma acc data copy(u, v)")
        assert page.evaluate("window.broken") is None

        saved = (lab.folder / "trusted.ipynb").read_text()
        (lab.folder / "foreign.ipynb").write_text(saved.replace("x = 1", "x = 2"))
        for name, styles in (("trusted.ipynb", 1), ("foreign.ipynb", 0)):
            lab.open(name)
            expect_the_saved_report(page)
            expect(lab.cell(0).locator(".acc style")).to_have_count(styles)
        assert all(url.startswith((lab.url, "data:", "blob:")) for url in requests)

        exported, _ = nbconvert.HTMLExporter(template_name="basic").from_filename(
            lab.folder / "trusted.ipynb"
        )
        page.goto("about:blank")
        page.set_content(exported)
        expect_the_saved_report(page)
        assert page.evaluate("window.broken") is None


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

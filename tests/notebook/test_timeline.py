"""The timeline of a long run, in Chromium."""

import pytest

import acc_kernel

pytestmark = pytest.mark.slow
lab_server = pytest.importorskip("lab_server")  # a GPU machine may have no browser

LONG = """
static double a[20000], b[20000];
for (int step = 0; step < 3000; step++) {
#pragma acc parallel loop copyin(a) copyout(b)
  for (int i = 0; i < 20000; i++) b[i] = a[i] + 1;
#pragma acc parallel loop copyin(b) copyout(a)
  for (int i = 0; i < 20000; i++) a[i] = b[i];
}"""
# The columns of the canvas's middle half that have no pixel in the kernels' green.
COLUMNS_WITHOUT_KERNELS = """canvas => {
  const pen = canvas.getContext("2d"), bare = [];
  for (let x = canvas.width >> 2; x < canvas.width * 0.75; x++) {
    const { data } = pen.getImageData(x, 0, 1, canvas.height);
    const isGreen = (at) => data[at + 1] > data[at] + 60 && data[at + 1] > data[at + 2] + 20;
    if (!data.some((_, at) => at % 4 === 0 && isGreen(at))) bare.push(x);
  }
  return bare.length / (canvas.width / 2);
}"""


def test_the_middle_is_density_and_the_start_has_single_events(tmp_path):
    acc_kernel.run(LONG, device="cpu", html=tmp_path / "long.html")
    with lab_server.chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "long.html").as_uri())
        canvas, status = page.locator("canvas"), page.locator("#timeline [role=status]")
        lab_server.expect(canvas).to_have_attribute("data-from", "0")
        assert canvas.evaluate(COLUMNS_WITHOUT_KERNELS) < 0.5
        canvas.focus()
        page.keyboard.press("ArrowRight")
        for _ in range(4):
            if not status.inner_text().startswith("kernel"):
                page.keyboard.press("ArrowDown")
        page.keyboard.press("Home")
        said = []
        for _ in range(4):
            said.append(status.inner_text())
            page.keyboard.press("ArrowRight")
        assert [text.split(" \u00b7 ")[0] for text in said] == [
            f"kernel, line {line}" for line in (4, 6, 4, 6)
        ]
        assert not any("merged" in text for text in said)

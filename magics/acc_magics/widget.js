// The live report, as an anywidget module: the explorer in a frame and, where the notebook could
// show only the portable summary, the full summary in its place.

// The keys that run a cell or save the notebook would otherwise end in the frame.
function passOnKeys(frame) {
  frame.contentDocument.addEventListener("keydown", (event) => {
    const { key, code, keyCode, shiftKey, ctrlKey, altKey, metaKey } = event;
    const runs = key === "Enter" && (shiftKey || ctrlKey || altKey || metaKey);
    if (!runs && !(key === "s" && (ctrlKey || metaKey))) return;
    event.preventDefault();
    event.stopPropagation();
    const cell = frame.closest("[tabindex]") ?? frame;
    cell.focus({ preventScroll: true });
    const keys = { key, code, keyCode, shiftKey, ctrlKey, altKey, metaKey };
    cell.dispatchEvent(new KeyboardEvent("keydown", { ...keys, bubbles: true, cancelable: true }));
  }, true);
}

function render({ model, el }) {
  const summary = Object.assign(document.createElement("div"), { className: "acc-live" });
  const frame = Object.assign(document.createElement("iframe"), {
    className: "acc-explorer",
    title: "Timeline, compiler feedback and generated code",
    style: "display:block;width:100%;height:320px;border:0",
    onload: () => passOnKeys(frame),
  });
  const hiding = document.createElement("style");
  hiding.textContent = `#${model.get("portable_id")} { display: none; }`;
  const draw = {
    summary: () => summary.innerHTML = model.get("summary"),
    explorer: () => frame.srcdoc = model.get("explorer"),
  };
  for (const [name, redraw] of Object.entries(draw)) {
    model.on(`change:${name}`, redraw);
    redraw();
  }
  // Our JupyterLab extension has drawn the full summary already.
  const isDrawn = document.querySelector(".acc-edits-cells");
  el.append(...(isDrawn ? [] : [hiding, summary]), frame);
}

export default { render };

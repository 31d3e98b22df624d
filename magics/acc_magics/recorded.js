// The explorer of a recorded run, as an anywidget module. It is folded, and loads when it is opened.

function render({ model, el }) {
  const details = Object.assign(document.createElement("details"), { className: "acc-recording" });
  const summary = Object.assign(document.createElement("summary"), {
    textContent: "Explore the recording: its timeline, kernels and CUDA",
    style: "cursor:pointer;font-weight:600",
  });
  details.style = "color:var(--jp-content-font-color1);font-size:var(--jp-content-font-size1)";
  details.append(summary);
  const frame = Object.assign(document.createElement("iframe"), {
    title: "Timeline, compiler feedback and generated code of the recorded run",
    style: "display:block;width:100%;height:320px;border:0",
    srcdoc: model.get("explorer"),
  });
  details.addEventListener("toggle", () => details.append(frame), { once: true });
  el.append(details);
}

export default { render };

// The tabs, and the one selected source line that every view marks.

const data = JSON.parse(document.getElementById("data").textContent);
const all = (selector) => [...document.querySelectorAll(selector)];
const tabs = all("[role=tab]"), panels = all("[role=tabpanel]");
const timeline = data.timeline &&
  new Timeline(document.getElementById("timeline"), data.timeline, select);
const TOKEN = new RegExp(
  String
    .raw`(//.*)|("(?:\\.|[^"\\])*")|(^\s*#\w+|\b(?:auto|bool|const|double|else|extern|float|for|if|int|long|` +
    String
      .raw`return|static|struct|unsigned|void|while|__\w+__)\b|(?<=^\s+(?:@\S+\s+)?)[a-z]+\.[\w.]+(?=\s+[%\[]))|(\b\d[\w.]*)`,
  "g",
);
let selected = "";

function select(line) {
  selected = line;
  for (const row of all("tr[data-line]")) {
    row.classList.toggle("selected", Boolean(line) && row.dataset.line === line);
    row.ariaCurrent = row.classList.contains("selected");
  }
  timeline?.mark(data.kernelOf[line] ?? line);
  // Only the panel scrolls: `scrollIntoView` would move the whole notebook.
  for (const box of all("#source, [data-generated]")) {
    const frame = box.getBoundingClientRect();
    const rows = [...box.querySelectorAll(".selected")].map((row) => row.getBoundingClientRect());
    if (rows.length && !rows.some((row) => row.top >= frame.top && row.bottom <= frame.bottom)) {
      box.scrollTop += rows[0].top - frame.top - 40;
    }
  }
}

function highlighted(text) {
  const made = element("pre");
  let at = 0;
  for (const match of text.matchAll(TOKEN)) {
    const className = "acc-" + "cskn"[match.slice(1).findIndex(Boolean)];
    made.append(text.slice(at, match.index), element("span", { className }, match[0]));
    at = match.index + match[0].length;
  }
  made.append(text.slice(at) || " ");
  return made;
}

function fillGenerated(box) {
  const { text, lines } = data[box.dataset.generated];
  const table = element("table", { className: "acc-lines" });
  text.trimEnd().split("\n").forEach((code, n) => {
    const line = lines[n] ?? "", starts = line && line !== lines[n - 1];
    const number = element(
      "td",
      { className: "acc-number" },
      starts ? line.replace(/(\d+):/, (_, file) => data.places[file]) : "",
    );
    const row = element("tr", {}, number, element("td", {}, highlighted(code)));
    if (line) Object.assign(row, { tabIndex: starts ? 0 : -1 }).dataset.line = line;
    table.append(row);
  });
  box.append(table);
}

function openTab(index) {
  tabs.forEach((tab, n) => {
    Object.assign(tab, { ariaSelected: n === index, tabIndex: n === index ? 0 : -1 });
    panels[n].hidden = n !== index;
  });
  const box = panels[index].querySelector("[data-generated]:empty");
  if (box) fillGenerated(box);
  select(selected);
}

tabs.forEach((tab, n) => {
  tab.onclick = () => openTab(n);
  tab.onkeydown = ({ key }) => {
    const next = tabs[n + { ArrowLeft: -1, ArrowRight: 1 }[key]];
    next?.focus();
    next?.click();
  };
});
for (const kind of ["click", "keydown"]) {
  document.addEventListener(kind, (event) => {
    const line = event.target.closest("tr[data-line]")?.dataset.line;
    if (line && (kind === "click" || event.key === "Enter")) select(line === selected ? "" : line);
  });
}
for (const box of all("input[type=checkbox]")) {
  box.onchange = () => document.getElementById("source").classList.toggle(box.value, box.checked);
}
openTab(0);

// In a notebook, take the page's theme and type size, and make the frame as high as its content.
const frame = window.frameElement;
if (frame) {
  const main = document.querySelector("main");
  const follow = () => {
    const outer = parent.getComputedStyle(frame);
    const isDark = outer.color.match(/[\d.]+/g).slice(0, 3).reduce((sum, part) =>
      sum + +part, 0) > 384;
    frame.style.colorScheme = document.documentElement.style.colorScheme = isDark
      ? "dark"
      : "light";
    main.style.fontSize = outer.getPropertyValue("--jp-content-font-size1");
    timeline?.draw();
  };
  const observer = new MutationObserver(follow);
  observer.observe(parent.document.body, { attributeFilter: ["class", "data-jp-theme-name"] });
  addEventListener("pagehide", () => observer.disconnect());
  document.documentElement.style.overflow = "hidden";
  new ResizeObserver(() => {
    if (main.offsetWidth) frame.style.height = `${main.offsetHeight + 1}px`;
    follow();
  }).observe(main);
} else {
  matchMedia("(prefers-color-scheme: dark)").onchange = () => timeline?.draw();
}

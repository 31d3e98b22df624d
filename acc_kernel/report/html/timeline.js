// The timeline, on a canvas. `data` is what timeline.py packs; times are in nanoseconds.
"use strict";

const TIMES = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];
const SIZES = [[1e12, "TB"], [1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]];
const LEFT = 92, AXIS = 18, ROW = 17, GAP = 4, MEMORY = 24, SHORTEST = 200;
const DIMMED = 0.35; // the opacity of other lines' bars: any less is lost on a dark page
const HINT = "Drag to pan, Ctrl-scroll to zoom, click a bar for its line. Keys: arrows, + − 0.";

function scaled(value, units) {
  const [unit, name] = units.find(([unit]) => value >= unit) ?? units.at(-1);
  return `${+(value / unit).toPrecision(3)} ${name}`;
}

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// deno-lint-ignore no-unused-vars -- explorer.js, which follows it in the page, uses it
class Timeline {
  constructor(holder, data, onSelect) {
    Object.assign(this, {
      data,
      onSelect,
      from: 0,
      to: data.end,
      line: "",
      chosen: null,
      rows: [],
    });
    let y = AXIS;
    for (const lane of data.lanes) {
      lane.y = y;
      for (const packed of lane.rows) {
        const row = { y, bars: [] };
        row.bars = packed.map(([start, end, subject, bytes, count, busy]) => ({
          start,
          end,
          bytes,
          count,
          busy,
          row,
          ...data.subjects[subject],
        }));
        this.rows.push(row);
        y += ROW;
      }
      y += GAP;
    }
    this.peak = Math.max(0, ...data.memory.map(([, used]) => used));
    this.memoryY = y;
    this.height = y + (this.peak ? MEMORY : 0);
    this.canvas = element("canvas", {
      tabIndex: 0,
      role: "application",
      ariaLabel: `Timeline. ${HINT}`,
    });
    this.canvas.style.height = `${this.height}px`;
    this.tip = element("div", { className: "tip", hidden: true });
    this.status = element("span", { role: "status" }, HINT);
    const button = (text, ariaLabel, onclick) => element("button", { ariaLabel, onclick }, text);
    holder.append(
      this.canvas,
      this.tip,
      element(
        "div",
        { className: "tools" },
        this.status,
        button("+", "Zoom in", () => this.zoom(0.4)),
        button("−", "Zoom out", () => this.zoom(2.5)),
        button("All", "Show the whole run", () => this.show(0, data.end)),
      ),
    );
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  get span() {
    return this.canvas.clientWidth - LEFT;
  }
  x(time) {
    return LEFT + ((time - this.from) / (this.to - this.from)) * this.span;
  }
  time(x) {
    return this.from + ((x - LEFT) / this.span) * (this.to - this.from);
  }

  show(from, to) {
    const length = Math.min(Math.max(to - from, SHORTEST), this.data.end);
    this.from = Math.max(0, Math.min(from, this.data.end - length));
    this.to = this.from + length;
    this.draw();
  }

  // With no pointer to zoom at, it is the chosen bar, or else the bar nearest to the middle.
  zoom(factor, at = this.focus()) {
    if (factor < 1 && this.to - this.from <= SHORTEST) return;
    this.show(at - (at - this.from) * factor, at + (this.to - at) * factor);
  }

  focus() {
    const middle = (this.from + this.to) / 2;
    const kernels = this.rows.flatMap((row) => row.bars).filter((bar) => bar.kind === "kernel");
    const bar = this.chosen ?? nearest(kernels, middle);
    const at = bar ? Math.min(Math.max(middle, bar.start), bar.end) : middle;
    return at >= this.from && at <= this.to ? at : middle;
  }

  // Marks a source line's bars, and brings one into view if none is.
  mark(line) {
    this.line = line;
    const bars = this.rows.flatMap((row) => row.bars).filter((bar) => line && bar.line === line);
    if (this.chosen?.line !== line) {
      this.chosen = null;
      const count = bars.reduce((sum, bar) => sum + bar.count, 0).toLocaleString("en");
      this.status.textContent = bars.length ? `Events of ${bars[0].place}: ${count}` : HINT;
      this.reveal(nearest(bars, (this.from + this.to) / 2));
    }
    this.draw();
  }

  reveal(bar) {
    const half = (this.to - this.from) / 2;
    if (bar && (bar.end < this.from || bar.start > this.to))
      this.show(bar.start - half, bar.start + half);
  }

  choose(bar) {
    this.chosen = bar;
    this.status.textContent = bar ? describe(bar).join(" · ") : HINT;
    this.reveal(bar);
    this.onSelect(bar?.line ?? "");
  }

  barAt({ offsetX: x, offsetY: y }) {
    const row = this.rows.find((row) => y >= row.y && y < row.y + ROW);
    const bar = row && x >= LEFT && nearest(row.bars, this.time(x));
    return bar && x > this.x(bar.start) - 4 && x < this.x(bar.end) + 4 ? bar : null;
  }

  hover(event) {
    const bar = this.barAt(event);
    let lines = bar && describe(bar);
    if (event.offsetY >= this.memoryY && event.offsetX >= LEFT) {
      const step = this.data.memory.findLast(([start]) => start <= this.time(event.offsetX));
      lines = [`${scaled(step?.[1] ?? 0, SIZES)} of device memory in use`];
    }
    this.canvas.style.cursor = bar ? "pointer" : "grab";
    this.tip.hidden = !lines;
    this.tip.textContent = lines?.join("\n") ?? "";
    this.tip.style.left = `${
      Math.min(event.offsetX + 12, this.canvas.clientWidth - this.tip.offsetWidth)
    }px`;
    this.tip.style.top = `${event.offsetY + 12}px`;
  }

  listen() {
    const canvas = this.canvas;
    let drag = null;
    canvas.onpointerdown = (event) => {
      drag = { x: event.offsetX, time: this.time(event.offsetX), moved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!drag) return this.hover(event);
      drag.moved ||= Math.abs(event.offsetX - drag.x) > 3;
      const shift = drag.moved ? drag.time - this.time(event.offsetX) : 0;
      this.show(this.from + shift, this.to + shift);
    };
    canvas.onpointerup = (event) => {
      if (drag && !drag.moved) this.choose(this.barAt(event));
      drag = null;
    };
    canvas.onpointerleave = canvas.onpointercancel = () => {
      drag = null;
      this.tip.hidden = true;
    };
    canvas.ondblclick = (event) => this.zoom(0.2, this.time(event.offsetX));
    // A plain wheel scrolls the notebook, until the timeline has been clicked.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey && !canvas.matches(":focus")) return;
      event.preventDefault();
      this.zoom(
        Math.exp(Math.max(-100, Math.min(event.deltaY, 100)) / 200),
        this.time(event.offsetX),
      );
    }, { passive: false });
    canvas.onkeydown = (event) => {
      const action = {
        "+": () => this.zoom(0.5),
        "=": () => this.zoom(0.5),
        "-": () => this.zoom(2),
        0: () => this.show(0, this.data.end),
        ArrowLeft: () => this.step(-1, 0),
        ArrowRight: () => this.step(1, 0),
        ArrowUp: () => this.step(0, -1),
        ArrowDown: () => this.step(0, 1),
        Home: () => this.choose((this.chosen?.row ?? this.rows[0]).bars[0]),
        Escape: () => this.choose(null),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      action();
    };
  }

  step(along, across) {
    const now = this.chosen;
    if (!now) return this.choose(nearest(this.rows[0].bars, this.from));
    const row = this.rows[this.rows.indexOf(now.row) + across] ?? now.row;
    this.choose(
      (across ? nearest(row.bars, now.start) : row.bars[row.bars.indexOf(now) + along]) ?? now,
    );
  }

  draw() {
    const canvas = this.canvas, width = canvas.clientWidth;
    if (width <= LEFT) return;
    canvas.width = width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    Object.assign(canvas.dataset, { from: this.from, to: this.to, line: this.line });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.ink = getComputedStyle(canvas).color;
    const titles = this.data.lanes.map((lane) => [lane.title, lane.y, lane.rows.length * ROW]);
    if (this.peak) titles.push(["memory", this.memoryY, MEMORY]);
    for (const [title, y, height] of titles) {
      pen.fillStyle = "#8080801a";
      pen.fillRect(LEFT, y, this.span, height);
      pen.fillStyle = this.ink;
      pen.fillText(title, LEFT - 8 - pen.measureText(title).width, y + ROW / 2 + 1);
    }
    pen.rect(LEFT, 0, this.span, this.height);
    pen.clip();
    this.drawAxis(pen);
    const marked = this.line &&
      this.rows.some((row) => row.bars.some((bar) => bar.line === this.line));
    for (const row of this.rows) {
      const seen = row.bars.filter((bar) => bar.end >= this.from && bar.start <= this.to);
      const merged = seen.filter((bar) => bar.count > 1);
      this.drawDensity(pen, merged, marked ? 0.2 : 0.6);
      if (marked) this.drawDensity(pen, merged.filter((bar) => bar.line === this.line), 0.8);
      for (const bar of seen) if (bar.count === 1) this.drawBar(pen, bar, marked);
    }
    pen.globalAlpha = 1;
    if (this.chosen) {
      const [x, length] = this.extent(this.chosen);
      pen.strokeStyle = this.ink;
      pen.lineWidth = 2;
      pen.strokeRect(x - 1, this.chosen.row.y, length + 2, ROW);
    }
    if (this.peak) this.drawMemory(pen);
  }

  drawAxis(pen) {
    const least = ((this.to - this.from) * 100) / this.span,
      power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
    const [unit, name] = TIMES.find(([unit]) => this.to >= unit) ?? TIMES.at(-1);
    const digits = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
    for (let time = Math.ceil(this.from / step) * step; time < this.to; time += step) {
      const x = Math.round(this.x(time)), label = `${(time / unit).toFixed(digits)} ${name}`;
      pen.fillStyle = "#80808040";
      pen.fillRect(x, 2, 1, this.height);
      pen.fillStyle = this.ink;
      if (x + 4 + pen.measureText(label).width < LEFT + this.span) pen.fillText(label, x + 4, 8);
    }
  }

  extent(bar) {
    // Whole pixels, and at least two: a bar that is blended into a dark page cannot be seen.
    const x = Math.round(Math.max(this.x(bar.start), LEFT - 4));
    return [x, Math.max(Math.round(Math.min(this.x(bar.end), LEFT + this.span + 4)) - x, 2)];
  }

  // The merged bars of one row, as an area that is as high as they are busy together.
  drawDensity(pen, bars, alpha) {
    if (!bars.length) return;
    const busy = new Float64Array(Math.ceil(this.span)), full = ROW - 2;
    for (const bar of bars) {
      const first = this.x(bar.start) - LEFT, last = this.x(bar.end) - LEFT;
      const share = bar.busy / (bar.end - bar.start || 1);
      for (let x = Math.max(Math.floor(first), 0); x <= last && x < busy.length; x++)
        busy[x] += share * (Math.min(last, x + 1) - Math.max(first, x));
    }
    pen.fillStyle = bars[0].colour;
    pen.globalAlpha = alpha;
    busy.forEach((share, x) => {
      const height = Math.max(3, full * Math.min(share, 1));
      if (share > 0) pen.fillRect(LEFT + x, bars[0].row.y + 1 + full - height, 1, height);
    });
  }

  drawBar(pen, bar, marked) {
    const [x, length] = this.extent(bar), y = bar.row.y + 1, full = ROW - 2;
    const alpha = marked && bar.line !== this.line ? DIMMED : 1;
    const drawn = length > 4 ? length - 1 : length;
    pen.fillStyle = bar.colour;
    pen.globalAlpha = alpha;
    pen.fillRect(x, y, drawn, full);
    if (length < 16) return;
    const label = bar.kind === "kernel" ? bar.place : bar.name || bar.kind;
    pen.fillStyle = alpha < 1 ? this.ink : "#06090d";
    pen.globalAlpha = Math.max(alpha, 0.6);
    const start = Math.max(x, LEFT) + 4;
    if (start + pen.measureText(label).width < x + length - 2)
      pen.fillText(label, start, y + full / 2 + 1);
  }

  drawMemory(pen) {
    const steps = this.data.memory, bottom = this.memoryY + MEMORY;
    pen.beginPath();
    steps.forEach(([start, used], n) => {
      const [x, length] = this.extent({ start, end: steps[n + 1]?.[0] ?? this.data.end });
      pen.rect(x, bottom, length, (-MEMORY * used) / this.peak);
    });
    pen.fillStyle = "#6db5c466";
    pen.fill();
    pen.fillStyle = this.ink;
    pen.fillText(`peak ${scaled(this.peak, SIZES)}`, LEFT + 4, bottom - MEMORY / 2);
  }
}

function nearest(bars, time) {
  const distance = (bar) => Math.max(bar.start - time, time - bar.end, 0);
  return bars.reduce((best, bar) => (!best || distance(bar) < distance(best) ? bar : best), null);
}

function describe(bar) {
  const what = {
    kernel: "kernel",
    "to-device": `${bar.name} to device`,
    "to-host": `${bar.name} to host`,
    lifetime: `${bar.name} on the device`,
    wait: bar.name === "wait" ? "the host waits" : `the host waits: ${bar.name}`,
    host: "host code",
  }[bar.kind] ?? (bar.name || bar.kind);
  const many = bar.count > 1 ? `${bar.count.toLocaleString("en")} events, together ` : "";
  const rate = bar.kind.startsWith("to-") && bar.busy
    ? ` at ${scaled((bar.bytes * 1e9) / bar.busy, SIZES)}/s`
    : "";
  return [
    [what, bar.place, bar.queue === null ? "" : `queue ${bar.queue}`].filter(Boolean).join(", "),
    `${many}${scaled(bar.busy, TIMES)}, from ${scaled(bar.start, TIMES)}`,
    ...(bar.count > 1 ? ["merged: the run's start and end show single events"] : []),
    ...(bar.bytes ? [scaled(bar.bytes, SIZES) + rate] : []),
  ];
}

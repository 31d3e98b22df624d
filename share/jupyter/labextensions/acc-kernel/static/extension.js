// Highlights and numbers a %%acc cell's lines, shows reports in full, and applies their cures.
//
// JupyterLab loads a prebuilt extension as a container with `init` and `get`. This one is written
// directly, so that the package needs no JavaScript build.
"use strict";

(() => {
  const HEADER = /^\s*%%acc\b(.*)/;
  const FORTRAN_TYPE = "text/x-acc-fortran";
  const REPORT_TYPE = "text/vnd.acc-kernel.report+html"; // as in acc_magics/widgets.py

  // The editor cannot wait for a kernel, so these follow `language_of_text` in source/sources.py.
  const PROSE =
    /^[ \t]*!(?!\$).*|\/\/.*|\/\*[^]*?(?:\*\/|$(?![^]))|(?<=")(?:\\.|[^"\\\n])*"|^\s*%%acc.*/gm;
  const FORTRAN_SIGNS = new RegExp(
    String.raw`^[ \t]*(?:${
      [
        /!\$(?:acc|omp)\b|(?:program|module|use)[ \t]+\w+[ \t]*(?:!.*)?$|implicit[ \t]+none/,
        /end[ \t]*(?:(?:do|if|program|subroutine|function|module)\b|$)|(?:subroutine|call)[ \t]+\w/,
        /print[ \t]*[*'"]|write[ \t]*\([ \t]*(?:\*|\d+[ \t]*,[ \t]*\*)|do[ \t]+\w+[ \t]*=/,
        /(?:integer|real|logical|complex|character|double precision)\b[^;\n]*::[^;\n]*$/,
      ].map((sign) => sign.source).join("|")
    })`,
    "im",
  );

  function mimeTypeOf(text) {
    const options = HEADER.exec(text)?.[1];
    if (options === undefined) return null;
    const language = /--lang[ =]+(\S+)/.exec(options)?.[1] ??
      /--name[ =]+\S*\.([cf]\w*)/i.exec(options)?.[1];
    const code = text.replace(PROSE, "");
    const isFortran = language
      ? /^f/i.test(language)
      : FORTRAN_SIGNS.test(code) && !/^[^!\n]*\{/m.test(code);
    return isFortran ? FORTRAN_TYPE : "text/x-c++src";
  }

  // JupyterLab's own Fortran, but a directive is no comment, and Ctrl-/ knows what one is.
  async function fortran(languages) {
    const { LanguageSupport, StreamLanguage } = await sharedModule("@codemirror/language");
    const plain = (await languages.getLanguage("text/x-fortran")).support.language.streamParser;
    return new LanguageSupport(StreamLanguage.define({
      ...plain,
      token: (stream, state) =>
        stream.match(/^(?:!\$(?:acc|omp)\b[^!]*|%%acc\b.*)/i) ? "meta" : plain.token(stream, state),
      // Without the space, Ctrl-/ would take `!$acc` for a comment, and leave `$acc`.
      languageData: { commentTokens: { line: "! " } },
    }));
  }

  const watched = new WeakSet();

  function watch(notebook, cell) {
    if (cell.type !== "code" || watched.has(cell)) return;
    watched.add(cell);
    let ours = null;
    const update = () => {
      const wanted = mimeTypeOf(cell.sharedModel.getSource());
      const restored = ours && notebook.codeMimetype;
      ours = wanted;
      if (wanted || restored) cell.mimeType = wanted ?? restored;
    };
    cell.contentChanged.connect(update);
    cell.mimeTypeChanged.connect(() => queueMicrotask(update)); // a kernel that starts resets it
    update();
  }

  const sourceOf = (cell) => cell.model.sharedModel.getSource();

  // Reports speak of lines by number. It is done once, so that the View menu can still hide them.
  async function numberLines(cell) {
    if (cell.model.type !== "code" || watched.has(cell)) return;
    watched.add(cell);
    await cell.ready; // a cell has no editor until it has been in view
    const update = () => {
      if (!HEADER.test(sourceOf(cell))) return;
      cell.model.contentChanged.disconnect(update);
      cell.updateEditorConfig({ lineNumbers: true });
    };
    cell.model?.contentChanged.connect(update);
    if (cell.model) update();
  }

  // The kernel moves a cure's edits to a text that has changed since it ran. Null if it cannot.
  async function rebased(kernel, request) {
    const argument = JSON.stringify(JSON.stringify(request));
    const user_expressions = { cured: `__import__("acc_magics.cures").cures.answer(${argument})` };
    const reply = await kernel?.requestExecute({ code: "", silent: true, user_expressions }).done;
    return reply?.content.user_expressions?.cured?.data?.["application/json"].text ?? null;
  }

  // A cure's button (report/html/findings.py) copies the cured cell, unless its event is cancelled.
  async function applyCure({ content: notebook, sessionContext }, event) {
    event.preventDefault();
    const button = event.target, { ran, edits, cured, elsewhere } = event.detail;
    const label = button.querySelector(".acc-apply");
    const offer = button.dataset.offer ??= label.textContent;
    const header = (text) => HEADER.exec(text)?.[0].trim();
    const cell = notebook.widgets.find((each) =>
      elsewhere ? header(sourceOf(each)) === header(ran) : each.node.contains(button)
    );
    if (!cell) return void (label.textContent = "Not applied: its cell is not in this notebook");
    if (button.ariaPressed === "true") return;
    const now = sourceOf(cell), kernel = sessionContext.session?.kernel;
    label.textContent = "Waiting for the kernel";
    const text = now.trimEnd() === ran.trimEnd()
      ? cured
      : await rebased(kernel, { ran, edits, now });
    if (text === null || sourceOf(cell) !== now) {
      label.textContent = "Not applied: the cell has changed. Run it again";
      cell.model.contentChanged.connect(() => label.textContent = offer);
      return;
    }
    const added = text.split("\n").filter((line) => !now.split("\n").includes(line));
    const relabel = () => {
      const source = sourceOf(cell);
      const applied = source !== now && added.every((line) => source.includes(line));
      button.ariaPressed = applied;
      label.textContent = applied ? "Applied: run the cell again" : offer;
    };
    cell.model.contentChanged.connect(relabel);
    cell.model.sharedModel.undoManager?.stopCapturing(); // so that Ctrl-Z undoes the cure alone
    cell.model.sharedModel.setSource(text);
    cell.editor?.focus();
  }

  function activate(_, notebooks, languages, renderers) {
    languages.addLanguage({
      name: "Fortran with OpenACC",
      mime: FORTRAN_TYPE,
      load: () => fortran(languages),
    });
    // It is drawn as any HTML is, and so is sanitized in a notebook that is not trusted.
    const html = renderers.getFactory("text/html");
    renderers.addFactory({ ...html, mimeTypes: [REPORT_TYPE] }, html.defaultRank - 1);
    const adopt = (panel) => {
      const notebook = panel.content;
      const watchAll = () => {
        [...notebook.model.cells].forEach((cell) => watch(notebook, cell));
        notebook.widgets.forEach(numberLines);
      };
      notebook.model.cells.changed.connect(watchAll);
      notebook.node.addEventListener("acc-cure", (event) => applyCure(panel, event));
      notebook.node.classList.add("acc-edits-cells");
      watchAll();
    };
    notebooks.forEach(adopt);
    notebooks.widgetAdded.connect((_, panel) => adopt(panel));
  }

  let shared;

  async function sharedModule(name) {
    const versions = Object.values(shared[name]);
    return (await (versions.find((each) => each.loaded) ?? versions[0]).get())();
  }

  (window._JUPYTERLAB ??= {})["acc-kernel"] = {
    init(scope) {
      shared = scope;
    },
    async get() {
      const requires = [
        (await sharedModule("@jupyterlab/notebook")).INotebookTracker,
        (await sharedModule("@jupyterlab/codemirror")).IEditorLanguageRegistry,
        (await sharedModule("@jupyterlab/rendermime")).IRenderMimeRegistry,
      ];
      const plugin = { id: "acc-kernel:cells", autoStart: true, requires, activate };
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();

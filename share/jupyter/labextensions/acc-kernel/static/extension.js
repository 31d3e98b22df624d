// Highlights a %%acc cell in its own language, and applies a report's cure to its cell.
//
// JupyterLab loads a prebuilt extension as a container with `init` and `get`. This one is written
// directly, so that the package needs no JavaScript build.
"use strict";

(() => {
  const HEADER = /^\s*%%acc\b(.*)/;
  const FORTRAN =
    /^[ \t]*(?:!\$(?:acc|omp)\b|(?:program|module|subroutine|call) +\w|implicit +none|end *do\b|print *[*'"])/im;

  function mimeTypeOf(text) {
    const options = HEADER.exec(text)?.[1];
    if (options === undefined) return null;
    const language = /--lang[ =]+(\S+)/.exec(options)?.[1] ??
      /--name[ =]+\S*\.(\w+)/.exec(options)?.[1];
    const isFortran = language ? /^f/i.test(language) : FORTRAN.test(text);
    return isFortran ? "text/x-fortran" : "text/x-c++src";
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

  // A cure's button copies the cured cell. Here it replaces the cell instead, if that is unedited.
  function applyCure(notebook, event) {
    const button = event.target.closest?.(".acc button[data-cured]");
    const cell = button && notebook.widgets.find((each) => each.node.contains(button));
    if (!cell || !cell.model.trusted) return;
    const model = cell.model.sharedModel, ran = button.closest("[data-ran]").dataset.ran;
    if (model.getSource().trimEnd() !== ran) return;
    event.stopPropagation();
    model.setSource(button.dataset.cured);
    button.textContent = "Applied: run the cell again";
  }

  function activate(_, notebooks) {
    const adopt = ({ content: notebook }) => {
      const watchAll = () => [...notebook.model.cells].forEach((cell) => watch(notebook, cell));
      notebook.model.cells.changed.connect(watchAll);
      notebook.node.addEventListener("click", (event) => applyCure(notebook, event), true);
      notebook.node.classList.add("acc-applies-cures");
      watchAll();
    };
    notebooks.forEach(adopt);
    notebooks.widgetAdded.connect((_, panel) => adopt(panel));
  }

  let shared;
  (window._JUPYTERLAB ??= {})["acc-kernel"] = {
    init(scope) {
      shared = scope;
    },
    async get() {
      const versions = Object.values(shared["@jupyterlab/notebook"]);
      const { INotebookTracker } =
        (await (versions.find((each) => each.loaded) ?? versions[0]).get())();
      const plugin = {
        id: "acc-kernel:cells",
        autoStart: true,
        requires: [INotebookTracker],
        activate,
      };
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();

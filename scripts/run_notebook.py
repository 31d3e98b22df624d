"""Runs a notebook without a browser, and prints what its cells show as text."""

import sys
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient


def show(cell: Any, **_: Any) -> None:
    for output in cell.outputs:
        data = output.get("data", {})
        is_text = not any(kind.startswith(("image/", "application/vnd.jupyter")) for kind in data)
        text = output.get("text") or (data.get("text/plain", "") if is_text else "")
        if text.strip():
            print(text.rstrip(), end="\n\n", flush=True)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    client = NotebookClient(nbformat.read(path, 4), kernel_name="acc", on_cell_executed=show)
    client.execute(cwd=str(path.parent))

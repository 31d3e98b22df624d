"""A JupyterLab of our own on the loopback interface, and Chromium to drive it."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
expect.set_options(timeout=90_000)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("chromium-browser")
        with contextlib.closing(playwright.chromium.launch(executable_path=installed)) as browser:
            yield browser


class Lab:
    def __init__(self, folder, url, token, page):
        self.folder, self.url, self.token, self.page = folder, url, token, page

    def create(self, name, *cells):
        kernel = {"name": "acc", "display_name": "OpenACC", "language": "python"}
        made = [nbformat.v4.new_code_cell(cell) for cell in cells]
        notebook = nbformat.v4.new_notebook(cells=made, metadata={"kernelspec": kernel})
        nbformat.write(notebook, self.folder / name)
        self.open(name)

    def open(self, name):
        self.page.goto(f"{self.url}lab/tree/{name}?reset&token={self.token}")
        idle = "jupyterapp.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
        self.page.wait_for_function(f"window.jupyterapp && {idle}")
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def command(self, name, **arguments):
        script = "async ([name, given]) => { await jupyterapp.commands.execute(name, given); }"
        self.page.evaluate(script, [name, arguments])

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-CodeCell").nth(index)

    def run(self, index):
        self.cell(index).locator(".cm-line").first.click()
        self.page.keyboard.press("Control+Enter")
        expect(self.cell(index).locator(".acc").first).to_be_visible()
        return self.cell(index)

    def theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        expect(self.page.locator("body")).to_have_attribute(
            "data-jp-theme-name", f"JupyterLab {name}"
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)


@contextlib.contextmanager
def lab(home, browser, disabled=(), **view):
    folder, runtime, token = home / "notebooks", home / "runtime", secrets.token_hex(16)
    folder.mkdir()
    settings = home / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    (home / "config/labconfig").mkdir()
    extensions = {"disabledExtensions": dict.fromkeys(disabled, True)}
    (home / "config/labconfig/page_config.json").write_text(json.dumps(extensions))
    environment = {
        **os.environ,
        "JUPYTER_PATH": str(ROOT / "share/jupyter"),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTER_TOKEN": token,
        "IPYTHONDIR": str(home / "ipython"),
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    command += ["--ip=127.0.0.1", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        while not (found := [p for p in runtime.glob("jpserver-*.json") if p.stat().st_size]):
            assert server.poll() is None, (home / "log").read_text()
            time.sleep(0.1)
        view = {"viewport": {"width": 900, "height": 1600}, **view}
        with contextlib.closing(browser.new_context(**view)) as context:
            context.set_default_timeout(120_000)
            page = context.new_page()
            page.on("dialog", lambda dialog: dialog.accept())
            yield Lab(folder, json.loads(found[0].read_text())["url"], token, page)
    finally:
        server.terminate()
        server.wait()

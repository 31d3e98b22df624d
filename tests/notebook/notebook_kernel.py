"""A real kernel, driven as a front end drives it."""

import contextlib
import json
import sys
import tempfile
from dataclasses import dataclass, field

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

WIDGET = "application/vnd.jupyter.widget-view+json"
FULL_HTML = "text/vnd.acc-kernel.report+html"


@dataclass
class Outcome:
    reply: dict = field(default_factory=dict)
    stdout: str = ""
    stderr: str = ""
    displays: list = field(default_factory=list)
    updates: list = field(default_factory=list)
    widgets: list = field(default_factory=list)  # the states that were opened
    traceback: list = field(default_factory=list)

    @property
    def ok(self):
        return self.reply["status"] == "ok"

    def shown(self, kind):
        return "".join(data.get(kind, "") for data in self.displays)


class Kernel:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, cell, on_output=None, on_input=None):
        """Without `on_input`, the front end is one that cannot prompt."""
        outcome = Outcome()

        def take(message):
            content = message["content"]
            match message["msg_type"]:
                case "stream":
                    name = content["name"]
                    setattr(outcome, name, getattr(outcome, name) + content["text"])
                    if on_output:
                        on_output(content["text"])
                case "display_data":
                    outcome.displays.append(content["data"])
                case "update_display_data":
                    outcome.updates.append(content["data"])
                case "comm_open":
                    outcome.widgets.append(content["data"]["state"])
                case "error":
                    outcome.traceback = content["traceback"]

        reply = self.client.execute_interactive(
            cell,
            output_hook=take,
            timeout=300,
            stop_on_error=False,
            allow_stdin=bool(on_input),
            stdin_hook=on_input and (lambda request: on_input()),
        )
        outcome.reply = reply["content"]
        return outcome

    def value(self, expression):
        return json.loads(self.run(f"print(__import__('json').dumps({expression}))").stdout)

    def inspect(self, text):
        """What Shift-Tab says with the cursor at the `|`."""
        reply = self.client.inspect(text.replace("|", ""), text.index("|"), reply=True, timeout=60)
        return " ".join(reply["content"]["data"].get("text/plain", "").split())

    def complete(self, text):
        content = self.client.complete(text, reply=True, timeout=60)["content"]
        return [text[: content["cursor_start"]] + match for match in content["matches"]]


@contextlib.contextmanager
def started(folder, module="acc_kernel.kernel"):
    """It listens on sockets in a folder of its own: parallel tests could pick the same TCP port."""
    sockets = tempfile.TemporaryDirectory()
    manager = KernelManager(transport="ipc", ip=f"{sockets.name}/kernel")
    argv = [
        sys.executable,
        "-m",
        module,
        "-f",
        "{connection_file}",
        "--HistoryManager.enabled=False",
    ]
    manager._kernel_spec = KernelSpec(argv=argv, language="python")
    manager.start_kernel(cwd=str(folder))
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        yield Kernel(manager, client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
        sockets.cleanup()

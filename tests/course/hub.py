"""A JupyterHub of our own on the loopback interface, used as a browser uses it."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import requests
import websocket


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(requests.ConnectionError):
            if condition():
                return
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextlib.contextmanager
def started(folder, configuration):
    """Gives its address. Its log is printed afterwards."""
    public, private, proxy = (f"http://127.0.0.1:{port}" for port in free_ports(3))
    (folder / "jupyterhub_config.py").write_text(
        f"{configuration}\nc.JupyterHub.bind_url = {public!r}\n"
        f"c.JupyterHub.hub_bind_url = {private!r}\nc.ConfigurableHTTPProxy.api_url = {proxy!r}\n"
    )
    environment = {
        "NODE_PATH": "/usr/share/nodejs",  # Debian's proxy, under a Node from elsewhere
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "jupyterhub"]
        hub = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        until(lambda: hub.poll() is not None or _browser().get(f"{public}/hub/health").ok)
        assert hub.returncode is None
        yield public
    finally:
        hub.terminate()
        hub.wait()
        print((folder / "log").read_text())


def _browser():
    session = requests.Session()
    session.trust_env = False  # no proxy
    return session


class Learner:
    """Logs in, waits for a server, and starts the OpenACC kernel on it."""

    def __init__(self, hub, name, password):
        self.browser, self.home = _browser(), f"{hub}/user/{name}/"
        self.browser.get(f"{hub}/hub/login")
        form = {"username": name, "password": password, "_xsrf": self._token("/hub/")}
        self.browser.post(f"{hub}/hub/login", data=form).raise_for_status()
        until(lambda: self.browser.get(f"{hub}/hub/spawn-pending/{name}").url.startswith(self.home))
        headers = {"X-XSRFToken": self._token(f"/user/{name}/")}
        reply = self.browser.post(f"{self.home}api/kernels", json={"name": "acc"}, headers=headers)
        reply.raise_for_status()
        self.kernel = f"{self.home}api/kernels/{reply.json()['id']}"

    def _token(self, path):
        return self.browser.cookies.get("_xsrf", path=path)

    def run(self, cell):
        """What the cell prints, and its error."""
        request = requests.Request("GET", f"{self.kernel}/channels")
        cookie = self.browser.prepare_request(request).headers["Cookie"]
        address = request.url.replace("http", "ws", 1)
        channel = websocket.create_connection(address, 300, cookie=cookie, http_no_proxy=["*"])
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
        content = {"code": cell, "silent": False, "stop_on_error": False}
        message = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
        printed = ""
        with contextlib.closing(channel):
            channel.send(json.dumps({**message, "channel": "shell"}))
            while True:
                reply = json.loads(channel.recv())
                if reply["parent_header"].get("msg_id") == header["msg_id"]:
                    if reply["content"].get("execution_state") == "idle":
                        return printed
                    if reply["msg_type"] in ("stream", "error"):
                        printed += reply["content"].get("text") or reply["content"]["evalue"]

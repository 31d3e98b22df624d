"""Keep libclang in a process of its own, since it can abort. It serves build after build."""

from __future__ import annotations

import atexit
import ctypes
import gc
import importlib.util
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path

from ...diagnostics import BuildError, Pos, refuse
from ...ir.program import Unit
from ...recursion import deep_recursion
from ..request import Request

_lock = threading.Lock()
_running: list[subprocess.Popen[bytes]] = []


def translate(request: Request) -> Unit:
    with _lock:
        process = _started()
        assert process.stdin and process.stdout
        try:
            pickle.dump((request, os.getcwd(), dict(os.environ)), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            _stop()
            message = "The C++ parser crashed on this file. It may be nested too deeply."
            raise refuse(Pos(request.name, 0), message) from None
        except BaseException:
            _stop()
            raise
    if isinstance(answer, Unit):
        return answer
    raise RuntimeError(answer) if isinstance(answer, str) else BuildError(*answer)


def _started() -> subprocess.Popen[bytes]:
    if _running and _running[0].poll() is None:
        return _running[0]
    _stop()
    if importlib.util.find_spec("clang") is None:
        raise ModuleNotFoundError("No module named 'clang'", name="clang")
    # Without the notebook's folder on its path, so that no file there can stand in for a module.
    path = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
        start_new_session=True,
    )
    _running.append(process)
    return process


@atexit.register
def _stop() -> None:
    while _running:
        process = _running.pop()
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)  # with its preprocessor
        process.communicate()


def _translate_here(request: Request) -> Unit:
    """ctypes wraps a RecursionError in its own error or, in a callback, drops it and goes on."""
    from . import unit

    dropped: list[sys.UnraisableHookArgs] = []
    sys.unraisablehook = dropped.append  # a full stack has no room for a function of Python's
    try:
        return unit.translate(request)
    except ctypes.ArgumentError as error:
        raise RecursionError if "RecursionError" in str(error) else error from None
    finally:
        if any(event.exc_type is RecursionError for event in dropped):
            raise RecursionError


@deep_recursion()
def serve() -> None:
    """Answer each request with a unit, diagnostics or a traceback, until the input ends."""
    gc.set_threshold(200_000)  # its time goes into building trees that stay alive
    while True:
        try:
            request, folder, environment = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            answer = pickle.dumps(_translate_here(request))
        except BuildError as error:
            answer = pickle.dumps(error.diagnostics)
        except RecursionError:
            message = "The statements or expressions of this file are nested too deeply."
            answer = pickle.dumps(refuse(Pos(request.name, 0), message, code="limit").diagnostics)
        except Exception:
            answer = pickle.dumps(traceback.format_exc())
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()
        gc.collect()  # clang's tree is large, and Python cannot see that

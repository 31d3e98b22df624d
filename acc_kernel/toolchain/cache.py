"""A private store of build results, keyed by what went into them.

    <root>/<key>/<variant>/   the files of one result, and its manifest
    <root>/scratch/<pid>-.../ a result being built; it is renamed into place when whole

The key covers what is known before a build: text, flags, tools. The variant covers what the build
turns out to read: headers, modules, libraries. An entry never changes once it is in place.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import hashlib
import os
import pickle
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

DEFAULT_SIZE = 1 << 30
_MANIFEST = "manifest"
_IN_USE_SECONDS = 300  # a younger entry may be about to be linked or loaded, and is not evicted
_TRIM_EVERY_SECONDS = 60


class Entry(NamedTuple):
    directory: Path
    value: Any


def digest(*parts: object) -> str:
    whole = hashlib.sha256()
    for part in parts:  # a megabyte of headers takes longer to quote than to hash
        data = (
            part.encode(errors="surrogatepass") if isinstance(part, str) else ascii(part).encode()
        )
        whole.update(b"%d:" % len(data) + data)
    return whole.hexdigest()[:32]


def stamp(path: str | Path) -> object:
    """Changes whenever the file does. File times are coarse, so small files are read too."""
    try:
        status = os.stat(path)
        if status.st_size > 1 << 20 or str(path).startswith("/usr/"):
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if not os.path.isfile(path):
            return "not a file"
        return hashlib.blake2b(Path(path).read_bytes(), digest_size=16).digest()
    except OSError:
        return None


class Cache:
    def __init__(self, size: int = DEFAULT_SIZE) -> None:
        self.root = _private_root()
        self.size = size

    def get(self, key: str) -> Entry | None:
        for directory in _children(self.root / key):
            try:
                value, stamps = _verified(directory)
            except (OSError, ValueError):
                shutil.rmtree(directory, ignore_errors=True)
                continue
            if all(stamp(path) == old for path, old in stamps.items()):
                os.utime(directory)
                return Entry(directory, pickle.loads(value))
        return None

    def may_have(self, key: str) -> bool:
        return (self.root / key).exists()

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder, which is removed afterwards unless `put` has taken it."""
        (self.root / "scratch").mkdir(mode=0o700, exist_ok=True)
        directory = tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=self.root / "scratch")
        try:
            yield Path(directory)
        finally:
            shutil.rmtree(directory, ignore_errors=True)

    def put(
        self, key: str, built: Path, value: object = None, read: Iterable[str] = (), since: int = 0
    ) -> Entry:
        """Keeps a scratch folder. The build began at `since`, and `read` are the files it read."""
        stamps = {path: stamp(path) for path in sorted(read)}
        for path in stamps:
            with contextlib.suppress(OSError):
                if since and os.stat(path).st_ctime_ns > since:
                    stamps[path] = f"changed during the build of {since}"
        sums = {file.name: _checksum(file) for file in _children(built)}
        manifest = pickle.dumps((pickle.dumps(value), stamps, sums))
        (built / _MANIFEST).write_bytes(zlib.crc32(manifest).to_bytes(4) + manifest)
        directory = self.root / key / digest(stamps)
        try:
            directory.parent.mkdir(exist_ok=True)
            built.rename(directory)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):  # another process was first
                raise
        self._trim_now_and_then()
        return Entry(directory, value)

    def front_end_folder(self, version: str) -> Path:
        """For what front ends keep between builds. It is evicted whole, like an entry."""
        directory = self.root / "front-ends" / version
        directory.mkdir(parents=True, exist_ok=True)
        os.utime(directory)
        return directory

    @contextlib.contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Saves several processes from doing the same long build. Safety does not rest on it."""
        with open(self.root / f"{name}.lock", "w") as file:
            with contextlib.suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def _trim_now_and_then(self) -> None:
        mark = self.root / "trimmed"
        if not mark.exists() or time.time() - mark.stat().st_mtime > _TRIM_EVERY_SECONDS:
            mark.touch()
            self.trim()

    def trim(self) -> None:
        """Drops the least recently used entries, and what killed builds have left."""
        now = time.time()
        entries = []
        for group in _children(self.root):
            for directory in _children(group):
                with contextlib.suppress(OSError):
                    age = now - directory.stat().st_mtime
                    if group.name != "scratch":
                        size = sum(file.stat().st_size for file in directory.rglob("*"))
                        entries.append((age, size, directory))
                    elif age > 3600:
                        shutil.rmtree(directory)
        total = 0
        for age, size, directory in sorted(entries):
            total += size
            if total > self.size and age > _IN_USE_SECONDS:
                shutil.rmtree(directory, ignore_errors=True)
                with contextlib.suppress(OSError):
                    directory.parent.rmdir()


def _children(directory: Path) -> list[Path]:
    try:
        return list(directory.iterdir())
    except OSError:
        return []


def _checksum(file: Path) -> object:
    """Reading a precompiled header through would cost much of what it saves."""
    status = file.stat()
    if status.st_size > 8 << 20:
        return status.st_size, status.st_mtime_ns
    return zlib.crc32(file.read_bytes())


def _verified(directory: Path) -> tuple[bytes, dict[str, object]]:
    manifest = (directory / _MANIFEST).read_bytes()
    if manifest[:4] != zlib.crc32(manifest[4:]).to_bytes(4) or len(manifest) == 4:
        raise ValueError("damaged manifest")
    value, stamps, sums = pickle.loads(manifest[4:])
    if any(_checksum(directory / name) != old for name, old in sums.items()):
        raise ValueError("damaged file")
    return value, stamps


def _private_root() -> Path:
    """The first candidate that is ours alone and can be written: entries are loaded and run."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    preferred = os.environ.get("ACC_KERNEL_CACHE") or os.path.join(home, "acc-kernel")
    for root in _candidates(Path(preferred, "builds").absolute()):
        with contextlib.suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = root.lstat()
            if status.st_uid == os.geteuid() and not status.st_mode & 0o077:
                if os.access(root, os.W_OK) and not os.statvfs(root).f_flag & os.ST_NOEXEC:
                    return root
    raise PermissionError(errno.EACCES, "No private folder for builds; set ACC_KERNEL_CACHE")


def _candidates(preferred: Path) -> Iterator[Path]:
    yield preferred
    yield Path(tempfile.gettempdir(), f"acc-kernel-{os.geteuid()}")

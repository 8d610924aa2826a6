"""Detection of changes in the data files that runs read, which a replayed run may not reveal."""

import os
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from hashlib import file_digest
from importlib.machinery import all_suffixes
from pathlib import Path
from threading import get_ident
from time import time
from typing import Any

from ..file_audit import listen_for_file_events

type FileDigests = dict[str, str]
"""Digests by path. A path is as the run gave it, so a project with relative paths can be moved."""

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR
_SYSTEM_DIRECTORIES = ("/proc", "/sys", "/dev")


@contextmanager
def record_read_paths(is_enabled: bool) -> Iterator[set[str]]:
    """Yield a set that receives, on exit, the paths that this thread has opened only for reading."""
    read_paths: set[str] = set()
    written_paths: set[str] = set()
    thread_id = get_ident()

    def record_open(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and get_ident() == thread_id and not isinstance(arguments[0], int):
            path, _, flags = arguments
            (written_paths if flags & _WRITE_FLAGS else read_paths).add(os.fsdecode(path))

    with listen_for_file_events(record_open) if is_enabled else nullcontext():
        yield read_paths
    read_paths -= written_paths


class DataFiles:
    """The data files of one store."""

    def __init__(self, stored_digests: Iterable[FileDigests]) -> None:
        self.unsaved_digests: FileDigests = {}
        self._stored_digests = {path: digest for files in stored_digests for path, digest in files.items()}
        self._seen_paths = set(self._stored_digests)
        self._start_time = time()
        library_directories = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
        self._ignored_directories = [
            Path(directory).resolve() for directory in (*library_directories, *_SYSTEM_DIRECTORIES)
        ]

    def find_changed_file(self) -> str | None:
        """Describe a file whose content has changed. A missing file, which may have moved, is ignored."""
        for path, digest in self._stored_digests.items():
            if _compute_file_digest(Path(path)) not in (digest, None):
                return f"the file {path}, which its runs read, has changed"
        return None

    def add_paths(self, paths: set[str]) -> None:
        """Compute the digests of the data files among `paths` that are new to the store."""
        for path in sorted(paths - self._seen_paths):
            self._seen_paths.add(path)
            digest = _compute_file_digest(Path(path)) if self._is_data_file(Path(path)) else None
            if digest is not None:
                self.unsaved_digests[path] = digest

    def _is_data_file(self, path: Path) -> bool:
        """Exclude modules, the files of libraries, and the output of this sweep, such as a solver's."""
        if path.name.endswith(tuple(all_suffixes())):
            return False
        try:
            resolved_path = path.resolve()
            is_output = resolved_path.stat().st_mtime > self._start_time
        except OSError, ValueError:
            return False
        return not is_output and not any(map(resolved_path.is_relative_to, self._ignored_directories))


def _compute_file_digest(path: Path) -> str | None:
    """Return None if `path` is not a readable regular file."""
    if not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()[:20]
    except OSError:
        return None

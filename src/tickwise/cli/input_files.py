"""The files that a command reads, observed through Python's audit events.

A file is identified by its device and inode, so links and other spellings of its path are the same file.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..sim.file_audit import listen_for_file_events

type FileIdentity = tuple[int, int]

_active_records: list[set[FileIdentity]] = []


@contextmanager
def record_input_files() -> Iterator[None]:
    """Record every file that this process or its workers open for reading inside the block."""
    _active_records.append(set())
    try:
        with listen_for_file_events(_handle_audit_event):
            yield
    finally:
        _active_records.pop()


def add_input_files(value: object) -> None:
    """Record each file that `value` names, at any depth: subprocesses and C code are not audited."""
    if isinstance(value, str | os.PathLike):
        _record_file(os.path.expanduser(value))  # noqa: PTH111
    elif isinstance(value, Mapping):
        add_input_files(list(value.values()))
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            add_input_files(item)


def is_input_file(identity: FileIdentity) -> bool:
    """Return whether the file has been read, or is the source of an imported module."""
    for module in list(sys.modules.values()):  # an import from cached bytecode does not open the source
        add_input_files(getattr(module, "__dict__", {}).get("__file__"))
    return identity in _active_records[-1]


def get_file_identity(path: Any) -> FileIdentity | None:
    """Return the device and inode of `path`, or None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError, ValueError, TypeError:
        return None
    return status.st_dev, status.st_ino


def _record_file(path: object) -> None:
    identity = get_file_identity(path)
    if identity is not None:
        for record in _active_records:
            record.add(identity)


def _handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        path, _mode, flags = arguments
        if not flags & os.O_WRONLY:
            _record_file(path)
    else:
        add_input_files(arguments[:2])  # the program and its arguments, or the database

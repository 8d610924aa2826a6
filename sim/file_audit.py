"""Observation of the files that this process uses, through Python's audit events."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

type Listener = Callable[[str, tuple[Any, ...]], None]
"""Receives the name and the arguments of an audit event."""

_FILE_EVENTS = frozenset(["open", "subprocess.Popen", "sqlite3.connect"])

_listeners: list[Listener] = []


@contextmanager
def listen_for_file_events(listener: Listener) -> Iterator[None]:
    """Call `listener` for the file events of every thread, inside the block."""
    _install_audit_hook()
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def has_listeners() -> bool:
    return bool(_listeners)


def report_reads(paths: Iterable[str]) -> None:
    """Tell the listeners about files that a worker has read on behalf of this process."""
    for path in paths:
        _dispatch_event("open", (path, "r", os.O_RDONLY))


@cache  # an audit hook cannot be removed, so it is installed only when needed
def _install_audit_hook() -> None:
    sys.addaudithook(_dispatch_event)


def _dispatch_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _FILE_EVENTS:
        for listener in tuple(_listeners):
            listener(event, arguments)

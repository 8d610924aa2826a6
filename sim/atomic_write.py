"""Atomic replacement of a file's content."""

import errno
import os
import stat
from contextlib import suppress
from os import PathLike
from pathlib import Path

DESCRIPTOR_DIRECTORY = "/dev/fd"


def write_atomically(path: str | PathLike[str], data: bytes) -> None:
    """Write `data` to `path`, so that a failure leaves an existing file unchanged.

    A file keeps its permissions, and a symbolic link its target. A stream is written directly.
    """
    path = Path(path).expanduser()
    try:
        if is_stream(path):
            path.write_bytes(data)
        else:
            _replace_file(path.resolve(), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the name of the temporary file


def is_stream(path: Path) -> bool:
    """Return whether `path` is a pipe, a device, or an open file descriptor such as /dev/stdout."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError, NotADirectoryError:
        return False
    if not stat.S_ISREG(mode):
        return not stat.S_ISDIR(mode)
    # A redirected stdout is a regular file, but the descriptor would not follow a replacement.
    if path.parent.resolve() == Path(DESCRIPTOR_DIRECTORY).resolve():
        return True
    return path.is_symlink() and is_stream(path.parent / path.readlink())


def _replace_file(path: Path, data: bytes) -> None:
    if path.exists() and not os.access(path, os.W_OK):  # a rename would ignore the file's permissions
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    temporary_path = path.parent / f".tickwise-{os.urandom(8).hex()}.tmp"
    try:
        with temporary_path.open("xb") as file:
            if path.exists():
                _copy_permissions(path, temporary_path)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _copy_permissions(source: Path, destination: Path) -> None:
    status = source.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # a member may set the group, but only root may set the owner
            os.chown(destination, -1, status.st_gid)
            os.chown(destination, status.st_uid, -1)
    with suppress(PermissionError):  # a file system such as FAT has no permissions
        destination.chmod(stat.S_IMODE(status.st_mode))

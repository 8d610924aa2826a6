"""The output files of a command: none replaces an input, and a failure loses no result.

A command declares its outputs before it simulates, and writes each through `write_output` or `write_runs`.
"""

import errno
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from ..sim import look
from ..sim.atomic_write import is_stream, write_atomically
from ..sim.errors import InputError, TickwiseError
from .diagnostics import print_diagnostic
from .input_files import FileIdentity, get_file_identity, is_input_file, record_input_files
from .output import encode_figure, encode_table, print_sanitized

type SaveFunction = Callable[[Path], object]


@dataclass
class _CommandOutputs:
    paths_by_option: dict[str, Path] = field(default_factory=dict)
    replaced_files: dict[Path, FileIdentity] = field(default_factory=dict)
    unsaved_runs: pd.DataFrame | None = None
    failed_paths: list[Path] = field(default_factory=list)


_current_outputs: ContextVar[_CommandOutputs] = ContextVar("outputs")


@contextmanager
def manage_outputs() -> Iterator[None]:
    """Run a command. If it fails for any reason, write its unsaved runs to a new CSV file."""
    outputs = _CommandOutputs()
    with _current_outputs.set(outputs), record_input_files():
        try:
            yield
            if outputs.failed_paths:
                raise TickwiseError(f"not written: {', '.join(map(str, outputs.failed_paths))}")
        except BaseException as error:
            runs = getattr(error, "runs", outputs.unsaved_runs)
            if isinstance(runs, pd.DataFrame) and len(runs) > 0:
                _rescue_runs(
                    runs, outputs.paths_by_option.get("out") or _get_temporary_directory() / "tickwise"
                )
            raise


def declare_outputs(*, updated_path: Path | None = None, **paths_by_option: Path | None) -> None:
    """Reject an output that is not writable, is another output, or is an input other than `updated_path`."""
    outputs = _current_outputs.get()
    for option, path in paths_by_option.items():
        if path is None or is_stream(path.expanduser()):
            continue
        _validate_writable(path)
        for other_option, other_path in outputs.paths_by_option.items():
            if is_same_file(path, other_path):
                flags = f"--{other_option} and --{option}".replace("_", "-")
                raise InputError(f"{flags} must be different files, got {other_path} and {path}")
        outputs.paths_by_option[option] = path
        identity = get_file_identity(path.expanduser())
        if identity is not None and path != updated_path:
            outputs.replaced_files[path] = identity
    reject_replaced_inputs()


def has_existing_outputs() -> bool:
    """Return whether a declared output would replace a file."""
    return bool(_current_outputs.get().replaced_files)


def reject_replaced_inputs() -> None:
    """Raise `InputError` if a declared output would replace a file that has been read so far."""
    for path in _current_outputs.get().replaced_files:
        _reject_replaced_input(path)


def is_same_file(first_path: Path, second_path: Path) -> bool:
    """Return whether two paths name one file, which need not exist."""
    first_path, second_path = first_path.expanduser().resolve(), second_path.expanduser().resolve()
    return (get_file_identity(first_path) or first_path) == (get_file_identity(second_path) or second_path)


def write_output(path: Path, save: SaveFunction) -> None:
    """Call `save(path)`. If that is refused or fails, save to a new file, and fail when the command ends."""
    if not _try_save(path, save):
        with suppress(OSError):  # the cause has been reported
            print_diagnostic(f"its content is in {_save_to_new_file(path, save)}")


def write_bytes(data: bytes, path: Path) -> None:
    """Write `data` through `write_output`."""
    write_output(path, partial(write_atomically, data=data))


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table` in the format that the suffix of `path` names."""
    write_bytes(encode_table(table, path.suffix), path)


def write_figure(
    path: Path, *plot_functions: Callable[..., object], size: tuple[float, float] = look.FIGURE_SIZE
) -> None:
    """Write a figure with one panel for each `plot_function(ax=...)`."""
    write_bytes(encode_figure(plot_functions, size, path.suffix), path)


def write_runs(runs: pd.DataFrame, path: Path | None = None) -> None:
    """Write finished runs to `path`. Without it, or if that fails, keep them in case the command fails."""
    outputs = _current_outputs.get()
    outputs.unsaved_runs = runs
    if path and _try_save(path, partial(write_atomically, data=encode_table(runs, path.suffix))):
        outputs.unsaved_runs = None


def _validate_writable(path: Path) -> None:
    target = path.expanduser().resolve()
    if target.is_dir():
        raise InputError(f"{path} cannot be written: it is a directory")
    if not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        directory = target.parent if path.is_symlink() else path.parent
        raise InputError(f"{path} cannot be written: the directory {directory} is missing or read-only")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path} cannot be written: it is read-only")


def _reject_replaced_input(path: Path) -> None:
    identity = _current_outputs.get().replaced_files.get(path)
    if identity is not None and is_input_file(identity):
        raise InputError(f"{path} cannot be written: it is an input of this command")


def _try_save(path: Path, save: SaveFunction) -> bool:
    """Return whether `path` was written. A failure is reported at once, but does not stop other outputs."""
    try:
        _reject_replaced_input(path)
        save(path)
    except InputError as error:
        print_diagnostic(error)
    except OSError as error:
        print_diagnostic(f"{path} cannot be written: {error.strerror}")
    else:
        return True
    _current_outputs.get().failed_paths.append(path)
    return False


def _get_temporary_directory() -> Path:
    try:
        return Path(tempfile.gettempdir())
    except FileNotFoundError:  # every candidate is full
        return Path()


def _save_to_new_file(path: Path, save: SaveFunction) -> Path:
    """Save under a new name beside `path`, or else in the temporary, the working or the home directory."""
    name = f"{path.stem}-partial-{os.urandom(4).hex()}{path.suffix}"
    *directories, last_directory = path.parent, _get_temporary_directory(), Path(), Path("~")
    for directory in directories:
        with suppress(OSError):
            save(directory / name)
            return directory / name
    save(last_directory / name)
    return last_directory / name


def _rescue_runs(runs: pd.DataFrame, path: Path) -> None:
    """Write `runs` to new CSV files named after `path`, or print them if no directory has space."""
    data = encode_table(runs, ".csv")
    try:
        new_path = _save_to_new_file(path.with_suffix(".csv"), partial(write_atomically, data=data))
    except OSError as error:
        if error.errno == errno.EFBIG and len(runs) > 1:  # a limit on the size of one file
            _rescue_runs(runs.iloc[: len(runs) // 2], path)
            _rescue_runs(runs.iloc[len(runs) // 2 :], path)
        else:
            print_diagnostic(f"no file can be written ({error.strerror}): {len(runs):,} runs go to stdout")
            print_sanitized("\n".join(data.decode().splitlines()))
    else:
        print_diagnostic(f"{len(runs):,} runs that finished are in {new_path}")

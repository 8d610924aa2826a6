"""The command line of a solver, as a model parameter."""

import os
import shlex
import shutil
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from typing import Self

from ....sim.errors import InputError
from ....sim.formatting import truncate_repr
from ....sim.notation import SerializableValue

# Keys of the serialized form, which scenario files and stores depend on.
ARGV_KEY = "words"
DIGESTS_KEY = "digests"


@dataclass(frozen=True, repr=False)
class Command(SerializableValue):
    """A program with its arguments, and the directory in which it runs."""

    argv: tuple[str, ...]
    working_directory: Path

    @classmethod
    def of(cls, value: object) -> Self:
        """Convert a list of arguments, a path, a string in shell syntax or the output of `serialize`."""
        if isinstance(value, cls):
            return value
        if isinstance(value, dict):
            value = value.get(ARGV_KEY)
        argv = _convert_to_argv(value)
        _validate_executable(argv[0])
        return cls(argv, Path.cwd())

    def serialize(self) -> dict[str, list[str]]:
        """Return `argv` and a digest of each file in it, so that a store detects an edited solver."""
        digests = [_compute_file_digest(self.working_directory / argument) for argument in self.argv]
        return {ARGV_KEY: list(self.argv), DIGESTS_KEY: [digest for digest in digests if digest]}

    def __str__(self) -> str:
        return shlex.join(self.argv)

    def __repr__(self) -> str:
        return repr(str(self))


def _convert_to_argv(value: object) -> tuple[str, ...]:
    argv: tuple[str, ...] = ()
    if isinstance(value, str):
        try:
            argv = tuple(shlex.split(value))
        except ValueError as error:
            raise InputError(f"must have valid shell quoting, got {truncate_repr(value)}: {error}") from None
    elif isinstance(value, os.PathLike):
        argv = (str(value),)
    elif isinstance(value, list | tuple):
        argv = tuple(map(str, value))

    if not argv:
        raise InputError(
            f'must be a non-empty string or list, such as ["python", "solver.py"], got {truncate_repr(value)}'
        )
    if any("\0" in argument for argument in argv):
        raise InputError(f"must not contain a null character, got {truncate_repr(value)}")
    return argv


def _validate_executable(program: str) -> None:
    if shutil.which(program):
        return
    if shutil.which(f"./{program}"):
        raise InputError(f"must start with a path or a program on PATH, got {program!r}. Use ./{program}.")
    raise InputError(f"must start with an existing, executable program, got {program!r}")


def _compute_file_digest(path: Path) -> str | None:
    """Return the SHA-256 digest of `path`, or None if it is not a readable regular file."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return None

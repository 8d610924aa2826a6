"""The base class of immutable values that are read from text and files: boards, mazes and puzzles."""

import os
from abc import ABC, abstractmethod
from copy import copy
from pathlib import Path
from typing import Any, ClassVar, Self

from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.notation import SerializableValue
from .text import MEGABYTE, FilePath, decode_text, prefix_input_errors, read_bounded_bytes

MAX_FILE_BYTES = 32 * MEGABYTE


class FileBackedValue(SerializableValue, ABC):
    """A value read from text or files. A subclass defines `parse_all`, and `__str__` as its inverse."""

    suffixes: ClassVar[tuple[str, ...]]
    """The lower-case suffixes of the files that `read_all` reads from a directory."""

    reader_option_names: ClassVar[tuple[str, ...]] = ()
    """The model parameters that are also passed to the readers as `options`."""

    name: str
    """The label in results. It is ignored in comparisons."""

    @classmethod
    @abstractmethod
    def parse_all(cls, text: str) -> list[Self]:
        """Parse every value in a string.

        Parameters
        ----------
        text
            The content of a file in a supported format.

        Raises
        ------
        InputError
            If `text` is malformed. The message gives the line.
        """

    @classmethod
    def parse_file_bytes(cls, data: bytes, path: Path, **options: Any) -> list[Self]:
        """Parse every value in a file's content. A subclass with a binary format overrides this.

        Parameters
        ----------
        data
            The content of the file.
        path
            The path of the file, for formats that depend on its name.
        **options
            Format options, passed to `parse_all`.
        """
        return cls.parse_all(decode_text(data), **options)

    @classmethod
    def parse(cls, text: str, **options: Any) -> Self:
        """Parse a string that contains exactly one value.

        Parameters
        ----------
        text
            Text in a supported format.
        **options
            Format options, passed to `parse_all`.

        Raises
        ------
        InputError
            If `text` is malformed or does not contain exactly one value.
        """
        values = cls.parse_all(text.removeprefix("\ufeff"), **options)
        return cls._require_single(values, "parse_all")

    @classmethod
    def read(cls, path: FilePath, **options: Any) -> Self:
        """Read a file that contains exactly one value.

        Parameters
        ----------
        path
            A file of at most 32 MB.
        **options
            Format options, passed to `parse_all`.

        Raises
        ------
        InputError
            If the file is unreadable or malformed, or does not contain exactly one value.
        """
        values = cls.read_all(path, **options)
        with prefix_input_errors(path):
            return cls._require_single(values, "read_all")

    @classmethod
    def read_all(cls, path: FilePath, **options: Any) -> list[Self]:
        """Read every value in a file or a directory.

        Parameters
        ----------
        path
            A file, or a directory that is searched recursively for files that end in one of `suffixes`.
            Hidden files and directories are skipped.
        **options
            Format options, passed to `parse_all`.

        Returns
        -------
        list
            The values, sorted by relative path and then in file order. Each has a `name`.

        Raises
        ------
        InputError
            If a file is unreadable or malformed, or there is no value.
        """
        path = Path(path).expanduser()
        if not path.is_dir():
            return cls._read_file(path, path.name, options)
        files = [file for file in path.rglob("*") if cls._is_supported_file(file, path)]
        if not files:
            raise InputError(f"{path}: contains no file that ends in {', '.join(cls.suffixes)}")
        relative_paths = sorted(file.relative_to(path).as_posix() for file in files)
        return [
            value
            for relative_path in relative_paths
            for value in cls._read_file(path / relative_path, relative_path, options, is_in_directory=True)
        ]

    @classmethod
    def of(cls, value: Any) -> Self:
        """Convert a parameter value to an instance.

        Parameters
        ----------
        value
            An instance, which is returned unchanged, or its text or path.

        Raises
        ------
        InputError
            If `value` has another type, or cannot be read or parsed.
        """
        if isinstance(value, cls):
            return value
        if cls._is_path(value):
            return cls.read(value)
        if isinstance(value, str):
            return cls.parse(value)
        raise InputError(f"must be a {cls.__name__}, its text or a path, got {truncate_repr(value)}")

    @classmethod
    def load_all(cls, source: str, **options: Any) -> list[Self]:
        """Read or parse every value in a command-line argument.

        Parameters
        ----------
        source
            A path for `read_all`, or text for `parse_all`.
        **options
            Format options, passed to `parse_all`.
        """
        if cls._is_path(source):
            return cls.read_all(source, **options)
        return cls.parse_all(source, **options)

    def with_name(self, name: str) -> Self:
        """Return an equal copy with another name.

        Parameters
        ----------
        name
            The label of the copy in results.
        """
        renamed = copy(self)
        object.__setattr__(renamed, "name", name)  # subclasses are frozen dataclasses
        return renamed

    @classmethod
    def _read_file(
        cls, path: Path, file_name: str, options: dict[str, Any], is_in_directory: bool = False
    ) -> list[Self]:
        """Read one file. A value is named after `file_name` if it has no name or is read from a directory."""
        with prefix_input_errors(path):
            values = cls.parse_file_bytes(read_bounded_bytes(path, MAX_FILE_BYTES), path, **options)
            if not values:
                raise InputError(f"contains no {cls.__name__.lower()}")
        if len(values) == 1 and (is_in_directory or not values[0].name):
            return [values[0].with_name(file_name)]
        prefix = f"{file_name}:" if is_in_directory else ""
        return [
            value.with_name(prefix + value.name if value.name else f"{file_name}:{position}")
            for position, value in enumerate(values, start=1)
        ]

    @classmethod
    def _is_supported_file(cls, file: Path, directory: Path) -> bool:
        """Return whether `read_all(directory)` reads `file`."""
        is_hidden = any(part.startswith(".") for part in file.relative_to(directory).parts)
        return file.suffix.lower() in cls.suffixes and file.is_file() and not is_hidden

    @classmethod
    def _is_path(cls, value: object) -> bool:
        """Return whether `value` is a path, even to a missing file, rather than text to parse."""
        if not isinstance(value, str):
            return isinstance(value, os.PathLike)
        if "\n" in value:
            return False
        # `Path("").exists()` is true, because an empty `Path` is the working directory.
        return os.path.exists(value) or value.endswith(cls.suffixes) or value.startswith("~")  # noqa: PTH110

    @classmethod
    def _require_single(cls, values: list[Self], multi_value_method_name: str) -> Self:
        if len(values) == 1:
            return values[0]
        message = f"expected one {cls.__name__.lower()}, got {len(values)}"
        if values:
            message += f". Use {cls.__name__}.{multi_value_method_name}."
        raise InputError(message)

"""Atomic writing, and the library functions that use it."""

import errno
import os
import stat

import pytest

import tickwise as tw
from tickwise.models import Bank
from tickwise.models.micromouse import Maze
from tickwise.models.rush_hour import Solution
from tickwise.sim.atomic_write import write_atomically

requires_posix = pytest.mark.skipif(os.name != "posix", reason="requires POSIX files")

SAVE_FUNCTIONS = {
    "save_scenario": lambda path: tw.save_scenario(Bank(), path),
    "Maze.write": lambda path: Maze.generate(seed=0).write(path),
    "Solution.save": lambda path: Solution((("X", 1),)).save(path),
    "Animation.save": lambda path: tw.animate(Bank(close=10).run(), frames=2).save(path),
}


@pytest.mark.parametrize("function_name", SAVE_FUNCTIONS)
def test_save_keeps_existing_file_when_disk_is_full(function_name, tmp_path, monkeypatch):
    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "output.gif"
    path.write_text("previous content")
    monkeypatch.setattr(os, "fsync", raise_disk_full)

    with pytest.raises(OSError, match=r"No space left on device: .*output\.gif"):
        SAVE_FUNCTIONS[function_name](path)

    assert path.read_text() == "previous content"
    assert list(tmp_path.iterdir()) == [path]


@requires_posix
def test_write_atomically_keeps_symlink_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to("target")

    write_atomically(link, b"new")

    assert link.is_symlink()
    assert target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_write_atomically_gives_new_file_default_permissions(tmp_path):
    (tmp_path / "expected").write_bytes(b"")

    write_atomically(tmp_path / "actual", b"")

    assert (tmp_path / "actual").stat().st_mode == (tmp_path / "expected").stat().st_mode


@requires_posix
def test_write_atomically_writes_to_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(tmp_path / "pipe", b"data")

        assert reader.read() == b"data"


@requires_posix
def test_write_atomically_writes_to_redirected_stdout(capfd):
    write_atomically("/dev/stdout", b"data")

    assert capfd.readouterr().out == "data"

"""Writing files on a node, and putting them back."""

import os

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import files, undo
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError


def test_a_write_keeps_the_mode_and_extended_attributes(tmp_path):
    """A `user.` attribute stands in for the SELinux context, which is carried the same way."""
    path = tmp_path / "config"
    path.write_text("old")
    path.chmod(0o640)
    os.setxattr(path, "user.context", b"kept")
    files.write(str(path), b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777, os.getxattr(path, "user.context")) == ("new", 0o640, b"kept")
    assert os.listdir(tmp_path) == ["config"]


def test_a_pipe_is_refused_instead_of_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(EvictionError, match="not a regular file"):
        files.read(str(tmp_path / "pipe"))


def entry(path, before, after, force=False):
    """A journal entry of format 1."""
    digests = {"before": files.digest(before), "after": files.digest(after)}
    return {"files": [{"path": str(path), **digests, "force": force, "volatile": False}], "created_folders": []}


@pytest.mark.parametrize("steps_done", range(4))
@pytest.mark.parametrize(("before", "after"), [(b"old", b"new"), (None, b"new"), (b"old", None)])
def test_an_undo_restores_from_wherever_a_change_was_cut_short(tmp_path, before, after, steps_done):
    path = str(tmp_path / "config")
    if before:
        files.write(path, before)
    steps = [
        lambda: before and os.link(path, files.beside(path, "old")),
        lambda: after and files.stage(path, after),
        lambda: files.rename(files.beside(path, "new"), path) if after else files.remove(path),
    ]
    for step in steps[:steps_done]:
        step()
    for _attempt in range(2):
        assert undo.restore_files(entry(path, before, after), volatile=False) == []
        assert (files.read(path), os.listdir(tmp_path)) == (before, ["config"] if before else [])


@pytest.mark.parametrize(("force", "left"), [(False, "theirs"), (True, "old")])
def test_an_undo_spares_a_later_edit_unless_the_file_is_ours(tmp_path, force, left):
    path = tmp_path / "config"
    path.write_text("theirs")
    (tmp_path / ".config.headroom-old").write_text("old")
    assert undo.restore_files(entry(path, b"old", b"new", force), volatile=False) == ([] if force else [str(path)])
    assert path.read_text() == left

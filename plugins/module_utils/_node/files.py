"""Reading files within a bound, and writing them so that a crash leaves the old or the new one."""

from __future__ import annotations

import base64
import hashlib
import os
import stat
from contextlib import suppress
from typing import Any

from .errors import EvictionError

LARGEST = 1024 * 1024


def read(path: str, largest: int = LARGEST) -> bytes | None:
    """The file's content, or None if it does not exist."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise EvictionError("unreadable_file", f"{path} is not a regular file.")
        with open(path, "rb") as file:
            content = file.read(largest + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if len(content) > largest:
        raise EvictionError("file_too_large", f"{path} is larger than {largest >> 20} MiB, which no such file needs.")
    return content


def read_text(path: str) -> str:
    """The file's text; empty if it does not exist."""
    return (read(path) or b"").decode(errors="replace")


def digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def snapshot(path: str) -> dict[str, Any] | None:
    """A file as the controller gets it."""
    content = read(path)
    if content is None:
        return None
    return {"content": base64.b64encode(content).decode(), "modified": os.stat(path).st_mtime}


def beside(path: str, purpose: str) -> str:
    """A neighbour of the file that the kubelet, systemd and k3s pass over: hidden, with a suffix of its own."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.headroom-{purpose}")


def stage(path: str, content: bytes, mode: int = 0o644) -> str:
    """Write the file's next content beside it, with the owner, mode, ACL and SELinux context that it has now."""
    staged = beside(path, "new")
    remove(staged)
    with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        if os.path.exists(path):
            old = os.stat(path)
            os.fchown(file.fileno(), old.st_uid, old.st_gid)
            mode = stat.S_IMODE(old.st_mode)
            for name in _kept_attributes(path):
                os.setxattr(file.fileno(), name, os.getxattr(path, name))
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
    return staged


def _kept_attributes(path: str) -> list[str]:
    """Extended attributes, less the integrity hashes, which belong to the old content."""
    try:
        return [name for name in os.listxattr(path) if name not in ("security.ima", "security.evm")]
    except OSError:  # The filesystem has none.
        return []


def write(path: str, content: bytes, mode: int = 0o644) -> None:
    try:
        rename(stage(path, content, mode), path)
    finally:
        remove(beside(path, "new"))


def rename(source: str, target: str) -> None:
    os.replace(source, target)
    sync_folder(target)


def remove(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        if os.path.lexists(path):  # On a read-only filesystem even removing nothing is an error.
            os.unlink(path)
            sync_folder(path)


def remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def missing_folders(path: str) -> list[str]:
    """The folders that would have to be created to hold the file, outermost first."""
    folder = os.path.dirname(path)
    return [] if os.path.isdir(folder) else [*missing_folders(folder), folder]


def sync_folder(path: str) -> None:
    """Make the file's entry in its folder survive a power cut."""
    descriptor = os.open(os.path.dirname(path), os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

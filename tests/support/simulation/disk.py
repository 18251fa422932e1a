"""A stand-in for a node's filesystem: a real folder, to which the calls of code that runs "on the node" are turned.

Files are dated by the virtual clock and belong to root. Everything else, locks and hard links included, is real.
"""

import builtins
import io
import os
import shutil
import sys
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

from support.simulation.clock import BOOTED

_NAMES = "stat lstat fstat open mkdir rmdir unlink remove rename replace link symlink readlink scandir listdir"
_PLAIN = ("access", "chmod", "listxattr", "getxattr", "setxattr")
real = SimpleNamespace(**{name: getattr(os, name) for name in (*_NAMES.split(), *_PLAIN)}, file=io.open)
#: The product's own source, and Python's, stay where they are.
_SOURCE = (str(Path(__file__).resolve().parents[3]), *(path for path in sys.path if path.count("/") > 1))


class Context(threading.local):
    #: While a thread runs on the node: what to call with the operation and the path, before each change.
    before_change = None


class Disk:
    def __init__(self, clock):
        self.root = tempfile.mkdtemp(prefix="simulated-node-", dir="/dev/shm" if os.path.isdir("/dev/shm") else None)
        self.clock, self.context = clock, Context()
        self.generated = {}  # by path, a function that gives the text at each reading
        self.magic_links = {}  # as /proc/PID/exe, which opens a file even if it was deleted
        self.version = 0  # rises with every change outside /proc
        self._modified, self._changed = {}, {}

    def close(self):
        shutil.rmtree(self.root)

    # What the simulation and the tests use.

    def exists(self, path):
        return real.access(self.root + path, os.F_OK)

    def read(self, path):
        try:
            with real.file(self.root + path, "rb", buffering=0) as file:
                return file.read().decode(errors="surrogateescape")
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, path, text):
        """Write in place, or with None delete."""
        place = self.root + path
        if text is None:
            real.unlink(place)
        else:
            if not self.exists(path):
                self.make_folder(os.path.dirname(path))
                self._touch(os.path.dirname(place))
            with real.file(place, "wb", buffering=0) as file:
                file.write(text.encode())
        self._touch(os.path.dirname(place) if text is None else place)

    def make_folder(self, path):
        if not self.exists(path):
            self.make_folder(os.path.dirname(path))
            real.mkdir(self.root + path)
            self._touch(self.root + path)

    def names(self, folder):
        try:
            return sorted(real.listdir(self.root + folder))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def modified(self, path):
        return self._modified.get(real.stat(self.root + path).st_ino)

    def tree(self, folder):
        """Each file's path, mode and text; a folder has None for both, and a link its target."""
        for entry in list(real.scandir(self.root + folder)):
            path = f"{folder}/{entry.name}"
            if entry.is_symlink():
                yield path, None, real.readlink(entry.path).removeprefix(self.root)
            elif entry.is_dir():
                yield path, None, None
                yield from self.tree(path)
            else:
                yield path, entry.stat().st_mode & 0o7777, self.read(path)

    def _touch(self, place, content=True):
        inode = real.lstat(place).st_ino
        self._changed[inode] = self.clock.time()
        if content:
            self._modified[inode] = self.clock.time()
        self.version += not place.startswith(self.root + "/proc")

    # What the product gets.

    def _place(self, path):
        """Where a path of the node really is; None for any other."""
        if self.context.before_change is None or isinstance(path, int):
            return None
        path = os.fsdecode(path)
        if not path.startswith("/") or path.startswith(self.root) or path.startswith(_SOURCE):
            return None
        return self.root + path

    def _call(self, function, *arguments, **options):
        try:
            return function(*arguments, **options)
        except OSError as error:
            if isinstance(error.filename, str):
                error.filename = error.filename.removeprefix(self.root)
            raise

    def _reader(self, function, convert=lambda result: result):
        def call(path=".", *arguments, **options):
            if (place := self._place(path)) is None:
                return function(path, *arguments, **options)
            return convert(self._call(function, place, *arguments, **options))

        return call

    def _changer(self, function, operation, paths=1):
        def call(*arguments, **options):
            if (target := self._place(arguments[paths - 1])) is None:
                return function(*arguments, **options)
            if operation != "mkdir" or not os.path.lexists(target):
                self.context.before_change(operation, target.removeprefix(self.root))
            places = [self._place(each) or each for each in arguments[:paths]]
            self._call(function, *places, *arguments[paths:], **options)
            self._touch(os.path.dirname(target.rstrip("/")))
            if operation != "remove":
                self._touch(target, content=operation in ("mkdir", "symlink"))
            return None

        return call

    def _opener(self, function, writes):
        def call(file, *arguments, **options):
            if (place := self._place(file)) is None:
                return function(file, *arguments, **options)
            path = place.removeprefix(self.root)
            if path in self.generated:
                self.write(path, self.generated[path]())
            if not writes(*arguments, **options):
                return self._call(function, place, *arguments, **options)
            is_new = not os.path.exists(place)
            self.context.before_change("create", path)
            opened = self._call(function, place, *arguments, **options)
            self._touch(os.path.realpath(place) if os.path.islink(place) else place)
            if is_new:
                self._touch(os.path.dirname(place))
            return opened

        return call

    def _dated(self, found):
        modified, changed = self._modified.get(found.st_ino, BOOTED), self._changed.get(found.st_ino, BOOTED)
        times = {"st_atime": modified, "st_mtime": modified, "st_ctime": changed}
        exact = {**times, **{f"{name}_ns": int(value * 1e9) for name, value in times.items()}}
        fields = (*found[:4], 0, 0, found.st_size, *map(int, times.values()))
        return os.stat_result(fields, {**exact, "st_blocks": found.st_blocks, "st_blksize": found.st_blksize})

    def _scandir(self, path="."):
        if (place := self._place(path)) is None:
            return real.scandir(path)
        return _Listing(_Entry(os.fspath(path), each) for each in list(self._call(real.scandir, place)))

    def _readlink(self, path, **options):
        if (place := self._place(path)) is None:
            return real.readlink(path, **options)
        if os.fspath(path) in self.magic_links:
            return self.magic_links[os.fspath(path)]()
        return self._call(real.readlink, place).removeprefix(self.root)

    def on_node_only(self, replacement, original):
        def call(*arguments, **options):
            return (replacement if self.context.before_change else original)(*arguments, **options)

        return call

    def patches(self):
        """Each object, the name on it and what replaces that."""
        opener = self._opener(real.file, lambda mode="r", *_given, **_options: bool(set(mode) & set("wax+")))
        yield from ((builtins, "open", opener), (io, "open", opener))
        yield os, "open", self._opener(real.open, lambda flags, *_given, **_options: flags & (os.O_WRONLY | os.O_RDWR))
        yield from ((os, name, self._reader(getattr(real, name))) for name in (*_PLAIN, "listdir"))
        yield from ((os, name, self._reader(getattr(real, name), self._dated)) for name in ("stat", "lstat"))
        yield os, "fstat", self.on_node_only(lambda descriptor: self._dated(real.fstat(descriptor)), real.fstat)
        yield from ((os, "scandir", self._scandir), (os, "readlink", self._readlink))
        yield os, "mkdir", self._changer(real.mkdir, "mkdir")
        yield from ((os, name, self._changer(getattr(real, name), "remove")) for name in ("rmdir", "unlink", "remove"))
        yield from ((os, name, self._changer(getattr(real, name), "rename", 2)) for name in ("rename", "replace"))
        yield from ((os, name, self._changer(getattr(real, name), name, 2)) for name in ("link", "symlink"))
        for name in ("fsync", "fchown", "chown"):
            yield os, name, self.on_node_only(lambda *_given, **_options: None, getattr(os, name))


class _Entry:
    def __init__(self, folder, entry):
        self.name, self.path = entry.name, os.path.join(folder, entry.name)
        self.is_dir, self.is_file, self.is_symlink = entry.is_dir, entry.is_file, entry.is_symlink

    def stat(self, **options):
        return os.stat(self.path, **options)

    def __fspath__(self):
        return self.path


class _Listing:
    def __init__(self, entries):
        self._entries = entries

    def __iter__(self):
        return self

    def __next__(self):
        return next(self._entries)

    def __enter__(self):
        return self

    def __exit__(self, *_given):
        return None

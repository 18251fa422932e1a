"""Runs a zip of Python, such as the undo program, inside this process and from the zip's own files."""

import sys
import zipfile
from importlib.machinery import ModuleSpec
from pathlib import Path

_NODE = Path(__file__).resolve().parents[3] / "plugins/module_utils/_node"
#: Tracebacks and coverage name the source file of each member that is a true copy of one.
_ORIGINS = {path.read_bytes(): str(path) for path in _NODE.rglob("*.py") if path.stat().st_size}


class _Importer:
    """Serves the members of the latest zip. Its modules stay imported until a zip with other members runs."""

    def __init__(self):
        self._members, self._imported = {}, []

    def serve(self, members):
        if members != self._members:
            while self._imported:
                sys.modules.pop(self._imported.pop(), None)
            self._members = members
        if self not in sys.meta_path:
            sys.meta_path.append(self)

    def find_spec(self, name, path=None, target=None):
        stem = name.replace(".", "/")
        for member in (f"{stem}/__init__.py", f"{stem}.py"):
            if member in self._members:
                return ModuleSpec(name, self, origin=member, is_package=member.endswith("/__init__.py"))
        return None

    def create_module(self, spec):
        self._imported.append(spec.name)

    def exec_module(self, module):
        source = self._members[module.__spec__.origin]
        exec(compile(source, _ORIGINS.get(source, module.__spec__.origin), "exec"), vars(module))


_importer = _Importer()


def run(arguments):
    """`arguments` begin with the zip's path."""
    with zipfile.ZipFile(arguments[0]) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    _importer.serve(members)
    sys.argv = arguments
    exec(members["__main__.py"], {"__name__": "__main__"})

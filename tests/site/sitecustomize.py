"""Keeps the bytecode that Ansible would compile anew in every process, to save the tests' CPU time.

Its loader of collections has no cache. Only the tests use this, and only on the controller, where the Makefile puts it
on the path. The key is the source itself, so nothing goes stale.
"""

import __future__

import _imp
import builtins
import gc
import hashlib
import marshal
import os
import sys
from contextlib import suppress

FOLDER = os.path.join(sys.prefix, "bytecode-cache", sys.implementation.cache_tag)
uncached = builtins.compile


def cached(source, filename, mode, flags=0, dont_inherit=False, optimize=-1, **more):
    """The loader passes `dont_inherit`, and so the source alone decides the code."""
    if (mode, flags, dont_inherit, optimize, type(source)) != ("exec", 0, True, -1, bytes):
        # Without `dont_inherit`, the caller's future statements count, and not those of this file.
        inherited = 0 if dont_inherit else sys._getframe(1).f_code.co_flags & __future__.annotations.compiler_flag
        return uncached(source, filename, mode, flags | inherited, True, optimize, **more)
    path = os.path.join(FOLDER, hashlib.sha256(source).hexdigest())
    with suppress(OSError, EOFError, ValueError), open(path, "rb") as kept:
        code = marshal.loads(kept.read())
        _imp._fix_co_filename(code, os.fspath(filename))
        return code
    code = uncached(source, filename, mode, dont_inherit=True)
    with suppress(OSError):
        os.makedirs(FOLDER, exist_ok=True)
        with open(f"{path}.{os.getpid()}", "wb") as new:
            marshal.dump(code, new)
        os.replace(new.name, path)
    return code


builtins.compile = cached
gc.set_threshold(200_000)  # Most processes live for a second, and make little garbage.

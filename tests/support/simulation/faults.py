"""Failed writes and sudden deaths, injected at a counted point. This file also runs on lab nodes."""

import errno
import os
from typing import NamedTuple

NEED_SPACE = ("create", "mkdir", "link", "symlink")


class Killed(BaseException):
    """Stands in for SIGKILL. Whatever its victim tries afterwards raises it again, so no clean-up takes effect."""


class Fault(NamedTuple):
    """What goes wrong in a task, and at which occasion, counted from 1.

    `disk_full` fails every write that needs space from then on, and `io_error` that one write. `hangup` kills the
    controller and, amid its writes and commands, the module on the node. `killed` kills the controller between
    two of its steps on the node or, in the simulation, also after a write to the API.
    """

    kind: str
    at: int


class Injector:
    def __init__(self, fault):
        self.kind, self._left = fault or (None, 0)
        self.dead = False

    @property
    def has_struck(self):
        return self._left <= 0

    def _is_due(self):
        self._left -= 1
        return self._left == 0

    def on_node(self, operation, path):
        """Call before the module changes a file or runs a command."""
        on_disk = not path.startswith(("/run/", "/sys/", "/proc/", "/dev/"))
        if self.dead or (self.kind == "hangup" and self._is_due()):
            self.dead = True
            raise Killed
        if self.kind == "disk_full" and on_disk and operation in NEED_SPACE and (self._is_due() or self._left < 0):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        if self.kind == "io_error" and on_disk and operation in (*NEED_SPACE, "rename") and self._is_due():
            raise OSError(errno.EIO, os.strerror(errno.EIO), path)

    def on_controller(self):
        """Call when a node step or an API write has returned."""
        if self.dead or (self.kind == "killed" and self._is_due()):
            self.dead = True
            raise Killed
